"""Naming the format of a file that is about to be read as delimited text, but is something else.

This only words a refusal. It never chooses a reader.
"""

import re

from mqsrun.datasets.formats.file import File
from mqsrun.datasets.messages import option
from mqsrun.errors import InputError

_START = 100_000  # bytes that are searched

# How a file starts, for formats that are read under another ending or with an option.
_READABLE = {
    rb"(?:\s|%[^\r\n]*+)*+(?i:@relation)\s": ("an ARFF file", "arff"),
    rb"PAR1[\0-\x1f]": ("a Parquet file", "parquet"),
    rb"##fileformat=VCF": ("a VCF file", "vcf"),
    rb"PK\x03\x04(?s:.*)(?:xl/|\[Content_Types\])": ("an xlsx workbook", "xlsx"),
}
_COMPRESSED = {
    rb"\x1f\x8b": ".gz",
    rb"BZh\d1AY": ".bz2",
    rb"\xfd7zXZ": ".xz",
    rb"PK\x03\x04": ".zip",
}
_UNREADABLE = {
    rb"[-+\d.,eE]++(?:[ \t]++(?:\d++|qid):[-+\d.eE]++)++ *+[\r\n#]": "LIBSVM's sparse format",
    rb"\s*+(?:\[\s*+[\[{]|\{\s*+\")": "JSON",
    rb"\s*+<(?i:!doctype html|html|table)\b": "HTML",
    rb"\s*+<\?xml": "XML",
    rb"version https://git-lfs": "a Git LFS pointer, which stands in for the real file",
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (xls)",
    rb"PK\x03\x04(?s:.{26})mimetype": "an OpenDocument spreadsheet",
    rb"PK\x03\x04(?s:.{26})\w+\.npy|\x93NUMPY": "NumPy's format",
    rb"MATLAB \d\.\d MAT": "MATLAB's format",
    rb"\x89HDF": "HDF5",
    rb"ARROW1\0": "Arrow (Feather)",
    rb"SQLite format 3": "an SQLite database",
    rb"\x80[\2-\5]": "a Python pickle",
    rb"\$FL[23]@": "SPSS's format",
    rb"<stata_dta>": "Stata's format",
    rb"%PDF-": "PDF",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"(?s:.{257})ustar[\0 ][0 ][0\0]": "a tar archive",
}
_UNREADABLE_ENDINGS = {
    (".names",): "C4.5's names file, which only describes the columns of a .data file",
    (".svm", ".libsvm", ".svmlight"): "LIBSVM's sparse format",
    (".rds", ".rda", ".rdata"): "R's format",
}


def _starts_like(file: File, pattern: bytes) -> bool:
    return bool(re.match(pattern, file.content[:_START].removeprefix(b"\xef\xbb\xbf")))


def refuse_other_formats(file: File) -> None:
    name = file.name.lower()
    found = [what for endings, what in _UNREADABLE_ENDINGS.items() if name.endswith(endings)]
    found += [what for start, what in _UNREADABLE.items() if _starts_like(file, start)]
    if found:
        raise InputError(
            f"{file.source}: this is {found[0]}; mqsrun does not read it. Give the table as CSV "
            f"or, if this file is CSV after all, use {option(format='csv')}"
        )
    for start, (what, format) in _READABLE.items():
        if _starts_like(file, start):
            raise InputError(f"{file.source}: this is {what}; use {option(format=format)}")
    for start, ending in _COMPRESSED.items():
        if _starts_like(file, start):
            raise InputError(f"{file.source}: the file is compressed; add {ending} to its name")
