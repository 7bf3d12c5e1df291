"""A local search among all the queries of a table, for when no proof is in reach.

It holds one query fewer than the best set. A move drops the query whose pairs of rows weigh least,
and takes the one that separates most weight. A pair gains weight for as long as it is not
separated, which drives the search out of local minima.

A row's *signature* is the XOR of a random key for each yes. So a hash table finds the rows that
answer alike, or differ in one query only, and a move is linear in the rows.
"""

from typing import NamedTuple

import numpy as np

from mqsrun import progress
from mqsrun.compiled import in_place_kernel, inlined, subroutine
from mqsrun.cover.bits import ZERO
from mqsrun.cover.budget import SLICE, STEPS_PER_SECOND, Budget, Patience
from mqsrun.learners.mqs.candidates import Family, answers
from mqsrun.trees.questions import AtMost, Query
from mqsrun.trees.sample import Sample

_LEAST_PATIENCE = 0.25  # high, as one threshold may separate the last several pairs at once
_PARTNERS = 4  # of a row in one group; more pairs would tell little more
_WEIGHT_SLOTS = 262_139  # pairs share slots in a large table, which does little harm
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Queries(NamedTuple):
    """Each value of each family has a number. A family's last threshold separates nothing."""

    own: np.ndarray  # rows × families: the number of the row's own value
    family: np.ndarray
    is_threshold: np.ndarray
    keys: np.ndarray
    gains: np.ndarray  # of the pairs whose lower value it is, and of those whose higher one


class _Rows(NamedTuple):
    y: np.ndarray
    signatures: np.ndarray
    latest: np.ndarray  # a hash table with the last row of each signature
    links: np.ndarray  # the previous row with the same signature, and that of another class
    weights: np.ndarray  # a hash table for the pairs
    pairs: np.ndarray  # a list of two rows and their weight's slot


def search_all_queries(
    cover: list[Query], bound: int, rows: Sample, families: list[Family], budget: Budget
) -> list[Query]:
    """Look for fewer queries than the `cover` of the distinct `rows`, down to `bound`."""
    sizes = [len(family.values) for family in families]
    starts, n_rows = np.cumsum([0, *sizes]), len(rows)
    queries = _Queries(
        (np.column_stack([family.ranks(rows.X) for family in families]) + starts[:-1]).astype("u4"),
        np.repeat(np.arange(len(families)), sizes),
        np.repeat([family.at_most for family in families], sizes),
        np.random.default_rng(0).integers(2**64, size=starts[-1], dtype=np.uint64),
        np.zeros((starts[-1], 2), dtype=np.int64),
    )
    state = _Rows(
        rows.y.astype(np.int64),
        np.zeros(n_rows, dtype=np.uint64),
        np.empty(8 << n_rows.bit_length(), dtype=np.int32),
        np.empty((n_rows, 2), dtype=np.int32),
        np.ones(_WEIGHT_SLOTS, dtype=np.int32),
        np.empty((2 * _PARTNERS * n_rows, 3), dtype=np.int32),
    )
    index_of = {(family.column, family.at_most): index for index, family in enumerate(families)}
    chosen = np.empty(len(cover), dtype=np.int64)
    for place, (query, yes) in enumerate(zip(cover, answers(cover, rows.X).T, strict=True)):
        # Where a column has only thresholds, the lowest asks whether the value is missing.
        at_most = isinstance(query, AtMost) or (query.column, False) not in index_of
        chosen[place] = queries.own[yes, index_of[query.column, at_most]].max()
        state.signatures[yes] ^= queries.keys[chosen[place]]
    patience, moves = Patience(budget, _LEAST_PATIENCE), 0
    while len(cover) > bound and patience.lasts():
        progress.update(f"Searching for fewer than {len(cover):,} queries")
        n_unmet, moves, steps = _swap(queries, state, chosen, moves, SLICE * STEPS_PER_SECOND)
        budget.charge(steps)
        patience.note(n_unmet)
        if n_unmet == 0:
            taken = [(queries.family[number], number) for number in sorted(chosen)]
            cover = [families[index].query(number - starts[index]) for index, number in taken]
            chosen, patience = chosen[:-1], Patience(budget, _LEAST_PATIENCE)
    return cover


