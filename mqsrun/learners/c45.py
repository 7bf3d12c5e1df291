"""C4.5 as Weka's J48 grows it, tolerances and ties included."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from mqsrun.compiled import inlined, kernel, subroutine
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.criteria import x_log_x
from mqsrun.learners.parameters import ClassWeight, Count
from mqsrun.learners.tables import MANY_VALUES, Tabulator, branch_per_value, domain
from mqsrun.trees.pruning import DEFAULT_CONFIDENCE, Pruning, collapse, error_based
from mqsrun.trees.questions import UNDECIDED, AtMost, Question, midpoint
from mqsrun.trees.sample import EPSILON, Cases, Sample
from mqsrun.trees.tree import Node, Tree

_MAX_MIN_SIDE = 25  # large nodes need more weight on each side of a threshold, up to this
_MIN_GAP = 1e-5  # no threshold goes between closer numbers
_GAIN_TOLERANCE = 1e-3
_ID_LIKE = 0.3  # a column with this many values per row is left out of the average gain


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(TreeClassifier):
    """Quinlan's C4.5, as Weka's J48.

    A nominal column gets a branch for each value in the learning rows; an ordered or numeric one
    gets a threshold. A row whose value is missing or unseen takes all branches, in proportion.

    Parameters
    ----------
    nominal : bool, default=False
        Read every column as nominal, numbers too.
    confidence : float, default=0.25
        J48's -C, at most 0.5. A lower value makes error-based pruning remove more.
    min_samples_leaf : int, default=2
        J48's -M: at least two branches of a split must get this many rows.
    max_depth : int or None, default=None
        The most questions on any path. The tree stops growing there, and is then pruned.
    class_weight : dict, "balanced" or None, default=None
        The weight of a row of each class, as in scikit-learn.
    prune : str or None, default="error-based"
        How to prune the grown tree. The default is J48's own, with subtree raising.
    random_state : int, RandomState or None
        Only draws a tune part, for the pruning methods that need one.
    """

    nominal: bool = False
    confidence: Annotated[float, Field(gt=0, le=0.5)] = DEFAULT_CONFIDENCE
    min_samples_leaf: Count = 2
    max_depth: Count | None = None
    class_weight: ClassWeight = None
    prune: Pruning | None = "error-based"

    is_randomized: ClassVar[bool] = False

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        expand = _Grower(train, self.nominal, self.min_samples_leaf).expand
        root = Cases.weighted(train), self.max_depth or math.inf
        return collapse(Tree.build(train.schema, train.classes, root, expand, spreads=True))

    def _prune(self, tree: Tree, method: Pruning, train: Sample, tune: Sample) -> Tree:
        if method == "error-based":
            return error_based(tree, train, self.confidence)
        return super()._prune(tree, method, train, tune)


class _Candidate(NamedTuple):
    """The best question about one column."""

    column: int
    bits_gained: float
    split_bits: float
    threshold: float | None = None

    @property
    def gain_ratio(self) -> float:
        return self.bits_gained / self.split_bits if self.split_bits >= EPSILON else 0.0


class _Grower:
    def __init__(self, train: Sample, all_nominal: bool, min_branch: int) -> None:
        self.train, self.min_branch = train, min_branch
        self.n_classes = len(train.declared_classes) or np.count_nonzero(train.class_counts())
        # J48 counts every declared value and class, also those that no row has.
        self.domains = [
            np.arange(len(column.values), dtype=float)
            if train.declared_classes and column.kind == "nominal"
            else domain(codes)
            for column, codes in zip(train.schema, train.X.T, strict=True)
        ]
        is_nominal = np.array([all_nominal or column.kind == "nominal" for column in train.schema])
        self.nominal, self.numeric = np.flatnonzero(is_nominal), np.flatnonzero(~is_nominal)
        self.tabulator = Tabulator(train, {at: self.domains[at] for at in self.nominal.tolist()})
        n_values = np.array([len(values) for values in self.domains])
        id_like = is_nominal & (n_values > _ID_LIKE * len(train) - EPSILON)
        self.is_averaged = (~id_like | id_like.all()).tolist()
        self._asked: dict[int, Question] = {}  # by column, if it is the same at every node

    def expand(self, state: tuple[Cases, float]) -> tuple[Node, list[tuple[Cases, float]]]:
        cases, levels_left = state
        counts = cases.class_counts(self.train)
        weight = counts.sum()
        is_pure = weight - counts.max() < EPSILON
        if is_pure or not levels_left or weight < 2 * self.min_branch - EPSILON:
            return Node(counts), []
        candidates = self._nominal_candidates(cases) + self._numeric_candidates(cases, weight)
        if (best := self._choose(sorted(candidates), weight)) is None:
            return Node(counts), []
        question = self._question(best, cases)
        parts, unknown = cases.divide(question, self.train.X)
        return Node(counts, question), [
            (part, levels_left - 1) for part in unknown.share_among(parts)
        ]

    def _choose(self, candidates: list[_Candidate], weight: float) -> _Candidate | None:
        """The leftmost of the highest gain ratio, among those of average gain or more."""
        averaged = [each.bits_gained for each in candidates if self.is_averaged[each.column]]
        if not averaged:
            return None
        min_gain = sum(averaged) / len(averaged) - _GAIN_TOLERANCE * weight
        best, highest = None, 0.0
        for candidate in candidates:
            if candidate.bits_gained >= min_gain and candidate.gain_ratio > highest + EPSILON:
                best, highest = candidate, candidate.gain_ratio
        return best

    def _question(self, best: _Candidate, cases: Cases) -> Question:
        values = self.domains[best.column]
        if best.column in self._asked:
            return self._asked[best.column]
        if best.threshold is None:
            present = domain(self.train.X[cases.rows, best.column])
            question = branch_per_value(best.column, values, present)
            if len(values) <= MANY_VALUES:
                self._asked[best.column] = question
            return question
        # C4.5 lowers the midpoint to a value that occurs in the training rows.
        occurring = values[values.searchsorted(best.threshold, side="right") - 1]
        return AtMost(best.column, float(occurring), UNDECIDED)

    def _nominal_candidates(self, cases: Cases) -> list[_Candidate]:
        if not len(self.nominal):
            return []
        counts, values, starts = self.tabulator.tables(cases)
        is_admissible, gains, splits = nominal_bits(counts, values, starts, float(self.min_branch))
        found = zip(self.nominal.tolist(), gains.tolist(), splits.tolist(), strict=True)
        return [_Candidate(*each) for each in compress(found, is_admissible.tolist())]

    def _numeric_candidates(self, cases: Cases, weight: float) -> list[_Candidate]:
        found = (self._threshold(column, cases, weight) for column in self.numeric.tolist())
        return [candidate for candidate in found if candidate]

    def _threshold(self, column: int, cases: Cases, weight: float) -> _Candidate | None:
        codes = self.train.X[cases.rows, column]
        order = codes.argsort()[: np.count_nonzero(~np.isnan(codes))]  # NaN sorts last
        codes, y, weights = codes[order], self.train.y[cases.rows[order]], cases.weights[order]
        known = weights.sum()
        tenth = 0.1 * known / self.n_classes
        min_side = (
            self.min_branch if tenth < self.min_branch + EPSILON else min(tenth, _MAX_MIN_SIDE)
        )
        if len(order) < 2 * min_side - EPSILON:
            return None
        counts = np.bincount(y, weights)
        last, bits, n_cuts = best_cut(codes, y, weights, counts, float(min_side), weight)
        bits -= math.log2(max(n_cuts, 1))  # Quinlan's MDL correction for choosing among many cuts
        if bits < EPSILON * weight:
            return None
        low, high, left = codes[last], codes[last + 1], weights[: last + 1].sum()
        whole, *branches = x_log_x(np.array([weight, left, known - left, weight - known]))
        return _Candidate(column, bits, whole - sum(branches), midpoint(low, high))


@kernel
def nominal_bits(
    counts: np.ndarray, values: np.ndarray, starts: np.ndarray, min_branch: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of the `Tables`: whether two branches are large enough, its gain, its split bits.

    Rows without a value gain nothing, but count as a branch in the split bits.
    """
    is_admissible = np.zeros(len(starts), np.bool_)
    gains, splits, known = np.zeros(len(starts)), np.zeros(len(starts)), np.zeros(counts.shape[1])
    for table, start in enumerate(starts):
        gain = split = weight = known_weight = 0.0
        n_large = 0
        for line in range(start, starts[table + 1] if table + 1 < len(starts) else len(counts)):
            size, is_known = counts[line].sum(), not math.isnan(values[line])
            weight, split = weight + size, split - _x_log_x(size)
            if is_known:
                known_weight, gain = known_weight + size, gain - _x_log_x(size)
                n_large += size > min_branch - EPSILON
                for label, count in enumerate(counts[line]):
                    known[label] += count
                    gain += _x_log_x(count)
        for label in range(len(known)):
            gain -= _x_log_x(known[label])
            known[label] = 0
        is_admissible[table] = n_large >= 2
        gains[table], splits[table] = gain + _x_log_x(known_weight), split + _x_log_x(weight)
    return is_admissible, gains, splits


