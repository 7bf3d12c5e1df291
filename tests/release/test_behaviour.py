"""Each input that the latest release took gives the result that it gave, unless that was wrong."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tests.release import behaviour

RESULTS = json.loads((Path(__file__).parent / "0.3.0/behaviour.json").read_text())
CASES = behaviour.cases()

# The results that have changed on purpose, each with the reason.
CHANGED = {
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
