# The Pima Indians diabetes data is no longer at UCI, so it is not in the catalogue.
# Put your copy (768 rows of 9 numbers, the class last, no header) in the folder where you run this.
# Its columns 1 to 8 are pregnancies, glucose, diastolic pressure, triceps skinfold, insulin,
# body mass index, pedigree and age. Impossible zeros are left as they are.
# Published accuracies of the three trees, on one unknown split: 0.72, 0.79 and 0.80.
name: pima
description: CART at three sizes against four ensembles, on your own copy of the Pima data

datasets:
  - {name: pima, path: pima-indians-diabetes.data, header: false}
split: {train: 75, tune: 0, holdout: 25, draw: per-seed}
seeds: 30

methods:
  - cart
  - {name: cart-depth-4, method: cart, params: {max_depth: 4}}
  - name: cart-restrained
    method: cart
    params: {max_depth: 4, min_impurity_decrease: 0.01, min_samples_leaf: 5}
  - {name: bagging, estimator: "sklearn.ensemble:BaggingClassifier"}
  - {name: random-forest, estimator: "sklearn.ensemble:RandomForestClassifier"}
  - {name: extra-trees, estimator: "sklearn.ensemble:ExtraTreesClassifier"}
  - {name: boosting, estimator: "sklearn.ensemble:GradientBoostingClassifier"}
