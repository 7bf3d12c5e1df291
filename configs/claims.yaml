# The runs by which replication/claims.py judges the paper's claims. Only the split differs between
# the two halves. The paper does not say which minimum set to take, so each seed draws its own.
name: claims
description: "The paper's methods on its split and on 30 new ones, with drawn query sets"

vary: {draw: [published, per-seed]}
datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
coding: paper
split: {train: 40, tune: 30, holdout: 30, draw: $draw}
seeds: 30

methods:
  - name: mqs
    params: {query_set: minimum, draw_set: true, solver: bitset, thresholds: never, duplicates: first}
  - {name: c45, params: {nominal: true}}
  - {name: cart, params: {encoding: codes}}
  - evo-tree
  - {name: acdt, params: {generations: 40}} # as in paper.yaml
  # MQS without stage 1, to test whether minimality matters.
  - name: all-queries
    method: mqs
    params: {query_set: all, thresholds: never, duplicates: first, search_budget: null}
