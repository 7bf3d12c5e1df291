"""Other readings of ACDT against the paper's accuracies, in search of the gap on monk1.

Run `mqsrun fetch`, then `python -m benchmarks.acdt_readings`. It takes minutes.
"""

from collections.abc import Iterator
from unittest.mock import patch

import numba
import pandas as pd
from numba.extending import register_jitable
from tabulate import tabulate

from benchmarks.published import mean_scores
from mqsrun import ACDTClassifier
from mqsrun.learners import acdt, acdt_kernel
from mqsrun.replication.published import tables_2_and_3

TOLERANCE = 0.05


@register_jitable
def _never(node, left, right, n_tune):
    return False


def readings() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Ours", mean_scores(ACDTClassifier())
    yield "Greediness 0.1", mean_scores(ACDTClassifier(greediness=0.1))
    yield "250 generations", mean_scores(ACDTClassifier(generations=250))
    yield "No pheromone", mean_scores(ACDTClassifier(pheromone_exponent=0))
    uncached = numba.njit(error_model="numpy")(acdt_kernel.send_ants.py_func)
    with (
        patch.object(acdt_kernel, "_is_pruned", _never),
        patch.object(acdt, "send_ants", uncached),
    ):
        yield "No pruning", mean_scores(ACDTClassifier())


def main() -> None:
    printed = tables_2_and_3()["acdt"].unstack()
    lines = [("Printed", printed.loc["monk1", "accuracy"], None, None, printed["size"].mean())]
    for name, ours in readings():
        gaps = (ours["accuracy"] - printed["accuracy"]).abs()
        near, nodes = (gaps <= TOLERANCE).sum(), ours["nodes"].mean()
        lines.append((name, ours.loc["monk1", "accuracy"], near, gaps.mean(), nodes))
    header = ["Reading", "Accuracy on monk1", f"Sets within {TOLERANCE}", "Mean gap", "Mean nodes"]
    print(tabulate(lines, header, "github", ("", ".3f", "", ".3f", ".1f")))


if __name__ == "__main__":
    main()
