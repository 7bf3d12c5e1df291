"""A table whose cells are calls, with what its format says about them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.messages import quoted
from mqsrun.datasets.table import Table
from mqsrun.phrases import grouped
from mqsrun.schema.cells import NULL, Cells

_COLUMNS_AT_ONCE, _FEW = 1000, 12
_COMMONEST, _RAREST = 20, 5  # of a long list; a stray code is often rare

Columns = Mapping[str, Cells]


class Fixed(NamedTuple):
    """The notations that a format of genotypes fixes."""

    letters: Mapping[str, calls.Letters]  # of the markers for which it says more than the cells
    numbers: calls.Notation | None = None


@dataclass(frozen=True)
class MarkerTable(Table):
    """Its cells are spelt as in the file until `samples.py` reads them."""

    genotypes: ClassVar[bool] = True

    fixed: Fixed | None = None
    positions: dict[str, tuple[str, str]] = field(default_factory=dict)  # as in `Dataset`
    no_results: dict[str, int] = field(default_factory=dict)
    first_alleles: dict[str, int] = field(default_factory=dict)  # their headings find a locus too

    @cached_property
    def _columns_by_folded_name(self) -> dict[str, list[int]]:
        others = {name.casefold(): [column] for name, column in self.first_alleles.items()}
        return others | super()._columns_by_folded_name


def as_markers(table: Table, **changes: Any) -> MarkerTable:
    return MarkerTable(**{each.name: getattr(table, each.name) for each in fields(table)} | changes)


def fixed_of(table: Table) -> Fixed | None:
    return table.fixed if isinstance(table, MarkerTable) else None


def named_columns(table: Table, beside: Collection[str] = ()) -> dict[str, Cells]:
    named = zip(table.header, table.columns, strict=True)
    return {name: cells for name, cells in named if name not in beside}


def tally(columns: Iterable[Cells]) -> Counter[str]:
    """How often each text stands in these columns. A null is an empty text."""
    found: Counter[str] = Counter()
    for texts, alike in grouped((cells.texts, cells.codes) for cells in columns).items():
        for start in range(0, len(alike), _COLUMNS_AT_ONCE):
            codes = np.concatenate(alike[start : start + _COLUMNS_AT_ONCE])
            if len(texts) <= _FEW:  # then comparing is far quicker than `bincount`
                counts = [np.count_nonzero(codes == code) for code in range(NULL, len(texts))]
            else:
                counts = np.bincount(codes + 1, minlength=len(texts) + 1).tolist()
            for text, count in zip(("", *texts), counts, strict=True):
                found[text] += int(count)
    return +found


def tallied(counts: Mapping[str, int]) -> str:
    """Texts with their counts, the most common first."""
    ranked = Counter(counts).most_common()
    parts = [f"{quoted(text) if text else 'empty'} ({count:,})" for text, count in ranked]
    if (hidden := len(parts) - _COMMONEST - _RAREST) > 1:
        parts[_COMMONEST:-_RAREST] = [f"{hidden:,} more"]
    return ", ".join(parts)
