"""The Variant Call Format, through cyvcf2, which is an optional dependency."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mqsrun.datasets import limits
from mqsrun.datasets.formats.file import File
from mqsrun.datasets.genotypes import calls
from mqsrun.datasets.genotypes.laboratory import SAMPLE
from mqsrun.datasets.genotypes.table import Fixed, MarkerTable
from mqsrun.datasets.messages import option
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.phrases import counted, listed
from mqsrun.schema.cells import Cells
from mqsrun.schema.spelling import tidy, told_apart

_NOTES = 9  # the columns before the first sample
_HEADER = """##fileformat=VCFv4.2
##contig=<ID=any>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=.,Type=Float,Description="Depth">
"""
_BASES = re.compile("[ACGT]+")
_UNKNOWN_ALLELE = -1  # in cyvcf2's arrays, where -2 pads a call that has fewer alleles

_Lines = dict[int, tuple[str, str]]  # by a variant's line, its chromosome and position


class _Variant(NamedTuple):
    name: str
    position: tuple[str, str]
    has_failed: bool
    calls: Cells


def read_vcf(file: File, options: ReadOptions) -> MarkerTable:
    source, advice = file.source, f"to keep them, use {option('keep_filtered')}"
    with TemporaryDirectory() as folder:
        samples, lines = _copy_for_htslib(file, copy := Path(folder, "copy.vcf"))
        limits.check_shape(source, len(lines) + 1, len(samples) + 1, transpose=True)
        variants = list(_variants(source, copy, lines, options.bases))
    header = tuple(told_apart([SAMPLE, *(variant.name for variant in variants)]))
    named = dict(zip(header[1:], variants, strict=True))
    failed = [name for name in named if named[name].has_failed and not options.keep_filtered]
    if len(failed) == len(variants):
        raise InputError(f"{source}: all the variants failed a filter; {advice}")
    note = f"left out {counted(len(failed), 'variant')} that failed a filter: {listed(failed, 5)}"
    return MarkerTable(
        source,
        header,
        [Cells.of(map(tidy, samples)), *(variant.calls for variant in variants)],
        np.arange(1, len(samples) + 1),
        SAMPLE,
        transposed=True,
        notes=(f"{note}; {advice}",) if failed else (),
        targets=(SAMPLE,),
        ignored=frozenset(failed),
        fixed=Fixed({}, calls.INDICES),
        positions={name: variant.position for name, variant in named.items()},
    )


def _copy_for_htslib(file: File, copy: Path) -> tuple[list[str], _Lines]:
    """The samples, and where the variants stand.

    htslib needs a path and refuses repeated sample names. cyvcf2 crashes on a faulty line whose
    chromosome is undeclared. So the copy numbers the samples, and has one declared chromosome.
    """
    samples: list[str] = []
    lines = {}
    with copy.open("w", encoding="utf-8", newline="") as out:
        out.write(_HEADER)
        for number, line in enumerate(map(str.strip, file.lines()), 1):
            if line.startswith("#CHROM") and not samples:
                header = line.split("\t")
                samples = header[_NOTES:]
                print(*header[:_NOTES], *range(len(samples)), sep="\t", file=out)
            elif line and not line.startswith("##"):
                if line.count("\t") + 1 != _NOTES + len(samples) or not samples:
                    raise InputError(
                        f"{file.source}, line {number}: a variant in VCF needs nine columns and "
                        "one for each sample of the #CHROM line, with tabs between them"
                    )
                chromosome, position, rest = line.split("\t", 2)
                lines[number] = chromosome, position  # cyvcf2 has only 32 bits for a position
                print("any", position, rest, sep="\t", file=out)
    if not lines:
        raise InputError(f"{file.source}: there are no variants")
    return samples, lines


def _variants(source: str, copy: Path, lines: _Lines, in_bases: bool) -> Iterator[_Variant]:
    try:
        from cyvcf2 import cyvcf2
    except ImportError as error:
        raise InputError(f"{source}: reading VCF needs cyvcf2; run `pip install cyvcf2`") from error
    cyvcf2.set_htslib_log_level(1)  # errors only; it warns of every undeclared field
    where = source
    try:
        with closing(cyvcf2.VCF(str(copy))) as records:
            for line, position in lines.items():
                where = f"{source}, line {line}"
                record = next(records)
                name = tidy(record.ID or "") or ":".join(position)
                has_failed = (record.FILTER or "PASS").upper() != "PASS"
                yield _Variant(name, position, has_failed, _calls(record, in_bases))
    except Exception as error:  # cyvcf2 raises the base class
        cause = str(error).replace(str(copy), source)
        raise InputError(f"{where}: not valid VCF: {cause}") from error


def _calls(record: Any, in_bases: bool) -> Cells:
    if "GT" not in (fields := record.FORMAT):
        raise ValueError("the variant has no genotypes (GT)")
    bases = tuple(map(str.upper, [record.REF, *record.ALT]))
    bases = bases if in_bases and all(map(_BASES.fullmatch, bases)) else ()
    rows = np.ascontiguousarray(record.genotype.array()[:, :-1], np.int16)  # without the phase
    size = 2 * rows.shape[1]
    if size in (2, 4, 8):  # as one number, a call is far quicker to look up
        codes, distinct = pd.factorize(rows.view(f"i{size}").ravel())
    else:
        distinct, codes = np.unique(rows.view(f"V{size}").ravel(), return_inverse=True)
    texts = [_call(packed, bases) for packed in distinct.view(f"V{size}").tolist()]
    if "DP" not in fields:
        return Cells.coded(texts, codes)
    # GATK writes 0/0 with a depth of 0 where other programs write no call.
    no_reads = (record.format("DP")[:, 0] == 0) & (rows != _UNKNOWN_ALLELE).all(axis=1)
    return next(Cells.columns([*texts, "DP=0"], [np.where(no_reads, len(texts), codes)]))


@lru_cache(maxsize=1024)
def _call(packed: bytes, bases: tuple[str, ...]) -> str:
    alleles = [n for n in np.frombuffer(packed, np.int16).tolist() if n >= _UNKNOWN_ALLELE]
    names = [
        bases[n] if 0 <= n < len(bases) else "." if n < 0 or bases else str(n) for n in alleles
    ]
    return "/".join(names) if "." in names or not names else calls.spelled(names)
