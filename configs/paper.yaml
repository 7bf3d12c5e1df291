# The protocol of Wieczorek, Kozak, Strąk and Nowakowski, "Minimum Query Set for Decision Tree
# Construction", Entropy 23(12), 2021. Parameters are spelled out, so no change of a default moves it.
name: paper
description: "The paper's study: five methods on its 11 data sets and its own split"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
coding: paper # every column's values are coded in text order, and `?` is one of them
split: {train: 40, tune: 30, holdout: 30, draw: published}
seeds: 30
compare_with_paper: true

methods:
  - name: mqs
    params: &mqs
      query_set: minimum
      solver: cp-sat
      thresholds: never
      duplicates: first
      draw_set: false
      restarts: 30
      iterations_per_query: 500
      tournament: 3
      mutation: 0.01
      search_budget: null
      prune: null

  - name: c45
    params: {nominal: true, prune: error-based}

  - name: cart
    params:
      encoding: codes
      max_depth: null
      min_samples_leaf: 1
      min_impurity_decrease: 0
      cv: null
      prune: null

  - name: evo-tree
    params:
      population: 500
      parents: 26
      tournament: 9
      mutation: 0.05
      height_penalty: 0.0016666666666666668 # 0.025 / 15
      generations: 1000
      patience: 100
      tolerance: 0.001
      split_probability: 0.5
      prune: null

  - name: acdt
    params:
      ants: 25
      generations: 40 # the paper gives no number; this one is inferred from the fit to its tables
      greediness: 0.3
      heuristic_exponent: 3
      pheromone_exponent: 1
      evaporation: 0.1
      accuracy_weight: 1
      size_weight: 0.05
      prune: null

  # MQS with the authors' own query sets, each checked to be a cover of the proved size.
  # It serves the comparison with the paper alone, and enters no ranking.
  - name: mqs-published
    method: mqs
    queries: published/query-sets.csv
    params: {<<: *mqs, check_minimum: true}
