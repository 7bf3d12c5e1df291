"""Data augmentation: new rows near the real ones, which the teacher labels."""

import numpy as np

from mqsrun.learners.mqs_plus.binning import RARE, REAL_WEIGHT, BinnedRows
from mqsrun.learners.mqs_plus.teacher import Vote

MATE_SHARE = 0.4  # of a blend's cells come from its second row
NOISE = 0.25  # added to ordered cells, in standard deviations of their column's bins

# For the number of blends, a table counts as having at least and at most so many rows.
MIN_ROWS, MAX_ROWS = 1_000, 10_000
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
        is_mates = rng.random(n_blends, dtype=np.float32) < MATE_SHARE
        blends[column] = cells[parents + is_mates * (mates - parents)]
        if data.has_thresholds[column] and cells.any():
            blends[column] = _jittered(blends[column], cells, rng)
    return blends, parents


def _jittered(cells: np.ndarray, real: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The cells with noise that keeps the distribution of the column's `real` cells.

    As in the Metropolis algorithm, a step to a rarer bin is taken only with the ratio of the two
    bins' rows. Plain noise would smear a spike, such as 999 for "never", over the values beside it.
    """
    counts = np.bincount(real, minlength=RARE + 1)
    counts[0] = 0  # no cell becomes missing
    noise = NOISE * real[real > 0].std() * rng.standard_normal(len(cells), dtype=np.float32)
    moved = np.rint(cells + noise).clip(0, RARE).astype(np.uint8)
    is_taken = rng.random(len(cells), dtype=np.float32) * counts[cells] < counts[moved]
    return np.where(is_taken & (cells > 0), moved, cells)


def augmented(data: BinnedRows, blends: np.ndarray, weights: np.ndarray, vote: Vote) -> BinnedRows:
    """The real rows, and the blends with their soft labels. `weights` are their parents'."""
    # A blend never counts for more than half a real row, which matters on a large table.
    total = min(BLEND_WEIGHT * data.weights.sum(), len(weights) * REAL_WEIGHT / 2)
    first, second = np.ceil(vote.weights * weights * (total / max(weights.sum(), 1))).astype(
        np.int64
    )
    return data._replace(
        bins=np.hstack([data.bins, blends]),
        y=np.concatenate([data.y, vote.classes[0]]),
        weights=np.concatenate([data.weights, first]),
        other_y=np.concatenate([data.other_y, vote.classes[1]]),
        other_weights=np.concatenate([data.other_weights, second]),
    )
