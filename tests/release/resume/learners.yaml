description: Every learner, with a tune part
datasets: [zoo, lymp]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 1
methods:
  - {name: mqs, params: {restarts: 2}}
  - {name: bitset, method: mqs, params: {restarts: 2, solver: bitset}}
  - {name: drawn, method: mqs, params: {restarts: 2, draw_set: true}}
  - mqs-plus
  - c45
  - cart
  - evo-tree
  - acdt
  - id3
  - chaid
  - {name: pessimistic, method: cart, params: {prune: pessimistic}}
  - {name: reduced, method: id3, params: {prune: reduced-error}}
  - {name: shallow, estimator: "shallow:shallow"}
