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
# The evidence for these two is in docs/replication.md.
- method: evo-tree
  datasets: [SHS, ttt, zoo]
  measures: [size]
  cause: our trees are larger, even with 300 seeds; the cause is not known
