"""HapMap and DArT files. As in VCF, a line is a marker, and the table has a row for each sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile, tee
from typing import NamedTuple

from mqsrun.datasets.formats.layout import even_rows, transposed
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.table import Fixed, MarkerTable, as_markers
from mqsrun.datasets.table import Row
from mqsrun.errors import InputError
from mqsrun.schema.spelling import tidy, told_apart

SAMPLE = "sample"
_HAPMAP_NOTES = 11  # the columns before the first sample
_DART_CALLS = frozenset(["0", "1", "2", "-", ""])
_DART_ONE_ROW = {"0": (0, 0), "1": (1, 1), "2": (0, 1)}  # so 2 is not a dosage
_DART_TWO_ROWS = {"10": (0, 0), "01": (1, 1), "11": (0, 1)}  # whether each allele was found
_DART_SNP = re.compile(r"\d:([ACGT])>([ACGT])")


class Marker(NamedTuple):
    name: str
    cells: Sequence[str]
    position: tuple[str, str] | None = None
    letters: calls.Letters | None = None


def by_sample(
    source: str,
    samples: list[str],
    markers: Iterable[Marker],
    numbers: calls.Notation | None = None,
) -> MarkerTable:
    """Several markers may share a position or an ID, so their names are told apart."""
    positions, letters = {}, {}

    def rows() -> Iterator[list[str]]:
        named, called = tee(chain([Marker(SAMPLE, samples)], markers))
        for name, marker in zip(told_apart(tidy(m.name) for m in named), called, strict=True):
            if marker.letters:
                letters[name] = marker.letters
            if marker.position:
                positions[name] = marker.position
            yield [name, *marker.cells]

    table = transposed(source, rows(), len(samples) + 1)
    if len(table.header) == 1:
        raise InputError(f"{source}: there are no markers")
    return as_markers(
        table,
        lines=table.lines - 1,
        line_word=SAMPLE,
        targets=(SAMPLE,),
        fixed=Fixed(letters, numbers),
        positions=positions,
    )


def is_hapmap_header(cells: list[str]) -> bool:
    return bool(re.match(r"(?i)\s*rs\S*\s+alleles\s+chr\S*\s+\S+\s+strand", " ".join(cells[:5])))


def hapmap(source: str, where: str, rows: Iterable[Row]) -> MarkerTable:
    rows = ((line, cells[0].split() if len(cells) == 1 else cells) for line, cells in rows)
    _, header = next(rows, (0, [""]))
    if not header[0].strip().lower().startswith("rs") or len(header) <= _HAPMAP_NOTES:
        raise InputError(
            f"{source}: not a HapMap file, whose header has rs#, ten more columns of notes "
            "and then the samples"
        )
    markers = (
        Marker(row[0], row[_HAPMAP_NOTES:], (row[2].strip(), row[3].strip()), _letters(row[1]))
        for _, row in even_rows(where, rows, header, len(header))
    )
    return by_sample(source, header[_HAPMAP_NOTES:], markers)


def _letters(declared: str) -> calls.Letters | None:
    alleles = set(declared.strip().upper().split("/"))
    if alleles == {"A", "B"}:
        return calls.A_AND_B
    return calls.BASES_AND_GAPS if alleles & {"+", "-"} else None


def dart_notes(cells: list[str]) -> int:
    """Above a DArT report's header, each column of notes has a star, and each sample its well."""
    start = list(takewhile(("*", "").__contains__, map(str.strip, cells)))
    stars = max((column + 1 for column, cell in enumerate(start) if cell), default=0)
    return stars if stars < len(cells) else 0


def dart(source: str, where: str, rows: list[Row], in_bases: bool) -> MarkerTable:
    n_notes = dart_notes(rows[0][1])
    (_, header), *body = [row for row in rows if not dart_notes(row[1])] or rows
    table = [list(map(str.strip, row)) for _, row in even_rows(where, body, header, len(header))]
    while not "".join(rows[0][1][n_notes : n_notes + 1]).strip() and n_notes < len(header) - 1:
        if _DART_CALLS.issuperset(row[n_notes] for row in table):
            break
        n_notes += 1  # a note whose star is lacking
    texts = {cell for row in table for cell in row[n_notes:]}
    if counts := sorted(text for text in texts - _DART_CALLS if text.isdecimal()):
        raise InputError(
            f"{source}: this DArT report has counts of reads, such as {counts[0]}, and no calls. "
            "Use the report of SNPs or of scores"
        )

    def note(pattern: str) -> int | None:
        found = (re.fullmatch(pattern, name.strip(), re.IGNORECASE) for name in header[:n_notes])
        return next((column for column, match in enumerate(found) if match), None)

    clone = note("CloneID") or 0
    chromosome, position = note("Chrom(?:osome|_.*)?"), note("ChromPos.*")
    clones = [row[clone].partition("|")[0] for row in table]
    has_twos = "2" in texts
    has_two_rows = clones[::2] == clones[1::2] and not has_twos
    are_snps = has_two_rows or has_twos or note("SNP|AlleleID") is not None

    def markers() -> Iterator[Marker]:
        for index in range(has_two_rows, len(table), 1 + has_two_rows):
            row = table[index]
            cells = row[n_notes:]
            if has_two_rows:
                cells = list(map(str.__add__, table[index - 1][n_notes:], cells))
            if are_snps:
                snp = _DART_SNP.search(" ".join(row[:n_notes])) if in_bases else None
                names = snp.groups() if snp else ("0", "1")
                codes = _DART_TWO_ROWS if has_two_rows else _DART_ONE_ROW
                spelt = {code: f"{names[a]}/{names[b]}" for code, (a, b) in codes.items()}
                cells = [spelt.get(cell, cell) for cell in cells]
            is_placed = chromosome and position and row[chromosome]
            place = (row[chromosome or 0], row[position or 0]) if is_placed else None
            yield Marker(row[0], cells, place)

    numbers = calls.Indices() if are_snps else calls.Dosages(range(2))
    return by_sample(source, header[n_notes:], markers(), numbers)
