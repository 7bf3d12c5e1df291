"""Scores that would give a wrong ranking. Each check stops, and names the ways out."""

from collections.abc import Collection

import pandas as pd

from mqsrun.comparison import names
from mqsrun.comparison.table import Doubt
from mqsrun.datasets.messages import option
from mqsrun.errors import unknown
from mqsrun.phrases import listed
from mqsrun.schema.number import is_number

_FAILED = ("fail", "failed", "failure", "crash", "crashed", "killed", "timeout", "timed out")
_ROUNDING = 0.01  # how far a printed summary may lie from its exact value, as a share of that


def checked_direction(named: list[str], hints: list[str], scores: pd.DataFrame) -> bool | None:
    """Whether lower is better by the score's names, or None if it has none.

    A hint, such as the file's name, may be about something else, and so decides nothing.
    """
    ask, shown = "Give --lower-is-better or --higher-is-better", listed(map(repr, named))
    if not named:
        if hint := next(filter(names.suggests_a_cost, hints), None):
            raise Doubt(f"{hint!r} suggests that lower is better. {ask}")
        return None
    is_lower, *others = set(map(names.is_lower_better, named))
    if others or is_lower is None:
        raise Doubt(f"mqsrun does not know which way {shown} is better. {ask}")
    is_negated = "neg" in names.terms(named[0])
    if (is_negated and (scores > 0).any(axis=None)) or (is_lower and (scores < 0).any(axis=None)):
        raise Doubt(f"the scores' sign does not fit the name {shown}. {ask}")
    return is_lower


def sums_up(given: pd.Series, parts: pd.DataFrame, *ways: str) -> bool:
    """Within rounding, and far closer than the parts, which are in rows, lie to each other."""
    spread = (parts.max(axis=1) - parts.min(axis=1)).sum()
    errors = ((given - parts.agg(way, axis=1)).abs() for way in ways)
    return any((e <= _ROUNDING * given.abs()).all() and e.sum() < spread / 20 for e in errors)


def check_columns(runs: pd.DataFrame, any_size: bool) -> None:
    """In the wide form, a column of numbers may be no method at all."""
    metrics = {frozenset(names.words(name) & names.METRICS) for name in runs} - {frozenset()}
    facts = runs.abs().agg(["nunique", "median", "mean", "max"]).T
    has_fractions, typical, reasons = (runs % 1 > 0).any(), runs.median(axis=1), {}
    for name in runs:
        own, others = facts.loc[name], facts.drop(name)
        is_learner = name.lower() in names.AMBIGUOUS and (
            name.isupper() or (name.islower() and own["mean"] > others["mean"].min())
        )
        if is_number(name) and not name.isdigit():
            reasons[name] = "is a number, as if the header were missing"
        elif len(metrics) > 1 and names.words(name) & names.METRICS:
            reasons[name] = "names one metric of several"
        elif names.is_odd(name) and not is_learner:
            reasons[name] = "is an unusual name for a method"
        elif others.empty or not own["nunique"] or not has_fractions.any():
            continue
        elif runs[name].count() > 2 and own["nunique"] == 1 < others["nunique"].max():
            if not names.words(name) & names.BASELINES:
                reasons[name] = "is constant"
        elif any_size or (runs[name] / typical).dropna().between(2 / 3, 3 / 2).all():
            continue
        elif not has_fractions[name]:
            reasons[name] = "has whole numbers among fractions"
        elif _is_on_another_scale(own, others):
            reasons[name] = "is on another scale than the others"
    if found := listed(f"{name!r} {why}" for name, why in reasons.items()):
        raise Doubt(
            f"a column may not hold a method's scores: {found}. To leave out what does not, give "
            f"{option(drop=list(reasons))}. To rank it as it is, give {option(keep=list(reasons))}"
        )


def _is_on_another_scale(own: pd.Series, others: pd.DataFrame) -> bool:
    """Beyond the range of shares or of per cents, or a share among per cents."""
    is_above = any(own["median"] > top and (others["max"] <= top).mean() >= 0.5 for top in (1, 100))
    return bool(is_above or (own["max"] <= 1 and (others["median"] > 10).all()))


