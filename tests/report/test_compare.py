import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from mqsrun.cli.compare import compare as command
from mqsrun.comparison.result import compare_scores
from mqsrun.datasets.messages import advising_flags
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError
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


@pytest.fixture(autouse=True)
def _as_in_the_command():
    with advising_flags({}):
        yield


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
        WIDE + "Avg. rank,1,2.3,2.7\nW/T/L,-,0/0/3,0/0/3\n# best,3,0,0\n",
        "dataset,n_samples,a,b,c\nx,150,0.9,0.8,0.7\ny,178,0.9,0.7,0.8\nz,101,0.6,0.5,0.4\n",
        "dataset,a,b,c,Time (s)\nx,0.9,0.8,0.7,.95\ny,0.9,0.7,0.8,.2\nz,0.6,0.5,0.4,3\n",
        "dataset,a,b,c,Mean\nx,0.9,0.8,0.7,0.8\ny,0.9,0.7,0.8,0.8\nz,0.6,0.5,0.4,0.5\n",
        "dataset,seed,a,b,c\nx,7,0.9,0.8,0.7\ny,7,0.9,0.7,0.8\nz,7,0.6,0.5,0.4\n",
        WIDE.replace("0.9", "0.9 (1)").replace("0.7", "0.7+/-0.1"),
        long("dataset,approach,f1", "{},{},{}"),
        long("dataset,method,model,f1", "{0},{1},tree,{2}"),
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
    assert "Table 3" in compare("Table,3\n" + WIDE).notices[0]
    assert "'Mean' is left out" in compare(WIDE + "Mean,1,1,1\n").text
    assert "because scores are missing: w." in compare(WIDE + "w,1,,1\n").as_json()["notices"][0]
    assert "'checked' is left out" in compare(WIDE.replace("\n", ",checked\n")).text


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
        (WIDE.replace("0.5", "1e200"), {}, "line 4, column 'b': '1e200' is too large"),
        (WIDE + "x,1,1,1\n", {}, "line 5, column 'dataset': 'x' has a row already"),
        (WIDE + ",1,1,1\n", {}, "line 5, column 'dataset': the name is missing"),
        ("a,b,c\n0.1,0.2,0.3\n0.4,0.2,0.3\n", {}, "no column names the data sets"),
        ("dataset,a\nx,?\n", {}, "holds no scores"),
        ("method,x,y\na,1,2\nb,2,3\n", {}, "give `--method-column method"),
        (long("dataset,method,auc,f1", "{0},{1},{2},{2}"), {}, "'auc' and 'f1'.*--score"),
        (long("dataset,method,auc", "{},{},{}"), {"score": "acu"}, "unknown column 'acu'"),
        (WIDE, {"score": "a"}, "--score needs a column of methods"),
        (
            long("dataset,method,split,f1", "{0},{1},train,1\n{0},{1},test,{2}"),
            {},
            "--where split=train",
        ),
        ("dataset,kind,a,b\nx,acc,1,2\nx,secs,3,4\n", {}, "--where kind=acc"),
        ("dataset,a,b\nx,0.9*,0.8\ny,0.7*,0.6\n", {}, r"line 2, column 'a': '0.9\*'"),
        (WIDE, {"control": "aa"}, "unknown method 'aa'"),
        (WIDE, {"where": [("dataset", "w")]}, "unknown value 'w'"),
        (WIDE, {"dataset_column": "a", "method_column": "A"}, "different columns"),
        ("dataset,a,b\nx,1,\ny,2,\n", {"control": "b"}, "too few scores"),
        (WIDE, {"alpha": 5}, "between 0 and 1"),
        ("dataset,method,score\n" + "".join(f"x,m{n},1\n" for n in range(201)), {}, "limits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_doubtful_table_is_refused_with_its_place(compare, text, options, message):
    with pytest.raises(InputError, match=message):
        compare(text, **options)


def test_a_refusal_names_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "w.xlsx") as book:
        for sheet in "AB":
            table = pd.DataFrame({"dataset": list("xyz"), "a": [0.1, "high", 0.3], "b": 0.2})
            table.to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(InputError, match="sheet 'B', line 3, column 'a'"):
        compare_scores(tmp_path / "w.xlsx", ReadOptions(sheet="B"))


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
    by_size = compare_scores(path, score="nodes", out=tmp_path)

    assert by_size.analysis.methods == ("c", "b", "a")
    assert (tmp_path / "figures" / "comparison-critical-difference.pdf").is_file()
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_input_is_never_overwritten(compare, tmp_path):
    compare(WIDE, out=tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        compare_scores(tmp_path / "tables" / "comparison-scores.csv", out=tmp_path)


SCORES = Path(__file__).parent / "scores"
WEKA = {"dataset_column": "Key_Dataset", "method_column": "Key_Scheme", "score": "Percent_correct"}


@pytest.mark.parametrize(
    ("name", "options", "methods", "datasets", "p", "said"),
    [
        ("many-ties", {}, "a b", 14, 0.0625, "finds no difference"),
        ("methods-named-split-and-fold", {}, "SPLIT FOLD C45 CART", 3, 0.0293, "4 methods"),
        ("summary-rows", {}, "b a c", 5, 0.0224, "'Average_Rank' is left out"),
        ("plus-minus", {}, "a b c", 6, 0.0175, "0.81 in '0.81 ± 0.02'"),
        ("experimenter", {}, "REPTree OneR J48", 4, 0.0183, "methods from 'Key_Scheme'"),
        ("experimenter", WEKA, "REPTree OneR J48", 4, 0.0183, "'Key_Run' and 'Key_Fold'"),
        ("two-metrics", {"where": [("metric", "accuracy")]}, "a b", 6, 0.03125, "from 'value'"),
    ],
)
def test_tables_as_people_keep_them(name, options, methods, datasets, p, said):
    comparison = compare_scores(SCORES / f"{name}.csv", **options)
    result = comparison.as_json()
    assert (result["methods"], len(result["datasets"])) == (methods.split(), datasets)
    assert result["p_value"] == pytest.approx(p, abs=5e-5)
    assert said in " ".join(comparison.text.split())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("no-names", {"lower_is_better": True}, "no column names the data sets"),
        ("two-metrics", {"score": "value"}, "column 'metric' .* `--where metric=accuracy"),
    ],
)
def test_a_refusal_names_the_way_out(name, options, message):
    with pytest.raises(InputError, match=message):
        compare_scores(SCORES / f"{name}.csv", **options)


