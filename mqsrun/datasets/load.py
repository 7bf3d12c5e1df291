"""From a file, or a data set's name, to typed columns."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from mqsrun import progress
from mqsrun.datasets import checks, columns, roles
from mqsrun.datasets.cells import Cells, Missing
from mqsrun.datasets.columns import Coding, Values
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.messages import option, quoted, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.opening import Origin, open_table
from mqsrun.errors import InputError
from mqsrun.phrases import listed


def load_dataset(
    source: str | Path,
    options: ReadOptions | None = None,
    *,
    coding: Coding = "natural",
    aside: Collection[str] = (),
    holdout: str | Path | None = None,
) -> Dataset:
    """Read a table with a column of classes.

    Parameters
    ----------
    source : str or Path
        A file, such as CSV, ARFF, xlsx or Parquet. A str that names no file names a data set, as
        "car" and "uci:53" do.
    options : ReadOptions, optional
        The target (by default the last column), column types, missing markers and so on.
    coding : {"natural", "paper", "states"}
        "paper" makes every column nominal, with its values sorted as text and `?` among them.
        "states" is for tables of markers. Every column is categorical, even one of numbers, and
        the classes of a transposed table are by default the names of its rows.
    aside : collection of str
        Columns, such as groups or folds, that are not attributes. `Dataset.aside` has their text.
    holdout : str or Path, optional
        A test file with the same columns and options. Its rows come last in the data set, and
        `Dataset.holdout_rows` counts them.
    """
    if coding not in get_args(Coding):
        raise InputError(f"coding must be 'natural', 'paper' or 'states', not {coding!r}")
    if coding == "states" and holdout is not None:
        raise InputError("a holdout file cannot be read with the coding 'states'")
    if options and (options.genotypes or options.alleles):  # so that they are not read as calls
        options = options.model_copy(update={"drop": (*options.drop, *aside)})
    with progress.step(f"Reading {source}"):
        origin, cells, options = open_table(source, options)
        dataset = _dataset(origin, cells, options, coding, aside)
        not_renamed = cells.not_renamed
        if holdout is not None:
            cells = read_cells(holdout, options)
            dataset = _with_holdout(dataset, cells, options.missing, coding)
            not_renamed &= cells.not_renamed
        checks.warn_of_absent_values(str(source), not_renamed)
        return dataset


def _dataset(
    origin: Origin, cells: Cells, options: ReadOptions, coding: Coding, aside: Collection[str]
) -> Dataset:
    if not origin.catalogued:
        checks.check_layout(cells, options)
    if coding == "states" and cells.transposed and options.header:
        cells = replace(cells, targets=cells.header[:1])
    target, attributes = roles.target_and_attributes(cells, options, aside)
    named_rows = coding == "states" and (cells.transposed or cells.named_rows) and target == 0
    cells, left_out = roles.with_classes(cells, target, options.missing)
    labels = columns.as_nominal(cells, target, options.missing)
    y = pd.Series(labels, name=cells.header[target]).astype(str)
    if not named_rows and y.nunique() < 2:
        raise InputError(
            f"{cells.source}: the target {y.name!r} has a single class, {quoted(y.iloc[0])}; "
            f"there must be two classes or more. To choose another column, use {option('target')}"
        )
    X = columns.convert_all(cells, attributes, options, coding)
    if not origin.catalogued:
        checks.warn_of_doubts(cells, X, labels, str(y.name), options, coding)
    levels = cells.levels if coding != "paper" else {}
    types = columns.declared_types(cells, options)
    states = columns.count_states(X.values()) if coding == "states" else Counter()
    no_results = cells.no_results
    if coding == "states" and not cells.genotypes:
        absent, texts = cells.markers(options.missing, among_numbers=True), cells.tally(attributes)
        no_results = Counter({text: texts[text] for text in sorted(absent)}) - states
    return Dataset(
        origin.name,
        pd.DataFrame(X, copy=False),
        y,
        origin.catalogued,
        missing=() if coding == "paper" else options.missing,
        decimal=cells.unusual_decimal(),
        declared_levels=frozenset(
            name for name in X if name in levels and types[name] == "nominal"
        ),
        declared_classes=tuple(labels.categories) if y.name in levels else (),
        aside={name: roles.set_aside(cells, name, options.missing) for name in aside},
        left_out_rows=left_out,
        ignored=tuple(n for n in cells.header if n in cells.ignored and n not in X and n != y.name),
        named_rows=named_rows,
        encoding=cells.encoding,
        credit=origin.credit,
        genotypes=cells.genotypes,
        positions=cells.positions,
        no_results=dict(Counter(no_results).most_common()),
        states=dict(states.most_common()),
    )


def _with_holdout(dataset: Dataset, cells: Cells, missing: Missing, coding: Coding) -> Dataset:
    """Append the rows of a test file. Its columns are found by name, and get the known types."""
    cells = replace(cells, usual_decimal=dataset.decimal or cells.usual_decimal)
    target = cells.find(str(dataset.y.name))
    cells, left_out = roles.with_classes(cells, target, missing)
    if dataset.declared_classes:
        labels = columns.with_levels(cells, target, dataset.declared_classes, missing)
    else:
        labels = columns.as_nominal(cells, target, missing)
    y = pd.Series(labels, name=dataset.y.name).astype(str)
    if new := sorted(set(y.unique()) - set(dataset.y.unique())):
        warn(f"{cells.source}: the training file lacks the classes {listed(map(quoted, new))}")
    X = {
        name: _joined(values.values, cells, name, name in dataset.declared_levels, missing, coding)
        for name, values in dataset.X.items()
    }
    aside = {
        name: np.concatenate([values, roles.set_aside(cells, name, missing)])
        for name, values in dataset.aside.items()
    }
    rows_before = len(dataset.y) + len(dataset.left_out_rows)
    return replace(
        dataset,
        X=pd.DataFrame(X, copy=False),
        y=pd.concat([dataset.y, y], ignore_index=True),
        aside=aside,
        holdout_rows=len(y),
        left_out_rows=(*dataset.left_out_rows, *(rows_before + row for row in left_out)),
    )


def _joined(
    first: Values, cells: Cells, name: str, has_levels: bool, missing: Missing, coding: Coding
) -> Values:
    column = cells.find(name)
    if not isinstance(first, pd.Categorical):
        return np.concatenate([first, columns.as_numbers(cells, column, missing)])
    if has_levels or first.ordered:
        second = columns.with_levels(cells, column, first.categories, missing)
        return pd.Categorical.from_codes(np.r_[first.codes, second.codes], dtype=first.dtype)
    if coding == "paper":
        second = columns.as_in_paper(cells, column, missing)
    else:
        second = cells.categorical(column, cells.markers(missing))
    return union_categoricals([first, second], sort_categories=True)
