"""The claims of the paper's sections 4 to 6, each judged by a rule from a table of runs.

The runs are those of runs.csv, all from one way of splitting. The methods have the paper's names.
"""

from collections.abc import Callable
from enum import StrEnum
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from mqsrun.evaluation.metrics import QUALITY
from mqsrun.evaluation.statistics import holm, wilcoxon
from mqsrun.replication.conventions import paper_tests
from mqsrun.replication.published import ALPHA

RIVALS = {"c45": "C4.5", "cart": "CART", "evo-tree": "EVO-Tree", "acdt": "ACDT"}
SHOWPIECES = ["monk1", "SHS", "ttt"]
FAVOURED = ["hv84", "monk1", "SHS", "ttt"]  # two classes, and at most five values in a column
FAR = 0.03  # a lead in accuracy; the least that the paper calls very large is 0.038


class Answer(StrEnum):
    YES = "yes"
    OPEN = "open"  # the figures neither show the claim nor contradict it
    NO = "no"


class Result(NamedTuple):
    answer: Answer
    figures: str

    def __str__(self) -> str:
        return f"{self.answer.capitalize()}: {self.figures}"


class Claim(NamedTuple):
    text: str
    judge: Callable[[pd.DataFrame], Result]
    methods: tuple[str, ...] = ("mqs", *RIVALS)  # those whose runs it needs


def verdict(theirs: Answer, new: Answer) -> str:
    """From the answers on the authors' split and on new splits."""
    if new is Answer.YES:
        return "holds"
    if theirs is Answer.YES:
        return "holds on their split only"
    return "does not hold" if Answer.NO in (theirs, new) else "cannot be decided with these data"


