"""One cell for each sample and marker: from the long form, or from a column for each allele."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mqsrun.datasets import calls, limits
from mqsrun.datasets.cells import Cells, Missing
from mqsrun.datasets.messages import option, quoted, warn, warn_of_each
from mqsrun.datasets.names import told_apart
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.vocabulary import NULL, Vocabulary
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed


def reshaped(cells: Cells, options: ReadOptions) -> Cells:
    cells = replace(cells, genotypes=options.genotypes or bool(options.alleles))
    if options.long:
        sample, marker, call = map(cells.find, options.long)
        alleles = list(range(call, call + (options.alleles or 1)))
        if alleles[-1] >= len(cells.header) or {sample, marker} & set(alleles):
            raise InputError(
                f"{cells.source}: {counted(len(alleles), 'column')} of calls must start at "
                f"{cells.header[call]!r}, apart from the sample and the marker"
            )
        return widened(joined(cells, [[sample], [marker], alleles]), options.missing)
    if options.alleles:
        cells = replace(cells, targets=cells.targets or cells.header[:1])
        return joined(cells, _loci(cells, options, options.alleles))
    return cells


def are_one_locus(names: Sequence[str]) -> bool:
    """Whether the names differ only at their end, as L1_a and L1_b do, or L1 and L1.1."""
    return all(name.startswith(names[0]) or name[:-1] == names[0][:-1] for name in names)


def _loci(cells: Cells, options: ReadOptions, n_alleles: int) -> list[list[int]]:
    """The columns in groups. To drop the first column of a locus drops the whole locus."""
    target = cells.find(options.target or cells.targets[0])
    dropped, groups, doubts, column = set(map(cells.find, options.drop)), [], [], 0
    while column < len(cells.header):
        group = list(range(column, column + n_alleles))
        names = cells.header[column : column + n_alleles]
        is_whole = len(names) == n_alleles and not {target, *dropped}.intersection(group[1:])
        is_named_so = options.header and are_one_locus(names)
        if column == target or (column in dropped and not (is_whole and is_named_so)):
            group = [column]
        elif not is_whole:
            raise InputError(
                f"{cells.source}: the locus {names[0]!r} does not have {n_alleles} adjacent "
                f"columns. Name the samples' column with {option('target')}, and leave out "
                f"columns of notes with {option('drop')}"
            )
        elif options.header and not is_named_so:
            doubts.append(
                f"{cells.source}: {listed(map(quoted, names))} are read as one locus; if a column "
                f"holds notes, leave it out with {option('drop')}"
            )
        groups.append(group)
        column += len(group)
    warn_of_each(cells.source, doubts, "loci have columns with unlike names")
    return groups


def joined(cells: Cells, groups: list[list[int]]) -> Cells:
    """Each group of columns as one, with a slash between the cells that are not empty."""
    texts: dict[str, int] = {"": NULL}
    codes = np.empty((len(cells), len(groups)), np.uint32, order="F")
    for column, group in enumerate(groups):
        rows = np.zeros(len(cells), np.int64)
        for member in group:
            rows = pd.factorize(rows * len(cells.vocabulary.texts) + cells.codes[:, member])[0]
        distinct = cells.codes[np.ix_(np.unique(rows, return_index=True)[1], np.array(group))]
        found = ("/".join(filter(None, row)) for row in cells.vocabulary.decode(distinct))
        codes[:, column] = np.array([texts.setdefault(text, len(texts)) for text in found])[rows]
    header = tuple(cells.header[group[0]] for group in groups)
    vocabulary = Vocabulary(np.array(list(texts), cells.vocabulary.texts.dtype))
    return replace(cells, header=header, vocabulary=vocabulary, codes=codes)


def widened(cells: Cells, missing: Missing, letters: calls.Letters | None = None) -> Cells:
    """From the three columns of sample, marker and call. Both keep the order of the file."""
    is_named = ~(cells.is_missing(0, frozenset([""])) | cells.is_missing(1, frozenset([""])))
    if not is_named.any():
        raise InputError(f"{cells.source}: no row has both a sample and a marker")
    if not is_named.all():
        count = counted(int((~is_named).sum()), "row")
        warn(f"{cells.place(int(is_named.argmin()))}: left out {count} with no sample or marker")
        cells = cells.take(np.flatnonzero(is_named))
    rows, samples = pd.factorize(np.array(cells.text(0), dtype=object))
    columns, markers = pd.factorize(np.array(cells.text(1), dtype=object))
    limits.check_shape(cells.source, len(samples), len(markers) + 1)
    firsts = np.unique(rows, return_index=True)[1]
    codes = np.full((len(samples), len(markers) + 1), NULL, cells.codes.dtype, order="F")
    codes[:, 0] = cells.codes[firsts, 0]
    codes[rows, columns + 1] = cells.codes[:, 2]

    # A sample may be typed twice. A result then outranks a failure, and two that differ cancel.
    results = pd.DataFrame(
        {"row": rows, "column": columns + 1, "state": _states(cells, missing, letters)}
    )
    results = results[results.state >= 0].drop_duplicates()
    codes[results.row, results.column] = cells.codes[results.index, 2]
    if len(clashes := results[results.duplicated(["row", "column"])]):
        codes[clashes.row, clashes.column] = NULL
        sample, marker, _ = cells.row(first := int(clashes.index[0]))
        count = counted(len(clashes.drop_duplicates(["row", "column"])), "cell")
        warn(
            f"{cells.place(first)}: {quoted(sample)} already has another result for "
            f"{quoted(marker)}; read {count} with such a conflict as missing"
        )
    header = tuple(told_apart([cells.header[0], *markers]))
    return Cells(
        cells.source,
        header,
        cells.vocabulary,
        codes,
        cells.lines[firsts],
        cells.line_word,
        decimal=cells.decimal,
        usual_decimal=cells.usual_decimal,
        targets=header[:1],
        named_rows=True,
        genotypes=cells.genotypes,
    )


def _states(cells: Cells, missing: Missing, letters: calls.Letters | None) -> np.ndarray:
    """A number for the meaning of each cell in the column of calls; -1 for no result."""
    absent = cells.markers(missing)
    counts = {text: count for text, count in cells.tally([2]).items() if text not in absent}
    meanings: dict[str, str | None] = {text: text for text in counts}
    if cells.genotypes:
        letters, numbers = letters or calls.letter_notation(counts), calls.number_notation(counts)
        meanings = {text: letters.state(text) or numbers.state(text) for text in counts}
    return pd.factorize(np.array(list(map(meanings.get, cells.text(2))), dtype=object))[0]
