# Many small fits, so that most of the time is the runner's own. joblib_loop.py does the same work.
datasets: [bs, bcw, car, derm, hv84, lymp, monk1, soy-l, ttt, zoo]
split: {folds: 10}
seeds: 10
metrics: [roc_auc]
methods:
  - {name: tree, estimator: "sklearn.tree:DecisionTreeClassifier"}
  - {name: shallow, estimator: "sklearn.tree:DecisionTreeClassifier", params: {max_depth: 3}}
  - {name: bayes, estimator: "sklearn.naive_bayes:BernoulliNB"}
