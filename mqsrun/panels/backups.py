"""For each column of a panel, the column outside it that would best take its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mqsrun.cover.scan import Scanner
from mqsrun.cover.weighting import sample_size
from mqsrun.panels.pairs import NamePairs, PairNames
from mqsrun.panels.table import ReducedTable

_MAX_CRITICAL_PAIRS = 2**20
_MAX_NAMED_PAIRS = 1000


@dataclass(frozen=True)
class Backup:
    """What a panel loses if `column` replaces one of its columns."""

    column: str | None  # None if no other column saves a pair
    lost: int  # pairs of rows that are no longer resolved
    lost_pairs: NamePairs = field(repr=False)  # their classes, or some of them


def best_backups(
    reduced: ReducedTable, scanner: Scanner, panel: Sequence[int], names: PairNames
) -> Iterator[Backup]:
    """The backup that loses fewest pairs. In a tie an equivalent wins, and then the cheapest."""
    taken = {reduced.names[column] for column in panel}
    # The engine's column stands for its whole group, of which a member may be spare.
    spares = [
        next((other for other in reduced.equivalents[name] if other not in taken), None)
        for name in reduced.names
    ]
    has_spare = np.array([spare is not None for spare in spares])
    scan = scanner.scan(panel, _MAX_CRITICAL_PAIRS, critical=True)
    critical = np.compress(~scan.is_unmet, [scan.first, scan.second], axis=1)
    for column in panel:
        if has_spare[column]:
            yield Backup(spares[column], 0, ())
            continue
        pairs = critical.compress(scanner.separated([column], *critical)[0], axis=1)
        first, second = pairs[:, :: 1 + pairs.shape[1] // sample_size(scanner)].copy()
        weights = scanner.copies[first] * scanner.copies[second]
        gains = scanner.table.gains(first, second, weights, scanner.budget) * has_spare
        ties = np.flatnonzero(gains == gains.max())
        backup = [int(ties[reduced.costs[ties].argmin()])] if gains.any() else []
        lost = pairs[:, ~scanner.separated(backup, *pairs).any(axis=0)]
        if scan.is_complete:
            n_lost = int(scanner.copies[lost].prod(axis=0).sum())
        else:
            swapped = [*(other for other in panel if other != column), *backup]
            n_lost = max(0, scanner.count_unmet(swapped) - scan.n_unmet)
        name = spares[backup[0]] if backup else None
        yield Backup(name, n_lost, names.of(*lost[:, :_MAX_NAMED_PAIRS]))
