# How well does each method fit its rows at each depth, and how fast? docs/experiments.md adds
# optimal-tree solvers to it. If you copy this file, copy pruned.py with it.
name: depth
description: Five methods at each depth, by training accuracy, time and their own objective

vary: {depth: [2, 3, 4, 5]}
datasets: [bs, car, hv84, monk1, ttt]
split: {train: 100} # no holdout
seeds: 3
metrics: [train_accuracy, seconds, leaves, {detail: objective, lower_is_better: true}]
control: cart

methods:
  - {name: cart, latex: '\textsc{Cart}', params: {max_depth: $depth}}
  - {name: id3, params: {max_depth: $depth}}
  - {name: mqs-plus, params: {max_depth: $depth}}
  # These two state an objective. The second tries only some of the columns at each node.
  - {name: greedy, estimator: "pruned:PrunedTree", params: {max_depth: $depth, ccp_alpha: 0.005}}
  - {name: sampled, estimator: "pruned:PrunedTree", params: {max_depth: $depth, ccp_alpha: 0.005, max_features: sqrt}}
