# Needs `pip install pystreed`. The splits are the first ten of resampled.yaml.
name: plus-optimal
description: "mqs-plus against optimal trees of bounded depth"

datasets: [bs, bcw, car, derm, hv84, lymp, monk1, SHS, soy-l, ttt, zoo]
seeds: 10

methods:
  - mqs-plus
  - {name: pystreed, estimator: "tuned_streed:TunedSTreeD", encoding: none}
