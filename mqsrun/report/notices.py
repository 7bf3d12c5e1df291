"""What a reader must know before trusting the tables: what is missing, and what is no result."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.phrases import counted, grouped, listed, on_which, shortened
from mqsrun.report.document import Row, Section, Table, number
from mqsrun.report.summary import Summary

_MAX_REASONS = 5  # for the gaps in one metric; a user's function can give any number of them
_ROUNDING = 1e-12
_LONGEST_WARNING = 300
_MAX_WARNINGS = 200


def notices(summary: Summary) -> list[str]:
    return [*about_the_study(summary), *about_the_tables(summary)]


def about_the_study(summary: Summary) -> list[str]:
    """With a variable, these are about the runs at all of its values."""
    said = *_unfinished(summary), *_warned(summary), *_positive_classes(summary)
    return [*summary.results.notices, *said]


def about_the_tables(summary: Summary) -> list[str]:
    """With a variable, these are said at each value."""
    return [*_left_out(summary), *_gaps(summary), *_no_better_than_guessing(summary)]


def _unfinished(summary: Summary) -> Iterator[str]:
    results = summary.results
    planned = Counter({pair: summary.planned[pair[0]] for pair in summary.pairs})
    of_all = f"of {counted(planned.total(), 'run')}"
    if failures := results.failures:
        yield (
            f"{len(failures):,} {of_all} failed; failures.txt has the details. The first was "
            f"{failures[0].method} on {failures[0].dataset}: {failures[0].message}"
        )
    settled = Counter((r.dataset, r.method) for r in results.planned if r.status != "waiting")
    if waiting := planned - settled:
        yield (
            f"The study is unfinished, with {waiting.total():,} {of_all} still to do: "
            f"{summary.where(waiting)}. To finish it, run `mqsrun experiment` with the same config "
            "and this folder, or merge the other shards."
        )


def _left_out(summary: Summary) -> Iterator[str]:
    results = summary.results
    unfinished = [p for p in summary.pairs if summary.finished[p] < summary.planned[p[0]]]
    if where := on_which(pair[::-1] for pair in unfinished if pair not in summary.timed_out):
        yield (
            "A method is left out of the tables and tests wherever some of its runs did not "
            f"finish. This affects {where}."
        )
    late = grouped(pair[::-1] for pair in unfinished if pair in summary.timed_out)
    if shortfalls := "; ".join(
        f"{method} finished {summary.shortfall(summary.datasets, method)} runs, and timed out on "
        f"{listed(datasets)}"
        for method, datasets in late.items()
    ):
        yield (
            f"Within the time limit of {results.time_limit:g} s, {shortfalls}. A method ranks last "
            "on each data set where any of its runs timed out, and it has no mean there."
        )
    if datasets := results.timed_apart:
        yield (
            f"The runs on {listed(datasets)} come from different machines, so their times are in "
            "no table and no ranking. runs.csv has each run's times and machine."
        )


def _warned(summary: Summary) -> Iterator[str]:
    """A learner that stopped early, or did not converge, may have said so only in a warning."""
    for method, runs in grouped((run.method, run) for run in summary.results.runs).items():
        if said := Counter(text for run in runs for text in run.warnings):
            count = sum(bool(run.warnings) for run in runs)
            text = f"“{shortened(said.most_common(1)[0][0], _LONGEST_WARNING)}”"
            if len(said) > 1:
                text = f"the commonest of {len(said):,} in the table “warnings” is {text}"
            yield f"{method} warned in {count:,} of {counted(len(runs), 'run')}: {text}"


def _positive_classes(summary: Summary) -> Iterator[str]:
    """Where a metric needs a positive class that is not named, or none uses the named one."""
    unnamed, unused = [], []
    for info in summary.results.datasets:
        used = listed(f"“{label}”" for label in dict.fromkeys(info.positives.values()))
        if used and not info.is_positive_named:
            unnamed.append(f"{info.name} ({used})")
        elif info.is_positive_named and not used:
            unused.append(f"“{info.positive}” on {info.name}")
    if unnamed:
        yield (
            f"The config names no positive class for {listed(unnamed)}, so the one in brackets is "
            "used. To choose, give the data set the key `positive`."
        )
    if unused:
        yield (
            f"No metric of this study depends on the positive class ({listed(unused)}). Precision, "
            "recall and F1 are macro averages, and two classes have the same ROC AUC."
        )


def _gaps(summary: Summary) -> Iterator[str]:
    """One sentence for all metrics that the same runs lack for the same reason."""
    runs = ((pair, run) for pair, own in summary.complete.items() for run in own)
    gaps = grouped((gap, pair) for pair, run in runs for gap in run.gaps.items())
    explained = []
    for metric, reasons in grouped(gaps.keys()).items():
        for reason in reasons[:_MAX_REASONS]:
            counts = Counter(gaps[metric, reason])
            text = f"{summary.where(counts)}: {reason.rstrip('.')}."
            if any(count < summary.finished[pair] for pair, count in counts.items()):
                text += " The means are taken over the other runs."
            explained.append((text, metric))
    for text, metrics in grouped(explained).items():
        yield f"{listed(metrics)} cannot be computed for {text}"


def _no_better_than_guessing(summary: Summary) -> Iterator[str]:
    guessing = []
    for (dataset, method), runs in summary.complete.items():
        holdouts = [run.holdout for run in runs]
        if all(each.truth and each.commonest_class is not None for each in holdouts):
            baseline = fmean(h.truth.count(h.commonest_class) / len(h.truth) for h in holdouts)
            if summary.values(dataset, method, ACCURACY).mean() <= baseline + _ROUNDING:
                guessing.append((method, f"{dataset} ({baseline:.3f})"))
    if guessing:
        yield (
            "Accuracy is no better than always naming the commonest class (whose accuracy is in "
            f"brackets) for {on_which(guessing)}."
        )


def sections(summary: Summary) -> list[Section]:
    """The runs that the notices are about."""
    results, keys = summary.results, ["dataset", "method"]

    rows: list[Row] = [[d, m, n] for d, m in summary.pairs if (n := summary.shortfall([d], m))]
    caption = "The runs that finished in time, wherever a method timed out. It ranks last there."
    finished = Table("finished", caption, [*keys, "finished"], rows, keys=2)

    failed = Counter((run.dataset, run.method, run.message) for run in results.failures)
    rows = [[d, m, number(n), text] for (d, m, text), n in failed.items()]
    caption = "Each failure, with its number of runs as “seeds”. failures.txt has the tracebacks."
    failures = Table("failures", caption, [*keys, "seeds", "message"], rows, keys=2)

    rows = [[r.dataset, r.method, number(r.seed), number(r.fold)] for r in results.timeouts]
    caption = "Each run that timed out."
    late = Table("timeouts", caption, [*keys, "seed", "fold"], rows, keys=2, detail=True)

    said = Counter((run.dataset, run.method, text) for run in results.runs for text in run.warnings)
    rows = [[d, m, number(n), text] for (d, m, text), n in said.most_common(_MAX_WARNINGS)]
    caption = f"The methods' warnings, up to {_MAX_WARNINGS}, and how many runs gave each."
    warned = Table("warnings", caption, [*keys, "runs", "warning"], rows, keys=2, detail=True)
    return [Section("Unfinished runs", [finished, failures, late]), Section("Warnings", [warned])]
