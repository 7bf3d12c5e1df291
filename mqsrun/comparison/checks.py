"""Scores that would give a wrong ranking. Each check stops, and names the ways out."""

from collections.abc import Collection, Iterable
from shlex import quote

import pandas as pd

from mqsrun.comparison import names
from mqsrun.comparison.direction import words
from mqsrun.comparison.table import Doubt, is_number
from mqsrun.errors import unknown
from mqsrun.phrases import listed

_FAILED = ("fail", "failed", "failure", "crash", "crashed", "killed", "timeout", "timed out")
_ROUNDING = 0.01  # how far a printed summary may lie from its exact value, as a share of that
_BASELINES = {"baseline", "chance", "dummy", "majority", "random", "zeror"}


def flags(option: str, values: Iterable[str]) -> str:
    return " ".join(f"{option} {quote(value)}" for value in values)


def sums_up(given: pd.Series, parts: pd.DataFrame, *ways: str) -> bool:
    """Within rounding, and far closer than the parts, which are in rows, lie to each other."""
    spread = (parts.max(axis=1) - parts.min(axis=1)).sum()
    errors = ((given - parts.agg(way, axis=1)).abs() for way in ways)
    return any((e <= _ROUNDING * given.abs()).all() and e.sum() < spread / 20 for e in errors)


def check_columns(runs: pd.DataFrame, keep: Collection[str], any_size: bool) -> None:
    """In the wide form, a column of numbers may be no method at all."""
    runs = runs.drop(columns=list(keep), errors="ignore")
    metrics = {frozenset(words(name) & names.METRICS) for name in runs} - {frozenset()}
    facts = runs.abs().agg(["nunique", "median", "mean", "max"]).T
    facts["has_fractions"] = (runs % 1 > 0).any()
    reasons, typical = {}, runs.median(axis=1)
    for name in runs:
        own, others = facts.loc[name], facts.drop(name)
        is_learner = name.lower() in names.AMBIGUOUS and (
            name.isupper() or (name.islower() and own["mean"] > others["mean"].min())
        )
        if is_number(name) and not name.isdigit():
            reasons[name] = "is a number, as if the header were missing"
        elif len(metrics) > 1 and words(name) & names.METRICS:
            reasons[name] = "names one metric of several"
        elif names.is_odd(name) and not is_learner:
            reasons[name] = "is an unusual name for a method"
        elif others.empty or not own["nunique"] or not facts["has_fractions"].any():
            continue
        elif runs[name].count() > 2 and own["nunique"] == 1 < others["nunique"].max():
            if not words(name) & _BASELINES:
                reasons[name] = "is constant"
        elif any_size or (runs[name] / typical).dropna().between(2 / 3, 3 / 2).all():
            continue
        elif not own["has_fractions"]:
            reasons[name] = "has whole numbers among fractions"
        elif _is_on_another_scale(own, others):
            reasons[name] = "is on another scale than the others"
    if reasons:
        found = listed(f"{name!r} {why}" for name, why in reasons.items())
        raise Doubt(
            f"a column may not hold a method's scores: {found}. To leave out what does "
            f"not, give {flags('--drop', reasons)}. To rank it as it is, give "
            f"{flags('--keep', reasons)}"
        )


def _is_on_another_scale(own: pd.Series, others: pd.DataFrame) -> bool:
    """Beyond the range of shares or of per cents, or a share among per cents."""
    is_above = any(own["median"] > top and (others["max"] <= top).mean() >= 0.5 for top in (1, 100))
    return bool(is_above or (own["max"] <= 1 and (others["median"] > 10).all()))


def check_scale(runs: pd.DataFrame, keep: Collection[str]) -> None:
    """A per cent beside a share is about a hundred times as large, with no score between them."""
    runs = runs.drop(columns=list(keep), errors="ignore")
    large = runs.where(runs > 1)
    share = runs.where(runs <= 1).max(axis=1)
    is_mixed = (large.min(axis=1) / share).between(40, 250)
    if is_mixed.any() and large.max(axis=None) <= 100:
        row, methods = is_mixed.idxmax(), large[is_mixed].dropna(axis=1, how="all").columns
        raise Doubt(
            f"per cents seem to stand beside shares: on {row[0]!r}, "
            f"{large.loc[row].idxmin()!r} has {large.loc[row].min():g} and another method "
            f"{share[row]:g}. Write all scores on one scale. If they are, give "
            f"{flags('--keep', methods)}"
        )


