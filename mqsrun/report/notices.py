"""What a reader must know before trusting the tables: what is missing, and what is no result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean

from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.phrases import counted, grouped, listed, on_which, shortened
from mqsrun.report.document import Entry, Section, Table, number
from mqsrun.report.summary import Pair, Summary
from mqsrun.study.results import Run

_MAX_REASONS = 5  # for the gaps in one metric; a user's function can give any number of them
_ROUNDING = 1e-12
_LONGEST_WARNING = 300
_MAX_WARNINGS = 200


def notices(summary: Summary) -> list[str]:
    return [
        *summary.results.notices,
        *_unfinished(summary),
        *_timeouts(summary),
        *_warned(summary),
        *_machines(summary),
        *_positive_classes(summary),
        *_gaps(summary),
        *_no_better_than_guessing(summary),
    ]


def _unfinished(summary: Summary) -> Iterator[str]:
    results = summary.results
    planned = len(results.methods) * sum(map(summary.planned, summary.datasets))
    if failed := len(results.failures):
        first = results.failures[0]
        yield (
            f"{failed:,} of {counted(planned, 'run')} failed; failures.txt has the details. The "
            f"first was {first.method} on {first.dataset}: {first.message}"
        )
    if waiting := planned - len(results.runs) - failed - len(results.timeouts):
        settled = Counter(
            (run.dataset, run.method) for run in results.planned if run.status != "waiting"
        )
        pairs = product(summary.datasets, (method.name for method in results.methods))
        lacking = {pair: n for pair in pairs if (n := summary.planned(pair[0]) - settled[pair])}
        yield (
            f"The study is unfinished, with {waiting:,} of {counted(planned, 'run')} still to do: "
            f"{summary.where(lacking)}. To finish it, run `mqsrun experiment` with the same config "
            "and this folder, or merge the other shards."
        )
    if where := on_which(
        (method.name, dataset)
        for method in results.methods
        for dataset in summary.datasets
        if not summary.runs(dataset, method.name)
        and (dataset, method.name) not in summary.timed_out
    ):
        yield (
            "A method is left out of the tables and tests wherever some of its runs did not "
            f"finish. This affects {where}."
        )


def _timeouts(summary: Summary) -> Iterator[str]:
    results, shortfalls = summary.results, []
    for method in (method.name for method in results.methods):
        if late := [name for name in summary.datasets if (name, method) in summary.timed_out]:
            finished = sum(summary.finished(name, method) for name in summary.datasets)
            planned = sum(map(summary.planned, summary.datasets))
            shortfalls.append(
                f"{method} finished {finished:,} of {counted(planned, 'run')}, and timed out on "
                f"{listed(late)}"
            )
    if shortfalls:
        yield (
            f"Within the time limit of {results.time_limit:g} s, {'; '.join(shortfalls)}. A method "
            "ranks last on each data set where any of its runs timed out, and it has no mean there."
        )


def _warned(summary: Summary) -> Iterator[str]:
    """A learner that stopped early, or did not converge, may have said so only in a warning."""
    for method, runs in grouped((run.method, run) for run in summary.results.runs).items():
        if said := Counter(text for run in runs for text in run.warnings):
            count = sum(bool(run.warnings) for run in runs)
            text = shortened(said.most_common(1)[0][0], _LONGEST_WARNING)
            which = (
                ""
                if len(said) == 1
                else f"the commonest of {len(said):,} in the table “warnings” is "
            )
            yield f"{method} warned in {count:,} of {counted(len(runs), 'run')}: {which}“{text}”"


def _machines(summary: Summary) -> Iterator[str]:
    if datasets := summary.results.timed_apart:
        yield (
            f"The runs on {listed(datasets)} come from different machines, so their times are in "
            "no table and no ranking. runs.csv has each run's times and machine."
        )


def _positive_classes(summary: Summary) -> Iterator[str]:
    """Where a metric needs a positive class that is not named, or none uses the named one."""
    datasets = summary.results.datasets
    if unnamed := [
        f"{info.name} ({listed(f'“{label}”' for label in dict.fromkeys(info.positives.values()))})"
        for info in datasets
        if info.positives and not info.is_positive_named
    ]:
        yield (
            f"The config names no positive class for {listed(unnamed)}, so the one in brackets is "
            "used. To choose, give the data set the key `positive`."
        )
    if unused := [
        f"“{info.positive}” on {info.name}"
        for info in datasets
        if info.is_positive_named and not info.positives
    ]:
        yield (
            f"No metric of this study depends on the positive class ({listed(unused)}). Precision, "
            "recall and F1 are macro averages, and two classes have the same ROC AUC."
        )


def _gaps(summary: Summary) -> Iterator[str]:
    """One sentence for all metrics that the same runs lack for the same reason."""
    gaps = grouped(
        (gap, (dataset, method))
        for dataset, method, runs in summary.complete()
        for run in runs
        for gap in run.gaps.items()
    )
    reasons: Counter[str] = Counter()
    metrics: dict[str, list[str]] = {}
    for (metric, reason), pairs in gaps.items():
        reasons[metric] += 1
        if reasons[metric] <= _MAX_REASONS:
            metrics.setdefault(_explain_gap(summary, Counter(pairs), reason), []).append(metric)
    for explanation, names in metrics.items():
        yield f"{listed(names)} cannot be computed for {explanation}"


def _explain_gap(summary: Summary, runs_without: Counter[Pair], reason: str) -> str:
    is_partial = any(n < summary.planned(dataset) for (dataset, _), n in runs_without.items())
    text = f"{summary.where(runs_without)}: {reason.rstrip('.')}."
    return f"{text} The means are taken over the other runs." if is_partial else text


def _no_better_than_guessing(summary: Summary) -> Iterator[str]:
    guessing = []
    baselines: dict[str, float] = {}
    for dataset, method, runs in summary.complete():
        if all(run.holdout.truth and run.holdout.commonest_class is not None for run in runs):
            if dataset not in baselines:  # all methods have the same splits
                baselines[dataset] = _baseline_accuracy(runs)
            if summary.values(dataset, method, ACCURACY).mean() <= baselines[dataset] + _ROUNDING:
                guessing.append((method, f"{dataset} ({baselines[dataset]:.3f})"))
    if guessing:
        yield (
            "Accuracy is no better than always naming the commonest class (whose accuracy is in "
            f"brackets) for {on_which(guessing)}."
        )


def _baseline_accuracy(runs: Sequence[Run]) -> float:
    holdouts = (run.holdout for run in runs)
    return fmean(each.truth.count(each.commonest_class) / len(each.truth) for each in holdouts)


def unfinished_section(summary: Summary) -> Section:
    return Section(
        "Unfinished runs", [_finished(summary), _failures(summary), _each_timeout(summary)]
    )


def warnings_section(summary: Summary) -> Section:
    runs = summary.results.runs
    said = Counter((run.dataset, run.method, text) for run in runs for text in run.warnings)
    rows: list[list[Entry]] = [
        [dataset, method, number(n), text]
        for (dataset, method, text), n in said.most_common(_MAX_WARNINGS)
    ]
    caption = (
        f"The methods' warnings, up to {_MAX_WARNINGS}, and the number of runs that gave each."
    )
    header = ["dataset", "method", "runs", "warning"]
    return Section("Warnings", [Table("warnings", caption, header, rows, keys=2, detail=True)])


def _finished(summary: Summary) -> Table:
    pairs = dict.fromkeys((timeout.dataset, timeout.method) for timeout in summary.results.timeouts)
    rows = [[*pair, summary.progress(*pair)] for pair in pairs]
    caption = "The runs that finished in time, wherever a method timed out. It ranks last there."
    return Table("finished", caption, ["dataset", "method", "finished"], rows, keys=2)


def _failures(summary: Summary) -> Table:
    runs = Counter((each.dataset, each.method, each.message) for each in summary.results.failures)
    rows: list[list[Entry]] = [
        [dataset, method, number(n), message] for (dataset, method, message), n in runs.items()
    ]
    caption = (
        "The failures. The column “seeds” gives the number of runs that had each one, and "
        "failures.txt has the tracebacks."
    )
    return Table("failures", caption, ["dataset", "method", "seeds", "message"], rows, keys=2)


def _each_timeout(summary: Summary) -> Table:
    rows: list[list[Entry]] = [
        [timeout.dataset, timeout.method, number(timeout.seed), number(timeout.fold)]
        for timeout in summary.results.timeouts
    ]
    header = ["dataset", "method", "seed", "fold"]
    return Table("timeouts", "Each run that timed out.", header, rows, keys=2, detail=True)
