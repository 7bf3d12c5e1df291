"""Write the manual's pictures of trees: `python scripts/draw_tree.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mqsrun import MQSPlusClassifier, load_dataset, load_model
from mqsrun.cli import main
from mqsrun.files import write_whole
from mqsrun.trees.drawing import svg
from mqsrun.trees.tree import Tree

IMAGES = Path(__file__).parents[1] / "docs/images"
# The command of docs/risk-tree.md.
FIT_RISKS = (
    "fit bcw --rename class 2 benign --rename class 4 malignant "
    "--method mqs-plus --set objective=probability --sizes 2,4,8"
)


def draw(tree: Tree, name: str) -> None:
    write_whole(IMAGES / name, "\n".join(svg(tree)) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = f"{folder}/risk.json"
        main([*FIT_RISKS.split(), "--out", path], standalone_mode=False)
        draw(load_model(path).tree_, "risk-tree.svg")
    car = load_dataset("car")
    model = MQSPlusClassifier(max_leaves=16, random_state=0).fit(car.X, car.y)
    draw(model.tree_, "car-16-leaves.svg")
    print(f"car: accuracy {model.score(car.X, car.y):.4f} on the rows that it learned from")
