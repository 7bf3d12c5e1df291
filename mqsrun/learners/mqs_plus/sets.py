"""Drawing a random minimal query set: none of its queries can be spared, though fewer may do."""

import numpy as np

from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.queries import RankedTable

PAIRS = 2  # of confused rows that offer queries at each step; more make the sets more alike

# These bound the work, whatever the table.
MAX_QUERIES = 128
PAIR_BUDGET = 500_000  # answers read to rate the queries that one pair offers


def consistent_classes(ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's class replaced by the majority among its equals, which no query can part."""
    _, kinds = np.unique(ranks, axis=1, return_inverse=True)
    (kind, label), counts = np.unique([kinds, y], axis=1, return_counts=True)
    order = np.lexsort((-counts, kind))
    _, firsts = np.unique(kind[order], return_index=True)
    return label[order[firsts]][kinds]


def draw_query_set(
    table: RankedTable, y: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Queries that tell these rows' classes apart. `y` must be consistent."""
    queries = draw_greedy_set(table, y, rows, rng)
    cells = table.ranks[queries[:, :1], rows]
    says_yes = (queries[:, 1:2] <= cells) & (cells <= queries[:, 2:])
    return queries[_needed(says_yes, y[rows], rng)]


def draw_greedy_set(
    table: RankedTable, y: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    offers = min(len(table.ranks), PAIR_BUDGET // len(rows))
    rows = kernels.by_class(rows, y)
    return kernels.draw_queries(
        table.ranks, y, rows, table.equality_chance, PAIRS, offers, MAX_QUERIES, rng
    )


def _needed(says_yes: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Drop queries, the latest first, as long as the others tell the classes apart."""
    # A row's answers are hashed as a sum of random words, so a query is simply subtracted.
    words = says_yes * rng.integers(2**64, size=(len(says_yes), 1), dtype=np.uint64)
    hashes = words.sum(axis=0)
    needed = np.ones(len(words), dtype=bool)
    for query in reversed(range(len(words))):
        without = hashes - words[query]
        order = without.argsort()
        keys, classes = without[order], y[order]
        if not ((keys[1:] == keys[:-1]) & (classes[1:] != classes[:-1])).any():
            hashes, needed[query] = without, False
    return needed
