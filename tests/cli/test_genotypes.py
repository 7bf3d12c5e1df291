"""Laboratories' files through `mqsrun panel`."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

FILES = Path(__file__).parents[1] / "datasets" / "markers"


@pytest.fixture
def panel(mqsrun):
    def panel(command, code=0):
        name, *options = command.split()
        if name.endswith(".vcf") and not find_spec("cyvcf2"):
            pytest.skip("cyvcf2 is not installed")
        shutil.copy(FILES / name, name)
        return mqsrun("panel", name, "--json", *options, code=code)

    return panel


@pytest.mark.parametrize(
    ("command", "needed", "columns", "inseparable"),
    [
        ("kasp-uncallable.csv --target sample", "--genotypes", "snp1 snp2", "V1-V2 V2-V5"),
        ("dart-dash.csv --transpose", "--genotypes", 3, ""),
        ("ssr-zero.csv --target id", "--genotypes", 3, ""),
        ("no-call-codes.hmp.txt", "", 0, "a-b a-c b-c"),
        ("variable-test.csv --target taxon", "--missing Variable", 2, "Alpha-Beta"),
        ("filter-failed.vcf", "", "good1 good2", ""),
        ("filter-failed.vcf --keep-filtered", "", "bad", ""),
        ("no-reads.vcf", "", 0, "a-b"),
        ("haploid-beside-diploid.vcf", "", "v1", "a-b"),
        ("kasp-long.csv", "--long sample,marker,call", "m1 m2", ""),
        ("genotypes_hapmap.txt", "", "m1 m2", ""),
        ("ssr-two-columns.csv --target variety", "--alleles 2", "L2_a", "V1-V2 V1-V4 V2-V4"),
        ("lgc-blocks.csv", "", 1, ""),
        ("genalex.csv", "", "L1 L2", ""),
        ("dart-report.csv", "", "c1 c3", ""),
    ],
)
def test_the_right_panel(panel, command, needed, columns, inseparable):
    if needed:
        assert f"`{needed.split()[0]}" in panel(command).stderr
    found = json.loads(panel(f"{command} {needed}").stdout)
    names = " ".join(sorted(found["columns"]))
    assert columns in (names, found["size"])
    assert " ".join(map("-".join, found["inseparable"])) == inseparable


@pytest.mark.parametrize(
    ("name", "format"),
    [("structure.str", "STRUCTURE"), ("genepop.gen", "Genepop"), ("ssr-bands.csv", "of bands")],
)
def test_refused_by_name(panel, name, format):
    assert format in panel(name, code=2).stderr


def test_the_account_shows_states_and_no_results(panel):
    account = panel("variable-test.csv --target taxon").stderr
    assert "States: 'Positive' (6), 'Negative' (5), 'Variable' (1)" in account
    assert "No result: 'XX' (1), '00' (1)" in panel("no-call-codes.hmp.txt").stderr
    assert "No result: '-' (1)" in panel("dart-dash.csv --transpose --missing=-").stderr
