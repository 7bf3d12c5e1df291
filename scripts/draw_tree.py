"""Write the manual's pictures of trees: `python scripts/draw_tree.py`."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from mqsrun import MQSPlusClassifier, load_dataset, load_model
from mqsrun.files import write_whole
from mqsrun.trees.drawing import svg
from mqsrun.trees.tree import Tree

DOCS = Path(__file__).parents[1] / "docs"


def draw(tree: Tree, name: str) -> None:
    write_whole(DOCS / "images" / name, "\n".join(svg(tree)) + "\n")


if __name__ == "__main__":
    page = (DOCS / "risk-tree.md").read_text("utf-8")
    with TemporaryDirectory() as folder:
        for commands in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[
            :2
        ]:  # the table and the fit
            subprocess.run(["bash", "-e", "-c", commands], cwd=folder, check=True)
        draw(load_model(f"{folder}/churn.json").tree_, "risk-tree.svg")
    car = load_dataset("car")
    model = MQSPlusClassifier(max_leaves=16, random_state=0).fit(car.X, car.y)
    draw(model.tree_, "car-16-leaves.svg")
