import csv
import json
import os
from pathlib import Path

import pytest

from mqsrun.learners.registry import METHODS

MODEL_V1 = Path(__file__).with_name("model-v1.json")
NAME = '<b>&_%"'


@pytest.fixture
def table(mqsrun):
    """Semicolons, decimal commas, Windows-1252 and awkward names. `zone` plays no part."""
    rows = [
        (
            code,
            f"{size / 4}".replace(".", ","),
            zone,
            "=1+1" if code == "01" and size > 9 else "été",
        )
        for code in ("01", "1", "EU")
        for size in range(20)
        for zone in "ns"
    ]
    with Path("t.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([(NAME, "größe", "zone", "Class"), *rows])
    return "t.csv"


@pytest.fixture
def model(mqsrun, table):
    mqsrun("fit", table, "--nominal", NAME, "--method", "c45", "--out", "m.json")
    return "m.json"


def predictions(result):
    return [row["prediction"] for row in csv.DictReader(result.stdout.splitlines())]


@pytest.mark.parametrize("solver", ["cp-sat", "bitset"])
def test_queries(mqsrun, table, solver):
    result = mqsrun("queries", table, "--nominal", NAME, "--solver", solver, "--count", "--json")
    found = json.loads(result.stdout)
    assert (found["size"], found["optimal"], found["lower_bound"], found["optima"]) == (
        2,
        True,
        2,
        1,
    )
    assert found["proved_by"] == solver
    assert found["queries"][0] == f"{NAME} = 01"
    assert 2.25 <= float(found["queries"][1].removeprefix("größe <= ")) < 2.5
    assert "120 rows" in result.stderr


def test_queries_lists_the_minimum_sets_of_a_catalogued_table(mqsrun):
    lines = mqsrun("queries", "MONK1", "--solver", "bitset", "--all").stdout.splitlines()
    assert lines[0].startswith("Queries: 5, proved to be the fewest")
    assert lines[6].startswith("Minimum sets: 9 ")
    assert len(set(lines[7:])) == 9


def test_queries_says_when_it_has_no_proof(mqsrun):
    result = mqsrun("queries", "soy-l", "--solver", "bitset", "--budget", "0.0001")
    assert "not proved to be the fewest, as a proof does not fit in the budget" in result.stdout


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_and_predicts_alike(mqsrun, table, method):
    fitted = json.loads(
        mqsrun("fit", table, "--method", method, "--out", "m.json", "--json").stdout
    )
    predicted = mqsrun("predict", "m.json", table)
    assert fitted["rows"] == len(predictions(predicted)) == 120
    assert f"Accuracy: {fitted['train_accuracy']:.4f}" in predicted.stderr
    assert len(json.loads(Path("m.json").read_bytes())["tree"]["nodes"]) == fitted["nodes"]


def test_the_same_call_writes_the_same_model(mqsrun):
    for out in ("a.json", "b.json"):
        options = "--set", "restarts=2", "--set", "search_budget=null"
        mqsrun("fit", "zoo", "--method", "mqs", *options, "--out", out)
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()
    assert json.loads(Path("a.json").read_bytes())["params"]["restarts"] == 2


def test_predict_needs_only_the_columns_asked_about(mqsrun, model):
    Path("new.csv").write_text(
        'GRÖßE,"<B>&_%""",prediction\n4.5,01,x\n4.5,1,y\n0.5,01,z\n', "utf-8"
    )
    result = mqsrun("predict", model, "new.csv")
    assert predictions(result) == ["'=1+1", "été", "été"]
    assert result.stdout.splitlines()[0].endswith(",former prediction,prediction")
    assert result.stderr == ""


def test_predict_scores_the_rows_that_have_a_class_and_warns_of_new_values(mqsrun, model):
    rows = ["4;01;=1+1", "4;EU;hiver", "4;EU;", "1;2;été"]
    Path("new.csv").write_text("\n".join(['größe;"<b>&_%""";class', *rows]), "utf-8")
    notes = mqsrun("predict", model, "new.csv").stderr
    assert "Accuracy: 0.6667 (2 of 3 rows)" in notes
    assert "never saw: '2'" in notes
    assert "never saw: 'hiver'" in notes


def test_predict_names_a_missing_column_and_a_stray_word(mqsrun, model):
    Path("new.csv").write_text("größe,zone\n1,n\n", "utf-8")
    assert (
        f"lacks {NAME!r}, which the model needs"
        in mqsrun("predict", model, "new.csv", code=2).stderr
    )
    Path("new.csv").write_text('größe,"<b>&_%"""\nbig,1\n', "utf-8")
    assert "line 2, column 'größe'" in mqsrun("predict", model, "new.csv", code=2).stderr


def test_show(mqsrun, model, table):
    text = mqsrun("show", model, "--data", table).stdout
    assert f"{NAME} = 01" in text
    assert text.splitlines()[-1].split()[-1] == "1.0000"
    assert "then =1+1 (20 rows)" in mqsrun("show", model, "--format", "rules").stdout
    assert mqsrun("show", model, "--format", "dot").stdout.startswith("digraph")
    assert mqsrun("show", model, "--format", "svg").stdout.startswith("<svg")
    assert "def predict(row):" in mqsrun("show", model, "--format", "python").stdout
    assert "'=1+1'" in mqsrun("show", model, "--format", "sql").stdout
    assert "1e0" in mqsrun("show", model, "--format", "sql", "--probability-of", "=1+1").stdout


def test_a_model_of_format_1_still_opens(mqsrun):
    Path("new.csv").write_text("size,colour,weight\nsmall,red,1\nlarge,red,1\nlarge,blue,3\n")
    assert predictions(mqsrun("predict", MODEL_V1, "new.csv")) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:100], "not a model file"),
        (lambda text: "[" * 100_000, "not a model file"),
        (lambda text: "[]", "not a model file"),
        (lambda text: text.replace('"format_version": ', '"format_version": 9'), "upgrade"),
        (lambda text: text.replace('"nodes"', '"knots"'), "damaged: 'nodes' is missing"),
        (lambda text: text.replace('"nominal"', '"odd"'), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(mqsrun, damage, cause):
    Path("m.json").write_text(damage(MODEL_V1.read_text()))
    assert cause in mqsrun("show", "m.json", code=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "c4.5"], "did you mean 'c45'"),
        (["--method", "mqs", "--set", "restart=3"], "did you mean 'restarts'"),
        (["--method", "mqs", "--set", "restarts=0"], "greater than or equal to 1"),
        (["--set", "restarts"], "is not KEY=VALUE"),
        (
            ["--method", "mqs", "--set", 'queries=[["größe", "<=", "1,5"]]'],
            "holds numbers, not '1,5'",
        ),
        (["--target", "klass"], "did you mean 'Class'"),
        (["--decimal", "x"], "it should be '.' or ','"),
        (["--out", "t.csv"], "is no model file"),
        (["--method", "c45", "--set", "class_weight={hiver: 2}"], "unknown class 'hiver'"),
        (["--method", "c45", "--set", "class_weight={été: -2}"], "greater than 0"),
        (["--method", "c45", "--set", "class_weight={été"], "nor a mapping"),
        (["--method", "nowhere:Learner"], "could not be loaded: ModuleNotFoundError"),
        (["--method", "sklearn.dummy:DummyClassifier"], "DummyClassifier has no `tree_`"),
        (["--method", "sklearn.tree:DecisionTreeClassifier"], "use the method cart"),
    ],
)
def test_a_mistake_in_fit_is_named_and_loses_nothing(mqsrun, table, model, options, cause):
    before = Path(model).read_bytes(), Path(table).read_bytes()
    assert cause in mqsrun("fit", table, "--out", model, *options, code=2).stderr
    assert (Path(model).read_bytes(), Path(table).read_bytes()) == before


