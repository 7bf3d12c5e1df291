# Copy this file to start a study of your own. Only `datasets` and `methods` are required.
name: quick # the results go to results/quick/
description: A few seconds on shipped data; the example to copy

datasets:
  # By name; `mqsrun list` shows them all.
  - bs
  - car
  - monk1
  - ttt
  - zoo
  # Or a CSV, TSV, ARFF or xlsx file beside this one. By default the last column is the target.
  # - {name: churn, path: churn.csv, target: left, drop: [customer]}

split:
  train: 40 # per cent; MQS and ACDT grow on train and steer by tune,
  tune: 30 # and the other methods learn from both
  holdout: 30 # every method is scored on these rows, which none has seen
  draw: per-seed # or `once`: one split for all the seeds
  stratify: false

seeds: 5

methods:
  # By name, with the defaults.
  - c45
  - cart
  # With parameters. Add `method: mqs` to give it a name of your own.
  - {name: mqs, params: {solver: bitset}}
  # Any scikit-learn classifier, installed or in a file beside this one.
  # - {name: forest, estimator: "sklearn.ensemble:RandomForestClassifier", params: {n_estimators: 50}}
  # - {name: mine, estimator: "my_learner:MyClassifier"}
