"""From a file, or a data set's name, to a DataFrame: by a new schema, or by a saved one."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from mqsrun import progress
from mqsrun.datasets import columns, roles, rows
from mqsrun.datasets.columns import Coding
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.genotypes.samples import about_states, as_samples, new_samples, with_new_calls
from mqsrun.datasets.messages import header_row_hint, option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.opening import open_table
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, warn
from mqsrun.phrases import grouped, listed
from mqsrun.schema.category import Category
from mqsrun.schema.cells import Cells, Values
from mqsrun.schema.decide import LeftOut, Readings
from mqsrun.schema.spelling import matcher


def load_dataset(
    source: str | Path,
    options: ReadOptions | None = None,
    *,
    coding: Coding = "natural",
    aside: Collection[str] = (),
    order: str | None = None,
    holdout: str | Path | None = None,
    drop_samples: Collection[str] = (),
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
    order : str, optional
        A column of numbers or dates by which the rows can be sorted. `Dataset.order` has it.
    holdout : str or Path, optional
        A test file, which is read by the first file's schema. Its rows come last in the data set,
        and `Dataset.holdout_rows` counts them.
    drop_samples : collection of str
        With the coding "states", the names or classes of rows to leave out.
    """
    if coding not in get_args(Coding):
        raise InputError(f"coding must be 'natural', 'paper' or 'states', not {coding!r}")
    if holdout is not None and (coding == "states" or order):
        raise InputError("a holdout file cannot be read with the coding 'states', or with `order`")
    options = options or ReadOptions()
    if options.alleles:  # so that they are not taken for alleles
        options = options.model_copy(update={"drop": (*options.drop, *aside)})
    with progress.step(f"Reading {source}"):
        named, table = open_table(source, options)
        all_lines, not_renamed = table.lines, table.not_renamed
        renamings = table.renamings(options.rename)
        if not named:
            rows.check_header(table, options)
            if coding != "states" or not table.transposed:
                table = rows.without_total(table)
        if coding == "states" or table.genotypes:
            if named or any(isinstance(kind, Category) for kind in table.declared.values()):
                options = options.model_copy(update={"genotypes": bool(options.genotypes)})
            table = as_samples(table, options, aside, drop_samples)
        table, dataset = _typed(table, options, coding, aside, is_curated=bool(named))
        dataset = replace(
            dataset,
            name=named.name if named else stem(source),
            catalogued=bool(named and named.columns),
            credit=named.credit if named else "",
            order=columns.sort_keys(table, order) if order else None,
            left_out_rows=rows.left_out(all_lines, table),
        )
        if holdout is not None:
            table = with_new_calls(read_table(holdout, options), options, [str(dataset.y.name)])
            dataset = _with_holdout(dataset, table, coding)
            not_renamed &= table.not_renamed
        for name, values in grouped(sorted(not_renamed)).items():
            warn(f"{source}: column {name!r} has no value {listed(map(quoted, values))} to rename")
        schema = dataset.schema  # only now, as the holdout's table is renamed already
        for name in renamings.keys() & schema.keys():
            schema[name] = schema[name].model_copy(update={"rename": renamings[name]})
        return dataset


def _typed(
    table: Table, options: ReadOptions, coding: Coding, aside: Collection[str], is_curated: bool
) -> tuple[Table, Dataset]:
    """The rows that have a class, as text and as a data set. A curated table has no hidden IDs."""
    target, attributes = roles.target_and_attributes(table, options, aside)
    name, chosen = table.header[target], columns.chosen_types(table, options)
    table = replace(table, declared={**table.declared, **chosen})
    is_doubted = not (is_curated or coding == "states" or table.genotypes)
    named_rows = coding == "states" and (table.transposed or table.named_rows) and target == 0

    # Classes are categories, whatever else is declared. Names of samples stay as written.
    labels = table.declared.get(name)
    if isinstance(labels, Category) or labels == "written":
        labels = columns.nominal(labels)
    else:
        labels = "name" if coding == "states" else "label"
    label_kind, classes = columns.decided(table, target, labels)
    table, y = rows.with_classes(table, target, classes)
    if not named_rows and (y == y.iloc[0]).all():
        raise InputError(
            f"{table.source}: the target {name!r} has a single class, {quoted(y.iloc[0])}; "
            f"there must be two classes or more. To choose another column, use {option('target')}"
        )
    if is_doubted:
        is_chosen = bool(options.target or table.targets) or isinstance(labels, Category)
        roles.check_classes(table, y, (table.header[j] for j in attributes), is_chosen)

    schema: Readings = {}
    X: dict[str, Values] = {}
    for column in attributes:
        each = table.header[column]
        schema[each], X[each] = columns.coded(table, column, coding)
    if is_doubted and coding == "natural":
        ids = roles.names_of_rows(table, X, y, chosen, has_groups=bool(aside))
        schema |= {each: LeftOut(reason=why) for each, why in ids.items()}
        X = {each: values for each, values in X.items() if each not in ids}
    ignored = (each for each in table.header if each in table.ignored and each not in schema)
    schema |= dict.fromkeys(ignored, LeftOut(reason="by its source")) | {name: label_kind}
    return table, Dataset(
        table.source,
        pd.DataFrame(X, copy=False),
        y,
        schema=schema,
        notes=(*table.notes, *(() if coding == "states" else columns.notes_on(schema))),
        aside={each: np.asarray(columns.filled(table, each), object) for each in aside},
        named_rows=named_rows,
        **about_states(table, attributes, X, coding == "states"),
    )


