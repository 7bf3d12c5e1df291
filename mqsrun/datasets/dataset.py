"""A table that is ready to learn from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mqsrun.phrases import counted, grouped, listed
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Values
from mqsrun.schema.decide import Readings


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
    schema: Readings = field(default_factory=dict)  # how each column was read, the target too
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
        for name, values in (*self.columns().items(), (self.y.name, pd.Categorical(self.y))):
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
        columns = self.columns()
        by_kind = grouped((_kind(values), name) for name, values in columns.items())
        for kind in filter(by_kind.get, ("nominal", "ordered", "numeric", "date", "time")):
            lines.append(f"  {len(by_kind[kind]):,} {kind}: {listed(by_kind[kind])}")
        gaps = {name: int(np.count_nonzero(pd.isna(values))) for name, values in columns.items()}
        if empty := [name for name, count in gaps.items() if count == len(self.y)]:
            lines.append(f"  {len(empty):,} with no values: {listed(empty)}")
        clashes = counted(_contradictory_rows(columns.values(), self.y), "contradictory row")
        lines.append(f"  {counted(sum(gaps.values()), 'missing cell')}, {clashes}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])

    def columns(self) -> dict[str, Values]:
        """As bare arrays: a method of a Series takes longer than its work on a short column."""
        return {name: column.values for name, column in self.X.items()}


def _contradictory_rows(columns: Iterable[Values], y: pd.Series) -> int:
    """The rows whose attributes also occur with another class. To hash is quicker than to group."""
    hashes = np.zeros(len(y), np.uint64)
    for count, values in enumerate(columns, 1):
        if isinstance(values, pd.Categorical):
            values = values.codes
        elif values.dtype.kind == "f":
            values = values + 0  # so that -0.0 has the bits of 0.0
        hashes ^= values.view(f"u{values.itemsize}")
        hashes ^= hashes >> np.uint64(32)  # a product carries no high bit to a lower one
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        if count.bit_count() == 1 and np.diff(np.sort(hashes)).all():
            return 0
    repeats = pd.Series(hashes).duplicated(keep=False).to_numpy()
    return int((y[repeats].groupby(hashes[repeats]).transform("nunique") > 1).sum())


def _kind(values: Values) -> str:
    if not isinstance(values, pd.Categorical):
        return {"M": "date", "m": "time"}.get(values.dtype.kind, "numeric")
    return "ordered" if values.ordered else "nominal"
