"""A study's runs, scored and grouped. Only this module decides which of them count."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mqsrun.evaluation.metrics import HEIGHT, NODES, TIME, Metric, quality
from mqsrun.phrases import counted
from mqsrun.report.wording import on_which
from mqsrun.study.results import Results, Run

Pair = tuple[str, str]  # a data set and a method


@dataclass(frozen=True)
class Summary:
    """A pair counts only if every seed finished, so that all means are over the same seeds."""

    results: Results
    methods: list[str]  # those that are ranked and shown in the main tables
    scores: Mapping[Pair, list[dict[str, float]]]  # of every finished run, by measure
    finished: Mapping[Pair, list[Run]]

    @property
    def datasets(self) -> list[str]:
        return [dataset.name for dataset in self.results.datasets]

    def runs(self, dataset: str, method: str) -> list[Run]:
        """A run for every seed, or none."""
        runs = self.finished.get((dataset, method), [])
        return runs if len(runs) == len(self.results.seeds) else []

    def complete(self) -> Iterator[tuple[str, str, list[Run]]]:
        """Each data set and competing method that counts, with its runs."""
        for dataset in self.datasets:
            for method in self.methods:
                if runs := self.runs(dataset, method):
                    yield dataset, method, runs

    def values(self, dataset: str, method: str, measure: Metric) -> np.ndarray:
        """A value for every seed, or none."""
        scores = self.scores[dataset, method] if self.runs(dataset, method) else []
        is_measured = all(measure.name in score for score in scores)
        return np.array([score[measure.name] for score in scores] if is_measured else [])

    def means(self, measure: Metric) -> pd.DataFrame:
        """Data sets by methods, with NaN for a gap. A method that has only gaps has no column."""
        means = [
            [
                values.mean() if (values := self.values(dataset, method, measure)).size else np.nan
                for method in self.methods
            ]
            for dataset in self.datasets
        ]
        table = pd.DataFrame(means, index=self.datasets, columns=self.methods, dtype=float)
        return table.dropna(axis="columns", how="all")

    @property
    def notices(self) -> list[str]:
        """What the study left out or replaced, and then what this summary leaves out."""
        results = self.results
        notices = list(results.notices)
        planned = len(results.datasets) * len(results.methods) * len(results.seeds)
        if failed := len(results.failures):
            first = results.failures[0]
            notices.append(
                f"{failed:,} of {counted(planned, 'run')} failed. The first was {first.method} on "
                f"{first.dataset}: {first.message}"
            )
        if waiting := planned - len(results.runs) - failed:
            notices.append(
                f"The study is unfinished, with {waiting:,} of {counted(planned, 'run')} still to "
                "do. Run the same command again to finish it."
            )
        gaps = {
            method.name: [name for name in self.datasets if not self.runs(name, method.name)]
            for method in results.methods
        }
        if where := on_which(gaps):
            notices.append(
                f"Left out of the tables and tests, as not every seed finished: {where}."
            )
        return notices


def summarise(results: Results, unranked: Container[str] = ()) -> Summary:
    scores, finished = defaultdict(list), defaultdict(list)
    for run in results.runs:
        scores[run.dataset, run.method].append(_score(run))
        finished[run.dataset, run.method].append(run)
    methods = [method.name for method in results.methods if method.name not in unranked]
    return Summary(results, methods, dict(scores), dict(finished))


def _score(run: Run) -> dict[str, float]:
    scores = quality(Counter(zip(run.holdout.truth, run.predictions, strict=True)))
    scores[TIME.name] = run.seconds + (run.details.get("solver_seconds") or 0)
    if run.nodes is not None and run.height is not None:
        scores |= {NODES.name: run.nodes, HEIGHT.name: run.height}
    return scores
