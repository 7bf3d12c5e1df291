"""What was run and how: in one sentence, in a paragraph for a paper, and in tables."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from mqsrun.evaluation.metrics import in_print
from mqsrun.phrases import counted, grouped, listed
from mqsrun.report.document import Entry, Section, Table, number
from mqsrun.report.summary import Summary
from mqsrun.study.results import DatasetInfo, MethodInfo

_LONGEST_SETTING = 60
_ALL = 10**6  # for `listed`, where a list must not be cut short
_INPUTS = {
    "one-hot": "one-hot encoded",
    "codes": "coded as integers",
    "none": "passed on as categories",
}


def outline(summary: Summary) -> str:
    results = summary.results
    splittings = dict.fromkeys(dataset.splitting for dataset in results.datasets)
    return (
        f"The study ran {counted(len(summary.methods), 'method')} on "
        f"{counted(len(results.datasets), 'data set')} with {counted(len(results.seeds), 'seed')}, "
        f"using {listed(splittings, 3)}."
    )


def paragraph(summary: Summary) -> str:
    """All that someone needs to repeat the study, apart from the methods' fixed parameters."""
    results = summary.results
    sentences = [
        f"We compared {counted(len(summary.methods), 'method')} ({listed(summary.methods, _ALL)}) "
        f"on {counted(len(results.datasets), 'data set')}.",
        *_splits(summary),
        *_inputs(summary),
        *_searches_and_sweeps(summary),
        *_scoring(summary),
        *_tests(summary),
    ]
    if results.versions:
        versions = (
            f"{'Python' if library == 'python' else library} {version}"
            for library, version in results.versions.items()
        )
        sentences.append(f"The software was {listed(versions, _ALL)}.")
    return " ".join(sentences)


def section(summary: Summary) -> Section:
    credits = grouped((d.credit.rstrip("."), d.name) for d in summary.results.datasets)
    credit = "; ".join(f"{listed(names, _ALL)}: {text}" for text, names in credits.items() if text)
    blocks = [paragraph(summary), credit and f"Credit for the data. {credit}."]
    return Section("Protocol", [*blocks, _datasets(summary), _methods(summary), _chosen(summary)])


def _splits(summary: Summary) -> Iterator[str]:
    seeds = len(summary.results.seeds)

    def splitting(dataset: DatasetInfo) -> str:
        text = f"used {dataset.splitting}"
        if seeds > 1 and dataset.is_redrawn:
            text += f", repeated {seeds} times with new splits"
        elif seeds > 1:
            text += f". Each method was run with {seeds} different seeds on each split"
        if dataset.groups:
            text += f". Rows with the same value of “{dataset.groups}” were never separated"
        return text

    splittings = grouped((splitting(dataset), dataset.name) for dataset in summary.results.datasets)
    for text, names in splittings.items():
        subject = "We" if len(splittings) == 1 else f"For {listed(names, _ALL)}, we"
        yield f"{subject} {text}."
    copies = [
        f"{dataset.copied_rows:,} of the holdout rows of {dataset.name}"
        for dataset in summary.results.datasets
        if dataset.copied_rows
    ]
    yield (
        "All methods had the same splits. A method that needs validation (tune) rows took them "
        "from its learning rows"
        + (
            f". However, {listed(copies, _ALL)} equal a learning row, more than chance explains."
            if copies
            else ", and no holdout row was used for learning."
        )
    )


def positive_classes(summary: Summary) -> Iterator[str]:
    binary = dict.fromkeys(name for one in summary.results.datasets for name in one.positives)
    metrics = grouped((summary.positives(name), in_print(name)) for name in binary)
    for classes, names in metrics.items():
        yield f"For {listed(names, _ALL)}, the positive class is {classes}."


def reconstructions(summary: Summary) -> Iterator[str]:
    if methods := [
        method.name
        for method in summary.results.methods
        if method.learner == "id3" and method.params.get("criterion") == "false-positives"
    ]:
        yield (
            f"The False-Positives criterion of {listed(methods)} is a reconstruction, because only "
            "a part of its authors' formula was available."
        )


def _inputs(summary: Summary) -> Iterator[str]:
    if summary.results.coding == "paper":
        yield "The values of each attribute were coded in text order, a missing value among them."
    methods = grouped((_encoding(method), method.name) for method in _ranked(summary))
    if ways := [f"{_INPUTS[e]} for {listed(methods[e], _ALL)}" for e in methods if e in _INPUTS]:
        yield f"Categorical attributes were {'; '.join(ways)}."


