"""Scores that would give a wrong ranking. Each check stops, and names the ways out."""

from collections.abc import Collection, Iterable
from shlex import quote

import pandas as pd

from mqsrun.datasets.numerals import is_number
from mqsrun.errors import InputError, unknown
from mqsrun.phrases import listed
from mqsrun.report import score_columns as columns
from mqsrun.report.score_names import words

_ROUNDING = 0.01  # how far a printed summary may lie from its exact value, as a share of that
_BASELINES = {"baseline", "chance", "dummy", "majority", "random", "zeror"}


def flags(option: str, names: Iterable[str]) -> str:
    return " ".join(f"{option} {quote(name)}" for name in names)


def sums_up(given: pd.Series, parts: pd.DataFrame, *ways: str) -> bool:
    """Within rounding, and far closer than the parts, which are in rows, lie to each other."""
    spread = (parts.max(axis=1) - parts.min(axis=1)).sum()
    errors = ((given - parts.agg(way, axis=1)).abs() for way in ways)
    return any((e <= _ROUNDING * given.abs()).all() and e.sum() < spread / 20 for e in errors)


def check_columns(source: str, runs: pd.DataFrame, keep: Collection[str], any_size: bool) -> None:
    """In the wide form, a column of numbers may be no method at all."""
    runs = runs.drop(columns=list(keep), errors="ignore")
    metrics = {frozenset(words(name) & columns.METRICS) for name in runs} - {frozenset()}
    facts = runs.abs().agg(["nunique", "median", "mean", "max"]).T
    facts["has_fractions"] = (runs % 1 > 0).any()
    reasons, typical = {}, runs.median(axis=1)
    for name in runs:
        own, others = facts.loc[name], facts.drop(name)
        is_learner = name in ("SPLIT", "FOLD", "REP") or (
            name in ("split", "fold", "rep") and own["mean"] > others["mean"].min()
        )
        if is_number(name) and not name.isdigit():
            reasons[name] = "is a number, as if the header were missing"
        elif len(metrics) > 1 and words(name) & columns.METRICS:
            reasons[name] = "names one metric of several"
        elif columns.is_odd_name(name) and not is_learner:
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
        raise InputError(
            f"{source}: a column may not hold a method's scores: {found}. To leave out what does "
            f"not, give {flags('--drop', reasons)}. To rank it as it is, give "
            f"{flags('--keep', reasons)}"
        )


def _is_on_another_scale(own: pd.Series, others: pd.DataFrame) -> bool:
    """Beyond the range of shares or of per cents, or a share among per cents."""
    is_above = any(own["median"] > top and (others["max"] <= top).mean() >= 0.5 for top in (1, 100))
    return bool(is_above or (own["max"] <= 1 and (others["median"] > 10).all()))


def check_scale(source: str, runs: pd.DataFrame, keep: Collection[str]) -> None:
    """A per cent beside a share is about a hundred times as large, with no score between them."""
    runs = runs.drop(columns=list(keep), errors="ignore")
    large = runs.where(runs > 1)
    share = runs.where(runs <= 1).max(axis=1)
    is_mixed = (large.min(axis=1) / share).between(40, 250)
    if is_mixed.any() and large.max(axis=None) <= 100:
        row, methods = is_mixed.idxmax(), large[is_mixed].dropna(axis=1, how="all").columns
        raise InputError(
            f"{source}: per cents seem to stand beside shares: on {row[0]!r}, "
            f"{large.loc[row].idxmin()!r} has {large.loc[row].min():g} and another method "
            f"{share[row]:g}. Write all scores on one scale. If they are, give "
            f"{flags('--keep', methods)}"
        )


def check_names(source: str, means: pd.DataFrame, keep: Collection[str]) -> None:
    for name in keep:
        if name not in (known := [*means.columns, *means.index]):
            raise InputError(f"{source}: --keep: {unknown('name', name, known)}")
    last, is_large = means.index[-1], len(means) > 3 and len(means.columns) > 1
    if is_large and last not in keep and sums_up(means.iloc[-1], means[:-1].T, "mean"):
        raise InputError(
            f"{source}: {last!r} is the mean of the other data sets. Delete it or, if it is a data "
            f"set, give --keep {quote(last)}"
        )
    for names in means.axes:
        names = names.drop(list(keep), errors="ignore")
        folded = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if folded.has_duplicates:
            alike = names[folded == folded[folded.duplicated()][0]]
            raise InputError(
                f"{source}: {listed(map(repr, alike))} may be one name. Spell it in one way or, "
                f"if they differ, give {flags('--keep', alike[1:])}"
            )


def check_study(source: str, table: pd.DataFrame, scores: pd.Series) -> None:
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
        raise InputError(
            f"{source}: on {listed(map(repr, is_whole.index[~is_whole]))}, some runs of the study "
            "have no score, and they may be the hard ones. Take the ranking from `mqsrun report`, "
            f"which knows the time-outs{advice}"
        )
