"""Signs that a panel's column separates samples by something other than a test's result."""

import re
import warnings
from collections.abc import Collection, Iterator

import pandas as pd

from mqsrun.datasets.genotypes import calls
from mqsrun.errors import InputWarning
from mqsrun.panels.markers import factorize, states_of
from mqsrun.phrases import listed
from mqsrun.trees.schema import as_text

_MIN_ROWS_FOR_ID = 4
_ID = (
    "Each row has a different value in {}. If that is a name or an ID, leave it out with --drop or "
    "make it the class with --target. If the markers are in rows, use --transpose"
)
_FAILED = (
    "Some samples are separated by {}. If that marks a test with no result, declare it with "
    "--missing (in Python, replace it with NaN)"
)
_SPELLING = "Some samples are separated by {}. If both mean the same, write them in the same way"
_EITHER = "A slash does not mean 'or' in {}. If it should, use --either / (in Python, `either`)"


def warn_of_doubts(panel: pd.DataFrame, either: str | None, measured: Collection[str]) -> None:
    """One warning of each kind, which names the columns."""
    found: dict[str, list[str]] = {}
    for name, cells in panel.items():
        if name not in measured:
            values = list(map(as_text, factorize(cells)[1]))
            for message, example in _doubts(values, len(panel), either):
                found.setdefault(message, []).append(f"{example}column {name!r}")
    for message, places in found.items():
        warnings.warn(message.format(listed(places, 3)), InputWarning, stacklevel=3)


def _doubts(values: list[str], n_rows: int, either: str | None) -> Iterator[tuple[str, str]]:
    if len(values) == n_rows >= _MIN_ROWS_FOR_ID:
        yield _ID, ""
    if not either and (stray := _among_calls(values)) is not None:
        yield _FAILED, f"the value {stray!r} in "
    spellings: dict[tuple[str, ...], str] = {}
    for value in () if either else values:
        if (other := spellings.setdefault(_alleles(value), value)) != value:
            yield _SPELLING, f"{other!r} against {value!r} in "
            break
    if not either and (cell := _alternatives(values)):
        yield _EITHER, f"the cell {cell!r} in "


def _among_calls(values: list[str]) -> str | None:
    """A value that is no call, in a column that has calls of two bases, or the dosage 2."""
    if any(len(calls.BASES.state(value) or "") == 2 <= len(value) for value in values):
        return next((value for value in values if not calls.BASES_AND_GAPS.state(value)), None)
    if "2" in values and "-2" not in values:
        return next((value for value in values if calls.is_dosage(value) and "-" in value), None)
    return None


def _alleles(value: str) -> tuple[str, ...]:
    """Without order and letter case, so that AG is ga, and 120/124 is 124/120."""
    text = value.casefold()
    return tuple(sorted(text if re.fullmatch("[abcgt]{2}", text) else re.split("[/|]", text)))


def _alternatives(values: list[str]) -> str | None:
    """A cell such as 1/3 in a column that also has a plain 1, as genotypes do not."""
    plain = {value for value in values if "/" not in value}
    return next((v for v in values if "/" in v and states_of(v, "/") & plain), None)
