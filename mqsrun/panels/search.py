"""The search for a panel by the cover engine, and all that is then known about the panel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mqsrun import progress
from mqsrun.cover.budget import Budget
from mqsrun.cover.multicover import MAX_LIMITED_PAIRS, Multicover, PartialCover
from mqsrun.cover.scan import NO_PAIRS, CountedPairs, Scanner
from mqsrun.cover.weighting import greedy_order, sample_size
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError
from mqsrun.panels.table import NamePairs, ReducedTable

MAX_NAMED_PAIRS = 10_000  # of rows

_WHOLE_PANEL_SHARE = 0.4  # of the budget, if there is a `max_size` too
_MAX_CRITICAL_PAIRS, _MAX_LOST_PAIRS = 2**20, 1000  # that are listed for the backups
# Without a tolerance, near-duplicates are only a report, which must not hold up the panel.
_COLUMNS_PER_DIFFERENCE = 100
_MAX_ROWS_FOR_REPORT, _MAX_PAIRS_FOR_REPORT = 10_000, 100_000

Stop = Literal["budget", "time-limit", "interrupt"]


@dataclass(frozen=True)
class Marker:
    """What is known of one column. The measures of alleles need genotypes, and at least a call."""

    call_rate: float  # the share of the samples that have a result
    maf: float | None  # the frequency of all alleles but the most common one
    heterozygosity: float | None  # the share of the calls that have different alleles
    chromosome: str | None = None
    position: str | None = None


@dataclass(frozen=True)
class Backup:
    """What a panel loses if `column` replaces one of its columns."""

    column: str | None  # None if no other column saves a pair
    lost: int  # pairs of rows that are no longer resolved
    lost_pairs: NamePairs = field(repr=False)  # their classes, or some of them


@dataclass(frozen=True)
class Panel:
    """A set of columns, and what is known about it. Pairs are pairs of rows of different class."""

    columns: tuple[str, ...]  # required ones first, then each time the one that helps most pairs
    cost: float
    optimal: bool  # it is proved that no panel within the options is better
    lower_bound: float  # no panel that resolves every separable pair costs less
    best_known: float  # the cost of the cheapest such panel that was found
    stopped_by: Stop | None  # what ended the search before a proof
    pairs: int  # the separable pairs that are not waived
    resolved: tuple[float, ...]  # their share after each column
    unresolved: int  # those that the whole panel separates too seldom
    unresolved_pairs: NamePairs = field(repr=False)  # their classes, or a sample of them
    inseparable: NamePairs = field(repr=False)  # the classes of pairs that no column separates
    inseparable_rows: tuple[tuple[int, int], ...] = field(repr=False)  # such pairs, as indices
    substitutes: dict[str, tuple[str, ...]] = field(repr=False)  # columns that are equivalent
    min_differences: dict[str, float] = field(default_factory=dict, repr=False)  # of measurements
    seconds: float = 0.0  # without compilation
    near_limit: int = field(default=0, repr=False)  # the tolerance, or else 1% of the columns
    # The classes of the separable pairs within that limit, and how many columns separate each.
    near_duplicates: NamePairs = field(default=(), repr=False)
    near_duplicate_differences: tuple[int, ...] = field(default=(), repr=False)
    # The same for the pairs that the table separates less often than the redundancy asks.
    below_redundancy: NamePairs = field(default=(), repr=False)
    below_redundancy_differences: tuple[int, ...] = field(default=(), repr=False)
    backups: dict[str, Backup] = field(default_factory=dict, repr=False)
    markers: dict[str, Marker] = field(default_factory=dict, repr=False)  # of its own columns
    filtered: dict[str, int] = field(default_factory=dict, repr=False)  # columns, by filter
    without_cost: tuple[str, ...] = field(default=(), repr=False)  # not in `costs`, so they cost 1

    @property
    def size(self) -> int:
        return len(self.columns)


def search(
    table: ReducedTable,
    budget: Budget,
    redundancy: int,
    tolerance: int | None,
    require: Sequence[str],
    check: Sequence[str] | None,
    max_size: int | None,
) -> Panel:
    """The options are those of `minimum_panel`, which adds what it knows of the columns."""
    scanner = Scanner(table, table.y, budget, redundancy, table.copies)
    near_limit, near = _near_duplicates(table, tolerance)
    if tolerance:
        scanner.lower_demands(near.first, near.second, np.zeros_like(near.counts))
    required = table.indices(require)
    given = None if check is None else table.indices(dict.fromkeys(check))
    multicover = Multicover(scanner, table.costs, required)
    whole, partial = multicover.cover, None
    budget.spent = 0  # the budget is for improving the first panel
    if given is not None and table.costs[given].sum() <= whole.cost and whole.is_cover(given):
        whole.best = given
    stop: Stop | None = None
    try:
        with budget.limited_to(_WHOLE_PANEL_SHARE if max_size else 1):
            multicover.minimise()
    except KeyboardInterrupt:
        stop = "interrupt"
    if max_size and len(whole.best) > max_size:
        partial = PartialCover(scanner, table.costs, required, max_size)
        partial.offer(greedy_order(scanner, required, whole.best, max_size))
        try:
            if not stop:
                partial.optimise()
        except KeyboardInterrupt:
            stop = "interrupt"

    progress.update("Putting the panel in order")
    chosen = partial.best if partial else whole.best if given is None else given
    columns = greedy_order(scanner, required, chosen, len(chosen))
    columns += [column for column in chosen if column not in columns]
    n_pairs, *n_unmet = (scanner.count_unmet(columns[:size]) for size in range(len(columns) + 1))
    unmet = scanner.scan(columns, MAX_NAMED_PAIRS)
    cost, bound, best = map(table.money, (table.costs[columns].sum(), whole.bound, whole.cost))
    optimal = (unmet.n_unmet == 0 and cost == bound) or bool(partial and partial.is_proved)
    is_settled = optimal or (not partial and bound == best)
    names, limited = tuple(table.names[column] for column in columns), multicover.limited
    inseparable = limited.where(limited.counts == 0)[:2]
    rows_of_pairs = table.rows[np.column_stack(inseparable)[:MAX_NAMED_PAIRS]]
    near_pairs, near_counts = table.closest_first(near)
    short_pairs, short_counts = table.closest_first(limited.where(limited.counts > 0))
    return Panel(
        columns=names,
        cost=cost,
        optimal=optimal,
        lower_bound=bound,
        best_known=best if unmet.n_unmet else min(cost, best),
        stopped_by=stop or (None if is_settled else "time-limit" if budget.timed_out else "budget"),
        pairs=n_pairs,
        resolved=tuple(1 - left / max(1, n_pairs) for left in n_unmet),
        unresolved=unmet.n_unmet,
        unresolved_pairs=table.named(unmet.first, unmet.second),
        inseparable=table.named(*inseparable),
        inseparable_rows=tuple(map(tuple, np.sort(rows_of_pairs, axis=1).tolist())),
        substitutes={n: tuple(e for e in table.equivalents[n] if e not in names) for n in names},
        near_limit=near_limit,
        near_duplicates=near_pairs,
        near_duplicate_differences=near_counts,
        below_redundancy=short_pairs,
        below_redundancy_differences=short_counts,
        backups=dict(zip(names, _backups(table, scanner, columns), strict=True)),
    )


def _near_duplicates(table: ReducedTable, tolerance: int | None) -> tuple[int, CountedPairs]:
    """The most differences that make a near-duplicate, and the separable pairs within that."""
    n_columns = len(table.equivalents)
    if tolerance is None:
        most = n_columns // _COLUMNS_PER_DIFFERENCE if len(table.y) <= _MAX_ROWS_FOR_REPORT else 0
        pairs = table.close_pairs(most, _MAX_PAIRS_FOR_REPORT)
        return (0, NO_PAIRS) if pairs is None else (most, pairs)
    if (pairs := table.close_pairs(min(tolerance, n_columns), MAX_LIMITED_PAIRS)) is None:
        raise InputError(
            f"{option('tolerance')} would waive more than {MAX_LIMITED_PAIRS:,} pairs of rows, "
            "which is the limit; lower it"
        )
    return tolerance, pairs


def _backups(table: ReducedTable, scanner: Scanner, panel: list[int]) -> Iterator[Backup]:
    """The backup that loses fewest pairs. In a tie an equivalent wins, and then the cheapest."""
    taken = {table.names[column] for column in panel}
    # The engine's column stands for its whole group, of which a member may be spare.
    spares = [next((e for e in table.equivalents[n] if e not in taken), None) for n in table.names]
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
        gains = table.gains(first, second, weights, scanner.budget) * has_spare
        ties = np.flatnonzero(gains == gains.max())
        backup = [int(ties[table.costs[ties].argmin()])] if gains.any() else []
        lost = pairs[:, ~scanner.separated(backup, *pairs).any(axis=0)]
        if scan.is_complete:
            n_lost = int(scanner.copies[lost].prod(axis=0).sum())
        else:
            swapped = [*(other for other in panel if other != column), *backup]
            n_lost = max(0, scanner.count_unmet(swapped) - scan.n_unmet)
        name = spares[backup[0]] if backup else None
        yield Backup(name, n_lost, table.named(*lost[:, :_MAX_LOST_PAIRS]))
