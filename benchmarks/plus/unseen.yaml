# Run `python -m benchmarks.plus.write_unseen` and `mqsrun fetch` with this config first.
name: plus-unseen
description: "mqs-plus on data that played no part in its design"

datasets:
  - monk2
  - monk3
  - mushroom
  - promoters
  - data/iris.csv
  - data/wine.csv
  - data/wdbc.csv
  - data/digits.csv
  # Small, noisy or both
  - data/diabetes.csv
  - data/anes96.csv
  - data/fair.csv
  - data/spector.csv
  - data/led7.csv
  - data/led24.csv
  - data/waveform.csv
  - data/noisy-iris.csv
  - data/noisy-wine.csv
seeds: 30

methods:
  - mqs-plus
  - cart
  - c45
  - {name: cart-cv, method: cart, params: {encoding: queries, cv: 5}}
