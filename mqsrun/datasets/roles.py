"""Which column is the target and which are attributes, and which rows have a class."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mqsrun.datasets.messages import option, quoted, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.parsing import columns
from mqsrun.datasets.parsing.cells import Cells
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
    if cells.targets and not declared:
        warn(
            f"{cells.source}: the declared target {listed(map(repr, cells.targets))} is left out, "
            f"so the last column, {cells.header[kept[-1]]!r}, is the target; to choose, use "
            f"{option('target')}"
        )
    return (declared or kept)[-1]


def with_classes(
    cells: Cells, target: int, missing: columns.Missing
) -> tuple[Cells, pd.Categorical, tuple[int, ...]]:
    """The rows that have a class, their classes, and the numbers of the other rows."""
    name, labels = cells.header[target], columns.classes(cells, target, missing)
    if (unlabelled := labels.isna()).all():
        raise InputError(f"{cells.source}: the target {name!r} has no values")
    if unlabelled.any():
        lines = list(map(str, cells.lines[unlabelled].tolist()))
        warn(
            f"{cells.source}: left out {counted(len(lines), 'row')} with no class in {name!r}: "
            f"{cells.line_word}{'s' * (len(lines) > 1)} {listed(lines)}"
        )
        cells, labels = cells.take(np.flatnonzero(~unlabelled)), labels[~unlabelled]
    return cells, labels, tuple(np.flatnonzero(unlabelled).tolist())


def require_two_classes(source: str, y: pd.Series) -> None:
    if y.nunique() < 2:
        raise InputError(
            f"{source}: the target {y.name!r} has a single class, {quoted(y.iloc[0])}; "
            f"there must be two classes or more. To choose another column, use {option('target')}"
        )


def set_aside(cells: Cells, name: str, missing: columns.Missing) -> np.ndarray:
    """The text of a column that every row must fill, such as its group or fold."""
    column = cells.find(name)
    if (absent := columns.classes(cells, column, missing).isna()).any():
        raise InputError(f"{cells.cite(column, absent)} is missing, but every row needs a value")
    return np.array(cells.text(column), dtype=object)