def _with_holdout(dataset: Dataset, table: Table, coding: Coding) -> Dataset:
    """Append the rows of a test file, which are read by the schema. Columns are found by name."""

    def read(name: str, first: Any) -> Values:
        values = columns.applied(table, table.find(name), kind := dataset.schema[name])
        if not isinstance(values, pd.Categorical) or getattr(kind, "levels", None):
            return values
        cells = Cells(tuple(values.categories), values.codes)
        return cells.map(matcher(first.categories.tolist())).categorical()

    all_lines, target = table.lines, str(dataset.y.name)
    table = rows.without_total(table)
    table, y = rows.with_classes(table, table.find(target), read(target, pd.Categorical(dataset.y)))
    if new := sorted(set(y.unique()) - set(dataset.y.unique())):
        warn(f"{table.source}: the training file lacks the classes {listed(map(quoted, new))}")
    X: dict[str, Values] = {}
    for name, first in dataset.columns().items():
        if coding == "paper":
            parts = [first, columns.coded(table, table.find(name), coding)[1]]
        else:
            parts = [first, read(name, first)]
        if isinstance(first, pd.Categorical):
            is_sorted = not getattr(dataset.schema[name], "levels", None)
            X[name] = union_categoricals(parts, sort_categories=is_sorted)
        else:
            X[name] = np.concatenate(parts)
    aside = {name: np.r_[old, columns.filled(table, name)] for name, old in dataset.aside.items()}
    rows_before = len(dataset.y) + len(dataset.left_out_rows)
    return replace(
        dataset,
        X=pd.DataFrame(X, copy=False),
        y=pd.concat([dataset.y, y.rename(target)], ignore_index=True),
        notes=(*dataset.notes, *(f"{table.source}: {note}" for note in table.notes)),
        aside=aside,
        holdout_rows=len(y),
        left_out_rows=(*dataset.left_out_rows, *rows.left_out(all_lines, table, rows_before)),
    )


def read_rows(
    source: str | Path,
    options: ReadOptions,
    schema: Readings,
    optional: Collection[str] = (),
    respell: Callable[[Table], Table] | None = None,
) -> tuple[Table, pd.DataFrame]:
    """New rows as the file has them, and by a saved schema. It may lack the `optional` columns.

    Nothing is decided anew, and no sample is left out. `respell` takes the place of the usual
    reading of calls.
    """
    _, written = open_table(source, options.model_copy(update={"rename": {}}), keep_empty=True)
    if respell or written.genotypes:
        written = new_samples(written, options)
    table = respell(written) if respell else with_new_calls(written, options, optional)
    if lacking := [name for name in schema if name not in optional and not table.has(name)]:
        others = [heading for heading in table.header if heading not in schema]
        has = f". Its other columns are {listed(map(repr, others))}" if others else ""
        is_whole = table.header_line and len(others) == len(table.header)
        hint = f"\nOr, {header_row_hint()}" if is_whole else ""
        raise InputError(
            f"{source}: lacks {listed(map(repr, lacking))}, which the model needs{has}{hint}"
        )
    given, X = table.renamings(options.rename), {}
    for name, kind in schema.items():
        if name not in optional or table.has(name):
            # As one step, so that no value is renamed twice.
            rename = kind.rename | given.get(table.named(name), {})
            renaming = kind.model_copy(update={"rename": rename})
            X[name] = columns.applied(table, table.find(name), renaming)
    return written.renamed(options.rename), pd.DataFrame(X, pd.RangeIndex(len(table)), copy=False)
