# How well does each method fit its rows at each depth, and how fast? docs/experiments.md adds
# optimal-tree solvers to it.
name: depth
description: Four methods at each depth, by training accuracy, time and their own objective

vary: {depth: [2, 3, 4, 5]}
datasets: [bs, car, hv84, monk1, ttt]
split: {train: 100} # no holdout
seeds: 3
metrics: [train_accuracy, seconds, leaves, {detail: fitness, lower_is_better: true}]
control: cart

methods:
  - {name: cart, latex: '\textsc{Cart}', params: {max_depth: $depth}}
  - {name: id3, params: {max_depth: $depth}}
  - {name: mqs-plus, params: {max_depth: $depth}}
  # It has no limit on depth, so each of its runs is done once. Its objective is `fitness`.
  - evo-tree
