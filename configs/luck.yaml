# A table has many minimum query sets, and the paper keeps the first that its solver met.
# The spread of `mqs-drawn` over the seeds shows how much that choice matters.
name: luck
description: "How much of MQS's accuracy is the luck of one minimum query set"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
coding: paper
split: {draw: published}
seeds: 30

methods:
  - name: mqs
    params: &mqs {query_set: minimum, solver: bitset, thresholds: never, duplicates: first}
  - name: mqs-drawn
    method: mqs
    params: {<<: *mqs, draw_set: true}
