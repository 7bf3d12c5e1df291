"""Layouts that announce themselves in their first rows: HapMap, DArT, GenAlEx and LGC's export."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, takewhile

from mqsrun.datasets.arrow import gather
from mqsrun.datasets.formats import layout
from mqsrun.datasets.formats.layout import count_filled, width_unless_blank
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.reshape import joined, widened
from mqsrun.datasets.genotypes.table import Fixed, MarkerTable, as_markers, tally
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Row, Table
from mqsrun.errors import InputError
from mqsrun.phrases import counted

SAMPLE = "sample"

_TOP = 10  # the rows in which a signature may start, as a title may stand above it
_HAPMAP_HEADER = re.compile(r"(?i)\s*rs\S*\s+alleles\s+chr\S*\s+\S+\s+strand")
_HAPMAP_NOTES = 11  # the columns before the first sample
_GENALEX_NOTES = 2  # the sample and its population
_LGC_COLUMNS = ("subjectid", "snpid", "call")
_DART_CALLS = frozenset(["0", "1", "2", "-", ""])
_DART_ONE_ROW = {"0": (0, 0), "1": (1, 1), "2": (0, 1)}  # so 2 is not a dosage
_DART_TWO_ROWS = {"10": (0, 0), "01": (1, 1), "11": (0, 1)}  # whether each allele was found
_DART_SNP = re.compile(r"\d:([ACGT])>([ACGT])")


def find_layout(
    source: str,
    rows: Iterable[Row],
    options: ReadOptions,
    *,
    line_word: str = "line",
    at_once: layout.AtOnce | None = None,
) -> Table:
    """As `find_table`, unless the rows have a signature. The format `csv` turns signatures off."""
    rest, where = iter(rows), f"{source}, {line_word}"
    start = layout.take_head(rest, width_unless_blank)
    head, rows = list(filter(width_unless_blank, start)), filter(width_unless_blank, rest)
    if options.header and (options.format or "").lower() != "csv":
        for index, (_, cells) in enumerate(head[:_TOP]):
            top = head[index:]
            if _HAPMAP_HEADER.match(" ".join(cells[:5])):
                return hapmap(source, where, chain(top, rows))
            if _dart_notes(cells) and _is_dart(source, top):
                return _dart(source, where, [*top, *rows], options.bases)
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
    rows = chain(start, rest)
    return layout.find_table(source, rows, options, line_word=line_word, at_once=at_once)


def _folded(cells: Iterable[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _by_sample(source: str, samples: list[str], markers: Iterable[list[str]]) -> MarkerTable:
    """From a row for each marker, which starts with its name."""
    table = layout.transposed(source, chain([[SAMPLE, *samples]], markers), len(samples) + 1)
    if len(table.header) == 1:
        raise InputError(f"{source}: there are no markers")
    return as_markers(table, lines=table.lines - 1, line_word=SAMPLE, targets=(SAMPLE,))


def hapmap(source: str, where: str, rows: Iterable[Row]) -> MarkerTable:
    rows = ((line, cells[0].split() if len(cells) == 1 else cells) for line, cells in rows)
    _, header = next(rows, (0, [""]))
    if not header[0].strip().lower().startswith("rs") or len(header) <= _HAPMAP_NOTES:
        raise InputError(
            f"{source}: not a HapMap file, whose header has rs#, ten more columns of notes "
            "and then the samples"
        )
    notes, letters, positions = [], {}, {}

    def markers() -> Iterator[list[str]]:
        for _, row in layout.even_rows(where, rows, header, len(header)):
            notes.append([cell.strip() for cell in row[1:4]])
            yield [row[0], *row[_HAPMAP_NOTES:]]

    table = _by_sample(source, header[_HAPMAP_NOTES:], markers())
    for name, (declared, chromosome, position) in zip(table.header[1:], notes, strict=True):
        positions[name], alleles = (chromosome, position), set(declared.upper().split("/"))
        if alleles == {"A", "B"} or alleles & {"+", "-"}:
            letters[name] = calls.A_AND_B if alleles == {"A", "B"} else calls.BASES_AND_GAPS
    return as_markers(table, fixed=Fixed(letters), positions=positions)


def _dart_notes(cells: list[str]) -> int:
    """Above a DArT report's header, each column of notes has a star, and each sample its well."""
    start = takewhile(("*", "").__contains__, map(str.strip, cells))
    stars = max((column + 1 for column, cell in enumerate(start) if cell), default=0)
    return stars if stars < len(cells) else 0


def _is_dart(source: str, top: list[Row]) -> bool:
    words = set(_folded(cell for _, cells in top[:_TOP] for cell in cells))
    has_names = bool(words & {"cloneid", "alleleid", "markername"})
    if "callrate" in words and not has_names:
        raise InputError(
            f"{source}: this is a DArT report, but no column names its markers; it needs "
            "AlleleID, CloneID or MarkerName"
        )
    return has_names


