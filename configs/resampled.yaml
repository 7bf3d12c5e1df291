# One split can flatter any method. Here every seed has a new one.
name: resampled
description: "The paper's methods, our variants of MQS and a pruned CART on 30 fresh splits"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
split: {train: 40, tune: 30, holdout: 30, draw: per-seed}
seeds: 30
compare_with_paper: true

methods:
  - {name: mqs, params: &mqs {query_set: minimum, solver: bitset, thresholds: never}}
  - {name: mqs-informative, method: mqs, params: {<<: *mqs, query_set: informative}}
  - {name: c45, params: {nominal: true}}
  - {name: cart, params: {encoding: codes}}
  - evo-tree
  - {name: acdt, params: {generations: 40}} # as in paper.yaml
  - mqs-plus
  # A strong baseline for mqs-plus: the same queries, pruned by cross-validation.
  - {name: cart-cv, method: cart, params: {encoding: queries, cv: 5}}
