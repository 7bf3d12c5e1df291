"""No proof may rest on a cell that is perhaps not a test's result. Such a panel is refused."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.states import (
    NAME,
    NEARLY_ALL,
    TOTAL,
    as_written,
    is_headed,
    refuse_unbinned,
)
from mqsrun.datasets.messages import option, quoted
from mqsrun.errors import InputError
from mqsrun.panels.encoding import Encoded, slashed, states_of
from mqsrun.phrases import grouped, listed
from mqsrun.schema.number import is_number
from mqsrun.trees.schema import as_text

_FEW_ROWS = 4  # in fewer, any column may differ in every row
_MANY_ROWS = 10  # in fewer, a test with many states may too
_LEAST_SIZE = 50  # of an allele, in base pairs


def refuse_doubts(
    columns: Mapping[str, Encoded],
    panel: Iterable[str],
    named: Collection[str],
    value: Collection[str],
    either: str | None,
    is_declared: bool,
) -> None:
    """For cells that are not calls, perhaps as `is_declared`. The user vouches for the `named`."""
    counts = Counter[str]()
    for column in columns.values():
        if not column.difference:
            counts.update(dict(zip(map(as_text, column.values), column.counts, strict=True)))
    codes = no_results.among_states(counts)
    words = [text for text in counts if not is_number(text) and "/" not in text]
    if sum(counts[word] for word in words) < (1 - NEARLY_ALL) * counts.total():
        codes.update(words)  # in a table of numbers, any word is such a code
    for name in panel:
        if (column := columns[name]).difference:
            apart = no_results.numbers(column.values.tolist())
            own = {as_text(code) for code in apart if not 0 < code <= 9}  # 5 or 9 may be measured
        else:
            states = list(map(as_text, column.values))
            if not is_declared:
                refuse_unbinned(f"column {name!r}", (text for text in states if text not in value))
            if name not in named:
                _refuse_other_roles(name, states, column.counts.sum(), name == next(iter(columns)))
            if not either and not is_declared:
                _refuse_spellings(name, [text for text in states if text not in value])
            single = [text for text in states if len(states_of(text, either)) == 1]
            own = codes.intersection(states) | _codes_among_calls(states)
            own |= no_results.beside_two_results(single, counts)
        if len(column.values) > 1 and (own := own.difference(value)):
            found = sorted((codes | own).difference(value))
            raise InputError(
                f"the panel would separate samples by {quoted(min(own))} in column {name!r}. If "
                f"{listed(map(quoted, found))} may mark a test with no result, use "
                f"{option(missing=found)}; for a result, use {option(value=found)}"
            )


def _codes_among_calls(states: list[str]) -> set[str]:
    """Such as NN among bases, or 0 among the sizes of alleles."""
    codes = set(filter(no_results.among_calls, states)) - {"-"}
    others = [text for text in states if text not in codes and text != "-"]
    are_sizes = all(text.isdecimal() and int(text) >= _LEAST_SIZE for text in others)
    are_bases = all(re.fullmatch("[ACGT]([/|:]?[ACGT])?", text) for text in others)
    return codes if len(others) > 1 and (are_sizes or are_bases) else set()


def _refuse_other_roles(name: str, states: list[str], n_rows: int, is_first: bool) -> None:
    """Stop at a column of totals or of names."""
    advice = f"with {option(drop=[name])}. If it is a test, use {option(require=[name])}"
    if is_headed(name, TOTAL):
        raise InputError(
            f"the panel would have column {name!r}, which seems to sum up the others. Leave it "
            f"out {advice}"
        )
    if is_headed(name, NAME) or re.search(r"(?i)[\W_](id|name)$", name):
        are_names = 2 * len(states) > n_rows
    else:
        is_long = n_rows >= (_FEW_ROWS if is_first else _MANY_ROWS)
        are_names = is_long and len(states) >= NEARLY_ALL * n_rows and not is_number(states[0])
    if are_names:
        raise InputError(
            f"the panel would be column {name!r}, which seems to name the rows: "
            f"{listed(map(quoted, states), 4)}. Make it the class with {option(target=name)}, or "
            f"leave it out {advice}. If the markers are in rows, use {option('transpose')}"
        )


def _refuse_spellings(name: str, states: list[str]) -> None:
    """Stop at cells that differ as text, but perhaps not in their meaning."""
    if text := slashed(states):
        raise InputError(
            f"the panel would separate samples by {quoted(text)} in column {name!r}. If the "
            f"slash means 'or', use {option(either='/')}; if it joins two alleles, use "
            f"{option('genotypes')}. {as_written()}"
        )
    spellings = grouped(
        (calls.INDICES.state(text) or tuple(sorted(re.findall(r"\w", text))), text)
        for text in filter(calls.form, states)
    )
    for alike in spellings.values():
        if len(alike) > 1 and set(map(calls.form, alike)).intersection(calls.PAIRS):
            raise InputError(
                f"the panel would separate {quoted(alike[0])} from {quoted(alike[1])} in "
                f"column {name!r}. If both are one call, use {option('genotypes')}. {as_written()}"
            )
