"""VCF and HapMap files. They have a line for each marker, and become a row for each sample."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import chain, tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mqsrun.datasets.cells import Cells
from mqsrun.datasets.formats.delimited import delimited_rows
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.formats.layout import even_rows, transposed
from mqsrun.datasets.names import told_apart
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError

_SAMPLE = "sample"
_VCF_NOTES, _HAPMAP_NOTES = 9, 11  # the columns before the first sample
_VCF_HEADER = """##fileformat=VCFv4.2
##contig=<ID=any>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
"""
_UNKNOWN_ALLELE = -1  # in cyvcf2's arrays, where -2 pads a call that has fewer alleles
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}

Marker = tuple[str, Iterable[str | None]]  # its name and its calls


def read_vcf(file: File, options: ReadOptions) -> Cells:
    try:
        from cyvcf2 import cyvcf2
    except ImportError as error:
        raise InputError(
            f"{file.source}: reading VCF needs cyvcf2; run `pip install cyvcf2`"
        ) from error
    cyvcf2.set_htslib_log_level(1)  # errors only; it warns of every undeclared field
    with TemporaryDirectory() as folder:
        samples, names = _copy_for_htslib(file, copy := Path(folder, "copy.vcf"))
        return _cells(file, samples, _variants(file.source, cyvcf2.VCF, copy, names))


def _copy_for_htslib(file: File, copy: Path) -> tuple[list[str], dict[int, str]]:
    """The samples, and each variant's name by its line.

    htslib needs a path and refuses repeated sample names. cyvcf2 crashes on a faulty line whose
    chromosome is undeclared. So the copy numbers the samples, and has one declared chromosome.
    """
    samples: list[str] = []
    names = {}
    with copy.open("w", encoding="utf-8", newline="") as out:
        out.write(_VCF_HEADER)
        for number, line in enumerate(map(str.strip, file.lines()), 1):
            if line.startswith("#CHROM") and not samples:
                header = line.split("\t")
                samples = header[_VCF_NOTES:]
                print(*header[:_VCF_NOTES], *range(len(samples)), sep="\t", file=out)
            elif line and not line.startswith("##"):
                if line.count("\t") + 1 != _VCF_NOTES + len(samples) or not samples:
                    raise InputError(
                        f"{file.source}, line {number}: a variant in VCF needs nine columns and "
                        "one for each sample of the #CHROM line, with tabs between them"
                    )
                chromosome, position, name, rest = line.split("\t", 3)
                names[number] = f"{chromosome}:{position}" if name == "." else name
                print("any", position, name, rest, sep="\t", file=out)
    if not names:
        raise InputError(f"{file.source}: there are no variants")
    return samples, names


def _variants(source: str, reader: Any, copy: Path, names: dict[int, str]) -> Iterator[Marker]:
    where = source
    try:
        with closing(reader(str(copy))) as variants:
            for line, name in names.items():
                where = f"{source}, line {line}"
                if "GT" not in (variant := next(variants)).FORMAT:
                    raise ValueError("the variant has no genotypes (GT)")
                yield name, _vcf_calls(variant.genotype.array()[:, :-1])  # the last is the phase
    except Exception as error:  # cyvcf2 raises the base class
        cause = str(error).replace(str(copy), source)
        raise InputError(f"{where}: not valid VCF: {cause}") from error


def _vcf_calls(alleles: np.ndarray) -> list[str | None]:
    """Each sample's call as text, from a row of allele numbers for each sample."""
    as_bytes = np.ascontiguousarray(alleles, np.int16).view(f"V{2 * alleles.shape[1]}")
    return list(map(_vcf_call, as_bytes.ravel().tolist()))


@lru_cache(maxsize=1024)
def _vcf_call(packed: bytes) -> str | None:
    """Phase tells no samples apart, so 1|0 is 0/1. A call that is partly unknown is missing."""
    alleles = sorted(np.frombuffer(packed, np.int16).tolist())
    if _UNKNOWN_ALLELE in alleles:
        return None
    return "/".join(str(allele) for allele in alleles if allele >= 0)


def read_hapmap(file: File, options: ReadOptions) -> Cells:
    rows = (row for row in delimited_rows(file, options)[0] if not row[1][0].startswith("##"))
    _, header = next(rows, (0, [""]))
    if not header[0].lower().startswith("rs") or len(header) <= _HAPMAP_NOTES:
        raise InputError(
            f"{file.source}: not a HapMap file, whose header has rs#, ten more columns of notes "
            "and then the samples"
        )
    table = even_rows(f"{file.source}, line", rows, header, len(header))
    markers = ((row[0].strip(), map(_hapmap_call, row[_HAPMAP_NOTES:])) for _, row in table)
    return _cells(file, header[_HAPMAP_NOTES:], markers)


@lru_cache(maxsize=1024)
def _hapmap_call(call: str) -> str | None:
    """As two bases in order: GA and the IUPAC code R are AG, and A is AA. N is an unknown base."""
    bases = call.strip().upper().replace("/", "")
    if len(bases) == 1:
        bases = _IUPAC.get(bases, 2 * bases)
    return None if "N" in bases or "?" in bases else "".join(sorted(bases))


def _cells(file: File, samples: list[str], markers: Iterable[Marker]) -> Cells:
    """Several variants may share a position or an ID, so their names are told apart."""
    named, called = tee(chain([(_SAMPLE, samples)], markers))
    names = told_apart(name for name, _ in named)
    rows = ([name, *calls] for name, (_, calls) in zip(names, called, strict=True))
    cells = transposed(file.source, enumerate(rows), len(samples) + 1)
    return replace(
        cells,
        lines=cells.lines - 1,
        line_word=_SAMPLE,
        nominal=frozenset(cells.header),
        targets=(_SAMPLE,),
    )
