name: every-key
description: Every key that a config could have
datasets:
  - car
  - things.csv
  - name: declared
    path: things.csv
    target: kind
    drop: [id]
    nominal: [legs]
    numeric: [weight]
    ordered: {size: [small, medium, large]}
    missing: ["?"]
    header: true
    separator: ","
    decimal: "."
    sheet: null
split: {train: 50, tune: 25, holdout: 25, draw: once, stratify: true, seed: 3}
seeds: 2
coding: natural
alpha: 0.1
compare_with_paper: false
methods:
  - cart
  - "sklearn.naive_bayes:GaussianNB"
  - {name: fast, method: mqs, params: {solver: bitset}, queries: null}
  - {name: coded, estimator: "stump:stump", encoding: codes}
  - {name: binary, estimator: "stump:stump", encoding: one-hot}
  - {name: plain, estimator: "mqsrun:ID3Classifier", encoding: none}
