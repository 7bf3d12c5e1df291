"""Which training rows can decide a tune row's class, whatever the order of the queries.

The tree for an order gives a row the class of the training row whose answers differ from its own
latest in that order. A training row that differs wherever another one does, and elsewhere too,
can never be that row. The rest are the tune row's *rivals*, and they are few.
"""

from typing import NamedTuple

import numpy as np

from mqsrun.compiled import in_place_kernel, subroutine
from mqsrun.cover.bits import ONE, ZERO, Words, count_bits, lowest_bit, pack, transpose

WORD_BITS = 16  # rivals to a word: most rows need one word, and a vector register holds many
_LANES = 16  # empty rows fill the last vector register of a layer, which saves a scalar loop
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
    max_rivals: float = np.inf,
) -> RivalSearch:
    """`train` and `tune` are answers, rows × queries. Equal train answers must share a class."""
    n_queries = train.shape[1]
    train_bits, train_y, _ = _merge(train, train_y)
    tune_bits, tune_y, weights = _merge(tune, tune_y)
    n_train, says_yes = len(train_y), transpose(train_bits, n_queries)
    # A fixed shuffle makes the first few batches a fair sample.
    shuffled = np.random.default_rng(0).permutation(len(tune_y))
    size = max(1, _COMPARISONS_PER_CALL // n_train)

    rivals_of: dict[int, np.ndarray] = {}
    settled_errors = comparisons = n_rivals = n_done = 0
    while n_done < len(tune_y) and comparisons <= max_comparisons and n_rivals <= max_rivals:
        batch, n_done = shuffled[n_done : n_done + size], n_done + size
        found, ends = np.empty(len(batch) * n_train, dtype=np.int32), np.empty_like(batch)
        standing = np.tile(pack(np.ones(n_train, dtype=bool)), (len(batch) + 1, 1))
        distance = np.empty(n_train, dtype=np.int32)
        comparisons += _nearest(
            train_bits, says_yes, tune_bits[batch], standing, distance, found, ends
        )
        starts, found = np.append(0, ends[:-1]), found[: ends[-1]].copy()
        is_correct = train_y[found] == np.repeat(tune_y[batch], ends - starts)
        n_correct = np.add.reduceat(is_correct, starts)
        settled_errors += int(weights[batch][n_correct == 0].sum())
        is_undecided = (n_correct > 0) & (n_correct < ends - starts)
        for row, start, end in np.column_stack([batch, starts, ends])[is_undecided].tolist():
            rivals_of[row] = found[start:end]
            n_rivals += end - start

    rows = np.array(sorted(rivals_of, key=lambda row: -len(rivals_of[row])), dtype=int)
    counts = np.array([len(rivals_of[row]) for row in rows], dtype=int)
    found = np.concatenate([counts[:0], *(rivals_of[row] for row in rows)])
    own = np.repeat(rows, counts)
    differs, is_correct = train_bits[found] ^ tune_bits[own], train_y[found] == tune_y[own]
    rivals = _in_layers(counts, weights[rows], differs, is_correct, n_queries)
    return RivalSearch(rivals, counts, settled_errors, comparisons, n_done >= len(tune_y))


def _merge(answers: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct rows as words of bits, their classes, and how often each occurs."""
    words = np.column_stack([pack(answers), y.astype(np.uint64)])
    _, firsts, counts = np.unique(
        words.view(f"V{words.shape[1] * 8}"), return_index=True, return_counts=True
    )
    return np.ascontiguousarray(words[firsts, :-1]), y[firsts], counts


def _in_layers(
    counts: np.ndarray, weights: np.ndarray, differs: Words, is_correct: np.ndarray, n_queries: int
) -> Rivals:
    """`differs` and `is_correct` have a line for each rival, one row's after another's."""
    firsts = range(0, counts.max(initial=0), WORD_BITS)
    sizes = np.array([np.count_nonzero(counts > first) for first in firsts], dtype=int)
    starts = np.append(0, np.cumsum(sizes + -sizes % _LANES))
    row = np.repeat(np.arange(len(counts)), counts)
    layer, bit = np.divmod(np.arange(len(row)) - (counts.cumsum() - counts)[row], WORD_BITS)
    places, n_places = WORD_BITS * (starts[layer] + row) + bit, WORD_BITS * starts[-1]
    flags, placed = np.zeros((2, n_places), bool), np.zeros((n_places, differs.shape[1]), np.uint64)
    flags[0, places], flags[1, places], placed[places] = True, is_correct, differs
    present, correct = pack(flags).view(np.uint16)
    agrees = ~transpose(placed, n_queries).view(np.uint16)
    weights = np.pad(weights, (0, -len(weights) % _LANES)).astype(np.int32)
    return Rivals(starts.astype(np.uint64), present, agrees, correct, weights)


@in_place_kernel
def _nearest(
    train: Words,
    says_yes: Words,
    tune: Words,
    standing: Words,
    distance: np.ndarray,
    found: np.ndarray,
    ends: np.ndarray,
) -> int:
    """List the tune rows' rivals in `found`, with their `ends`, and count the comparisons.

    `says_yes` is the transpose of `train`. `standing` has all train rows for each tune row.
    """
    n_train, n_words = train.shape
    beaten, end, comparisons = standing[len(tune)], 0, 0
    for row in range(len(tune)):
        own, left, n_left = tune[row], standing[row], n_train
        for other in range(n_train):
            distance[other] = 0
            for word in range(n_words):
                distance[other] += count_bits(train[other, word] ^ own[word])
        # The nearest row still standing is a rival, and knocks out all that differ where it does.
        least = 0
        while n_left:
            next_least = 64 * n_words
            for block in range(len(left)):
                rest = left[block]
                while rest:
                    other = 64 * block + lowest_bit(rest)
                    rest &= rest - ONE
                    if distance[other] > least:
                        next_least = min(next_least, distance[other])
                        continue
                    found[end], end = other, end + 1
                    comparisons += n_left * n_words
                    n_left -= _knock_out(train[other], own, says_yes, left, beaten)
                    rest &= left[block]
            least = next_least
        ends[row] = end
    return comparisons


@subroutine
def _knock_out(rival: Words, own: Words, says_yes: Words, left: Words, beaten: Words) -> int:
    """Take from `left` the rows that differ from `own` wherever `rival` does, and count them."""
    for block in range(len(left)):
        beaten[block] = left[block]
    for word in range(len(own)):
        rest = rival[word] ^ own[word]
        while rest:
            bit = lowest_bit(rest)
            rest &= rest - ONE
            flip = ZERO - (own[word] >> np.uint64(bit) & ONE)  # all ones if its own answer is yes
            for block in range(len(left)):
                beaten[block] &= says_yes[64 * word + bit, block] ^ flip
    n_beaten = 0
    for block in range(len(left)):
        n_beaten += count_bits(beaten[block])
        left[block] ^= beaten[block]
    return n_beaten