def _dart(source: str, where: str, rows: list[Row], in_bases: bool) -> MarkerTable:
    n_notes = _dart_notes(stars := rows[0][1])
    (_, header), *body = [row for row in rows if not _dart_notes(row[1])] or rows
    even = layout.even_rows(where, body, header, len(header))
    lines = [list(map(str.strip, row)) for _, row in even]
    while not count_filled(stars[n_notes : n_notes + 1]) and n_notes < len(header) - 1:
        if _DART_CALLS.issuperset(row[n_notes] for row in lines):
            break
        n_notes += 1  # a note whose star is lacking
    texts = {cell for row in lines for cell in row[n_notes:]}
    if counts := sorted(filter(str.isdecimal, texts - _DART_CALLS)):
        raise InputError(
            f"{source}: this DArT report has counts of reads, such as {counts[0]}, and no calls. "
            "Use the report of SNPs or of scores"
        )

    def note(pattern: str) -> list[str]:
        found = (j for j in range(n_notes) if re.fullmatch(pattern, header[j].strip().lower()))
        column = next(found, None)
        return [] if column is None else [row[column] for row in lines]

    clones = [name.partition("|")[0] for name in note("cloneid") or (row[0] for row in lines)]
    codes = _DART_ONE_ROW if "2" in texts or note("snp|alleleid") else {}
    if clones[::2] == clones[1::2] and "2" not in texts:
        pairs, codes = zip(lines[::2], lines[1::2], strict=True), _DART_TWO_ROWS
        lines = [b[:n_notes] + list(map(str.__add__, a[n_notes:], b[n_notes:])) for a, b in pairs]

    def marker(row: list[str]) -> list[str]:
        snp = _DART_SNP.search(" ".join(row[:n_notes])) if in_bases else None
        names = snp.groups() if snp else ("0", "1")
        spelt = {code: f"{names[a]}/{names[b]}" for code, (a, b) in codes.items()}
        return [row[0], *(spelt.get(cell, cell) for cell in row[n_notes:])]

    table = _by_sample(source, header[n_notes:], map(marker, lines))
    places = zip(table.header[1:], note("chrom(osome|_.*)?"), note("chrompos.*"), strict=False)
    return as_markers(
        table,
        fixed=Fixed({}, calls.INDICES if codes else calls.BINARY),
        positions={name: (chromosome, at) for name, chromosome, at in places if chromosome},
    )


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
    table = layout.find_table(source, rows, options, line_word=line_word)
    if len(table) != n_samples:
        table = table.noting(f"it declares {counted(n_samples, 'sample')}, but has {len(table):,}")
    starts = range(_GENALEX_NOTES, width, n_alleles)
    table = joined(table, [[0], [1], *(range(j, j + n_alleles) for j in starts)])
    is_binary = tally(table.columns[_GENALEX_NOTES:]).keys() <= {"0", "1", "-1", ""}
    return as_markers(
        table,
        targets=table.header[:1],
        ignored=frozenset(table.header[1:_GENALEX_NOTES]),
        named_rows=True,
        fixed=Fixed({}, calls.BINARY if is_binary else calls.SIZES),
    )


def _starts_lgc(row: Row, following: Row) -> bool:
    """LGC's export has blocks, each under a title of one word."""
    is_title = _folded(row[1][:1]) in (["statistics"], ["data"]) and count_filled(row[1]) == 1
    return is_title and bool({"snp", "snpid", "masterplate"}.intersection(_folded(following[1])))


def _lgc(source: str, rows: list[Row], options: ReadOptions, line_word: str) -> Table | None:
    block = dropwhile(lambda row: not set(_LGC_COLUMNS) <= set(_folded(row[1])), rows)
    _, header = next(block, (0, []))
    if not header:
        if {"statistics", "data"} <= set(_folded(cells[0] for _, cells in rows)):
            raise InputError(
                f"{source}: this is LGC's export, but its block Data lacks SubjectID, SNPID or Call"
            )
        return None
    columns = list(map(_folded(header).index, _LGC_COLUMNS))
    data = takewhile(lambda row: count_filled(row[1]) > 1, block)
    wells = ((n, [(cells + [""] * len(header))[j] for j in columns]) for n, cells in data)
    # A control has no template, and an empty well no subject.
    wells = (well for well in wells if well[1][0].strip().upper() not in ("NTC", ""))
    names = tuple(header[column].strip() for column in columns)
    long = MarkerTable(source, names, *gather(source, wells, len(names)), line_word)
    table = widened(long.hinted(options), calls.PAIRS_WITH_GAPS)
    return as_markers(table, fixed=Fixed(dict.fromkeys(table.header, calls.PAIRS_WITH_GAPS)))


def _are_bands(head: list[Row]) -> bool:
    """Loci, then the sizes of their alleles, and then whether each sample has that band."""
    if len(head) < 3 or len(set(head[0][1])) == len(head[0][1]):
        return False
    sizes, first = _folded(head[1][1][1:]), _folded(head[2][1][1:])
    are_sizes = all(size.isdecimal() and int(size) > calls.MAX_PLOIDY for size in sizes)
    return are_sizes and "1" in first and all(len(cell) < 2 for cell in first)
