"""Reading a user's file, of any supported format, as text cells."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mqsrun.datasets.cells import Cells
from mqsrun.datasets.formats.arff import read_arff, read_dat
from mqsrun.datasets.formats.delimited import read_delimited
from mqsrun.datasets.formats.file import File, open_file
from mqsrun.datasets.formats.genotypes import read_hapmap, read_vcf
from mqsrun.datasets.formats.orange import read_orange
from mqsrun.datasets.formats.parquet import read_parquet
from mqsrun.datasets.formats.workbook import read_workbook
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError, spelled


class Format(NamedTuple):
    read: Callable[[File, ReadOptions], Cells]
    endings: tuple[str, ...]
    is_text: bool = True


FORMATS = {
    "csv": Format(read_delimited, (".csv", ".tsv", ".txt", ".data")),  # and any unknown ending
    "arff": Format(read_arff, (".arff",)),
    "keel": Format(read_dat, (".dat",)),
    "orange": Format(read_orange, (".tab",)),
    "xlsx": Format(read_workbook, (".xlsx", ".xlsm"), is_text=False),
    "parquet": Format(read_parquet, (".parquet", ".pq"), is_text=False),
    "vcf": Format(read_vcf, (".vcf",)),
    "hapmap": Format(read_hapmap, (".hmp", ".hmp.txt")),
}


def read_cells(path: str | Path, options: ReadOptions | None = None) -> Cells:
    """The format follows from `options`, or else from the file's ending."""
    source, options = str(path), options or ReadOptions()
    declared = options.format and options.format.lower()
    file = open_file(
        Path(path), options.encoding, lambda name: FORMATS[_format(source, name, declared)].is_text
    )
    name = _format(source, file.name, declared)
    if options.sheet is not None and name != "xlsx":
        raise InputError(f"{source}: {option('sheet')} is set, but this is not an xlsx workbook")
    if options.header_row and name in ("arff", "parquet", "vcf"):
        raise InputError(f"{source}: {option('header_row')} does not apply to the format {name}")
    cells = FORMATS[name].read(file, options)
    if options.transpose and not cells.transposed:
        raise InputError(f"{source}: {option('transpose')} does not apply to the format {name}")
    encoding = codecs.lookup(file.encoding).name if FORMATS[name].is_text else "utf-8"
    return replace(
        cells.renamed(options.rename),
        decimal=cells.decimal or options.decimal,
        encoding=None if encoding.startswith("utf-8") else encoding,
    )


def _format(source: str, file_name: str, declared: str | None) -> str:
    by_ending = {ending: name for name, format in FORMATS.items() for ending in format.endings}
    if declared is None:
        endings = [ending for ending in by_ending if file_name.lower().endswith(ending)]
        return by_ending[max(endings, key=len, default=".csv")]
    return spelled("format", by_ending.get(f".{declared}", declared), FORMATS, source)
