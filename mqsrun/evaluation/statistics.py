"""Tests of whether methods differ. Nothing here words or draws.

The rank tests over data sets follow Demšar (JMLR 7, 2006). The distributions come from
`scipy.special`, because importing `scipy.stats` would take a third of a report's time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from mqsrun.evaluation.metrics import Metric

# Wilcoxon's test is exact up to these numbers of differences, as SciPy's is.
_MAX_EXACT = 50
_MAX_EXACT_WITH_EQUAL_SIZES = 13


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

    def record(self, method: str) -> tuple[int, int, int]:
        """Wins, ties and losses from the side of either method."""
        record = self.wins, self.ties, self.losses
        return record if method == self.better else record[::-1]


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
    control: str | None = None  # if there is one, every pair includes it
    is_tested: bool = True  # if not, the pairs only count wins

    def if_testable(self) -> "Analysis":
        """Without its test, if that would find nothing even where all data sets agree."""
        n, k = len(self.datasets), len(self.methods)
        least_p = chdtrc(k - 1, n * (k - 1)) if self.friedman else 2 * 0.5**n
        if least_p < self.alpha:
            return self
        return replace(self, friedman=None, critical_difference=None, is_tested=False)

    @property
    def p_value(self) -> float | None:
        """Whether the methods differ at all: by Friedman's test, or Wilcoxon's for two."""
        if self.friedman:
            return self.friedman.p
        return self.pairs[0].wilcoxon_p if self.pairs and self.is_tested else None

    @property
    def post_hoc(self) -> str | None:
        """The one test of pairs that the findings and the diagram follow."""
        if not self.friedman:
            return None
        return "wilcoxon-holm" if self.control else "nemenyi"

    @property
    def separated(self) -> list[tuple[str, str]]:
        """The pairs that differ, the better first. None do unless the methods differ at all."""
        if self.p_value is None or self.p_value >= self.alpha:
            return []
        if self.post_hoc == "nemenyi":
            return [(pair.better, pair.worse) for pair in self.pairs if pair.nemenyi_p < self.alpha]
        return [pair.by_signed_ranks for pair in self.pairs if pair.holm_p < self.alpha]

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """Those that are not `separated`. With a control, the one group is of those like it."""
        if self.separated and self.post_hoc == "nemenyi":
            return self.cliques
        apart = {method for pair in self.separated for method in pair} - {self.control}
        alike = tuple(method for method in self.methods if method not in apart)
        return [alike] if len(alike) > 1 else []

    @property
    def cliques(self) -> list[tuple[str, ...]]:
        """The longest runs of methods that Nemenyi's test (for two, Wilcoxon's) cannot separate."""
        if self.critical_difference is None:
            return self.groups
        ends = np.searchsorted(self.mean_ranks, np.add(self.mean_ranks, self.critical_difference))
        return [
            self.methods[start:end]
            for start, end in enumerate(ends)
            if end - start > 1 and (start == 0 or end > ends[start - 1])
        ]


def analyse(
    scores: pd.DataFrame, metric: Metric, alpha: float, control: str | None = None
) -> Analysis:
    """Rank and test a table of data sets by methods, in which NaN marks a gap.

    An infinite score, as for a run that timed out, ranks at its end and is the largest difference.
    With a control, only the pairs that include it are tested, so Holm's correction is milder.
    If the control has too few scores to be ranked, all pairs are tested.
    """
    # Drop the methods that lack most data sets, and then the data sets that a method lacks.
    scored = scores.dropna(how="all")
    table = scored.loc[:, scored.isna().mean() <= 0.5].dropna()
    table = table.iloc[:0, :0] if table.empty else table
    merits = _rounded(table.to_numpy(float), 12) * (-1 if metric.lower_is_better else 1)
    n, k = merits.shape
    ranked = ranks(-merits)
    order = np.argsort(ranked.sum(axis=0), kind="stable")
    methods, merits, ranked = tuple(table.columns[order]), merits[:, order], ranked[:, order]
    mean_ranks = ranked.sum(axis=0) / n
    control = control if control in methods else None
    has_pairs, has_friedman = n > 1 and k > 1, n > 1 and k > 2
    return Analysis(
        metric,
        alpha,
        datasets=tuple(table.index),
        methods=methods,
        mean_ranks=tuple(map(float, mean_ranks)),
        mean_scores=tuple(map(float, table.mean().iloc[order])),
        datasets_left_out=tuple(scores.index.difference(table.index, sort=False)),
        methods_left_out=tuple(scores.columns.difference(table.columns, sort=False)),
        pairs=_pairwise_tests(methods, merits, mean_ranks, control) if has_pairs else (),
        friedman=friedman(ranked) if has_friedman else None,
        critical_difference=_range_quantile(alpha, k) * _rank_error(n, k) if has_friedman else None,
        control=control,
    )


def ranks(values: ArrayLike) -> np.ndarray:
    """Ranks within a vector, or within each row. The least is 1, and equals share their mean."""
    rows = pd.DataFrame(np.atleast_2d(values), dtype=float)
    return rows.rank(axis="columns").to_numpy().reshape(np.shape(values))


def friedman(ranks: np.ndarray) -> Friedman:
    """The test on blocks by methods, corrected for ties. If all is tied, p is 1."""
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    between, total = float((centred.sum(axis=0) ** 2).sum()), float((centred**2).sum())
    if not total:
        return Friedman(0.0, 1.0, 0.0, 1.0)
    chi_square = (k - 1) * between / total
    p = float(chdtrc(k - 1, chi_square))
    if between == n * total:  # exact, as ranks are multiples of a half
        return Friedman(chi_square, p, None, None)
    f = (n - 1) * between / (n * total - between)
    return Friedman(chi_square, p, f, float(fdtrc(k - 1, (k - 1) * (n - 1), f)))


def wilcoxon(differences: np.ndarray) -> float:
    """The two-sided p of the signed-rank test. Differences of 0 are dropped before all else."""
    return _signed_rank_p(_signed_ranks(differences))


def corrected_t_test(differences: ArrayLike, test_to_train: float) -> float | None:
    """The two-sided p of the corrected resampled t-test, or None for fewer than two splits.

    `differences` has two methods' difference on each split of one data set, and `test_to_train`
    is the ratio of test rows to learning rows. Splits share rows, so Nadeau and Bengio (Machine
    Learning 52, 2003) add that ratio to the 1/n in the variance of the mean.
    """
    values = np.asarray(differences, float)
    if values.size < 2:
        return None
    variance = (1 / values.size + test_to_train) * values.var(ddof=1)
    if not variance:
        return 0.0 if values.any() else 1.0
    return float(2 * stdtr(values.size - 1, -abs(values.mean()) / variance**0.5))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To significant digits, so that the noise of floating point breaks no tie."""
    exponents = np.floor(np.log10(abs(values).clip(1e-290, 1e290)))
    scales = 10 ** (digits - 1 - exponents)
    return np.round(values * scales) / scales


