"""No proof may rest on a cell that is perhaps not a test's result. Such a panel is refused."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import pandas as pd

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.survey import is_headed_as_name, is_headed_as_total
from mqsrun.datasets.messages import option, quoted
from mqsrun.errors import InputError
from mqsrun.panels.markers import Tally, factorized, states_of
from mqsrun.panels.options import Options
from mqsrun.phrases import listed
from mqsrun.schema.number import is_number
from mqsrun.trees.schema import as_text

_NEARLY_ALL = 0.9
_FEW_ROWS = 4  # in fewer, any column may differ in every row
_MANY_ROWS = 10  # in fewer, a test with many states may too
_LEAST_SIZE = 50  # of an allele, in base pairs


def refuse_doubts(
    panel: pd.DataFrame, tallies: Mapping[str, Tally], measured: Collection[str], options: Options
) -> None:
    """`tallies` are those of the whole table, whose cells were not read as calls."""
    counts = _counts(tallies)
    codes = _codes_of_table(counts)
    for name, (rows, values) in zip(panel.columns, factorized(panel), strict=True):
        states = list(map(as_text, values))
        is_named = name in (*options.require, *(options.check or ()))
        if is_headed_as_total(name) and not is_named and name not in measured:
            raise InputError(
                f"the panel would have column {name!r}, which seems to sum up the others. Leave it "
                f"out with {option(drop=[name])}; if it is a test, use {option(require=[name])}"
            )
        if name in measured:
            apart = no_results.numbers(values.tolist())
            own = {as_text(code) for code in apart if not 0 < code <= 9}  # 5 or 9 may be measured
        else:
            if not is_named:
                _refuse_names(name, states, (rows >= 0).sum(), is_first=name == next(iter(tallies)))
            if not options.either and options.genotypes is None:
                _refuse_spellings(name, [text for text in states if text not in options.value])
            own = codes.intersection(states) | _codes_of_column(states)
            single = [text for text in states if len(states_of(text, options.either)) == 1]
            own |= no_results.beside_two_results(single, counts)
        if len(states) > 1 and (own := own.difference(options.value)):
            found = sorted((codes | own).difference(options.value))
            raise InputError(
                f"the panel would separate samples by {quoted(min(own))} in column {name!r}. If "
                f"{listed(map(quoted, found))} may mark a test with no result, use "
                f"{option(missing=found)}; for a result, use {option(value=found)}"
            )


def _counts(tallies: Mapping[str, Tally]) -> Counter[str]:
    counts = Counter[str]()
    for values, found in tallies.values():
        for value, count in zip(values, found.tolist(), strict=False):
            counts[as_text(value)] += count
    return counts


def _codes_of_table(counts: Counter[str]) -> set[str]:
    """The usual codes for no result and, in a table of numbers, any word."""
    words = [text for text in counts if not is_number(text) and "/" not in text]
    are_rare = sum(counts[word] for word in words) < (1 - _NEARLY_ALL) * counts.total()
    return no_results.among_states(counts) | set(words if are_rare else ())


def _codes_of_column(states: list[str]) -> set[str]:
    """What marks no result only among calls: NN among bases, or 0 among the sizes of alleles."""
    codes = set(filter(no_results.among_calls, states)) - {"-"}
    others = [text for text in states if text not in codes and text != "-"]
    are_sizes = all(text.isdecimal() and int(text) >= _LEAST_SIZE for text in others)
    are_bases = all(re.fullmatch("[ACGT]([/|:]?[ACGT])?", text) for text in others)
    return codes if len(others) > 1 and (are_sizes or are_bases) else set()


def _refuse_names(name: str, states: list[str], n_rows: int, is_first: bool) -> None:
    if is_headed_as_name(name):
        are_names = 2 * len(states) > n_rows
    else:
        is_long = n_rows >= (_FEW_ROWS if is_first else _MANY_ROWS)
        are_names = is_long and len(states) >= _NEARLY_ALL * n_rows and not is_number(states[0])
    if are_names:
        raise InputError(
            f"the panel would be column {name!r}, which seems to name the rows: "
            f"{listed(map(quoted, states), 4)}. Make it the class with {option(target=name)}, or "
            f"leave it out with {option(drop=[name])}. If it is a test, use "
            f"{option(require=[name])}. If the markers are in rows, use {option('transpose')}"
        )


def _refuse_spellings(name: str, states: list[str]) -> None:
    as_written = f"To compare the cells as they are written, use {option(genotypes=False)}"
    plain, spellings = {text for text in states if "/" not in text}, dict[object, str]()
    for text in states:
        if "/" in text and states_of(text, "/") & plain:
            raise InputError(
                f"the panel would separate samples by {quoted(text)} in column {name!r}. If the "
                f"slash means 'or', use {option(either='/')}; if it joins two alleles, use "
                f"{option('genotypes')}. {as_written}"
            )
        call = calls.form(text) in ("letters", "numbers") and tuple(
            sorted(re.findall(r"\d+|\w", text))
        )
        if call and (other := spellings.setdefault(call, text)) != text:
            raise InputError(
                f"the panel would separate {quoted(other)} from {quoted(text)} in column {name!r}. "
                f"If both are one call, use {option('genotypes')}. {as_written}"
            )
