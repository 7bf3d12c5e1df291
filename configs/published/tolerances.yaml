# How far our value may lie from a cell of the paper's Tables 2 and 3 and still count as reproduced.
# These were fixed before this project's learners first ran, and are not to be moved to fit a result.
# They are not blind: several were chosen in view of the results of a prototype, which is a separate
# trial implementation that was run with 30 seeds on the published split.
# `relative: true` makes the tolerance a share of the printed value.
mqs:
  - measures: [accuracy]
    tolerance: 0.03
    reason: With the authors' query sets only the search is random. A prototype came within 0.016.
  - measures: [precision, recall, f1]
    tolerance: 0.03
    reason: &as-accuracy Held to the bound for accuracy, although rare classes make them vary more.
  - measures: [size]
    tolerance: 0.10
    relative: true
    reason: Equally fit orders give trees of different sizes. A prototype came within 6%.
  - measures: [height]
    tolerance: 1
    reason: &one-level One level, the least by which the heights of two trees can differ.
c45:
  - measures: [accuracy, precision, recall, f1]
    tolerance: 0.00005
    reason: Nothing is random, so only the rounding to four decimals is allowed for.
  - measures: [size, height]
    tolerance: 0
    reason: Nothing is random, and these are whole numbers.
cart:
  - measures: [accuracy]
    tolerance: 0.07
    reason: >-
      The paper prints one unseeded run. Its accuracy lies up to 0.051 from the mean of 200 seeds
      of scikit-learn's tree.
  - measures: [precision, recall, f1]
    tolerance: 0.07
    reason: *as-accuracy
  - measures: [size]
    tolerance: 0.05
    relative: true
    reason: The printed sizes lie within 3% of the mean of 200 seeds.
  - measures: [height]
    tolerance: 1
    reason: *one-level
evo-tree:
  - measures: [accuracy]
    tolerance: 0.08
    reason: The authors' own two batches of 30 runs differ by up to 0.07.
  - measures: [precision, recall, f1]
    tolerance: 0.08
    reason: *as-accuracy
  - measures: [size]
    tolerance: 0.25
    relative: true
    reason: >-
      The fitness ignores size, so it drifts. A prototype came within 25% on eight data sets; a
      bound that covered the other three (up to 60%) would test nothing.
  - measures: [height]
    tolerance: 1
    reason: *one-level
acdt:
  - measures: [accuracy]
    tolerance: 0.05
    reason: >-
      One run has a standard deviation of up to 0.048, and the authors' options are unknown. A
      prototype came within 0.04 on ten data sets.
  - measures: [precision, recall, f1]
    tolerance: 0.05
    reason: *as-accuracy
  - measures: [size]
    tolerance: 0.20
    relative: true
    reason: A prototype came within 17% on ten data sets.
  - measures: [height]
    tolerance: 1
    reason: *one-level
