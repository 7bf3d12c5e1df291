"""A panel in words, as `mqsrun panel` prints it."""

from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

from mqsrun.cli.queries import UNPROVED
from mqsrun.datasets.dataset import Dataset
from mqsrun.panels.panel import Panel
from mqsrun.phrases import counted, listed

_MAX_PAIRS_SHOWN = 20


def panel_text(found: Panel, dataset: Dataset, given: dict[str, Any]) -> Iterator[str]:
    has_costs, is_given = bool(given["costs"]), bool(given["check"])

    def amount(cost: float) -> str:
        return f"a cost of {cost:,}" if has_costs else counted(int(cost), "column")

    size = counted(found.size, "column") + (f" at {amount(found.cost)}" if has_costs else "")
    best = "best of this size" if found.unresolved else "cheapest" if has_costs else "fewest"
    if given["require"]:
        best += " with the required columns"
    if found.optimal:
        verdict = f"proved to be the {best}"
    elif is_given:
        verdict = "not complete" if found.unresolved else "complete"
    else:
        verdict = f"not proved to be the {best}, as {UNPROVED[found.stopped_by or 'budget']}"
    yield f"Panel: {size}, {verdict} ({found.seconds:.2f} s)"
    if found.unresolved or not found.optimal:
        yield f"A complete panel needs at least {amount(found.lower_bound)}."
    if found.unresolved or found.best_known != found.cost:
        yield f"The best complete panel that was found has {amount(found.best_known)}."
    if found.stopped_by == "budget":
        yield "To search for longer, raise --budget."
    rows = [
        (name, _percent(share), listed(found.substitutes[name], 4))
        for name, share in zip(found.columns, found.resolved, strict=True)
    ]
    if rows:
        headers, align = ("Column", "Pairs resolved", "Equivalent"), ("left", "right", "left")
        yield ""
        yield tabulate(rows, headers, colalign=align, disable_numparse=True)
    if found.unresolved:
        yield f"\nUnresolved: {found.unresolved:,} of {counted(found.pairs, 'separable pair')}"
        yield from _pairs_text(found.unresolved_pairs)
    if found.inseparable:
        yield f"\nNo column separates {counted(len(found.inseparable), 'pair')}:"
        yield from _pairs_text(found.inseparable)
        if not dataset.y.is_unique:
            numbers = (dataset.y.index[list(pair)] + 1 for pair in found.inseparable_rows[:6])
            examples = "; ".join(f"{one} and {other}" for one, other in numbers)
            yield f"For example these samples, counted from 1: {examples}"


def _percent(share: float) -> str:
    """Only a complete panel reads 100%."""
    return f"{share if share == 1 else min(share, 0.99999):.3%}"


def _pairs_text(pairs: tuple[tuple[str, str], ...]) -> Iterator[str]:
    yield from (f"  {one} and {other}" for one, other in pairs[:_MAX_PAIRS_SHOWN])
    if len(pairs) > _MAX_PAIRS_SHOWN:
        yield "  and more, which --json lists"
