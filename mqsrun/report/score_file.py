"""From anyone's table, in wide or long form, to each method's mean score on each data set."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from shlex import quote
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.cells import MISSING, MISSING_AMONG_NUMBERS, Cells
from mqsrun.datasets.columns import as_numbers
from mqsrun.datasets.formats.read import read_cells
from mqsrun.datasets.numerals import is_number
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import gather
from mqsrun.errors import InputError, spelled
from mqsrun.phrases import counted, listed, span
from mqsrun.report import score_columns as columns
from mqsrun.report.score_columns import Layout

MAX_METHODS = 200
MAX_DATASETS = 10_000
_LARGEST_SCORE = 1e100  # far from where sums and squares overflow
_ROUNDING = 0.01  # how far a printed summary may lie from its exact value, as a share of that
_SUMMARIES = ("mean", "median", "min", "max", "sum")
_GAPS = (*MISSING, *MISSING_AMONG_NUMBERS, "-", "–")
_FAILED = ("fail", "failed", "failure", "crash", "crashed")
# As pandas writes columns of two levels: an empty corner, and the index's names on a line below.
_STACKED_HEADER = re.compile(rb",.*\n(.*\n)?([^,\n]+,)+,*\r?\n")
# 0.81 ± 0.02, or 0.81 (2) with a deviation or a rank
_SCORE_AND_MORE = re.compile(r"([-+−]?[\d.,]+%?) *(?:(?:±|\+/?-) *[\d.,]+%?|\([\d.,]+%?\))")


class Scores(NamedTuple):
    name: str  # of what is measured
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    account: str  # of what each column was taken for, in a sentence
    notices: list[str]


def read_scores(
    path: Path, options: ReadOptions, given: Layout, where: Sequence[tuple[str, str]] = ()
) -> Scores:
    try:
        return _read_scores(path, options, given, where)
    except InputError as error:
        if path.is_file():
            with suppress(OSError), path.open("rb") as file:
                if _STACKED_HEADER.match(file.read(10_000)):
                    raise InputError(
                        f"{path}: the header has several rows. Save it with one; in pandas, "
                        "`table.droplevel(0, axis=1).to_csv(...)` does that"
                    ) from error
        raise


def _read_scores(
    path: Path, options: ReadOptions, given: Layout, where: Sequence[tuple[str, str]]
) -> Scores:
    notices: list[str] = []
    cells = _first_numbers(_selected(read_cells(path, options), where), notices)
    gaps = _GAPS if options.missing is None else options.missing
    roles = [name and cells.header[cells.find(name)] for name in astuple(given)]
    if any(name and roles.count(name) > 1 for name in roles):
        raise InputError("--dataset-column, --method-column and --score need different columns")
    # A column of --where is dropped, unless it still names several data sets or methods.
    used = [name for name in dict(where) if name.casefold() not in ("dataset", "method")]
    used += [name for name in dict(where) if len(set(cells.text(cells.find(name)))) == 1]
    unwanted = {cells.header[cells.find(name)] for name in (*options.drop, *used)}
    dropped = [column for column in cells.header if column in unwanted and column not in roles]
    table = cells.frame().mask(lambda texts: texts.isin(gaps), "")
    layout = columns.find_layout(cells.source, table.drop(columns=dropped), Layout(*roles))

    keys = layout.keys
    table[keys] = cells.frame()[keys]  # a method may be called NA
    numbered = [
        c for c in table if columns.is_repeat_name(c) and table[c].str.contains(r"\d").any()
    ]
    for column in keys[0], *numbered:
        summaries = list(filter(columns.is_summary, table[column].unique()))
        notices += [f"The row {one!r} is left out, as it sums up the others." for one in summaries]
        table = table[~table[column].isin(summaries)]
    cells, table = cells.take(table.index.to_numpy()), table.reset_index(drop=True)
    if len(unnamed := np.argwhere(table[keys] == "")):
        row, key = unnamed[0]
        raise InputError(f"{cells.place(row, cells.find(keys[key]))}: the name is missing")

    taken = {*keys, layout.score, *dropped}
    others = [c for c in table if c not in taken and not columns.is_index(table, c)]
    repeats = columns.repeat_columns(table, keys, others)
    others = [column for column in others if column not in repeats]
    if not layout.score and not table.duplicated(keys).any():
        notices += [f"The column {c!r} is left out: it is taken for a setting." for c in repeats]
    repeats += _settings(table, [*keys, *repeats], dropped)
    notices += _check_averaging(cells, table, layout, repeats, others)

    if layout.score:
        scores = pd.DataFrame({layout.score: _numbers(cells, layout.score, gaps)})
    else:
        scores = _wide_scores(cells, table[others], gaps, notices)
    _refuse_failures(cells.source, table.loc[scores.notna().all(axis=1), others])
    means = _means(cells.source, scores, table[keys], layout, notices)
    notices += _doubts(means, named_in_header=layout.method is None)
    parts = {
        "data sets from": [layout.dataset],
        "methods from": [layout.method],
        "scores from": list(scores),
        "repeats from": repeats,
        "not used:": list(table.columns.drop([*keys, *scores, *repeats])),
    }
    account = "; ".join(
        f"{role} {listed(repr(column) if column else 'the header' for column in found)}"
        for role, found in parts.items()
        if found
    )
    return Scores(layout.score or "score", means, f"Read: {account}.", notices)


def _selected(cells: Cells, where: Sequence[tuple[str, str]]) -> Cells:
    """The rows that meet the conditions. Values of one column are alternatives."""
    wanted: dict[int, list[str]] = {}
    for name, value in where:
        wanted.setdefault(cells.find(name), []).append(value)
    for column, values in wanted.items():
        texts, flag = cells.text(column), f"{cells.source}: --where {cells.header[column]}"
        found = [spelled("value", value, dict.fromkeys(texts), flag) for value in values]
        cells = cells.take(np.flatnonzero([text in found for text in texts]))
    return cells


def _first_numbers(cells: Cells, notices: list[str]) -> Cells:
    """The cells, with each one like `0.81 ± 0.02` cut down to its first number."""
    table = cells.frame().to_numpy()
    matches = filter(None, map(_SCORE_AND_MORE.fullmatch, pd.unique(table.ravel())))
    if not (scores := {match[0]: match[1] for match in matches}):
        return cells
    text = next(iter(scores))
    notices.append(f"Only the first number of a cell counts: {scores[text]} in {text!r}.")
    rows = ([scores.get(text, text) for text in row] for row in table)
    vocabulary, codes, _ = gather(cells.source, enumerate(rows), len(cells.header))
    return replace(cells, vocabulary=vocabulary, codes=codes)


def _check_averaging(
    cells: Cells, table: pd.DataFrame, layout: Layout, repeats: list[str], others: list[str]
) -> Iterator[str]:
    """Rows of one data set and method are averaged, which is right only for repeated runs."""
    run = [*layout.keys, *repeats]
    # A run's ID tells all rows apart, and would hide a column of methods.
    shared = [c for c in repeats if layout.score or not table[c].is_unique]
    settings = _settings(table, [*layout.keys, *shared], others)
    metrics = [
        c for c in others if c.casefold() in ("metric", "measure") and table[c].nunique() > 1
    ]
    labels = [c for c in settings if columns.holds_words(table[c]) or columns.ID.fullmatch(c)]
    labels = [c for c in labels if not all(map(columns.is_numbered_repeat, table[c].unique()))]
    if unlike := metrics + labels:
        raise _unlike(cells.source, table, layout, unlike[0], others)
    if not (twice := table.duplicated(run)).any():
        return
    row = int(twice.argmax())
    if len(run) == 1:
        raise InputError(
            f"{cells.place(row, cells.find(run[0]))}: {table[run[0]][row]!r} has a row already. "
            "If a column numbers the repeats, give it to --drop; if one names the data sets or "
            "the methods, to --dataset-column or --method-column. Otherwise keep one row"
        )
    if settings and layout.score:
        yield f"The scores are averaged over {listed(map(repr, settings))}; --where picks one."
    elif repeats or table.groupby(run).size().nunique() > 1:
        named = ", ".join(f"{column} {table[column][row]}" for column in run)
        place = f"{cells.line_word} {cells.lines[row]}"
        yield f"A run is there twice, and both rows count: {named} ({place})."


def _refuse_failures(source: str, scored: pd.DataFrame) -> None:
    for column in scored:
        if (failed := scored[column].str.casefold().isin(_FAILED)).any() and not failed.all():
            raise InputError(
                f"{source}: a row has a score, though its {column!r} is "
                f"{scored[column][failed].iloc[0]!r}. To leave such rows out, give --where "
                f"{quote(f'{column}={scored[column][~failed].iloc[0]}')}. To count them, give "
                f"--drop {quote(column)}"
            )


def _settings(table: pd.DataFrame, run: list[str], among: list[str]) -> list[str]:
    """The columns with a few values that tell the rows of most runs apart."""
    rows = table[table.duplicated(run, keep=False)]
    if rows.empty:
        return []
    values = rows.groupby(run)[among].nunique()
    is_few = rows[among].nunique() <= values.max().clip(lower=len(rows) / 2)
    return list(values.columns[is_few & (values.median() > 1)])


def _unlike(
    source: str, table: pd.DataFrame, layout: Layout, column: str, others: list[str]
) -> InputError:
    found, flag = table[column].unique(), quote(column)
    problem = f"{source}: the column {column!r} holds {listed(map(repr, found), 6)}."
    if columns.ID.fullmatch(column):
        problem += f" If these are the data sets, give --dataset-column {flag}."
    elif not layout.method and (scores := columns.score_columns(table, others)):
        problem += f" If these are the methods, give --method-column {flag}"
        problem += f", and {columns.score_advice(scores)}." if scores[1:] else "."
    return InputError(
        f"{problem} To use one of them, give --where {quote(f'{column}={found[0]}')}. "
        f"To average them, give --drop {flag}"
    )


def _numbers(cells: Cells, column: str, gaps: tuple[str, ...]) -> np.ndarray:
    scores = as_numbers(cells, cells.find(column), gaps)
    if (is_huge := abs(scores) > _LARGEST_SCORE).any():
        place = cells.place(int(is_huge.argmax()), cells.find(column))
        raise InputError(f"{place}: the score is too large")
    return scores


def _wide_scores(
    cells: Cells, table: pd.DataFrame, gaps: tuple[str, ...], notices: list[str]
) -> pd.DataFrame:
    reasons = {column: why for column in table if (why := columns.why_no_method(table, column))}
    scores = pd.DataFrame({c: _numbers(cells, c, gaps) for c in table if c not in reasons})
    # The name is not enough: BEST is a learner, and the mean is a way to fill gaps.
    summaries = list(filter(columns.is_summary, scores))
    parts = scores.drop(columns=summaries)
    reasons |= {c: "it sums up the others" for c in summaries if _sums_up(scores[c], parts)}
    notices += [f"The column {column!r} is left out: {why}." for column, why in reasons.items()]
    return scores.drop(columns=list(reasons), errors="ignore")


def _sums_up(given: pd.Series, parts: pd.DataFrame, *ways: str) -> bool:
    """Within rounding, and far closer than the parts, which are in rows, lie to each other."""
    spread = (parts.max(axis=1) - parts.min(axis=1)).sum()
    errors = ((given - parts.agg(way, axis=1)).abs() for way in ways or _SUMMARIES)
    return any((e <= _ROUNDING * given.abs()).all() and e.sum() < spread / 20 for e in errors)


def _means(
    source: str, scores: pd.DataFrame, names: pd.DataFrame, layout: Layout, notices: list[str]
) -> pd.DataFrame:
    if scores.isna().all(axis=None):
        raise InputError(f"{source}: holds no scores")
    datasets, methods = (
        names[key].unique() if key else scores.columns for key in (layout.dataset, layout.method)
    )
    if len(methods) > MAX_METHODS or len(datasets) > MAX_DATASETS:
        raise InputError(
            f"{source}: has {counted(len(methods), 'method')} and "
            f"{counted(len(datasets), 'data set')}; the limits are {MAX_METHODS} and "
            f"{MAX_DATASETS:,}"
        )
    if len(layout.keys) == 2:  # one column of scores, or one for each fold
        scores = scores.mean(axis=1).to_frame()
    runs = scores.groupby([names[key] for key in names])
    sizes = runs.count().stack()
    if sizes.max() > 1:
        notices.append(f"Each score is the mean of {span(sizes[sizes > 0], ',')} rows.")
    means = runs.mean()[0].unstack() if len(layout.keys) == 2 else runs.mean()
    return (means if layout.dataset else means.T).reindex(index=datasets, columns=methods)


def _doubts(means: pd.DataFrame, *, named_in_header: bool) -> Iterator[str]:
    """What stays in the comparison, though the user should look at it."""
    if named_in_header and (odd := [repr(name) for name in means if _is_odd(name, means)]):
        yield (
            f"Taken as a method, though it may be something else: {listed(odd)}. "
            "--drop leaves a column out."
        )
    if len(metrics := columns.words(" ".join(means.columns)) & columns.METRICS) > 1:
        yield f"The methods' names hold more than one metric: {listed(sorted(metrics))}."
    if all(is_number(name) and not name.isdigit() for name in means):
        yield "The methods' names are numbers. Does the file lack a header?"
    if min(means.shape) > 1 and len(means) > 3 and _sums_up(means.iloc[-1], means[:-1].T, "mean"):
        yield f"{means.index[-1]!r} is taken as a data set, but is the mean of the others."
    for names in means.axes:
        folded = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
        for key in folded[folded.duplicated()].unique():
            alike = listed(map(repr, names[folded == key]))
            yield f"{alike} are counted apart; are they meant to be one?"


def _is_odd(name: str, means: pd.DataFrame) -> bool:
    """By its name, or as it is constant, whole among fractions, or above 1 among shares."""
    scores, others = means[name].dropna(), means.drop(columns=name)
    is_constant = len(scores) > 2 and scores.nunique() == 1
    is_whole = len(scores) > 0 and (scores % 1 == 0).all() and (others % 1 > 0).any(axis=None)
    is_large = scores.median() > 1 and (others.abs().max() <= 1).mean() >= 0.5
    return bool(columns.is_odd_name(name) or is_constant or is_whole or is_large)
