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

LANES = 64  # tune rows to a block: a bit of a word each
_COMPARISONS_PER_CALL = 2**22  # keeps a kernel call short and its output small


class Contest(NamedTuple):
    """The tune rows whose class depends on the order, with their rivals, as bits.

    Block b owns the words `starts[b]:starts[b + 1]`. Bit i of its k-th word speaks of the k-th
    rival of the block's i-th row, so one operation serves 64 rows and rivals have no limit.
    """

    starts: np.ndarray
    present: np.ndarray  # the row has a k-th rival
    agrees: np.ndarray  # queries × words: the rival answers the query as the row does
    right: np.ndarray  # the rival has the row's class
    weights: np.ndarray  # blocks × 64: how many tune rows each row stands for


class Rivalry(NamedTuple):
    contest: Contest
    settled_errors: int  # tune rows that every order gets wrong
    work: int  # comparisons made
    is_whole: bool  # false if the limits left tune rows out


def find_rivals(
    train: np.ndarray,
    train_y: np.ndarray,
    tune: np.ndarray,
    tune_y: np.ndarray,
    max_work: float = np.inf,
    max_words: float = np.inf,
) -> Rivalry:
    """`train` and `tune` are answers, rows × queries. Equal train answers must share a class."""
    train_bits, train_y, _ = _merge(train, train_y)
    tune_bits, tune_y, weights = _merge(tune, tune_y)

    rows: list[int] = []
    rivals: list[np.ndarray] = []
    settled_errors = work = n_rivals = 0
    is_whole = True
    for batch in _batches(len(tune_y), len(train_y)):
        if work > max_work or n_rivals / LANES * train.shape[1] > max_words:
            is_whole = False
            break
        found, ends, comparisons = _nearest(train_bits, tune_bits[batch])
        work += comparisons
        starts = np.append(0, ends[:-1])
        n_right = np.add.reduceat(train_y[found] == np.repeat(tune_y[batch], ends - starts), starts)
        settled_errors += int(weights[batch][n_right == 0].sum())
        for place in np.flatnonzero((n_right > 0) & (n_right < ends - starts)):
            rows.append(batch[place])
            rivals.append(found[starts[place] : ends[place]])
            n_rivals += len(rivals[-1])

    contest = _as_bits(
        rivals, train_bits, train_y, tune_bits[rows], tune_y[rows], weights[rows], train.shape[1]
    )
    return Rivalry(contest, settled_errors, work, is_whole)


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


def _as_bits(
    rivals: list[np.ndarray],
    train_bits: np.ndarray,
    train_y: np.ndarray,
    bits: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    n_queries: int,
) -> Contest:
    """Rows with like numbers of rivals share a block, so that few bits go unused."""
    sizes = np.array([len(found) for found in rivals], dtype=int)
    by_size = np.argsort(-sizes, kind="stable")
    starts = np.append(0, np.cumsum(sizes[by_size[::LANES]]))
    present, right = np.zeros((2, starts[-1]), dtype=np.uint64)
    agrees = np.zeros((n_queries, starts[-1]), dtype=np.uint64)
    lane_weights = np.zeros((len(starts) - 1, LANES), dtype=np.int64)
    lane_weights.flat[: len(weights)] = weights[by_size]
    contest = Contest(starts, present, agrees, right, lane_weights)
    for place, row in enumerate(by_size.tolist()):
        _enter(contest, place, bits[row], y[row], rivals[row], train_bits, train_y)
    return contest


@kernel
def _enter(
    contest: Contest,
    place: int,
    bits: np.ndarray,
    label: int,
    rivals: np.ndarray,
    train_bits: np.ndarray,
    train_y: np.ndarray,
) -> None:
    lane = np.uint64(1) << np.uint64(place % LANES)
    for rank, rival in enumerate(rivals):
        word = contest.starts[place // LANES] + rank
        contest.present[word] |= lane
        if train_y[rival] == label:
            contest.right[word] |= lane
        for query in range(len(contest.agrees)):
            same = ~(bits[query // 64] ^ train_bits[rival, query // 64])
            contest.agrees[query, word] |= lane * (same >> np.uint64(query % 64) & np.uint64(1))


@kernel
def _nearest(train: np.ndarray, tune: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """All the tune rows' rivals in one array, where each row's end, and the comparisons made."""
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
            for place in range(n_standing):
                other = standing[place]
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
