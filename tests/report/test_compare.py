import json

import pytest

from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
from mqsrun.report.compare import compare_scores
from mqsrun.report.write import write_report
from tests.report.studies import run, study

WIDE = "dataset,a,b,c\nx,0.9,0.8,0.7\ny,0.9,0.7,0.8\nz,0.6,0.5,0.4\n"
RANKS = {"a": 1, "b": 7 / 3, "c": 8 / 3}
RECORDS = [
    (dataset, method, score)
    for dataset, *scores in (line.split(",") for line in WIDE.splitlines()[1:])
    for method, score in zip("abc", scores, strict=True)
]


def long(header, line):
    return "\n".join([header, *(line.format(*record) for record in reversed(RECORDS))])


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)

    def compare(text, *args, **options):
        (tmp_path / "scores.csv").write_text(text, encoding="utf-8")
        return compare_scores(tmp_path / "scores.csv", *args, **options)

    return compare


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        WIDE.replace("dataset", ""),
        WIDE.replace(",", ";").replace(".", ","),
        ",dataset,a,b,c\n0,x,0.9,0.8,0.7\n1,y,0.9,0.7,0.8\n2,z,0.6,0.5,0.4\n",
        WIDE.replace("dataset", "id").replace("x", "31").replace("y", "7").replace("z", "50"),
        WIDE.replace("\n", ",checked\n"),
        "dataset,a,a sd,b,b_std,c\nx,0.9,.1,0.8,1,0.7\ny,0.9,.1,0.7,1,0.8\nz,0.6,.1,0.5,1,0.4\n",
        WIDE + "Average,0.8,0.67,0.63\n",
        WIDE + "w,0.1,-,0.3\n",
        long("dataset,method,score", "{},{},{}"),
        long("AUC,Classifier,Data set", "{2},{1},{0}"),
        long("corpus,system,bleu", "{},{},{}"),
        long("dataset,method,fold,f1", "{0},{1},0,{2}\n{0},{1},1,0.5"),
    ],
)
def test_every_form_of_a_table_gives_the_same_result(compare, text):
    result = compare(text).as_json()
    assert result["mean_ranks"] == pytest.approx(RANKS)
    assert result["chi_square"] == pytest.approx(14 / 3)
    assert result["p_value"] == pytest.approx(0.096972, abs=1e-6)
    assert result["cliques"] == [["a", "b", "c"]]


def test_what_is_left_out_or_averaged_is_said(compare):
    assert "'Mean' is left out" in compare(WIDE + "Mean,1,1,1\n").text
    assert "for want of scores: w." in compare(WIDE + "w,1,,1\n").as_json()["notices"][0]
    assert "'checked' is left out" in compare(WIDE.replace("\n", ",checked\n")).text
    misspelt = long("dataset,method,score", "{},{},{}").replace("x,a", "x,A")
    assert "'a' and 'A' are counted apart" in compare(misspelt).text
    uneven = long("dataset,method,score", "{},{},{}") + "\nx,a,0.8\n"
    assert "the mean of 1 to 2 rows" in compare(uneven).text


def test_lower_is_better_turns_the_ranks_round(compare):
    assert compare(WIDE, lower_is_better=True).as_json()["mean_ranks"]["a"] == 3


def test_a_column_can_be_dropped(compare):
    assert list(compare(WIDE, ReadOptions(drop=["b"])).as_json()["mean_ranks"]) == ["a", "c"]


@pytest.mark.parametrize(
    ("text", "test", "p_value"),
    [
        ("d,a,b\nx,2,1\ny,3,1\n", "wilcoxon", 0.5),
        ("d,a,b,c\nx,1,2,3\n", None, None),
        ("d,a\nx,1\ny,2\n", None, None),
        ("d,a,b,c\nx,0,0,0\ny,0,0,0\n", "friedman", 1),
        ("d,a,b\nx,1,\ny,,2\n", None, None),
    ],
)
def test_small_tables_fall_back_and_never_give_nan(compare, text, test, p_value):
    comparison = compare(text)
    result = json.loads(json.dumps(comparison.as_json(), allow_nan=False))
    assert (result["test"], result["p_value"]) == (test, p_value)
    assert "nan" not in comparison.text.lower()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("0.5", "high"), {}, "line 4, column 'b': 'high' is not a number"),
        (WIDE.replace("0.5", "1e200"), {}, "line 4, column 'b': the score is too large"),
        (WIDE + "x,1,1,1\n", {}, "line 5, column 'dataset': 'x' has a row already"),
        (WIDE + ",1,1,1\n", {}, "line 5, column 'dataset': the name is missing"),
        ("a,b,c\n0.1,0.2,0.3\n0.4,0.2,0.3\n", {}, "no column names the data sets"),
        ("dataset,a\nx,?\n", {}, "holds no scores"),
        ("method,x,y\na,1,2\nb,2,3\n", {}, "a row for each data set"),
        (long("dataset,method,auc,f1", "{0},{1},{2},{2}"), {}, "'auc' and 'f1'.*--score"),
        (long("dataset,method,auc", "{},{},{}"), {"score": "acu"}, "unknown column 'acu'"),
        (WIDE, {"score": "a"}, "no column is 'method'"),
        (WIDE, {"alpha": 5}, "between 0 and 1"),
        ("dataset,method,score\n" + "".join(f"x,m{n},1\n" for n in range(201)), {}, "limits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_doubtful_table_is_refused_with_its_place(compare, text, options, message):
    with pytest.raises(InputError, match=message):
        compare(text, **options)


def test_runs_csv_is_long_form_and_the_studys_report_is_left_alone(compare, tmp_path):
    runs = [
        run(dataset, method, seed, errors=errors + seed, nodes=9 - errors)
        for dataset in "xyz"
        for errors, method in enumerate("abc")
        for seed in range(2)
    ]
    write_report(study(runs), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    path = tmp_path / "runs.csv"

    assert compare_scores(path).analysis.methods == ("a", "b", "c")
    assert "--lower-is-better" in compare_scores(path, score="nodes").text
    by_size = compare_scores(path, score="nodes", lower_is_better=True, out=tmp_path)

    assert by_size.analysis.methods == ("c", "b", "a")
    assert (tmp_path / "figures" / "comparison-critical-difference.pdf").is_file()
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_input_is_never_overwritten(compare, tmp_path):
    compare(WIDE, out=tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        compare_scores(tmp_path / "tables" / "comparison-scores.csv", out=tmp_path)