def test_no_method_is_put_ahead_after_friedmans_test_found_nothing():
    comparison = compare_scores(SCORES / "no-overall-difference.csv")
    assert min(pair.nemenyi_p for pair in comparison.analysis.pairs) < 0.05
    assert "finds no difference" in " ".join(comparison.text.split())
    assert "ahead" not in comparison.text


def test_a_plain_table_gets_no_notice(compare):
    assert compare(WIDE).notices == []
    assert "3 methods: a, b and c.\n\n3 data sets: x, y and z." in compare(WIDE).text


def test_a_method_named_like_repeats_survives_beside_real_repeats(compare):
    text = "dataset,seed,SPLIT,cart\nx,0,3,9\nx,1,4,9\ny,0,5,8\ny,1,7,8\n"
    assert compare(text).analysis.methods == ("cart", "SPLIT")


def test_methods_may_be_the_rows(compare):
    result = compare("who,x,y,z\na,.9,.9,.6\nb,.8,.7,.5\nc,.7,.8,.4\n", method_column="who")
    assert result.as_json()["mean_ranks"] == pytest.approx(RANKS)


def test_the_flags_reach_the_comparison():
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in WEKA.items()]
    flags += ["--where", "key_dataset=d0", "--where", "Key_Dataset=D2", "--control=j48", "--json"]
    result = json.loads(
        CliRunner().invoke(command, [str(SCORES / "experimenter.csv"), *flags]).stdout
    )
    assert (result["control"], result["datasets"]) == ("J48", ["d0", "d2"])
    assert [pair["against"] for pair in result["pairs"]] == ["J48", "J48"]


