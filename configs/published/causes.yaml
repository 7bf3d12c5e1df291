# What is known about cells that miss. An entry is shown only beside a cell that does miss, and
# never changes a verdict. With `correct`, it is shown only if ours equals that value.
- method: c45
  datasets: [bcw]
  measures: [f1]
  correct: 0.9297
  cause: a misprint, as the authors' own confusion matrix gives 0.9297
- method: c45
  datasets: [hv84]
  measures: [precision]
  correct: 0.9370
  cause: a misprint, as the authors' own confusion matrix gives 0.9370
# The evidence for these is in docs/replication.md, under EVO-Tree.
- method: evo-tree
  datasets: [bcw, monk1, zoo]
  measures: [size]
  cause: >-
    size varies between batches of runs: an earlier batch of the authors' own program misses this
    cell too
- method: evo-tree
  datasets: [lymp]
  measures: [size]
  cause: chance, as the mean of 300 seeds is within 2% of the printed size
- method: evo-tree
  datasets: [ttt, zoo]
  measures: [height]
  cause: partly chance, as the mean of 300 seeds is higher too, but within the tolerance
- method: evo-tree
  datasets: [SHS, ttt]
  measures: [size]
  cause: the cause is not known; our trees are larger even with 300 seeds
