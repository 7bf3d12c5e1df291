"""Finding the runs stored by release 0.1.0 that would give another result today.

They are few, so they are picked out here: raising a learner's revision would repeat all its runs.
"""

from typing import Any

import numpy as np

from mqsrun.learners.base import TUNE_SHARE, TreeClassifier
from mqsrun.trees.sample import Sample

VERSION = "0.1.0"
# Since 0.2.0 a proof gets this share of the budget first, and may be given up at a wider gap.
_TRIAL_SHARE, _SAFE_GAP = 0.01, 4


def differs(learner: TreeClassifier, X: Any, y: Any, n_train: int, details: dict[str, Any]) -> bool:
    """The rows after the first `n_train` are the tune rows. `details` are those of the old fit."""
    train, tune, _ = learner._start(X, y, np.arange(len(y)) >= n_train)
    # Today a class's last row is kept for training, which leaves a drawn tune part smaller.
    if n_train == len(y) and len(tune) < int(len(y) * TUNE_SHARE):
        return True
    if "lower_bound" not in details:  # no query set was solved for
        return False
    return not details["optimal"] or bool(details["stopped_by"]) or _is_hard(learner, train)


def _is_hard(mqs: Any, train: Sample) -> bool:
    """Whether the candidates are capped, or a short trial leaves the proof out of reach."""
    from mqsrun.cover.bitset import BitsetSolver
    from mqsrun.cover.budget import Budget
    from mqsrun.cover.solve import solve_cover
    from mqsrun.learners.mqs.candidates import answers, choose_candidates, query_families
    from mqsrun.learners.mqs.distinct import distinct_rows

    rows = distinct_rows(train, mqs.duplicates)
    candidates, is_capped = choose_candidates(rows, query_families(rows, mqs.thresholds))
    if is_capped:
        return True
    budget = Budget(mqs.budget * _TRIAL_SHARE, None)
    trial = solve_cover(answers(candidates, rows.X), rows.y, BitsetSolver(), budget)
    return trial.gap > min(trial.lower_bound, _SAFE_GAP)
