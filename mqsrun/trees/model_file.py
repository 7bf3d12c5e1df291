"""Trees as plain JSON in the user's own names and values, and back."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import Annotated, Any, assert_never

import numpy as np
from pydantic import BaseModel, Field, StrictBool, ValidationError

from mqsrun.errors import invalid, unknown
from mqsrun.trees.privacy import published
from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, OneOf, Question
from mqsrun.trees.schema import Column, Schema
from mqsrun.trees.tree import Node, Tree, majority

Json = dict[str, Any]

_BRANCH_NAMES = {YES: "yes", NO: "no", UNDECIDED: "undecided"}
_BRANCHES = {name: branch for branch, name in _BRANCH_NAMES.items()}


def tree_to_json(tree: Tree, all_values: bool = False) -> Json:
    """With only the columns that the tree asks about, and only the categories that it needs."""
    asked = {i: tree.schema[i] if all_values else published(tree, i) for i in tree.columns_used}
    nodes = []
    counts, labels = tree.counts.astype(int).astype(object), tree.labels.tolist()
    is_fraction = tree.counts % 1 > 0  # whole counts are written without ".0"
    counts[is_fraction] = tree.counts[is_fraction]
    for node, (question, row) in enumerate(zip(tree.questions, counts.tolist(), strict=True)):
        entry: Json = {"class": tree.classes[labels[node]], "counts": row}
        if tree.estimates is not None:
            entry["probabilities"] = tree.estimates[node].tolist()
        if question is not None:
            entry["question"] = written = question_to_json(question, tree.schema)
            entry["children"] = list(tree.children[node])
            if "in" in written:  # the others go where an unseen value goes
                written["in"] = [v for v in written["in"] if v in asked[question.column].values]
        nodes.append(entry)
    # Of a column whose name differs from an asked one only in case, the name stays too, as SQL
    # would confuse the two.
    names = {name.lower() for name in tree.names_used}
    columns = [
        _column_to_json(asked.get(index) or Column(column.name, "nominal"))
        for index, column in enumerate(tree.schema)
        if column.name.lower() in names
    ]
    optional = {
        "class_weight": tree.class_weight is not None and tree.class_weight.tolist(),
        "risk": tree.is_risk,
        "target": tree.target,
        "positive": tree.positive is not None and tree.classes[tree.positive],
    }
    head = {"columns": columns, "classes": list(tree.classes), "spreads": tree.spreads}
    return head | {key: value for key, value in optional.items() if value} | {"nodes": nodes}


def _column_to_json(column: Column) -> Json:
    entry = {field.name: getattr(column, field.name) for field in fields(column)}
    entry["reading"] = column.reading and column.reading.model_dump(mode="json")
    return {key: value for key, value in entry.items() if value or key == "name"}


class _TreeEntry(BaseModel):
    columns: Schema
    classes: tuple[str, ...] = Field(min_length=1)
    class_weight: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = None
    risk: StrictBool = False
    target: str | None = None
    positive: str | None = None
    spreads: StrictBool
    nodes: list[Json] = Field(min_length=1)


class _NodeEntry(BaseModel, strict=True):
    label: str = Field(alias="class")
    counts: list[Annotated[float, Field(ge=0, le=1e15)]]
    probabilities: list[Annotated[float, Field(ge=0, le=1)]] | None = None
    question: Json | None = None
    children: list[int] = []


def tree_from_json(document: Json) -> Tree:
    """Raises ValueError unless the document is one whole tree. `explain` words that error."""
    whole = _TreeEntry.model_validate(document)
    _refuse_repeats("class", whole.classes)
    _refuse_repeats("column", [column.name for column in whole.columns])
    for column in whole.columns:
        _refuse_repeats(f"column {column.name!r}: value", column.values)
        if column.reading and not column.suits(column.reading):
            raise ValueError(f"column {column.name!r} cannot be read as {column.reading.kind!r}")
    if whole.class_weight is not None and len(whole.class_weight) != len(whole.classes):
        raise ValueError("class_weight needs a weight for each class")
    unvisited = set(range(1, len(whole.nodes)))

    def expand(index: int) -> tuple[Node, Sequence[int]]:
        try:
            entry = _NodeEntry.model_validate(whole.nodes[index])
            for child in entry.children:
                if child not in unvisited:
                    raise ValueError(f"its child, node {child}, is missing or has two parents")
                unvisited.remove(child)
            return _node(entry, whole), entry.children
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            raise ValueError(f"node {index}: {explain(error)}") from error

    tree = Tree.build(whole.columns, whole.classes, 0, expand, whole.spreads)
    if unvisited:
        raise ValueError(f"node {min(unvisited)} has no parent")
    weights = None if whole.class_weight is None else np.array(whole.class_weight)
    positive = None if whole.positive is None else _index("class", whole.positive, whole.classes)
    return replace(
        tree, class_weight=weights, is_risk=whole.risk, target=whole.target, positive=positive
    )


def explain(error: Exception) -> str:
    """What is wrong with a document, in one line."""
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return invalid(error) if isinstance(error, ValidationError) else str(error)


def _node(entry: _NodeEntry, whole: _TreeEntry) -> Node:
    if len(entry.counts) != len(whole.classes):
        raise ValueError("it needs a count for each class")
    label = _index("class", entry.label, whole.classes)
    question = None if entry.question is None else question_from_json(entry.question, whole.columns)
    if len(entry.children) != (question.n_branches if question else 0):
        raise ValueError("it needs a child for each branch")
    if (entry.probabilities is None) != (whole.nodes[0].get("probabilities") is None):
        raise ValueError("either all nodes have probabilities, or none")
    shares = None if entry.probabilities is None else np.array(entry.probabilities)
    if shares is not None and (len(shares) != len(whole.classes) or abs(shares.sum() - 1) > 1e-4):
        raise ValueError("it needs a probability for each class, and they must add up to 1")
    if shares is not None and majority(shares) != label:
        raise ValueError(f"its class {entry.label!r} is not the most probable one")
    return Node(np.array(entry.counts), question, label, shares)


def _index(kind: str, name: str, known: Sequence[str]) -> int:
    if name not in known:
        raise ValueError(unknown(kind, str(name), known))
    return known.index(name)


def _refuse_repeats(kind: str, items: Iterable[object]) -> None:
    for item, times in Counter(items).items():
        if times > 1:
            raise ValueError(f"{kind} {item!r} is listed more than once")


def question_to_json(question: Question, schema: Schema) -> Json:
    column = schema[question.column]
    match question:
        case Equals(value=value):
            return {"column": column.name, "equals": column.decode(value)}
        case AtMost(value=value, missing=branch):
            limit = column.decode(value)
            return {"column": column.name, "at_most": limit, "missing": _BRANCH_NAMES[branch]}
        case OneOf(values=codes, missing=branch):
            chosen = [column.decode(code) for code in codes]
            return {"column": column.name, "in": chosen, "missing": _BRANCH_NAMES[branch]}
        case Multiway(groups=groups):
            values = [[column.decode(code) for code in group] for group in groups]
            return {"column": column.name, "one_of": values}
    assert_never(question)


def question_from_json(document: Json, schema: Schema) -> Question:
    names = [column.name for column in schema]
    index = _index("column", document["column"], names)

    def code(value: Any) -> float:
        if not isinstance(value, str | int | float):
            raise ValueError(f"{json.dumps(value)} is no value of column {names[index]!r}")
        if not math.isfinite(found := schema[index].code_of(value)):
            raise ValueError(f"its question needs a finite number, not {value}")
        return found

    def code_or_missing(value: Any) -> float | None:
        return None if value is None else code(value)

    match document:
        case {"equals": value}:
            return Equals(index, code_or_missing(value))
        case {"at_most": value, "missing": "yes" | "no" | "undecided" as branch}:
            return AtMost(index, code(value), _BRANCHES[branch])
        case {"in": [*values], "missing": "yes" | "no" | "undecided" as branch}:
            return OneOf(index, tuple(map(code, values)), _BRANCHES[branch])
        case {"one_of": [_, *_] as groups} if all(
            isinstance(group, list) and group for group in groups
        ):
            codes = tuple(tuple(map(code_or_missing, group)) for group in groups)
            _refuse_repeats("value", map(schema[index].decode, chain.from_iterable(codes)))
            return Multiway(index, codes)
    raise ValueError(
        "its question needs one of: 'equals'; 'one_of' with lists of values; "
        "'at_most', or 'in' with a list of values, each with 'missing' as yes, no or undecided"
    )
