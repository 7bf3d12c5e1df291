"""The results that the installed mqsrun gives for a set of inputs, as plain JSON values.

`record.py` saves those of a release, and today's must equal them. An input that a release refused
is not pinned for it. So this file uses the public interface alone.
"""

import json
import warnings
from functools import partial
from pathlib import Path

from click.testing import CliRunner

import mqsrun
from mqsrun.cli import main

INPUTS = Path(__file__).parent / "inputs"
THINGS = "things.csv --drop id --ordered size=small,medium,large"
FITS = [
    "--method mqs",
    "--method mqs --set solver=bitset --set prune=reduced-error",
    "--method c45",
    "--method c45 --set nominal=true --set prune=pessimistic",
    "--method cart",
    "--method cart --set max_depth=3 --set min_samples_leaf=4",
    "--method cart --set cv=3",
    "--method evo-tree --set population=50",
    "--method id3",
    "--method chaid --set max_depth=2",
]
QUERIES = ["zoo", "monk1", "lymp --solver bitset", "hv84 --solver bitset", THINGS]
PANELS = [
    "zoo",
    "zoo --redundancy 2",
    "zoo --max-size 3",
    "zoo --require hair,fins",
    "zoo --check hair,legs,eggs",
    "lymp",
    "things.csv --drop id --min-difference 1",
]


class Refused(Exception):
    pass


def printed(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    if result.exit_code:
        raise Refused(result.output)
    return result.stdout


def chosen(command, keys):
    facts = json.loads(printed(f"{command} --json"))
    return {key: facts[key] for key in keys}


def table(path):
    """Every cell as it was read, with its column's name and type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = mqsrun.load_dataset(path)
    except mqsrun.InputError as error:
        raise Refused(error) from error
    return {
        "columns": dataset.X.columns.tolist(),
        "numeric": dataset.X.select_dtypes("number").columns.tolist(),
        "cells": json.loads(dataset.X.to_json(orient="values")),
        "classes": dataset.y.tolist(),
    }


def ranks(path):
    found = chosen(f"compare {path}", ["mean_ranks"])["mean_ranks"]
    return sorted([method, round(rank, 9)] for method, rank in found.items())


def fitted(options):
    size = chosen(f"fit {THINGS} {options} --out model.json", ["nodes", "height"])
    lines = printed("predict model.json things.csv").splitlines()[1:]
    return size | {"predictions": " ".join(line.rpartition(",")[2] for line in lines)}


def cases():
    """Each input's name, and a call that gives its result in a copy of the folder `inputs`."""
    tables = [f"tables/{path.name}" for path in sorted((INPUTS / "tables").iterdir())]
    scores = [f"scores/{path.name}" for path in sorted((INPUTS / "scores").iterdir())]
    query_keys = ["size", "optimal", "lower_bound"]
    panel_keys = ["size", "optimal", "lower_bound", "pairs", "unresolved", "inseparable"]
    return {
        **{f"read {path}": partial(table, path) for path in tables},
        **{f"compare {path}": partial(ranks, path) for path in scores},
        **{f"fit {options}": partial(fitted, options) for options in FITS},
        **{f"queries {on}": partial(chosen, f"queries {on}", query_keys) for on in QUERIES},
        **{f"panel {on}": partial(chosen, f"panel {on}", panel_keys) for on in PANELS},
    }
