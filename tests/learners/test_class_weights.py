import numpy as np
import pytest
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

from mqsrun import C45Classifier, CARTClassifier, InputError
from mqsrun.trees.pruning import Pruning


def rare_class(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(30, size=(n_rows, 3))
    return X, (rng.random(n_rows) < np.where(X[:, 0] > 19, 0.3, 0.01)).astype(int)


@pytest.mark.parametrize("weights", ["balanced", {1: 7}, {0: 0.3, 1: 1.1}])
def test_cart_weighs_as_scikit_learn(weights):
    X, y = rare_class(1000)
    ours = CARTClassifier(class_weight=weights, max_depth=3, random_state=0).fit(X, y)
    theirs = DecisionTreeClassifier(class_weight=weights, max_depth=3, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    np.testing.assert_allclose(ours.tree_.row_counts[0], np.bincount(y))


@pytest.mark.parametrize("prune", Pruning.__args__)
@pytest.mark.parametrize("learner", [CARTClassifier, C45Classifier])
def test_pruning_keeps_the_split_that_only_the_weights_justify(learner, prune):
    def recall(weights):
        model = learner(class_weight=weights, min_samples_leaf=60, prune=prune, random_state=0)
        X, y = rare_class(1000, seed=1)
        return recall_score(y, model.fit(*rare_class(1000)).predict(X))

    assert recall(None) < 0.3
    assert recall("balanced") > 0.8


@pytest.mark.parametrize(
    ("classes", "key"),
    [
        ((0, 1), "1"),
        (("0", "1"), 1),
        (("0.0", "1.0"), 1),
        (("false", "true"), True),
        (("1", "1.0"), "1.0"),
    ],
)
def test_a_key_is_a_class_as_text_or_as_a_number(classes, key):
    y = [classes[0]] * 3 + [classes[1]]
    model = CARTClassifier(class_weight={key: 9}).fit([[0]] * 4, y)
    assert model.predict_proba([[0]])[0] == pytest.approx([0.25, 0.75])


def test_an_unknown_key_is_refused_unless_every_class_has_a_weight():
    X, y = [[0]] * 3, ["no", "no", "yes"]
    with pytest.raises(InputError, match="unknown class 'yess'; did you mean 'yes'"):
        CARTClassifier(class_weight={"yess": 3}).fit(X, y)
    model = CARTClassifier(class_weight={"no": 1, "yes": 3, "maybe": 5}).fit(X, y)
    assert model.predict([[0]]).tolist() == ["yes"]