@pytest.mark.parametrize(
    ("name", "datasets", "read"),
    [
        ("benchmark-remark", "name", "not used: 'benchmark'"),
        ("caret-folds", "dataset", "repeats from 'Resample'"),
        ("data-and-task", "data", "not used: 'task'"),
        ("decimal-runs", "dataset", "repeats from 'run'"),
        ("numbered-sets", "openml_id", "methods from the header"),
        ("one-seed-each", "dataset", "repeats from 'seed'"),
        ("split-in-score-name", "dataset", "scores from 'test_split_acc'"),
        ("split-ratio", "dataset", "repeats from 'split'"),
        ("status-column", "name", "not used: 'status'"),
    ],
)
def test_ranks_are_those_of_the_right_columns(name, datasets, read):
    table = pd.read_csv(SCORES / f"{name}.csv")
    if "cart" not in table:
        score = table.select_dtypes(float).columns[0]
        table = table.pivot_table(score, datasets, table.columns[1])
    means = table.groupby(datasets)[["cart", "c45", "rf"]].mean().round(9)

    result = compare_scores(SCORES / f"{name}.csv").as_json()

    assert result["mean_ranks"] == pytest.approx(dict(means.rank(axis=1, ascending=False).mean()))
    assert f"data sets from {datasets!r}" in result["read"]
    assert read in result["read"]


def laid_out(header, line):
    """WIDE in another layout. A line with {run} is there twice, and one with {method} is long."""
    rows = [header]
    for place, (dataset, *scores) in enumerate(row.split(",") for row in WIDE.split()[1:]):
        fields = {
            "name": dataset,
            "id": (31, 7, 50)[place],
            "place": place + 1,
            "scores": ",".join(scores),
            "whole": ",".join(score[2:] + "0" for score in scores),
        }
        for method, score in list(zip("abc", scores, strict=True))[
            : 3 if "{method}" in line else 1
        ]:
            for repeat in (1, 2) if "{run}" in line else (1,):
                more = {"method": method, "score": score, "run": repeat, "row": len(rows) - 1}
                rows.append(line.format(**fields, **more, error=round(1 - float(score), 1)))
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("instance,a,b,c", "{id},{scores}"),
        ("function,a,b,c", "{place},{whole}"),
        (",openml_id,a,b,c", "{row},{id},{whole}"),
        ("task_id,learner,fold,acc", "{id},{method},{run},{score}"),
        ("name,Task ID,a,b,c", "{name},{id},{scores}"),
        ("openml_id,type,seed,a,b,c", "{id},binary,{run},{scores}"),
        ("task_id,model,Resample,auc,classes", "{id},{method},Fold{run},{score},2"),
        ("fold,a,b,c", "{place},{scores}"),
        ("system,a,b,c", "{name},{scores}"),
        ("system,testset,bleu", "{method},{name},{score}"),
        ("name,system,a,b,c", "{name},linux,{scores}"),
        ("one,other,bleu", "{name},{method},{score}"),
        ("approach,task,auc", "{method},{name},{score}"),
        ("family,benchmark,a,b,c", "UCI,{name},{scores}"),
        ("name,task,seed,a,b,c", "{name},binary,{run},{scores}"),
        ("stamp,task,fold,a,b,c", "t{row},{name},{run},{scores}"),
        ("status,name,method,accuracy", "ok,{name},{method},{score}"),
        ("data,learner,model,f1", "{name},{method},tree,{score}"),
        ("data,algorithm,model,f1", "{name},SAMME,{method},{score}"),
        ("dataset,split,a,b,c", "{name},70/30,{scores}"),
        ("dataset,split,a,b,c", "{name},0.{run},{scores}"),
        ("dataset,split_ratio,a,b,c", "{name},0.3,{scores}"),
        ("dataset,run,a,b,c", "{name},{id},{whole}"),
        ("dataset,random_seed,a,b,c", "{name},{id},{scores}"),
        ("dataset,cpu,a,b,c", "{name},2.5 GHz,{scores}"),
        ("dataset,model,id,.estimate", "{name},{method},Fold0{run},{score}"),
        ("dataset,method,fold,mean_fold_score", "{name},{method},{run},{score}"),
        ("dataset,split,a,b,c", "{name},0.{place},{scores}"),
        ("dataset,fold,a,b,c", "{name},{place},{whole}"),
        ("dataset,a,b,c,diff,a_time", "{name},{scores},0.{id},0.{place}"),
        ("dataset,method,fold0,fold1", "{name},{method},{score},0.{place}"),
        ("params.dataset,params.model,f1,run_id,status", "{name},{method},{score},r{row},FINISHED"),
        ("dataset,method,fold,f1", "{name},{method},{run},{score}\n{name},{method},std,{row}"),
        ("dataset,method,run_time", "{name},{method},{error}"),
        ("nr,task_id,learner_id,iteration,classif.acc", "{row},{name},{method},{run},{score}"),
    ],
)
def test_layouts_of_programs_and_spreadsheets(compare, header, line):
    result = compare(laid_out(header, line)).as_json()
    assert result["mean_ranks"] == pytest.approx(RANKS)
    assert len(result["datasets"]) == 3