@pytest.mark.parametrize("out", ["t.csv/m.json", "t.csv/new/m.json", "m" * 300])
def test_an_unwritable_out_is_found_before_the_table_is_read(mqsrun, table, out):
    notes = mqsrun("fit", table, "--out", out, code=2).stderr
    assert "cannot be written" in notes
    assert "120 rows" not in notes


def test_fit_says_for_which_rows_its_proof_holds(mqsrun):
    text = mqsrun(
        "fit", "zoo", "--method", "mqs", "--set", "solver=bitset", "--out", "new/m.json"
    ).stdout
    assert "proved to be the fewest for the 58 training rows (the other 43 are tune rows)" in text


@pytest.mark.parametrize("method", ["my_stump:Stump", "my_stump.py:Stump"])
def test_fit_takes_a_learner_from_the_users_file(mqsrun, method):
    Path("my_stump.py").write_text(
        "from mqsrun import CARTClassifier\n"
        "class Stump(CARTClassifier):\n"
        "    def __init__(self, levels=1, max_leaves=None):\n"
        "        super().__init__(max_depth=levels, max_leaves=max_leaves)\n"
        "        self.levels = levels\n"
        "    def fit(self, X, y):\n"
        "        super().fit(X, y).details_ = {'queries': [], 'optimal': 0, 'stopped_by': 'me'}\n"
    )
    options = "--set", "levels=2", "--set", "max_leaves=3", "--out", "m.json"
    assert "Nodes: 5; height: 2" in mqsrun("fit", "zoo", "--method", method, *options).stdout
    assert json.loads(Path("m.json").read_bytes())["method"] == "my_stump:Stump"
    assert len(predictions(mqsrun("predict", "m.json", "zoo"))) == 101


