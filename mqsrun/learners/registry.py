"""The learners by the names that configs and the command line use."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from mqsrun.errors import spelled

if TYPE_CHECKING:
    from mqsrun.learners.base import TreeClassifier


class Method(NamedTuple):
    module: str
    estimator: str
    summary: str


METHODS = {
    "mqs": Method("mqs.classifier", "MQSClassifier", "a minimum query set, ordered by evolution"),
    "mqs-plus": Method(
        "mqs_plus.classifier",
        "MQSPlusClassifier",
        "one small tree, distilled from an ensemble",
    ),
    "c45": Method("c45", "C45Classifier", "C4.5, as Weka's J48"),
    "cart": Method("cart", "CARTClassifier", "scikit-learn's CART"),
    "evo-tree": Method("evo_tree", "EvoTreeClassifier", "trees bred by a genetic algorithm"),
    "acdt": Method("acdt", "ACDTClassifier", "trees built by an ant colony"),
    "id3": Method("id3", "ID3Classifier", "ID3 by gain, gain ratio or False-Positives"),
    "chaid": Method("chaid", "CHAIDClassifier", "chi-square splits on merged categories"),
}


def learner_class(name: str) -> "type[TreeClassifier]":
    """Import only the learner that is asked for, as each brings its own heavy libraries."""
    method = METHODS[spelled("method", name, METHODS)]
    return getattr(import_module(f"mqsrun.learners.{method.module}"), method.estimator)
