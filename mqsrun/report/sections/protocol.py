"""What was run, on what, and what failed."""

import textwrap
from collections import Counter

from mqsrun.phrases import counted
from mqsrun.report.document import Entry, Section, Table, number
from mqsrun.report.summary import Summary
from mqsrun.study.results import Results

_DRAWS = {
    "published": "the authors' split",
    "once": "one split, drawn once",
    "per-seed": "a new split for each seed",
}
_LONGEST_SETTING = 60


def outline(summary: Summary) -> str:
    results, methods = summary.results, len(summary.methods)
    train, tune, holdout = results.shares
    return (
        f"{counted(methods, 'method')} on {counted(len(results.datasets), 'data set')} with "
        f"{counted(len(results.seeds), 'seed')}, on {_DRAWS[results.draw]}: {train:.3g}% train, "
        f"{tune:.3g}% tune and {holdout:.3g}% holdout."
    )


def failures(results: Results) -> Section:
    seeds = Counter((each.dataset, each.method, each.message) for each in results.failures)
    rows: list[list[Entry]] = [
        [dataset, method, number(n), message] for (dataset, method, message), n in seeds.items()
    ]
    header = ["dataset", "method", "seeds", "message"]
    return Section("Failed runs", [Table("failures", "The runs that failed.", header, rows, 2)])


def section(results: Results) -> Section:
    datasets = Table(
        "datasets",
        "The data sets.",
        ["dataset", "rows", "attributes", "classes"],
        [[d.name, *map(number, (d.rows, d.attributes, d.classes))] for d in results.datasets],
        detail=True,
    )
    methods = Table(
        "methods",
        "The methods.",
        ["method", "learner", "parameters"],
        [[m.name, m.learner, ", ".join(map(_setting, m.params.items()))] for m in results.methods],
        detail=True,
    )
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    return Section("The study", [datasets, methods, versions and f"Run with {versions}."])


def _setting(item: tuple[str, object]) -> str:
    return textwrap.shorten(f"{item[0]}={item[1]}", _LONGEST_SETTING, placeholder=" ...")
