"""Naming new samples by comparing each with every whole profile."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from mqsrun import progress
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import Count, checked
from mqsrun.panels.markers import as_cells, is_continuous, reach, states_of
from mqsrun.panels.options import Either, MinDifference, reading_for
from mqsrun.panels.profiles import Source, Typed, read_tables
from mqsrun.phrases import counted, listed
from mqsrun.schema.number import number

MAX_STATES_TIMES_PROFILES = 100_000_000
VERDICTS = ("match", "probable", "ambiguous", "new", "too few calls")
LEAD = 3  # the further mismatches of a match's runner-up

# The markers compared for each mismatch that is allowed: in a match, and in any name at all.
_PER_MISMATCH_OF_MATCH, _PER_MISMATCH = 40, 20
_MAX_PROFILES_TRIED = 5_000
_CELLS_AT_ONCE = 2**22

_Differ = Callable[[list[str], list[str]], np.ndarray]  # two lists of states, to a table of bools


@dataclass
class _Options:
    max_mismatches: Annotated[int, Field(ge=0, le=10**9)] | None
    min_calls: Count | None
    either: Either | None
    min_difference: MinDifference | None


class Bearing(NamedTuple):
    """What some profiles can bear, as shares of them."""

    match: float  # would get a match if they were typed again without a fault
    new_match: float  # would get a match with another name if they had no profile
    new_probable: float  # likewise


class _Nearest(NamedTuple):
    """For each sample, the best profile and the best one of another name."""

    best: np.ndarray
    mismatches: np.ndarray
    compared: np.ndarray
    runner_up: np.ndarray  # -1 if there is none
    runner_up_mismatches: np.ndarray  # then all that were compared

    def verdicts(self, min_calls: int, max_mismatches: int | None = None) -> np.ndarray:
        most = np.maximum(self.compared > 2, self.compared // _PER_MISMATCH)
        few = np.maximum(1, self.compared // _PER_MISMATCH_OF_MATCH)
        lead = self.runner_up_mismatches - self.mismatches
        cases = {
            "too few calls": self.compared < min_calls,
            "new": self.mismatches > (most if max_mismatches is None else max_mismatches),
            "ambiguous": (lead == 0) & (self.runner_up >= 0),
            "probable": (lead < LEAD) | (self.mismatches > few),
        }
        return np.select(list(cases.values()), list(cases), "match")


def identify(
    profiles: Source,
    samples: Source,
    *,
    max_mismatches: int | None = None,
    min_calls: int | None = None,
    either: str | None = None,
    min_difference: float | Mapping[str, float] | None = None,
    options: ReadOptions | None = None,
) -> pd.DataFrame:
    """Name each sample after the profile that it differs from at the fewest markers.

    Parameters
    ----------
    profiles, samples : path or DataFrame
        A row for each, and a column for each marker. The first column names the rows or, in a
        DataFrame, the index does unless it is the default one. Profiles may share a name.
    max_mismatches : int, optional
        A sample with more is new. By default a twentieth of the markers compared, or one of three
        or more.
    min_calls : int, optional
        The fewest markers that must be compared. By default, half of those of the profiles.
    either, min_difference : optional
        As for `minimum_panel`.
    options : ReadOptions, optional
        How to read the file of samples.

    Returns
    -------
    DataFrame
        The columns are sample, verdict, best, mismatches, compared, runner_up and
        runner_up_mismatches. The verdict is "match", "probable", "ambiguous", "new" or "too few
        calls". A match has at most one mismatch, or one in 40 markers, and a lead of three.
    """
    given = {
        "max_mismatches": max_mismatches,
        "min_calls": min_calls,
        "either": either,
        "min_difference": min_difference,
    }
    chosen = _Options(**checked(_Options, given, convert=True, subject=option))
    with progress.step("Reading the profiles and the samples"):
        reading = reading_for(options or ReadOptions(), either, min_difference)
        known, new = read_tables(profiles, samples, reading)
    table = _Profiles.of(known, chosen)
    found = table.nearest(new)
    names, is_compared = np.array([*table.known.names, None], dtype=object), found.compared > 0
    has_second = is_compared & (found.runner_up >= 0)
    return pd.DataFrame(
        {
            "sample": new.names,
            "verdict": found.verdicts(table.min_calls, chosen.max_mismatches),
            "best": names[np.where(is_compared, found.best, -1)],
            "mismatches": found.mismatches,
            "compared": found.compared,
            "runner_up": names[np.where(has_second, found.runner_up, -1)],
            "runner_up_mismatches": pd.arrays.IntegerArray(found.runner_up_mismatches, ~has_second),
        }
    )


def bearing(profiles: pd.DataFrame, either: str | None, differences: dict[str, float]) -> Bearing:
    """Identify the profiles themselves: once as they are, and once with each name left out."""
    known = Typed(profiles.index.tolist(), dict(zip(profiles, as_cells(profiles), strict=True)))
    with warnings.catch_warnings(action="ignore"):  # `identify` tells of the profiles it leaves out
        table = _Profiles.of(known, _Options(None, None, either, differences))
    tried = known.take(np.arange(len(profiles))[:: 1 + len(profiles) // _MAX_PROFILES_TRIED])
    own, new = (table.nearest(tried, as_new).verdicts(table.min_calls) for as_new in (False, True))
    shares = [own == "match", new == "match", new == "probable"]
    return Bearing(*np.mean(shares, axis=1).tolist())


def _rules(known: Typed, options: _Options) -> dict[str, _Differ]:
    """For each marker, which states differ. The rules are those by which a panel separates."""
    differences = options.min_difference
    if isinstance(differences, dict):
        for name in differences.keys() - known.states.keys():
            raise InputError(f"min_difference: {unknown('marker', name, known.states)}")

    def sets_differ(ones: list[str], others: list[str]) -> np.ndarray:
        if not options.either:
            return np.array(ones, dtype=object)[:, None] != np.array(others, dtype=object)
        sets = [states_of(other, options.either) for other in others]
        found = [list(map(states_of(one, options.either).isdisjoint, sets)) for one in ones]
        return np.array(found, bool).reshape(len(ones), len(others))

    def rule(name: str, states: list[str]) -> _Differ:
        if isinstance(differences, dict):
            difference = differences.get(name)
        else:
            values = np.array([number(state, ".") for state in states])
            is_measured = not np.isnan(values).any() and is_continuous(values)
            difference = differences if is_measured else None
        if difference is None:
            return sets_differ

        def numbers_differ(ones: list[str], others: list[str]) -> np.ndarray:
            a, b = _measurements(name, ones)[:, None], _measurements(name, others)
            return (a != b) & (np.maximum(a, b) >= reach(np.minimum(a, b), difference))

        return numbers_differ

    return {name: rule(name, list(cells.texts)) for name, cells in known.states.items()}


def _measurements(name: str, states: list[str]) -> np.ndarray:
    values = np.array([number(state, ".") for state in states])
    if np.isnan(values).any():
        raise InputError(
            f"{states[np.isnan(values).argmax()]!r} in column {name!r} is not a number; if it "
            f"marks a missing value, name it with {option('missing')}"
        )
    return values


class _Profiles:
    """Each profile as ones for its states, so that a matrix product counts mismatches."""

    def __init__(self, known: Typed, options: _Options) -> None:
        self.known, self._rules = known, _rules(known, options)
        self.min_calls = options.min_calls or (len(known.states) + 1) // 2
        self._classes, self._names = pd.factorize(pd.Index(known.names, dtype=object))
        columns = known.states.values()
        self._starts = np.cumsum([0, *(len(cells.texts) for cells in columns)])
        if self._starts[-1] * len(known.names) > MAX_STATES_TIMES_PROFILES:
            raise InputError(
                f"the markers have {self._starts[-1]:,} states in all, and the limit for this many "
                f"profiles is {MAX_STATES_TIMES_PROFILES // len(known.names):,}"
            )
        self._is_called = np.array([cells.codes >= 0 for cells in columns], np.float32)
        self._has_state = np.zeros((self._starts[-1], len(known.names)), np.float32)
        for start, cells in zip(self._starts, columns, strict=False):
            called = np.flatnonzero(cells.codes >= 0)
            self._has_state[start + cells.codes[called].astype(int), called] = 1

    @classmethod
    def of(cls, known: Typed, options: _Options) -> Self:
        """Without those that have too few results, if no marker separates them from a full one.

        A water control is such a profile. It would fit every sample.
        """
        table = cls(known, options)
        is_full = table._is_called.sum(axis=0) >= table.min_calls
        is_vague = np.zeros_like(is_full)
        for rows, mismatches, _ in table._compare(known, np.flatnonzero(~is_full)):
            is_vague[rows] = (mismatches[:, is_full] == 0).any(axis=1)
        if not len(vague := np.flatnonzero(is_vague)):
            return table
        warn(
            f"left out {counted(len(vague), 'profile')} with results for fewer than "
            f"{counted(table.min_calls, 'marker')}, which cannot be told from a fuller one: "
            f"{listed([known.names[row] for row in vague], 6)}"
        )
        return cls(known.take(np.flatnonzero(~is_vague)), options)

    def nearest(self, new: Typed, as_new: bool = False) -> _Nearest:
        """With `as_new`, a sample is not compared with the profiles of its own name."""
        found, own = [], self._names.get_indexer(new.names)
        for wanted, mismatches, is_called in self._compare(new, np.arange(len(new.names))):
            rows, compared = np.arange(len(mismatches)), is_called @ self._is_called
            if as_new:
                mismatches[own[wanted, None] == self._classes] = len(self._rules) + 1
            fewest = mismatches.min(axis=1)
            best = np.where(mismatches == fewest[:, None], compared, -1).argmax(axis=1)
            mismatches[self._classes[best, None] == self._classes] = np.inf
            second, compared = mismatches.argmin(axis=1), compared[rows, best]
            others = mismatches[rows, second]
            is_alone = others > len(self._rules)
            second[is_alone], others[is_alone] = -1, compared[is_alone]
            found.append(np.array([best, fewest, compared, second, others], np.int64))
        return _Nearest(*np.hstack(found))

    def _compare(self, new: Typed, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Some rows at a time, with their mismatches to each profile and their called markers."""
        step = max(1, _CELLS_AT_ONCE // max(self._has_state.shape))
        for first in range(0, len(wanted), step):
            progress.update(f"Comparing row {first + 1:,} of {len(wanted):,}")
            rows = wanted[first : first + step]
            differs = np.zeros((len(rows), len(self._has_state)), np.float32)
            is_called = np.zeros((len(rows), len(self._rules)), np.float32)
            for index, (name, ours) in enumerate(self.known.states.items()):
                if (theirs := new.states.get(name)) is not None:
                    codes = theirs.codes[rows]
                    is_called[:, index] = called = codes >= 0
                    inverse, used = pd.factorize(codes[called])
                    states = [theirs.texts[code] for code in used.tolist()]
                    table = self._rules[name](states, list(ours.texts))
                    differs[called, self._starts[index] : self._starts[index + 1]] = table[inverse]
            yield rows, differs @ self._has_state, is_called
