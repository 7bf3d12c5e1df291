"""From anyone's table, in wide or long form, to each method's mean score on each data set."""

from collections.abc import Collection
from dataclasses import astuple
from typing import NamedTuple

import pandas as pd

from mqsrun.comparison import checks, names
from mqsrun.comparison import layout as roles
from mqsrun.comparison.direction import is_amount, names_a_score, words
from mqsrun.comparison.layout import Layout
from mqsrun.comparison.table import Doubt, TextTable, divides
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed, span

MAX_METHODS = 200
MAX_DATASETS = 10_000
_SUMMARIES = ("mean", "median", "min", "max", "sum")
_STUDY_COLUMNS = {"dataset", "method", "seed", "fold", "holdout_rows"}  # they mark a runs.csv


class Scores(NamedTuple):
    names: list[str]  # of what is measured, if the table says so
    hints: list[str]  # other texts that may name it
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    account: str  # of what each column was taken for, in a sentence


def read_scores(file: TextTable, given: Layout, keep: Collection[str]) -> Scores:
    """What is left out or averaged is added to the file's notices."""
    chosen = [name and file.column(name) for name in astuple(given)]
    if any(name and chosen.count(name) > 1 for name in chosen):
        raise InputError("--dataset-column, --method-column and --score need different columns")
    dropped = [column for column in file.unwanted if column not in chosen]
    table = file.cells.mask(file.cells.isin(file.gaps), "")
    layout = roles.find_layout(table.drop(columns=dropped), Layout(*chosen))

    keys = layout.keys
    table[keys] = file.cells[keys]  # a method may be called NA
    if set(table) >= {*_STUDY_COLUMNS, "ranked"}:
        is_ranked = table["ranked"].str.casefold() != "false"
        if is_ranked.any() and not is_ranked.all():
            file.notices.append("The methods that the study does not rank are left out.")
            table = table[is_ranked]
    table = _without_summary_rows(table, keys[0], keep, file.notices)
    if (is_unnamed := table[keys] == "").any(axis=None):
        raise Doubt("the name is missing", *is_unnamed.stack().idxmax())

    taken = {*keys, layout.score, *dropped}
    others = [c for c in table if c not in taken and not roles.is_index(table, c)]
    repeats = roles.repeat_columns(table, keys, [c for c in others if c not in keep])
    others = [column for column in others if column not in repeats]
    if not layout.score and not table.duplicated(keys).any():
        file.notices += [
            f"The column {c!r} is left out: it is taken for a setting." for c in repeats
        ]
    averaged = [c for c in dropped if divides(table, [*keys, *repeats], c)]
    repeats += roles.numbered_repeats(table, layout, [*repeats, *averaged], others)

    scores = _long(file, table, layout.score) if layout.score else _wide(file, table[others], keep)
    if scores.isna().all(axis=None):
        raise Doubt("holds no scores")
    checks.check_failures(table.loc[scores.notna().all(axis=1), others])
    if not averaged:
        checks.check_runs(table, scores, keys, repeats)

    measured, hints = _score_names(table, layout), [*file.titles, *_hints(table, keys, scores)]
    runs = _runs(table, scores, layout, repeats)
    checks.check_names(runs.groupby(level=0, sort=False).mean(), keep)
    means = _shared(runs, repeats, file.notices).groupby(level=0, sort=False).mean()
    if not (any_size := any(map(is_amount, measured or hints))):
        checks.check_scale(runs, keep)
    if not layout.method:
        checks.check_columns(runs, keep, any_size)
    return Scores(measured, hints, means, _account(table, layout, scores, repeats + averaged))


def _account(table: pd.DataFrame, layout: Layout, scores: pd.DataFrame, repeats: list[str]) -> str:
    parts = {
        "data sets from": [layout.dataset],
        "methods from": [layout.method],
        "scores from": list(scores),
        "repeats from": repeats,
        "not used:": list(table.columns.drop([*layout.keys, *scores, *repeats])),
    }
    account = "; ".join(
        f"{role} {listed(repr(column) if column else 'the header' for column in found)}"
        for role, found in parts.items()
        if found
    )
    return f"Read: {account}."


