"""From anyone's table, in wide or long form, to each method's mean score on each data set."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from mqsrun.comparison import checks, names
from mqsrun.comparison import layout as roles
from mqsrun.comparison.layout import Layout
from mqsrun.comparison.table import Doubt, TextTable
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed, span

MAX_METHODS, MAX_DATASETS = 200, 10_000
_LEFT_OUT = "The column {!r} is left out: {}."
_STUDY_COLUMNS = {"dataset", "method", "seed", "fold", "holdout_rows"}  # they mark a runs.csv


class Scores(NamedTuple):
    names: list[str]  # of what is measured, if the table says so
    hints: list[str]  # other texts that may name it
    means: pd.DataFrame  # data sets by methods, with NaN for a gap
    account: str  # of what each column was taken for, in a sentence


def read_scores(file: TextTable, given: Layout, keep: Collection[str]) -> Scores:
    """What is left out or averaged is added to the file's notices."""
    given = Layout(*(name and file.column(name) for name in given))
    if any(name and given.count(name) > 1 for name in given):
        raise InputError("--dataset-column, --method-column and --score need different columns")
    table = file.cells.mask(file.cells.isin(file.gaps), "")
    dropped = [column for column in table if column in file.unwanted and column not in given]
    layout = roles.find_layout(table.drop(columns=dropped), given)
    keys = layout.keys
    table[keys] = file.cells[keys]  # a method may be called NA
    table = _ranked_rows(table, keys, keep, file.notices)

    others = [c for c in table if c not in (*layout, *dropped) and not roles.is_index(table, c)]
    repeats = roles.repeat_columns(table, keys, [c for c in others if c not in keep])
    others = [column for column in others if column not in repeats]
    if not layout.score and not table.duplicated(keys).any():
        file.notices += [_LEFT_OUT.format(c, "it is taken for a setting") for c in repeats]
    averaged = [c for c in dropped if roles.divides(table, [*keys, *repeats], c)]
    repeats += roles.numbered_repeats(table, layout, [*repeats, *averaged], others)

    scores = _long(file, table, layout.score) if layout.score else _wide(file, table[others], keep)
    if scores.isna().all(axis=None):
        raise Doubt("holds no scores")
    checks.check_failures(table.loc[scores.notna().all(axis=1), others])
    if not averaged:
        checks.check_runs(table[keys + repeats], scores, bool(repeats))

    runs = _runs(table, scores, layout, repeats)
    checks.check_names(runs.groupby(level=0, sort=False).mean(), keep)
    shared = _shared(runs, repeats, file.notices).groupby(level=0, sort=False)
    means, sizes = shared.mean(), shared.count().stack()
    if sizes.max() > 1:
        over = f", and each run a mean over {listed(map(repr, averaged))}" if averaged else ""
        file.notices.append(f"Each score is the mean of {span(sizes[sizes > 0], ',')} runs{over}.")
    named, hints = _score_names(table, layout), [*file.titles, *_hints(table, keys, scores)]
    doubted = runs.drop(columns=list(keep), errors="ignore")
    if not (any_size := any(map(names.is_amount, named or hints))):
        checks.check_scale(doubted)
    if not layout.method:
        checks.check_columns(doubted, any_size)
    return Scores(named, hints, means, _account(table, layout, scores, repeats + averaged))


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


def _ranked_rows(
    table: pd.DataFrame, keys: list[str], keep: Collection[str], notices: list[str]
) -> pd.DataFrame:
    if set(table) >= {*_STUDY_COLUMNS, "ranked"}:
        is_ranked = table["ranked"].str.casefold() != "false"
        if is_ranked.any() and not is_ranked.all():
            notices.append("The methods that the study does not rank are left out.")
            table = table[is_ranked]
    numbered = [c for c in table if names.is_repeat(c) and table[c].str.contains(r"\d").any()]
    for column in keys[0], *numbered:
        summaries = [t for t in table[column].unique() if names.is_summary(t) and t not in keep]
        notices += [f"The row {one!r} is left out, as it sums up the others." for one in summaries]
        table = table[~table[column].isin(summaries)]
    if (is_unnamed := table[keys] == "").any(axis=None):
        raise Doubt("the name is missing", *is_unnamed.stack().idxmax())
    return table


def _long(file: TextTable, table: pd.DataFrame, score: str) -> pd.DataFrame:
    scores = file.numbers(table[[score]])
    if set(table) >= _STUDY_COLUMNS and scores[score].count():
        checks.check_study(table, scores[score])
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
        if checks.sums_up(scores[column], parts, "mean", "median", "min", "max", "sum"):
            reasons[column] = "it sums up the others"
    file.notices += [_LEFT_OUT.format(column, why) for column, why in reasons.items()]
    return scores.drop(columns=list(reasons), errors="ignore")


def _score_names(table: pd.DataFrame, layout: Layout) -> list[str]:
    """The heading of the scores, or else what a column such as `metric` holds."""
    if layout.score and names.terms(layout.score):
        return [layout.score]
    naming = roles.metric_columns(table.drop(columns=layout.keys))
    return [text for c in naming for text in table[c].unique() if names.terms(text)]


def _hints(table: pd.DataFrame, keys: list[str], scores: pd.DataFrame) -> list[str]:
    """The corner of the table, a word in all headings of scores, and each constant cell."""
    common = set.intersection(*map(names.words, scores))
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
        size = f"{counted(len(methods), 'method')} and {counted(len(datasets), 'data set')}"
        raise Doubt(f"has {size}; the limits are {MAX_METHODS} and {MAX_DATASETS:,}")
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
    advice = f". To average all runs, give {option(drop=repeats)}" if repeats else ""
    if (is_uneven := is_apart & (counts.min(axis=1) < counts.max(axis=1))).any():
        row = counts.loc[is_uneven.idxmax()]
        problem = f"the methods share no run, and {row.idxmin()!r} has fewer than {row.idxmax()!r}"
        raise Doubt(f"on {is_uneven.idxmax()[0]!r}, {problem}. Give them the same runs{advice}")
    kept = runs.where(is_shared | is_apart, axis=0)
    if lost := int(runs.count().sum() - kept.count().sum()):
        cost = f"which leaves out {counted(lost, 'score')}"
        notices.append(f"Only the runs that all methods have are compared, {cost}{advice}.")
    return kept
