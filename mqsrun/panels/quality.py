"""How good each marker is: its call rate, minor allele frequency and heterozygosity."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets.genotypes.calls import alleles, dosage_range
from mqsrun.datasets.messages import option, warn
from mqsrun.errors import InputError
from mqsrun.panels.markers import Tally
from mqsrun.phrases import grouped, listed
from mqsrun.trees.schema import as_text

# A panel is much worse if its share of doubtful calls exceeds the table's in both these ways.
_WORSE_BY_FACTOR, _WORSE_BY_SHARE = 2, 0.05


class Filter(NamedTuple):
    measure: str
    is_minimum: bool


FILTERS = {
    "min_call_rate": Filter("call_rate", is_minimum=True),
    "min_maf": Filter("maf", is_minimum=True),
    "max_heterozygosity": Filter("heterozygosity", is_minimum=False),
}


@dataclass(frozen=True)
class Marker:
    """What is known of one column. The measures of alleles need genotypes, and at least a call."""

    call_rate: float  # the share of the samples that have a result
    maf: float | None  # the frequency of all alleles but the most common one
    heterozygosity: float | None  # the share of the calls that have different alleles
    chromosome: str | None = None
    position: str | None = None


class Quality:
    """The measures of all the columns of a table."""

    def __init__(self, tallies: Mapping[str, Tally], n_samples: int, genotypes: bool) -> None:
        measures = np.full((len(tallies), 3), np.nan)
        all_counts = [tally.counts for tally in tallies.values()]
        # Most markers have the same few states, and those that do are measured together.
        alike = grouped((tally.values, index) for index, tally in enumerate(tallies.values()))
        states = {values: list(map(as_text, values)) for values in alike} if genotypes else {}
        dosages = dosage_range(set().union(*states.values()))
        for values, indices in alike.items():
            if not values:
                measures[indices, 0] = [all_counts[index].sum() / n_samples for index in indices]
                continue
            counts = np.array([all_counts[index] for index in indices])
            measures[indices, 0] = counts.sum(axis=1) / n_samples
            if genotypes:
                calls = [alleles(state, dosages) for state in states[values]]
                measures[indices, 1:] = _allele_measures(calls, counts)
        # Rounding lets a marker that is exactly at a limit pass.
        self._table = pd.DataFrame(
            measures.round(12), list(tallies), ["call_rate", "maf", "heterozygosity"]
        )

    def marker(self, name: str) -> Marker:
        call_rate, *others = self._table.loc[name].tolist()
        maf, heterozygosity = (None if np.isnan(value) else value for value in others)
        return Marker(call_rate, maf, heterozygosity)

    def failing(self, limits: Mapping[str, float], named: Collection[str]) -> dict[str, list[str]]:
        """The columns that each filter removes of those that are left. The `named` ones stay."""
        left, removed = self._table, {}
        for key, limit in limits.items():
            measure, is_minimum = FILTERS[key]
            values = left[measure].fillna(0)
            fails = values < limit if is_minimum else values > limit
            is_named = left.index.isin(named)
            if len(spared := left.index[fails & is_named]):
                warn(f"{option(key)} would remove {listed(spared, 5)}, but a named column stays")
            removed[key] = left.index[fails & ~is_named].tolist()
            left = left.drop(index=removed[key])
            if left.empty:
                best = values.max() if is_minimum else values.min()
                raise InputError(
                    f"{option(key)} leaves no column: the best has {best:.3g}, not {limit:g}"
                )
        return removed

    def warn_if_worse(self, panel: Collection[str]) -> None:
        """A faulty marker shows more states, so the search is drawn to it."""
        shares = {
            ("missing", "min_call_rate"): 1 - self._table.call_rate,
            ("heterozygous", "max_heterozygosity"): self._table.heterozygosity,
        }
        for (kind, key), share in shares.items():
            own, usual = share[list(panel)].mean(), share.mean()
            if own > max(_WORSE_BY_FACTOR * usual, usual + _WORSE_BY_SHARE):
                warn(
                    f"{own:.1%} of the panel's calls are {kind}, against {usual:.1%} in the whole "
                    f"table. Such markers may be faulty; {option(key)} leaves them out"
                )


def _allele_measures(calls: list[tuple[str, ...]], counts: np.ndarray) -> np.ndarray:
    """The minor allele frequency and heterozygosity, from markers × the counts of these calls."""
    every_allele = sorted(set().union(*calls))
    shares = np.array([[call.count(one) / len(call) for one in every_allele] for call in calls])
    frequencies = counts / counts.sum(axis=1, keepdims=True)
    maf = np.maximum(0, 1 - (frequencies @ shares).max(axis=1))
    return np.column_stack([maf, frequencies @ (shares.max(axis=1) < 1)])
