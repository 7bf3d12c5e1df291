import json
from pathlib import Path

import pytest

from mqsrun.cover.weighting import WeightingSearch

# m1 and m2 tell four samples apart, m2b is m2 in other letters, and E differs from no other but D.
TABLE = """m1,m2,m2b,m3,m4,name
A,C,x,0,0,A
A,T,y,1,0,B
G,C,x,0,1,=C
G,T,y,0,0,D
?,C,x,?,?,E
"""


@pytest.fixture
def panel(mqsrun):
    Path("t.csv").write_text(TABLE)
    return lambda *args: json.loads(mqsrun("panel", "t.csv", "--json", *args).stdout)


def test_the_result_as_json_and_as_text(mqsrun, panel):
    found = panel()
    assert found["columns"] == ["m2", "m1"]
    assert [found[key] for key in ("size", "cost", "lower_bound", "unresolved")] == [2, 2, 2, 0]
    assert (found["optimal"], found["inseparable"]) == (True, [["A", "E"], ["=C", "E"]])
    assert found["substitutes"] == {"m2": ["m2b"], "m1": []}
    result = mqsrun("panel", "t.csv")
    for text in (
        "2 columns, proved to be the fewest",
        "75.000%        1.000  m2b",
        "2 pairs:\n  A and E",
    ):
        assert text in result.stdout
    assert "Warning" not in result.stderr


def test_lists_of_columns_are_typed_or_read_from_a_file(mqsrun, panel):
    Path("list.txt").write_text("M1\n\nm2\n")
    for dropped in "m1,m2", "@list.txt":
        assert set(panel("--drop", dropped)["columns"]) == {"m2b", "m3", "m4"}
    assert panel("--require", "m4", "--require", "M3")["columns"][:2] == ["m4", "m3"]
    assert "both name" in mqsrun("panel", "t.csv", "--drop=m1", "--require=m1", code=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "m1,9\nm2,2.5\nm2b,2\nm3,1\nm4,1",
        "marker;cost\nM1;9\nm2;2,5\nm2b;2\n\nm3;1\nm4;1\n",
        "Cost,n,marker\n9,1,m1\n3,1,m2\n2,1,m2b\n1,1,m3\n1,1,m4",
    ],
)
def test_costs(panel, text):
    Path("costs.csv").write_text(text)
    found = panel("--costs", "costs.csv")
    assert (set(found["columns"]), found["cost"]) == ({"m2b", "m3", "m4"}, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("m1,1\nm2,free", "line 2"),
        ("m1,1\nm2,-1", "line 2: the cost of 'm2' must be a number, 0 or more"),
        ("m1,1\nm1,2", "already has another cost"),
        ("m1,1,2", "needs two columns"),
        ("m9,1", "unknown column 'm9'"),
    ],
)
def test_bad_costs(mqsrun, panel, text, cause):
    Path("costs.csv").write_text(text)
    assert cause in mqsrun("panel", "t.csv", "--costs", "costs.csv", code=2).stderr


def test_a_short_panel_names_the_pairs_that_it_leaves(mqsrun, panel):
    assert panel("--max-size", 1)["unresolved"] == panel("--check", "m2")["unresolved"] == 2
    text = mqsrun("panel", "t.csv", "--check", "m2").stdout
    assert "not complete" in text
    assert "2 of 8 separable pairs\n  A and =C\n  B and D" in text


def test_close_pairs_are_named_with_their_differences(mqsrun, panel):
    assert panel("--tolerance", 2)["near_duplicates"] == [
        ["A", "=C"],
        ["B", "D"],
        ["B", "E"],
        ["D", "E"],
    ]
    text = mqsrun("panel", "t.csv", "--tolerance", 2).stdout
    assert "Near-duplicates, waived: 4 pairs that at most 2 columns can separate\n" in text
    text = mqsrun("panel", "t.csv", "--redundancy", 3).stdout
    assert "separates 4 pairs fewer than 3 times:\n  A and =C (2 differences)" in text


def test_a_cost_may_be_zero(panel):
    Path("costs.csv").write_text("m1,9\nm2,0\nm2b,2\nm3,0\nm4,1")
    found = panel("--costs", "costs.csv")
    assert (set(found["columns"]), found["cost"]) == ({"m2", "m3", "m4"}, 1)
    assert found["backups"]["m2"] == {"column": "m2b", "lost": 0, "lost_pairs": []}


