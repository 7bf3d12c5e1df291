"""A kind of question that mqsrun does not know either works, or is refused. It is never misread."""

from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
import pytest

from mqsrun.cli.show import EXPORTERS
from mqsrun.trees.inspection import accuracy_by_depth, importances
from mqsrun.trees.model_file import tree_to_json
from mqsrun.trees.pruning import Pruning, prune
from mqsrun.trees.questions import NO, YES
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree
from tests.trees.random_trees import CLASSES, SCHEMA


@dataclass(frozen=True)
class IsOdd:
    column: int

    n_branches = 2

    def branch(self, codes):
        return np.where(np.nan_to_num(codes) % 2 == 1, YES, NO)


X = np.column_stack([np.zeros((40, 2)), np.arange(40)])
ROWS = Sample(SCHEMA, CLASSES, X, np.arange(40) % 2)
TREE = Tree.from_splits(ROWS, lambda node, _: NodeSplit() if node else NodeSplit(IsOdd(2), (1, 2)))


def test_it_predicts_and_is_inspected():
    assert TREE.predict(X).tolist() == ROWS.y.tolist()
    assert accuracy_by_depth(TREE, X, ROWS.y).tolist() == [0.5, 1]
    assert importances(TREE) == {"colour": 0, "size": 0, "weight": 1}


@pytest.mark.parametrize("method", Pruning.__args__)
def test_pruning_keeps_it(method):
    assert prune(TREE, method, ROWS, ROWS).questions == (IsOdd(2), None, None)


@pytest.mark.parametrize("form", EXPORTERS)
def test_no_exporter_takes_it_until_it_has_words(form):
    with pytest.raises(AssertionError, match="IsOdd"):
        list(resolve_name(EXPORTERS[form])(TREE))


def test_no_model_file_takes_it_until_it_has_json():
    with pytest.raises(AssertionError, match="IsOdd"):
        tree_to_json(TREE)
