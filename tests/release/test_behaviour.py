"""Each input that the latest release took gives the result that it gave, unless that was wrong."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.release import behaviour

RESULTS = json.loads((Path(__file__).parent / "0.3.0/behaviour.json").read_text())
CASES = behaviour.cases()

# One table in many forms. It has NA among words.
FORMS = [
    f"read tables/{name}"
    for name in (
        *("clean.csv", "byte-order-mark.csv", "empty-rows.csv", "excel-europe.csv", "pipes.txt"),
        *("excel-unicode.txt", "sheet.xlsx", "spaces.csv", "title.csv", "trailing-separator.csv"),
    )
]

# The results that have changed on purpose, each with the reason.
CHANGED = {
    **dict.fromkeys(FORMS, "NA among words is missing"),
    "read tables/r-write-csv.csv": "the same, also as a class; and the rows' numbers are left out",
    "read tables/quoted-lines.csv": "the ID is left out",
    "read tables/note-above.csv": "it stops, where it took a note for the header",
    "read tables/pipe-comment.data": "it stops, as its first row is no header",
    "fit --method mqs": "it takes the most informative minimum set",
    "fit --method mqs --set solver=bitset --set prune=reduced-error": "the same, with pruning",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return shutil.copytree(behaviour.INPUTS, tmp_path_factory.mktemp("behaviour") / "inputs")


@pytest.mark.parametrize("case", RESULTS)
def test_right_results_stay_and_wrong_ones_are_gone(case, inputs):
    with chdir(inputs):
        try:
            now = CASES[case]()
        except behaviour.Refused as refusal:
            now = f"refused: {refusal}"
    assert (now == RESULTS[case]) == (case not in CHANGED), CHANGED.get(case, now)


@pytest.mark.parametrize("case", FORMS)
def test_nothing_but_na_has_changed_in_a_plain_table(case, inputs):
    with chdir(inputs):
        assert CASES[case]() == json.loads(json.dumps(RESULTS[case]).replace('"NA"', "null"))
