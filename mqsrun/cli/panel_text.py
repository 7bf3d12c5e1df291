"""A panel in words, as `mqsrun panel` prints it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from tabulate import tabulate

from mqsrun.cli.queries import UNPROVED
from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.genotypes.table import tallied
from mqsrun.panels.identify import LEAD
from mqsrun.phrases import counted, listed

if TYPE_CHECKING:  # the account is given before the engine is loaded
    from mqsrun.panels.search import NamePairs, Panel

_MAX_PAIRS_SHOWN = 20
_GOOD_SHARE, _BAD_SHARE = 0.9, 0.05  # of varieties with a match, and of new ones with a name


def account(dataset: Dataset) -> Iterator[str]:
    """What was read, for the user to check before trusting a panel."""
    y, columns = dataset.y, counted(dataset.X.shape[1], "column")
    classes = f"{y.nunique():,} classes in the column {y.name}"
    classes = "each sample is a class of its own" if dataset.named_rows else classes
    yield f"{dataset.name}: {counted(len(y), 'sample')} and {columns}; {classes}"
    yield from (f"  {note[0].upper()}{note[1:]}." for note in dataset.notes)
    yield f"  States: {tallied(dataset.states) or 'none'}"
    if dataset.no_results:
        yield f"  No result: {tallied(dataset.no_results)}"
    if dataset.named_rows and len(repeated := y[y.duplicated()].unique()):
        yield (
            f"  Rows with one name are separated too: {listed(repeated, 5)}. If they are "
            "replicates, waive their few differences with `--tolerance`."
        )


def panel_text(found: "Panel", dataset: Dataset, given: dict[str, Any]) -> Iterator[str]:
    has_costs, is_given = bool(given["costs"]), bool(given["check"])

    def amount(cost: float) -> str:
        return f"a cost of {cost:,}" if has_costs else counted(int(cost), "column")

    size = counted(found.size, "column") + (f" at {amount(found.cost)}" if has_costs else "")
    best = "best of this size" if found.unresolved else "cheapest" if has_costs else "fewest"
    if given["require"]:
        best += " with the required columns"
    if not found.pairs and not found.columns:
        verdict = "as there is no pair that a column can separate"
    elif found.optimal:
        verdict = f"proved to be the {best}"
    elif is_given:
        verdict = "not complete" if found.unresolved else "complete"
    else:
        verdict = f"not proved to be the {best}, as {UNPROVED[found.stopped_by or 'budget']}"
    yield f"Panel: {size}, {verdict} ({found.seconds:.2f} s)"
    if found.unresolved or not found.optimal:
        yield f"A complete panel needs at least {amount(found.lower_bound)}."
    if found.unresolved or found.best_known != found.cost:
        yield f"The best complete panel that was found has {amount(found.best_known)}."
    if found.stopped_by == "budget":
        yield "To search for longer, raise --budget."
    for key, n_removed in found.filtered.items():
        yield f"--{key.replace('_', '-')} removed {counted(n_removed, 'column')}."
    if found.without_cost:
        yield f"No cost is given for {listed(found.without_cost, 5)}, so each of them costs 1."
    if isinstance(given["min_difference"], float):
        measured = listed(found.min_differences, 5) or "none"
        yield f"--min-difference applies to {measured} of these; to choose, give it as COL=D."
    if found.columns:
        yield ""
        yield _table(found, dataset.genotypes)
    if found.unresolved:
        yield f"\nUnresolved: {found.unresolved:,} of {counted(found.pairs, 'separable pair')}"
        yield from _pairs_text(found.unresolved_pairs)
    if found.below_redundancy:
        pairs, times = counted(len(found.below_redundancy), "pair"), given["redundancy"]
        yield f"\nThe table separates {pairs} fewer than {times} times:"
        yield from _pairs_text(found.below_redundancy, found.below_redundancy_differences)
    if found.near_duplicates:
        pairs, waived = counted(len(found.near_duplicates), "pair"), bool(given["tolerance"])
        most = counted(found.near_limit, "column")
        yield f"\nNear-duplicates{', waived' * waived}: {pairs} that at most {most} can separate"
        yield from _pairs_text(found.near_duplicates, found.near_duplicate_differences)
        if not waived:
            advice = f"To waive these pairs, add --tolerance {found.near_limit}."
            yield f"Such small differences may be typing errors. {advice}"
    if found.inseparable:
        yield f"\nNo column separates {counted(len(found.inseparable), 'pair')}:"
        yield from _pairs_text(found.inseparable)
    if found.inseparable and not dataset.y.is_unique:
        left_out = list(dataset.left_out_rows)
        numbers = np.delete(np.arange(len(dataset.y) + len(left_out)), left_out) + 1
        examples = (f"{numbers[a]} and {numbers[b]}" for a, b in found.inseparable_rows[:6])
        yield f"For example these samples, counted from 1: {'; '.join(examples)}"


def bearing_text(shares: dict[str, float], given: dict[str, Any]) -> Iterator[str]:
    match, new_match, new_probable = shares.values()
    yield f"  Typed without a fault, {match:.1%} of the varieties could get a `match`."
    yield (
        f"  Left out in turn, {new_match:.1%} get another's name as a `match`, and "
        f"{new_probable:.1%} as `probable`. New varieties will get a known name more often than "
        "that, as the panel was chosen to separate these ones."
    )
    if match >= _GOOD_SHARE and new_match + new_probable <= _BAD_SHARE:
        return
    if given["check"] or given["max_size"]:
        yield f"  For better shares, ask for --redundancy {LEAD}, without --check or --max-size."
    elif given["redundancy"] < LEAD:
        yield f"  For better shares, ask for --redundancy {LEAD}."
    else:
        yield "  More redundancy will help little: some varieties are too alike in the whole table."


def _table(found: "Panel", genotypes: bool) -> str:
    """A row for each column of the panel. A heading with nothing below it is left out."""
    backups = [found.backups[name] for name in found.columns]
    markers = [found.markers[name] for name in found.columns]
    places = [":".join(filter(None, (one.chromosome, one.position))) for one in markers]
    shows_calls = genotypes or any(one.call_rate < 1 for one in markers)
    table = [
        ("Column", "left", list(found.columns)),
        ("Pairs resolved", "right", list(map(_percent, found.resolved))),
        ("Position", "left", places),
        ("Call rate", "right", [_share(one.call_rate) for one in markers if shows_calls]),
        ("MAF", "right", [_share(one.maf) for one in markers]),
        ("Het.", "right", [_share(one.heterozygosity) for one in markers]),
        ("Backup", "left", [backup.column or "none" for backup in backups]),
        ("Pairs lost", "right", [f"{backup.lost:,}" for backup in backups]),
        ("Equivalent", "left", [listed(found.substitutes[name], 4) for name in found.columns]),
    ]
    headers, align, cells = zip(*(column for column in table if any(column[2])), strict=True)
    return tabulate(zip(*cells, strict=True), headers, colalign=align, disable_numparse=True)


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.3f}"


def _percent(share: float) -> str:
    """Only a complete panel reads 100%."""
    return f"{share if share == 1 else min(share, 0.99999):.3%}"


def _pairs_text(pairs: "NamePairs", differences: tuple[int, ...] = ()) -> Iterator[str]:
    for index, (one, other) in enumerate(pairs[:_MAX_PAIRS_SHOWN]):
        count = f" ({counted(differences[index], 'difference')})" if differences else ""
        yield f"  {one} and {other}{count}"
    if len(pairs) > _MAX_PAIRS_SHOWN:
        yield "  and more, which --json lists"
