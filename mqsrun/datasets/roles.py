"""The part that each cell plays: the target, the attributes, and the rows that have a class.

All this is decided on the text, so that a row of totals cannot change the type of a column.
"""

from collections.abc import Iterable

import numpy as np

from mqsrun.datasets.cells import Cells, Missing
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed


def target_and_attributes(
    cells: Cells, options: ReadOptions, aside: Iterable[str]
) -> tuple[int, list[int]]:
    left_out = {cells.find(name) for name in (*options.drop, *aside)}
    if options.target is not None and cells.find(options.target) in left_out:
        raise InputError(
            f"{cells.source}: the target {options.target!r} is also dropped, or set aside"
        )
    named = (*options.nominal, *options.numeric, *options.ordered, *filter(None, [options.target]))
    left_out |= set(map(cells.find, cells.ignored)) - set(map(cells.find, named))
    kept = [column for column in range(len(cells.header)) if column not in left_out]
    if len(kept) < 2:
        raise InputError(f"{cells.source}: {option('drop')} must leave an attribute and a class")
    target = _default_target(cells, kept) if options.target is None else cells.find(options.target)
    return target, [column for column in kept if column != target]


def _default_target(cells: Cells, kept: list[int]) -> int:
    declared = [column for column in kept if cells.header[column] in cells.targets]
    if len(declared) > 1:
        raise InputError(
            f"{cells.source}: the file has several targets, {listed(cells.targets)}; choose one "
            f"with {option('target')}, and leave out the others with {option('drop')}"
        )
    if cells.genotypes and not cells.targets:
        raise InputError(
            f"{cells.source}: the first and the last column both look like calls; say which "
            f"column has the names or classes with {option('target')}"
        )
    if cells.targets and not declared:
        warn(
            f"{cells.source}: the declared target {listed(map(repr, cells.targets))} is left out, "
            f"so the last column, {cells.header[kept[-1]]!r}, is the target; to choose, use "
            f"{option('target')}"
        )
    return (declared or kept)[-1]


def with_classes(cells: Cells, target: int, missing: Missing) -> tuple[Cells, tuple[int, ...]]:
    """The rows that have a class, and the numbers of the other rows."""
    name, unlabelled = cells.header[target], _lacks_label(cells, target, missing)
    if unlabelled.all():
        raise InputError(f"{cells.source}: the target {name!r} has no values")
    if unlabelled.any():
        lines = list(map(str, cells.lines[unlabelled].tolist()))
        warn(
            f"{cells.source}: left out {counted(len(lines), 'row')} with no class in {name!r}: "
            f"{cells.line_word}{'s' * (len(lines) > 1)} {listed(lines)}"
        )
        cells = cells.take(np.flatnonzero(~unlabelled))
    return cells, tuple(np.flatnonzero(unlabelled).tolist())


def set_aside(cells: Cells, name: str, missing: Missing) -> np.ndarray:
    """The text of a column that every row must fill, such as its group or fold."""
    column = cells.find(name)
    if (absent := _lacks_label(cells, column, missing)).any():
        raise InputError(f"{cells.cite(column, absent)} is missing, but every row needs a value")
    return np.array(cells.text(column), dtype=object)


def _lacks_label(cells: Cells, column: int, missing: Missing) -> np.ndarray:
    """Labels stay text. But if all others are numbers, NA is a missing one."""
    if cells.header[column] not in cells.levels:
        labels = cells.categorical(column, cells.markers(missing, among_numbers=True))
        if len(labels.categories) and all(map(is_number, labels.categories)):
            return labels.isna()
    return cells.is_missing(column, cells.markers(missing))
