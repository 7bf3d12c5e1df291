name: learning-curve
description: Accuracy and size against the number of learning rows

vary: {rows: [25, 50, 100, 200, 400]}
datasets: [car, ttt]
split: {folds: 5, stratify: true, max_rows: $rows}
metrics: [accuracy, leaves]

methods: [cart, c45, mqs-plus]
