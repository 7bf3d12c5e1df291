from sklearn.tree import DecisionTreeClassifier


def shallow(depth=2):
    return DecisionTreeClassifier(max_depth=depth)
