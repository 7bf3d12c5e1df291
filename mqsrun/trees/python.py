"""A tree as Python source with no imports. Its nodes are data, so that any depth compiles."""

from collections.abc import Iterator, Sequence
from typing import Any

from mqsrun.trees.questions import UNDECIDED, YES, Question
from mqsrun.trees.routes import Label, route
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.tree import Tree

_FUNCTIONS = f'''

def predict(row):
    """The class of a row, which is a dict by column name. A missing cell is None or empty."""
    probabilities = predict_proba(row)
    enough = max(probabilities.values()) - {EPSILON}  # the first class wins a tie
    return next(label for label in CLASSES if probabilities[label] > enough)


def predict_proba(row):
    """A dict with the probability of each class."""
    total = dict.fromkeys(CLASSES, 0.0)
    pending = [(0, 1.0)]
    while pending:
        number, weight = pending.pop()
        node = NODES[number]
        following = _following(node, row[node["column"]]) if "column" in node else None
        if following is not None:
            pending.append((following, weight))
        elif "shares" in node:
            pending += [(child, share * weight) for child, share in node["shares"].items()]
        else:
            for label, probability in zip(CLASSES, node["probabilities"]):
                total[label] += weight * probability
    return total


def _following(node, cell):
    """The number of the next node, or None if the cell fits no branch."""
    if cell is None or cell != cell:
        return node["missing"]
    if "categories" in node:
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
            cell = int(cell)
        return node["categories"].get(str(cell), node["else"])
    if cell == "":
        return node["missing"]
    if "numbers" in node:
        return node["numbers"].get(float(cell), node["else"])
    return node["then"] if float(cell) <= node["at_most"] else node["else"]'''


def python(tree: Tree, labels: Sequence[Label] | None = None) -> Iterator[str]:
    """`labels` are returned in place of the tree's `classes`."""
    yield '"""A decision tree from mqsrun. Call predict(row) or predict_proba(row)."""'
    yield ""
    yield f"CLASSES = {list(labels or tree.classes)!r}"
    yield "NODES = {"
    for node, question in enumerate(tree.questions):
        entry = _ending(tree, node) if question is None else _asking(tree, node, question)
        yield f"    {node}: {entry!r},"
    yield "}"
    yield from _FUNCTIONS.splitlines()


def _asking(tree: Tree, node: int, question: Question) -> dict[str, Any]:
    column = tree.schema[question.column]
    missing, other, listed, at_most = route(question, column)
    child = {UNDECIDED: None, **dict(enumerate(tree.children[node]))}
    entry: dict[str, Any] = {"column": column.name}
    if at_most is None:
        kind = "numbers" if column.kind == "numeric" else "categories"
        entry[kind] = {value: child[branch] for value, branch in listed.items()}
    else:
        entry |= {"at_most": at_most, "then": child[YES]}
    entry |= {"else": child[other], "missing": child[missing]}
    return entry | (_ending(tree, node) if UNDECIDED in (missing, other, *listed.values()) else {})


def _ending(tree: Tree, node: int) -> dict[str, Any]:
    """What a row gets at a leaf, or where it fits no branch."""
    if (shares := tree.spread_shares(node)) is None:
        return {"probabilities": tree.probabilities[node].tolist()}
    return {"shares": dict(zip(tree.children[node], shares.tolist(), strict=True))}
