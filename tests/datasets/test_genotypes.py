"""Tables of markers: VCF, HapMap, and the coding that makes every value a state."""

import gzip
import sys
from importlib.util import find_spec

import pytest

from mqsrun.errors import InputError

VCF = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b a
1 10 m1 A C . . . GT 0/1 1|0 1/1
1 20 . A C,G . . . GT:DP 0/2:5 ./1:0 .
1 20 . A T . . . GT 0 1 0/0/1
"""
VCF = VCF.replace(" ", "\t")
needs_cyvcf2 = pytest.mark.skipif(not find_spec("cyvcf2"), reason="cyvcf2 is not installed")
NOTES = "\tx" * 10
HAPMAP = f"rs#{NOTES}\ta\tb\tc\nm1{NOTES}\tAG\tGA\tR\nm2{NOTES}\tNN\tA\tAA\n"


def states(dataset):
    return dataset.X.astype(object).where(dataset.X.notna(), None).to_dict("list")


@needs_cyvcf2
@pytest.mark.parametrize("content", [VCF, VCF.replace("\n", "\r\n") + "\r\n"])
def test_vcf(load, content):
    dataset = load(gzip.compress(content.encode()), "t.vcf.gz", coding="states", bases=False)
    assert (dataset.y.tolist(), dataset.named_rows) == (["a", "b", "a"], True)
    assert states(dataset) == {
        "m1": ["0/1", "0/1", "1/1"],
        "1:20": ["0/2", None, None],
        "1:20#2": ["0/0", "1/1", "0/0/1"],
    }


@needs_cyvcf2
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VCF.replace("\t1/1", ""), "line 4: a variant in VCF needs nine columns"),
        (VCF.replace("1|0", "x"), "line 4: not valid VCF"),
        (VCF.replace("GT\t0\t1\t0/0/1", "DP\t1\t2\t3"), "line 6: .*no genotypes"),
        (VCF.replace("QUAL", "quality"), r"t\.vcf: not valid VCF"),
        (VCF[: VCF.index("1\t10")], "no variants"),
    ],
    ids=range(5),
)
def test_faults_in_vcf(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content, "t.vcf")


@needs_cyvcf2
def test_a_position_on_a_very_long_chromosome(load):
    dataset = load(VCF.replace("\t20\t", "\t3000000000\t"), "t.vcf", coding="states")
    assert dataset.positions["1:3000000000"] == ("1", "3000000000")


def test_vcf_without_its_library(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvcf2", None)
    with pytest.raises(InputError, match="pip install cyvcf2"):
        load(VCF, "t.vcf")


@pytest.mark.parametrize("transpose", [False, True])
def test_hapmap(load, transpose):
    dataset = load(HAPMAP, "t.hmp.txt", coding="states", transpose=transpose)
    assert dataset.y.tolist() == ["a", "b", "c"]
    assert states(dataset) == {"m1": ["AG"] * 3, "m2": [None, "AA", "AA"]}


def test_faults_in_hapmap(load):
    with pytest.raises(InputError, match="line 2: the row has 13 cells, but the header has 14"):
        load(HAPMAP.replace("\tR", ""), "t.hmp")
    with pytest.raises(InputError, match="not a HapMap file"):
        load("a\tb\n1\t2\n", "t.hmp")


def test_states_of_markers_in_rows(load):
    content = "marker,a,b,a\nm1,1,1.0,-1\nm2,1/3,2,2\n"
    dataset = load(content, transpose=True, missing=["-1"], coding="states")
    assert (dataset.y.tolist(), dataset.named_rows) == (["a", "b", "a"], True)
    assert states(dataset) == {"m1": [1, 1, None], "m2": ["1/3", "2", "2"]}


def test_a_class_for_each_row_draws_no_warning(load):
    rows = "".join(f"{row},s{row}\n" for row in range(20))
    dataset = load(f"m,name\n{rows}", coding="states")
    assert (dataset.y.nunique(), dataset.named_rows) == (20, False)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("AG|g a|A : G|R|[G/A]|A", "AG|AG|AG|AG|AG|AA"),
        ("AA|CT|B|--|0|N/A|XX", "AA|CT|||||"),
        ("A|B|H|BA|NC", "AA|BB|AB|AB|"),
        ("X:X|Y:X|Bad", "XX|XY|"),
        ("124/120|120|0|-9|120/0|9.3/10", "120/124|120/120||||9.3/10"),
        ("0|1|2.0|-1|9|5", "0|1|2|||"),
        ("-1|0|1", "-1|0|1"),
        ("0/0|1/0|./.", "0/0|0/1|"),
        ("1/1|2/1|0/0", "1/1|1/2|"),
    ],
)
def test_the_grammar(load, cells, expected):
    rows = "".join(f"s{row},{cell}\n" for row, cell in enumerate(cells.split("|")))
    dataset = load(f"id,m\n{rows}", coding="states", genotypes=True)
    assert states(dataset) == {"m": [state or None for state in expected.split("|")]}
    assert sum(dataset.no_results.values()) == expected.split("|").count("")


def test_hapmap_by_its_header_with_spaces_and_deletions(load):
    notes = " strand" + " x" * 6
    content = f"rs# alleles chrom pos{notes} a b\nm1 A/- 3 7{notes} - A\nm2 A/G 3 9{notes} -- A\n"
    dataset = load(content, "any.txt", coding="states")
    assert states(dataset) == {"m1": ["--", "AA"], "m2": [None, "AA"]}
    assert dataset.positions == {"m1": ("3", "7"), "m2": ("3", "9")}


@pytest.mark.parametrize("header", ["L1,,L2,", "L1,L1,L2,L2", "L1,L1.1,L2,L2.1"])
def test_two_columns_to_a_locus(load, header):
    content = f"id,pop,{header}\na,1,124,120,90,\nb,2,0,0,92,90\n"
    dataset = load(content, coding="states", alleles=2, drop=["pop"])
    assert states(dataset) == {"L1": ["120/124", None], "L2": ["90/90", "90/92"]}
    assert list(load(content, alleles=2, drop=["pop", "L1"]).X) == ["L2"]
    with pytest.raises(InputError, match="does not have 2 adjacent columns"):
        load(content, alleles=2)


def test_the_long_form_with_repeated_tests(load):
    rows = "a,m,120,124\na,m,124,120\na,m,0,0\nb,m,120,\nb,m,124,\nb,n,90,\n"
    dataset = load(f"s,k,A1,A2\n{rows}", coding="states", long="s,k,A1", alleles=2)
    assert "two different results as missing, such as 'm' of 'b' (line 6)" in dataset.notes[0]
    assert states(dataset) == {"m": ["120/124", None], "n": [None, "90/90"]}


@pytest.mark.parametrize(
    "rows", ["7|F,7,5:A>G,0,1,2,-\n", "7|R,7,,1,0,1,-\n7|F,7,5:A>G,0,1,1,-\n"], ids=["one", "two"]
)
def test_dart_snps(load, rows):
    content = f"*,*,*,w,w,w,w\nAlleleID,CloneID,SNP,a,b,c,d\n{rows}"
    assert states(load(content, coding="states", bases=False)) == {
        "7|F": ["0/0", "1/1", "0/1", None]
    }
    assert states(load(content, coding="states")) == {"7|F": ["AA", "GG", "AG", None]}


def test_lgc_with_ragged_blocks_and_a_control(load):
    content = (
        "Report\nProject,7\n\nStatistics\nSNP,Plate\nm,p\n\nData\nWell,Call,SNPID,SubjectID\n"
        "1,A:-,m,a\n2,-:-,m,b\n3,NTC,m,NTC\n4,Uncallable,m,c\n"
    )
    assert states(load(content, coding="states")) == {"m": ["-A", "--", None]}
    with pytest.raises(InputError, match="block Data lacks"):
        load(content.replace("Call", "Result"))


def test_genalex_without_its_title_and_with_coordinates(load):
    content = "1,2,1,2,,,\n,,,,,,\nInd,Pop,L1,,,X,Y\na,p,1,3,,5.5,6\nb,p,0,0,,7,8\n"
    assert states(load(content, coding="states")) == {"L1": ["1/3", None]}


def test_fasta_is_refused_by_name(load):
    with pytest.raises(InputError, match="FASTA"):
        load(">a, a sample\nACGT\n>b\nACGA\n", "t.txt")
