"""A tree and its questions in words: an outline, or a rule for each leaf."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

import numpy as np

from mqsrun.trees.questions import NO, YES, AtMost, Equals, Multiway, OneOf, Query, Question
from mqsrun.trees.schema import Column, Schema, as_text
from mqsrun.trees.tree import Tree


def outline(tree: Tree) -> Iterator[str]:
    """A line for each node, indented below its parent."""
    pending = [(0, "all training rows", "")]
    while pending:
        node, head, indent = pending.pop()
        question, children = tree.questions[node], tree.children[node]
        if question is None:
            yield f"{head} -> {class_name(tree, node)} ({row_count(tree, node)})"
            continue
        yield f"{head} ({row_count(tree, node)})"
        branches = list(zip(children, conditions(question, tree.schema), strict=True))
        for child, condition in reversed(branches):
            fork, stem = ("`-- ", "    ") if child == children[-1] else ("|-- ", "|   ")
            pending.append((child, indent + fork + condition, indent + stem))


class _Step(NamedTuple):
    question: Question
    branch: int
    text: str


def rules(tree: Tree) -> Iterator[str]:
    """A line for each leaf, without the conditions that a later one implies."""
    pending: list[tuple[int, list[_Step]]] = [(0, [])]
    while pending:
        node, path = pending.pop()
        question = tree.questions[node]
        if question is None:
            premise = f"if {' and '.join(map(_bracketed, path))} then" if path else "always"
            yield f"{premise} {class_name(tree, node)} ({row_count(tree, node)})"
            continue
        for branch, text in reversed(list(enumerate(conditions(question, tree.schema)))):
            step = _Step(question, branch, text)
            kept = [earlier for earlier in path if not _implies(step, earlier)]
            pending.append((tree.children[node][branch], [*kept, step]))


def _bracketed(step: _Step) -> str:
    return f"({step.text})" if step.text.endswith(" or missing") else step.text


def _implies(later: _Step, earlier: _Step) -> bool:
    if later.question.column != earlier.question.column:
        return False
    match later.question, earlier.question:
        case Equals(value=value), other if later.branch == YES:
            return bool(other.branch(np.array([value], dtype=float))[0] == earlier.branch)
        case AtMost() as new, AtMost() as old if later.branch == earlier.branch:
            tighter = new.value <= old.value if later.branch == YES else new.value >= old.value
            return tighter and (new.missing != later.branch or old.missing == later.branch)
    return False


def class_name(tree: Tree, node: int) -> str:
    return printable(tree.classes[tree.labels[node]])


def row_count(tree: Tree, node: int) -> str:
    """How many training rows reach the node and, for a leaf, how many it gets wrong."""
    counts = tree.row_counts[node]
    rows, wrong = round(counts.sum(), 1), round(counts.sum() - counts[tree.labels[node]], 1)
    text = f"{rows:,.10g} {'row' if rows == 1 else 'rows'}"
    return f"{text}, {wrong:,.10g} wrong" if wrong and tree.questions[node] is None else text


def printable(text: str) -> str:
    """Text on one line, with no character that a terminal or XML would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def describe(query: Query, schema: Schema) -> str:
    """A query as the statement that is true when the answer is yes."""
    return conditions(query, schema)[YES]


def conditions(question: Question, schema: Schema) -> list[str]:
    """What is true of the rows in each of the question's branches."""
    column = schema[question.column]
    return [printable(f"{column.name} {predicate}") for predicate in predicates(question, column)]


def predicates(question: Question, column: Column) -> list[str]:
    """The conditions without the column's name."""
    match question:
        case Equals(value=None):
            return ["is missing", "is not missing"]
        case Equals(value=value):
            return [f"= {_name(column, value)}", f"!= {_name(column, value)}"]
        case AtMost() | OneOf():
            return _sides(question, column)
        case Multiway(groups=groups):
            return [_membership(column, group) for group in groups]
    assert_never(question)


def _sides(question: AtMost | OneOf, column: Column) -> list[str]:
    if isinstance(question, OneOf):
        chosen = _set(column, question.values)
        sides = [f"in {chosen}", f"not in {chosen}"]
    elif column.kind == "nominal":  # a threshold on codes picks the first few categories
        chosen = _set(column, range(int(question.value) + 1))
        sides = [f"in {chosen}", f"not in {chosen}"]
    else:
        sides = [f"<= {_name(column, question.value)}", f"> {_name(column, question.value)}"]
    if column.has_missing and question.missing in (YES, NO):
        sides[question.missing] += " or missing"
    return sides


def _membership(column: Column, group: tuple[float | None, ...]) -> str:
    if group == (None,):
        return "is missing"
    return f"= {_name(column, group[0])}" if len(group) == 1 else f"in {_set(column, group)}"


def _set(column: Column, codes: Iterable[float | None]) -> str:
    return "{" + ", ".join(_name(column, code) for code in codes) + "}"


def _name(column: Column, code: float | None) -> str:
    return "missing" if code is None else as_text(column.decode(code))
