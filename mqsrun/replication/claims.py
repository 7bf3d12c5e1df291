"""The claims of the paper's sections 4 to 6, judged by one rule, and its own test of them.

The runs are those of runs.csv, all from one way of splitting. The methods have the paper's names.
"""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import copysign
from statistics import NormalDist, fmean
from typing import NamedTuple

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.evaluation.statistics import friedman, holm, ranks, wilcoxon
from mqsrun.replication.published import ALPHA, PRINTED_DIGITS

RIVALS = {"c45": "C4.5", "cart": "CART", "evo-tree": "EVO-Tree", "acdt": "ACDT"}
SHOWPIECES = ["monk1", "SHS", "ttt"]
FAVOURED = ["hv84", "monk1", "SHS", "ttt"]  # two classes, and at most five values in a column
FAR = 0.03  # a lead in accuracy; the least that the paper calls very large is 0.038
_LEAD_DIGITS = 10  # of a lead, so that rounding errors break no tie


class PaperTest(NamedTuple):
    """One Friedman test as the paper runs it: each measure of each data set is a block."""

    blocks: int
    chi_square: float
    p: float
    critical_difference: float
    mean_ranks: dict[str, float]

    def beating(self, method: str) -> list[str]:
        """The methods that rank more than the critical difference ahead of this one."""
        limit = self.mean_ranks[method] - self.critical_difference
        return [other for other, rank in self.mean_ranks.items() if rank < limit]


class Evidence(NamedTuple):
    is_in_favour: bool
    is_clear: bool  # by one standard, whichever side it is on
    figures: str

    @property
    def answer(self) -> str:
        if not self.is_clear:
            return "Open"
        return "Yes" if self.is_in_favour else "No"

    def __str__(self) -> str:
        return f"{self.answer}: {self.figures}"


class Claim(NamedTuple):
    text: str
    judge: Callable[[pd.DataFrame], Evidence]
    methods: tuple[str, ...] = ("mqs", *RIVALS)  # those whose runs it needs


def verdict(theirs: str, new: str) -> str:
    """From the answers on the authors' split and on new splits."""
    if new == "No":
        return "holds on their split only" if theirs == "Yes" else "does not hold"
    return "holds" if new == "Yes" else "cannot be decided with these data"


def claims_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, from the runs of claims.yaml."""
    halves = runs[runs["draw"] == "published"], runs[runs["draw"] == "per-seed"]
    rows = []
    for claim in CLAIMS:
        theirs, new = map(claim.judge, halves)
        rows.append([claim.text, str(theirs), str(new), verdict(theirs.answer, new.answer)])
    return pd.DataFrame(rows, columns=["Claim", "The authors' split", "30 new splits", "Verdict"])


def _minimality(runs: pd.DataFrame) -> Evidence:
    accuracy = _by_dataset(runs, "accuracy")
    _, lead, p = _weakest(_leads(accuracy, ["all-queries"]))
    mean = accuracy.mean()
    figures = f"accuracy {mean['mqs']:.3f}, and {mean['all-queries']:.3f} with all queries"
    return Evidence(lead > 0, p < ALPHA, f"{figures} (p = {p:.2g})")


def _far_better(runs: pd.DataFrame) -> Evidence:
    lead = _lead_over_the_best(runs)[SHOWPIECES]
    figures = ", ".join(f"{value:+.3f}" for value in lead)
    return Evidence(lead.min() > 0, abs(lead.min()) >= FAR, f"{figures} against the best rival")


def _beats_evo_tree(runs: pd.DataFrame) -> Evidence:
    lead, p = _leads(_by_dataset(runs, "accuracy"), RIVALS).loc["evo-tree"]
    own = _by_own_test("mqs" in _beating(runs, "evo-tree"))
    return Evidence(lead > 0, p < ALPHA, f"{lead:+.3f} (p = {p:.2g}; {own})")


def _not_worse(runs: pd.DataFrame) -> Evidence:
    """No p can show that there is no difference. So our test and the paper's own must agree."""
    rival, lead, p = _weakest(_leads(_by_dataset(runs, "accuracy"), RIVALS).drop("evo-tree"))
    by_ours, by_theirs = lead >= 0 or p >= ALPHA, set(_beating(runs, "mqs")) <= {"evo-tree"}
    figures = f"{lead:+.3f} against {RIVALS[rival]} (p = {p:.2g}; {_by_own_test(by_theirs)})"
    return Evidence(by_ours, by_ours == by_theirs, figures)


def _most_stable(runs: pd.DataFrame) -> Evidence:
    spread, rivals = _by_dataset(runs, "accuracy", "std"), ["acdt", "evo-tree"]
    _, lead, p = _weakest(_leads(-spread, rivals))
    others = ", ".join(f"{RIVALS[rival]} {spread[rival].mean():.3f}" for rival in rivals)
    figures = f"standard deviation {spread['mqs'].mean():.3f}; {others} (p = {p:.2g})"
    return Evidence(lead > 0, p < ALPHA, figures)


