# The criterion is from Boutsinas and Tsekouronas, LNAI 3025, 2004. Its formula was only partly
# available, so ours is a reconstruction. `mqsrun fetch false-positives` gets the data.
name: false-positives
description: ID3 by information gain and by the reconstructed False-Positives criterion

datasets: [promoters, mushroom, monk1, hv84]
split: {train: 70, tune: 0, holdout: 30, draw: per-seed}
seeds: 30

methods:
  - {name: id3-gain, method: id3, params: {criterion: gain}}
  - {name: id3-false-positives, method: id3, params: {criterion: false-positives}}
