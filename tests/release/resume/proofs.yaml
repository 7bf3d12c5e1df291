description: Proofs that are given up, capped candidates, and an easy proof beside them
datasets: [monk1, {path: noise.csv}, {path: wide.csv}, {path: wide-easy.csv}]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 1
methods:
  - {name: mqs, params: {restarts: 1, iterations_per_query: 20, budget: 0.5}}
