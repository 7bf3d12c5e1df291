"""A table whose cells are calls, with what its format says about them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.table import Table
from mqsrun.phrases import grouped
from mqsrun.schema.cells import Cells


@dataclass(frozen=True)
class MarkerTable(Table):
    """Its cells are spelt as in the file until `states.py` reads them."""

    genotypes: ClassVar[bool] = True

    letters: dict[str, calls.Letters] = field(default_factory=dict)  # where the format fixes them
    numbers: calls.Numbers | calls.Sizes | None = None  # likewise, for all columns
    positions: dict[str, tuple[str, str]] = field(default_factory=dict)  # as in `Dataset`
    no_results: dict[str, int] = field(default_factory=dict)


def as_markers(table: Table, **changes: Any) -> MarkerTable:
    return MarkerTable(**{each.name: getattr(table, each.name) for each in fields(table)} | changes)


def absent_texts(table: Table) -> frozenset[str]:
    """The texts that mean no result, whatever the notation."""
    return frozenset(table.hints.markers(("", "?")))


def tally(columns: Iterable[Cells]) -> Counter[str]:
    """How often each text stands in these columns. A null is an empty text."""
    found: Counter[str] = Counter()
    for texts, alike in grouped((cells.texts, cells.codes) for cells in columns).items():
        counts = sum(np.bincount(codes + 1, minlength=len(texts) + 1) for codes in alike)
        for text, count in zip(("", *texts), np.asarray(counts).tolist(), strict=True):
            found[text] += count
    return +found
