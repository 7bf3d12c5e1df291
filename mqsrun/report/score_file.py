"""From anyone's table, in wide or long form, to each method's mean score on each data set."""

import re
from collections.abc import Collection, Sequence
from dataclasses import astuple
from pathlib import Path
from shlex import quote
from typing import NamedTuple

import pandas as pd

from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled
from mqsrun.phrases import counted, grouped, listed, span
from mqsrun.report import score_checks as checks
from mqsrun.report import score_columns as columns
from mqsrun.report.score_columns import Layout
from mqsrun.report.score_names import is_amount, is_measured, names_a_score, words
from mqsrun.report.score_table import TextTable, first_lines, read_text_table

MAX_METHODS = 200
MAX_DATASETS = 10_000
_SUMMARIES = ("mean", "median", "min", "max", "sum")
_GAPS = ("?", "-", "–", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_FAILED = ("fail", "failed", "failure", "crash", "crashed", "killed", "timeout", "timed out")
_STUDY_COLUMNS = {"dataset", "method", "seed", "fold", "holdout_rows"}  # they mark a runs.csv
# As pandas writes columns of two levels: an empty corner, and the index's names on a line below.
_STACKED_HEADER = re.compile(r",.*\n(.*\n)?([^,\n]+,)+,*\n")
# 0.81 ± 0.02, or 0.81 (2) with a deviation or a rank
_SCORE_AND_MORE = re.compile(r"([-+−]?[\d.,]+%?) *(?:(?:±|\+/?-) *[\d.,]+%?|\([\d.,]+%?\))")


class Scores(NamedTuple):
    names: list[str]  # of what is measured, if the table says so
    hints: list[str]  # other texts that may name it
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    account: str  # of what each column was taken for, in a sentence
    notices: list[str]


def read_scores(
    path: Path,
    options: ReadOptions,
    given: Layout,
    where: Sequence[tuple[str, str]] = (),
    keep: Collection[str] = (),
) -> Scores:
    try:
        return _scores(read_text_table(path, options), options, given, where, keep, path.stem)
    except InputError as error:
        if _STACKED_HEADER.match("\n".join(first_lines(path))):
            raise InputError(
                f"{path}: the header has several rows. Save it with one; in pandas, "
                "`table.droplevel(0, axis=1).to_csv(...)` does that"
            ) from error
        raise


def _scores(
    file: TextTable,
    options: ReadOptions,
    given: Layout,
    where: Sequence[tuple[str, str]],
    keep: Collection[str],
    stem: str,
) -> Scores:
    source, notices = file.source, list[str]()
    cells = _first_numbers(_selected(file, where), notices)
    roles = [name and file.column(name) for name in astuple(given)]
    if any(name and roles.count(name) > 1 for name in roles):
        raise InputError("--dataset-column, --method-column and --score need different columns")
    # A column of --where is dropped, unless it still names several data sets or methods.
    used = [file.column(name) for name, _ in where]
    used = [c for c in used if c.casefold() not in ("dataset", "method")]
    unwanted = {*used, *map(file.column, options.drop)}
    dropped = [column for column in cells if column in unwanted and column not in roles]
    table = cells.mask(cells.isin(_GAPS if options.missing is None else options.missing), "")
    layout = columns.find_layout(source, table.drop(columns=dropped), Layout(*roles))

    keys = layout.keys
    table[keys] = cells[keys]  # a method may be called NA
    table = _without_summary_rows(table, keys[0], keep, notices)
    if (is_unnamed := table[keys] == "").any(axis=None):
        raise InputError(f"{file.place(*is_unnamed.stack().idxmax())}: the name is missing")

    taken = {*keys, layout.score, *dropped}
    others = [c for c in table if c not in taken and not columns.is_index(table, c)]
    repeats = columns.repeat_columns(table, keys, [c for c in others if c not in keep])
    others = [column for column in others if column not in repeats]
    if not layout.score and not table.duplicated(keys).any():
        notices += [f"The column {c!r} is left out: it is taken for a setting." for c in repeats]
    averaged = [c for c in dropped if columns.divides(table, [*keys, *repeats], c)]
    repeats += _check_settings(source, table, layout, [*repeats, *averaged], others)

    if layout.score:
        scores = file.numbers(table[[layout.score]])
    else:
        scores = _wide_scores(file, table[others], keep, notices)
    if scores.isna().all(axis=None):
        raise InputError(f"{source}: holds no scores")
    if set(table) >= _STUDY_COLUMNS and layout.score:
        checks.check_study(source, table, scores[layout.score])
        if layout.score == "seconds":  # the study ranks the solver's time with the learner's
            solving = file.numbers(table.filter(["solver_seconds"]))
            scores = scores.add(solving.sum(axis=1), axis=0)
    _refuse_failures(source, table.loc[scores.notna().all(axis=1), others])
    if not averaged:
        _check_runs_differ(file, table, scores, layout, repeats)

    names = _score_names(table, layout)
    hints = [stem, file.title, *_hints(table, layout, list(scores))]
    runs = _runs(source, table, scores, layout, repeats)
    checks.check_names(source, runs.groupby(level=0, sort=False).mean(), keep)
    means = _shared(source, runs, repeats, notices).groupby(level=0, sort=False).mean()
    any_size = any(map(is_amount, names or hints))
    if not any_size:
        checks.check_scale(source, runs, keep)
    if not layout.method:
        checks.check_columns(source, runs, keep, any_size)
    parts = {
        "data sets from": [layout.dataset],
        "methods from": [layout.method],
        "scores from": list(scores),
        "repeats from": [*repeats, *averaged],
        "not used:": list(table.columns.drop([*keys, *scores, *repeats, *averaged])),
    }
    account = "; ".join(
        f"{role} {listed(repr(column) if column else 'the header' for column in found)}"
        for role, found in parts.items()
        if found
    )
    return Scores(names, hints, means, f"Read: {account}.", notices)


def _selected(file: TextTable, where: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """The rows that meet the conditions. Values of one column are alternatives."""
    cells = file.cells
    for column, values in grouped((file.column(name), value) for name, value in where).items():
        known, flag = dict.fromkeys(cells[column]), f"{file.source}: --where {column}"
        cells = cells[cells[column].isin([spelled("value", text, known, flag) for text in values])]
    return cells


def _first_numbers(cells: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """The cells, with each one like `0.81 ± 0.02` cut down to its first number."""
    matches = filter(None, map(_SCORE_AND_MORE.fullmatch, pd.unique(cells.to_numpy().ravel())))
    if not (scores := {match[0]: match[1] for match in matches}):
        return cells
    text = next(iter(scores))
    notices.append(f"Only the first number of a cell counts: {scores[text]} in {text!r}.")
    return cells.map(lambda text: scores.get(text, text))


def _without_summary_rows(
    table: pd.DataFrame, names: str, keep: Collection[str], notices: list[str]
) -> pd.DataFrame:
    numbered = [
        c for c in table if columns.is_repeat_name(c) and table[c].str.contains(r"\d").any()
    ]
    for column in names, *numbered:
        summaries = [t for t in table[column].unique() if columns.is_summary(t) and t not in keep]
        notices += [f"The row {one!r} is left out, as it sums up the others." for one in summaries]
        table = table[~table[column].isin(summaries)]
    return table


def _check_settings(
    source: str, table: pd.DataFrame, layout: Layout, repeats: list[str], others: list[str]
) -> list[str]:
    """Only repeated runs may be averaged. Returns the columns that number them, as `cv1` does."""
    # A run's ID tells all rows apart, and would hide a column of methods.
    run = [*layout.keys, *(c for c in repeats if layout.score or not table[c].is_unique)]
    settings = _settings(table, run, others, is_long=bool(layout.score))
    folds = [c for c in settings if all(map(columns.is_numbered_repeat, table[c].unique()))]
    unlike = [c for c in others if columns.names_metrics(c) and table[c].nunique() > 1]
    unlike = [c for c in unlike if columns.holds_words(table[c])]
    unlike += [c for c in settings if columns.holds_words(table[c]) or columns.ID.fullmatch(c)]
    if repeats or layout.score:
        rows = [*layout.keys, *repeats, *folds]
        unlike += [c for c in settings if columns.divides(table, rows, c)]
    if not (unlike := [column for column in unlike if column not in folds]):
        return folds
    column = unlike[0]
    found, flag = table[column].unique(), quote(column)
    problem = f"{source}: the column {column!r} holds {listed(map(repr, found), 6)}."
    if columns.ID.fullmatch(column):
        problem += f" If these are the data sets, give --dataset-column {flag}."
    elif not layout.method and (scores := columns.score_columns(table, others)):
        problem += f" If these are the methods, give --method-column {flag}"
        problem += f", and {columns.score_advice(scores)}." if scores[1:] else "."
    widest = table.drop_duplicates([*layout.keys, column])[column].value_counts(sort=False).idxmax()
    raise InputError(
        f"{problem} To use one of them, give --where {quote(f'{column}={widest}')}. "
        f"To average them, give --drop {flag}"
    )


def _settings(table: pd.DataFrame, run: list[str], among: list[str], is_long: bool) -> list[str]:
    """The columns that tell the rows of most runs apart, those with the fewest values first."""
    rows = table[table.duplicated(run, keep=False)]
    if rows.empty:
        return []
    within, overall = rows.groupby(run)[among].nunique(), rows[among].nunique()
    is_few = overall <= within.max().clip(lower=len(rows) / 2)
    # In a random search, a parameter has as many values as a measure has.
    drawn = [c for c in among if is_long and not (columns.holds_words(rows[c]) or is_measured(c))]
    found = overall[(is_few | overall.index.isin(drawn)) & (within.median() > 1)]
    return sorted(found.index, key=lambda column: (is_measured(column), found[column]))


def _check_runs_differ(
    file: TextTable, table: pd.DataFrame, scores: pd.DataFrame, layout: Layout, repeats: list[str]
) -> None:
    """A run may be there twice with one score. Unnumbered runs must be as many for each method."""
    run = [*layout.keys, *repeats]
    is_twice = table.duplicated(run)
    if len(run) == 1 and is_twice.any():
        line = is_twice.idxmax()
        raise InputError(
            f"{file.place(line, run[0])}: {table[run[0]][line]!r} has a row already. "
            "If a column numbers the repeats, give it to --drop; if one names the data sets or "
            "the methods, to --dataset-column or --method-column. Otherwise keep one row"
        )
    differs = is_twice & ~pd.concat([table[run], scores], axis=1).duplicated()
    if repeats and differs.any():
        line = differs.idxmax()
        raise InputError(
            f"{file.source}, line {line}: the run with "
            f"{listed(f'{column} {table[column][line]}' for column in run)} has another score "
            "already. Keep one row, or add a column `run` that numbers them"
        )
    if differs.any() and not repeats:
        counts = scores.count(axis=1).groupby([table[key] for key in run]).sum()
        if (is_uneven := counts[counts > 0].groupby(level=0).nunique() > 1).any():
            raise InputError(
                f"{file.source}: on {is_uneven.idxmax()!r}, some methods have fewer scores than "
                "others, and may lack the hard runs. Add a column `run` that numbers them"
            )


def _refuse_failures(source: str, scored: pd.DataFrame) -> None:
    for column in scored:
        if (failed := scored[column].str.casefold().isin(_FAILED)).any() and not failed.all():
            raise InputError(
                f"{source}: a row has a score, though its {column!r} is "
                f"{scored[column][failed].iloc[0]!r}. To leave such rows out, give --where "
                f"{quote(f'{column}={scored[column][~failed].iloc[0]}')}. To count them, give "
                f"--drop {quote(column)}"
            )


def _wide_scores(
    file: TextTable, table: pd.DataFrame, keep: Collection[str], notices: list[str]
) -> pd.DataFrame:
    doubted = [column for column in table if column not in keep]
    reasons = {column: why for column in doubted if (why := columns.why_no_method(table, column))}
    scores = file.numbers(table.drop(columns=list(reasons)))
    # The name is not enough: BEST is a learner, and the mean is a way to fill gaps.
    summaries = [column for column in doubted if column in scores and columns.is_summary(column)]
    parts = scores.drop(columns=summaries)
    for column in summaries:
        if checks.sums_up(scores[column], parts, *_SUMMARIES):
            reasons[column] = "it sums up the others"
    notices += [f"The column {column!r} is left out: {why}." for column, why in reasons.items()]
    return scores.drop(columns=list(reasons), errors="ignore")


def _score_names(table: pd.DataFrame, layout: Layout) -> list[str]:
    """The heading of the scores, or else what a column such as `metric` holds."""
    if layout.score and names_a_score(layout.score):
        return [layout.score]
    naming = [c for c in table if columns.names_metrics(c) and c not in layout.keys]
    texts = (text for c in naming if columns.holds_words(table[c]) for text in table[c].unique())
    return list(filter(names_a_score, texts))


def _hints(table: pd.DataFrame, layout: Layout, scored: list[str]) -> list[str]:
    """The corner of the table, a word in all headings of scores, and each constant cell."""
    common = set.intersection(*map(words, scored))
    constants = [table[column].iloc[0] for column in table if table[column].nunique() == 1]
    return [layout.keys[0], " ".join(sorted(common)), *constants]


def _runs(
    source: str, table: pd.DataFrame, scores: pd.DataFrame, layout: Layout, repeats: list[str]
) -> pd.DataFrame:
    """A row for each data set and run, in the file's order, and a column for each method."""
    datasets, methods = (
        table[key].unique() if key else scores.columns for key in (layout.dataset, layout.method)
    )
    if len(methods) > MAX_METHODS or len(datasets) > MAX_DATASETS:
        raise InputError(
            f"{source}: has {counted(len(methods), 'method')} and "
            f"{counted(len(datasets), 'data set')}; the limits are {MAX_METHODS} and "
            f"{MAX_DATASETS:,}"
        )
    run = table.groupby([*repeats], sort=False).ngroup() if repeats else pd.Series(0, table.index)
    cells = scores.groupby([*(table[key] for key in layout.keys), run.rename(None)]).mean().stack()
    # The levels are the keys, the run and the heading, which names what no key does, or a fold.
    if not layout.method:
        runs = cells.unstack(2)
    elif not layout.dataset:
        runs = cells.unstack(0).swaplevel()
    else:
        runs = cells.unstack(1)
    return runs.reindex(columns=methods).loc[list(datasets)]


def _shared(
    source: str, runs: pd.DataFrame, repeats: list[str], notices: list[str]
) -> pd.DataFrame:
    """Only the runs that all methods of a data set have, as the others may be the hard ones."""
    has_score = runs.notna()
    counts = has_score.groupby(level=0, sort=False).transform("sum")
    is_shared = (has_score | (counts == 0)).all(axis=1) & has_score.any(axis=1)
    # Where no run is shared, each method has numbered its runs in its own way.
    is_apart = ~is_shared.groupby(level=0).transform("any")
    counts = counts.where(counts > 0)
    advice = f"To average all runs, give {checks.flags('--drop', repeats)}" if repeats else ""
    if (is_uneven := is_apart & (counts.min(axis=1) < counts.max(axis=1))).any():
        row = counts.loc[is_uneven.idxmax()]
        raise InputError(
            f"{source}: on {is_uneven.idxmax()[0]!r}, the methods share no run, and "
            f"{row.idxmin()!r} has fewer than {row.idxmax()!r}. Give them the same "
            f"runs. {advice}".strip()
        )
    kept = runs.where(is_shared | is_apart, axis=0)
    if lost := int(runs.count().sum() - kept.count().sum()):
        notices.append(
            f"Only the runs that all methods have are compared, which leaves out "
            f"{counted(lost, 'score')}. {advice}".strip().rstrip(".")
            + "."
        )
    if (sizes := kept.groupby(level=0).count().stack()).max() > 1:
        notices.append(f"Each score is the mean of {span(sizes[sizes > 0], ',')} runs.")
    return kept
