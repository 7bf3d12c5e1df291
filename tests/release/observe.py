"""What a user's program can see of the installed mqsrun, as plain JSON values.

`record.py` saves these for a release, and the tests compare today's with them. So this file uses
the public interface alone.
"""

import csv
import inspect
import io
import json
from pathlib import Path

from click.testing import CliRunner

import mqsrun
from mqsrun.cli import main

INPUTS = Path(__file__).parent / "inputs"
METHODS = ["mqs", "mqs-plus", "c45", "cart", "evo-tree", "acdt", "id3", "chaid"]
SMALL_PAPER = ["paper", "--datasets", "zoo,monk1,lymp", "--seeds", "2", "--jobs", "1"]


def run(*args):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def shown(default):
    return "a function" if inspect.isfunction(default) else repr(default)


def arguments(name):
    """The arguments of an exported name: each one's default, and its place if it has one."""
    exported = getattr(mqsrun, name)
    if isinstance(exported, type) and issubclass(exported, Exception):
        return {base.__name__: {} for base in exported.__mro__}
    return {
        argument.name: {
            "default": "required"
            if argument.default is argument.empty
            else shown(argument.default),
            **({} if argument.kind is argument.KEYWORD_ONLY else {"position": position}),
        }
        for position, argument in enumerate(inspect.signature(exported).parameters.values())
    }


def flags(command):
    return {
        flag: {
            "takes_value": not option.is_flag,
            "repeatable": option.multiple,
            "choices": {str(choice): {} for choice in getattr(option.type, "choices", ())},
        }
        for option in main.commands[command].params
        if option.param_type_name == "option"
        for flag in option.opts + option.secondary_opts
    }


def attributes():
    """The documented attributes that the results of the exported functions have."""
    monk = mqsrun.load_dataset("monk1")
    found = mqsrun.minimum_query_set(monk.X, monk.y, solver="bitset", count=True)
    model = mqsrun.C45Classifier().fit(monk.X, monk.y)
    return {
        "dataset": [monk.name, monk.digest, list(monk.X.shape)],
        "query set": [len(found.queries), found.optimal, found.lower_bound, found.stopped_by],
        "queries": found.describe(),
        "all sets": [found.optima, len(found.all_sets), found.all_counted],
        "overruled rows": found.overruled_rows,
        "timed": bool(found.seconds > 0),
        "tree": [model.tree_.n_nodes, model.tree_.n_leaves, model.tree_.height],
        "classes": model.classes_.tolist(),
        "features": [model.n_features_in_, model.feature_names_in_.tolist()],
        "importances": model.feature_importances_.round(6).tolist(),
    }


def json_keys(*args):
    def keys(value):
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return keys(value[0])
        return {key: keys(item) for key, item in value.items()} if isinstance(value, dict) else {}

    return keys(json.loads(run(*args, "--json")))


def fit(method, out):
    options = ["--drop", "id", "--ordered", "size=small,medium,large", "--method", method]
    return json_keys("fit", "things.csv", *options, "--out", out)


def files(folder):
    """The files that were written, with the columns of those that are tables."""
    return {
        path.relative_to(folder).as_posix(): (
            {column: {} for column in rows(path.read_text("utf-8"))[0]}
            if path.suffix == ".csv"
            else {}
        )
        for path in sorted(Path(folder).rglob("*"))
        if path.is_file() and not path.name.startswith(".")
    }


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def runs(folder):
    return {
        f"{row['dataset']} {row['method']} {row['seed']}": row
        for row in rows(Path(folder, "runs.csv").read_text("utf-8"))
    }


def rules(*source):
    return run("show", *source, "--format", "rules").splitlines()


def stored_rules(folder, method):
    return rules(folder, "--dataset", "things", "--method", method, "--seed", 1)


def predictions(model):
    return " ".join(row["prediction"] for row in rows(run("predict", model, "things.csv")))


def tables(folder):
    """The cells of a report's tables."""
    paths = sorted(Path(folder, "tables").glob("*.csv"))
    return {path.name: rows(path.read_text("utf-8")) for path in paths}


def probabilities(model, table, *options):
    return rows(run("predict", model, table, "--probabilities", *options))


def best_profiles(profiles, samples, *options):
    found = rows(run("identify", profiles, samples, *options))
    return [[row[key] for key in ("sample", "best", "mismatches", "compared")] for row in found]
