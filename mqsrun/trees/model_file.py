"""Trees as plain JSON in the user's own names and values, and back."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, Question
from mqsrun.trees.schema import Schema
from mqsrun.trees.tree import Node, Tree

Json = dict[str, Any]

_BRANCH_NAMES = {YES: "yes", NO: "no", UNDECIDED: "undecided"}
_BRANCHES = {name: branch for branch, name in _BRANCH_NAMES.items()}
_SCHEMA: TypeAdapter[Schema] = TypeAdapter(Schema)
_CLASSES: TypeAdapter[tuple[str, ...]] = TypeAdapter(tuple[str, ...])


def tree_to_json(tree: Tree) -> Json:
    nodes = []
    for node, question in enumerate(tree.questions):
        counts = [int(n) if n.is_integer() else n for n in tree.counts[node].tolist()]
        entry: Json = {"class": tree.classes[tree.labels[node]], "counts": counts}
        if question is not None:
            entry["question"] = question_to_json(question, tree.schema)
            entry["children"] = list(tree.children[node])
        nodes.append(entry)
    return {
        "columns": [asdict(column) | {"values": list(column.values)} for column in tree.schema],
        "classes": list(tree.classes),
        "spreads": tree.spreads,
        "nodes": nodes,
    }


def tree_from_json(document: Json) -> Tree:
    """Raises ValueError, LookupError or TypeError unless the document is one whole tree."""
    schema = _SCHEMA.validate_python(document["columns"])
    classes = _CLASSES.validate_python(document["classes"])
    unvisited = dict(enumerate(document["nodes"]))

    def expand(index: int) -> tuple[Node, Sequence[int]]:
        if index not in unvisited:
            raise ValueError(f"node {index} is missing or has two parents")
        entry = unvisited.pop(index)
        counts = np.array(entry["counts"], dtype=float)
        if counts.shape != (len(classes),) or not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError(f"node {index} needs a count for each class")
        question = question_from_json(entry["question"], schema) if "question" in entry else None
        children = entry.get("children", [])
        if len(children) != (question.n_branches if question else 0):
            raise ValueError(f"node {index} needs a child for each branch")
        return Node(counts, question, classes.index(entry["class"])), children

    tree = Tree.build(schema, classes, 0, expand, bool(document["spreads"]))
    if unvisited:
        raise ValueError(f"node {min(unvisited)} has no parent")
    return tree


def question_to_json(question: Question, schema: Schema) -> Json:
    column = schema[question.column]
    match question:
        case Equals(value=value):
            return {"column": column.name, "equals": column.decode(value)}
        case AtMost(value=value, missing=branch):
            limit = column.decode(value)
            return {"column": column.name, "at_most": limit, "missing": _BRANCH_NAMES[branch]}
        case Multiway(groups=groups):
            values = [[column.decode(code) for code in group] for group in groups]
            return {"column": column.name, "one_of": values}


def question_from_json(document: Json, schema: Schema) -> Question:
    index = [column.name for column in schema].index(document["column"])
    column = schema[index]

    def code(value: Any) -> float | None:
        return None if value is None else column.code_of(value)

    if "equals" in document:
        return Equals(index, code(document["equals"]))
    if "at_most" in document:
        return AtMost(index, column.code_of(document["at_most"]), _BRANCHES[document["missing"]])
    return Multiway(index, tuple(tuple(map(code, group)) for group in document["one_of"]))
