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
    dataset = load(gzip.compress(content.encode()), "t.vcf.gz", coding="states")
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
