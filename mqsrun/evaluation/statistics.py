"""Rank tests over data sets, after Demšar (JMLR 7, 2006). Nothing here words or draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from mqsrun.evaluation.metrics import Metric

# Up to this many differences SciPy's Wilcoxon test tries every pattern of signs if there are
# ties, at 0.2 s a call. Counting the patterns gives the same p at once.
_MAX_COUNTED = 13


class Friedman(NamedTuple):
    chi_square: float
    p: float
    # Iman and Davenport's F; None where it is infinite, as all data sets agree on the order.
    f: float | None
    f_p: float | None


class PairwiseTest(NamedTuple):
    """Two methods compared, from the side of the better ranked."""

    better: str
    worse: str
    wins: int
    ties: int
    losses: int
    nemenyi_p: float
    wilcoxon_p: float
    holm_p: float
    by_signed_ranks: tuple[str, str]  # the two in Wilcoxon's order, which may be the other one


@dataclass(frozen=True)
class Analysis:
    """All that is computed for one metric. Text, tables and figures only read it."""

    metric: Metric
    alpha: float
    datasets: tuple[str, ...]
    methods: tuple[str, ...]  # best first
    mean_ranks: tuple[float, ...]
    mean_scores: tuple[float, ...]
    datasets_left_out: tuple[str, ...]
    methods_left_out: tuple[str, ...]
    pairs: tuple[PairwiseTest, ...] = ()  # needs two data sets and two methods
    friedman: Friedman | None = None  # this and the next need three methods
    critical_difference: float | None = None

    @property
    def p_value(self) -> float | None:
        """Whether the methods differ at all: by Friedman's test, or Wilcoxon's for two."""
        if self.friedman:
            return self.friedman.p
        return self.pairs[0].wilcoxon_p if self.pairs else None

    @property
    def cliques(self) -> list[tuple[str, ...]]:
        """The longest runs of methods that Nemenyi's test (for two, Wilcoxon's) cannot separate."""
        apart = {
            (pair.better, pair.worse)
            for pair in self.pairs
            if (pair.nemenyi_p if self.friedman else pair.wilcoxon_p) < self.alpha
        }
        cliques: list[tuple[str, ...]] = []
        for index, best in enumerate(self.methods):
            clique = tuple(other for other in self.methods[index:] if (best, other) not in apart)
            if len(clique) > 1 and not (cliques and clique[-1] == cliques[-1][-1]):
                cliques.append(clique)
        return cliques


def analyse(scores: pd.DataFrame, metric: Metric, alpha: float) -> Analysis:
    """Rank and test a table of data sets by methods, in which NaN marks a gap."""
    table = _without_gaps(scores)
    merits = _rounded(table.to_numpy(), 12) * (-1 if metric.lower_is_better else 1)
    n, k = merits.shape
    ranks = stats.rankdata(-merits, axis=1)
    order = np.argsort(ranks.sum(axis=0), kind="stable")
    methods, merits, ranks = tuple(table.columns[order]), merits[:, order], ranks[:, order]
    has_pairs, has_friedman = n > 1 and k > 1, n > 1 and k > 2
    return Analysis(
        metric,
        alpha,
        datasets=tuple(table.index),
        methods=methods,
        mean_ranks=tuple(map(float, ranks.sum(axis=0) / n)),
        mean_scores=tuple(map(float, table.mean().iloc[order])),
        datasets_left_out=tuple(scores.index.difference(table.index, sort=False)),
        methods_left_out=tuple(scores.columns.difference(table.columns, sort=False)),
        pairs=_pairwise_tests(methods, merits, ranks) if has_pairs else (),
        friedman=friedman(ranks) if has_friedman else None,
        critical_difference=_nemenyi_difference(n, k, alpha) if has_friedman else None,
    )


def friedman(ranks: np.ndarray) -> Friedman:
    """The test on blocks by methods, corrected for ties. If all is tied, p is 1."""
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    between, total = float((centred.sum(axis=0) ** 2).sum()), float((centred**2).sum())
    if not total:
        return Friedman(0.0, 1.0, 0.0, 1.0)
    chi_square = (k - 1) * between / total
    p = float(stats.chi2.sf(chi_square, k - 1))
    if between == n * total:  # exact, as ranks are multiples of a half
        return Friedman(chi_square, p, None, None)
    f = (n - 1) * between / (n * total - between)
    return Friedman(chi_square, p, f, float(stats.f.sf(f, k - 1, (k - 1) * (n - 1))))


def wilcoxon(differences: np.ndarray) -> float:
    """The two-sided p of the signed-rank test, which ignores differences of 0."""
    signed = differences[differences != 0]
    if not signed.size:
        return 1.0
    if differences.size > _MAX_COUNTED:
        return float(stats.wilcoxon(differences).pvalue)
    ranks = (2 * stats.rankdata(abs(signed))).astype(int)  # doubled, so that ties are whole
    patterns = np.zeros(ranks.sum() + 1)  # of signs, by the sum of the positive ranks
    patterns[0] = 1
    for rank in ranks:
        patterns[rank:] = patterns[rank:] + patterns[:-rank]
    smaller_sum = min(ranks[signed > 0].sum(), ranks[signed < 0].sum())
    return min(1.0, float(2 * patterns[: smaller_sum + 1].sum() / patterns.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _without_gaps(scores: pd.DataFrame) -> pd.DataFrame:
    """Drop the methods that lack most data sets, and then the data sets that a method lacks."""
    scored = scores.dropna(how="all")
    table = scored.loc[:, scored.isna().mean() <= 0.5].dropna()
    return table.iloc[:0, :0] if table.empty else table


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To significant digits, so that the noise of floating point breaks no tie."""
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape)


def _pairwise_tests(
    methods: Sequence[str], merits: np.ndarray, ranks: np.ndarray
) -> tuple[PairwiseTest, ...]:
    n, k = ranks.shape
    pairs = list(combinations(range(k), 2))
    leads = [_rounded(merits[:, i] - merits[:, j], 8) for i, j in pairs]
    gaps = np.array([(ranks[:, j] - ranks[:, i]).mean() for i, j in pairs])
    nemenyi = stats.studentized_range.sf(gaps / _rank_error(n, k), k, np.inf).tolist()
    plain = [wilcoxon(lead) for lead in leads]
    p_values = zip(nemenyi, plain, holm(plain), strict=True)
    return tuple(
        _pairwise_test(methods[i], methods[j], lead, p)
        for (i, j), lead, p in zip(pairs, leads, p_values, strict=True)
    )


def _pairwise_test(
    better: str, worse: str, lead: np.ndarray, p: tuple[float, float, float]
) -> PairwiseTest:
    signed = lead[lead != 0]
    wins, losses = int((signed > 0).sum()), int((signed < 0).sum())
    is_upset = np.sign(signed) @ stats.rankdata(abs(signed)) < 0
    order = (worse, better) if is_upset else (better, worse)
    return PairwiseTest(better, worse, wins, len(lead) - len(signed), losses, *p, order)


def _rank_error(n: int, k: int) -> float:
    return (k * (k + 1) / (12 * n)) ** 0.5


def _nemenyi_difference(n: int, k: int, alpha: float) -> float:
    return float(stats.studentized_range.isf(alpha, k, np.inf)) * _rank_error(n, k)
