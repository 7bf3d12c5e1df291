# With one seed, all variants of a learner make the same random choices, so they prune the same tree.
# The exception: for cost-complexity, reduced-error and critical-value pruning, which judge by the
# tune rows, CART grows on train alone.
name: pruning
description: What six pruning methods do to the size and accuracy of MQS and CART

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 10

methods:
  - {name: mqs, params: &mqs {query_set: minimum, solver: bitset, thresholds: continuous}}
  - {name: mqs-cost-complexity, method: mqs, params: {<<: *mqs, prune: cost-complexity}}
  - {name: mqs-reduced-error, method: mqs, params: {<<: *mqs, prune: reduced-error}}
  - {name: mqs-pessimistic, method: mqs, params: {<<: *mqs, prune: pessimistic}}
  - {name: mqs-minimum-error, method: mqs, params: {<<: *mqs, prune: minimum-error}}
  - {name: mqs-critical-value, method: mqs, params: {<<: *mqs, prune: critical-value}}
  - {name: mqs-error-based, method: mqs, params: {<<: *mqs, prune: error-based}}
  - cart
  - {name: cart-cost-complexity, method: cart, params: {prune: cost-complexity}}
  - {name: cart-reduced-error, method: cart, params: {prune: reduced-error}}
  - {name: cart-pessimistic, method: cart, params: {prune: pessimistic}}
  - {name: cart-minimum-error, method: cart, params: {prune: minimum-error}}
  - {name: cart-critical-value, method: cart, params: {prune: critical-value}}
  - {name: cart-error-based, method: cart, params: {prune: error-based}}
