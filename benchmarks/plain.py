"""The plain scripts that the commands replace: `python plain.py NAME`, in the folder of the tables.

Each imports only what it needs, as a script of its own would.
"""

import pickle
import sys
from itertools import combinations
from pathlib import Path


def _table():
    import pandas as pd

    X = pd.read_csv("table.csv")
    y = X.pop("outcome")
    return pd.get_dummies(X), y


def tree() -> None:
    from sklearn.tree import DecisionTreeClassifier

    fitted = DecisionTreeClassifier(random_state=0).fit(*_table())
    Path("whole.pickle").write_bytes(pickle.dumps(fitted))


def small_tree() -> None:
    from sklearn.model_selection import cross_validate
    from sklearn.tree import DecisionTreeClassifier, export_text

    X, y = _table()
    y, small = y == "yes", DecisionTreeClassifier(max_leaf_nodes=16, random_state=0)
    print(cross_validate(small, X, y, scoring=["roc_auc", "accuracy", "neg_brier_score"]))
    print(export_text(small.fit(X, y), feature_names=X.columns))
    Path("small.pickle").write_bytes(pickle.dumps(small))


def predict() -> None:
    import pandas as pd

    fitted, table = pickle.loads(Path("small.pickle").read_bytes()), pd.read_csv("table.csv")
    X = pd.get_dummies(table).reindex(columns=fitted.feature_names_in_, fill_value=False)
    table.assign(prediction=fitted.predict(X)).to_csv(sys.stdout, index=False)


def show() -> None:
    from sklearn.tree import export_text

    fitted = pickle.loads(Path("whole.pickle").read_bytes())
    print(export_text(fitted, feature_names=fitted.feature_names_in_, max_depth=1000))


def queries() -> None:
    """Greedy, for two classes: the query that separates most pairs left, of 32 for each column."""
    import numpy as np
    from scipy.sparse import csr_array

    X, y = _table()
    cuts = [(x, np.unique(np.nanquantile(x, np.arange(32) / 32))) for x in X.to_numpy(float).T]
    says_yes = np.hstack([x[:, None] > values for x, values in cuts]).astype(np.float32)
    y, group, size = (y == y[0]).to_numpy(), np.zeros(len(y), dtype=int), 0
    while len(y):
        shape = 2 * group.max() + 2, len(y)
        members = csr_array((np.ones(len(y), "f4"), (2 * group + y, np.arange(len(y)))), shape)
        yes = members @ says_yes
        no = members.sum(axis=1)[:, None] - yes
        gains = (yes[0::2] * no[1::2] + yes[1::2] * no[0::2]).sum(axis=0)
        if not gains.any():
            break
        group = np.unique(2 * group + says_yes[:, gains.argmax()], return_inverse=True)[1]
        mixed = (np.bincount(group, y) % np.bincount(group) > 0)[group]
        says_yes, y, group, size = says_yes[mixed], y[mixed], group[mixed], size + 1
    print("size", size)


def panel() -> None:
    """Greedy. A sample with a missing call stays in the group of every genotype."""
    import numpy as np
    import pandas as pd

    calls = pd.read_csv("markers.csv", index_col="sample", na_values="?").fillna(3).to_numpy(int)
    rows, group, size = np.arange(len(calls)), np.zeros(len(calls), dtype=int), 0
    while len(rows):
        cells, length = 4 * group + calls[rows].T, 4 * group.max() + 4
        counts = np.array([np.bincount(each, minlength=length) for each in cells])
        zero, one, two = (counts[:, state::4] for state in range(3))
        gains = (zero * (one + two) + one * two).sum(axis=1)
        if not gains.any():
            break
        best = calls[rows, gains.argmax(), None]
        kept, state = np.nonzero((best == np.arange(3)) | (best == 3))
        _, group, sizes = np.unique(
            3 * group[kept] + state, return_inverse=True, return_counts=True
        )
        rows, group, size = rows[kept][sizes[group] > 1], group[sizes[group] > 1], size + 1
    print("size", size)


def identify() -> None:
    """The mismatches of all pairs are one product of matrices."""
    import numpy as np
    import pandas as pd

    profiles, samples = (
        pd.read_csv(name, index_col=0, na_values="?") for name in ("profiles.csv", "samples.csv")
    )
    has = np.hstack([samples == state for state in range(3)]).astype("f4")
    lacks = np.hstack([profiles.notna() & (profiles != state) for state in range(3)]).astype("f4")
    mismatches = has @ lacks.T
    best = {"best": profiles.index[mismatches.argmin(axis=1)], "mismatches": mismatches.min(axis=1)}
    pd.DataFrame(best, samples.index).to_csv(sys.stdout)


def compare() -> None:
    import pandas as pd
    from scipy.stats import friedmanchisquare, wilcoxon

    scores = pd.read_csv("scores.csv", index_col=0)
    print(scores.rank(axis=1, ascending=False).mean(), friedmanchisquare(*scores.to_numpy().T))
    pairs = {(a, b): wilcoxon(scores[a], scores[b]).pvalue for a, b in combinations(scores, 2)}
    p = pd.Series(pairs).sort_values()
    print((p * range(len(p), 0, -1)).cummax().clip(upper=1))  # Holm's correction


def experiment() -> None:
    import pandas as pd
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
    from sklearn.tree import DecisionTreeClassifier

    (X, y), folds = _table(), RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    X, y = X.to_numpy(float), pd.factorize(y)[0]
    scoring = ["accuracy", "precision_macro", "recall_macro", "f1_macro"]
    for depth in 3, 6:
        learner = DecisionTreeClassifier(max_depth=depth)
        scores = cross_validate(learner, X, y, cv=folds, scoring=scoring)
        pd.DataFrame(scores).assign(method=f"depth {depth}").to_csv(f"runs{depth}.csv", index=False)
    report()


def report() -> None:
    """Join the files of runs, and write a table in three formats and a figure."""
    import pandas as pd
    from matplotlib.figure import Figure

    runs = pd.concat(map(pd.read_csv, ["runs3.csv", "runs6.csv"]))
    table = runs.groupby("method").agg(["mean", "std"])
    table.to_csv("results.csv")
    table.to_html("results.html")
    table.to_latex("results.tex")
    figure = Figure()
    runs.boxplot("test_accuracy", by="method", ax=figure.subplots())
    figure.savefig("accuracy.pdf")
    figure.savefig("accuracy.svg")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
