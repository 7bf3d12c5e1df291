# The paper says that the minimality of the query set "is crucial", and shows no data on it.
# Here only the set differs: the paper's genetic algorithm orders each one, with no limit on work.
name: minimality
description: "MQS with a minimum query set and with larger ones, on 10 fresh splits"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 10

methods:
  - name: minimum
    method: mqs
    params: &mqs {query_set: minimum, solver: bitset, thresholds: never, search_budget: null}
  - {name: greedy, method: mqs, params: {<<: *mqs, query_set: greedy}}
  - {name: minimum-plus-10, method: mqs, params: {<<: *mqs, extra_queries: 10}}
  - {name: all-queries, method: mqs, params: {<<: *mqs, query_set: all}}
