"""Naming new samples by comparing each with every whole profile."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mqsrun import progress
from mqsrun.datasets.genotypes.table import Columns
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, unknown, warn
from mqsrun.learners.parameters import Count
from mqsrun.panels.encoding import arrays_of, as_cells, differ, encode, least_difference
from mqsrun.panels.options import Either, MinDifference, Whole, reading_for, validated
from mqsrun.panels.reference import Source, as_numbers, read_profiles, read_samples
from mqsrun.phrases import counted, listed

MAX_STATES_TIMES_PROFILES = 100_000_000
VERDICTS = ("match", "probable", "ambiguous", "new", "too few calls")
LEAD = 3  # the further mismatches of a match's runner-up

# The markers compared for each mismatch that is allowed: in a match, and in any name at all.
_PER_MISMATCH_OF_MATCH, _PER_MISMATCH = 40, 20
_MAX_PROFILES_TRIED = 5_000
_CELLS_AT_ONCE = 2**22


@validated
def identify(
    profiles: Source,
    samples: Source,
    *,
    max_mismatches: Whole | None = None,
    min_calls: Count | None = None,
    either: Either | None = None,
    min_difference: MinDifference | None = None,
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
    with progress.step("Reading the profiles and the samples"):
        reading = reading_for(options or ReadOptions(), either, min_difference)
        heading, names, reference = read_profiles(profiles, reading)
        sample_names, states = read_samples(samples, reference, heading)
    known = _Profiles(names, reference.states, either, min_difference, min_calls)
    if vague := [names[row] for row in known.vague]:
        warn(
            f"left out {counted(len(vague), 'profile')} with results for fewer than "
            f"{counted(known.min_calls, 'marker')}, which cannot be told from a fuller one: "
            f"{listed(vague, 6)}"
        )
    return known.identify(sample_names, states, max_mismatches)


def bearing(X: pd.DataFrame, either: str | None, differences: dict[str, float]) -> dict[str, float]:
    """The shares of these profiles that get a match, and that get another name without their own.

    The panel was chosen to separate these very profiles, so really new ones get a name more often.
    """
    known = _Profiles(X.index.tolist(), as_cells(arrays_of(X)), either, differences, None)
    tried = X.iloc[:: 1 + len(X) // _MAX_PROFILES_TRIED]
    names, states = tried.index.tolist(), as_cells(arrays_of(tried))
    own, new = (known.identify(names, states, as_new=as_new).verdict for as_new in (False, True))
    return {
        "match": float(np.mean(own == "match")),
        "new_match": float(np.mean(new == "match")),
        "new_probable": float(np.mean(new == "probable")),
    }


class _Profiles:
    """Each profile as ones for its states, so that a matrix product gives distances.

    A distance is the mismatches, less a small `_bonus` for each marker that was compared. So of
    the profiles with the fewest mismatches, the nearest is the one with the most evidence.
    """

    def __init__(
        self,
        names: Sequence[str],
        states: Columns,
        either: str | None,
        min_difference: MinDifference | None,
        min_calls: int | None,
    ) -> None:
        if isinstance(min_difference, dict) and (strays := min_difference.keys() - states.keys()):
            raise InputError(f"min_difference: {unknown('marker', min(strays), states)}")
        n_states = sum(len(cells.texts) for cells in states.values())
        if n_states * len(names) > MAX_STATES_TIMES_PROFILES:
            raise InputError(
                f"the markers have {n_states:,} states in all, and the limit for this many "
                f"profiles is {MAX_STATES_TIMES_PROFILES // len(names):,}"
            )
        self._states, self._either, self._min_difference = states, either, min_difference
        self._classes, self._names = pd.factorize(pd.Index(names, dtype=object))
        self._bonus = 0.5 ** len(states).bit_length()
        exact = np.float32 if len(states) < 2**12 else np.float64  # for every sum of bonuses
        has_state = [np.arange(len(each.texts))[:, None] == each.codes for each in states.values()]
        self._has_state = np.vstack(has_state, dtype=exact)
        # A profile with few results that fits a full one, as water does, would fit every sample.
        self.min_calls = min_calls or (len(states) + 1) // 2
        is_full = self._has_state.sum(axis=0) >= self.min_calls
        self.vague: list[int] = []
        for rows, distances in self._distances(states, np.flatnonzero(~is_full)):
            self.vague += rows[(distances[:, is_full] <= 0).any(axis=1)].tolist()

    def identify(
        self, names: list[str], new: Columns, most: int | None = None, as_new: bool = False
    ) -> pd.DataFrame:
        """With `as_new`, a sample is not compared with the profiles of its own name."""
        best, mismatches, compared, second, others = self._nearest(names, new, as_new)
        allowed = np.maximum(compared > 2, compared // _PER_MISMATCH) if most is None else most
        few = np.maximum(1, compared // _PER_MISMATCH_OF_MATCH)
        cases = {
            "too few calls": compared < self.min_calls,
            "new": mismatches > allowed,
            "ambiguous": (others == mismatches) & (second >= 0),
            "probable": (others - mismatches < LEAD) | (mismatches > few),
        }
        known = np.array([*self._names[self._classes], None])
        has_second = (compared > 0) & (second >= 0)
        return pd.DataFrame(
            {
                "sample": names,
                "verdict": np.select(list(cases.values()), list(cases), "match"),
                "best": known[np.where(compared, best, -1)],
                "mismatches": mismatches,
                "compared": compared,
                "runner_up": known[np.where(has_second, second, -1)],
                "runner_up_mismatches": pd.arrays.IntegerArray(others, ~has_second),
            }
        )

    def _nearest(self, names: list[str], new: Columns, as_new: bool) -> np.ndarray:
        """For each sample, the best profile, its mismatches and the markers compared with it.

        Then the best one of another name and its mismatches, or else -1 and the markers compared.
        """
        found, own, far = [], self._names.get_indexer(names), len(self._states) + 1
        for wanted, distances in self._distances(new, np.arange(len(names))):
            rows = np.arange(len(wanted))
            if as_new:
                distances[self._profiles_of(own[wanted])] = far
            distances[:, self.vague] = np.inf
            best = distances.argmin(axis=1)
            least = distances[rows, best]
            compared = (np.ceil(least) - least) / self._bonus
            distances[self._profiles_of(self._classes[best])] = np.inf
            second = np.ceil(distances, out=distances).argmin(axis=1)
            others = distances[rows, second]
            is_alone = others >= far
            second[is_alone], others[is_alone] = -1, compared[is_alone]
            found.append(np.array([best, np.ceil(least), compared, second, others], np.int64))
        return np.hstack(found)

    def _profiles_of(self, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """An index into samples × profiles, given a class for each sample."""
        if len(self._names) == len(self._classes):  # as is usual; a mask takes far longer
            return np.arange(len(classes)), classes
        return classes[:, None] == self._classes

    def _distances(self, new: Columns, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Some rows at a time, with their distances to each profile."""
        encoded = {name: self._encoded(name, new[name].texts) for name in new if len(wanted)}
        step = max(1, _CELLS_AT_ONCE // max(self._has_state.shape))
        for first in range(0, len(wanted), step):
            progress.update(f"Comparing row {first + 1:,} of {len(wanted):,}")
            rows, by_state = wanted[first : first + step], []
            for name in self._states:
                (ours, theirs), codes = encoded[name], new[name].codes[rows]
                differs = differ(ours[:, None], theirs[None, codes])
                by_state.append(differs - self._bonus * (codes >= 0))
            yield rows, np.vstack(by_state, dtype=self._has_state.dtype).T @ self._has_state

    def _encoded(self, name: str, theirs: tuple[str, ...]) -> list[np.ndarray]:
        """A marker's known states, and the samples' with the missing one, as in a panel."""
        ours = self._states[name].texts
        values, difference = np.array(ours + theirs, object), None
        if self._min_difference:
            difference = least_difference(name, as_numbers(ours), self._min_difference)
        if difference and np.isnan(values := as_numbers(ours + theirs)).any():
            raise InputError(
                f"{(ours + theirs)[np.isnan(values).argmax()]!r} in column {name!r} is not a "
                f"number; if it marks a missing value, name it with {option('missing')}"
            )
        return np.split(encode(name, values, self._either, difference), [len(ours)])
