"""Pin the installed release: write a store, model files and its interface to `<version>/`.

Run it once for a release, with that release's Python and the downloads in place:

    RELEASE/bin/python tests/release/record.py
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import observe

import mqsrun
from mqsrun.cli import main


def record(pinned):
    observe.run("experiment", "study.yaml", "--out", "study", "--jobs", 1)
    observe.run("experiment", *observe.SMALL_PAPER, "--out", "paper", "--strict")
    models = {method: pinned / f"{method}.json" for method in observe.METHODS}
    seen = {
        "arguments": {name: observe.arguments(name) for name in mqsrun.__all__},
        "attributes": observe.attributes(),
        "flags": {command: observe.flags(command) for command in main.commands},
        "queries keys": observe.json_keys("queries", "monk1", "--solver", "bitset", "--all"),
        "compare keys": observe.json_keys("compare", "scores.csv", "--out", "compared"),
        "fit keys": {method: observe.fit(method, path) for method, path in models.items()},
        "compare files": observe.files("compared"),
        "study files": observe.files("study"),
        "paper files": observe.files("paper"),
        "runs": observe.runs("study"),
        "stored rules": {method: observe.stored_rules("study", method) for method in models},
        "model rules": {method: observe.rules(path) for method, path in models.items()},
        "predictions": {method: observe.predictions(path) for method, path in models.items()},
    }
    shutil.copy("study/runs.sqlite", pinned)
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in seen.items())
    (pinned / "seen.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    pinned = Path(__file__).resolve().parent / mqsrun.__version__
    pinned.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(observe.INPUTS, ".", dirs_exist_ok=True)
        record(pinned)
