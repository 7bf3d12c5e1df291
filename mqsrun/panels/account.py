"""What was read from a table of markers, for the user to check before trusting a panel."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import pandas as pd

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.reshape import are_one_locus
from mqsrun.datasets.messages import option, quoted
from mqsrun.phrases import listed

_COMMONEST, _RAREST = 20, 5  # of a long list; a stray code is often rare
_MAX_LONG_COLUMNS = 40
_MAX_STATES = 5_000  # more are measurements


def account(dataset: Dataset) -> Iterator[str]:
    yield f"  States: {tallied(dataset.states) or 'none'}"
    if dataset.no_results:
        yield f"  No result: {tallied(dataset.no_results)}"
    if not dataset.genotypes:
        yield f"  If a state means that there is no result, name it with {option('missing')}."
    if not dataset.catalogued:
        yield from (f"  {advice}" for advice in _advice(dataset))


def tallied(counts: Mapping[str, int]) -> str:
    """Texts with their counts, the most common first."""
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    parts = [f"{quoted(text) if text else 'empty'} ({count:,})" for text, count in ranked]
    if (hidden := len(parts) - _COMMONEST - _RAREST) > 1:
        parts[_COMMONEST:-_RAREST] = [f"{hidden:,} more"]
    return ", ".join(parts)


def _advice(dataset: Dataset) -> Iterator[str]:
    """Options that would change how the table is read. None is applied unless it is given."""
    if not dataset.genotypes and (change := _change_as_calls(dataset.states)):
        yield f"If the cells are genotypes, use {option('genotypes')}: then {change}."
    if dataset.genotypes and not dataset.positions and _zero_is_apart(dataset.states):
        yield f"If the allele 0 marks a failed test, use {option(missing='0/0')}."
    if dataset.named_rows and len(repeated := dataset.y[dataset.y.duplicated()].unique()):
        yield (
            f"Rows with one name are separated too: {listed(repeated, 5)}. If they are "
            f"replicates, waive their few differences with {option('tolerance')}."
        )
    names = list(map(str, dataset.X.columns))
    if not any("/" in state for state in dataset.states) and (first := _first_of_pairs(names)):
        yield f"If {first} are one locus, use {option(alleles=2)}."
    if not dataset.named_rows and len(names) < _MAX_LONG_COLUMNS and _is_long(dataset):
        yield f"If each row is one call, use {option(long='SAMPLE,MARKER,CALL')}."


def _change_as_calls(states: Mapping[str, int]) -> str | None:
    if len(states) > _MAX_STATES:
        return None
    letters, numbers = calls.letter_notation(states), calls.number_notation(states)
    has_letters = 2 * sum(n for text, n in states.items() if letters.state(text))
    notation = letters if has_letters > sum(states.values()) else numbers
    found = {text: notation.state(text) for text in states}
    strays = [text for text, state in found.items() if not state]
    if 2 * sum(states[text] for text in strays) > sum(states.values()):
        return None
    if strays:
        return f"{quoted(strays[0])} is no result"
    spellings: dict[str | None, str] = {}
    for text, state in found.items():
        if (other := spellings.setdefault(state, text)) != text:
            return f"{quoted(text)} is {quoted(other)}"
    return None


def _zero_is_apart(states: Mapping[str, int]) -> bool:
    """Whether 0 is in no heterozygote, and two other alleles are there, as in inbred lines."""
    others = {allele for state in states if state != "0/0" for allele in state.split("/")}
    return "0/0" in states and "0" not in others and len(others) > 1


def _first_of_pairs(names: list[str]) -> str | None:
    """The first of the last two pairs of columns, if those are named as L1_a, L1_b, L2_a, L2_b."""
    if len(names) < 4:
        return None
    a, b, c, d = names[-4:]
    are_pairs = are_one_locus([a, b]) and are_one_locus([c, d]) and not are_one_locus([b, c])
    is_repeated = b[-1] == d[-1] or b.removeprefix(a) == d.removeprefix(c)
    are_unnamed = all(name.startswith("column") for name in (b, d)) and not c.startswith("column")
    return f"{quoted(a)} and {quoted(b)}" if (are_pairs and is_repeated) or are_unnamed else None


def _is_long(dataset: Dataset) -> bool:
    """Two columns of names have most of their combinations, about once each, beside calls."""
    columns = [cells for _, cells in dataset.X.items()] + [dataset.y]
    few = [cells for cells in columns if 1 < cells.nunique() < len(cells)]
    are_calls = [_are_calls(cells) for cells in few]
    if not any(map(_are_calls, columns)):
        return False
    for (one, a), (other, b) in combinations(zip(few, are_calls, strict=True), 2):
        if not (a and b) and 0.8 <= len(one) / (one.nunique() * other.nunique()) <= 1.25:
            distinct = len(pd.DataFrame({0: one, 1: other}).drop_duplicates())
            if distinct >= 0.8 * len(one) and len(columns) - sum(are_calls) >= 2:
                return True
    return False


def _are_calls(cells: pd.Series) -> bool:
    first = cells.dropna().head(200)
    return 2 * sum(bool(calls.kind(str(cell))) for cell in first) > len(first)