@pytest.mark.parametrize(
    ("header", "line", "taken"),
    [
        ("task,framework,fold,version,acc", "{name},{method},0,1.0.{method},{score}", "method"),
        ("Key_Dataset,Key_Scheme,% correct,Kappa", "{name},{method},{score},0.1", "method|score"),
        ("task_id,framework,fold,acc", "{id},{method},{run},{score}", "dataset"),
        ("dataset,model,auc,f1", "{name},{method},{score},0.5", "score"),
        ("dataset,model,my host,value", "{name},{method},{run}{method} it,{score}", "drop"),
        ("dataset,the part,a,b,c", "{name},part {run},{scores}", "where"),
        ("dataset,method,scorer,value", "{name},{method},top{run},{score}", "drop"),
        ("dataset,the part,a,b,c", "{name},part {run},{scores}", "drop"),
    ],
)
def test_the_flags_of_a_refusal_work_as_printed(tmp_path, header, line, taken):
    path = tmp_path / "scores.csv"
    path.write_text(laid_out(header, line))
    with pytest.raises(InputError) as refusal:
        compare_scores(path)
    flags = re.findall(rf"--(?:{taken})\S* (?:'.*?'|\w+)", str(refusal.value))

    output = CliRunner().invoke(command, [str(path), "--json", *shlex.split(" ".join(flags))])

    assert json.loads(output.stdout)["mean_ranks"] == pytest.approx(RANKS)


def test_methods_in_a_column_of_unknown_name_are_asked_for():
    with pytest.raises(InputError, match="give `--method-column framework"):
        compare_scores(SCORES / "framework.csv")
    found = compare_scores(SCORES / "framework.csv", method_column="framework")
    assert found.analysis.methods == ("b", "a")


def test_where_can_choose_among_the_methods(compare):
    text = long("dataset,method,score", "{},{},{}")
    assert compare(text, where=[("method", "c"), ("method", "a")]).analysis.methods == ("a", "c")


@pytest.mark.parametrize(
    "text",
    [
        "dataset,seed,SPLIT,cart\nx,0,.8,.7\nx,1,.8,.6\ny,0,.9,.7\ny,1,.9,.5\n",
        "dataset,fold,cart\nw,.8,.7\nx,.8,.9\ny,.9,.7\nz,.9,.5\n",
        "dataset,REP,cart\nw,3,17\nx,5,19\ny,9,27\n",
    ],
)
def test_ties_and_whole_scores_do_not_hide_a_method(compare, text):
    assert len(compare(text).analysis.methods) == 2


def test_pandas_margins_are_left_out_and_the_direction_is_said(compare):
    table = pd.DataFrame(RECORDS, columns=["dataset", "method", "f1"]).astype({"f1": float})
    result = compare(table.pivot_table("f1", "dataset", "method", margins=True).to_csv()).as_json()
    assert result["mean_ranks"] == pytest.approx(RANKS)
    assert "Higher is taken to be better" in result["read"]
    for stacked in (
        table.pivot_table(["f1"], "dataset", "method"),
        table.groupby(["dataset", "method"]).agg({"f1": ["mean", "max"]}),
    ):
        with pytest.raises(InputError, match="the header has several rows"):
            compare(stacked.to_csv())


def test_the_score_of_a_failed_run_is_not_averaged_in(compare):
    text = long("dataset,method,fold,f1,status", "{},{},0,{},ok") + "\nx,a,1,0,failed"
    with pytest.raises(InputError, match="--where status=ok"):
        compare(text)
    assert compare(text, where=[("status", "ok")]).as_json()["mean_ranks"] == pytest.approx(RANKS)
