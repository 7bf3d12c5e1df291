"""Whether a table holds calls, and which of its columns do."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from itertools import filterfalse

from mqsrun.datasets.genotypes import calls, coding, no_results
from mqsrun.datasets.genotypes.calls import Form
from mqsrun.datasets.genotypes.table import tally
from mqsrun.phrases import grouped
from mqsrun.schema.cells import Cells

_STRAYS = 0.001  # of the cells, if only small numbers or lone letters suggest that they are calls
_NEARLY_ALL = 0.9
_MANY_ROWS = 10
_MAX_TEXTS = 200  # of a column that are looked at

# Headings, without case and punctuation, above which a number or a letter is no call.
_NAME = (
    "(sample|accession|line|variety|cultivar|genotype|clone|strain|isolate|individual|taxon|genus"
    "|species|entry|file)(id|name|no|number)?|[fi]?id|name|no|number|st"
)
_NOTE = "plate|well|index|year|date|sex|[pm]at|phenotype|callrate|total|(remark|comment|note)s?"
_TOTAL = "(grand|sub)?totals?|summ?e?|gesamt|mean|average|avg|callrate"
_GROUP = "class|label|target|group|pop(ulation)?|type"

Columns = Mapping[str, Cells]


def is_headed(name: str, *patterns: str) -> bool:
    return bool(re.fullmatch("|".join(patterns), re.sub(r"[\W_]", "", name.casefold())))


def is_headed_as_name(name: str) -> bool:
    return is_headed(name, _NAME) or bool(re.search(r"(?i)[\W_](id|name)$", name))


def is_headed_as_class(name: str) -> bool:
    return is_headed(name, _NAME, _GROUP)


def is_headed_as_note(name: str) -> bool:
    return is_headed(name, _NOTE)


def is_headed_as_total(name: str) -> bool:
    return is_headed(name, _TOTAL)


def are_names(cells: Cells) -> bool:
    return len(cells.texts) >= _NEARLY_ALL * len(cells)


class Survey:
    """The form of each column's calls. Columns with the very same texts are judged together."""

    def __init__(self, columns: Columns, is_declared: Callable[[str], bool]) -> None:
        """A text that is declared to be missing, or to be a value, tells nothing."""
        self._columns, self._is_declared = columns, cache(is_declared)
        alike = grouped((cells.texts, cells) for cells in columns.values())
        self._counts = {texts: tally(each) for texts, each in alike.items()}

    def results(self, names: Iterable[str]) -> dict[str, int]:
        """The cells of these columns, and of all that have the same texts as one of them."""
        total: Counter[str] = Counter()
        for texts in dict.fromkeys(self._columns[name].texts for name in names):
            total.update(self._counts[texts])
        return {text: count for text, count in total.items() if not self._is_declared(text)}

    @cached_property
    def forms(self) -> dict[str, Form | None]:
        """None for a column that mostly holds something else."""
        by_texts = {texts: self._form(counts) for texts, counts in self._counts.items()}
        return {name: by_texts[cells.texts] for name, cells in self._columns.items()}

    def _form(self, counts: Counter[str]) -> Form | None:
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
        is_headed_so = form in ("letter", "number") and is_headed(name, _NAME, _GROUP, _NOTE)
        return not form or is_headed_so or name == self._numbering

    @cached_property
    def _numbering(self) -> str | None:
        """The first column if it numbers the rows: beside pairs of alleles, or in rising order."""
        name, cells = next(iter(self._columns.items()))
        if len(cells.texts) < max(len(cells), 3) or not all(map(str.isdecimal, cells.texts)):
            return None
        numbers = list(map(int, cells.tolist()))
        has_pairs = not {"letters", "numbers"}.isdisjoint(self.forms.values())
        return (
            name if has_pairs or (len(cells) >= _MANY_ROWS and numbers == sorted(numbers)) else None
        )

    def possible_markers(self) -> list[str]:
        """If the table is known to hold calls."""
        return [name for name in self._columns if not self.is_note(name)]

    def evident_markers(self, beside: str | None = None) -> list[str]:
        """None, unless the cells show that the table holds calls, `beside` a column of classes."""
        possible = self.possible_markers()
        if any(map(calls.is_dominant, self.results(possible))):
            return []
        by_form = grouped((self.forms[name], name) for name in possible)
        shown = self._shown("letters", "letter", by_form) | self._shown(
            "numbers", "number", by_form
        )
        markers = [name for name in possible if self.forms[name] in shown]
        others = [
            name
            for name in self._columns.keys() - {*(markers or possible), beside}
            if not are_names(self._columns[name]) and not is_headed(name, _NAME, _GROUP, _NOTE)
        ]
        if markers:
            return markers if len(markers) > len(others) else []
        return possible if not others and _are_lone_calls(self.results(possible)) else []

    def _shown(self, pair: Form, lone: Form, by_form: dict[Form | None, list[str]]) -> set[Form]:
        """Pairs of alleles show calls. A lone allele is one too, if it stands among such pairs."""
        cells = self.results(by_form.get(pair, ()))
        cells = {text: n for text, n in cells.items() if not no_results.among_calls(text)}
        n_pairs = sum(n for t, n in cells.items() if calls.form(t) == pair and "," not in t)
        n_lone = sum(n for text, n in cells.items() if calls.form(text) == lone)
        are_alternatives = (
            pair == "numbers" and 10 * n_lone > n_pairs and not coding.are_large(cells)
        )
        return set() if not n_pairs or are_alternatives else {pair, lone} if n_lone else {pair}


def _are_lone_calls(cells: Mapping[str, int]) -> bool:
    """0, 1 and 2; or bases; or A and B with H or failures. Any other state makes them traits."""
    found = {calls.dosage(text) for text in cells if calls.is_dosage(text)}
    letters = coding.of_letters(cells)
    if {0, 2} <= found - no_results.numbers(found) <= {0, 1, 2}:
        fitting = set(filter(calls.is_dosage, cells))
    else:
        fitting = set(filter(letters.state, cells))
        used = {text.upper() for text in fitting}
        is_shown = len(used & set("ACGT")) > 1 or (used >= {"A", "B"} and len(cells) > 2)
        if not is_shown:
            return False
    strays = [text for text in cells.keys() - fitting if not no_results.among_calls(text)]
    return sum(map(cells.__getitem__, strays)) <= _STRAYS * sum(cells.values())
