"""A study's runs, grouped by data set and method. Only this module decides which of them count."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import HEIGHT, LEAVES, NODES, Metric, in_print
from mqsrun.evaluation.statistics import Analysis, analyse
from mqsrun.phrases import grouped, listed, on_which
from mqsrun.report.document import mention
from mqsrun.study.results import Results, Run
from mqsrun.study.results.records import column_of

Pair = tuple[str, str]  # a data set and a method

SIZES = (LEAVES, NODES, HEIGHT)


class Summary:
    """A method counts on a data set only if all its runs finished, so that means compare."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.datasets = {info.name: info for info in results.datasets}
        # A method that is given its query sets has had help, so it is not ranked.
        self.methods = {info.name: info for info in results.methods if not info.given_queries}
        # The page is about the metrics that the config lists, or else about the first.
        self.lead, *others = results.metrics
        self.chosen = [self.lead, *(m for m in others if m.name in results.chosen_metrics)]

        self.pairs = list(product(self.datasets, (info.name for info in results.methods)))
        # The number of runs that each method should have on a data set.
        self.planned = Counter[str]()
        for info in (info for level in results.levels for info in level.datasets):
            self.planned[info.name] += len(results.seeds) * info.folds
        self.finished = Counter((run.dataset, run.method) for run in results.runs)
        self.timed_out = {(run.dataset, run.method) for run in results.timeouts}
        self.done = results.table[results.table.status == "done"]
        rows = results.table.groupby(["dataset", "method"]).indices
        self._rows = {p: rows[p] for p in self.pairs if self.finished[p] == self.planned[p[0]]}
        # The runs that count, of the ranked methods.
        self.complete = {pair: self.runs(*pair) for pair in self._rows if pair[1] in self.methods}

        # Several sections ask for each of these.
        self._column = cache(lambda metric: results.table[column_of(metric)].to_numpy())
        self.means, self.analysis = cache(self._means), cache(self._analysis)

    def runs(self, dataset: str, method: str) -> list[Run]:
        """All planned runs, or none."""
        return [self.results.planned[row] for row in self._rows.get((dataset, method), [])]

    def scores(self, dataset: str, method: str, metric: Metric) -> np.ndarray:
        """Of those runs, with NaN where the metric has no value."""
        return self._column(metric)[self._rows.get((dataset, method), [])]

    def values(self, dataset: str, method: str, metric: Metric) -> np.ndarray:
        scores = self.scores(dataset, method, metric)
        return scores[~np.isnan(scores)]

    def _means(self, metric: Metric) -> pd.DataFrame:
        """Data sets by methods, with NaN for a gap. A method that has only gaps has no column."""
        values = {pair: self.values(*pair, metric) for pair in self.complete}
        means = {pair: own.mean() for pair, own in values.items() if own.size}
        rows = [[means.get((name, method)) for method in self.methods] for name in self.datasets]
        table = pd.DataFrame(rows, list(self.datasets), list(self.methods), dtype=float)
        return table.dropna(axis="columns", how="all")

    def _analysis(self, metric: Metric) -> Analysis:
        """A method that ran out of time gets the worst possible value, if it has the metric."""
        table, results = self.means(metric).reindex(columns=list(self.methods)), self.results
        scored = self.methods.keys() - self._lacking(metric)
        for dataset, method in self.timed_out:
            if method in scored:
                table.loc[dataset, method] = np.inf if metric.lower_is_better else -np.inf
        analysis = analyse(table, metric, results.alpha, results.control)
        return analysis if results.compare_with_paper else analysis.if_testable()

    def _lacking(self, metric: Metric) -> list[str]:
        """The methods whose runs never have the metric, as a forest has no size."""
        counts = self.done.groupby("method")[column_of(metric)].count()
        return [method for method in self.methods if counts.get(method) == 0]

    def is_redrawn(self, dataset: str) -> bool:
        """Whether each repetition is scored on other rows, which with no holdout it rarely is."""
        info = self.datasets[dataset]
        return info.is_redrawn and (info.has_holdout or bool(info.generator))

    def has_several_splits(self, dataset: str) -> bool:
        is_repeated = self.is_redrawn(dataset) and len(self.results.seeds) > 1
        return self.datasets[dataset].folds > 1 or is_repeated

    def named(self, method: str) -> str:
        """The method's name for a sentence that also goes into LaTeX."""
        return mention(method) if method in self.methods and self.methods[method].latex else method

    def without(self, metric: Metric) -> str:
        """A sentence that names the methods which never have the metric, if there are any."""
        names = listed(map(self.named, self._lacking(metric)))
        what = f"number of {metric.name}" if metric in (NODES, LEAVES) else in_print(metric.name)
        return names and f"There is no {what} for {names}."

    def positives(self, metric: str) -> str:
        """As in "“cancer” on a and b", or nothing if the metric depends on no positive class."""
        labels = {name: info.positives.get(metric) for name, info in self.datasets.items()}
        datasets = grouped((label, name) for name, label in labels.items() if label is not None)
        return "; ".join(f"“{label}” on {', '.join(names)}" for label, names in datasets.items())

    def where(self, runs: Mapping[Pair, int]) -> str:
        """The runs that were counted, as in "a on x and y (2 of 5 runs)"."""
        pairs = []
        for (dataset, method), count in runs.items():
            planned = self.planned[dataset]
            share = f" ({count} of {planned} runs)" if count < planned else ""
            pairs.append((method, dataset + share))
        return on_which(pairs)

    def shortfall(self, datasets: Collection[str], method: str) -> str:
        """How many of its runs on these data sets finished, as in "7 of 10", if any timed out."""
        if not any((dataset, method) in self.timed_out for dataset in datasets):
            return ""
        finished = sum(self.finished[dataset, method] for dataset in datasets)
        return f"{finished:,} of {sum(self.planned[dataset] for dataset in datasets):,}"
