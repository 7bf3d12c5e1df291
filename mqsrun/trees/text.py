"""A tree as lines of text: an outline, or a rule for each leaf."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mqsrun.trees.questions import YES, AtMost, Equals, Question
from mqsrun.trees.tree import Tree
from mqsrun.trees.wording import conditions, printable


def outline(tree: Tree) -> Iterator[str]:
    """A line for each node, indented below its parent."""
    pending = [(0, "all growing rows", "")]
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


def class_name(tree: Tree, node: int) -> str:
    return printable(tree.classes[tree.labels[node]])


def row_count(tree: Tree, node: int) -> str:
    """How many growing rows reach the node and, for a leaf, how many it gets wrong."""
    counts = tree.row_counts[node]
    rows, wrong = round(counts.sum(), 1), round(counts.sum() - counts[tree.labels[node]], 1)
    text = f"{rows:,.10g} {'row' if rows == 1 else 'rows'}"
    return f"{text}, {wrong:,.10g} wrong" if wrong and tree.questions[node] is None else text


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
