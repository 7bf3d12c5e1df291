"""Naming new samples by comparing each with every whole profile."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from mqsrun import progress
from mqsrun.datasets.messages import option, warn
from mqsrun.datasets.numerals import number
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import Count, checked
from mqsrun.panels.markers import is_continuous, reach, states_of
from mqsrun.panels.profiles import Source, Typed, read_tables
from mqsrun.phrases import counted, listed

MAX_STATES_TIMES_PROFILES = 100_000_000
VERDICTS = ("match", "ambiguous", "new", "too few calls")

_CELLS_AT_ONCE = 2**22
_CALLS_PER_MISMATCH = 10  # by default, more mismatches than this share are not typing errors

_Positive = Annotated[float, Field(gt=0, le=1e15)]
_Differ = Callable[[list[str], list[str]], np.ndarray]  # two lists of states, to a table of bools


@dataclass
class _Options:
    max_mismatches: Annotated[int, Field(ge=0, le=10**9)] | None
    min_calls: Count | None
    either: Annotated[str, Field(min_length=1, max_length=1)] | None
    min_difference: _Positive | dict[str, _Positive] | None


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
        A sample with more is new. By default, fewer than half the markers that separate the best
        profile from its nearest other one, and at most one or a tenth of those compared.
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
        runner_up_mismatches. The verdict is "match", "ambiguous", "new" or "too few calls".
    """
    given = {
        "max_mismatches": max_mismatches,
        "min_calls": min_calls,
        "either": either,
        "min_difference": min_difference,
    }
    chosen = _Options(**checked(_Options, given, convert=True, subject=option))
    with progress.step("Reading the profiles and the samples"):
        known, new = read_tables(
            profiles, samples, options or ReadOptions(), chosen.either, bool(chosen.min_difference)
        )
    rules = _rules(known, chosen)
    min_calls = chosen.min_calls or (len(known.states) + 1) // 2
    table = _Profiles(known, rules)
    if len(vague := table.vague(min_calls)):
        warn(
            f"left out {counted(len(vague), 'profile')} with results for fewer than "
            f"{counted(min_calls, 'marker')}, which cannot be told from a fuller one: "
            f"{listed([known.names[row] for row in vague], 6)}"
        )
        known = known.take(np.delete(np.arange(len(known.names)), vague))
        table = _Profiles(known, rules)
    best, mismatches, compared, second, second_mismatches = table.nearest(new)
    limit = chosen.max_mismatches
    if limit is None:
        limit = np.maximum(1, compared // _CALLS_PER_MISMATCH)
        asked = (mismatches > 0) & (mismatches <= limit)
        limit[asked] = np.minimum(limit[asked], (table.isolation(best[asked]) - 1) // 2)
    has_second = (second >= 0) & (compared > 0)
    verdicts = np.select(
        [
            compared < min_calls,
            mismatches > limit,
            has_second & (second_mismatches == mismatches),
        ],
        ["too few calls", "new", "ambiguous"],
        "match",
    )
    names = np.array(known.names, dtype=object)
    return pd.DataFrame(
        {
            "sample": new.names,
            "verdict": verdicts,
            "best": np.where(compared > 0, names[best], np.array(None)),
            "mismatches": mismatches,
            "compared": compared,
            "runner_up": np.where(has_second, names[second], np.array(None)),
            "runner_up_mismatches": pd.arrays.IntegerArray(second_mismatches, ~has_second),
        }
    )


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

    return {name: rule(name, cells.categories.tolist()) for name, cells in known.states.items()}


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

    def __init__(self, known: Typed, rules: dict[str, _Differ]) -> None:
        self._known, self._rules = known, rules
        self._classes = pd.factorize(np.array(known.names, dtype=object))[0]
        columns = known.states.values()
        self._starts = np.cumsum([0, *(len(cells.categories) for cells in columns)])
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

    def nearest(self, new: Typed) -> np.ndarray:
        """Five rows: the best profile, its mismatches and markers compared, and the runner-up with
        its mismatches. The runner-up has another name, or is -1."""
        found = []
        for _, mismatches, is_called in self._compare(new, np.arange(len(new.names))):
            rows, compared = np.arange(len(mismatches)), is_called @ self._is_called
            fewest = mismatches.min(axis=1)
            best = np.where(mismatches == fewest[:, None], compared, -1).argmax(axis=1)
            mismatches[self._classes[best, None] == self._classes] = np.inf
            second = mismatches.argmin(axis=1)
            others = mismatches[rows, second]
            runner_up = np.where(np.isinf(others), -1, [second, others])
            found.append(np.array([best, fewest, compared[rows, best], *runner_up], np.int64))
        return np.hstack(found)

    def vague(self, min_calls: int) -> np.ndarray:
        """The profiles with too few results that no marker separates from one with enough.

        A water control is one. It would fit every sample.
        """
        is_full = self._is_called.sum(axis=0) >= min_calls
        is_vague = np.zeros_like(is_full)
        for rows, mismatches, _ in self._compare(self._known, np.flatnonzero(~is_full)):
            is_vague[rows] = (mismatches[:, is_full] == 0).any(axis=1)
        return np.flatnonzero(is_vague)

    def isolation(self, profiles: np.ndarray) -> np.ndarray:
        """For each of these, the fewest markers that separate it from a profile of another name.

        Profiles that no marker separates do not count.
        """
        distances = np.zeros(len(self._classes), np.int64)
        for rows, mismatches, _ in self._compare(self._known, np.unique(profiles)):
            is_other = (mismatches > 0) & (self._classes[rows, None] != self._classes)
            distances[rows] = mismatches.min(axis=1, where=is_other, initial=len(self._rules))
        return distances[profiles]

    def _compare(self, new: Typed, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Some rows at a time, with their mismatches to each profile and their called markers."""
        step = max(1, _CELLS_AT_ONCE // max(self._has_state.shape))
        for first in range(0, len(wanted), step):
            progress.update(f"Comparing row {first + 1:,} of {len(wanted):,}")
            rows = wanted[first : first + step]
            differs = np.zeros((len(rows), len(self._has_state)), np.float32)
            is_called = np.zeros((len(rows), len(self._rules)), np.float32)
            for index, (name, ours) in enumerate(self._known.states.items()):
                if (theirs := new.states.get(name)) is not None:
                    codes = theirs.codes[rows]
                    is_called[:, index] = called = codes >= 0
                    inverse, used = pd.factorize(codes[called])
                    states = theirs.categories.to_numpy()[used].tolist()
                    table = self._rules[name](states, ours.categories.tolist())
                    differs[called, self._starts[index] : self._starts[index + 1]] = table[inverse]
            yield rows, differs @ self._has_state, is_called
