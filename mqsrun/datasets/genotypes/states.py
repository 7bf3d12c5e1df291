"""From the text of a table's markers to their states."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from mqsrun.datasets.genotypes import calls, coding, no_results
from mqsrun.datasets.genotypes.calls import Notation
from mqsrun.datasets.genotypes.survey import Columns, Survey
from mqsrun.datasets.genotypes.table import Fixed, tally
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import MISSING
from mqsrun.schema.spelling import fold

_MANY_CELLS, _MANY = 3, 0.1  # so many cells, and such a share, are never discarded unasked
_WITH_GAP = frozenset(["+-", "-A", "-C", "-G", "-T"])


class Calls(NamedTuple):
    states: dict[str, Cells]  # of the markers; any other column holds notes
    notations: dict[str, Notation]
    no_results: Counter[str]


def read_calls(
    source: str, columns: Columns, options: ReadOptions, fixed: Fixed | None = None
) -> Calls | None:
    """None if neither the options, nor the format, nor the cells say that these are calls."""
    is_declared = bool(fixed or options.genotypes or options.calls or options.alleles)
    if not is_declared and options.genotypes is False:
        return None
    survey, fixed = surveyed(columns, options), fixed or Fixed({})
    markers = survey.possible_markers() if is_declared else survey.evident_markers()
    if not markers and not is_declared:
        return None
    notations = _notations(source, columns, survey, markers, options, fixed)
    states: dict[str, Cells] = {}
    lost, n_calls = Counter[str](), 0
    for notation, names in grouped((each, name) for name, each in notations.items()).items():
        state = meaning(notation, options)
        counts = tally(columns[name] for name in names)
        lost.update({text: count for text, count in counts.items() if not state(text)})
        n_calls += sum(count for text, count in counts.items() if state(text))
        states |= {name: columns[name].map(state) for name in names}
    _refuse_losses(source, lost if notations else tally(columns.values()), n_calls, options)
    return Calls({name: states[name] for name in columns if name in states}, notations, lost)


def gapped(columns: Columns, lone: bool = False) -> Fixed | None:
    """For states that were read before: the markers with a deletion, which only a format can show.

    It is evident in a heterozygote. With `lone`, -- beside one other state is taken for it too.
    """

    def has_gap(texts: tuple[str, ...]) -> bool:
        is_shown = not _WITH_GAP.isdisjoint(texts) or (lone and "--" in texts and len(texts) == 2)
        return is_shown and all(calls.BASES_AND_GAPS.state(text) == text for text in texts)

    found = (name for name, cells in columns.items() if has_gap(tuple(filter(None, cells.texts))))
    letters = dict.fromkeys(found, calls.BASES_AND_GAPS)
    return Fixed(letters) if letters else None


def surveyed(columns: Columns, options: ReadOptions) -> Survey:
    return Survey(columns, lambda text: text in options.value or is_absent(text, options))


def is_absent(text: str, options: ReadOptions) -> bool:
    """A code that the user names may also stand for one allele, as 0 does in 0/0."""
    parts = {text, *text.split("/")}
    return text in MISSING or not set(map(fold, options.missing or ())).isdisjoint(map(fold, parts))


def meaning(notation: Notation, options: ReadOptions) -> Callable[[str], str | None]:
    """From a cell to its state, or to None for no result."""

    @cache
    def state(text: str) -> str | None:
        if text in options.value:
            return text
        return None if is_absent(text, options) else notation.state(text)

    return state


def _notations(
    source: str,
    columns: Columns,
    survey: Survey,
    markers: list[str],
    options: ReadOptions,
    fixed: Fixed,
) -> dict[str, Notation]:
    """The markers of one form share their notation."""
    notations: dict[str, Notation] = {n: fixed.letters[n] for n in columns if n in fixed.letters}
    forms = ((survey.forms[name], name) for name in markers if name not in notations)
    by_form = grouped(("letters" if form == "letter" else form, name) for form, name in forms)
    for form, names in by_form.items():
        cells = survey.results(names)
        notation: Notation
        if form == "letters":
            notation = coding.of_letters(cells)
        elif fixed.numbers or options.calls == "alleles":
            notation = fixed.numbers or calls.Sizes()
        elif form == "numbers":
            notation = coding.of_pairs(source, cells)
        else:
            notation = coding.of_numbers(source, cells, options.calls)
        notations |= dict.fromkeys(names, notation)
    return notations


def _refuse_losses(source: str, lost: Counter[str], n_calls: int, options: ReadOptions) -> None:
    strays = Counter(
        {t: n for t, n in lost.items() if not (is_absent(t, options) or no_results.among_calls(t))}
    )
    examples = [text for text, _ in (strays or lost).most_common(4)]
    shown, as_written = listed(map(quoted, examples)), option(genotypes=False)
    if not n_calls:
        raise InputError(
            f"{source}: no cell is a genotype{f'; it has {shown}' * bool(shown)}. To compare the "
            f"cells as they are written, use {as_written}"
        )
    if strays.total() >= max(_MANY_CELLS, _MANY * (n_calls + strays.total())):
        raise InputError(
            f"{source}: {strays.total():,} cells of its markers are not calls like the other "
            f"{n_calls:,}, such as {shown}. If they mark no result, use "
            f"{option(missing=examples)}; if they are results, use {option(value=examples)}. To "
            f"compare all cells as they are written, use {as_written}"
        )
