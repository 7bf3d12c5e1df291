name: pinned
description: Every learner, and an outside estimator
datasets:
  - zoo
  - lymp
  - {path: things.csv, target: kind, drop: [id], ordered: {size: [small, medium, large]}}
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 2
methods:
  - mqs
  - mqs-plus
  - c45
  - cart
  - evo-tree
  - acdt
  - id3
  - chaid
  - {name: pruned, method: cart, params: {prune: pessimistic}}
  - {name: stump, estimator: "stump:stump", params: {depth: 2}}
