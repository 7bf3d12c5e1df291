"""Laboratories' files through `mqsrun panel`: the right panel, or a stop with a way out."""

import json
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

FILES = Path(__file__).parents[1] / "datasets" / "markers"


@pytest.fixture
def panel(mqsrun):
    """The table is one of FILES, or is given with a space between its rows."""

    def panel(table, options="", code=0):
        if table.endswith(".vcf") and not find_spec("cyvcf2"):
            pytest.skip("cyvcf2 is not installed")
        if "," in table:
            Path("t.csv").write_text(table.replace(" ", "\n"))
        path = "t.csv" if "," in table else FILES / table
        return mqsrun("panel", path, "--json", *shlex.split(options), code=code)

    return panel


def check(result, columns, inseparable):
    found = json.loads(result.stdout)
    assert columns in (" ".join(sorted(found["columns"])), found["size"])
    assert " ".join(map("-".join, found["inseparable"])) == inseparable


GENEMAPPER = "--long 'Sample Name,Marker,Allele 1' --alleles"
AXIOM = (
    "probeset_id,a.CEL,b.CEL,c.CEL,Chr_id,Start,Strand,dbSNP,Allele_A,Allele_B,CR,n_AA,Type "
    "AX-1,AA,AB,NoCall,1,1500,+,rs1,A,G,66.7,1,PolyHigh AX-2,BB,BB,AA,2,17,-,rs2,C,T,100,1,NoMinor"
)


@pytest.mark.parametrize(
    ("table", "options", "columns", "inseparable"),
    [
        ("kasp-uncallable.csv", "", "snp1 snp2", "V1-V2 V2-V5"),
        ("dart-dash.csv", "--transpose --genotypes", 3, ""),
        ("ssr-zero.csv", "--genotypes", 3, ""),
        ("no-call-codes.hmp.txt", "", 0, "a-b a-c b-c"),
        ("filter-failed.vcf", "", "good1 good2", ""),
        ("filter-failed.vcf", "--keep-filtered", "bad", ""),
        ("no-reads.vcf", "", 0, "a-b"),
        ("haploid-beside-diploid.vcf", "", "v1", "a-b"),
        ("genotypes_hapmap.txt", "", "m1 m2", ""),
        ("lgc-blocks.csv", "", 1, ""),
        ("genalex.csv", "", "L1 L2", ""),
        ("dart-report.csv", "", "c1 c3", ""),
        ("two-spellings.csv", "", 1, "Ada-Bea"),
        ("nn.csv", "", 2, "Ada-Bea Bea-Cleo"),
        ("dash-no-call.csv", "--transpose", 2, ""),
        ("mlst-allele-numbers.tsv", "--target ST --genotypes", 3, ""),
        ("minus-one-with-notes.csv", "--transpose --genotypes --drop-samples chrom,pos", 2, ""),
        ("minus-one-with-notes.csv", "--transpose", 2, ""),
        ("sample-id.csv", "", 2, ""),
        ("dart-blank-star.csv", "", 1, ""),
        ("ab-false-warning.csv", "--genotypes", 3, ""),
        ("plus-ve.csv", "", 2, ""),
        (AXIOM, "--transpose", 2, ""),
        ("rs,alleles,chrom,pos,a,b r1,A/G,1,10,AA,AG r2,C/T,2,30,CC,CC", "--transpose", "r1", ""),
        ("t,u,name +,+,a -,+,b -,-,c", "", "t u", ""),
        ("id,m,n a,0,2 b,9,2 c,1,-1 d,2,0", "", "m n", "a-b b-c"),
        ("id,m,n a,120/124,90 b,124/120,90 c,120,90 d,0/0,92", "", "m n", "a-b"),
        ("id,m,n,year,site a,AG,CC,1990,x b,GA,CC,1991,y c,AA,CT,1992,y", "", 1, "a-b"),
        ("id,m,n,site a,AG,CC,x b,GA,CC,y c,AA,CT,y", "--target id --nominal site", 2, ""),
        ("tube,m,n,name 11,AA,CC,a 12,AA,TT,b 13,GG,TT,c", "--genotypes", "m n", ""),
        ("m,name,remark AG,a,ok AA,b,ok GG,c,weak", "", "m", ""),
        ("s,k,A1,A2,A3 a,L,90,92,NA b,L,90,94,NA", "--long s,k,A1 --alleles 2", "L", ""),
        ("s,k,A1,A2,A3 a,L,90,92,NA b,L,90,92,94", "--long s,k,A1 --alleles 3", "L", ""),
        ("id,La,Lb, a,90,92, b,92,90, c,90,90,", "--alleles 2", "L", "a-b"),
        ("id,m,n a,0,2 b,2,2 c,1,2 Total,3,6", "", "m", ""),
        ("id,m,n a,0,2 b,2,2 c,1,2 Total,3,6", "--genotypes", "m", ""),
        ("id,La,Lb a,90,92 b,92,90 c,90,90 Total,,", "--alleles 2", "L", "a-b"),
        ("id,m,remark a,AG,ok b,AA,ok c,GG,weak", "", "m", ""),
        ("m,n,name AA,BB,a Aa,BB,b aa,BB,c", "", "m", ""),
        ("m,name Y,a N,b", "", "m", ""),
        ("m,name S,a I,b R,c", "", "m", ""),
        ("m,n,name A,A,a B,A,b C,A,c A,B,d D,B,e", "", "m n", ""),
        ("m,name AG,a GA,b", "--no-genotypes", "m", ""),
        ("m,name AG,a --,b AA,c", "--value=--", "m", ""),
        ("id,m,n a,1,12 b,2,INF-12 c,2,12 d,LNF,13", "--genotypes", "m n", "b-c"),
    ],
)
def test_the_right_panel(panel, table, options, columns, inseparable):
    check(result := panel(table, options), columns, inseparable)
    assert "may mean" not in result.stderr


