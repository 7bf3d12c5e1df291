"""Each input that a release took gives the result that it gave, unless that result was wrong."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.release import behaviour

RESULTS = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("*/behaviour.json"))
}
CASES = behaviour.cases()

# What each release got wrong. The right results are in the tests of the readers and of `compare`.
WRONG = {
    "0.1.0": {
        "read tables/error-cell.xlsx": "#REF! was a category",
        "read tables/escaped-name.arff": "the backslash stayed in the name",
        "read tables/orange.tab": "the rows of types and flags were data",
        "read tables/pipe-comment.data": "the separator was the comment's bar",
        "read tables/quoted-lines.csv": "the separator was one inside quotes",
        "read tables/quoted-question-mark.arff": "a quoted ? was missing",
        "compare scores/framework.csv": "the score was the only method",
        "compare scores/methods-named-split-and-fold.csv": "two methods were left out",
        "compare scores/no-names.csv": "a method's scores were the names of the data sets",
        "compare scores/summary-rows.csv": "the rows of means were data sets",
    },
    "0.2.0": {
        "read tables/error-cell.xlsx": "#REF! was a category",
        "read tables/not-orange.tab": "a column and a row were left out",
        "compare scores/one-seed-each.csv": "the seed was a method",
        "compare scores/split-ratio.csv": "the split was a method",
    },
    "0.3.0": {},
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return shutil.copytree(behaviour.INPUTS, tmp_path_factory.mktemp("behaviour") / "inputs")


@pytest.mark.parametrize("case", sorted({case for taken in RESULTS.values() for case in taken}))
def test_right_results_stay_and_wrong_ones_are_gone(case, inputs):
    with chdir(inputs):
        try:
            now = CASES[case]()
        except behaviour.Refused as refusal:
            now = f"refused: {refusal}"
    for release, results in RESULTS.items():
        if case in WRONG[release]:
            assert now != results[case], f"as in {release}, where {WRONG[release][case]}"
        elif case in results:
            assert now == results[case], f"{release} gave another result"
