"""The learner of depth.yaml that states its own objective."""

from sklearn.tree import DecisionTreeClassifier


class PrunedTree(DecisionTreeClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        tree = self.tree_
        is_leaf = tree.children_left < 0
        impurity = tree.impurity[is_leaf] @ tree.n_node_samples[is_leaf] / len(y)
        # What cost-complexity pruning minimises.
        self.details_ = {"objective": impurity + self.ccp_alpha * is_leaf.sum()}
        return self
