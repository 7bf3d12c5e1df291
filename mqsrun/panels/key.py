"""An identification key: a shallow tree that asks for a panel's columns one at a time.

A row follows every branch that its cell allows. So a sample that is known to be "1 or 3", or whose
state is not known, is found whichever of those states a new specimen shows.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.errors import InputError
from mqsrun.panels.encoding import arrays_of, factorized, reach, states_of
from mqsrun.phrases import grouped
from mqsrun.trees.couplets import classes_at, couplets
from mqsrun.trees.questions import UNDECIDED, AtMost, Multiway, Question
from mqsrun.trees.schema import Column, as_text
from mqsrun.trees.tree import Node, Tree

MAX_NODES = 100_000
MAX_COUNTS = 50_000_000  # nodes × classes, as a model file has a count for each

_MAX_NAMES = 6  # in one prediction
_THRESHOLDS = 15  # tried at each node, in each column of measurements


class _Pending(NamedTuple):
    """A node that is still to be grown."""

    rows: np.ndarray  # all that may belong here
    arrives: np.ndarray  # whether `predict` sends the row itself here
    asked: frozenset[int]


class _Candidate(NamedTuple):
    """A question that a node could ask."""

    question: Question
    members: np.ndarray  # branches × rows, true where the row may belong to the branch
    n_plain: int  # how many branches are for states; the later ones are only for cells such as 1/3


def identification_key(
    X: pd.DataFrame, y: pd.Series, either: str | None, differences: Mapping[str, float]
) -> Tree:
    """A tree on all rows, in which no leaf has two classes that the columns of `X` separate."""
    columns = [_column(*each, either) for each in factorized(arrays_of(X))]
    schema, codes = tuple(column for column, _ in columns), [codes for _, codes in columns]
    labels, classes = pd.factorize(y.map(as_text), sort=True)
    meanings = [_meanings(column, cells, either) for column, cells in columns]
    max_nodes, n_nodes = min(MAX_NODES, MAX_COUNTS // len(classes)), 0

    def candidates(pending: _Pending) -> Iterator[_Candidate]:
        for index, column in enumerate(schema):
            cells = codes[index][pending.rows]
            if column.name in differences:
                yield from _thresholds(index, cells, labels[pending.rows], differences[column.name])
            elif index not in pending.asked:
                yield _states(index, meanings[index], cells, pending.arrives)

    def expand(pending: _Pending) -> tuple[Node, Sequence[_Pending]]:
        nonlocal n_nodes
        progress.update(f"Building the key: {n_nodes:,} nodes so far")
        if (n_nodes := n_nodes + 1) > max_nodes:
            raise InputError(
                f"the key needs more than {max_nodes:,} nodes, which is the limit for "
                f"{len(classes):,} classes. The panel's profiles identify the samples too"
            )
        own = labels[pending.rows]
        counts = np.bincount(own, minlength=len(classes))
        label = int(np.bincount(own[pending.arrives] if pending.arrives.any() else own).argmax())
        ranked = sorted(candidates(pending), key=lambda c: _entropy(c, own)) if np.ptp(own) else []
        best = next((candidate for candidate in ranked if _separates(candidate, own)), None)
        if best is None:
            return Node(counts, label=label), ()
        taken = best.question.branch(codes[best.question.column][pending.rows])
        asked = pending.asked | {best.question.column}
        return Node(counts, best.question, label), [
            _Pending(
                pending.rows[fits],
                (pending.arrives & np.isin(taken, [branch, UNDECIDED]))[fits],
                asked,
            )
            for branch, fits in enumerate(best.members)
        ]

    root = _Pending(np.arange(len(y)), np.ones(len(y), dtype=bool), frozenset())
    return Tree.build(schema, tuple(classes), root, expand, spreads=True)


def printed_key(key: Tree, either: str | None) -> Iterator[str]:
    """Couplets for a specimen, which shows one state. All the names at an end rank alike."""
    values = {value for column in key.schema for value in column.values}
    alternatives = {value for value in values if states_of(value, either) != {value}}
    yield from couplets(key, lambda _, leaf: " or ".join(classes_at(key, leaf)), alternatives)
    if key.n_nodes > 1:
        yield ""
        yield "Where a state cannot be seen, or no lead fits, follow every lead of that couplet."


def names_that_fit(key: Tree, X: np.ndarray) -> np.ndarray:
    """For each encoded row, all the names that fit. A missing cell may leave several."""
    fits: list[set[int]] = [set() for _ in X]
    for node, _, ended in key.visits(X):
        classes = np.flatnonzero(key.counts[node]).tolist()
        for row in ended.rows.tolist():
            fits[row].update(classes)
    names = ([key.classes[index] for index in sorted(found)] for found in fits)
    shown = (
        each if len(each) <= _MAX_NAMES else [*each[: _MAX_NAMES - 1], "another"] for each in names
    )
    return np.array(list(map(" or ".join, shown)), dtype=object)


def _column(
    name: str, indices: np.ndarray, values: np.ndarray, either: str | None
) -> tuple[Column, np.ndarray]:
    """The column as a tree knows it, and its codes."""
    has_missing = bool((indices < 0).any())
    if values.dtype.kind in "iuf":
        return Column(name, "numeric", (), has_missing), np.append(values, np.nan)[indices]
    states = {state for value in values for state in states_of(value, either)}
    column = Column(name, "nominal", tuple(sorted({*map(as_text, values), *states})), has_missing)
    return column, np.array([*map(column.code_of, values), np.nan])[indices]


def _meanings(column: Column, cells: np.ndarray, either: str | None) -> dict[float, set[float]]:
    """For each code among the cells, the codes of the states that it allows."""
    codes = np.unique(cells[~np.isnan(cells)]).tolist()
    if column.kind == "numeric":
        return {code: {code} for code in codes}
    return {c: set(map(column.code_of, states_of(column.decode(c), either))) for c in codes}


def _states(
    index: int, meanings: dict[float, set[float]], cells: np.ndarray, arrives: np.ndarray
) -> _Candidate:
    """A branch for each state that a row allows, and each cell with alternatives that arrives.

    Those that the same rows fit share a branch.
    """
    is_known = ~np.isnan(cells)
    states = {code: meanings[code] for code in np.unique(cells[is_known]).tolist()}
    plain = sorted(set().union(*(states if is_known.all() else meanings).values()))
    branches = plain + sorted(set(cells[is_known & arrives].tolist()).difference(plain))
    members = np.tile(~is_known, (len(branches), 1))
    for branch, code in enumerate(branches):
        wanted = states.get(code, {code})
        members[branch] |= np.isin(cells, [cell for cell in states if states[cell] & wanted])
    groups = grouped((fits.tobytes(), branch) for branch, fits in enumerate(members)).values()
    question = Multiway(index, tuple(tuple(branches[b] for b in group) for group in groups))
    firsts = [group[0] for group in groups]
    return _Candidate(question, members[firsts], sum(first < len(plain) for first in firsts))


def _thresholds(
    index: int, cells: np.ndarray, y: np.ndarray, difference: float
) -> Iterator[_Candidate]:
    """Numbers within half the `difference` of a threshold belong to both of its branches."""
    order = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
    if not len(order):
        return
    # Try quantiles, and the first number whose class differs from that of the least number. If any
    # threshold separates two classes, the one just above either of those two numbers does.
    ranks = np.arange(_THRESHOLDS + 1) * len(order) // (_THRESHOLDS + 1)
    for low in np.unique(cells[order[[*ranks, np.argmax(y[order] != y[order[0]])]]]).tolist():
        is_far_above = (cells >= reach(low, difference)) & (cells > low)
        question = AtMost(index, float(f"{low + difference / 2:.15g}"), UNDECIDED)
        yield _Candidate(question, np.array([~is_far_above, ~(cells <= low)]), 2)


def _entropy(candidate: _Candidate, y: np.ndarray) -> float:
    """The class entropy of each branch times its rows. A row counts in every branch it fits."""
    total = 0.0
    for fits in candidate.members[: candidate.n_plain]:
        counts = np.unique(y[fits], return_counts=True)[1]
        total += float(counts @ np.log2(counts.sum() / counts))
    return round(total, 6)


def _separates(candidate: _Candidate, y: np.ndarray) -> bool:
    """Whether two rows of different class have no plain branch in common."""
    classes_in: dict[frozenset[int], set[int]] = {}
    for fits, label in zip(candidate.members[: candidate.n_plain].T, y.tolist(), strict=True):
        classes_in.setdefault(frozenset(np.flatnonzero(fits).tolist()), set()).add(label)
    return any(
        one.isdisjoint(other) and len(classes_in[one] | classes_in[other]) > 1
        for one, other in combinations(classes_in, 2)
    )
