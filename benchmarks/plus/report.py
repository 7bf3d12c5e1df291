"""Print the tables of docs/mqs-plus.md and draw a figure: `python -m benchmarks.plus.report`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.plus.run import ABLATION, MINIMAL, NO_SUBSETS, RUNS
from mqsrun.evaluation.statistics import wilcoxon

FIGURE = "results/plus/accuracy.png"
WIDE = ["development", "held out"]
PARTS = {"wide": WIDE, **{part: [part] for part in (*WIDE, "unseen")}}
RIVALS = [
    ("mqs-plus", "c45"),
    ("mqs-plus", "cart, pruned"),
    *((f"mqs-plus, {n} leaves", f"cart, {n} leaves") for n in (4, 8, 16, 32)),
    ("mqs-plus, 16 leaves", "tuned cart, 16 leaves"),
    ("mqs-plus, depth 4", "cart, depth 4"),
    ("mqs-plus, depth 4", "tuned cart, depth 4"),
    ("mqs-plus, depth 4", "pystreed, depth 4"),
    ("mqs-plus, depth 3", "pycontree, depth 3"),
    ("mqs-plus, depth 3", "pystreed, depth 3"),
]
# Each curve's colour, marker, and the pattern of its methods' names
CURVES = {
    "mqs-plus": ("#0072b2", "o", r"mqs-plus(, \d+ leaves)?"),
    "mqs-plus, limited in depth": ("#56b4e9", "P", r"mqs-plus, depth \d"),
    "CART": ("#e69f00", "s", r"cart, (\d+ leaves|pruned)"),
    "C4.5": ("#333333", "D", "c45"),
    "pycontree": ("#009e73", "^", "pycontree.*"),
    "pystreed": ("#cc79a7", "v", "pystreed.*"),
}


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def summary(means):
    """A row for each method. A data set counts once, however many splits it has."""
    return means.groupby("method").agg(
        sets=("accuracy", "size"),
        accuracy=("accuracy", "mean"),
        nodes=("nodes", geometric_mean),
        log_loss=("log_loss", "median"),
        seconds=("seconds", "mean"),
    )


def comparisons(means, pairs):
    accuracy, nodes = (means[column].unstack("method") for column in ("accuracy", "nodes"))
    rows = []
    for ours, other in pairs:
        if {ours, other} <= set(accuracy):
            leads = (accuracy[ours] - accuracy[other]).dropna().round(10)
            rows.append(
                {
                    "ours": ours,
                    "other": other,
                    "lead": leads.mean(),
                    "wins": (leads > 0).sum(),
                    "losses": (leads < 0).sum(),
                    "p": wilcoxon(leads.to_numpy()),
                    "ratio of nodes": geometric_mean(nodes[ours] / nodes[other]),
                }
            )
    return pd.DataFrame(rows)


def draw(methods):
    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axes = figure.subplots()
    for label, (colour, marker, pattern) in CURVES.items():
        points = methods[methods.index.str.fullmatch(pattern)].sort_values("nodes")
        if len(points):
            axes.plot(points["nodes"], points["accuracy"], color=colour, marker=marker, label=label)
    if "forest" in methods.index:
        axes.axhline(methods["accuracy"]["forest"], color="grey", ls=":", label="A random forest")
    axes.set(xscale="log", xlabel="Nodes (geometric mean)", ylabel="Accuracy (mean)")
    ticks = [7, 10, 15, 20, 30, 50, 70]
    axes.set_xticks(ticks, labels=map(str, ticks))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(FIGURE, dpi=130)


def show(title, table):
    print(f"## {title}\n\n{table.round(4).to_markdown()}\n")


if __name__ == "__main__":
    means = pd.read_csv(RUNS).groupby(["part", "dataset", "method"]).mean()
    for title, parts in PARTS.items():
        part = means[means.index.isin(parts, level="part")]
        if len(part):
            show(title, summary(part))
            show(f"{title}: leads", comparisons(part, RIVALS))
    wide = means.loc[WIDE]
    # A variant is set against mqs-plus with the same limit, which follows the comma in its name.
    variants = NO_SUBSETS | ABLATION | MINIMAL
    pairs = [("mqs-plus" + "".join(name.partition(",")[1:]), name) for name in variants]
    show("ablation", comparisons(wide, pairs))
    show("each data set", wide["accuracy"].unstack("method")[["mqs-plus", "c45"]])
    methods = summary(wide)
    draw(methods[methods["sets"] == methods["sets"].max()])
