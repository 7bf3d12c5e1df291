"""From a laboratory's file, through a panel's profiles, to the names of new samples."""

from pathlib import Path

import pytest

HEADER = "sample,verdict,best,mismatches,compared,runner_up,runner_up_mismatches\n"
VCF = """##fileformat=VCFv4.2
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT V1 V2 V3
1 20 m1 A G . . . GT 0/0 0/0 0/1
1 30 m2 C T . . . GT 0/0 1/1 1/1
""".replace(" ", "\t")


def test_bases_against_a_vcf(mqsrun):
    pytest.importorskip("cyvcf2")
    Path("t.vcf").write_text(VCF)
    Path("s.csv").write_text("id,m2,m1\nx,T:T,G:A\n")
    expected = HEADER + "x,match,V3,0,2,V2,1\n"
    assert mqsrun("identify", "t.vcf", "s.csv").stdout == expected
    mqsrun("panel", "t.vcf", "--profiles=p.csv")
    assert "--bases" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr
    assert "3 match" in mqsrun("identify", "p.csv", "t.vcf").stderr
    mqsrun("panel", "t.vcf", "--profiles=p.csv", "--bases")
    assert mqsrun("identify", "p.csv", "s.csv").stdout == expected
    Path("t.vcf").write_text(VCF.replace("C\tT", "T\tC"))  # so V1 has TT, as V2 had
    assert "V1,match,V2,0,2" in mqsrun("identify", "p.csv", "t.vcf").stdout


def test_names_and_states_that_look_like_formulas(mqsrun):
    Path("t.csv").write_text("+test,name\n+ve,=a\n-ve,@b\n")
    Path("s.csv").write_text("id,+test\n=1+1,-ve\n")
    mqsrun("panel", "t.csv", "--profiles=p.csv")
    assert mqsrun("identify", "p.csv", "s.csv").stdout == HEADER + "'=1+1,match,'@b,0,1,'=a,1\n"
