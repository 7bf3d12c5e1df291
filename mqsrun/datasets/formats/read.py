"""Choosing the reader for a user's file, and refusing a file that none can read."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mqsrun.datasets.formats.arff import has_header, read_arff
from mqsrun.datasets.formats.delimited import read_delimited, read_hapmap
from mqsrun.datasets.formats.file import File, open_file
from mqsrun.datasets.formats.orange import read_orange
from mqsrun.datasets.formats.parquet import read_parquet
from mqsrun.datasets.formats.workbook import read_workbook
from mqsrun.datasets.genotypes.reshape import reshaped
from mqsrun.datasets.genotypes.vcf import read_vcf
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.table import Table
from mqsrun.errors import InputError, spelled


class Format(NamedTuple):
    read: Callable[[File, ReadOptions], Table]
    endings: tuple[str, ...]
    signature: bytes | None = None  # a pattern for how its files start


FORMATS = {
    "csv": Format(read_delimited, (".csv", ".tsv", ".txt", ".data")),  # and any unknown ending
    "arff": Format(read_arff, (".arff",), rb"(?:\s|%[^\r\n]*+)*+(?i:@relation)\s"),
    "keel": Format(read_arff, (".dat",)),
    "orange": Format(read_orange, (".tab",)),
    "xlsx": Format(read_workbook, (".xlsx", ".xlsm"), rb"PK\x03\x04(?s:.*)(?:xl/|\[Content_Types)"),
    "parquet": Format(read_parquet, (".parquet", ".pq"), rb"PAR1[\0-\x1f]"),
    "vcf": Format(read_vcf, (".vcf",), rb"##fileformat=VCF"),
    "hapmap": Format(read_hapmap, (".hmp", ".hmp.txt")),
}
_BINARY = ("xlsx", "parquet")

# Formats that could pass for a table of text, a workbook or a compressed file. Other binary files
# need no entry: they are refused because they are not text.
_UNREADABLE = {
    rb"[-+\d.,eE]++(?:[ \t]++(?:\d++|qid):[-+\d.eE]++)++ *+[\r\n#]": "LIBSVM's sparse format",
    rb"\s*+(?:\[\s*+[\[{]|\{\s*+\")": "JSON",
    rb"\s*+<(?i:!doctype html|html|table)\b": "HTML",
    rb"\s*+<\?xml": "XML",
    rb"\s*+>[^\r\n]*+[\r\n]++[-A-Za-z*?.]++(?:[\r\n]|\Z)": "FASTA, a file of sequences",
    rb"(?s:.*?)[\r\n](?i:pop)[ \t]*+[\r\n]++[^,\r\n]*+,[ \t]*+\d{2}": "Genepop's format",
    rb"%PDF-": "PDF",
    rb"version https://git-lfs": "a Git LFS pointer, which stands in for the real file",
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (xls)",
    rb"PK\x03\x04(?s:.{26})mimetype": "an OpenDocument spreadsheet",
}
_UNREADABLE_ENDINGS = {
    (".names",): "C4.5's names file, which only describes the columns of a .data file",
    (".svm", ".libsvm", ".svmlight"): "LIBSVM's sparse format",
    (".str", ".stru", ".structure"): "STRUCTURE's format",
    (".rds", ".rda", ".rdata"): "R's format",
}
_PLINK = re.compile(r"\.(t?ped|bed|bim|t?fam|pgen)(\.gz)?$", re.IGNORECASE)
_COMPRESSED = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04"
_START = 100_000  # bytes in which a signature is looked for


def read_table(
    path: str | Path, options: ReadOptions | None = None, *, keep_empty: bool = False
) -> Table:
    """The format follows from `options`, or else from the file's ending.

    With `keep_empty`, a row of empty cells counts if it stands between other rows.
    """
    source, options = str(path), options or ReadOptions()
    declared = options.format and options.format.lower()
    if not declared and _PLINK.search(source):
        raise InputError(
            f"{source}: this is a file of PLINK; mqsrun does not read it. Make a VCF with `plink "
            "--bfile NAME --recode vcf`, or with `--file NAME` for a .ped file"
        )
    file = open_file(
        Path(path), options.encoding, lambda name: _format(source, name, declared) not in _BINARY
    )
    name = _format(source, file.name, declared)
    if options.sheet is not None and name != "xlsx":
        raise InputError(f"{source}: {option('sheet')} is set, but this is not an xlsx workbook")
    if options.header_row and name in ("arff", "parquet", "vcf"):
        raise InputError(f"{source}: {option('header_row')} does not apply to the format {name}")
    if name == "keel" and (not has_header(file) or options.header_row):
        name = "csv"  # many .dat files are plain delimited text
    if declared is None and name in ("csv", "orange", "hapmap"):
        _refuse_other_formats(file)
    table = FORMATS[name].read(file, options)
    if options.transpose and not table.transposed:
        raise InputError(f"{source}: {option('transpose')} does not apply to the format {name}")
    if not len(table):
        raise InputError(f"{source}: there is a header but no rows")
    if table.header_line or not (options.header or table.declared):
        table = table.without_empty_rows(keep_inner=keep_empty and not options.long)
    encoding = "ascii" if name in _BINARY else codecs.lookup(file.encoding).name
    if not encoding.startswith(("ascii", "utf-8")):
        table = table.noting(f"read with the encoding {encoding}")
    return reshaped(table.hinted(options).renamed(options.rename), options)


def _format(source: str, file_name: str, declared: str | None) -> str:
    by_ending = {ending: name for name, format in FORMATS.items() for ending in format.endings}
    if declared is None:
        endings = [ending for ending in by_ending if file_name.lower().endswith(ending)]
        return by_ending[max(endings, key=len, default=".csv")]
    return spelled("format", by_ending.get(f".{declared}", declared), FORMATS, source)


def _refuse_other_formats(file: File) -> None:
    """For a file that is about to be read as delimited text."""
    source, start = file.source, file.content[:_START].removeprefix(codecs.BOM_UTF8)
    found = [what for ends, what in _UNREADABLE_ENDINGS.items() if file.name.lower().endswith(ends)]
    found += [what for signature, what in _UNREADABLE.items() if re.match(signature, start)]
    if found:
        raise InputError(
            f"{source}: this is {found[0]}; mqsrun does not read it. Give the table as CSV "
            f"or, if this file is CSV after all, use {option(format='csv')}"
        )
    for name, format in FORMATS.items():
        if format.signature and re.match(format.signature, start):
            raise InputError(f"{source}: its format is {name}; use {option(format=name)}")
    if re.match(_COMPRESSED, start):
        raise InputError(f"{source}: it is compressed; add .gz, .bz2, .xz or .zip to its name")