@pytest.mark.parametrize(
    ("table", "options", "way_out", "columns", "inseparable"),
    [
        ("dart-dash.csv", "--transpose", "--missing -", 3, ""),
        ("dart-dash.csv", "", "--transpose", None, None),
        ("ssr-zero.csv", "--target id", "--missing 0", 3, ""),
        ("variable-test.csv", "--target taxon", "--missing Variable", 2, "Alpha-Beta"),
        ("variable.csv", "--target Genus", "--missing Variable", 2, ""),
        ("variable.csv", "--target Genus", "--value Variable", 1, ""),
        ("cgmlst-lnf.tsv", "--target FILE", "--missing LNF --missing NIPH", 2, "iso2-iso4"),
        ("kasp-long.csv", "", "--long sample,marker,call", "m1 m2", ""),
        ("long-with-remarks.tsv", "", "--long Sample.Name,Marker,Allele.1", None, None),
        ("long-with-remarks.tsv", "--long Sample.Name,Marker,Allele.1", "--alleles 2", "L2", ""),
        ("ssr-two-columns.csv", "--target variety", "--alleles 2", "L2", "V1-V2 V1-V4 V2-V4"),
        ("genemapper-third-allele.tsv", f"{GENEMAPPER} 2", "--alleles 3", "L1", ""),
        ("id,m,n a,1,1 b,0,1 c,4,1 d,5,2", "--genotypes", "--calls dosages", "m", ""),
        ("id,m,n a,1,1 b,0,1 c,4,1 d,5,2", "--genotypes", "--calls alleles", "m n", "a-b b-c"),
        ("id,m,n a,0,0 b,1,0 c,2,0 d,3,0", "--genotypes", "--missing 3", "m", "a-d b-d c-d"),
        ("id,s,s2 a,1,1 b,3,3 c,0,0", "--alleles 2", "--calls alleles", "s", "a-c b-c"),
        ("id,s,s2 a,1,1 b,3,3 c,0,0", "--alleles 2", "--value 0/0", "s", ""),
        ("m,name AB,a O,b O,b O,b AA,c BB,d", "", "--value O", "m", ""),
        ("t,u,name +,+,a v,+,b -,+,c", "", "--missing v", "t", "a-b b-c"),
        ("t,name 1,a 1/3,b 2,c", "", "--either /", "t", "a-b"),
        ("id,t,u a,1,1 b,0,1 c,0,0", "", "--target id", "t u", ""),
        ("variety,t,u Ada,1,1 Bea,0,1 Bea,0,1 Cleo,0,0", "", "--target variety", "t u", ""),
        ("x,L,L,M,M 1,90,92,70,70 2,92,90,70,70 3,90,90,70,70", "", "--alleles 2", "L", "1-2"),
        ("id,t,u,class s1,x,x,a s2,x,y,b s3,y,y,c", "", "--drop id", "t u", ""),
    ],
)
def test_a_stop_and_its_way_out(panel, table, options, way_out, columns, inseparable):
    assert f"`{way_out}`" in panel(table, options, code=2).stderr
    if columns:
        check(panel(table, f"{options} {way_out}"), columns, inseparable)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("structure.str", "", "STRUCTURE"),
        ("genepop.gen", "", "Genepop"),
        ("ssr-bands.csv", "", "of bands"),
        ("La,Lb,Ma,Mb,id 90,92,70,70,a 90,90,70,72,b", "--alleles 2", "not named alike.*--target"),
        ("dart-counts.csv", "", "counts of reads"),
        ("m,name red,a blue,b", "--genotypes", "no cell is a genotype"),
        ("m,n,name ?,,a ,?,b", "", "no cell .* has a result"),
        ("id,m,n a,0.02,1.97 b,1.03,0.11", "--genotypes", "no cell is a genotype"),
        ("id,m a,1 b,2 c,12 d,15 e,17", "--calls dosages", "3 cells .* not calls"),
    ],
)
def test_refused_by_its_cause(panel, table, options, cause):
    assert re.search(cause, panel(table, options, code=2).stderr)


