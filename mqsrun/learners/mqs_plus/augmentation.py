"""Data augmentation: new rows near the real ones, which the teacher labels."""

import numpy as np

from mqsrun.learners.mqs_plus.binning import BinnedRows
from mqsrun.learners.mqs_plus.teacher import Vote

MATE_SHARE = 0.4  # of a blend's cells come from its second row
NOISE = 0.25  # added to ordered cells, in standard deviations of their column's bins

# For the number of blends, a table counts as having at least and at most so many rows.
MIN_ROWS, MAX_ROWS = 1_000, 20_000
MAX_CELLS = 2_000_000  # and at most so many cells
# Blends make up for a lack of real rows. With so many for each leaf, they would only blur them.
AMPLE_ROWS_PER_LEAF = 100

BLEND_WEIGHT = 4  # of all blends together, as a multiple of all real rows


def count_blends(data: BinnedRows, per_row: int, max_leaves: float) -> int:
    n_columns, n_rows = data.bins.shape
    if n_rows >= AMPLE_ROWS_PER_LEAF * max_leaves:
        return 0
    return per_row * min(max(n_rows, MIN_ROWS), MAX_ROWS, MAX_CELLS // n_columns + 1)


def blend(
    data: BinnedRows, circles: np.ndarray, n_blends: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The bins of new rows, and the real row that each is mostly made of.

    A new row mixes two real rows of one circle, and adds noise to numbers. Each line of `circles`
    numbers the circles of all rows, and the new rows take the lines in turn.
    """
    n_lines, n_rows = circles.shape
    parents = np.resize(rng.permutation(n_rows), n_blends)
    circles = circles + (circles.max() + 1) * np.arange(n_lines)[:, None]  # no two lines share one
    lines = np.arange(n_blends) * n_lines // max(n_blends, 1)
    sizes, own = np.bincount(circles.ravel()), circles[lines, parents]
    members, starts = np.argsort(circles, axis=None, kind="stable"), np.cumsum(sizes) - sizes
    mates = members[starts[own] + rng.integers(sizes[own])] % n_rows

    blends = np.empty((len(data.bins), n_blends), dtype=np.uint8)
    for column, cells in enumerate(data.bins):
        mixed = cells[np.where(rng.random(n_blends) < MATE_SHARE, mates, parents)]
        if data.has_thresholds[column] and cells.any():
            noise = rng.normal(scale=NOISE * cells[cells > 0].std(), size=n_blends)
            moved = np.clip(np.rint(mixed + noise), 1, data.n_bins[column] - 1)
            mixed = np.where(mixed == 0, 0, moved)  # a missing cell stays missing
        blends[column] = mixed
    return blends, parents


def augmented(data: BinnedRows, blends: np.ndarray, weights: np.ndarray, vote: Vote) -> BinnedRows:
    """The real rows, and each blend once for each of its two classes: a soft label.

    `weights` are those of the blends' parents.
    """
    # A blend never counts for more than half a real row, which matters on a large table.
    blend_weight = min(BLEND_WEIGHT * len(data.y) / max(blends.shape[1], 1), BLEND_WEIGHT / 8)
    ranks, voted = np.nonzero(vote.weights)
    weights = np.ceil(blend_weight * vote.weights[ranks, voted] * weights[voted])
    return data._replace(
        bins=np.hstack([data.bins, blends.take(voted, axis=1)]),
        y=np.concatenate([data.y, vote.classes[ranks, voted]]),
        weights=np.concatenate([data.weights, weights.astype(np.int64)]),
    )
