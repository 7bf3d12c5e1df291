"""Whether a table holds calls, which of its columns do, in which notation, and each one's state."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from itertools import filterfalse
from typing import NamedTuple

from mqsrun.datasets.genotypes import calls, no_results
from mqsrun.datasets.genotypes.calls import MAX_PLOIDY, Dosages, Form, Letters, Notation
from mqsrun.datasets.genotypes.table import Columns, Fixed, tally
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.kind import NA_TEXTS
from mqsrun.schema.number import is_number
from mqsrun.schema.spelling import fold

NEARLY_ALL = 0.9

# Headings, without case and punctuation, above which a number or a letter is no call.
NAME = (
    "(sample|accession|line|variety|cultivar|genotype|clone|strain|isolate|individual|taxon|genus"
    "|species|entry|file)(id|name|no|number)?|[fi]?id|name|no|number|st"
)
GROUP = "class|label|target|group|pop(ulation)?|type"
NOTE = "plate|well|index|year|date|sex|[pm]at|phenotype|callrate|total|(remark|comment|note)s?"
TOTAL = "(grand|sub)?totals?|summ?e?|gesamt|mean|average|avg|callrate"
_AMELOGENIN = "am|amel(o|ogenin)?"

_STRAYS = 0.001  # of the cells, if only small numbers or lone letters suggest that they are calls
_FAILURES = 0.2  # a larger share of the cells is not taken for failed tests
_SLIPS = 0.01  # nor a larger one for typing errors
_MANY_CELLS, _MANY = 3, 0.1  # so many cells, and such a share, are never discarded unasked
_MANY_ROWS = 10  # in fewer, a marker's numbers may rise by chance
_MAX_TEXTS = 200  # of a column that are looked at
_WITH_GAP = frozenset(["+-", "-A", "-C", "-G", "-T"])

Counts = Mapping[str, int]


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
    survey, (letters, numbers) = Survey(columns, options), fixed or Fixed({})
    markers = survey.possible_markers() if is_declared else survey.evident_markers()
    if not markers and not is_declared:
        return None

    # The markers of one form share their notation.
    notations: dict[str, Notation] = {name: letters[name] for name in columns if name in letters}
    for name in (name for name in columns if is_headed(name, _AMELOGENIN)):
        cells = survey.results([name])
        if 2 * sum(n for text, n in cells.items() if calls.SEXES.state(text)) > sum(cells.values()):
            notations[name] = calls.SEXES
    forms = ((survey.forms[name], name) for name in markers if name not in notations)
    for form, names in grouped(("letters" if f == "letter" else f, n) for f, n in forms).items():
        cells = survey.results(names)
        notation: Notation
        if form == "letters":
            notation = best_letters(cells)
        elif numbers or options.calls == "alleles":
            notation = numbers or calls.SIZES
        elif form == "numbers":
            notation = _of_pairs(source, cells)
        else:
            notation = _of_lone_numbers(source, cells, options.calls)
        notations |= dict.fromkeys(names, notation)

    lost, n_calls = Counter[str](), 0
    meanings = {notation: meaning(notation, options) for notation in notations.values()}
    for notation, alike in grouped((notations[n], columns[n]) for n in notations).items():
        counts, state = tally(alike), meanings[notation]
        lost.update({text: count for text, count in counts.items() if not state(text)})
        n_calls += sum(count for text, count in counts.items() if state(text))
    _refuse_losses(source, lost if notations else tally(columns.values()), n_calls, options)
    states = {n: columns[n].map(meanings[notations[n]]) for n in columns if n in notations}
    return Calls(states, notations, lost)


def meaning(notation: Notation, options: ReadOptions) -> Callable[[str], str | None]:
    """From a cell to its state, or to None for no result."""

    @cache
    def state(text: str) -> str | None:
        if text in options.value:
            return text
        return None if is_absent(text, options) else notation.state(text)

    return state


def is_absent(text: str, options: ReadOptions) -> bool:
    """A code that the user names may also stand for one allele, as 0 does in 0/0."""
    parts = {text, *text.split("/")}
    declared = set(map(fold, options.missing or ()))
    return text in NA_TEXTS or not declared.isdisjoint(map(fold, parts))


def present(cells: Cells, options: ReadOptions) -> Cells:
    return cells.map(lambda text: None if is_absent(text, options) else text)


def gapped(columns: Columns, lone: bool = False) -> Fixed | None:
    """For states that were read before: the markers with a deletion, which only a format can show.

    It is evident in a heterozygote. With `lone`, -- beside one other state is taken for it too.
    """

    def has_gap(texts: tuple[str, ...]) -> bool:
        is_shown = not _WITH_GAP.isdisjoint(texts) or (lone and "--" in texts and len(texts) == 2)
        return is_shown and all(calls.BASES_AND_GAPS.state(text) == text for text in texts)

    found = [name for name, cells in columns.items() if has_gap(tuple(filter(None, cells.texts)))]
    return Fixed(dict.fromkeys(found, calls.BASES_AND_GAPS)) if found else None


def _refuse_losses(source: str, lost: Counter[str], n_calls: int, options: ReadOptions) -> None:
    strays = Counter(
        {t: n for t, n in lost.items() if not (is_absent(t, options) or no_results.among_calls(t))}
    )
    refuse_unbinned(source, strays)
    examples = [text for text, _ in (strays or lost).most_common(4)]
    shown = listed(map(quoted, examples))
    if not n_calls:
        cause = "no cell is a genotype" + f"; it has {shown}" * bool(shown)
    elif strays.total() >= max(_MANY_CELLS, _MANY * (n_calls + strays.total())):
        cause = (
            f"{strays.total():,} cells of its markers are not calls like the other {n_calls:,}, "
            f"such as {shown}. If they mark no result, use {option(missing=examples)}; if they "
            f"are results, use {option(value=examples)}"
        )
    else:
        return
    raise InputError(f"{source}: {cause}. {as_written()}")


def refuse_unbinned(where: str, texts: Iterable[str]) -> None:
    if text := next(filter(calls.is_unbinned, texts), None):
        raise InputError(
            f"{where}: sizes such as {quoted(text)} have decimals, which differ from run to run. "
            f"Bin them into alleles first, unless they are exact. {as_written()}"
        )


def as_written() -> str:
    return f"To compare the cells as they are written, use {option(genotypes=False)}"


def is_headed(name: str, *patterns: str) -> bool:
    return bool(re.fullmatch("|".join(patterns), re.sub(r"[\W_]", "", name.casefold())))


def are_names(cells: Cells) -> bool:
    return len(cells.texts) >= NEARLY_ALL * len(cells)


class Survey:
    """The form of each column's calls. Columns with the very same texts are judged together."""

    def __init__(self, columns: Columns, options: ReadOptions) -> None:
        self._columns = columns
        # A text that is declared to be missing, or to be a value, tells nothing.
        self._is_declared = cache(lambda text: text in options.value or is_absent(text, options))
        alike = grouped((cells.texts, cells) for cells in columns.values())
        self._counts = {texts: tally(each) for texts, each in alike.items()}
        forms = {texts: self._form(counts) for texts, counts in self._counts.items()}
        self.forms = {name: forms[cells.texts] for name, cells in columns.items()}

    def results(self, names: Iterable[str]) -> dict[str, int]:
        """The cells of these columns, and of all that have the same texts as one of them."""
        total: Counter[str] = Counter()
        for texts in dict.fromkeys(self._columns[name].texts for name in names):
            total.update(self._counts[texts])
        return {text: count for text, count in total.items() if not self._is_declared(text)}

    def _form(self, counts: Counter[str]) -> Form | None:
        """None for a column that mostly holds something else."""
        sure: Counter[Form | None] = Counter()
        unsure: Counter[Form | None] = Counter()  # such as 0 and XX, which may be no result
        for text in filterfalse(self._is_declared, [*counts][:: 1 + len(counts) // _MAX_TEXTS]):
            (unsure if no_results.among_calls(text) else sure)[calls.form(text)] += counts[text]
        del unsure[None]
        if 2 * sure[None] > sure.total() + unsure.total():
            return None
        votes = sure if sure.total() > sure[None] else unsure
        if votes["number"] + votes["numbers"] > votes["letter"] + votes["letters"]:
            return "numbers" if votes["numbers"] else "number"
        return "letter" if votes["letter"] and not votes["letters"] else "letters"

    def is_note(self, name: str) -> bool:
        form = self.forms[name]
        is_headed_so = form in ("letter", "number") and is_headed(name, NAME, GROUP, NOTE)
        return not form or is_headed_so or name == self._numbering

    @cached_property
    def _numbering(self) -> str | None:
        """The first column if it numbers the rows: beside pairs of alleles, or in rising order."""
        name, cells = next(iter(self._columns.items()))
        if len(cells.texts) < max(len(cells), 3) or not all(map(str.isdecimal, cells.texts)):
            return None
        numbers = list(map(int, cells.tolist()))
        is_rising = len(cells) >= _MANY_ROWS and numbers == sorted(numbers)
        return name if is_rising or set(self.forms.values()).intersection(calls.PAIRS) else None

    def possible_markers(self) -> list[str]:
        """If the table is known to hold calls."""
        return [name for name in self._columns if not self.is_note(name)]

    def evident_markers(self, beside: str | None = None) -> list[str]:
        """None, unless the cells show that the table holds calls, `beside` a column of classes."""
        possible = self.possible_markers()
        if any(map(calls.is_dominant, self.results(possible))):
            return []
        shown = self._shown("letters", "letter", possible)
        shown |= self._shown("numbers", "number", possible)
        markers = [name for name in possible if self.forms[name] in shown]
        others = [
            name
            for name in self._columns.keys() - {*(markers or possible), beside}
            if not are_names(self._columns[name]) and not is_headed(name, NAME, GROUP, NOTE)
        ]
        if markers:
            return markers if len(markers) > len(others) else []
        return possible if not others and _are_lone_calls(self.results(possible)) else []

    def _shown(self, pair: Form, lone: Form, names: list[str]) -> set[Form]:
        """Pairs of alleles show calls. A lone allele is one too, if it stands among such pairs."""
        cells = self.results(name for name in names if self.forms[name] == pair)
        cells = {text: n for text, n in cells.items() if not no_results.among_calls(text)}
        pairs = {text: n for text, n in cells.items() if calls.form(text) == pair}
        commas = {text: n for text, n in pairs.items() if "," in text}
        n_pairs = sum(pairs.values()) - (0 if _join_sizes(commas) else sum(commas.values()))
        n_lone = sum(n for text, n in cells.items() if calls.form(text) == lone)
        are_alternatives = pair == "numbers" and 10 * n_lone > n_pairs and not are_large(cells)
        return set() if not n_pairs or are_alternatives else {pair, lone} if n_lone else {pair}


def _join_sizes(commas: Counts) -> bool:
    """9,10 may have a decimal comma, but not beside several cells such as 9, 10 or 8,9.3."""
    n_lists = sum(n for text, n in commas.items() if not is_number(text))
    return n_lists >= max(_MANY_CELLS, _SLIPS * sum(commas.values())) and are_large(commas)


def _are_lone_calls(cells: Counts) -> bool:
    """0, 1 and 2; or bases; or A and B with H or failures. Any other state makes them traits."""
    fitting = set(filter(calls.is_dosage, cells))
    found = set(map(calls.dosage, fitting))
    if not {0, 2} <= found - no_results.numbers(found) <= {0, 1, 2}:
        fitting = set(filter(best_letters(cells).state, cells))
        used = {text.upper() for text in fitting}
        if len(used & set("ACGT")) < 2 and not (used >= {"A", "B"} and len(cells) > 2):
            return False
    strays = filterfalse(no_results.among_calls, cells.keys() - fitting)
    return sum(cells[text] for text in strays) <= _STRAYS * sum(cells.values())


def best_letters(cells: Counts) -> Letters:
    """The letters that spell most of the cells."""
    return max(calls.LETTERS, key=lambda each: sum(n for t, n in cells.items() if each.state(t)))


def are_large(cells: Counts) -> bool:
    """Whether most alleles, apart from 0, are sizes: too large to count copies or to be indices."""
    largest = {text: max(map(float, calls.numbers(text)), default=0) for text in cells}
    large = sum(n for text, n in cells.items() if largest[text] > MAX_PLOIDY)
    return 2 * large > sum(n for text, n in cells.items() if largest[text])


def _of_pairs(source: str, cells: Counts) -> Notation:
    """For cells such as 0/1 and 120/124, where 0 is either an allele or a failed test."""
    if are_large(cells):
        return calls.SIZES
    alleles = {text: set(calls.numbers(text)) for text in cells}
    zeros = sum(n for text, n in cells.items() if alleles[text] == {"0"})
    mixed = [text for text in cells if len(alleles[text]) > 1]
    has_two_alleles = len(set().union(*alleles.values())) <= 2
    if any("0" in alleles[text] for text in mixed) or (zeros and has_two_alleles):
        return calls.INDICES
    if zeros <= sum(cells[text] for text in mixed):
        return calls.SIZES
    raise InputError(
        f"{source}: the allele 0 is in no heterozygote. If 0/0 marks a failed test, use "
        f"{option(calls='alleles')}; if it is a result, use {option(value=['0/0'])}"
    )


def _of_lone_numbers(source: str, cells: Counts, declared: str | None) -> Notation:
    """One number either counts the copies of an allele or names one."""
    found: Counter[int] = Counter()
    for text in filter(calls.is_dosage, cells):
        found[calls.dosage(text)] += cells[text]
    plain = found.keys() - no_results.numbers(found)
    top = max((number for number in plain if number <= MAX_PLOIDY), default=0)
    dosages = Dosages(range(-1, 2) if -1 in plain and top < 2 else range(max(top, 2) + 1))
    large = sum(found[number] for number in plain if number > MAX_PLOIDY)
    are_diploid = top <= 2 and not large and (found[0] or max(found, default=0) < 3)
    if declared == "dosages" or are_diploid:
        return dosages
    has_other_codes = max(found) > max(plain)
    can_count = large <= _SLIPS * found.total() and bool(found[0] or has_other_codes)
    can_name = found[0] <= _FAILURES * found.total() or are_large(cells)
    if can_name != can_count and (can_name or top != 3):
        return calls.SIZES if can_name else dosages
    code = f". If 3 marks a failed test, use {option(missing=['3'])}" * (top == 3)
    raise InputError(
        f"{source}: the calls are numbers from {min(found)} to {max(found)}, which can be read in "
        f"two ways. If each names an allele, and 0 is no result, use {option(calls='alleles')}; "
        f"if it counts the copies of one allele, use {option(calls='dosages')}{code}"
    )