def test_show_and_predict_agree_where_rows_take_several_branches(mqsrun):
    mqsrun("fit", "soy-l", "--method", "c45", "--out", "m.json")
    assert "Accuracy: 0.9577" in mqsrun("predict", "m.json", "soy-l").stderr
    assert mqsrun("show", "m.json", "--data", "soy-l").stdout.split()[-1] == "0.9577"


def fit_on(mqsrun, text, *options):
    Path("t.csv").write_text(text)
    mqsrun("fit", "t.csv", "--method", "cart", "--out", "m.json", *options)


def predict_on(mqsrun, text, *options, code=0):
    Path("new.csv").write_text(text)
    return mqsrun("predict", "m.json", "new.csv", *options, code=code)


def test_predict_does_not_guess_against_the_decimal_mark_of_the_fit(mqsrun):
    fit_on(mqsrun, "pay;class\n" + "1,000.5;low\n4,000.5;high\n" * 3)
    assert predictions(predict_on(mqsrun, "id;pay\na;4,500\n")) == ["high"]
    assert predictions(predict_on(mqsrun, "id;pay\na;4,500\n", "--decimal", ",")) == ["low"]
    assert predictions(predict_on(mqsrun, "id;pay\na;4500,5\n")) == ["high"]
    assert predictions(predict_on(mqsrun, "id,pay\na,4.500\n")) == ["low"]


def test_predict_reads_a_single_column_with_decimal_commas(mqsrun):
    fit_on(mqsrun, "deg;class\n" + "13,1;low\n13,7;high\n" * 3)
    assert predictions(predict_on(mqsrun, "deg\n13,2\n13,6\n")) == ["low", "high"]


@pytest.mark.parametrize(("other", "scored"), [("EU", "1 of 1"), ("NA", "2 of 2")])
def test_na_is_a_class_in_new_rows_only_if_it_was_one_in_the_fit(mqsrun, other, scored):
    fit_on(mqsrun, "x,class\n" + f"a,AS\nb,{other}\n" * 3)
    assert f"({scored} rows)" in predict_on(mqsrun, "x,class\na,AS\nb,NA\n").stderr


@pytest.mark.parametrize(
    ("classes", "hint"),
    [
        (("poor", "rich"), "has 'poor' and 'rich'"),
        ("01", "has '0' and '1'"),
    ],
)
def test_there_is_no_accuracy_if_the_model_knows_no_class(mqsrun, classes, hint):
    fit_on(mqsrun, "age,income\n" + "20, low\n50, high\n" * 3)
    result = predict_on(mqsrun, "age,income\n22, {}\n55, {}\n".format(*classes))
    assert predictions(result) == ["low", "high"]
    assert hint in result.stderr
    assert "Accuracy:" not in result.stderr
    assert hint in mqsrun("show", "m.json", "--data", "new.csv", code=2).stderr


def test_set_takes_class_weights(mqsrun):
    fit_on(mqsrun, "x,class\n" + "a,no\n" * 3 + "a,yes\nb,no\n", "--set", "class_weight={yes: 4}")
    assert predictions(predict_on(mqsrun, "x\na\nb\n")) == ["yes", "no"]
    assert "-> yes (4 rows, 3 wrong)" in mqsrun("show", "m.json").stdout


def test_predict_keeps_a_catalogued_sets_markers(mqsrun):
    fitted = json.loads(mqsrun("fit", "hv84", "--method", "id3", "--out", "m", "--json").stdout)
    assert f"Accuracy: {fitted['train_accuracy']:.4f}" in mqsrun("predict", "m", "hv84").stderr


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_predict_reads_a_pipe(mqsrun):
    fit_on(mqsrun, "x,class\n" + "a,no\nb,yes\n" * 3)
    source, sink = os.pipe()
    os.write(sink, b"x,class\nb,yes\n")
    os.close(sink)
    assert "(1 of 1 rows)" in mqsrun("predict", "m.json", f"/dev/fd/{source}").stderr
    os.close(source)


