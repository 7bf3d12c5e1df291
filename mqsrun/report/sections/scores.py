"""The main tables: every method's quality and cost on every data set."""

from collections.abc import Iterator, Sequence

from mqsrun.evaluation.metrics import ACCURACY, HEIGHT, NODES, QUALITY, TIME, Metric
from mqsrun.evaluation.statistics import Analysis
from mqsrun.phrases import counted
from mqsrun.report.document import Block, Entry, Section, Table, best_marked, mean_of, number
from mqsrun.report.figures.scores import accuracy_against_size, box_plots
from mqsrun.report.summary import Summary


def findings(size: Analysis) -> Iterator[str]:
    if len(size.methods) > 1:
        by_size = sorted(zip(size.mean_scores, size.methods, strict=True))
        (fewest, smallest), (most, largest) = by_size[0], by_size[-1]
        yield (
            f"The trees average from {fewest:,.1f} nodes ({smallest}) to {most:,.1f} ({largest})."
            if fewest < most
            else f"Every method's trees average {most:,.1f} nodes."
        )


def quality_section(summary: Summary) -> Section:
    averaging = _averaging(summary)
    caption = (
        f"Quality on the holdout rows{averaging}. Precision, recall and f1 are "
        "unweighted means over the classes."
    )
    headline = _headline(summary, f"Accuracy on the holdout rows{averaging}.")
    return Section(
        "Quality", [headline, _table(summary, "quality", caption, QUALITY), *box_plots(summary)]
    )


def cost_section(summary: Summary, size: Analysis) -> Section:
    caption = (
        f"Time, size and height{_averaging(summary)}. Time is in seconds, and "
        "includes any solving; height is the number of questions on the longest path."
    )
    blocks: list[Block] = [_table(summary, "cost", caption, (TIME, NODES, HEIGHT))]
    if size.methods:
        datasets, methods = list(size.datasets), [m for m in summary.methods if m in size.methods]
        accuracy, nodes = (summary.means(m).loc[datasets, methods] for m in (ACCURACY, NODES))
        blocks.append(accuracy_against_size(summary, accuracy, nodes))
    return Section("Time and size", blocks)


def _headline(summary: Summary, caption: str) -> Table:
    rows: list[list[Entry]] = [
        [dataset, *entries]
        for dataset in summary.datasets
        if any(entries := _entries(summary, dataset, ACCURACY))
    ]
    if len(rows) > 1:
        means = summary.means(ACCURACY).dropna(how="all").dropna(axis="columns").mean()
        entries = [
            number(means[m], ACCURACY.digits) if m in means else None for m in summary.methods
        ]
        rows.append(["mean", *best_marked(entries, lower_is_better=False)])
    is_repeated_below = len(rows) == 1
    return Table("accuracy", caption, ["dataset", *summary.methods], rows, detail=is_repeated_below)


def _table(summary: Summary, name: str, caption: str, measures: Sequence[Metric]) -> Table:
    rows: list[list[Entry]] = [
        [dataset, measure.name, *entries]
        for dataset in summary.datasets
        for measure in measures
        if any(entries := _entries(summary, dataset, measure))
    ]
    return Table(name, caption, ["dataset", "measure", *summary.methods], rows, keys=2)


def _entries(summary: Summary, dataset: str, measure: Metric) -> Sequence[Entry]:
    values = (summary.values(dataset, method, measure) for method in summary.methods)
    return best_marked([mean_of(runs, measure.digits) for runs in values], measure.lower_is_better)


def _averaging(summary: Summary) -> str:
    seeds = len(summary.results.seeds)
    return f": mean ± standard deviation over {counted(seeds, 'seed')}" if seeds > 1 else ""
