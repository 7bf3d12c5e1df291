name: noise
description: Accuracy and size against label noise, on generated data

vary: {noise: [0, 0.1, 0.2, 0.3, 0.4]}
datasets:
  # `flip_y` is the share of rows that get a random class, in the holdout too.
  - name: two-classes
    generator: "sklearn.datasets:make_classification"
    params: {n_samples: 600, n_features: 8, n_informative: 3, flip_y: $noise}
  - name: three-classes
    generator: "sklearn.datasets:make_classification"
    params: {n_samples: 600, n_features: 8, n_informative: 4, n_classes: 3, flip_y: $noise}
split: {train: 50, holdout: 50, stratify: true}
seeds: 5
metrics: [accuracy, leaves]

methods:
  - cart
  - {name: cart-tuned, method: cart, search: {max_leaves: [2, 4, 8, 16, 32], max_depth: [2, 3, 4, 6]}, search_trials: 6}
  - c45
