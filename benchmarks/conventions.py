"""What each difference between the paper's text, its programs and mqsrun is worth.

Run `make reproduce`, then `python -m benchmarks.conventions results/paper`. It takes minutes.
"""

import math
import sys
from collections.abc import Callable, Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.published import mean_scores
from mqsrun import C45Classifier, CARTClassifier, MQSClassifier
from mqsrun.errors import InputError
from mqsrun.evaluation.metrics import ACCURACY, METRICS, NODES, QUALITY, Predictions
from mqsrun.replication.cells import as_in_paper
from mqsrun.report.notices import notices
from mqsrun.report.summary import Summary
from mqsrun.study.results import Run, load_results

# What differs, what is measured, and its value on each data set one way and the other.
Effect = tuple[str, str, pd.Series, pd.Series]


def scoring_effects(summary: Summary) -> Iterator[Effect]:
    """The same stored runs, scored as mqsrun does and as the paper does."""

    def each(method: str, score: Callable[[list[Run]], float]) -> pd.Series:
        return pd.Series({name: score(summary.runs(name, method)) for name in summary.datasets})

    def plain_accuracy(runs: list[Run]) -> float:
        return float(np.mean([np.equal(run.holdout.truth, run.predictions) for run in runs]))

    def equation_5(runs: list[Run]) -> float:
        metric = METRICS["mean_class_accuracy"]
        said = (Predictions(r.holdout.truth, r.predictions, r.holdout.classes) for r in runs)
        return float(np.mean(list(map(metric.score, said))))

    def printed_way(method: str, learner: str, measure: str) -> pd.Series:
        return each(method, lambda runs: as_in_paper(learner, runs)[measure])

    mqs, precision = each("mqs-published", plain_accuracy), QUALITY[1]
    yield "MQS: plain accuracy, equation 5", "accuracy", mqs, each("mqs-published", equation_5)
    distinct = printed_way("mqs-published", "mqs", "accuracy")
    yield "MQS: all rows, distinct rows", "accuracy", mqs, distinct
    yield "MQS: the solver's set, the authors'", "accuracy", summary.means(ACCURACY)["mqs"], mqs
    for change, method, measure, printed_name in [
        ("C4.5: all classes, learned classes", "c45", precision, "precision"),
        ("EVO-Tree: mean of runs, sum of runs", "evo-tree", precision, "precision"),
        ("EVO-Tree: nodes, leaves + 1", "evo-tree", NODES, "size"),
    ]:
        ours = summary.means(measure)[method]
        yield change, printed_name, ours, printed_way(method, method, printed_name)


def learning_effects() -> Iterator[Effect]:
    """New runs on the published split, with one thing changed."""

    def effects(change: str, one: pd.DataFrame, other: pd.DataFrame) -> Iterator[Effect]:
        return ((change, measure, one[measure], other[measure]) for measure in one)

    mqs = MQSClassifier(
        query_set="minimum", thresholds="never", duplicates="first", search_budget=None
    )
    first = mean_scores(mqs)
    with patch("mqsrun.learners.mqs.ordering.population_size", _authors_population):
        yield from effects("MQS: the text's population, the program's", first, mean_scores(mqs))
    majority = mean_scores(mqs.set_params(duplicates="majority"))
    yield from effects("MQS: first of equal rows, majority", first, majority)
    c45 = C45Classifier()
    gaps = mean_scores(c45, 1, _with_gaps)
    nominal, numeric = mean_scores(c45, 1), mean_scores(c45, 1, _as_numbers)
    yield from effects("C4.5: codes as names, as numbers", nominal, numeric)
    yield from effects("C4.5: ? as a value, as missing", nominal, gaps)
    unpruned, pruned = (mean_scores(CARTClassifier(encoding="codes", cv=cv)) for cv in (None, 10))
    yield from effects("CART: unpruned, cross-validated", unpruned, pruned)


def _as_numbers(column: pd.Series) -> pd.Series:
    return column.cat.codes


def _with_gaps(column: pd.Series) -> pd.Series:
    return column.where(column != "?").cat.remove_unused_categories()


def _authors_population(n_queries: int, tournament: int) -> int:
    return max(2 * n_queries * round(math.log(n_queries)), tournament)


def _line(change: str, measure: str, one: pd.Series, other: pd.Series) -> list[str]:
    form = ".1f" if measure in ("nodes", "size") else ".3f"
    most = (one - other).abs().idxmax()
    means = f"{one.mean():{form}}, {other.mean():{form}}"
    return [change, measure, means, f"{most}: {one[most]:{form}}, {other[most]:{form}}"]


def main(folder: str = "results/paper") -> None:
    summary = Summary(load_results(folder))
    if notices(summary) or summary.results.draw != "published":
        raise InputError(f"{folder}: needs a complete run of paper.yaml on the published split")
    effects = [*scoring_effects(summary), *learning_effects()]
    header = ["one way, the other", "measure", "means", "largest difference"]
    print(tabulate([_line(*effect) for effect in effects], header, "github"))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
