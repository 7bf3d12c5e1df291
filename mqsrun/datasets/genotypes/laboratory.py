"""Layouts of genotypes that announce themselves in their first rows, in text or in a sheet."""

from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, takewhile

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats.layout import (
    AtOnce,
    count_filled,
    find_table,
    take_head,
    width_unless_blank,
)
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.marker_rows import dart, dart_notes, hapmap, is_hapmap_header
from mqsrun.datasets.genotypes.reshape import joined, widened
from mqsrun.datasets.genotypes.table import Fixed, MarkerTable, as_markers, tally
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Row, Table
from mqsrun.errors import InputError
from mqsrun.phrases import counted

_TOP = 10  # the rows in which a signature may start, as a title may stand above it
_LGC_COLUMNS = ("subjectid", "snpid", "call")
_GENALEX_NOTES = 2  # the sample and its population


def read_rows(
    source: str,
    rows: Iterable[Row],
    options: ReadOptions,
    *,
    line_word: str = "line",
    at_once: AtOnce | None = None,
) -> Table:
    """As `find_table`, unless the rows have a signature. The format `csv` turns signatures off."""
    rest, where = iter(rows), f"{source}, {line_word}"
    start = take_head(rest, width_unless_blank)
    head, rows = list(filter(width_unless_blank, start)), filter(width_unless_blank, rest)
    if options.header and (options.format or "").lower() != "csv":
        for index, (_, cells) in enumerate(head[:_TOP]):
            top = head[index:]
            if is_hapmap_header(cells):
                return hapmap(source, where, chain(top, rows))
            if dart_notes(cells) and any(map(_is_dart_header, top[:_TOP])):
                return dart(source, where, [*top, *rows], bool(options.bases))
            if dart_notes(cells) and any("callrate" in _folded(row) for _, row in top[:_TOP]):
                raise InputError(
                    f"{source}: this is a DArT report, but no column names its markers; it needs "
                    "AlleleID, CloneID or MarkerName"
                )
            if _is_genalex(top):
                return _genalex(source, top, rows, line_word)
            if count_filled(cells) > 2 and not cells[0].startswith("#"):
                break
        if any(map(_starts_lgc, head, head[1:])):
            start += rest
            if found := _lgc(source, list(filter(width_unless_blank, start)), options, line_word):
                return found
        if _are_bands(head):
            raise InputError(
                f"{source}: this is a table of bands, with a column for each allele; mqsrun does "
                "not read it. Give each locus one column with calls such as 120/124, or two "
                f"columns and {option(alleles=2)}"
            )
    return find_table(source, chain(start, rest), options, line_word=line_word, at_once=at_once)


def _folded(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _is_dart_header(row: Row) -> bool:
    return bool({"cloneid", "alleleid", "markername"}.intersection(_folded(row[1])))


def _is_genalex(top: list[Row]) -> bool:
    """The first row counts the loci, the samples, the populations, and the samples of each."""
    numbers = takewhile(lambda cell: cell.isdecimal() and len(cell) < 10, _folded(top[0][1]))
    loci, samples, populations, *sizes = [*map(int, numbers), 0, 0, 0]
    if not loci or not samples or sum(sizes[:populations]) != samples or len(top) < 3:
        return False
    return any(
        count_filled(cells) > _GENALEX_NOTES and not cells[_GENALEX_NOTES].strip().isdecimal()
        for _, cells in top[1:3]
    ) and any(count_filled(cells) < len(cells) or len(cells) != len(top[0][1]) for _, cells in top)


def _genalex(source: str, top: list[Row], rest: Iterator[Row], line_word: str) -> Table:
    n_loci, n_samples = map(int, top[0][1][:2])
    (line, names), *body = top[2:] if count_filled(top[1][1][1:3]) < 2 else top[1:]
    # Coordinates and other notes stand after an empty column.
    columns = range(_GENALEX_NOTES, max(len(cells) for _, cells in top[1:]))
    used = takewhile(lambda j: any(count_filled(cells[j : j + 1]) for _, cells in body), columns)
    n_alleles, odd = divmod(len(list(used)), n_loci)
    if odd or not n_alleles:
        raise InputError(
            f"{source}: this GenAlEx table declares {n_loci:,} loci, which does not fit its columns"
        )
    width = _GENALEX_NOTES + n_alleles * n_loci
    rows = ((n, (cells + [""] * width)[:width]) for n, cells in chain([(line, names)], body, rest))
    options = ReadOptions(header_row=line, alleles=n_alleles)
    cells = find_table(source, rows, options, line_word=line_word)
    if len(cells) != n_samples:
        cells = cells.noting(f"it declares {counted(n_samples, 'sample')}, but has {len(cells):,}")
    starts = range(_GENALEX_NOTES, width, n_alleles)
    cells = joined(cells, [[0], [1], *(list(range(j, j + n_alleles)) for j in starts)])
    is_binary = tally(cells.columns[_GENALEX_NOTES:]).keys() <= {"0", "1", "-1", ""}
    return as_markers(
        cells,
        targets=cells.header[:1],
        ignored=frozenset(cells.header[1:_GENALEX_NOTES]),
        named_rows=True,
        fixed=Fixed({}, calls.Dosages(range(2)) if is_binary else calls.Sizes()),
    )


def _starts_lgc(row: Row, following: Row) -> bool:
    """LGC's export has blocks, each under a title of one word."""
    is_title = _folded(row[1][:1]) in (["statistics"], ["data"]) and count_filled(row[1]) == 1
    return is_title and bool({"snp", "snpid", "masterplate"}.intersection(_folded(following[1])))


def _lgc(source: str, rows: list[Row], options: ReadOptions, line_word: str) -> Table | None:
    block = dropwhile(lambda row: not set(_LGC_COLUMNS) <= set(_folded(row[1])), rows)
    for _, header in islice(block, 1):
        columns = list(map(_folded(header).index, _LGC_COLUMNS))
        data = takewhile(lambda row: count_filled(row[1]) > 1, block)
        wells = ((n, [(cells + [""] * len(header))[j] for j in columns]) for n, cells in data)
        # A control has no template, and an empty well no subject.
        wells = (well for well in wells if well[1][0].strip().upper() not in ("NTC", ""))
        names = tuple(header[column].strip() for column in columns)
        long = MarkerTable(source, names, *gather(source, wells, len(names)), line_word)
        table = widened(long.hinted(options), calls.PAIRS_WITH_GAPS)
        return as_markers(table, fixed=Fixed(dict.fromkeys(table.header, calls.PAIRS_WITH_GAPS)))
    if {"statistics", "data"} <= {cells[0].strip().casefold() for _, cells in rows}:
        raise InputError(
            f"{source}: this is LGC's export, but its block Data lacks SubjectID, SNPID or Call"
        )
    return None


def _are_bands(head: list[Row]) -> bool:
    """Loci, then the sizes of their alleles, and then whether each sample has that band."""
    if len(head) < 3 or len(set(head[0][1])) == len(head[0][1]):
        return False
    sizes, first = _folded(head[1][1][1:]), _folded(head[2][1][1:])
    are_sizes = all(size.isdecimal() and int(size) > calls.MAX_PLOIDY for size in sizes)
    return are_sizes and "1" in first and all(len(cell) < 2 for cell in first)
