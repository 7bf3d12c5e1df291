"""Each rule, on made-up runs that show its claim, leave it open and contradict it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from mqsrun import load_dataset
from mqsrun.replication import published
from mqsrun.replication.claims import CLAIMS, FAVOURED, RIVALS, claims_table, verdict

DATASETS = list(published.tables_2_and_3().index.unique("dataset"))
MINIMAL, FAR_BETTER, BEATS_EVO, NOT_WORSE, STABLE, LOWER, SIMPLE = CLAIMS
ALWAYS = np.linspace(0.04, 0.05, 11)
MOSTLY = ALWAYS * np.resize([1, 1, -1], 11)  # positive on average, and not significantly


def runs(lead=0.0, spread=0.0, height=0.0):
    """All methods are alike, except that MQS has these added, for all data sets or for each."""
    added = pd.DataFrame({"lead": lead, "spread": spread, "height": height}, index=DATASETS)
    rows = []
    for dataset, method, sign in product(DATASETS, ["mqs", "all-queries", *RIVALS], [-1, 1]):
        own = added.loc[dataset] * (method == "mqs")
        score = 0.7 + own["lead"] + sign * (0.1 + own["spread"])
        rows.append([dataset, method, *[score] * 4, 8 + own["height"]])
    measures = ["accuracy", "precision", "recall", "f1", "height"]
    return pd.DataFrame(rows, columns=["dataset", "method", *measures])


def on(datasets, lead):
    return np.isin(DATASETS, datasets) * lead


@pytest.mark.parametrize(
    ("claim", "key", "clear", "faint"),
    [
        (MINIMAL, "lead", ALWAYS, MOSTLY),
        (FAR_BETTER, "lead", 0.03, 0.029),
        (BEATS_EVO, "lead", ALWAYS, MOSTLY),
        (STABLE, "spread", -ALWAYS, -MOSTLY),
        (LOWER, "height", -ALWAYS, -MOSTLY),
        (SIMPLE, "lead", on(FAVOURED, 0.1), on(["ttt"], 0.1)),
    ],
    ids=lambda value: getattr(value, "text", ""),
)
def test_a_no_needs_the_same_evidence_as_a_yes(claim, key, clear, faint):
    answers = [claim.judge(runs(**{key: value})).answer for value in (clear, faint, -faint, -clear)]
    assert answers == ["Yes", "Open", "Open", "No"]


def test_not_worse_is_open_unless_both_tests_agree():
    leads = ALWAYS * np.resize([-1, 1], 11), -MOSTLY, -ALWAYS
    assert [NOT_WORSE.judge(runs(lead)).answer for lead in leads] == ["Yes", "Open", "No"]


def test_a_claim_of_several_parts_is_as_strong_as_its_weakest():
    assert FAR_BETTER.judge(runs(0.05 - on(["ttt"], 0.021))).answer == "Open"
    assert FAR_BETTER.judge(runs(0.05 - on(["SHS"], 0.08))).answer == "No"
    steady = runs(spread=-ALWAYS)
    steady.loc[steady["method"] == "acdt", "accuracy"] = 0.7
    assert STABLE.judge(steady).answer == "No"


def test_the_verdict_follows_from_the_two_answers():
    order, undecided = ("Yes", "Open", "No"), "cannot be decided with these data"
    assert [[verdict(theirs, new) for new in order] for theirs in order] == [
        ["holds", undecided, "holds on their split only"],
        ["holds", undecided, "does not hold"],
        ["holds", undecided, "does not hold"],
    ]


def test_each_column_comes_from_its_own_splits():
    both = pd.concat([runs(0.05).assign(draw="published"), runs(-0.04).assign(draw="per-seed")])
    assert claims_table(both).iloc[1].tolist() == [
        FAR_BETTER.text,
        "Yes: +0.050, +0.050, +0.050 against the best rival",
        "No: -0.040, -0.040, -0.040 against the best rival",
        "holds on their split only",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_two_kinds_of_data_are_compared_by_mann_and_whitney(seed):
    lead = pd.Series(np.random.default_rng(seed).normal(0, 0.05, 11), index=DATASETS)
    p = mannwhitneyu(lead[FAVOURED], lead.drop(FAVOURED), method="exact").pvalue
    assert f"(p = {p:.2g})" in SIMPLE.judge(runs(lead)).figures


def test_the_favoured_data_sets_have_two_classes_and_few_values(fetched):
    tables = {name: load_dataset(name) for name in DATASETS}
    simple = [name for name, t in tables.items() if t.y.nunique() == 2 and t.X.nunique().max() <= 5]
    assert simple == FAVOURED
