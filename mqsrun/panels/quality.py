"""How good each marker is: its call rate, minor allele frequency and heterozygosity."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mqsrun.datasets.genotypes.calls import alleles, dosage_range
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError, warn
from mqsrun.panels.encoding import Encoded
from mqsrun.phrases import grouped, listed

_FILTERS = {"call_rate": "min_call_rate", "maf": "min_maf", "heterozygosity": "max_heterozygosity"}
# A panel is much worse if its share of doubtful calls exceeds the table's in both these ways.
_WORSE_BY_FACTOR, _WORSE_BY_SHARE = 2, 0.05


def measure(columns: Mapping[str, Encoded], n_samples: int, are_calls: bool) -> pd.DataFrame:
    """A row for each column. The measures of alleles are NaN unless it has calls."""
    counts = [column.counts for column in columns.values()]
    measures = np.full((len(columns), 3), np.nan)
    measures[:, 0] = [sum(each.tolist()) / n_samples for each in counts]
    # Most markers have the same few states, and those that do are measured together.
    markers = enumerate(columns.values() if are_calls else ())
    alike = grouped((tuple(column.values.tolist()), index) for index, column in markers)
    dosages = dosage_range(set().union(*alike))
    for states in filter(None, alike):
        calls = [alleles(state, dosages) for state in states]
        every_allele = sorted(set().union(*calls))
        shares = np.array([[call.count(one) / len(call) for one in every_allele] for call in calls])
        found = np.array([counts[index] for index in alike[states]])
        frequencies = found / found.sum(axis=1, keepdims=True)
        measures[alike[states], 1] = np.maximum(0, 1 - (frequencies @ shares).max(axis=1))
        measures[alike[states], 2] = frequencies @ (shares.max(axis=1) < 1)
    # Rounding lets a marker that is exactly at a limit pass.
    return pd.DataFrame(measures.round(12), list(columns), list(_FILTERS))


def filtered(
    quality: pd.DataFrame, limits: Mapping[str, float | None], named: Sequence[str], are_calls: bool
) -> tuple[list[str], dict[str, int]]:
    """The columns within the limits of their measures, and how many each filter removed."""
    removed = {}
    for heading, key in _FILTERS.items():
        if (limit := limits[heading]) is None:
            continue
        if heading != "call_rate" and not are_calls:
            advice = f"If the cells are genotypes, add {option('genotypes')}"
            raise InputError(f"{option(key)} needs genotypes. {advice}")
        values, is_named = quality[heading].fillna(0), quality.index.isin(named)
        fails = values < limit if key.startswith("min") else values > limit
        if len(spared := quality.index[fails & is_named]):
            warn(f"{option(key)} would remove {listed(spared, 5)}, but a named column stays")
        quality, removed[key] = quality[is_named | ~fails], int(np.sum(fails & ~is_named))
        if quality.empty:
            best = f"{values[(values - limit).abs().idxmin()]:.3g}"
            raise InputError(f"{option(key)} leaves no column: the best has {best}, not {limit:g}")
    return quality.index.tolist(), removed


def warn_if_worse(quality: pd.DataFrame, panel: list[str]) -> None:
    """A faulty marker shows more states, so the search is drawn to it."""
    for kind, key, share in [
        ("missing", "min_call_rate", 1 - quality.call_rate),
        ("heterozygous", "max_heterozygosity", quality.heterozygosity),
    ]:
        own, usual = share[panel].mean(), share.mean()
        if own > max(_WORSE_BY_FACTOR * usual, usual + _WORSE_BY_SHARE):
            warn(
                f"{own:.1%} of the panel's calls are {kind}, against {usual:.1%} in the whole "
                f"table. Such markers may be faulty; {option(key)} leaves them out"
            )
