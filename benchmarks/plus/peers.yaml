name: plus-peers
description: "mqs-plus against the best tree of pruning.yaml"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
seeds: 30

methods:
  - mqs-plus
  - {name: cart-error-based, method: cart, params: {prune: error-based}}
