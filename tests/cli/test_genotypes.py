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
    assert "No result: '00' (1), 'XX' (1)" in panel("no-call-codes.hmp.txt").stderr
    assert "No result: '-' (1)" in panel("dart-dash.csv --transpose --missing=-").stderr


@pytest.mark.parametrize("names", [["1001", "1002", "1003"], "ABC"])
def test_names_that_look_like_calls(mqsrun, names):
    rows = map(",".join, zip(names, ["AA,CC", "AG,CC", "AA,TT"], strict=True))
    Path("t.csv").write_text("\n".join(["id,m1,m2", *rows]))
    assert "in the column id" in mqsrun("panel", "t.csv", "--genotypes").stderr
    assert "--target" in mqsrun("panel", "t.csv", "--genotypes", "--drop=id", code=2).stderr


def test_zero_among_small_alleles(mqsrun):
    Path("t.csv").write_text("id,s1,s1b\nAda,1,1\nBea,3,3\nCleo,0,0\n")
    assert "--missing 0/0" in mqsrun("panel", "t.csv", "--alleles=2").stderr
    for code in ("0", "0/0"):
        result = mqsrun("panel", "t.csv", "--alleles=2", "--missing", code)
        assert "No result: '0/0' (1)" in result.stderr


def test_a_dart_report_with_replicates_or_no_names(mqsrun):
    report = (FILES / "dart-report.csv").read_text()
    Path("t.csv").write_text(report.replace("V2", "V1"))
    assert "one name are separated too: V1" in mqsrun("panel", "t.csv").stderr
    Path("t.csv").write_text("\n".join(line.partition(",")[2] for line in report.split()))
    assert "DArT" in mqsrun("panel", "t.csv", code=2).stderr