def _searches_and_sweeps(summary: Summary) -> Iterator[str]:
    sweeps: dict[str, dict[str, list[Any]]] = {}
    for method in _ranked(summary):
        if search := method.search:
            yield (
                f"For {method.name}, a grid search chose {_grid(search.grid)} by "
                f"{in_print(search.metric)}, with {search.folds}-fold cross-validation inside the "
                "learning rows of each split."
            )
        if sweep := method.sweep:
            for parameter, value in sweep.setting.items():
                sweeps.setdefault(sweep.name, {}).setdefault(parameter, []).append(value)
    for name, grid in sweeps.items():
        yield f"We ran {name} with each value of {_grid(grid)}."


def _scoring(summary: Summary) -> Iterator[str]:
    results = summary.results
    metrics = (in_print(metric.name) for metric in results.metrics)
    yield (
        f"We measured {listed(metrics, _ALL)}, and averaged each over the runs on a data set. "
        "Precision, recall and F1 are macro averages."
    )
    yield from positive_classes(summary)
    deciding = dict.fromkeys(run.method for run in results.runs if run.decisions is not None)
    if deciding and any(metric.takes_decisions for metric in results.metrics):
        yield f"For {listed(deciding, _ALL)}, the decision function ranked the rows."
    if results.time_limit:
        yield (
            f"Each run had a time limit of {results.time_limit:g} s, and a method ranks last on a "
            "data set where any of its runs timed out."
        )


def _tests(summary: Summary) -> Iterator[str]:
    results, analysis = summary.results, summary.analysis(summary.lead)
    if analysis.friedman:
        pairs = f"the comparisons with {results.control}" if results.control else "all pairs"
        yield (
            "Over the data sets, we used Friedman's test with Nemenyi's post-hoc test, and "
            f"Wilcoxon's signed-rank test with Holm's correction for {pairs} "
            f"(α = {results.alpha:g})."
        )
    elif analysis.p_value is not None:
        yield f"Over the data sets, we used Wilcoxon's signed-rank test (α = {results.alpha:g})."
    if results.control and any(map(summary.has_several_splits, summary.datasets)):
        yield (
            f"On each data set with several splits, we compared each method with {results.control} "
            "by the corrected resampled t-test of Nadeau and Bengio, with no correction for "
            "multiple comparisons."
        )


def _datasets(summary: Summary) -> Table:
    datasets = summary.results.datasets
    rows: list[list[Entry]] = [
        [d.name, *map(number, (d.rows, d.attributes, d.classes))] for d in datasets
    ]
    header = ["dataset", "rows", "attributes", "classes"]
    if any(dataset.credit for dataset in datasets):
        header.append("credit")
        rows = [[*row, d.credit or None] for row, d in zip(rows, datasets, strict=True)]
    return Table("datasets", "The data sets.", header, rows, detail=True)


def _methods(summary: Summary) -> Table:
    rows = [
        [m.name, m.learner, _settings(m.params | (m.search.grid if m.search else {})), _encoding(m)]
        for m in summary.results.methods
    ]
    header = ["method", "learner", "parameters", "encoding"]
    caption = "The methods, and how categorical attributes were encoded for each."
    return Table("methods", caption, header, rows, detail=True)


def _chosen(summary: Summary) -> Table:
    rows: list[list[Entry]] = []
    for dataset, method, runs in summary.complete():
        if choices := Counter(_settings(run.chosen) for run in runs if run.chosen):
            ((choice, count),) = choices.most_common(1)
            rows.append([dataset, method, choice, f"{count} of {len(runs)}"])
    header = ["dataset", "method", "parameters", "runs"]
    caption = "The parameters that each search chose most often."
    return Table("chosen", caption, header, rows, keys=2, detail=True)


def _encoding(method: MethodInfo) -> str | None:
    """A learner that is given the categories may encode them itself, as its parameter says."""
    own = method.params.get("encoding")
    return own if method.encoding == "none" and own in list(_INPUTS) else method.encoding


def _ranked(summary: Summary) -> list[MethodInfo]:
    return [method for method in summary.results.methods if method.name in summary.methods]


def _grid(grid: Mapping[str, list[Any]]) -> str:
    sets = (f"{key} in {{{', '.join(dict.fromkeys(map(str, grid[key])))}}}" for key in grid)
    return listed(sets, _ALL)


def _settings(params: Mapping[str, Any]) -> str:
    settings = (f"{key}={value}" for key, value in params.items())
    return ", ".join(textwrap.shorten(s, _LONGEST_SETTING, placeholder=" ...") for s in settings)
