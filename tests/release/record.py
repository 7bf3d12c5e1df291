"""Pin the installed release: write a store, model files, its interface and results to `<version>/`.

Run it once for a release, with that release's Python and the downloads in place:

    RELEASE/bin/python tests/release/record.py

It never replaces a file. Only the latest release keeps its `behaviour.json`.
"""

import json
import shutil
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import behaviour
import observe

import mqsrun
from mqsrun.cli import main


def record_interface(pinned):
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
    write(pinned / "seen.json", seen)


def record_stored(pinned):
    """The files that only later releases can write, and what they give when they are opened."""
    risk = "--drop id --method mqs-plus --set objective=probability --set max_leaves=6"
    observe.run("fit", "things.csv", *risk.split(), "--out", pinned / "risk.json")
    stored = {"risk.json": observe.probabilities(pinned / "risk.json", "things.csv")}
    for ending, options in (("csv", ["--target", "variety", "--genotypes"]), ("vcf", [])):
        samples = f"varieties.{ending}"
        profiles, key = pinned / f"profiles-of-{ending}.csv", pinned / f"key-of-{ending}.json"
        observe.run(
            "panel", samples, *options, "--redundancy=3", "--profiles", profiles, "--key", key
        )
        stored[profiles.name] = observe.best_profiles(profiles, samples)
        stored[key.name] = [row["prediction"] for row in observe.probabilities(key, samples)]
    Path("reported").mkdir()
    shutil.copy(pinned / "runs.sqlite", "reported")
    observe.run("report", "reported")
    write(pinned / "stored.json", stored | {"tables": observe.tables("reported")})


def record_behaviour(pinned):
    results = {}
    for name, result in behaviour.cases().items():
        with suppress(behaviour.Refused):
            results[name] = result()
    write(pinned / "behaviour.json", results)


def write(path, facts):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in facts.items())
    path.write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    pinned = Path(__file__).resolve().parent / mqsrun.__version__
    pinned.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(observe.INPUTS, ".", dirs_exist_ok=True)
        if not (pinned / "seen.json").exists():
            record_interface(pinned)
        if not (pinned / "behaviour.json").exists():
            record_behaviour(pinned)
        if not (pinned / "stored.json").exists():
            record_stored(pinned)
