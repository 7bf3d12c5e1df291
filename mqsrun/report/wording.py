"""Ranges, p-values and places as they stand in a report's sentences."""

from collections.abc import Iterable, Mapping, Sequence

from mqsrun.phrases import listed

_SMALLEST_P = 0.0001


def on_which(datasets_by_method: Mapping[str, Sequence[str]]) -> str:
    """As in "a and b on x; c on x and y"."""
    methods: dict[str, list[str]] = {}
    for method, datasets in datasets_by_method.items():
        if datasets:
            methods.setdefault(listed(datasets), []).append(method)
    return "; ".join(f"{listed(names)} on {datasets}" for datasets, names in methods.items())


def span(values: Iterable[float], form: str = "g") -> str:
    """As in "3 to 5", or "3" if that is all."""
    ordered = sorted(values)
    low, high = format(ordered[0], form), format(ordered[-1], form)
    return low if low == high else f"{low} to {high}"


def p_text(p: float) -> str:
    return f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.4f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < _SMALLEST_P else f"p = {p_text(p)}"
