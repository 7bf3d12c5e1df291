"""Write the README's picture of a tree: `python scripts/draw_tree.py`."""

from pathlib import Path

from mqsrun import MQSPlusClassifier, load_dataset
from mqsrun.files import write_whole
from mqsrun.trees.drawing import svg

PICTURE = Path(__file__).parents[1] / "docs/images/car-16-leaves.svg"

if __name__ == "__main__":
    car = load_dataset("car")
    model = MQSPlusClassifier(max_leaves=16, random_state=0).fit(car.X, car.y)
    write_whole(PICTURE, "\n".join(svg(model.tree_)) + "\n")
    print(f"{PICTURE}: accuracy {model.score(car.X, car.y):.4f} on the rows that it learned from")
