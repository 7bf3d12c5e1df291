"""What a researcher would write in place of a study: a joblib loop over `cross_validate`.

Its arguments are "plain" or "tuned", the number of seeds, and files with a one-hot `X` and a coded
`y`. One scorer gives all five metrics from one prediction, which is quicker than five scorers given
by name. The tuned loop finds ROC AUC by `roc_curve`, and skips scikit-learn's optional checks.
"""

import sys
import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.metrics import (
    accuracy_score,
    precision_recall_fscore_support,
    roc_auc_score,
    roc_curve,
)
from sklearn.model_selection import KFold, cross_validate
from sklearn.naive_bayes import BernoulliNB
from sklearn.tree import DecisionTreeClassifier


def quick_area(is_positive: np.ndarray, scores: np.ndarray) -> float:
    false_rates, true_rates, _ = roc_curve(is_positive, scores, pos_label=True)
    return np.trapezoid(true_rates, false_rates)


def score(model, X: np.ndarray, y: np.ndarray, area) -> dict[str, float]:
    predicted, probabilities = model.predict(X), model.predict_proba(X)
    precision, recall, f1, _ = precision_recall_fscore_support(
        y, predicted, average="macro", zero_division=0
    )
    # "roc_auc_ovr" refuses a fold that lacks a class. Two classes have the same area.
    columns = [1] if len(model.classes_) == 2 else np.flatnonzero(np.isin(model.classes_, y))
    areas = [area(y == model.classes_[n], probabilities[:, n]) for n in columns]
    return {
        "accuracy": accuracy_score(y, predicted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "roc_auc": np.mean(areas),
    }


def validate(model, X: np.ndarray, y: np.ndarray, seed: int, is_tuned: bool) -> np.ndarray:
    folds = KFold(10, shuffle=True, random_state=seed)
    scorer = partial(score, area=quick_area if is_tuned else roc_auc_score)
    checks = config_context(assume_finite=is_tuned, skip_parameter_validation=is_tuned)
    with checks, warnings.catch_warnings(action="ignore"):  # of folds that lack a class
        scores = cross_validate(model, X, y, cv=folds, scoring=scorer, error_score="raise")
    return scores["test_roc_auc"]


def main(is_tuned: bool, seeds: int, paths: list[str]) -> None:
    tables = [dict(np.load(path)) for path in paths]
    areas = Parallel(n_jobs=2)(
        delayed(validate)(model, table["X"], table["y"], seed, is_tuned)
        for table in tables
        for seed in range(seeds)
        for model in (
            DecisionTreeClassifier(random_state=seed),
            DecisionTreeClassifier(max_depth=3, random_state=seed),
            BernoulliNB(),
        )
    )
    print(np.size(areas), np.nanmean(areas))


if __name__ == "__main__":
    main(sys.argv[1] == "tuned", int(sys.argv[2]), sys.argv[3:])
