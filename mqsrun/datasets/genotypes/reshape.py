"""One cell for each sample and marker: from the long form, or from a column for each allele."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mqsrun.datasets import limits
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.states import are_large, best_letters
from mqsrun.datasets.genotypes.table import as_markers
from mqsrun.datasets.messages import option, quoted
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError
from mqsrun.grouping import first_rows, group_rows
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import NULL, Cells
from mqsrun.schema.kind import NA_TEXTS
from mqsrun.schema.spelling import told_apart

_ALLELE_NUMBER = re.compile(r"(?<!\d)\d(?!\d)|(?<=allele)[\W_]?[a-dxy]$")


def reshaped(table: Table, options: ReadOptions) -> Table:
    if table.genotypes:  # its format has fixed the layout
        return table
    if options.genotypes or options.calls or options.alleles:
        table = as_markers(table)
    if options.long:
        sample, marker, call = map(table.find, options.long)
        alleles = _allele_columns(table, call, options.alleles or 1)
        if alleles[-1] >= len(table.header) or {sample, marker} & set(alleles):
            raise InputError(
                f"{table.source}: {counted(len(alleles), 'column')} of calls must start at "
                f"{table.header[call]!r}, apart from the sample and the marker"
            )
        return widened(joined(table, [[sample], [marker], alleles]))
    if options.alleles:
        table = replace(table, targets=table.targets or table.header[:1])
        loci = _loci(table, options, options.alleles)
        names = tuple(_locus([table.header[column] for column in group]) for group in loci)
        table = joined(table, loci)
        if options.header and len(set(names)) == len(names):
            firsts = {name: column for column, name in enumerate(table.header)}
            return as_markers(table, header=names, first_alleles=firsts)
    return table


def _locus(names: Sequence[str]) -> str:
    """The name of a locus, without the ending that tells its columns apart."""
    has_endings = len(names) > 1 and len({name[:-1] for name in names}) == 1
    return (has_endings and without_ending(names[0])) or names[0]


def without_ending(name: str) -> str:
    return re.sub(r"(?i)[\W_]*(allele[\W_]*)?.$", "", name)


def _allele_columns(table: Table, first: int, n_alleles: int) -> list[int]:
    """Those named like the first, as Allele 2 is like Allele 1, or else the adjacent ones."""
    stems = [_ALLELE_NUMBER.sub("#", name.casefold()) for name in table.header]
    alike = [column for column in range(first, len(stems)) if stems[column] == stems[first]]
    filled = [n for n, j in enumerate(alike) if set(table.columns[j].texts).difference(NA_TEXTS)]
    if filled and filled[-1] >= n_alleles:
        raise InputError(
            f"{table.source}: the alleles in {table.header[alike[filled[-1]]]!r} would be ignored; "
            f"use {option(alleles=filled[-1] + 1)}"
        )
    return alike[:n_alleles] if len(alike) >= n_alleles else list(range(first, first + n_alleles))


def are_one_locus(names: Sequence[str]) -> bool:
    """Whether the names differ only at their end, as L1_a and L1_b do, or L1 and L1.1."""
    first, *others = names
    named = (name for name in others if not re.fullmatch(r"column\d+", name) or "column" in first)
    return all(name.startswith(first) or name[:-1] == first[:-1] for name in named)


def _loci(table: Table, options: ReadOptions, n_alleles: int) -> list[list[int]]:
    """The columns in groups. To drop the first column of a locus drops the whole locus."""
    target = table.find(options.target or table.targets[0])
    dropped, groups, column = set(map(table.find, options.drop)), [], 0
    alike: list[Sequence[str]] = []
    unlike: list[Sequence[str]] = []
    while column < len(table.header):
        group = list(range(column, column + n_alleles))
        names = table.header[column : column + n_alleles]
        is_whole = len(names) == n_alleles and not {target, *dropped}.intersection(group[1:])
        is_named_so = options.header and are_one_locus(names)
        is_spare = column in dropped or not any(table.columns[column].texts)
        if column == target or (is_spare and not (is_whole and is_named_so)):
            group = [column]
        elif not is_whole:
            raise InputError(
                f"{table.source}: the locus {names[0]!r} does not have {n_alleles} adjacent "
                f"columns. Name the samples' column with {option('target')}, and leave out "
                f"columns of notes with {option('drop')}"
            )
        else:
            (alike if is_named_so else unlike).append(names)
        groups.append(group)
        column += len(group)
    if unlike and (len(alike) >= len(unlike) or are_one_locus(table.header[:n_alleles])):
        raise InputError(
            f"{table.source}: {listed(map(quoted, unlike[0]))} would be one locus, but are not "
            f"named alike. Name the samples' column with {option('target')}, leave out notes with "
            f"{option('drop')}, or rename the columns"
        )
    return groups


def joined(table: Table, groups: Sequence[Sequence[int]]) -> Table:
    """Each group of columns as one, with a slash between the cells that are not empty."""

    def one(parts: list[Cells]) -> Cells:
        parts[2:] = (part.without(NA_TEXTS) for part in parts[2:])  # R's NA for no third allele
        rows = group_rows((part.codes for part in parts), len(table))
        distinct = zip(*(part.take(first_rows(rows)).tolist() for part in parts), strict=True)
        return Cells.coded(["/".join(filter(None, row)) for row in distinct], rows)

    columns = [one([table.columns[column] for column in group]) for group in groups]
    header = tuple(table.header[group[0]] for group in groups)
    return replace(table, header=header, columns=columns)


def widened(table: Table, letters: calls.Letters | None = None) -> Table:
    """From the three columns of sample, marker and call. Both keep the order of the file."""
    is_named = ~(table.columns[0].is_blank() | table.columns[1].is_blank())
    if not is_named.any():
        raise InputError(f"{table.source}: no row has both a sample and a marker")
    if not is_named.all():
        count = counted(int((~is_named).sum()), "row")
        table = table.take(np.flatnonzero(is_named))
        table = table.noting(f"left out {count} with no sample or marker")
    rows, samples = pd.factorize(np.array(table.text(0), dtype=object))
    columns, markers = pd.factorize(np.array(table.text(1), dtype=object))
    limits.check_shape(table.source, len(samples), len(markers) + 1)
    firsts = np.unique(rows, return_index=True)[1]
    written = table.columns[2]
    codes = np.full((len(samples), len(markers)), NULL, written.codes.dtype, order="F")
    codes[rows, columns] = written.codes

    # A sample may be typed twice. A result then outranks a failure, and two that differ cancel.
    results = pd.DataFrame({"row": rows, "column": columns, "state": _states(table, letters)})
    results = results[results.state >= 0].drop_duplicates()
    codes[results.row, results.column] = written.codes[results.index]
    if len(clashes := results[results.duplicated(["row", "column"])]):
        codes[clashes.row, clashes.column] = NULL
        sample, marker, _ = table.row(first := int(clashes.index[0]))
        count = counted(len(clashes.drop_duplicates(["row", "column"])), "cell")
        table = table.noting(
            f"read {count} with two different results as missing, such as {quoted(marker)} of "
            f"{quoted(sample)} ({table.line_word} {table.lines[first]})"
        )
    return replace(
        table,
        header=tuple(told_apart([table.header[0], *markers])),
        columns=[table.columns[0].take(firsts), *Cells.columns(written.texts, codes.T)],
        lines=table.lines[firsts],
        header_line=0,
        declared={},
        targets=table.header[:1],
        ignored=frozenset(),
        named_rows=True,
    )


def _states(table: Table, letters: calls.Letters | None) -> np.ndarray:
    """A number for the meaning of each cell in the column of calls; -1 for no result."""
    results = table.columns[2].without(table.hints.markers())
    counts = results.counts()
    n_pairs = sum(n for text, n in counts.items() if calls.form(text) in calls.PAIRS)
    if not table.genotypes and 2 * n_pairs <= sum(counts.values()):
        return results.codes
    found = letters or best_letters(counts)
    numbers = calls.Numbers(are_sizes=are_large(counts))
    return results.map(lambda text: found.state(text) or numbers.state(text)).codes
