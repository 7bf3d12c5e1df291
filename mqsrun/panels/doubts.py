"""Signs that a panel's column separates samples by something other than a test's result."""

import re
import warnings
from collections.abc import Collection, Iterator

import pandas as pd

from mqsrun.errors import InputWarning
from mqsrun.panels.markers import factorize, states_of
from mqsrun.phrases import listed
from mqsrun.trees.schema import as_text

_MIN_ROWS_FOR_ID = 4
_NO_RESULT = {
    *("", "?", ".", "./.", "--", "n", "nn", "n/n", "-9", "-99", "-999"),
    *("no call", "nocall", "no_call", "fail", "failed", "missing", "unknown", "undetermined"),
}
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
    folded = {value.casefold(): value for value in values}
    failed = folded.keys() & _NO_RESULT
    if "y" in folded:  # then N means no
        failed.discard("n")
    if "pass" in folded or "passed" in folded:
        failed -= {"fail", "failed"}
    if {"-1", "2"} <= folded.keys() and "-2" not in folded:  # -1, 0, 1 is a usual genotype code
        failed.add("-1")
    if failed:
        yield _FAILED, f"the value {folded[min(failed)]!r} in "
    spellings: dict[tuple[str, ...], str] = {}
    for value in () if either else values:
        if (other := spellings.setdefault(_alleles(value), value)) != value:
            yield _SPELLING, f"{other!r} against {value!r} in "
            break
    if not either and (cell := _alternatives(values)):
        yield _EITHER, f"the cell {cell!r} in "


def _alleles(value: str) -> tuple[str, ...]:
    """Without order and letter case, so that AG is ga, and 120/124 is 124/120."""
    text = value.casefold()
    return tuple(sorted(text if re.fullmatch("[abcgt]{2}", text) else re.split("[/|]", text)))


def _alternatives(values: list[str]) -> str | None:
    """A cell such as 1/3 in a column that also has a plain 1, as genotypes do not."""
    plain = {value for value in values if "/" not in value}
    return next((v for v in values if "/" in v and states_of(v, "/") & plain), None)
