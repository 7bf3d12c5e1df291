"""The fewest whole columns that separate every two rows of different class."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mqsrun import progress
from mqsrun.compiled import clock
from mqsrun.cover.budget import Budget
from mqsrun.cover.multicover import Multicover, PartialCover
from mqsrun.cover.scan import Scanner
from mqsrun.cover.weighting import greedy_order
from mqsrun.datasets.genotypes.states import gapped, read_calls
from mqsrun.datasets.messages import warn
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.panels.account import tallied
from mqsrun.panels.backups import Backup, best_backups
from mqsrun.panels.doubts import refuse_doubts
from mqsrun.panels.markers import as_cells, encode_columns, respelled
from mqsrun.panels.options import DEFAULT_BUDGET, Options, check_names, filter_limits, reading_for
from mqsrun.panels.pairs import NamePairs, PairNames, near_duplicates
from mqsrun.panels.quality import Marker, Quality
from mqsrun.panels.table import ReducedTable
from mqsrun.phrases import listed
from mqsrun.trees.schema import as_text

MAX_NAMED_PAIRS = 10_000  # of rows

_WHOLE_PANEL_SHARE = 0.4  # of the budget, if there is a `max_size` too

Stop = Literal["budget", "time-limit", "interrupt"]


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
    min_differences: dict[str, float] = field(repr=False)  # of its columns of measurements
    seconds: float  # without compilation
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


def minimum_panel(
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    redundancy: int = 1,
    tolerance: int | None = None,
    require: Collection[str] = (),
    drop: Collection[str] = (),
    costs: Mapping[str, float] | None = None,
    max_size: int | None = None,
    either: str | None = None,
    min_difference: float | Mapping[str, float] | None = None,
    check: Collection[str] | None = None,
    genotypes: bool | None = None,
    calls: Literal["alleles", "dosages"] | None = None,
    value: Collection[str] = (),
    min_call_rate: float | None = None,
    min_maf: float | None = None,
    max_heterozygosity: float | None = None,
    budget: float = DEFAULT_BUDGET,
    time_limit: float | None = None,
) -> Panel:
    """Find the fewest, or the cheapest, columns that tell the classes of a table apart.

    A column separates two rows if both cells are known and they differ. Ctrl-C ends the search,
    and the best panel so far is returned.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_columns)
        States as text, categories or whole numbers. NaN and None are missing. The columns of an
        array are named x0, x1 and so on. Spellings such as "pos" and "Pos" are one state, except
        in a categorical.
    y : array-like of shape (n_samples,), optional
        The classes. By default each row is a class of its own, named by the index of `X`.
    redundancy : int, default=1
        How many columns must separate each pair. If the table has fewer, all of those must.
    tolerance : int, optional
        Waive the pairs that the table separates at most this many times. Without it, pairs that
        differ in at most 1% of the columns are reported, but must still be separated.
    require, drop : collections of str
        Columns that must be in the panel, and columns that must not.
    costs : mapping from str to float, optional
        The cost of each column, which may be 0. A column that is not listed costs 1.
    max_size : int, optional
        Find at most this many columns that resolve the most pairs.
    either : str, optional
        The character between alternative states: with "/", the cell "1/3" means 1 or 3.
    min_difference : float or mapping from str to float, optional
        The least difference that separates two numbers: in every continuous column, or by column.
    check : collection of str, optional
        Judge this panel, and compare it with the best one that is found.
    genotypes : bool, optional
        Whether the cells are calls, such as AG, G:A, 120/124 or a dosage, where any other is no
        result. By default the cells show it.
    calls : {"alleles", "dosages"}, optional
        What a lone number means, if the cells allow both.
    value : collection of str, optional
        States such as "-" that are results. A panel that rests on another usual code for no
        result is refused; replace such a code with NaN.
    min_call_rate, min_maf, max_heterozygosity : float, optional
        Leave out the columns that fail these limits, unless `require` or `check` names them. The
        minor allele frequency and the heterozygosity need calls.
    budget : float, default=4
        Counted work, in nominal seconds. The result does not depend on the machine's speed.
    time_limit : float, optional
        Seconds of wall time. If this ends the search, the result is not reproducible.

    Returns
    -------
    Panel
        Always a valid panel, with a true lower bound, whether or not it was proved optimal.
    """
    given = {name: argument for name, argument in locals().items() if name not in ("X", "y")}
    options = Options.of(**given | {"costs": None if costs is None else dict(costs)})
    table = as_frame(X)
    check_names(options, list(table.columns))
    table = table.drop(columns=list(options.drop)) if options.drop else table
    if (states := _as_calls(table, options)) is not None:
        return find_panel(states, y, options, are_calls=True)
    if merged := dict(respelled(table)):
        warn(f"X: merged spellings in {listed(merged, 6)}; a categorical keeps them apart")
        columns = {name: cells.array for name, cells in table.items()} | merged
        table = pd.DataFrame(columns, table.index)
    return find_panel(table, y, options, are_calls=False)


def find_panel(
    table: pd.DataFrame, y: ArrayLike | None, options: Options, are_calls: bool
) -> Panel:
    """For a table whose cells are read, and whose columns are those that the options name."""
    start, limits = clock(), Budget(options.budget, options.time_limit)
    filters = filter_limits(options, are_calls)
    classes, class_names = _classes(table, y)
    cells, differences, tallies = encode_columns(table, options.either, options.min_difference)
    named = [*options.require, *(options.check or ())]
    quality = Quality(tallies, len(table), are_calls)
    failing = quality.failing(filters, named)
    for name in chain.from_iterable(failing.values()):
        del cells[name]
    prices = dict.fromkeys(cells, 1.0) | (options.costs or {})
    reduced = ReducedTable(cells, classes, prices, named, options.redundancy)
    found = _solve(reduced, options, differences, class_names, limits, start)
    if not are_calls:
        refuse_doubts(table[list(found.columns)], tallies, differences, options)
    quality.warn_if_worse(found.columns)
    return replace(
        found,
        markers={name: quality.marker(name) for name in found.columns},
        filtered={key: len(failing[key]) for key in failing},
        without_cost=tuple(name for name in cells if name not in (options.costs or cells)),
    )


def _as_calls(table: pd.DataFrame, options: Options) -> pd.DataFrame | None:
    """The states, if the cells are calls. A warning takes the place of a command's account."""
    reading = ReadOptions(genotypes=options.genotypes, calls=options.calls, value=options.value)
    reading = reading_for(reading, options.either, options.min_difference)
    if reading.genotypes is False and not reading.calls:
        return None
    columns = dict(zip(table.columns, as_cells(table), strict=True))
    if not (found := read_calls("X", columns, reading, gapped(columns))):
        return None
    if lost := {text: count for text, count in found.no_results.items() if text}:
        warn(f"X: read as no result: {tallied(lost)}")
    kept = {name: columns[name] for name in (*options.require, *(options.check or ()))}
    kept |= found.states
    if notes := [name for name in columns if name not in kept]:
        warn(f"X: left out {listed(notes, 6)}, with no calls; to use one, name it in `require`")
    return pd.DataFrame({name: cells.categorical() for name, cells in kept.items()}, table.index)


