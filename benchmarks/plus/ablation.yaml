name: plus-ablation
description: "mqs-plus without each of its ingredients, on the splits of resampled.yaml"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
seeds: 30

methods:
  - mqs-plus
  - {name: one-set, method: mqs-plus, params: {query_sets: 1}}
  - {name: random-sets, estimator: "variants:RandomSets"}
  - {name: spare-queries, estimator: "variants:SpareQueries"}
  - {name: fixed-penalty, estimator: "variants:FixedPenalty"}
  - {name: no-blends, method: mqs-plus, params: {blends: 0}}
  - {name: no-vote, estimator: "variants:NoVote"}
  - {name: forest-vote, estimator: "variants:ForestVote"}