def claims_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, from the runs of claims.yaml."""
    halves = runs[runs["draw"] == "published"], runs[runs["draw"] == "per-seed"]
    rows = []
    for claim in CLAIMS:
        theirs, new = map(claim.judge, halves)
        rows.append([claim.text, str(theirs), str(new), verdict(theirs.answer, new.answer)])
    return pd.DataFrame(rows, columns=["Claim", "The authors' split", "30 new splits", "Verdict"])


def _minimality(runs: pd.DataFrame) -> Result:
    accuracy = _by_dataset(runs, "accuracy")
    lead = accuracy["mqs"] - accuracy["all-queries"]
    p, mean = _wilcoxon(lead), accuracy.mean()
    figures = f"accuracy {mean['mqs']:.3f}, and {mean['all-queries']:.3f} with all queries"
    return Result(_answer(lead.mean() > 0, p < ALPHA), f"{figures} ({_p(p)})")


def _far_better(runs: pd.DataFrame) -> Result:
    lead = _lead_over_the_best(runs)[SHOWPIECES]
    figures = ", ".join(f"{value:+.3f}" for value in lead)
    return Result(_answer(lead.min() > 0, lead.min() >= FAR), f"{figures} against the best rival")


def _beats_evo_tree(runs: pd.DataFrame) -> Result:
    lead, p = _against_rivals(runs).loc["evo-tree"]
    own = _by_own_test("mqs" in _beating(runs, "evo-tree"))
    return Result(_answer(lead > 0, p < ALPHA), f"{lead:+.3f} ({_p(p)}; {own})")


def _not_worse(runs: pd.DataFrame) -> Result:
    tests = _against_rivals(runs).drop("evo-tree")
    # The rival that comes nearest to beating MQS; of equal ones, that with the greatest lead.
    nearest = tests.assign(ahead=tests["lead"] >= 0).sort_values(["ahead", "p", "lead"]).index[0]
    lead, p = tests.loc[nearest]
    # A weak test finds no difference easily, so the paper's own test must find none either.
    unbeaten = not set(_beating(runs, "mqs")) - {"evo-tree"}
    figures = f"{lead:+.3f} against {RIVALS[nearest]} ({_p(p)}; {_by_own_test(unbeaten)})"
    return Result(_answer(lead >= 0 or p >= ALPHA, unbeaten), figures)


def _most_stable(runs: pd.DataFrame) -> Result:
    spread, rivals = _by_dataset(runs, "accuracy", "std"), ["acdt", "evo-tree"]
    p, mean = max(_wilcoxon(spread["mqs"] - spread[rival]) for rival in rivals), spread.mean()
    others = ", ".join(f"{RIVALS[rival]} {mean[rival]:.3f}" for rival in rivals)
    answer = _answer(mean["mqs"] < mean[rivals].min(), p < ALPHA)
    return Result(answer, f"standard deviation {mean['mqs']:.3f}; {others} ({_p(p)})")


def _lower_than_cart(runs: pd.DataFrame) -> Result:
    height = _by_dataset(runs, "height")
    lower = height["cart"] - height["mqs"]
    p, mean = _wilcoxon(lower), height.mean()
    figures = f"height {mean['mqs']:.1f} against {mean['cart']:.1f}"
    figures += f", lower on {(lower > 0).sum()} of {len(lower)} ({_p(p)})"
    return Result(_answer(lower.mean() > 0, p < ALPHA), figures)


def _best_on_simple_data(runs: pd.DataFrame) -> Result:
    lead = _lead_over_the_best(runs)
    there, elsewhere = lead[FAVOURED], lead.drop(FAVOURED)
    # Mann and Whitney's exact test, by listing the groups: scipy.stats is slow to import.
    ranks = lead.rank() - (len(lead) + 1) / 2
    groups = combinations(ranks, len(FAVOURED))
    p = fmean(abs(sum(group)) >= abs(ranks[FAVOURED].sum()) for group in groups)
    figures = f"{there.mean():+.3f} against the best rival, {elsewhere.mean():+.3f} elsewhere"
    return Result(_answer(there.mean() > elsewhere.mean(), p < ALPHA), f"{figures} ({_p(p)})")


CLAIMS = (
    Claim("Minimality is crucial", _minimality, ("mqs", "all-queries")),
    Claim("Far better on monk1, SHS and ttt", _far_better),
    Claim("Significantly better than EVO-Tree", _beats_evo_tree),
    Claim("Not significantly worse than the others", _not_worse),
    Claim("The most stable", _most_stable),
    Claim("Lower trees than CART's", _lower_than_cart),
    Claim("At its best on two classes and few values", _best_on_simple_data),
)


def _answer(is_possible: bool, is_clear: bool) -> Answer:
    if not is_possible:
        return Answer.NO
    return Answer.YES if is_clear else Answer.OPEN


def _by_dataset(runs: pd.DataFrame, measure: str, statistic: str = "mean") -> pd.DataFrame:
    return runs.groupby(["dataset", "method"])[measure].agg(statistic).unstack()


def _lead_over_the_best(runs: pd.DataFrame) -> pd.Series:
    accuracy = _by_dataset(runs, "accuracy")
    return (accuracy["mqs"] - accuracy[list(RIVALS)].max(axis="columns")).round(10)


def _against_rivals(runs: pd.DataFrame) -> pd.DataFrame:
    """For each rival, the mean lead of MQS in accuracy, and its p with Holm's correction."""
    accuracy = _by_dataset(runs, "accuracy")
    leads = accuracy[list(RIVALS)].rsub(accuracy["mqs"], axis="index")
    return pd.DataFrame({"lead": leads.mean(), "p": holm([_wilcoxon(leads[r]) for r in RIVALS])})


def _beating(runs: pd.DataFrame, method: str) -> list[str]:
    """The methods that significantly beat this one by the test of the paper's Table 4."""
    blocks = pd.concat(_by_dataset(runs, measure.name) for measure in QUALITY)
    test = paper_tests(blocks[["mqs", *RIVALS]], ALPHA)[0]
    return test.beating(method) if test.p < ALPHA else []


def _by_own_test(holds: bool) -> str:
    return f"the paper's test {'bears it out' if holds else 'does not bear it out'}"


def _wilcoxon(differences: pd.Series) -> float:
    return wilcoxon(differences.round(10).to_numpy())  # rounding errors must break no tie


def _p(p: float) -> str:
    return f"p = {p:.2g}"