@inlined
def _x_log_x(weight: float) -> float:
    return weight * math.log2(weight) if weight >= EPSILON else 0.0


@kernel
def best_cut(
    codes: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    min_side: float,
    node_weight: float,
) -> tuple[int, float, int]:
    """For rising codes: the last row before the best cut, its bits, and how many cuts there are."""
    left_counts = np.zeros(len(counts))
    left, total = 0.0, counts.sum()
    # The gain is H(side) - H(side | class). Moving a row changes only its own class's term.
    class_bits = 0.0
    last, best, n_cuts = 0, 0.0, 0
    for row in range(len(codes) - 1):
        before, whole = left_counts[y[row]], counts[y[row]]
        after = before + weights[row]
        class_bits += _split_bits(before, whole) - _split_bits(after, whole)
        left_counts[y[row]] = after
        left += weights[row]
        is_gap = codes[row] + _MIN_GAP < codes[row + 1]
        if is_gap and min(left, total - left) > min_side - EPSILON:
            n_cuts += 1
            bits = _split_bits(left, total) + class_bits
            if bits > best + EPSILON * node_weight:
                last, best = row, bits
    return last, best, n_cuts


@subroutine
def _split_bits(part: float, whole: float) -> float:
    """The entropy of a split into `part` and the rest, times the weight of the whole."""
    rest = whole - part
    if min(part, rest) < EPSILON:
        return 0.0
    return part * math.log2(whole / part) + rest * math.log2(whole / rest)