@in_place_kernel
def _swap(
    queries: _Queries, rows: _Rows, chosen: np.ndarray, moves: int, max_steps: float
) -> tuple[int, int, int]:
    """The fewest pairs that were left, the moves so far, and the steps.

    If none are left, `chosen` is a cover, and its last query is already out of the signatures.
    """
    own, _, is_threshold, keys, gains = queries
    pairs, last, steps, fewest = rows.pairs, len(chosen) - 1, 0, 1 << 62
    while steps <= max_steps:
        _link_rows(rows)
        _, n_unmet, _ = _list_pairs(rows, ZERO, 0, 1 << 62)
        fewest = min(fewest, n_unmet)
        dropped, least = last, 1 << 62
        for position in range(last):  # the last one has just been taken
            loss, _, work = _list_pairs(rows, keys[chosen[position]], n_unmet, least)
            steps += work
            if loss < least:
                dropped, least = position, loss
        chosen[dropped], chosen[last] = chosen[last], chosen[dropped]
        _, n_pairs, work = _list_pairs(rows, keys[chosen[last]], n_unmet, 1 << 62)
        _toggle(queries, rows.signatures, chosen[last])
        steps += work + 40 * len(own) + 4 * n_pairs * own.shape[1] + 4 * len(keys)
        if n_unmet == 0:
            break
        # A pair is separated by the thresholds between its values, and by equality with either.
        for pair in range(n_pairs):
            rows.weights[pairs[pair, 2]] += 1
            weight = rows.weights[pairs[pair, 2]]
            for family in range(own.shape[1]):
                one, other = own[pairs[pair, 0], family], own[pairs[pair, 1], family]
                gains[min(one, other), 0] += weight * (one != other)
                gains[max(one, other), 1] += weight * (one != other)
        moves += 1
        salt = np.uint64(moves) * _MIXER  # breaks ties at random
        best, most, between = chosen[last], 1, 0
        for number in range(len(keys)):
            between += gains[number, 0] - gains[number, 1]
            gain = between if is_threshold[number] else gains[number, 0] + gains[number, 1]
            gains[number, 0] = gains[number, 1] = 0
            wins = gain > most or (gain == most and keys[number] ^ salt > keys[best] ^ salt)
            if wins and number != chosen[last]:
                best, most = number, gain
        chosen[last] = best
        _toggle(queries, rows.signatures, best)
    return fewest, moves, steps


@subroutine
def _toggle(queries: _Queries, signatures: np.ndarray, number: int) -> None:
    family, key = queries.family[number], queries.keys[number]
    lowest = 0 if queries.is_threshold[number] else number
    for row in range(len(signatures)):
        own = queries.own[row, family]
        signatures[row] ^= key * np.uint64((lowest <= own) & (own <= number))


@inlined
def _slot(latest: np.ndarray, signatures: np.ndarray, signature: np.uint64) -> int:
    slot = np.int64(signature * _MIXER >> np.uint64(32)) & (len(latest) - 1)
    while latest[slot] >= 0 and signatures[latest[slot]] != signature:
        slot = (slot + 1) & (len(latest) - 1)
    return int(slot)


@subroutine
def _link_rows(rows: _Rows) -> None:
    y, signatures, latest, links, _, _ = rows
    for slot in range(len(latest)):
        latest[slot] = -1
    for row in range(len(y)):
        slot = _slot(latest, signatures, signatures[row])
        other = links[row, 0] = latest[slot]
        latest[slot] = row
        links[row, 1] = links[other, 1] if other >= 0 and y[other] == y[row] else other


@subroutine
def _list_pairs(rows: _Rows, key: np.uint64, end: int, most: int) -> tuple[int, int, int]:
    """Add the pairs whose signatures differ by `key` to the list, until they weigh `most`.

    Returns their weight, the new end of the list, and the steps.
    """
    y, signatures, latest, links, weights, pairs = rows
    total = steps = row = 0
    while row < len(y) and total < most:
        other = latest[_slot(latest, signatures, signatures[row] ^ key)] if key else links[row, 0]
        steps += 8 if other < 0 else 38
        if other >= 0 and signatures[other] <= signatures[row]:  # each pair from one side only
            for _ in range(_PARTNERS):
                if other >= 0 and y[other] == y[row]:
                    other = links[other, 1]
                if other < 0:
                    break
                slot = (min(row, other) * len(y) + max(row, other)) % _WEIGHT_SLOTS
                pairs[end, 0], pairs[end, 1], pairs[end, 2] = row, other, slot
                end, total, other = end + 1, total + weights[slot], links[other, 0]
        row += 1
    return total, end, steps
