"""How the paper scores, counts and tests. Only the comparison with the paper uses any of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from statistics import NormalDist, fmean
from typing import NamedTuple

import pandas as pd

from mqsrun.evaluation.metrics import Confusion, quality
from mqsrun.evaluation.statistics import friedman, ranks
from mqsrun.study.results import Run

PRINTED_FROM_ONE_RUN = ("c45", "cart")  # the paper takes both to be deterministic
PRINTED_DIGITS = 4


class PaperTest(NamedTuple):
    """One Friedman test as the paper runs it: each measure of each data set is a block."""

    blocks: int
    chi_square: float
    p: float
    critical_difference: float
    mean_ranks: dict[str, float]

    @property
    def last(self) -> str:
        return max(self.mean_ranks, key=self.mean_ranks.__getitem__)

    def beating(self, method: str) -> list[str]:
        """The methods that rank more than the critical difference ahead of this one."""
        limit = self.mean_ranks[method] - self.critical_difference
        return [other for other, rank in self.mean_ranks.items() if rank < limit]


def as_in_paper(learner: str, runs: Sequence[Run]) -> dict[str, float]:
    """One method's cells of Tables 2 and 3 on one data set. The runs are scored as one."""
    confusion: Confusion = Counter(chain.from_iterable(_scored_rows(learner, run) for run in runs))
    learned = frozenset().union(*(run.holdout.learned_classes for run in runs))
    shapes = [shape(learner, run) for run in runs]
    return {
        **quality(confusion, learned if learner == "c45" else None),
        "size": fmean(size for size, _ in shapes),
        "height": fmean(height for _, height in shapes),
    }


def shape(learner: str, run: Run) -> tuple[int, int]:
    """Size and height. C4.5 and EVO-Tree count levels, and EVO-Tree's size is its leaves + 1."""
    assert run.nodes and run.leaves and run.height is not None, "the paper's methods have trees"
    size = run.leaves + 1 if learner == "evo-tree" and run.height else run.nodes
    return size, run.height + (learner in ("c45", "evo-tree"))


def paper_tests(blocks: pd.DataFrame, alpha: float) -> list[PaperTest]:
    """Table 4, and Table 5 without the method ranked last; fewer if there is too little to test."""
    blocks = blocks.dropna().round(PRINTED_DIGITS)
    tests: list[PaperTest] = []
    while min(blocks.shape) > 1 and len(tests) < 2:
        tests.append(_test(blocks, alpha))
        blocks = blocks.drop(columns=tests[-1].last)
    return tests


def _scored_rows(learner: str, run: Run) -> Iterator[tuple[str, str]]:
    """MQS counts equal holdout rows once, and C4.5 skips those of a class it never learned."""
    holdout = run.holdout
    rows = zip(holdout.truth, run.predictions, strict=True)
    if learner == "mqs":
        return compress(rows, holdout.first_of_its_kind)
    if learner == "c45":
        return (row for row in rows if row[0] in holdout.learned_classes)
    return rows


def _test(blocks: pd.DataFrame, alpha: float) -> PaperTest:
    ranked = ranks(-blocks.to_numpy())
    n, k = ranked.shape
    test = friedman(ranked)
    # The paper names no formula; Conover's, unadjusted, with a normal quantile, gives its values.
    variance = 2 * (n * (ranked**2).sum() - (ranked.sum(axis=0) ** 2).sum()) / ((n - 1) * (k - 1))
    difference = float(NormalDist().inv_cdf(1 - alpha / 2) * variance**0.5 / n)
    mean_ranks = dict(zip(blocks.columns, ranked.mean(axis=0).tolist(), strict=True))
    return PaperTest(n, test.chi_square, test.p, difference, mean_ranks)