def test_markers_in_rows_with_a_repeated_sample(mqsrun):
    Path("m.csv").write_text("code,a,a,b\nm1,0,1,1\nm2,0,-1,2\nm3,0,0,1\n")
    result = mqsrun("panel", "m.csv", "--transpose", "--missing=-1", "--json")
    assert set(json.loads(result.stdout)["columns"]) == {"m1", "m3"}


def test_measurements(mqsrun):
    Path("m.csv").write_text("length,name\n1.1,a\n1.3,b\n1.4,c\n")
    assert "--min-difference" in mqsrun("panel", "m.csv", code=2).stderr
    for difference in "0.2", "Length=0.2":
        assert "b and c" in mqsrun("panel", "m.csv", "--min-difference", difference).stdout


def test_profiles_and_the_key(mqsrun, panel):
    panel("--profiles", "p.csv", "--key", "key.json")
    assert Path("p.csv").read_text() == "name,m2,m1\nA,C,A\nB,T,A\n'=C,C,G\nD,T,G\nE,C,\n"
    Path("new.csv").write_text("m1,m2\nG,T\nA,T\n")
    assert mqsrun("predict", "key.json", "new.csv").stdout.split()[1:] == ["G,T,D", "A,T,B"]
    assert "m2" in mqsrun("show", "key.json").stdout
    mqsrun("panel", "t.csv", "--profiles", "t.csv", code=2)
    assert Path("t.csv").read_text() == TABLE


def test_ctrl_c_prints_the_best_so_far(mqsrun, panel, monkeypatch):
    def ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(WeightingSearch, "find_cheaper", ctrl_c)
    Path("t.csv").write_text("a,b,c,name\n0,0,0,p\n1,0,0,q\n0,1,0,q\n0,0,1,q\n")
    result = mqsrun("panel", "t.csv", code=130)
    assert "Panel: 3 columns, not proved to be the fewest, as the search was interrupted" in (
        result.stdout
    )


def test_queries_says_when_it_relies_on_a_missing_value(mqsrun, panel):
    assert "mqsrun panel" in mqsrun("queries", "t.csv", "--solver", "bitset").stderr


def test_columns_of_notes_can_be_left_out_of_a_transposed_table(mqsrun):
    Path("m.csv").write_text("marker,pos,A,B,B\nm1,1500,AA,GG,AA\nm2,1700,AA,AA,AA\n")
    text = mqsrun("panel", "m.csv", "--transpose", "--drop-samples", "pos", "--require=m2").stdout
    assert "2 columns, proved to be the fewest with the required columns" in text
    assert "counted from 1: 2 and 4" in text


def test_a_key_names_all_that_fit(mqsrun):
    Path("t.csv").write_text("m1,m2,name\n+ve,-ve,A\n-ve,-ve,B\n+ve,+ve,C\n-ve,+ve,D\n")
    mqsrun("panel", "t.csv", "--profiles", "p.csv", "--verbatim", "--key", "k.json")
    assert "'" not in Path("p.csv").read_text()
    Path("new.csv").write_text("m1,m2,name\n+ve,?,leaf\n")
    assert mqsrun("predict", "k.json", "new.csv").stdout.endswith(",A or C\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--check l.txt", "unknown column 'l.txt'"),
        ("--check @l.txt --profiles l.txt", "names this file too"),
        ("--profiles p.xlsx", "written as CSV"),
        ("--drop-samples Z", "unknown sample 'Z'"),
        ("--min-difference 0", "--min-difference"),
    ],
)
def test_mistakes_are_explained(mqsrun, panel, arguments, cause):
    Path("l.txt").write_text("m1\n")
    assert cause in mqsrun("panel", "t.csv", *arguments.split(), code=2).stderr


def test_the_command_shows_each_marker_and_what_the_filters_removed(mqsrun, tmp_path):
    head = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode p q r"
    rows = [
        f"{name} A/G 2 {position} + NA NA NA NA NA NA {calls}"
        for name, position, calls in [("s1", 5, "AA AG GG"), ("s2", 70, "AA GG GG")]
    ]
    path = tmp_path / "t.hmp.txt"
    path.write_text("\n".join([head, *rows]).replace(" ", "\t"))
    lines = mqsrun("panel", path, "--max-heterozygosity", 0.1).stdout.splitlines()
    assert "--max-heterozygosity removed 1 column." in lines
    assert ["s2", "100.000%", "2:70", "1.000", "0.333", "0.000", "none", "2"] in map(
        str.split, lines
    )
    path = tmp_path / "t.csv"
    path.write_text("m,name\n0,p\n1,q\n")
    assert "--genotypes" in mqsrun("panel", path, "--min-maf", 0.1, code=2).stderr
