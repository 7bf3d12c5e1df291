"""A simulated season of a laboratory: how often `identify` certifies a wrong name.

A tenth of a real table's varieties are held back as new, and the panel is found for the others.
Samples of all varieties then get wrong and missing calls. The tables are those of `panels.py`.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, Program
from mqsrun import ReadOptions, identify, load_dataset, minimum_panel

TABLES = {
    "apple.csv": ReadOptions(transpose=True, missing=("-1",)),
    "maize.hmp.txt.gz": ReadOptions(),
    "wheat.csv.gz": ReadOptions(),
}
NEW, WRONG, MISSING = 0.10, 0.01, 0.03
DISTANT = 0.04  # varieties that differ at a smaller share of all markers are clones
SEEDS, SAMPLES = 5, 5_000


def figures(_: Program) -> Iterator[Figure]:
    for file, options in TABLES.items():
        table = varieties(Path(os.environ["MQSRUN_PANELS"], file), options)
        for redundancy in 1, 3:
            samples = pd.concat(season(table, redundancy, seed) for seed in range(SEEDS))
            yield Figure(f"`{file} --redundancy={redundancy}`", summary(samples))


def varieties(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Named by their row, as a table may repeat a name."""
    table = load_dataset(path, options, coding="states").X
    return table.set_axis([f"v{row}" for row in range(len(table))])


def season(table: pd.DataFrame, redundancy: int, seed: int) -> pd.DataFrame:
    """For each sample: its verdict, whether it is new, and whether its name is right or distant."""
    rng = np.random.default_rng(seed)
    is_new = rng.permutation(len(table)) < NEW * len(table)
    panel = list(minimum_panel(table[~is_new], redundancy=redundancy).columns)
    truth = rng.integers(len(table), size=SAMPLES)
    found = identify(table.loc[~is_new, panel], typed(table[panel].iloc[truth], rng))
    best = table.index.get_indexer(found["best"])
    codes = np.column_stack([cells.cat.codes for _, cells in table.items()])
    are_known = (codes[truth] >= 0) & (codes[best] >= 0)
    distance = (are_known & (codes[truth] != codes[best])).sum(axis=1) / are_known.sum(axis=1)
    return found.assign(is_new=is_new[truth], is_right=best == truth, is_distant=distance > DISTANT)


def typed(samples: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A wrong call is any other state of its marker."""
    columns = {}
    for name, cells in samples.items():
        codes, n_states = cells.cat.codes.to_numpy(), len(cells.cat.categories)
        others = (codes + rng.integers(1, n_states, len(codes))) % n_states
        chance = rng.random(len(codes))
        codes = np.where((chance < WRONG) & (codes >= 0), others, codes)
        codes = np.where(chance > 1 - MISSING, -1, codes)
        columns[name] = pd.Categorical.from_codes(codes, dtype=cells.dtype)
    return pd.DataFrame(columns, samples.index)


def summary(samples: pd.DataFrame) -> str:
    is_match, is_probable = (samples["verdict"] == each for each in ("match", "probable"))
    is_known = ~samples["is_new"]
    return (
        f"{(is_match & samples['is_distant']).mean():.3%} distant wrong; "
        f"known: {(is_match & samples['is_right'])[is_known].mean():.1%} match, "
        f"{(is_probable & samples['is_right'])[is_known].mean():.1%} probable; "
        f"new: {is_match[~is_known].mean():.1%} match, {is_probable[~is_known].mean():.1%} probable"
    )
