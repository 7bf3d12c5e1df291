"""Rows and columns that were read as data sets and methods, but may be something else."""

import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mqsrun.datasets.parsing.numerals import is_number
from mqsrun.phrases import listed
from mqsrun.report.score_files import names

_ROUNDING = 0.01  # how far a printed summary may lie from its exact value, as a share of that


def checked(means: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table without what is plainly no method, and notices of that and of all doubts."""
    false = _false_methods(means)
    if len(false) == len(means.columns):
        false = {}
    means = means.drop(columns=list(false))
    return means, [
        *(f"{name!r} is left out: {why}." for name, why in false.items()),
        *_doubts(means),
    ]


def _false_methods(means: pd.DataFrame) -> dict[str, str]:
    """Each with the reason. A summary's name is not enough: BEST, for one, is a real learner."""
    found = {}
    for name, scores in means.items():
        if names.is_count(name) and (scores.dropna() % 1 == 0).all():
            found[name] = "it is a count"
        elif names.is_metric(name) and not all(map(names.is_metric, means)):
            found[name] = "it is another metric"
    real = means[[name for name in means if name not in found and not names.is_summary(name)]]
    for name in filter(names.is_summary, means):
        summaries = (real.agg(how, axis=1) for how in ("mean", "median", "min", "max", "sum"))
        if real.shape[1] > 1 and any(_is_near(means[name], summary, real) for summary in summaries):
            found[name] = "it sums up the others"
    return found


def _doubts(means: pd.DataFrame) -> Iterator[str]:
    """What stays in the comparison, though the user should look at it."""
    if odd := [repr(name) for name in means if _is_odd(name, means)]:
        yield (
            f"Taken as a method, though it may be something else: {listed(odd)}. "
            "--drop leaves a column out."
        )
    stems = Counter(frozenset(names.words(name) - names.METRICS) for name in means)
    if twins := [
        repr(name)
        for name in means
        if (own := names.words(name)) & names.METRICS and stems[frozenset(own - names.METRICS)] > 1
    ]:
        yield f"This looks like more than one metric: {listed(twins)}. Use --drop to choose."
    if all(is_number(name) and not name.isdigit() for name in means):
        yield "The methods' names are numbers. Does the file lack a header?"
    above = means.iloc[:-1].T
    if (
        above.shape[1] > 2
        and len(above) > 1
        and _is_near(means.iloc[-1], above.mean(axis=1), above)
    ):
        yield f"{means.index[-1]!r} is taken as a data set, but is the mean of the others."
    yield from _lookalikes(list(means.index))
    yield from _lookalikes(list(means.columns))


def _is_odd(name: str, means: pd.DataFrame) -> bool:
    """By its name, or because it leaves the range of shares or percentages that others keep."""
    scores, others = means[name].dropna(), means.drop(columns=name)
    if scores.empty:
        return False
    if names.is_summary(name) or names.is_count(name):
        return True
    if (scores > 1).all() and (others.abs().max() <= 1).mean() >= 0.5:
        return True
    if (scores % 1 > 0).any():
        return False
    are_percentages = (others.max() <= 100).all() and (others % 1 > 0).any(axis=None)
    is_numbering = names.squeezed(name) in names.REPEAT | names.NUMBERING
    return bool(is_numbering or (are_percentages and scores.max() > 100))


def _is_near(given: pd.Series, summary: pd.Series, parts: pd.DataFrame) -> bool:
    """Within rounding, and far closer than the parts, which are in rows, lie to each other."""
    error, spread = (given - summary).abs(), parts.max(axis=1) - parts.min(axis=1)
    return bool(np.all(error <= _ROUNDING * summary.abs()) and error.sum() < spread.sum() / 20)


def _lookalikes(all_names: list[str]) -> Iterator[str]:
    spellings: dict[str, list[str]] = {}
    for name in all_names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        spellings.setdefault(key, []).append(repr(name))
    for group in spellings.values():
        if len(group) > 1:
            yield f"{listed(group)} are counted apart; are they meant to be one?"
