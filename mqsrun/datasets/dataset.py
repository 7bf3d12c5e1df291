"""A table that is ready to learn from."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mqsrun.grouping import group_rows
from mqsrun.phrases import counted, listed


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Attributes `X` and classes `y`.

    A nominal column is a categorical, an ordered one an ordered categorical, and a numeric one
    floats. A missing cell is NaN. Categories are sorted as text, unless the file declares them.
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    catalogued: bool = False
    missing: tuple[str, ...] | None = None  # the markers it was read with; None for the defaults
    decimal: str | None = None  # its decimal mark, if files of its form do not usually have it
    # The columns whose categories, used or not, are those that the file declares, in its order.
    declared_levels: frozenset[str] = frozenset()
    declared_classes: tuple[str, ...] = ()  # likewise; empty if the file declares none

    aside: dict[str, np.ndarray] = field(default_factory=dict)  # text of groups, folds and such
    holdout_rows: int = 0  # how many of the last rows came from a holdout file
    left_out_rows: tuple[int, ...] = ()  # the table's rows, counted from 0, that had no class
    ignored: tuple[str, ...] = ()  # the columns that the file itself says are not attributes
    named_rows: bool = False  # whether `y` holds the names of the rows, which may repeat
    encoding: str | None = None  # the file's, if it is not UTF-8
    credit: str = ""  # whom to cite for the data

    genotypes: bool = False  # whether the cells are states of `calls.py`
    # Each marker's chromosome and position, if the file has them.
    positions: dict[str, tuple[str, str]] = field(default_factory=dict)
    no_results: dict[str, int] = field(default_factory=dict)  # the missing cells, by spelling
    states: dict[str, int] = field(default_factory=dict)  # likewise, with the coding "states"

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
                levels, content = [], np.asarray(values, "<f8")
            digest.update(json.dumps([name, _kind(values), levels, len(values)]).encode())
            digest.update(content.tobytes())
        if self.declared_classes:
            digest.update(json.dumps(self.declared_classes).encode())
        return digest.hexdigest()

    def describe(self) -> str:
        """What was read, for the user to check."""
        classes = Counter(self.y.tolist()).most_common()
        lines = [
            f"{self.name}: {counted(len(self.y), 'row')}, {counted(self.X.shape[1], 'attribute')}",
            f"  target {self.y.name}, {len(classes):,} classes: "
            + listed([f"{label} ({rows:,})" for label, rows in classes]),
        ]
        columns = self._columns()
        for kind in ("nominal", "ordered", "numeric"):
            if names := [str(name) for name, values in columns if _kind(values) == kind]:
                lines.append(f"  {len(names):,} {kind}: {listed(names)}")
        if self.ignored:
            lines.append(f"  {len(self.ignored):,} left out by its source: {listed(self.ignored)}")
        gaps = sum(int(pd.isna(values).sum()) for _, values in columns)
        # Rows whose attributes also occur with another class.
        groups = group_rows((values for _, values in columns), len(self.y))
        clashes = int((self.y.groupby(groups).transform("nunique") > 1).sum())
        lines.append(f"  {counted(gaps, 'missing cell')}, {counted(clashes, 'contradictory row')}")
        if self.encoding:
            lines.append(f"  read with the encoding {self.encoding}")
        return "\n".join(lines)

    def _columns(self) -> list[tuple[Hashable, pd.Categorical | np.ndarray]]:
        """As bare arrays: a method of a Series takes longer than its work on a short column."""
        return [(name, column.values) for name, column in self.X.items()]


def _kind(values: pd.Categorical | np.ndarray) -> str:
    if not isinstance(values, pd.Categorical):
        return "numeric"
    return "ordered" if values.ordered else "nominal"