def _pairwise_tests(
    methods: Sequence[str], merits: np.ndarray, mean_ranks: np.ndarray, control: str | None
) -> tuple[PairwiseTest, ...]:
    n, k = merits.shape
    tests = []
    for i, j in combinations(range(k), 2):
        names = methods[i], methods[j]
        if control is not None and control not in names:
            continue
        differ = merits[:, i] != merits[:, j]  # two infinite scores tie, though inf - inf is NaN
        signed = _signed_ranks(_rounded(merits[differ, i] - merits[differ, j], 8))
        p = _signed_rank_p(signed)
        record = int((signed > 0).sum()), n - signed.size, int((signed < 0).sum())
        nemenyi_p = _range_tail((mean_ranks[j] - mean_ranks[i]) / _rank_error(n, k), k)
        by_signed_ranks = names if signed.sum() >= 0 else names[::-1]
        tests.append(PairwiseTest(*names, *record, nemenyi_p, p, p, by_signed_ranks))
    corrected = holm([test.wilcoxon_p for test in tests])
    return tuple(test._replace(holm_p=p) for test, p in zip(tests, corrected, strict=True))


def _signed_ranks(differences: np.ndarray) -> np.ndarray:
    nonzero = differences[differences != 0]
    return np.sign(nonzero) * ranks(abs(nonzero))


def _signed_rank_p(signed: np.ndarray) -> float:
    has_equal_sizes = np.unique(abs(signed)).size < signed.size
    if signed.size > (_MAX_EXACT_WITH_EQUAL_SIZES if has_equal_sizes else _MAX_EXACT):
        return float(2 * ndtr(-abs(signed.sum()) / np.linalg.norm(signed)))
    sizes = (2 * abs(signed)).astype(int)  # doubled, so that shared ranks are whole
    patterns = np.zeros(sizes.sum() + 1)  # of signs, counted by the sum of the positive ranks
    patterns[0] = 1
    for size in sizes:
        patterns[size:] = patterns[size:] + patterns[:-size]
    smaller_sum = min(sizes[signed > 0].sum(), sizes[signed < 0].sum())
    return min(1.0, float(2 * patterns[: smaller_sum + 1].sum() / patterns.sum()))


def _rank_error(n: int, k: int) -> float:
    return (k * (k + 1) / (12 * n)) ** 0.5


def _range_tail(q: float, k: int) -> float:
    """The chance that k standard normal values span more than q: Nemenyi's distribution."""
    top, step = np.linspace(-10, 10, 401, retstep=True)  # the largest of the values
    density = np.exp(-(top**2) / 2) / (2 * np.pi) ** 0.5
    below, within = ndtr(top), ndtr(top) - ndtr(top - q)
    return min(1.0, float(k * step * density @ (below ** (k - 1) - within ** (k - 1))))


def _range_quantile(alpha: float, k: int) -> float:
    """The q at which `_range_tail` is alpha, by bisection."""
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (middle, high) if _range_tail(middle, k) > alpha else (low, middle)
    return high
