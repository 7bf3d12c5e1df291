"""Scores by the user's own metrics. They are stored, so that a report runs none of that code."""

from collections.abc import Sequence
from functools import cache

from mqsrun import progress
from mqsrun.study.estimators.modules import temporary_imports
from mqsrun.study.estimators.spec import MetricSpec
from mqsrun.study.results.loading import read_holdout, read_run
from mqsrun.study.results.records import Outline
from mqsrun.study.results.scoring import Scores, scores_of
from mqsrun.study.results.store import PlannedRun, Store


@temporary_imports()
def own_scores(
    specs: Sequence[MetricSpec], store: Store, outline: Outline, runs: Sequence[PlannedRun]
) -> dict[str, Scores]:
    if not specs:
        return {}
    metrics = [spec.build() for spec in specs]
    scores = {}
    holdout_of = cache(lambda split: read_holdout(store, split))
    positives = {info.name: info.positive for info in outline.datasets}
    for number, planned in enumerate(runs):
        progress.update(f"Scoring run {number:,} of {len(runs):,}")
        if record := store.run(planned.key):
            run = read_run(store, planned, record, holdout_of(planned.split))
            positive = positives[planned.dataset]
            scores[planned.scores_key(positive)] = scores_of(run.as_predictions(positive), metrics)
    return scores