def test_predict_guards_formulas_but_not_signed_amounts(mqsrun):
    fit_on(mqsrun, "x,class\n" + "a,-ve\nb,+ve\n" * 3)
    new = "x,change,cost\nb,-5%,-$3\n"
    assert predict_on(mqsrun, new).stdout.endswith("\nb,-5%,-$3,'+ve\n")
    assert predictions(predict_on(mqsrun, new, "--verbatim")) == ["+ve"]


@pytest.mark.parametrize("again", [[], ["--rename", "x", "1", "2"]])
def test_predict_renames_as_the_fit_did_and_only_once(mqsrun, again):
    swap = "--rename", "X", "1", "2", "--rename", "X", "2", "1"
    others = "--rename", "class", "N", "no", "--rename", "unused", "u", "v"
    fit_on(mqsrun, "x,unused,class\n" + "1,u,N\n2,u,yes\n" * 3, *swap, *others)
    result = predict_on(mqsrun, "x,class\n1,N\n2,yes\n", *again)
    assert predictions(result) == ["no", "yes"]
    assert "(2 of 2 rows)" in result.stderr
    assert result.stdout.splitlines()[1] == ("2,N,no" if again else "1,N,no")


def test_predict_adds_the_probability_of_each_class(mqsrun):
    fit_on(mqsrun, "x,class\n" + "a,yes\n" + "a,no\n" * 3 + "b,yes\n" * 2)
    lines = predict_on(mqsrun, "x,probability_no\na,1\nb,2\n", "--probabilities").stdout
    assert lines.splitlines() == [
        "x,former probability_no,prediction,probability_no,probability_yes",
        "a,1,no,0.75,0.25",
        "b,2,yes,0.0,1.0",
    ]


def test_predict_explains_each_row_by_its_printed_rule(mqsrun):
    Path("t.csv").write_text("x,n,class\n" + "a,1,low\na,2,high\nb,1,none\nb,2,none\n" * 3)
    mqsrun("fit", "t.csv", "--method", "c45", "--out", "m.json")
    result = predict_on(mqsrun, "x,n\na,1\na,2\nb,?\na,?\nc,1\n", "--explain")
    rules = [row["rule"] for row in csv.DictReader(result.stdout.splitlines())]
    assert sorted(rules) == sorted(
        mqsrun("show", "m.json", "--format", "rules").stdout.splitlines()
    )
    assert [rule.partition(" then ")[0] for rule in rules] == [
        "if x = a and n <= 1",
        "if x = a and n > 1",
        "if x = b",
        "if x = a and n is missing",
        "if x not in {a, b}",
    ]


@pytest.mark.slow
def test_a_risk_tree_that_always_predicts_one_class_shows_the_way_to_its_risks(mqsrun):
    Path("t.csv").write_text("x,y\n" + "a,0\n" * 99 + "a,1\n" + "b,0\n" * 70 + "b,1\n" * 30)
    options = "--method", "mqs-plus", "--set", "objective=probability", "--out", "m.json"
    assert "predicts '0' for every row" in mqsrun("fit", "t.csv", *options).stderr
    assert "--probability-of" in mqsrun("show", "m.json", "--format", "sql").stderr
    assert "--probabilities" in mqsrun("predict", "m.json", "t.csv").stderr

    own = [line.split() for line in mqsrun("show", "m.json").stdout.splitlines()[-2:]]
    assert own[0][1:] == ["100", "30", "0.3000", "0.9677"]
    assert own[1][1:] == ["200", "31", "0.1550", "1.0000"]
    predicted = mqsrun("predict", "m.json", "t.csv", "--probabilities").stdout.splitlines()
    risks = [float(row["probability_1"]) for row in csv.DictReader(predicted)]
    assert [sum(risk >= float(line[0]) for risk in risks) for line in own] == [100, 200]
    Path("new.csv").write_text("x,y\na,1\nb,1\nb,0\nb,?\n")
    new = mqsrun("show", "m.json", "--data", "new.csv").stdout.splitlines()[-2:]
    assert [line.split()[1:3] for line in new] == [["2", "1"], ["3", "2"]]
