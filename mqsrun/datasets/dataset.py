"""A table that is ready to learn from."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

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

    def __post_init__(self) -> None:
        if self.declared_classes:  # a learner is given only X and y
            self.X.attrs["declared_classes"] = self.declared_classes

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self.y)} rows, {self.X.shape[1]} attributes>"

    @cached_property
    def digest(self) -> str:
        """A hash of all that a learner can see: names, types, values and classes, in order."""
        digest = hashlib.sha256()
        for name, cells in (*self.X.items(), (self.y.name, self.y.astype("category"))):
            if (kind := _kind(cells)) == "numeric":
                levels, content = [], cells.to_numpy("<f8")
            else:
                levels, content = cells.cat.categories.tolist(), cells.cat.codes.to_numpy("<i4")
            digest.update(json.dumps([name, kind, levels, len(cells)]).encode())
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
        for kind in ("nominal", "ordered", "numeric"):
            if names := [str(name) for name, cells in self.X.items() if _kind(cells) == kind]:
                lines.append(f"  {len(names):,} {kind}: {listed(names)}")
        gaps = counted(int(self.X.isna().to_numpy().sum()), "missing cell")
        clashes = counted(self._contradictory_rows(), "contradictory row")
        return "\n".join([*lines, f"  {gaps}, {clashes}"])

    def _contradictory_rows(self) -> int:
        """Rows whose attributes also occur with another class."""
        groups = np.zeros(len(self.y), np.int64)
        for _, cells in self.X.items():
            codes, values = pd.factorize(cells, use_na_sentinel=False)
            groups, distinct = pd.factorize(groups * len(values) + codes)
            if len(distinct) == len(groups):
                return 0
        return int((self.y.groupby(groups).transform("nunique") > 1).sum())


def _kind(cells: pd.Series) -> str:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return "numeric"
    return "ordered" if cells.dtype.ordered else "nominal"
