"""Which training rows can decide a tune row's class, whatever the order of the queries.

The tree for an order gives a row the class of the training row whose answers differ from its own
latest in that order. A training row that differs wherever another one does, and elsewhere too,
can never be that row. The rest are the tune row's *rivals*, and they are few.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.cover.bits import count_bits, pack

WORD_BITS = 16  # rivals to a word: most rows need one word, and a vector register holds many
_COMPARISONS_PER_CALL = 2**22  # keeps a kernel call short and its output small


class Rivals(NamedTuple):
    """The rivals of the tune rows whose class depends on the order, with a bit for each rival.

    The rows with the most rivals come first. Word `starts[k] + r` has rivals 16k to 16k + 15 of
    row r. So layer k is one stretch of words, which ends with the last row that needs it.
    """

    starts: np.ndarray
    present: np.ndarray  # the bit stands for a rival
    agrees: np.ndarray  # queries × words: the rival answers the query as the row does
    correct: np.ndarray  # the rival has the row's class
    weights: np.ndarray  # how many tune rows each row stands for


class RivalSearch(NamedTuple):
    rivals: Rivals
    counts: np.ndarray  # each row's number of rivals, in falling order
    settled_errors: int  # tune rows that every order gets wrong
    comparisons: int
    is_complete: bool  # false if the limits left tune rows out


def find_rivals(
    train: np.ndarray,
    train_y: np.ndarray,
    tune: np.ndarray,
    tune_y: np.ndarray,
    max_comparisons: float = np.inf,
    max_bits: float = np.inf,
) -> RivalSearch:
    """`train` and `tune` are answers, rows × queries. Equal train answers must share a class."""
    n_queries = train.shape[1]
    train_bits, train_y, _ = _merge(train, train_y)
    tune_bits, tune_y, weights = _merge(tune, tune_y)

    rivals_of: dict[int, np.ndarray] = {}
    settled_errors = comparisons = n_rivals = 0
    is_complete = True
    for batch in _batches(len(tune_y), len(train_y)):
        if comparisons > max_comparisons or n_rivals * n_queries > max_bits:
            is_complete = False
            break
        found, ends, n_compared = _nearest(train_bits, tune_bits[batch])
        comparisons += n_compared
        starts = np.append(0, ends[:-1])
        is_correct = train_y[found] == np.repeat(tune_y[batch], ends - starts)
        n_correct = np.add.reduceat(is_correct, starts)
        settled_errors += int(weights[batch][n_correct == 0].sum())
        is_undecided = (n_correct > 0) & (n_correct < ends - starts)
        for row, start, end in np.column_stack([batch, starts, ends])[is_undecided].tolist():
            rivals_of[row] = found[start:end]
            n_rivals += end - start

    rows = sorted(rivals_of, key=lambda row: -len(rivals_of[row]))
    counts = np.array([len(rivals_of[row]) for row in rows], dtype=np.int64)
    rivals = _empty_rivals(counts, weights[rows], n_queries)
    if rows:
        found = np.concatenate([rivals_of[row] for row in rows])
        _set_bits(rivals, counts, found, train_bits, train_y, tune_bits[rows], tune_y[rows])
    return RivalSearch(rivals, counts, settled_errors, comparisons, is_complete)


def _merge(answers: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows as words of bits, their classes, and how often each occurs."""
    words = np.column_stack([pack(answers), y.astype(np.uint64)])
    _, firsts, counts = np.unique(
        words.view(f"V{words.shape[1] * 8}"), return_index=True, return_counts=True
    )
    return np.ascontiguousarray(words[firsts, :-1]), y[firsts], counts


def _batches(n_rows: int, n_train: int) -> Iterator[np.ndarray]:
    """Row numbers in a fixed shuffle, so that the first few batches are a fair sample."""
    shuffled = np.random.default_rng(0).permutation(n_rows)
    size = max(1, _COMPARISONS_PER_CALL // n_train)
    return (shuffled[start : start + size] for start in range(0, n_rows, size))


def _empty_rivals(counts: np.ndarray, weights: np.ndarray, n_queries: int) -> Rivals:
    firsts = range(0, counts.max(initial=0), WORD_BITS)
    sizes = np.array([np.count_nonzero(counts > first) for first in firsts], dtype=int)
    sizes += -sizes % 16  # empty rows fill the last vector register, which saves a scalar loop
    starts = np.append(0, np.cumsum(sizes)).astype(np.uint64)
    present, correct = np.zeros((2, starts[-1]), dtype=np.uint16)
    agrees = np.zeros((n_queries, starts[-1]), dtype=np.uint16)
    padded_weights = np.zeros(sizes.max(initial=0), dtype=np.int32)
    padded_weights[: len(weights)] = weights
    return Rivals(starts, present, agrees, correct, padded_weights)


@kernel
def _set_bits(
    rivals: Rivals,
    counts: np.ndarray,
    found: np.ndarray,
    train: np.ndarray,
    train_y: np.ndarray,
    tune: np.ndarray,
    tune_y: np.ndarray,
) -> None:
    """`found` has the rivals of all the rows, one row after another."""
    start = 0
    for row, count in enumerate(counts):
        for rank, rival in enumerate(found[start : start + count]):
            word, bit = np.int64(rivals.starts[rank // WORD_BITS]) + row, 1 << rank % WORD_BITS
            rivals.present[word] |= bit
            rivals.correct[word] |= bit * (train_y[rival] == tune_y[row])
            for query in range(len(rivals.agrees)):
                differences = tune[row, query // 64] ^ train[rival, query // 64]
                differs = differences >> np.uint64(query % 64) & np.uint64(1)
                rivals.agrees[query, word] |= bit * (differs == 0)
        start += count


@kernel
def _nearest(train: np.ndarray, tune: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """All the tune rows' rivals in one array, the end of each row's, and the comparisons made."""
    n_train, n_words = train.shape
    found = np.empty(len(tune) * n_train, dtype=np.int32)
    ends = np.empty(len(tune), dtype=np.int64)
    standing = np.empty(n_train, dtype=np.int32)
    distance = np.empty(n_train, dtype=np.int32)
    end = comparisons = 0
    for row in range(len(tune)):
        nearest = 0
        for other in range(n_train):
            standing[other] = other
            distance[other] = 0
            for word in range(n_words):
                distance[other] += count_bits(train[other, word] ^ tune[row, word])
            if distance[other] < distance[nearest]:
                nearest = other
        # The nearest row still standing is a rival, and knocks out all that differ where it does.
        n_standing = n_train
        while n_standing:
            rival = found[end] = nearest
            end += 1
            comparisons += n_standing * n_words
            n_left, least = 0, 64 * n_words + 1
            for index in range(n_standing):
                other = standing[index]
                escapes = np.uint64(0)
                for word in range(n_words):
                    own = tune[row, word]
                    escapes |= (train[rival, word] ^ own) & ~(train[other, word] ^ own)
                standing[n_left] = other
                n_left += escapes != 0
                if distance[other] < least and escapes:
                    nearest, least = other, distance[other]
            n_standing = n_left
        ends[row] = end
    return found[:end].copy(), ends, comparisons