@pytest.mark.parametrize(
    ("name", "content"), [("t.bed", b"l\x1b\x01\x00\xff"), ("t.ped", b"F a 0 0 1 -9 A G\n" * 3)]
)
def test_plink_is_refused_with_the_way_to_a_vcf(mqsrun, name, content):
    Path(name).write_bytes(content)
    assert "--recode vcf" in mqsrun("panel", name, code=2).stderr


def test_a_catalogued_data_set_has_no_doubtful_cell(mqsrun):
    assert "proved" in mqsrun("panel", "hv84").stdout


def test_the_account(panel):
    account = panel("variable-test.csv", "--target taxon --value Variable").stderr
    assert "States: 'Positive' (6), 'Negative' (5), 'Variable' (1)" in account
    assert "No result: '00' (1), 'XX' (1)" in panel("no-call-codes.hmp.txt").stderr
    assert "No result: '-' (1)" in panel("dart-dash.csv", "--transpose --missing=-").stderr
    assert re.search("--no-genotypes.*sample_id.*--nominal", panel("sample-id.csv").stderr, re.S)
    assert "3 samples" in panel(AXIOM, "--transpose").stderr
    assert "3 samples" in panel("dart-blank-star.csv").stderr
    assert "Warning" not in panel("ab-false-warning.csv", "--genotypes").stderr


@pytest.mark.parametrize("options", ["", "--genotypes"])
@pytest.mark.parametrize("names", [["1001", "1002", "1003"], "ABC"])
def test_names_that_look_like_calls(panel, names, options):
    rows = map(",".join, zip(names, ["AA,CC", "AG,CC", "AA,TT"], strict=True))
    table = " ".join(["tube,m1,m2", *rows])
    assert "in the column tube" in panel(table, options).stderr
    assert "--target" in panel(table, f"{options} --drop=tube", code=2).stderr


def test_a_dart_report_with_replicates_or_no_names(panel):
    report = (FILES / "dart-report.csv").read_text()
    assert "one name are separated too: V1" in panel(report.replace("V2", "V1")).stderr
    assert "DArT" in panel(" ".join(row.partition(",")[2] for row in report.split()), code=2).stderr
