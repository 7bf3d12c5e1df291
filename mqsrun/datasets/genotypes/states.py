"""Reading a table's cells by the grammar of `calls.py`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.table import MarkerTable, absent_texts, as_markers, tally
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import AS_WRITTEN, Table
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed
from mqsrun.schema.cells import Values
from mqsrun.schema.kind import MISSING_AMONG_NUMBERS


def with_calls(written: Table, options: ReadOptions) -> MarkerTable:
    """Each call as its state, and every other cell of a marker as null."""
    table = _with_target(as_markers(written), options)
    targets = (options.target,) if options.target else table.targets[:1]
    notes = set(map(table.find, (*options.drop, *targets)))
    notes |= set(map(table.find, table.ignored)) if table.named_rows else set()
    markers = [column for column in range(len(table.header)) if column not in notes]
    absent, columns = absent_texts(table), list(table.columns)
    if options.alleles and options.missing:  # the code stands for one allele
        texts = {text for column in markers for text in columns[column].texts}
        absent |= {text for text in texts if not absent.isdisjoint(text.split("/"))}
    no_results: Counter[str] = Counter()
    n_calls = 0
    for notation, alike in _notations(table, markers, absent).items():
        counts = tally(columns[column] for column in alike)
        found = {text: None if text in absent else notation.state(text) for text in counts}
        for column in alike:
            columns[column] = columns[column].map(found.get)
        no_results.update({text: count for text, count in counts.items() if not found[text]})
        n_calls += sum(count for text, count in counts.items() if found[text])
    no_results -= tally(table.columns[j] for j in markers if table.header[j] in table.ignored)
    if options.genotypes and not n_calls and (strays := sorted(no_results.keys() - absent)):
        raise InputError(
            f"{table.source}: no cell is a genotype; it has {listed(map(quoted, strays), 4)}. "
            f"Leave out {option('genotypes')} to compare cells as they are written"
        )
    declared = dict.fromkeys((table.header[column] for column in markers), AS_WRITTEN)
    return replace(table, columns=columns, declared=declared, no_results=no_results)


def about_states(
    table: Table, attributes: list[int], X: Mapping[str, Values], are_states: bool
) -> dict[str, Any]:
    """The fields of a `Dataset` that a panel reports."""
    states: Counter[str] = Counter()
    for alike in grouped((id(v.dtype), v) for v in X.values() if are_states).values():
        names = alike[0].categories.tolist()
        found = sum(np.bincount(values.codes + 1, minlength=len(names) + 1) for values in alike)
        for state, count in zip(names, np.asarray(found)[1:].tolist(), strict=True):
            states[state if isinstance(state, str) else repr(state).removesuffix(".0")] += count
    about: dict[str, Any] = {"states": dict((+states).most_common())}
    no_results: Counter[str] = Counter()
    if isinstance(table, MarkerTable):
        about |= {"genotypes": True, "positions": table.positions}
        no_results.update(table.no_results)
    elif are_states:
        texts = tally(table.columns[column] for column in attributes)
        markers = sorted(table.hints.markers(MISSING_AMONG_NUMBERS))
        no_results = Counter({text: texts[text] for text in markers}) - states
    return about | {"no_results": dict(no_results.most_common())}


def _with_target(table: MarkerTable, options: ReadOptions) -> MarkerTable:
    """The target is the last column, as in any table, unless the first has fewer calls.

    Names such as 1001 look like calls. If both columns do, only a first one that is different in
    every row is the target.
    """
    if table.transposed and options.header:
        table = replace(table, targets=table.header[:1])
    if options.target:
        if (table.transposed or table.named_rows) and table.targets and table.find(options.target):
            return replace(table, ignored=table.ignored | {table.header[0]}, named_rows=True)
        return table
    if table.targets:
        return table
    dropped = set(map(table.find, options.drop))
    kept = [column for column in range(len(table.header)) if column not in dropped] or [0]

    def n_calls(column: int) -> int:
        return sum(
            n
            for text, n in table.columns[column].counts().items()
            if calls.kind(text) or text == "0"
        )

    def has_calls(column: int) -> bool:
        return 2 * n_calls(column) > np.sum(table.columns[column].without(("", "?")).codes >= 0)

    first, last = kept[0], kept[-1]
    if not (has_calls(first) and has_calls(last)):
        target = min(last, first, key=lambda column: (has_calls(column), n_calls(column)))
        return replace(table, targets=(table.header[target],))
    are_names = len(table.columns[first].texts) == len(table)
    return replace(table, targets=(table.header[first],) if are_names else ())


def _notations(
    table: MarkerTable, markers: list[int], absent: frozenset[str]
) -> dict[calls.Letters | calls.Numbers | calls.Sizes, list[int]]:
    """The markers of each notation. One has letters or numbers, by most of its own cells."""

    @cache
    def vote(text: str) -> int:
        return 0 if text in absent else {None: 0, "letters": 1}.get(calls.kind(text), -1)

    def lead(column: int) -> int:
        found = table.columns[column]
        if len(votes := set(map(vote, found.texts)) - {0}) < 2:
            return sum(votes)
        return int(np.sign(sum(vote(text) * n for text, n in found.counts().items())))

    balance = np.array(list(map(lead, markers)), int)
    has_letters = np.where(balance, balance, balance.sum()) > 0
    with_gaps = (calls.BASES_AND_GAPS, calls.PAIRS_WITH_GAPS)
    gapped = {name for name, letters in table.letters.items() if letters in with_gaps}
    has_letters |= np.array(
        [table.header[j] in gapped for j in markers], bool
    )  # dashes do not vote
    lettered, numbered = (np.array(markers, int)[m].tolist() for m in (has_letters, ~has_letters))

    def counts(columns: list[int]) -> dict[str, int]:
        found = tally(table.columns[column] for column in columns)
        return {text: n for text, n in found.items() if text not in absent}

    letters = calls.BASES if table.letters else calls.letter_notation(counts(lettered))
    numbers = table.numbers or calls.number_notation(counts(numbered))
    by_letters = grouped((table.letters.get(table.header[j], letters), j) for j in lettered)
    return {**by_letters, numbers: numbered}  # type: ignore[dict-item]
