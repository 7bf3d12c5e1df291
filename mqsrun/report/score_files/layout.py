"""Which columns name the data sets and the methods, and which one holds the score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from mqsrun.datasets.parsing.numerals import is_number
from mqsrun.errors import InputError
from mqsrun.phrases import listed
from mqsrun.report.score_files import names

_MARKED_SCORE = re.compile(r"[-+−]?\d*[.,]\d+(?![\d.,])")  # the start of 0.93* or 0.93 v


@dataclass(frozen=True)
class Layout:
    """What the user declares. The rest is taken from the table where that leaves no doubt."""

    dataset_column: str | None = None
    method_column: str | None = None
    score: str | None = None
    where: Sequence[tuple[str, str]] = ()  # (column, value); values of one column are alternatives

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.dataset_column, self.method_column, self.score) if name]


def holds_words(values: pd.Series) -> bool:
    """Here and below, a column is text in which a gap is empty."""
    present = set(values) - {""}
    return bool(present) and not any(is_number(v) or _MARKED_SCORE.match(v) for v in present)


def holds_decimals(values: pd.Series) -> bool:
    present = set(values) - {""}
    return all(map(is_number, present)) and not all(value.isdigit() for value in present)


def name_columns(
    source: str, table: pd.DataFrame, declared: Layout
) -> tuple[str | None, str | None]:
    """The columns of data sets and of methods. If one is None, the header has those names."""
    dataset, method = declared.dataset_column, declared.method_column
    free = [c for c in table if c not in declared.columns and not holds_decimals(table[c])]
    method = method or _only_named(source, free, names.METHOD, "--method-column")
    dataset = dataset or _only_named(source, free, names.DATASET, "--dataset-column")
    texts = [c for c in free if c not in (dataset, method) and holds_words(table[c])]
    if dataset is None and texts:
        if len(texts) > 1 and (method or table[texts[0]].duplicated().any()):
            raise InputError(
                f"{source}: the data sets could be in {listed(map(repr, texts), 6)}. Name the "
                "columns with --dataset-column and, if methods are in one too, --method-column"
            )
        dataset = texts.pop(0)
    elif dataset is None and free and is_numbering(free[0]):
        dataset = free[0]
    if dataset is None and method is None:
        raise InputError(
            f"{source}: no column names the data sets. If one holds their numbers, name it with "
            "--dataset-column. If every column is a method, add a first column of names"
        )
    if dataset is None and not declared.method_column:
        raise InputError(
            f"{source}: {method!r} names the methods, but no column names the data sets. Name it "
            "with --dataset-column or, if each of the other columns is a data set, give "
            f"--method-column {method}"
        )
    if method is None and len(table.columns) == 3 and len(texts) == 1:
        # Names, names and numbers are the long form, if the data sets repeat.
        is_long = table[dataset].duplicated().any() and not names.words(texts[0]) & names.REPEAT
        method = texts[0] if is_long else None
    if declared.score and not (dataset and method):
        absent, flag = (
            ("methods", "--method-column") if dataset else ("data sets", "--dataset-column")
        )
        raise InputError(f"{source}: --score needs a column of {absent}; name it with {flag}")
    return dataset, method


def is_numbering(column: str) -> bool:
    """Whether the name is one for a column of IDs. The reader calls an unnamed one column1."""
    return names.squeezed(column) in {*names.NUMBERING, "column1", "unnamed0"}


def score_column(source: str, others: list[str]) -> str:
    """In the long form: the only column that can be the score, or one that is named so."""
    candidates = [c for c in others if not names.words(c) & names.REPEAT]
    named = [c for name in ("score", "accuracy") for c in candidates if c.casefold() == name]
    if len(candidates) == 1 or named:
        return (named or candidates)[0]
    choice = listed(map(repr, candidates)) or "no other column"
    raise InputError(
        f"{source}: has a column of methods, so each row should hold one score, but there is "
        f"{choice}. Name the score with --score, or give a column for each method"
    )


def _only_named(source: str, columns: list[str], known: set[str], flag: str) -> str | None:
    """The column with one of the known names. Ours, which the flag has, goes before the others."""
    found = [column for column in columns if names.squeezed(column) in known]
    found = [column for column in found if f"--{names.squeezed(column)}-column" == flag] or found
    if len(found) > 1:
        raise InputError(f"{source}: choose between {listed(map(repr, found))} with {flag}")
    return found[0] if found else None
