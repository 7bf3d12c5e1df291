"""A study's runs, grouped by data set and method. Only this module decides which of them count."""

from collections.abc import Iterator, Mapping
from functools import cache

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
_PAIR = ["dataset", "method"]


class Summary:
    """A method counts on a data set only if all its runs finished, so that means compare."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.datasets = {dataset.name: dataset for dataset in results.datasets}
        # A method that is given its query sets has had help, so it is not ranked.
        self.methods = [method.name for method in results.methods if not method.given_queries]
        table = results.table
        self.timed_out = set(table[table.status == "timed out"].groupby(_PAIR).groups)
        self.done = table[table.status == "done"]
        self._rows = {
            pair: self.done.index.to_numpy()[rows]
            for pair, rows in self.done.groupby(_PAIR).indices.items()
        }
        # Several sections ask for each of these.
        self._column = cache(self._scores_of_all)
        self.means = cache(self._means)
        self.analysis = cache(self._analysis)

    @property
    def lead(self) -> Metric:
        """The metric of the first finding, the results table and the box plots."""
        return self.results.metrics[0]

    @property
    def chosen(self) -> list[Metric]:
        """The metrics that the page leads with: those that the config lists, or else the first."""
        names = {self.lead.name, *self.results.chosen_metrics}
        return [metric for metric in self.results.metrics if metric.name in names]

    def named(self, method: str) -> str:
        """The method's name for a sentence that also goes into LaTeX."""
        has_latex = any(info.latex for info in self.results.methods if info.name == method)
        return mention(method) if has_latex else method

    def without(self, metric: Metric) -> Iterator[str]:
        """A sentence that names the methods whose runs never have the metric."""
        if names := listed(self.named(m) for m in self.methods if self._never_has(m, metric)):
            what = (
                f"number of {metric.name}" if metric in (NODES, LEAVES) else in_print(metric.name)
            )
            yield (
                f"No {what} is stated by {names}."
                if metric in SIZES
                else f"There is no {what} for {names}."
            )

    def planned(self, dataset: str) -> int:
        """The number of runs that each method should have on the data set."""
        return len(self.results.seeds) * self.datasets[dataset].folds

    def is_redrawn(self, dataset: str) -> bool:
        """Whether each repetition is scored on other rows, which with no holdout it rarely is."""
        info = self.datasets[dataset]
        return info.is_redrawn and (info.has_holdout or bool(info.generator))

    def has_several_splits(self, dataset: str) -> bool:
        is_repeated = self.is_redrawn(dataset) and len(self.results.seeds) > 1
        return self.datasets[dataset].folds > 1 or is_repeated

    def finished(self, dataset: str, method: str) -> int:
        return len(self._rows.get((dataset, method), ()))

    def runs(self, dataset: str, method: str) -> list[Run]:
        """All planned runs, or none."""
        return [self.results.planned[row] for row in self._counted_rows(dataset, method)]

    def scores(self, dataset: str, method: str, metric: Metric) -> np.ndarray:
        """Of those runs, with NaN where the metric has no value."""
        return self._column(metric)[self._counted_rows(dataset, method)]

    def values(self, dataset: str, method: str, metric: Metric) -> np.ndarray:
        scores = self.scores(dataset, method, metric)
        return scores[~np.isnan(scores)]

    def _counted_rows(self, dataset: str, method: str) -> np.ndarray:
        is_whole = self.finished(dataset, method) == self.planned(dataset)
        return self._rows[dataset, method] if is_whole else np.arange(0)

    def _scores_of_all(self, metric: Metric) -> np.ndarray:
        return self.results.table[column_of(metric)].to_numpy()

    def positives(self, metric: str) -> str:
        """As in "“cancer” on a and b", or nothing if the metric depends on no positive class."""
        labels = {name: info.positives.get(metric) for name, info in self.datasets.items()}
        datasets = grouped((label, name) for name, label in labels.items() if label is not None)
        return "; ".join(f"“{label}” on {', '.join(names)}" for label, names in datasets.items())

    def where(self, runs: Mapping[Pair, int]) -> str:
        """The runs that were counted, as in "a on x and y (2 of 5 runs)"."""
        pairs = []
        for (dataset, method), count in runs.items():
            planned = self.planned(dataset)
            share = f" ({count} of {planned} runs)" if count < planned else ""
            pairs.append((method, dataset + share))
        return on_which(pairs)

    def progress(self, dataset: str, method: str) -> str:
        return f"{self.finished(dataset, method):,} of {self.planned(dataset):,}"

    def complete(self) -> Iterator[tuple[str, str, list[Run]]]:
        """Each data set and ranked method that counts, with its runs."""
        for dataset in self.datasets:
            for method in self.methods:
                if runs := self.runs(dataset, method):
                    yield dataset, method, runs

    def _means(self, metric: Metric) -> pd.DataFrame:
        """Data sets by methods, with NaN for a gap. A method that has only gaps has no column."""
        means = [
            [
                values.mean() if (values := self.values(dataset, method, metric)).size else np.nan
                for method in self.methods
            ]
            for dataset in self.datasets
        ]
        table = pd.DataFrame(means, index=list(self.datasets), columns=self.methods, dtype=float)
        return table.dropna(axis="columns", how="all")

    def ranked_means(self, metric: Metric) -> pd.DataFrame:
        """The means, with the worst possible value where a method ran out of time."""
        table = self.means(metric).reindex(columns=self.methods)
        for method in self.methods:
            late = [dataset for dataset in self.datasets if (dataset, method) in self.timed_out]
            if late and not self._never_has(method, metric):
                table.loc[late, method] = np.inf if metric.lower_is_better else -np.inf
        return table

    def _never_has(self, method: str, metric: Metric) -> bool:
        """A forest has no size, for example, and a time-out must not give it a rank for size."""
        scores = self.done[column_of(metric)][self.done.method == method]
        return not scores.empty and scores.isna().all()

    def _analysis(self, metric: Metric) -> Analysis:
        means, results = self.ranked_means(metric), self.results
        analysis = analyse(means, metric, results.alpha, results.control)
        return analysis if results.compare_with_paper else analysis.if_testable()