def check_names(means: pd.DataFrame, keep: Collection[str]) -> None:
    for name in keep:
        if name not in (known := [*means.columns, *means.index]):
            raise Doubt(f"--keep: {unknown('name', name, known)}")
    last, is_large = means.index[-1], len(means) > 3 and len(means.columns) > 1
    if is_large and last not in keep and sums_up(means.iloc[-1], means[:-1].T, "mean"):
        raise Doubt(
            f"{last!r} is the mean of the other data sets. Delete it or, if it is a data "
            f"set, give --keep {quote(last)}"
        )
    for axis in means.axes:
        axis = axis.drop(list(keep), errors="ignore")
        folded = axis.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if folded.has_duplicates:
            alike = axis[folded == folded[folded.duplicated()][0]]
            raise Doubt(
                f"{listed(map(repr, alike))} may be one name. Spell it in one way or, "
                f"if they differ, give {flags('--keep', alike[1:])}"
            )


def check_runs(
    table: pd.DataFrame, scores: pd.DataFrame, keys: list[str], repeats: list[str]
) -> None:
    """A run may be there twice with one score. Unnumbered runs must be as many for each method."""
    run = [*keys, *repeats]
    is_twice = table.duplicated(run)
    if len(run) == 1 and is_twice.any():
        line = is_twice.idxmax()
        raise Doubt(
            f"{table[run[0]][line]!r} has a row already. "
            "If a column numbers the repeats, give it to --drop; if one names the data sets or "
            "the methods, to --dataset-column or --method-column. Otherwise keep one row",
            line,
            run[0],
        )
    differs = is_twice & ~pd.concat([table[run], scores], axis=1).duplicated()
    if repeats and differs.any():
        line = differs.idxmax()
        raise Doubt(
            f"the run with {listed(f'{c} {table[c][line]}' for c in run)} has another score "
            "already. Keep one row, or add a column `run` that numbers them",
            line,
        )
    if differs.any() and not repeats:
        counts = scores.count(axis=1).groupby([table[key] for key in run]).sum()
        if (is_uneven := counts[counts > 0].groupby(level=0).nunique() > 1).any():
            raise Doubt(
                f"on {is_uneven.idxmax()!r}, some methods have fewer scores than "
                "others, and may lack the hard runs. Add a column `run` that numbers them"
            )


def check_failures(scored: pd.DataFrame) -> None:
    for column in scored:
        if (failed := scored[column].str.casefold().isin(_FAILED)).any() and not failed.all():
            raise Doubt(
                f"a row has a score, though its {column!r} is "
                f"{scored[column][failed].iloc[0]!r}. To leave such rows out, give --where "
                f"{quote(f'{column}={scored[column][~failed].iloc[0]}')}. To count them, give "
                f"--drop {quote(column)}"
            )


def check_study(table: pd.DataFrame, scores: pd.Series) -> None:
    """A study ranks a time-out last and leaves a failure out. Its runs.csv shows neither."""
    done = table[scores.notna()].drop_duplicates(["dataset", "method", "seed", "fold"])
    folds = table.groupby("dataset", sort=False)["fold"].nunique()
    planned = folds * table["seed"].nunique() * done["method"].nunique()  # a forest has no nodes
    is_whole = done["dataset"].value_counts().reindex(planned.index) == planned
    if not is_whole.all():
        advice = ""
        if is_whole.any():
            example = quote(f"dataset={is_whole.idxmax()}")
            advice = f", or choose the data sets or methods that finished, as in --where {example}"
        raise Doubt(
            f"on {listed(map(repr, is_whole.index[~is_whole]))}, some runs of the study "
            "have no score, and they may be the hard ones. Take the ranking from `mqsrun report`, "
            f"which knows the time-outs{advice}"
        )


def check_machines(table: pd.DataFrame) -> None:
    if (is_mixed := table.groupby("dataset")["machine"].nunique() > 1).any():
        raise Doubt(
            f"on {listed(map(repr, is_mixed.index[is_mixed]))}, the runs were timed on several "
            "machines. To compare their times, run the study on one"
        )
