"""A study of many small fits, beside the loop that it replaces and beside a larger one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import Figure, Program, Usage, compared
from mqsrun import load_dataset

CONFIG = Path(__file__).with_name("loop.yaml")


def figures(program: Program) -> Iterator[Figure]:
    config = yaml.safe_load(CONFIG.read_text("utf-8"))
    tables = [_write_one_hot(name, program.folder) for name in config["datasets"]]
    script = CONFIG.with_name("joblib_loop.py")
    tuned, loop = (
        program.run(script, kind, config["seeds"], *tables) for kind in ("tuned", "plain")
    )
    first = _study(program, "study")
    yield compared("3,000 runs, with the report", first, loop)
    yield compared("The same again, with nothing to do", _study(program, "study"), loop)
    yield compared("`mqsrun report`", program.command("report", "study"), loop)
    yield compared("The 3,000 runs, beside a tuned loop", first, tuned)


def scale(program: Program) -> Iterator[Figure]:
    program = program._replace(sums_memory=True)
    small, large = _study(program, "small"), _study(program, "large", "--seeds", "100")
    ratio = f"{large.seconds / small.seconds:.1f}"
    yield Figure("30,000 runs, with the report", str(large), str(small), ratio)


def _study(program: Program, out: str, *options: str) -> Usage:
    return program.command("experiment", CONFIG, "--out", out, "--jobs", 2, "--strict", *options)


def _write_one_hot(name: str, folder: Path) -> Path:
    dataset, path = load_dataset(name), folder / f"{name}.npz"
    X = pd.get_dummies(dataset.X.fillna(dataset.X.median(numeric_only=True)))
    np.savez(path, X=X.to_numpy(float), y=pd.factorize(dataset.y)[0])
    return path
