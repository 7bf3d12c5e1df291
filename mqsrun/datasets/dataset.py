"""A table that is ready to learn from."""

import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mqsrun.grouping import group_rows
from mqsrun.phrases import counted, grouped, listed
from mqsrun.schema.category import Category
from mqsrun.schema.decide import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Attributes `X` and classes `y`.

    A column is a categorical, ordered or not, or holds floats, datetimes or timedeltas. A missing
    cell is NaN or NaT. Categories are sorted as text, unless the file declares them.
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    catalogued: bool = False
    schema: Schema = field(default_factory=dict)  # how each column was read, the target too
    notes: tuple[str, ...] = ()  # what was taken for granted, and the option that overrides it

    aside: dict[str, np.ndarray] = field(default_factory=dict)  # text of groups, folds and such
    order: np.ndarray | None = None  # by which the rows can be sorted, if it was asked for
    holdout_rows: int = 0  # how many of the last rows came from a holdout file
    left_out_rows: tuple[int, ...] = ()  # the table's rows, counted from 0, that are no examples
    named_rows: bool = False  # whether `y` holds the names of the rows, which may repeat
    credit: str = ""  # whom to cite for the data

    genotypes: bool = False  # whether the cells are states of `genotypes/calls.py`
    # Each marker's chromosome and position, if the file has them.
    positions: dict[str, tuple[str, str]] = field(default_factory=dict)
    no_results: dict[str, int] = field(default_factory=dict)  # the missing cells, by spelling
    states: dict[str, int] = field(default_factory=dict)  # likewise, with the coding "states"

    @cached_property
    def declared_levels(self) -> frozenset[str]:
        """The nominal columns whose categories, used or not, are those that the file declares."""
        return frozenset(name for name in self.schema if name != self.y.name and self._levels(name))

    @property
    def declared_classes(self) -> tuple[str, ...]:
        """Likewise, in the file's order; empty if it declares none."""
        return self._levels(str(self.y.name))

    def _levels(self, name: str) -> tuple[str, ...]:
        kind = self.schema.get(name)
        return kind.levels or () if isinstance(kind, Category) and not kind.ordered else ()

    def __post_init__(self) -> None:
        if self.declared_classes:  # a learner is given only X and y
            self.X.attrs["declared_classes"] = self.declared_classes

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self.y)} rows, {self.X.shape[1]} attributes>"

    @cached_property
    def digest(self) -> str:
        """A hash of all that a learner can see: names, types, values and classes, in order."""
        digest = hashlib.sha256()
        for name, values in (*self._columns(), (self.y.name, pd.Categorical(self.y))):
            if isinstance(values, pd.Categorical):
                levels, content = values.categories.tolist(), values.codes.astype("<i4")
            else:
                levels, content = [], values if values.dtype.kind in "mM" else values.astype("<f8")
            digest.update(json.dumps([name, _kind(values), levels, len(values)]).encode())
            digest.update(content.tobytes())
        if self.declared_classes:
            digest.update(json.dumps(self.declared_classes).encode())
        return digest.hexdigest()

    def describe(self) -> str:
        """What was read, for the user to check."""
        classes = self.y.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        lines = [
            f"{self.name}: {counted(len(self.y), 'row')}, {counted(self.X.shape[1], 'attribute')}",
            f"  target {self.y.name}, {len(classes):,} classes: "
            + listed([f"{label} ({rows:,})" for label, rows in classes.items()]),
        ]
        columns = self._columns()
        by_kind = grouped((_kind(values), str(name)) for name, values in columns)
        for kind in filter(by_kind.get, ("nominal", "ordered", "numeric", "date", "time")):
            lines.append(f"  {len(by_kind[kind]):,} {kind}: {listed(by_kind[kind])}")
        gaps = [np.count_nonzero(_is_missing(values)) for _, values in columns]
        if empty := [
            str(name) for (name, _), n in zip(columns, gaps, strict=True) if n == len(self.y)
        ]:
            lines.append(f"  {len(empty):,} with no values: {listed(empty)}")
        clashes = _contradictory_rows([values for _, values in columns], self.y)
        cells = counted(int(sum(gaps)), "missing cell")
        lines.append(f"  {cells}, {counted(clashes, 'contradictory row')}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])

    def _columns(self) -> list[tuple[Hashable, pd.Categorical | np.ndarray]]:
        """As bare arrays: a method of a Series takes longer than its work on a short column."""
        return [(name, column.values) for name, column in self.X.items()]


def _contradictory_rows(columns: list[pd.Categorical | np.ndarray], y: pd.Series) -> int:
    """The rows whose attributes also occur with another class."""
    rows = _with_equal_hashes(columns, len(y))
    if not len(rows):
        return 0
    groups = group_rows((values[rows] for values in columns), len(rows))
    return int((y.iloc[rows].groupby(groups).transform("nunique") > 1).sum())


def _with_equal_hashes(columns: list[pd.Categorical | np.ndarray], n_rows: int) -> np.ndarray:
    """Only these rows can have an equal. To hash is far quicker than to group."""
    hashes = np.zeros(n_rows, np.uint64)
    for count, values in enumerate(columns, 1):
        if isinstance(values, pd.Categorical):
            values = values.codes
        elif values.dtype.kind == "f":
            values = values + 0  # so that -0.0 has the bits of 0.0
        hashes ^= values.view(f"u{values.itemsize}")
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        if count.bit_count() == 1 or count == len(columns):
            ordered = np.sort(hashes)
            if not len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
                break
    return np.flatnonzero(pd.Series(hashes).isin(shared))


def _is_missing(values: pd.Categorical | np.ndarray) -> np.ndarray:
    return values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values)


def _kind(values: pd.Categorical | np.ndarray) -> str:
    if not isinstance(values, pd.Categorical):
        return {"M": "date", "m": "time"}.get(values.dtype.kind, "numeric")
    return "ordered" if values.ordered else "nominal"
