"""From a laboratory's file, through a panel's profiles, to the names of new samples."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from mqsrun import InputError, ReadOptions, identify, minimum_panel

FILES = Path(__file__).parents[1] / "datasets" / "markers"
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
    expected = HEADER + "x,probable,V3,0,2,V2,1\n"
    assert mqsrun("identify", "t.vcf", "s.csv").stdout == expected
    mqsrun("panel", "t.vcf", "--profiles=p.csv", "--no-bases")
    assert "save them again" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr
    assert "3 probable" in mqsrun("identify", "p.csv", "t.vcf", "--no-bases").stderr
    mqsrun("panel", "t.vcf", "--profiles=p.csv")
    assert mqsrun("identify", "p.csv", "s.csv").stdout == expected
    Path("t.vcf").write_text(VCF.replace("C\tT", "T\tC"))  # so V1 has TT, as V2 had
    assert "V1,probable,V2,0,2" in mqsrun("identify", "p.csv", "t.vcf").stdout


def test_names_and_states_that_look_like_formulas(mqsrun):
    Path("t.csv").write_text("+test,name\n+ve,=a\n-ve,@b\n")
    Path("s.csv").write_text("id,+test\n=1+1,-ve\n")
    mqsrun("panel", "t.csv", "--profiles=p.csv")
    assert mqsrun("identify", "p.csv", "s.csv").stdout == HEADER + "'=1+1,probable,'@b,0,1,'=a,1\n"


def test_what_the_profiles_bear_is_said(mqsrun):
    Path("t.csv").write_text("id,a,b,c\nAda,AA,CC,GG\nBea,GG,TT,AA\nWater,-,-,-\n")
    panel = ("panel", "t.csv", "--genotypes", "--profiles=p.csv")
    said = mqsrun(*panel).stderr
    assert "0.0% of the varieties could get a `match`" in said
    assert "New varieties will get a known name more often" in said
    assert "ask for --redundancy 3" in said
    assert "no result for Water" in said
    assert "0 match, 2 probable" in mqsrun("identify", "p.csv", "t.csv").stderr
    found = json.loads(mqsrun(*panel, "--redundancy=3", "--drop-samples=Water", "--json").stdout)
    assert found["profiles"] == {"match": 1, "new_match": 0, "new_probable": 0}
    assert "2 match, 0 probable" in mqsrun("identify", "p.csv", "t.csv").stderr


@pytest.mark.parametrize("calls", [("0", "1"), ("0/0/0/0", "0/0/1/1")])
def test_a_key_that_spells_the_ploidy_reads_a_vcf(mqsrun, calls):
    pytest.importorskip("cyvcf2")
    a, b = calls
    Path("t.csv").write_text(f"m1,m2,sample\n{a},{a},V1\n{a},{b},V2\n{b},{b},V3\n")
    mqsrun("panel", "t.csv", "--nominal=m1", "--nominal=m2", "--key=k.json")
    Path("t.vcf").write_text(re.sub("[01]/[01]", lambda call: calls[call[0] != "0/0"], VCF))
    assert "--no-bases" in mqsrun("predict", "k.json", "t.vcf", code=2).stderr
    result = mqsrun("predict", "k.json", "t.vcf", "--no-bases")
    assert [row.split(",")[-1] for row in result.stdout.split()[1:]] == ["V1", "V2", "V3"]
    assert "never saw" not in result.stderr


def test_a_call_that_failed_its_filter_is_missing_for_a_key(mqsrun):
    pytest.importorskip("cyvcf2")
    mqsrun("panel", FILES / "reference.vcf", "--key=k.json")
    predict = ("predict", "k.json", FILES / "failed-filter.vcf")
    assert mqsrun(*predict).stdout.endswith(",Ada or Bea or Cleo\n")
    assert mqsrun(*predict, "--keep-filtered").stdout.endswith(",Bea\n")


def test_a_model_of_a_vcf_knows_bases_unless_it_is_told_not_to(mqsrun):
    pytest.importorskip("cyvcf2")
    reference = FILES / "reference.vcf"
    mqsrun("fit", reference, "--method=cart", "--out=m.json")
    assert names(mqsrun("predict", "m.json", FILES / "swapped-alleles.vcf"), -1) == ["Bea"]
    mqsrun("fit", reference, "--method=cart", "--out=m.json", "--no-bases")
    assert names(mqsrun("predict", "m.json", reference), -1) == ["Ada", "Bea", "Cleo"]


def test_profiles_and_keys_do_not_depend_on_ref_and_alt(mqsrun):
    pytest.importorskip("cyvcf2")
    mqsrun("panel", FILES / "reference.vcf", "--profiles=p.csv", "--key=k.json")
    swapped = FILES / "swapped-alleles.vcf"
    assert "really-Bea,probable,Bea,0" in mqsrun("identify", "p.csv", swapped).stdout
    assert mqsrun("predict", "k.json", swapped).stdout.endswith(",Bea\n")


@pytest.mark.parametrize("reading", [[], ["--no-genotypes"]])
@pytest.mark.parametrize(("command", "saved"), [("identify", "p.csv"), ("predict", "k.json")])
def test_allele_numbers_name_nothing_in_a_vcf_unless_it_is_vouched_for(
    mqsrun, command, saved, reading
):
    pytest.importorskip("cyvcf2")
    reference, swapped = FILES / "reference.vcf", FILES / "swapped-alleles.vcf"
    mqsrun("panel", reference, "--profiles=p.csv", "--key=k.json", "--no-bases")
    refused = mqsrun(command, saved, swapped, *reading, code=2)
    assert re.search("Save it again.*`--no-bases`", refused.stderr)
    assert not refused.stdout
    vouched = mqsrun(command, saved, reference, "--no-bases", *reading)
    assert names(vouched, 2 if command == "identify" else -1) == ["Ada", "Bea", "Cleo"]


def test_allele_numbers_serve_where_a_vcf_has_no_bases(mqsrun):
    pytest.importorskip("cyvcf2")
    Path("t.vcf").write_text(VCF.replace("A\tG", "N\t<DEL>").replace("C\tT", "N\t<DUP>"))
    mqsrun("panel", "t.vcf", "--profiles=p.csv")
    assert names(mqsrun("identify", "p.csv", "t.vcf"), 2) == ["V1", "V2", "V3"]


def test_a_key_reads_our_own_profiles(mqsrun):
    Path("t.csv").write_text("+a,b,name\n+ve,+ve,=A\n+ve,-ve,B\n-ve,+ve,C\n")
    mqsrun("panel", "t.csv", "--profiles=p.csv", "--key=k.json")
    assert "(3 of 3 rows)" in mqsrun("predict", "k.json", "p.csv").stderr


@pytest.mark.parametrize(
    ("known", "new", "options"),
    [("AA AG GG", "g:a NN", []), ("1 2 12", "2 0", ["--genotypes"]), ("x y z", "Y failed", [])],
)
def test_a_key_reads_specimens_as_its_table_was_read(mqsrun, known, new, options):
    rows = map(",".join, zip(known.split(), ["Ada", "Bea", "Cleo"], strict=True))
    Path("t.csv").write_text("\n".join(["m,name", *rows]))
    Path("s.csv").write_text("\n".join(["m,id", *(f"{cell},s" for cell in new.split())]))
    mqsrun("panel", "t.csv", "--key=k.json", *options)
    lines = mqsrun("predict", "k.json", "s.csv").stdout.splitlines()
    assert [line.split(",")[-1] for line in lines[1:]] == ["Bea", "Ada or Bea or Cleo"]


SSR = "Ada,120,124,90,90\nBea,120,120,90,92\nCleo,120,124,90,92\n"
HEADINGS = ["L1_1,L1_2,L2_1,L2_2", "L1,,L2,", "L1,L1,L2,L2", "L1 a,L1 b,L2 a,L2 b"]


def names(result, column):
    return [line.split(",")[column] for line in result.stdout.splitlines()[1:]]


@pytest.mark.parametrize("headings", HEADINGS)
@pytest.mark.parametrize("saved", ["L1,L2", "L1_1,L2_1"])
def test_a_column_for_each_allele_is_never_half_read(mqsrun, headings, saved):
    calls = re.sub(r"(\d+),(\d+)", r"\1/\2", SSR)
    Path("t.csv").write_text(f"id,{saved}\n{calls}")
    Path("s.csv").write_text(f"id,{headings}\n{SSR}")
    mqsrun("panel", "t.csv", "--profiles=p.csv", "--key=k.json")
    for command, file, column in [("identify", "p.csv", 2), ("predict", "k.json", -1)]:
        assert "--alleles 2" in mqsrun(command, file, "s.csv", code=2).stderr
        found = mqsrun(command, file, "s.csv", "--alleles=2")
        assert names(found, column) == ["Ada", "Bea", "Cleo"]


@pytest.mark.parametrize("headings", HEADINGS)
def test_a_locus_is_saved_without_an_ending(mqsrun, headings):
    Path("t.csv").write_text(f"id,{headings}\n{SSR}")
    mqsrun("panel", "t.csv", "--alleles=2", "--profiles=p.csv")
    assert sorted(Path("p.csv").read_text().split()[0].split(",")) == ["L1", "L2", "id"]


def test_one_locus_with_three_columns(mqsrun):
    Path("p.csv").write_text("id,La\nAda,90/92/94\nBea,90/90\n")
    Path("s.csv").write_text("id,La,Lb,Lc\nx,90,92,94\n")
    assert "--alleles 3" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr
    assert names(mqsrun("identify", "p.csv", "s.csv", "--alleles=3"), 2) == ["Ada"]


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        ("snp,pos,x,y m1,10,AA,GG m2,20,CC,TT", ["--transpose"]),
        ("id,marker,call x,m1,AA x,m2,CC y,m1,GG y,m2,TT", ["--long", "id,marker,call"]),
        ("m0,m1,m2,id AA,AA,CC,x AA,GG,TT,y", []),
    ],
)
def test_samples_in_other_layouts(mqsrun, samples, options):
    Path("t.csv").write_text("id,m1,m2\nEve,AA,CC\nBea,GG,TT\n")
    Path("s.csv").write_text(samples.replace(" ", "\n"))
    mqsrun("panel", "t.csv", "--profiles=p.csv", "--key=k.json")
    for command in [("identify", "p.csv"), ("predict", "k.json")] if options else []:
        assert " ".join(options) in mqsrun(*command, "s.csv", code=2).stderr
    found = mqsrun("identify", "p.csv", "s.csv", *options)
    assert (names(found, 0), names(found, 2)) == (["x", "y"], ["Eve", "Bea"])


@pytest.mark.parametrize(
    ("saving", "options"),
    [("panel t.csv --key k.json", []), ("fit t.csv --method id3 --out k.json", ["--genotypes"])],
)
def test_predict_leaves_out_columns_of_notes(mqsrun, saving, options):
    Path("t.csv").write_text("m1,m2,id\n" + "AA,CC,Eve\nGG,TT,Bea\n" * 2)
    Path("s.csv").write_text("snp,chrom,pos,x,y\nm1,1,10,AA,GG\nm2,2,20,CC,TT\n")
    mqsrun(*saving.split(), *options)
    found = mqsrun("predict", "k.json", "s.csv", "--transpose", *options)
    assert (names(found, 0), names(found, -1)) == (["x", "y"], ["Eve", "Bea"])
    assert "left out 2 columns of notes: chrom and pos" in found.stderr


SIGNS = "species,a,b,c,d\nA,+,+,-,-\nB,-,+,+,-\nC,-,-,-,+\n"


def test_a_typeset_minus_is_a_minus(mqsrun):
    Path("p.csv").write_text(SIGNS)
    Path("s.csv").write_text(SIGNS.replace("-", "−"), "utf-8")
    assert names(mqsrun("identify", "p.csv", "s.csv"), 3) == ["0", "0", "0"]


@pytest.mark.parametrize(("plus", "minus"), [("1", "0"), ("+", "neg")])
def test_other_words_for_the_results_are_no_mismatches(mqsrun, plus, minus):
    Path("p.csv").write_text(SIGNS)
    Path("s.csv").write_text(SIGNS.replace("+", plus).replace("-", minus))
    assert f"{minus!r}" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr


def test_a_variable_result_in_the_profiles_is_no_mismatch(mqsrun):
    Path("p.csv").write_text(SIGNS.replace("A,+", "A,v"))
    Path("s.csv").write_text(SIGNS)
    assert "`--missing v`" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr
    assert names(mqsrun("identify", "p.csv", "s.csv", "--missing=v"), 3) == ["0", "0", "0"]
    assert names(mqsrun("identify", "p.csv", "s.csv", "--value=v"), 3) == ["1", "0", "0"]


def test_calls_name_no_sample(mqsrun):
    Path("p.csv").write_text("variety,m2,m3\nAda,CC,GG\nBea,TT,AA\n")
    Path("s.csv").write_text("m1,m2,m3,tube\nAA,CC,GG,x1\nAG,TT,AA,x2\n")
    assert "`--target`" in mqsrun("identify", "p.csv", "s.csv", code=2).stderr
    assert names(mqsrun("identify", "p.csv", "s.csv", "--target=tube"), 0) == ["x1", "x2"]


def test_a_dataframe_may_have_a_column_for_each_allele():
    known = pd.DataFrame({"L1": ["120/124", "120/120"], "L2": ["90/92", "92/94"]}, ["Ada", "Bea"])
    split = pd.DataFrame(
        [[120, 124, 90, 92], [120, 120, 92, 94]], ["x", "y"], ["L1_a", "L1_b", "L2_a", "L2_b"]
    )
    assert list(identify(known, split, options=ReadOptions(alleles=2)).best) == ["Ada", "Bea"]
    with pytest.raises(InputError, match="alleles of one locus"):
        minimum_panel(split)


def test_the_advice_for_genemapper_names_its_alleles(mqsrun):
    rows = [
        f"S{sample},L{locus},{'BG'[locus]},{100 + 2 * sample},{120 + 2 * locus}\n"
        for sample in range(12)
        for locus in range(2)
    ]
    Path("t.csv").write_text("Sample Name,Marker,Dye,Allele 1,Allele 2\n" + "".join(rows))
    advice = "`--long 'Sample Name,Marker,Allele 1'` with `--alleles 2`"
    assert advice in mqsrun("panel", "t.csv", code=2).stderr
