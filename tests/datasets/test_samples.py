"""Small stand-ins for files that people really keep, through `mqsrun fit`."""

import json
import warnings
from pathlib import Path

import pytest
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.datasets.load import load_dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.errors import InputError

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*args):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)

    return run


@pytest.fixture
def fit(run):
    def fit(call):
        name, *flags = call.split()
        return run("fit", SAMPLES / name, *flags, "--method", "c45", "--out", "m.json", "--json")

    return fit


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("quoted-question-mark.arff", ["0 missing cells"]),
        ("no-space.arff", ["6 rows"]),
        ("trailing-comma.arff", ["6 rows"]),
        ("tabs.arff", ["6 rows"]),
        ("late-comment.arff", ["2 rows"]),
        ("escaped-name.arff", ["1 nominal: it's\n"]),
        ("keel.dat", ["9 rows", "3 numeric"]),
        ("orange.tab", ["10 rows", "2 classes"]),
        ("packed.tsv.gz", ["packed: 6 rows, 1 attribute"]),
        ("quoted-lines.csv", ["2 rows, 1 attribute", "1 left out as an ID: id"]),
        ("class-first.txt --separator space --no-header --target column1", ["5 attributes"]),
        ("r-write-csv.csv", ["11 rows", "2 classes", "2 missing cells", "`--value`"]),
        ("r-write-table.tsv", ["2 classes"]),
        ("r-write-csv.csv --missing NA", ["11 rows", "2 classes", "2 missing cells"]),
        ("empty-cell.arff", ["10 rows", "5 missing cells"]),
        ("per-cent.arff", ["10 rows", "0 missing cells"]),
        ("not-orange.tab", ["2 attributes", "1 nominal: m#x", "`--format orange`"]),
        ("not-orange.tab --format orange", ["1 left out by its source: x"]),
        ("error-cell.xlsx", ["2 missing cells"]),
        ("note-above.csv --target left --header-row 3", ["4 rows, 3 attributes"]),
        ("note-above.csv --header-row 3 --rename left no stay", ["stay (2)"]),
        ("polish.csv", ["encoding cp1252"]),
        ("polish.csv --encoding cp1250", ["encoding cp1250"]),
    ],
)
def test_read(fit, call, said):
    result = fit(call)
    assert (result.exit_code, [words for words in said if words not in result.stderr]) == (0, [])


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("row-weight.arff", ["line 6: row weights"]),
        ("class-first.txt", ["`--separator space`", "`--no-header`", "`--target column1`"]),
        ("note-above.csv", ["`--header-row 3`"]),
        ("pipe-comment.data --no-header", ["20 classes in 20 rows", "'negative.|1000'"]),
        ("note-above.csv --target left", ["`--header-row 3`"]),
        ("sparse.svm", ["LIBSVM"]),
        ("pair.names", ["C4.5's names file"]),
        ("polish.csv --encoding polish", ["unknown encoding 'polish'"]),
    ],
)
def test_refused(fit, call, said):
    result = fit(call)
    assert (result.exit_code, [words for words in said if words not in result.stderr]) == (2, [])


def test_a_quoted_question_mark_is_a_value(fit, run):
    facts = json.loads(fit("quoted-question-mark.arff").stdout)
    assert (facts["nodes"], facts["train_accuracy"]) == (3, 1)
    assert "(12 of 12" in run("predict", "m.json", SAMPLES / "quoted-question-mark.arff").stderr


def test_declared_levels_and_their_order_reach_the_learner(fit, run):
    assert json.loads(fit("declared-levels.arff").stdout)["nodes"] == 5
    assert run("predict", "m.json", SAMPLES / "declared-levels.arff").stdout.endswith("r,no,yes\n")


def test_a_named_encoding_gives_the_letters():
    assert (
        load_dataset(SAMPLES / "polish.csv", ReadOptions(encoding="cp1250")).X.iat[0, 0] == "Łódź"
    )


def test_advice_names_keys_outside_a_command(fit):
    fit("class-first.txt")
    with pytest.raises(InputError, match=r"`separator: space`.*`header: false`"):
        load_dataset(SAMPLES / "class-first.txt")


def test_show_keeps_its_own_format(fit, run):
    fit("tabs.arff")
    Path("new.txt").write_bytes((SAMPLES / "tabs.arff").read_bytes())
    assert "use `--data-format arff`" in run("show", "m.json", "--data", "new.txt").stderr
    shown = run("show", "m.json", "--format", "text", "--data", "new.txt", "--data-format", "arff")
    assert "Accuracy on new.txt" in shown.stdout
