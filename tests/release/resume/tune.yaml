description: Learners that draw their own tune part, which can take all the rows of a rare class
datasets: [soy-l, zoo, monk1]
split: {train: 70, tune: 0, holdout: 30, draw: per-seed}
seeds: 3
methods:
  - {name: reduced, method: cart, params: {prune: reduced-error}}
  - {name: mqs, params: {restarts: 1, iterations_per_query: 20, budget: 0.5}}
  - cart
