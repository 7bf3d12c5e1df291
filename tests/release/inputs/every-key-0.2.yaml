description: The keys that a config gained in release 0.2.0
datasets:
  - {name: grouped, path: things.csv, target: kind, groups: id, encoding: utf-8, format: csv, transpose: false, credit: Generated}
  - {name: folded, path: things.csv, target: kind, drop: [id], folds: size}
  - {name: held, path: tables/clean.csv, holdout: held.csv}
split: {folds: 3, stratify: true}
seeds: 4
time_limit: 60
control: tuned
digits: 2
metrics:
  - roc_auc
  - {name: jaccard, function: "sklearn.metrics:jaccard_score", params: {average: macro}, lower_is_better: false}
methods:
  - c45
  - {name: tuned, method: cart, search: {max_depth: [1, 2]}, search_metric: jaccard, search_folds: 2}
  - {name: swept, method: cart, sweep: {max_leaves: [2, 4]}}