def check_scale(runs: pd.DataFrame) -> None:
    """A per cent beside a share is about a hundred times as large, with no score between them."""
    large, share = runs.where(runs > 1), runs.where(runs <= 1).max(axis=1)
    is_mixed = (large.min(axis=1) / share).between(40, 250)
    if is_mixed.any() and large.max(axis=None) <= 100:
        row, methods = is_mixed.idxmax(), large[is_mixed].dropna(axis=1, how="all").columns
        raise Doubt(
            f"per cents seem to stand beside shares: on {row[0]!r}, {large.loc[row].idxmin()!r} "
            f"has {large.loc[row].min():g} and another method {share[row]:g}. Write all scores on "
            f"one scale. If they are, give {option(keep=list(methods))}"
        )


def check_names(means: pd.DataFrame, keep: Collection[str]) -> None:
    for name in keep:
        if name not in (known := [*means.columns, *means.index]):
            raise Doubt(f"--keep: {unknown('name', name, known)}")
    last, is_large = means.index[-1], len(means) > 3 and len(means.columns) > 1
    if is_large and last not in keep and sums_up(means.iloc[-1], means[:-1].T, "mean"):
        advice = f"Delete it or, if it is a data set, give {option(keep=last)}"
        raise Doubt(f"{last!r} is the mean of the other data sets. {advice}")
    for axis in (axis.drop(list(keep), errors="ignore") for axis in means.axes):
        folded = axis.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if folded.has_duplicates:
            alike = axis[folded == folded[folded.duplicated()][0]]
            advice = f"Spell it in one way or, if they differ, give {option(keep=list(alike[1:]))}"
            raise Doubt(f"{listed(map(repr, alike))} may be one name. {advice}")


def check_runs(runs: pd.DataFrame, scores: pd.DataFrame, has_repeats: bool) -> None:
    """`runs` has the columns that name each row's run, which may be there twice with one score."""
    is_twice, first = runs.duplicated(), runs.columns[0]
    if len(runs.columns) == 1 and is_twice.any():
        line = is_twice.idxmax()
        advice = (
            "If a column numbers the repeats, give it to --drop; if one names the data sets or the "
            "methods, to --dataset-column or --method-column. Otherwise keep one row"
        )
        raise Doubt(f"{runs[first][line]!r} has a row already. {advice}", line, first)
    differs = is_twice & ~pd.concat([runs, scores], axis=1).duplicated()
    if not differs.any():
        return
    advice = "a column `run` that numbers them"
    if has_repeats:
        line = differs.idxmax()
        run = listed(f"{column} {text}" for column, text in runs.loc[line].items())
        problem = f"the run with {run} has another score already"
        raise Doubt(f"{problem}. Keep one row, or add {advice}", line)
    counts = scores.count(axis=1).groupby([runs[key] for key in runs]).sum()
    if (is_uneven := counts[counts > 0].groupby(level=0).nunique() > 1).any():
        problem = "some methods have fewer scores than others, and may lack the hard runs"
        raise Doubt(f"on {is_uneven.idxmax()!r}, {problem}. Add {advice}")


def check_failures(scored: pd.DataFrame) -> None:
    for column, cells in scored.items():
        if (failed := cells.str.casefold().isin(_FAILED)).any() and not failed.all():
            others = option(where=f"{column}={cells[~failed].iloc[0]}")
            raise Doubt(
                f"a row has a score, though its {column!r} is {cells[failed].iloc[0]!r}. To leave "
                f"such rows out, give {others}. To count them, give {option(drop=column)}"
            )


def check_study(table: pd.DataFrame, scores: pd.Series) -> None:
    """A study ranks a time-out last and leaves a failure out. Its runs.csv shows neither."""
    done = table[scores.notna()].drop_duplicates(["dataset", "method", "seed", "fold"])
    folds = table.groupby("dataset", sort=False)["fold"].nunique()
    planned = folds * table["seed"].nunique() * done["method"].nunique()  # a forest has no nodes
    is_whole = done["dataset"].value_counts().reindex(planned.index) == planned
    if lacking := listed(map(repr, is_whole.index[~is_whole])):
        advice = "Take the ranking from `mqsrun report`, which knows the time-outs"
        if is_whole.any():
            example = option(where=f"dataset={is_whole.idxmax()}")
            advice += f", or choose the data sets or methods that finished, as in {example}"
        problem = "some runs of the study have no score, and they may be the hard ones"
        raise Doubt(f"on {lacking}, {problem}. {advice}")
    if str(scores.name).endswith("seconds") and "machine" in table:
        machines = table.groupby("dataset")["machine"].nunique()
        if mixed := listed(map(repr, machines.index[machines > 1])):
            advice = "To compare their times, run the study on one"
            raise Doubt(f"on {mixed}, the runs were timed on several machines. {advice}")
