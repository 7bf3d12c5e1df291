"""Trees as plain JSON in the user's own names and values, and back."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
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
    nodes, columns = [], _asked_columns(tree, all_values)
    named = {column.name: set(column.values) for column in columns}
    counts, labels = tree.counts.astype(int).astype(object), tree.labels.tolist()
    is_fraction = tree.counts % 1 > 0  # whole counts are written without ".0"
    counts[is_fraction] = tree.counts[is_fraction]
    for node, (question, row) in enumerate(zip(tree.questions, counts.tolist(), strict=True)):
        entry: Json = {"class": tree.classes[labels[node]], "counts": row}
        if tree.estimates is not None:
            entry["probabilities"] = tree.estimates[node].tolist()
        if question is not None:
            entry["question"] = asked = question_to_json(question, tree.schema)
            if "in" in asked:  # the others go where an unseen value goes
                asked["in"] = [value for value in asked["in"] if value in named[asked["column"]]]
            entry["children"] = list(tree.children[node])
        nodes.append(entry)
    weights = {} if tree.class_weight is None else {"class_weight": tree.class_weight.tolist()}
    return {
        "columns": list(map(_column_to_json, columns)),
        "classes": list(tree.classes),
        **weights,
        **({"risk": True} if tree.is_risk else {}),
        **({} if tree.target is None else {"target": tree.target}),
        **({} if tree.positive is None else {"positive": tree.classes[tree.positive]}),
        "spreads": tree.spreads,
        "nodes": nodes,
    }


def _asked_columns(tree: Tree, all_values: bool) -> list[Column]:
    """The others may hold names or addresses, so they are never written.

    Of one whose name differs from an asked one only in case, the name stays: SQL confuses the two.
    """
    asked = set(tree.columns_used)
    names = {tree.schema[index].name.lower() for index in asked}
    return [
        (column if all_values else published(tree, index))
        if index in asked
        else Column(column.name, "nominal")
        for index, column in enumerate(tree.schema)
        if column.name.lower() in names
    ]


def _column_to_json(column: Column) -> Json:
    entry: Json = {"name": column.name, "kind": column.kind, "has_missing": column.has_missing}
    if column.exact:
        entry["exact"] = True
    if column.n_unnamed:
        entry["n_unnamed"] = column.n_unnamed
    if column.reading:
        entry["reading"] = column.reading.model_dump(mode="json")
    if column.kind == "numeric":
        return entry | {"scale": column.scale}
    entry |= {"values": list(column.values)}
    return entry | ({"spellings": list(column.spellings)} if column.spellings else {})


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
    if whole.positive is not None and whole.positive not in whole.classes:
        raise ValueError(unknown("positive class", whole.positive, whole.classes))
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
    positive = None if whole.positive is None else whole.classes.index(whole.positive)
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
    if entry.label not in whole.classes:
        raise ValueError(unknown("class", entry.label, whole.classes))
    label = whole.classes.index(entry.label)
    question = None if entry.question is None else question_from_json(entry.question, whole.columns)
    if len(entry.children) != (question.n_branches if question else 0):
        raise ValueError("it needs a child for each branch")
    if (entry.probabilities is None) != (whole.nodes[0].get("probabilities") is None):
        raise ValueError("either all nodes have probabilities, or none")
    if entry.probabilities is None:
        return Node(np.array(entry.counts), question, label)
    shares = np.array(entry.probabilities)
    if len(shares) != len(whole.classes) or abs(shares.sum() - 1) > 1e-4:
        raise ValueError("it needs a probability for each class, and they must add up to 1")
    if majority(shares) != label:
        raise ValueError(f"its class {entry.label!r} is not the most probable one")
    return Node(np.array(entry.counts), question, label, shares)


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
    if document["column"] not in names:
        raise ValueError(unknown("column", str(document["column"]), names))
    index = names.index(document["column"])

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