def _lower_than_cart(runs: pd.DataFrame) -> Evidence:
    height = _by_dataset(runs, "height")
    _, lead, p = _weakest(_leads(-height, ["cart"]))
    figures = f"height {height['mqs'].mean():.1f} against {height['cart'].mean():.1f}"
    figures += f", lower on {(height['mqs'] < height['cart']).sum()} of {len(height)}"
    return Evidence(lead > 0, p < ALPHA, f"{figures} (p = {p:.2g})")


def _best_on_simple_data(runs: pd.DataFrame) -> Evidence:
    lead = _lead_over_the_best(runs)
    there, elsewhere = lead[FAVOURED].mean(), lead.drop(FAVOURED).mean()
    # Mann and Whitney's exact test, by listing the groups: scipy.stats is slow to import.
    centred = lead.rank() - (len(lead) + 1) / 2
    observed = abs(centred[FAVOURED].sum())
    p = fmean(abs(sum(group)) >= observed for group in combinations(centred, len(FAVOURED)))
    figures = f"{there:+.3f} against the best rival, {elsewhere:+.3f} elsewhere (p = {p:.2g})"
    return Evidence(there > elsewhere, p < ALPHA, figures)


CLAIMS = (
    Claim("Minimality is crucial", _minimality, ("mqs", "all-queries")),
    Claim("Far better on monk1, SHS and ttt", _far_better),
    Claim("Significantly better than EVO-Tree", _beats_evo_tree),
    Claim("Not significantly worse than the others", _not_worse),
    Claim("The most stable", _most_stable),
    Claim("Lower trees than CART's", _lower_than_cart),
    Claim("At its best on two classes and few values", _best_on_simple_data),
)


def _by_dataset(runs: pd.DataFrame, measure: str, statistic: str = "mean") -> pd.DataFrame:
    return runs.groupby(["dataset", "method"])[measure].agg(statistic).unstack()


def _lead_over_the_best(runs: pd.DataFrame) -> pd.Series:
    accuracy = _by_dataset(runs, "accuracy")
    return (accuracy["mqs"] - accuracy[list(RIVALS)].max(axis="columns")).round(_LEAD_DIGITS)


def _leads(merits: pd.DataFrame, rivals: Iterable[str]) -> pd.DataFrame:
    """For each rival, the mean lead of MQS, and Wilcoxon's p with Holm's correction."""
    leads = merits[list(rivals)].rsub(merits["mqs"], axis="index").round(_LEAD_DIGITS)
    p = holm([wilcoxon(leads[rival].to_numpy()) for rival in leads])
    return pd.DataFrame({"lead": leads.mean(), "p": p})


def _weakest(leads: pd.DataFrame) -> tuple[str, float, float]:
    """The rival, lead and p that decide a claim over all: the surest loss, or least sure win."""
    return min(leads.itertuples(), key=lambda row: (copysign(1 / row.p, row.lead), row.lead))


def paper_tests(blocks: pd.DataFrame, alpha: float) -> list[PaperTest]:
    """Table 4, and Table 5 without the method ranked last; fewer if there is too little to test."""
    blocks = blocks.dropna().round(PRINTED_DIGITS)
    tests: list[PaperTest] = []
    while min(blocks.shape) > 1 and len(tests) < 2:
        tests.append(_paper_test(blocks, alpha))
        blocks = blocks.drop(columns=pd.Series(tests[-1].mean_ranks).idxmax())
    return tests


def _paper_test(blocks: pd.DataFrame, alpha: float) -> PaperTest:
    ranked = ranks(-blocks.to_numpy())
    n, k = ranked.shape
    test = friedman(ranked)
    # The paper names no formula; Conover's, unadjusted, with a normal quantile, gives its values.
    variance = 2 * (n * (ranked**2).sum() - (ranked.sum(axis=0) ** 2).sum()) / ((n - 1) * (k - 1))
    difference = float(NormalDist().inv_cdf(1 - alpha / 2) * variance**0.5 / n)
    mean_ranks = dict(zip(blocks.columns, ranked.mean(axis=0).tolist(), strict=True))
    return PaperTest(n, test.chi_square, test.p, difference, mean_ranks)


def _beating(runs: pd.DataFrame, method: str) -> list[str]:
    """The methods that significantly beat this one by the test of the paper's Table 4."""
    blocks = pd.concat(_by_dataset(runs, measure.name) for measure in QUALITY)
    test = paper_tests(blocks[["mqs", *RIVALS]], ALPHA)[0]
    return test.beating(method) if test.p < ALPHA else []


def _by_own_test(holds: bool) -> str:
    return f"the paper's test {'bears it out' if holds else 'does not bear it out'}"
