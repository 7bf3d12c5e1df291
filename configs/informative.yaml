# `resampled` makes the same comparison on the paper's data. These are the data sets of wide.yaml
# that have only categories; `mqsrun fetch informative` gets them.
name: informative
description: "MQS with the solver's minimum set and with the most informative one, on other data"

datasets: [kr.vs.kp, nursery, soybean, splice]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 30

methods:
  - {name: mqs, params: {query_set: minimum, solver: bitset}}
  - {name: mqs-informative, method: mqs, params: {query_set: informative, solver: bitset}}
