"""The README and the manual say what results/reference/ says."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from mqsrun.replication.claims import CLAIMS

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "results/reference"
README, MANUAL = (
    " ".join((ROOT / page).read_text("utf-8").split())
    for page in ("README.md", "docs/replication.md")
)


def rows(file):
    return list(csv.reader((REFERENCE / file).read_text("utf-8").splitlines()))


def line(*cells):
    return f"| {' | '.join(cells)} |"


@pytest.mark.parametrize(
    "file", ["claims/claims.csv", "paper/tables/verdict.csv", "paper/tables/strictness.csv"]
)
def test_the_manual_has_the_table(file):
    assert [row for row in rows(file) if line(*row) not in MANUAL] == []


def test_the_readme_has_every_verdict_and_both_counts():
    verdicts = {claim: verdict for claim, *_, verdict in rows("claims/claims.csv")}
    for claim in CLAIMS:
        assert line(claim.text, verdicts[claim.text]) in README
    assert f" {rows('paper/tables/verdict.csv')[-1][-1]} cells" in README
    tolerance, count, _ = rows("paper/tables/strictness.csv")[-1]
    assert f"Within {tolerance}, {count} quality cells" in README


def test_the_manual_has_what_the_informative_set_gains():
    papers, others = (
        pd.read_csv(REFERENCE / study / "choice.csv", index_col="dataset")
        for study in ("resampled", "informative")
    )
    shown = {"The paper's 11, mean": papers.loc["mean"], **dict(others.drop("mean").iterrows())}
    for name, row in shown.items():
        changes = (
            f"{row[f'{measure} minimum']:.{digits}f} → {row[f'{measure} informative']:.{digits}f}"
            for measure, digits in (("accuracy", 4), ("queries", 1), ("nodes", 0))
        )
        assert line(name, *changes) in MANUAL


def test_the_manual_has_the_means_of_minimality():
    accuracy = pd.read_csv(REFERENCE / "minimality/tables/results.csv", index_col=0).loc["mean"]
    sizes = pd.read_csv(REFERENCE / "minimality/tables/query-sets.csv")
    for method, queries in sizes.groupby("method")["queries"].mean().items():
        assert line(f"{queries:.1f}", f"{float(accuracy[method]):.3f}") in MANUAL
