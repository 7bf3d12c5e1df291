"""Other readings of ACDT against the paper's tables: the evidence for the one in paper.yaml.

Run `mqsrun fetch`, then `python -m benchmarks.acdt_readings`.
"""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.published import mean_scores
from mqsrun import ACDTClassifier
from mqsrun.learners import acdt
from mqsrun.learners.acdt_kernel import NO_TEST
from mqsrun.replication.published import tables_2_and_3

SHOWN = (("monk1", "accuracy"), ("ttt", "nodes"), ("bcw", "nodes"))


def _every_test(nodes: np.ndarray) -> np.ndarray:
    return nodes[nodes["test"] != NO_TEST]


def readings() -> Iterator[tuple[str, pd.DataFrame]]:
    for generations in (40, 10):
        learner = ACDTClassifier(generations=generations)
        yield f"Root and left children, {generations} generations", mean_scores(learner)
        with patch.object(acdt, "_marked", _every_test):
            yield f"All nodes, {generations} generations", mean_scores(learner)


def main() -> None:
    printed = tables_2_and_3()["acdt"].unstack().rename(columns={"size": "nodes"})
    lines = [("As printed", *(printed.loc[cell] for cell in SHOWN), None, None)]
    for name, ours in readings():
        gaps = (ours - printed).abs().mean()
        lines.append((name, *(ours.loc[cell] for cell in SHOWN), gaps["accuracy"], gaps["nodes"]))
    header = [
        "Pheromone",
        *(f"{measure.capitalize()} on {dataset}" for dataset, measure in SHOWN),
        "Mean gap in accuracy",
        "Mean gap in nodes",
    ]
    print(tabulate(lines, header, "github", ("", ".3f", ".1f", ".1f", ".3f", ".1f")))


if __name__ == "__main__":
    main()
