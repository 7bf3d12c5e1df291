"""Reading a table's cells by the grammar of `calls.py`."""

from collections import Counter
from dataclasses import replace

import numpy as np

from mqsrun.datasets import calls
from mqsrun.datasets.cells import Cells
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import NULL, Vocabulary
from mqsrun.errors import InputError
from mqsrun.phrases import grouped, listed


def with_calls(cells: Cells, options: ReadOptions) -> Cells:
    """Each call as its state, and every other cell of a marker as missing."""
    cells = _with_target(cells, options)
    targets = (options.target,) if options.target else cells.targets[:1]
    notes = set(map(cells.find, (*options.drop, *targets)))
    notes |= set(map(cells.find, cells.ignored)) if cells.named_rows else set()
    markers = [column for column in range(len(cells.header)) if column not in notes]
    absent = cells.markers(options.missing)
    texts = cells.vocabulary.texts.tolist()
    if options.alleles and options.missing:  # the code stands for one allele
        absent |= {text for text in texts if not absent.isdisjoint(text.split("/"))}
    states = {text: code for code, text in enumerate(texts)}
    codes = cells.codes.astype(np.min_scalar_type(5 * len(texts)))  # room for the new spellings
    no_results: Counter[str] = Counter()
    n_calls = 0
    for notation, columns in _notations(cells, markers, absent).items():
        counts = cells.tally(columns)
        found = {text: None if text in absent else notation.state(text) for text in counts}
        for state in filter(None, found.values()):
            if states.setdefault(state, len(texts)) == len(texts):
                texts.append(state)
        recoded = np.array([states.get(found.get(t) or "\0", NULL) for t in texts], codes.dtype)
        for block in cells.blocks(columns):
            codes[:, block] = recoded[cells.codes[:, block]]
        no_results.update({text: count for text, count in counts.items() if not found[text]})
        n_calls += sum(count for text, count in counts.items() if found[text])
    left_out = [column for column in markers if cells.header[column] in cells.ignored]
    no_results -= cells.tally(left_out)
    if options.genotypes and not n_calls and (strays := sorted(no_results.keys() - absent)):
        raise InputError(
            f"{cells.source}: no cell is a genotype; it has {listed(map(quoted, strays), 4)}. "
            f"Leave out {option('genotypes')} to compare cells as they are written"
        )
    return replace(
        cells,
        vocabulary=Vocabulary(np.array(texts, cells.vocabulary.texts.dtype)),
        codes=codes,
        nominal=cells.nominal | {cells.header[column] for column in markers},
        numeric=frozenset(),
        levels={},
        ordered={},
        no_results=no_results,
    )


def _with_target(cells: Cells, options: ReadOptions) -> Cells:
    """The target is the last column, as in any table, unless the first has fewer calls.

    Names such as 1001 look like calls. If both columns do, only a first one that is different in
    every row is the target.
    """
    if cells.transposed and options.header:
        cells = replace(cells, targets=cells.header[:1])
    if options.target:
        if (cells.transposed or cells.named_rows) and cells.targets and cells.find(options.target):
            return replace(cells, ignored=cells.ignored | {cells.header[0]}, named_rows=True)
        return cells
    if cells.targets:
        return cells
    dropped = set(map(cells.find, options.drop))
    kept = [column for column in range(len(cells.header)) if column not in dropped] or [0]

    def n_calls(column: int) -> int:
        return sum(
            n for text, n in cells.tally([column]).items() if calls.kind(text) or text == "0"
        )

    def has_calls(column: int) -> bool:
        return 2 * n_calls(column) > np.sum(~cells.is_missing(column, cells.markers(None)))

    first, last = kept[0], kept[-1]
    if not (has_calls(first) and has_calls(last)):
        target = min(last, first, key=lambda column: (has_calls(column), n_calls(column)))
        return replace(cells, targets=(cells.header[target],))
    are_names = len(cells.tally([first])) == len(cells)
    return replace(cells, targets=(cells.header[first],) if are_names else ())


def _notations(
    cells: Cells, markers: list[int], absent: frozenset[str]
) -> dict[calls.Letters | calls.Numbers | calls.Sizes, list[int]]:
    """The markers of each notation. One has letters or numbers, by most of its own cells."""
    texts = cells.vocabulary.texts.tolist()
    kinds = (None if text in absent else calls.kind(text) for text in texts)
    votes = np.array([{None: 0, "letters": 1}.get(kind, -1) for kind in kinds], np.int8)
    balance = np.concatenate([votes[cells.codes[:, b]].sum(axis=0) for b in cells.blocks(markers)])
    has_letters = np.where(balance, balance, balance.sum()) > 0
    with_gaps = (calls.BASES_AND_GAPS, calls.PAIRS_WITH_GAPS)
    gapped = {name for name, letters in cells.letters.items() if letters in with_gaps}
    has_letters |= np.array(
        [cells.header[j] in gapped for j in markers], bool
    )  # dashes do not vote
    lettered, numbered = (np.array(markers, int)[m].tolist() for m in (has_letters, ~has_letters))

    def counts(columns: list[int]) -> dict[str, int]:
        return {text: n for text, n in cells.tally(columns).items() if text not in absent}

    letters = calls.BASES if cells.letters else calls.letter_notation(counts(lettered))
    numbers = cells.numbers or calls.number_notation(counts(numbered))
    by_letters = grouped((cells.letters.get(cells.header[j], letters), j) for j in lettered)
    return {**by_letters, numbers: numbered}  # type: ignore[dict-item]
