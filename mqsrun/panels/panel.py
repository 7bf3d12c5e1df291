"""The fewest whole columns that separate every two rows of different class."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field

from mqsrun import progress
from mqsrun.compiled import clock
from mqsrun.cover.budget import Budget
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.genotypes.signs import refuse_other_layouts
from mqsrun.datasets.genotypes.states import gapped, read_calls
from mqsrun.datasets.genotypes.table import tallied
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown, warn
from mqsrun.learners.parameters import Count, Probability, Seconds
from mqsrun.panels import quality
from mqsrun.panels.doubts import refuse_doubts
from mqsrun.panels.encoding import Arrays, arrays_of, as_cells, encode_columns, factorized
from mqsrun.panels.options import Costs, Either, MinDifference, Names, Whole, reading_for, validated
from mqsrun.panels.search import Marker, Panel, search
from mqsrun.panels.table import ReducedTable
from mqsrun.phrases import counted, listed
from mqsrun.schema import spelling
from mqsrun.schema.cells import Cells
from mqsrun.trees.schema import as_text


@validated
def minimum_panel(
    X: ArrayLike | Dataset,
    y: ArrayLike | None = None,
    *,
    redundancy: Annotated[int, Field(ge=1, le=100)] = 1,
    tolerance: Whole | None = None,
    require: Names = (),
    drop: Names = (),
    costs: Costs | None = None,
    max_size: Count | None = None,
    either: Either | None = None,
    min_difference: MinDifference | None = None,
    check: Names | None = None,
    genotypes: bool | None = None,
    calls: Literal["alleles", "dosages"] | None = None,
    value: Names = (),
    min_call_rate: Probability | None = None,
    min_maf: Probability | None = None,
    max_heterozygosity: Probability | None = None,
    budget: Seconds = 4.0,
    time_limit: Seconds | None = None,
) -> Panel:
    """Find the fewest, or the cheapest, columns that tell the classes of a table apart.

    A column separates two rows if both cells are known and they differ. Ctrl-C ends the search,
    and the best panel so far is returned.

    Parameters
    ----------
    X : DataFrame, array-like of shape (n_samples, n_columns), or Dataset
        States as text, categories or whole numbers. NaN and None are missing. The columns of an
        array are named x0, x1 and so on. Spellings such as "pos" and "Pos" are one state, except
        in a categorical. A data set has its cells read already, and brings its classes.
    y : array-like of shape (n_samples,), optional
        The classes. By default each row is a class of its own, named by the index of `X`.
    redundancy : int, default=1
        How many columns must separate each pair. If the table has fewer, all of those must.
    tolerance : int, optional
        Waive the pairs that the table separates at most this many times. Without it, pairs that
        differ in at most 1% of the columns are reported, but must still be separated.
    require, drop : collections of str
        Columns that must be in the panel, and columns that must not.
    costs : mapping from str to float, optional
        The cost of each column, which may be 0. A column that is not listed costs 1.
    max_size : int, optional
        Find at most this many columns that resolve the most pairs.
    either : str, optional
        The character between alternative states: with "/", the cell "1/3" means 1 or 3.
    min_difference : float or mapping from str to float, optional
        The least difference that separates two numbers: in every continuous column, or by column.
    check : collection of str, optional
        Judge this panel, and compare it with the best one that is found.
    genotypes : bool, optional
        Whether the cells are calls, such as AG, G:A, 120/124 or a dosage, where any other is no
        result. By default the cells show it.
    calls : {"alleles", "dosages"}, optional
        What a lone number means, if the cells allow both.
    value : collection of str, optional
        States such as "-" that are results. A panel that rests on another usual code for no
        result is refused; replace such a code with NaN.
    min_call_rate, min_maf, max_heterozygosity : float, optional
        Leave out the columns that fail these limits, unless `require` or `check` names them. The
        minor allele frequency and the heterozygosity need calls.
    budget : float, default=4
        Counted work, in nominal seconds. The result does not depend on the machine's speed.
    time_limit : float, optional
        Seconds of wall time. If this ends the search, the result is not reproducible.

    Returns
    -------
    Panel
        Always a valid panel, with a true lower bound, whether or not it was proved optimal.
    """
    require, named = list(dict.fromkeys(require)), [*require, *(check or ())]
    if check is not None and (require or max_size):
        raise InputError(
            f"{option('check')} judges a given panel, so it cannot be combined with "
            f"{option('require')} or {option('max_size')}"
        )
    if max_size and len(require) > max_size:
        required = counted(len(require), "column")
        raise InputError(f"{required} are required, but {option('max_size')} is {max_size}")
    dataset = X if isinstance(X, Dataset) else None
    table = X.X if isinstance(X, Dataset) else _as_frame(X)
    measured = min_difference if isinstance(min_difference, dict) else None
    lists = {"require": require, "check": check, "min_difference": measured, "costs": costs}
    arrays = _without(arrays_of(table), drop, lists)
    if dataset:
        if calls or genotypes not in (None, dataset.genotypes):
            raise InputError("X is read already; give `genotypes` or `calls` to `load_dataset`")
        are_calls, positions = dataset.genotypes, dataset.positions
        rows, y = dataset.y, dataset.y if y is None and not dataset.named_rows else y
        value = list(dataset.states) if dataset.catalogued else value  # it says what each cell is
    else:
        reading = ReadOptions(genotypes=genotypes, calls=calls, value=tuple(value))
        arrays, are_calls = _read(arrays, reading_for(reading, either, min_difference), named)
        rows, positions = table.index, {}
    classes, names = _classes(rows, y)

    start, work = clock(), Budget(budget, time_limit)
    progress.update("Encoding the columns")
    columns = encode_columns(arrays, either, min_difference)
    measures = quality.measure(columns, len(table), are_calls)
    limits = {"call_rate": min_call_rate, "maf": min_maf, "heterozygosity": max_heterozygosity}
    kept, filtered = quality.filtered(measures, limits, named, are_calls)
    cells = {name: columns[name].cells for name in kept}
    reduced = ReducedTable(cells, classes, names, costs or {}, named, redundancy)
    found = search(reduced, work, redundancy, tolerance, require, check, max_size)

    chosen = list(found.columns)
    if not are_calls:
        refuse_doubts(columns, chosen, named, value, either, is_declared=genotypes is not None)
    quality.warn_if_worse(measures, chosen)
    markers = measures.loc[chosen].replace({np.nan: None}).itertuples()
    return replace(
        found,
        min_differences={name: least for name in chosen if (least := columns[name].difference)},
        markers={row[0]: Marker(*row[1:], *positions.get(row[0], ())) for row in markers},
        filtered=filtered,
        without_cost=tuple(name for name in cells if costs and name not in costs),
        seconds=clock() - start,
    )


def _as_frame(X: ArrayLike) -> pd.DataFrame:
    if not isinstance(table := X, pd.DataFrame):
        cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if cells.ndim != 2:
            raise InputError("X must be a table, with the same number of cells in each row")
        names = getattr(X, "columns", [f"x{index}" for index in range(cells.shape[1])])
        table = pd.DataFrame(cells, columns=list(names), copy=False)
    if table.empty:
        raise InputError("X must have at least one row and one column")
    name, count = Counter(map(str, table.columns)).most_common(1)[0]
    if count > 1:
        raise InputError(f"the column name {name!r} is repeated")
    return table


def _without(columns: Arrays, drop: Names, lists: Mapping[str, Iterable[str] | None]) -> Arrays:
    """The columns that are not dropped, once the names in these options are checked."""
    dropped = set(drop)
    for key, names in {"drop": drop, **lists}.items():
        for name in names or ():
            if name not in columns:
                raise InputError(f"{key}: {unknown('column', name, columns)}")
            if name in dropped and key in ("require", "check"):
                raise InputError(f"{key}: the column {name!r} is also dropped")
    if len(dropped) == len(columns):
        raise InputError("drop: it leaves no column")
    return {name: array for name, array in columns.items() if name not in dropped}


def _read(arrays: Arrays, reading: ReadOptions, named: Names) -> tuple[Arrays, bool]:
    """With one spelling for each state, and whether they are calls. Warnings give the account."""
    columns = as_cells(arrays) if reading.genotypes is not False or reading.calls else {}
    if len(columns) > 1 and reading.genotypes is None:
        refuse_other_layouts("X (`load_dataset` takes the options for layouts)", columns, reading)
    if columns and (found := read_calls("X", columns, reading, gapped(columns))):
        if lost := {text: count for text, count in found.no_results.items() if text}:
            warn(f"X: read as no result: {tallied(lost)}")
        kept = {name: columns[name] for name in named} | found.states
        if notes := [name for name in columns if name not in kept]:
            warn(f"X: left out {listed(notes, 6)}, with no calls; to use one, name it in `require`")
        return {name: cells.categorical() for name, cells in kept.items()}, True
    texts = {n: array for n, array in arrays.items() if pd.api.types.is_string_dtype(array.dtype)}
    merged = {}  # but the levels of a categorical are declared, so they stay apart
    for name, codes, values in factorized(texts):
        cells = Cells.coded(list(map(as_text, values)), codes)
        if new := spelling.merged([text for text, _ in Counter(cells.counts()).most_common()]):
            merged[name] = cells.renamed(new).categorical()
    if merged:
        warn(f"X: merged spellings in {listed(merged, 6)}; a categorical keeps them apart")
    return {**arrays, **merged}, False


def _classes(rows: pd.Index | pd.Series, y: ArrayLike | None) -> tuple[np.ndarray, list[str]]:
    """Each row's class, and their names. Without `y`, each of the `rows` is a class."""
    if y is None:
        return np.arange(len(rows)), list(map(as_text, rows))
    if np.shape(y) != (len(rows),):
        raise InputError(f"y must have {len(rows):,} classes, one for each row")
    classes, names = pd.factorize(np.asarray(y, dtype=object))
    if (classes < 0).any():
        raise InputError("y contains NaN or None: every row needs a class")
    return classes, list(map(as_text, names))
