"""A tree as Python source with no imports. Its nodes are data, so that any depth compiles."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from mqsrun.schema.number import CURRENCIES
from mqsrun.trees.privacy import published
from mqsrun.trees.questions import UNDECIDED, YES, Question
from mqsrun.trees.recipes import ISO_SECONDS, TO_SINGLE, UTC, recipe
from mqsrun.trees.routes import Label, route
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
    if not is_text and text in ("None", "nan", "NaN", "NaT", "<NA>"):
        return None
    if not is_text and "needs_text" in how:
        raise ValueError(f"{{name}}: {{cell!r}} must be text, as the training file has it")
    if not is_text and text.endswith(".0"):
        text = text[:-2]
    text = text if "keeps_spaces" in how else text.strip()
    if text in how["exact"]:
        return how["exact"][text]
    try:
        if how["kind"] == "category":
            return _category(how, text)
        if how["kind"] in ("float64", "float32"):
            return _number(how, _plain(how, text) if is_text else repr(float(cell)))
        if hasattr(cell, "date") and cell.utcoffset():
            text = str(cell.replace(tzinfo=None) - cell.utcoffset())
        return _moment(how, text.removeprefix("0 days "))
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{{name}}: the tree cannot read {{cell!r}}") from None


def _category(how, text):
    if text.lower() in how.get("lowered", ()):
        return how["lowered"][text.lower()]
    if text.translate(str.maketrans(how.get("squeezed", {{}}))).lower() in how.get("near", ()):
        raise ValueError(text)
    return text


def _plain(how, text):
    """A number as Python writes it. Its unit and its marks must stand in their usual places."""
    unit, thousands = how.get("unit", ""), how.get("thousands", "")
    sign, text = (text[0], text[1:]) if text[0] in "+-" else ("", text)
    amount = text.removesuffix(unit).rstrip()
    if amount == text and unit in {CURRENCIES!r}:
        amount = text.removeprefix(unit).lstrip()
    whole, mark, fraction = amount.partition("," if "decimal_comma" in how else ".")
    first, *groups = whole.translate(dict.fromkeys(map(ord, thousands), "_")).split("_")
    is_grouped = first[:1] > "0" and len(first) <= 3 and set(map(len, groups)) == {{3}}
    is_doubtful = first[-4:-3] == "." and len(first) <= 7  # 1.234, among decimal commas
    lacks_unit = unit == "%" and amount == text
    if "_" in amount or is_doubtful or lacks_unit or (groups and not is_grouped):
        raise ValueError(text)
    return "".join([sign, first, *groups, mark and ".", fraction, "e-2" * (unit == "%")])


def _number(how, text):
    number = float(text)
    if number - number != 0:
        raise ValueError(text)
    if number in how.get("gaps", ()):
        return None
    if how["kind"] == "float32":
        number = number * {TO_SINGLE} - (number * {TO_SINGLE} - number)
    return number


def _moment(how, text):
    shape = "".join("#" if char.isdigit() else char for char in text).replace("T", " ")
    if how["kind"] != "time" and shape.startswith({ISO_SECONDS!r}):
        if text[19:].lstrip(".0123456789") in {UTC!r}:
            return text[:10] if how["kind"] == "date" else f"{{text[:10]}} {{text[11:19]}}"
    text = how["layouts"][shape].format(*text)
    if how["kind"] != "time" and not ("01" <= text[5:7] <= "12" and "01" <= text[8:10] <= "31"):
        raise ValueError(text)
    return text'''


def python(tree: Tree, labels: Sequence[Label] | None = None) -> Iterator[str]:
    """`labels` are returned in place of the tree's `classes`."""
    yield '"""A decision tree from mqsrun. Call predict(row) or predict_proba(row)."""'
    yield ""
    yield f"CLASSES = {list(labels or tree.classes)!r}"
    yield "COLUMNS = {"
    for index in tree.columns_used:
        yield f"    {tree.schema[index].name!r}: {_how_to_read(tree, index)!r},"
    yield "}"
    yield "NODES = {"
    for node, question in enumerate(tree.questions):
        entry = _ending(tree, node) if question is None else _asking(tree, node, question)
        yield f"    {node}: {entry!r},"
    yield "}"
    yield from _FUNCTIONS.splitlines()


def _how_to_read(tree: Tree, index: int) -> dict[str, Any]:
    """The steps of the column's recipe that do something."""
    column = tree.schema[index]
    steps = recipe(published(tree, index), column)
    how = asdict(steps) | {
        "kind": column.scale if column.kind == "numeric" else "category",
        # A DataFrame's own cells are the very ones that the tree learned from.
        "needs_text": steps.needs_text and column.reading is not None,
        "keeps_spaces": not steps.trims,
        "trims": None,
        "layouts": {
            shape: "".join(char if isinstance(char, str) else f"{{{char}}}" for char in layout)
            for shape, layout in steps.layouts.items()
        },
    }
    return {key: step for key, step in how.items() if step or key == "exact"}


def _asking(tree: Tree, node: int, question: Question) -> dict[str, Any]:
    column = tree.schema[question.column]
    missing, other, listed, at_most = route(question, column)
    child = {UNDECIDED: None, **dict(enumerate(tree.children[node]))}
    entry: dict[str, Any] = {"column": column.name}
    if at_most is None:
        entry["values"] = {value: child[branch] for value, branch in listed.items()}
    else:
        entry |= {"at_most": at_most, "then": child[YES]}
    entry |= {"else": child[other], "missing": child[missing]}
    return entry | (_ending(tree, node) if UNDECIDED in (missing, other, *listed.values()) else {})


def _ending(tree: Tree, node: int) -> dict[str, Any]:
    """What a row gets at a leaf, or where it fits no branch."""
    if (shares := tree.spread_shares(node)) is None:
        return {"probabilities": tree.probabilities[node].tolist()}
    return {"shares": dict(zip(tree.children[node], shares.tolist(), strict=True))}