def _without_summary_rows(
    table: pd.DataFrame, key: str, keep: Collection[str], notices: list[str]
) -> pd.DataFrame:
    numbered = [c for c in table if names.is_repeat(c) and table[c].str.contains(r"\d").any()]
    for column in key, *numbered:
        summaries = [t for t in table[column].unique() if names.is_summary(t) and t not in keep]
        notices += [f"The row {one!r} is left out, as it sums up the others." for one in summaries]
        table = table[~table[column].isin(summaries)]
    return table


def _long(file: TextTable, table: pd.DataFrame, score: str) -> pd.DataFrame:
    scores = file.numbers(table[[score]])
    if set(table) >= _STUDY_COLUMNS and scores[score].count():
        checks.check_study(table, scores[score])
        if score.endswith("seconds") and "machine" in table:
            checks.check_machines(table)
        if score == "seconds":  # the study ranks the solver's time with the learner's
            return scores.add(file.numbers(table.filter(["solver_seconds"])).sum(axis=1), axis=0)
    return scores


def _wide(file: TextTable, table: pd.DataFrame, keep: Collection[str]) -> pd.DataFrame:
    doubted = [column for column in table if column not in keep]
    reasons = {column: why for column in doubted if (why := roles.why_no_method(table, column))}
    scores = file.numbers(table.drop(columns=list(reasons)))
    # The name is not enough: BEST is a learner, and the mean is a way to fill gaps.
    summaries = [column for column in doubted if column in scores and names.is_summary(column)]
    parts = scores.drop(columns=summaries)
    for column in summaries:
        if checks.sums_up(scores[column], parts, *_SUMMARIES):
            reasons[column] = "it sums up the others"
    file.notices += [f"The column {c!r} is left out: {why}." for c, why in reasons.items()]
    return scores.drop(columns=list(reasons), errors="ignore")


def _score_names(table: pd.DataFrame, layout: Layout) -> list[str]:
    """The heading of the scores, or else what a column such as `metric` holds."""
    if layout.score and names_a_score(layout.score):
        return [layout.score]
    naming = roles.metric_columns(table.drop(columns=layout.keys))
    return [text for c in naming for text in table[c].unique() if names_a_score(text)]


def _hints(table: pd.DataFrame, keys: list[str], scores: pd.DataFrame) -> list[str]:
    """The corner of the table, a word in all headings of scores, and each constant cell."""
    common = set.intersection(*map(words, scores))
    constants = [table[column].iloc[0] for column in table if table[column].nunique() == 1]
    return [keys[0], " ".join(sorted(common)), *constants]


def _runs(
    table: pd.DataFrame, scores: pd.DataFrame, layout: Layout, repeats: list[str]
) -> pd.DataFrame:
    """A row for each data set and run, in the file's order, and a column for each method."""
    datasets, methods = (
        table[key].unique() if key else scores.columns for key in (layout.dataset, layout.method)
    )
    if len(methods) > MAX_METHODS or len(datasets) > MAX_DATASETS:
        raise Doubt(
            f"has {counted(len(methods), 'method')} and "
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


def _shared(runs: pd.DataFrame, repeats: list[str], notices: list[str]) -> pd.DataFrame:
    """Only the runs that all methods of a data set have, as the others may be the hard ones."""
    has_score = runs.notna()
    counts = has_score.groupby(level=0, sort=False).transform("sum")
    is_shared = (has_score | (counts == 0)).all(axis=1) & has_score.any(axis=1)
    # Where no run is shared, each method has numbered its runs in its own way.
    is_apart = ~is_shared.groupby(level=0).transform("any")
    counts = counts.where(counts > 0)
    advice = f". To average all runs, give {checks.flags('--drop', repeats)}" if repeats else ""
    if (is_uneven := is_apart & (counts.min(axis=1) < counts.max(axis=1))).any():
        row = counts.loc[is_uneven.idxmax()]
        raise Doubt(
            f"on {is_uneven.idxmax()[0]!r}, the methods share no run, and "
            f"{row.idxmin()!r} has fewer than {row.idxmax()!r}. Give them the same runs{advice}"
        )
    kept = runs.where(is_shared | is_apart, axis=0)
    if lost := int(runs.count().sum() - kept.count().sum()):
        notices.append(
            f"Only the runs that all methods have are compared, which leaves out "
            f"{counted(lost, 'score')}{advice}."
        )
    if (sizes := kept.groupby(level=0).count().stack()).max() > 1:
        notices.append(f"Each score is the mean of {span(sizes[sizes > 0], ',')} runs.")
    return kept
