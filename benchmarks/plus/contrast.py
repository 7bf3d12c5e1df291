"""Set each method of a finished study against mqs-plus.

Run `python -m benchmarks.plus.contrast results/plus-ablation`. A data set counts once in the
tests, as its splits share rows. Holm's correction is over the methods in the table.
"""

import sys
from pathlib import Path

import pandas as pd

from mqsrun.evaluation.statistics import holm, wilcoxon

OURS = "mqs-plus"


def contrast(runs: pd.DataFrame) -> str:
    means = runs.groupby(["dataset", "method"], sort=False).mean(numeric_only=True)
    accuracy = means["accuracy"].unstack(sort=False).round(10)
    leads = accuracy.drop(columns=OURS).rsub(accuracy[OURS], axis=0)
    p = leads.apply(lambda lead: wilcoxon(lead.to_numpy()))
    summary = means[["accuracy", "nodes", "seconds"]].groupby("method", sort=False).mean()
    summary = summary.assign(
        rank=accuracy.rank(axis=1, ascending=False).mean(),
        ours_wins=(leads > 0).sum(),
        ours_loses=(leads < 0).sum(),
        p=p,
        p_holm=pd.Series(holm(p.tolist()), p.index),
    )
    return f"{accuracy.to_markdown(floatfmt='.3f')}\n\n{summary.to_markdown(floatfmt='.4g')}"


if __name__ == "__main__":
    print(contrast(pd.read_csv(Path(sys.argv[1]) / "runs.csv")))