def as_frame(X: ArrayLike) -> pd.DataFrame:
    """The table with text for the names of its columns."""
    if isinstance(X, pd.DataFrame):
        table = X.set_axis(list(map(str, X.columns)), axis="columns")
    else:
        cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if cells.ndim != 2:
            raise InputError("X must be a table, with the same number of cells in each row")
        names = getattr(X, "columns", [f"x{index}" for index in range(cells.shape[1])])
        table = pd.DataFrame(cells, columns=list(map(str, names)), copy=False)
    if table.empty:
        raise InputError("X must have at least one row and one column")
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise InputError(f"the column name {repeated[0]!r} is repeated")
    return table


def _classes(table: pd.DataFrame, y: ArrayLike | None) -> tuple[np.ndarray, list[str]]:
    if y is None:
        return np.arange(len(table)), list(map(as_text, table.index))
    if np.shape(y) != (len(table),):
        raise InputError(f"y must have {len(table):,} classes, one for each row")
    classes, names = pd.factorize(np.asarray(y, dtype=object))
    if (classes < 0).any():
        raise InputError("y contains NaN or None: every row needs a class")
    return classes, list(map(as_text, names))


def _solve(
    reduced: ReducedTable,
    options: Options,
    differences: dict[str, float],
    class_names: list[str],
    budget: Budget,
    start: float,
) -> Panel:
    scanner = Scanner(reduced.table, reduced.y, budget, options.redundancy, reduced.copies)
    near_limit, near = near_duplicates(reduced, options.tolerance)
    if options.tolerance:
        scanner.lower_demands(near.first, near.second, np.zeros_like(near.counts))
    required = reduced.indices(options.require)
    given = None if options.check is None else reduced.indices(dict.fromkeys(options.check))
    multicover = Multicover(scanner, reduced.costs, required)
    whole, partial = multicover.cover, None
    budget.spent = 0  # the budget is for improving the first panel
    if given is not None and reduced.costs[given].sum() <= whole.cost and whole.is_cover(given):
        whole.best = given
    stop: Stop | None = None
    try:
        with budget.limited_to(_WHOLE_PANEL_SHARE if options.max_size else 1):
            multicover.minimise()
    except KeyboardInterrupt:
        stop = "interrupt"
    if options.max_size and len(whole.best) > options.max_size:
        partial = PartialCover(scanner, reduced.costs, required, options.max_size)
        partial.offer(greedy_order(scanner, required, whole.best, options.max_size))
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
    cost, bound, best = map(reduced.money, (reduced.costs[columns].sum(), whole.bound, whole.cost))
    is_least = unmet.n_unmet == 0 and cost == bound
    optimal = is_least or bool(partial and partial.is_proved)
    is_settled = optimal or (not partial and bound == best)
    names = [reduced.names[column] for column in columns]
    pair_names, limited = PairNames(reduced.y, class_names), multicover.limited
    inseparable = limited.where(limited.counts == 0)[:2]
    rows_of_pairs = reduced.rows[np.column_stack(inseparable)[:MAX_NAMED_PAIRS]]
    near_pairs, near_counts = pair_names.closest_first(near)
    short_pairs, short_counts = pair_names.closest_first(limited.where(limited.counts > 0))
    backups = best_backups(reduced, scanner, columns, pair_names)
    return Panel(
        columns=tuple(names),
        cost=cost,
        optimal=optimal,
        lower_bound=bound,
        best_known=best if unmet.n_unmet else min(cost, best),
        stopped_by=stop or (None if is_settled else "time-limit" if budget.timed_out else "budget"),
        pairs=n_pairs,
        resolved=tuple(1 - left / max(1, n_pairs) for left in n_unmet),
        unresolved=unmet.n_unmet,
        unresolved_pairs=pair_names.of(unmet.first, unmet.second),
        inseparable=pair_names.of(*inseparable),
        inseparable_rows=tuple(map(tuple, np.sort(rows_of_pairs, axis=1).tolist())),
        substitutes={
            name: tuple(other for other in reduced.equivalents[name] if other not in names)
            for name in names
        },
        min_differences={n: d for n, d in differences.items() if n in names},
        near_limit=near_limit,
        near_duplicates=near_pairs,
        near_duplicate_differences=near_counts,
        below_redundancy=short_pairs,
        below_redundancy_differences=short_counts,
        backups=dict(zip(names, backups, strict=True)),
        seconds=clock() - start,
    )
