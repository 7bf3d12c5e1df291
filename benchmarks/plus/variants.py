"""mqs-plus with one part taken out or replaced, for the ablation."""

from dataclasses import replace

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.binning import row_numbers
from mqsrun.learners.mqs_plus.classifier import MQSPlusClassifier
from mqsrun.learners.mqs_plus.pruning import prune
from mqsrun.learners.mqs_plus.search import TreeSearch


class FixedPenalty(MQSPlusClassifier):
    """The leaf penalty does not follow the teacher's errors."""

    def _penalty(self, teacher_loss, data):
        return self.leaf_penalty


class GreedyGrowth(TreeSearch):
    def run(self, rng):
        n_columns, n_rows = self.data.bins.shape
        rows, columns = row_numbers(n_rows), np.ones((1, n_columns), dtype=bool)
        tree = kernels.grow_greedy(self.data, rows, n_rows, n_rows**2, self.penalty, columns)
        return prune(tree, self.penalty, self.max_leaves)[0]


class NoSearch(MQSPlusClassifier):
    """One greedy tree is grown in full, and then pruned to the limit on leaves."""

    _search = GreedyGrowth


class MinimalSets(MQSPlusClassifier):
    """Each tree of the teacher is grown again, on a minimal query set from among its queries."""

    def _teacher(self, real, groups, class_weight, n_trees, rng):
        teacher, trees = super()._teacher(real, groups, class_weight, n_trees, rng), []
        for tree, unseen in zip(teacher.trees, teacher.unseen, strict=True):
            queries = tree[tree[:, kernels.COLUMN] != kernels.LEAF, : kernels.QUERY_END]
            bins, y = real.bins[:, ~unseen], real.y[~unseen]
            answers = np.array([np.isin(bins[q[0]], kernels.yes_bins(q)) for q in queries])
            needed = _needed(answers, y, rng)
            trees.append(_greedy_tree(queries[needed], answers[needed], y))
        return replace(teacher, trees=trees)


def _needed(answers, y, rng):
    """Drop queries, the deepest first, as long as the others separate the classes as well."""
    # A row's answers are hashed as a sum of random words, so a query is simply subtracted.
    words = answers * rng.integers(2**64, size=(len(answers), 1), dtype=np.uint64)

    def clashes(hashes):
        return len(np.unique(hashes + y)) - len(np.unique(hashes))

    hashes, needed = words.sum(axis=0), np.ones(len(words), dtype=bool)
    unavoidable = clashes(hashes)
    for query in reversed(range(len(words))):
        if clashes(hashes - words[query]) <= unavoidable:
            hashes, needed[query] = hashes - words[query], False
    return needed


def _greedy_tree(queries, answers, y):
    """scikit-learn's tree on the answers, in the kernels' form."""
    model = DecisionTreeClassifier(random_state=0).fit(answers.T, y)
    grown = model.tree_
    tree = np.zeros((grown.node_count, kernels.N_FIELDS), dtype=np.int64)
    tree[:, : kernels.QUERY_END] = queries[grown.feature.clip(0)]
    tree[grown.feature < 0, kernels.COLUMN] = kernels.LEAF
    tree[:, kernels.YES_CHILD] = grown.children_right
    tree[:, kernels.NO_CHILD] = grown.children_left
    tree[:, kernels.LABEL] = model.classes_[grown.value[:, 0].argmax(axis=1)]
    return tree
