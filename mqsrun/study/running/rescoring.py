"""The scores that no worker gave: those of earlier runs, and those by the user's functions."""

from collections.abc import Iterator, Sequence
from functools import cache

from mqsrun import progress
from mqsrun.evaluation.metrics import Predictions
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.estimators.spec import MetricSpec
from mqsrun.study.results.loading import read_holdout, read_run
from mqsrun.study.results.records import Outline
from mqsrun.study.results.scoring import scores_of, up_to_date
from mqsrun.study.results.store import PlannedRun, RunRecord, Store


def update_kept_scores(store: Store) -> None:
    """Earlier runs lack a metric that was added since. No report then has to compute it."""
    metrics = Outline.from_json(store.outline()).metrics

    def changed() -> Iterator[tuple[str, RunRecord]]:
        for planned, record, predictions in _finished(store):
            scores = up_to_date(record.get("scores", {}), predictions, metrics)
            if scores != record.get("scores"):
                record["scores"] = scores
                yield planned.key, record

    store.replace_records(changed())


@temporary_imports()
def store_own_scores(specs: Sequence[MetricSpec], store: Store) -> None:
    """Scores by the user's functions are stored, so that `mqsrun report` needs no user's code."""
    if not specs:
        return
    for function in filter(None, (spec.function for spec in specs)):
        function.check_compiled_files()
    metrics = [spec.build() for spec in specs]
    scores = {
        planned.scores_key(predictions.positive): scores_of(predictions, metrics)
        for planned, _, predictions in _finished(store)
    }
    store.add_own_scores(scores)


def _finished(store: Store) -> Iterator[tuple[PlannedRun, RunRecord, Predictions]]:
    runs = store.planned_runs()
    holdout_of = cache(lambda split: read_holdout(store, split))
    positives = {info["name"]: info["positive"] for info in store.outline()["datasets"]}
    for number, planned in enumerate(runs):
        progress.update(f"Scoring run {number:,} of {len(runs):,}")
        if record := store.run(planned.key):
            run = read_run(store, planned, record, holdout_of(planned.split))
            yield planned, record, run.as_predictions(positives[planned.dataset])
