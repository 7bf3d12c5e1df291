"""From a file, or a data set's name, to a DataFrame: by a new schema, or by a saved one."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, get_args

import pandas as pd

from mqsrun import progress
from mqsrun.datasets import columns, roles, rows
from mqsrun.datasets.columns import Coding
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.formats.read import read_table
from mqsrun.datasets.genotypes.markers import about_states, as_samples, with_new_calls
from mqsrun.datasets.holdout import with_holdout
from mqsrun.datasets.messages import option, quoted, warn_of_each
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.catalogue import Named
from mqsrun.datasets.sources.opening import open_table
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.schema.category import Category
from mqsrun.schema.decide import LeftOut, Schema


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
        dataset = _dataset(named, stem(source), table, options, coding, aside, order, drop_samples)
        not_renamed = table.not_renamed
        if holdout is not None:
            second = with_new_calls(read_table(holdout, options), options, [str(dataset.y.name)])
            dataset = with_holdout(dataset, second, coding)
            not_renamed &= second.not_renamed
        absent = [
            f"{source}: column {name!r} has no value {quoted(old)} to rename"
            for name, old in sorted(not_renamed)
        ]
        warn_of_each(str(source), absent, "values to rename were not found")
        for name, rename in table.renamings(options.rename).items():
            if name in dataset.schema:
                dataset.schema[name] = dataset.schema[name].model_copy(update={"rename": rename})
        return dataset


class Rows(NamedTuple):
    table: Table  # as the file has them
    X: pd.DataFrame  # the columns of the schema


def read_rows(
    source: str | Path,
    options: ReadOptions,
    schema: Schema,
    optional: Collection[str] = (),
    respell: Callable[[Table], Table] | None = None,
) -> Rows:
    """New rows by a saved schema. The file may lack the `optional` columns.

    Nothing is decided anew, and no row is left out. A category may have new values. `respell`
    takes the place of the usual reading of calls.
    """
    _, written = open_table(source, options.model_copy(update={"rename": {}}), keep_empty=True)
    table = respell(written) if respell else with_new_calls(written, options, optional)
    given, X = table.renamings(options.rename), {}
    for name, kind in schema.items():
        if name not in optional or table.has(name):
            column = table.find(name)
            # As one step, so that no value is renamed twice.
            update: dict = {"rename": kind.rename | given.get(table.header[column], {})}
            update |= {"levels": None} if isinstance(kind, Category) else {}
            X[name] = columns.applied(table, column, kind.model_copy(update=update))
    return Rows(
        written.renamed(options.rename), pd.DataFrame(X, pd.RangeIndex(len(table)), copy=False)
    )


def _dataset(
    named: Named | None,
    title: str,
    table: Table,
    options: ReadOptions,
    coding: Coding,
    aside: Collection[str],
    order: str | None,
    drop_samples: Collection[str],
) -> Dataset:
    all_lines, is_raw = table.lines, not named and coding != "states"
    if not named:
        rows.check_header(table, options)
    if is_raw or not (named or table.transposed or table.genotypes):
        table = rows.without_total(table)
    if coding == "states" or table.genotypes:
        if named or any(map(columns.has_levels, table.declared.values())):
            options = options.model_copy(update={"genotypes": bool(options.genotypes)})
        table = as_samples(table, options, aside, drop_samples)
    target, attributes = roles.target_and_attributes(table, options, aside)
    name, chosen = table.header[target], columns.chosen_types(table, options)
    types = {**table.declared, **chosen}
    named_rows = coding == "states" and (table.transposed or table.named_rows) and target == 0

    labels = columns.type_of_labels(table, name, types, coding)
    label_kind, classes = columns.decided(table, target, labels)
    table = rows.with_classes(table, target, pd.isna(classes))
    y = _as_text(classes[~pd.isna(classes)], name)
    if not named_rows and (y == y.iloc[0]).all():
        raise InputError(
            f"{table.source}: the target {name!r} has a single class, {quoted(y.iloc[0])}; "
            f"there must be two classes or more. To choose another column, use {option('target')}"
        )
    if is_raw and not table.genotypes:
        is_chosen = bool(options.target or table.targets) or columns.has_levels(labels)
        roles.check_classes(table, y, (table.header[j] for j in attributes), is_chosen)

    schema, X = columns.attributes_of(table, attributes, types, coding)
    if is_raw and coding == "natural" and not table.genotypes:
        free = [
            each for each in X if each not in chosen and not columns.has_levels(types.get(each))
        ]
        reasons = {each: roles.why_left_out(table, each, X[each], y) for each in free}
        left_out = {each: LeftOut(reason=why) for each, why in reasons.items() if why}
        if not aside:  # within given groups or folds, such numbers can give nothing away
            for each in free:
                roles.refuse_case_numbers(table.source, each, X[each], y)
        if len(left_out) < len(X):  # otherwise there would be nothing to learn from
            schema |= left_out
            X = {each: values for each, values in X.items() if each not in left_out}
    ignored = (each for each in table.header if each in table.ignored and each not in schema)
    schema |= dict.fromkeys(ignored, LeftOut(reason="by its source")) | {name: label_kind}
    return Dataset(
        named.name if named else title,
        pd.DataFrame(X, copy=False),
        y,
        bool(named and named.columns),
        schema,
        notes=(*table.notes, *(() if coding == "states" else columns.notes_on(schema))),
        aside={each: columns.set_aside(table, each) for each in aside},
        order=columns.sort_keys(table, order, types) if order else None,
        left_out_rows=rows.left_out(all_lines, table),
        named_rows=named_rows,
        credit=named.credit if named else "",
        **about_states(table, attributes, X, coding == "states"),
    )


def _as_text(classes: pd.Categorical, name: str) -> pd.Series:
    return pd.Series(classes.categories.take(classes.codes), name=name)
