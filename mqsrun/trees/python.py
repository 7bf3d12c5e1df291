"""A tree as Python source with no imports. Its nodes are data, so that any depth compiles."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from mqsrun.trees.questions import UNDECIDED, YES
from mqsrun.trees.recipes import NO_DAYS, TO_SINGLE, Label, recipe, route
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.tree import Tree

_FUNCTIONS = f'''

def predict(row):
    """The class of a row, which is a dict by column name. A cell is text, or has its own type."""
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
        name = node.get("column")
        following = None if name is None else _following(node, _read(name, row[name]))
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
    if cell is None:
        return node["missing"]
    if "at_most" in node:
        return node["then"] if cell <= node["at_most"] else node["else"]
    return node["values"].get(cell, node["else"])


def _read(name, cell):
    """A category's name, a number, or a date or time in ISO 8601. None if the cell is missing."""
    how, is_text, text = COLUMNS[name], isinstance(cell, str), str(cell)
    if not is_text:
        if text in ("None", "nan", "NaN", "NaT", "<NA>"):
            return None
        if how["needs_text"]:
            raise ValueError(f"{{name}}: {{cell!r}} must be text, as the training file has it")
        if hasattr(cell, "date") and cell.utcoffset():
            text = str(cell.replace(tzinfo=None) - cell.utcoffset())
        text = text.removesuffix(".0").removeprefix("0 days ")
    text = text.strip() if how["trims"] else text
    if text in how["exact"]:
        return how["exact"][text]
    if how["kind"] == "category":
        if text.lower() in how["lowered"] or _replaced(text, how).lower() not in how["near"]:
            return how["lowered"].get(text.lower(), text)
    elif how["numbers"]:
        is_number = isinstance(cell, (int, float))
        if is_number or _replaced(text, how) in how["numbers"]:
            number = float(cell if is_number else _replaced(text, how, "plain"))
            if abs(number) < float("inf"):
                return None if number in how["gaps"] else _rounded(number, how["kind"])
    elif layout := how["layouts"].get(_replaced(text, how)):
        text = "".join(p if isinstance(p, str) else text[p[0] :][: p[1]] for p in layout)
        if _exists(text, how["ranges"]):
            return text
    raise ValueError(f"{{name}}: the tree cannot read {{cell!r}}")


def _replaced(text, how, step="outline"):
    for old, new in how[step]:
        text = text.replace(old, new)
    return text


def _rounded(number, kind):
    return number * {TO_SINGLE} - (number * {TO_SINGLE} - number) if kind == "float32" else number


def _exists(moment, ranges):
    if moment[5:10] == "02-29" and int(moment[:4]) % (400 if moment[2:4] == "00" else 4):
        return False
    is_in_range = all(low <= moment[at : at + 2] <= high for at, low, high in ranges)
    return is_in_range and moment[5:10] not in {NO_DAYS!r}'''


def python(tree: Tree, labels: Sequence[Label] | None = None) -> Iterator[str]:
    """`labels` are returned in place of the tree's `classes`."""
    yield '"""A decision tree from mqsrun. Call predict(row) or predict_proba(row)."""'
    yield ""
    yield f"CLASSES = {list(labels or tree.classes)!r}"
    yield "COLUMNS = {"
    for index in tree.columns_used:
        column, how = tree.schema[index], asdict(recipe(tree, index))
        how["needs_text"] &= column.reading is not None  # it learned from a DataFrame's own cells
        yield f"    {column.name!r}: {how!r},"
    yield "}"
    yield "NODES = {"
    for node in range(tree.n_nodes):
        yield f"    {node}: {_node(tree, node)!r},"
    yield "}"
    yield from _FUNCTIONS.splitlines()


def _node(tree: Tree, node: int) -> dict[str, Any]:
    # What a row gets at a leaf, or where it fits no branch.
    ending: dict[str, Any] = {"probabilities": tree.probabilities[node].tolist()}
    if (shares := tree.spread_shares(node)) is not None:
        ending = {"shares": dict(zip(tree.children[node], shares.tolist(), strict=True))}
    if (question := tree.questions[node]) is None:
        return ending
    column = tree.schema[question.column]
    missing, other, listed, at_most = route(question, column)
    child = {UNDECIDED: None, **dict(enumerate(tree.children[node]))}
    entry: dict[str, Any] = {"column": column.name}
    if at_most is None:
        entry["values"] = {value: child[branch] for value, branch in listed.items()}
    else:
        entry |= {"at_most": at_most, "then": child[YES]}
    entry |= {"else": child[other], "missing": child[missing]}
    return entry | ending if UNDECIDED in (missing, other, *listed.values()) else entry
