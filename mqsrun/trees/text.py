"""A tree and its questions in words: an outline, or rules."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, assert_never

import numpy as np

from mqsrun.phrases import listed
from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, OneOf, Question
from mqsrun.trees.schema import MISSING, UNSEEN, Column, Schema, as_text
from mqsrun.trees.tree import Tree, majority

_MAX_RISKS = 3


def outline(tree: Tree) -> Iterator[str]:
    """A line for each node, indented below its parent."""
    pending = [(0, "all training rows", "")]
    while pending:
        node, head, indent = pending.pop()
        question, children = tree.questions[node], tree.children[node]
        if question is None:
            yield f"{head} -> {class_name(tree, node)} ({summary(tree, node)})"
            continue
        yield f"{head} ({row_count(tree, node) if node else summary(tree, node)})"
        branches = list(zip(children, conditions(question, tree.schema), strict=True))
        for child, condition in reversed(branches):
            fork, stem = ("`-- ", "    ") if child == children[-1] else ("|-- ", "|   ")
            pending.append((child, indent + fork + condition, indent + stem))


class _Step(NamedTuple):
    question: Question
    branch: int
    text: str
    text_if_known: str | None = None  # if `text` also names missing values: the rest of it


def rules(tree: Tree) -> Iterator[str]:
    """A line for each leaf, and for each node at which a row can fit no branch.

    Every row matches exactly one line, whatever values it lacks. The conditions on a nominal column
    become one, and on any other column, a condition that a later one implies is left out.
    """
    return (rule for _, rule in _rules_by_node(tree))


def row_rules(tree: Tree, X: np.ndarray) -> np.ndarray:
    """For each encoded row, the line of `rules` that it matches."""
    by_node = np.empty(tree.n_nodes, dtype=object)
    for node, rule in _rules_by_node(tree):
        by_node[node] = rule
    return by_node[tree.apply(X)]


def _rules_by_node(tree: Tree) -> Iterator[tuple[int, str]]:
    pending: list[tuple[int, list[_Step], bool]] = [(0, [], False)]
    while pending:
        node, path, is_undecided = pending.pop()
        question = tree.questions[node]
        if question is None or is_undecided:
            premise = f"if {' and '.join(step.text for step in path)} then" if path else "always"
            yield node, f"{premise} {_outcome(tree, node)}"
            continue
        column = tree.schema[question.column]
        for step in reversed(_steps(question, column, path)):
            is_undecided = step.branch == UNDECIDED
            following = node if is_undecided else tree.children[node][step.branch]
            pending.append((following, _extended(path, step, column), is_undecided))


def _steps(question: Question, column: Column, path: list[_Step]) -> list[_Step]:
    """The ways on from a question. Between them, they take every row that follows the path."""
    is_numeric = column.kind == "numeric"
    unknown = np.array([MISSING] if is_numeric else [MISSING, UNSEEN])
    for earlier in path:
        if earlier.question.column == question.column:
            unknown = unknown[earlier.question.branch(unknown) == earlier.branch]
    unknown_words = "missing" if is_numeric else "missing or unseen"

    if isinstance(question, AtMost) and column.kind == "nominal":
        question = OneOf(question.column, tuple(range(int(question.value) + 1)), question.missing)
    if isinstance(question, AtMost) and not len(unknown):
        question = replace(question, missing=UNDECIDED)
    texts = dict(enumerate(predicates(question, replace(column, has_missing=False))))
    if_known = {}
    match question:
        case Multiway(groups=groups):
            texts[UNDECIDED] = f"not in {_set(column, chain.from_iterable(groups))}"
        case AtMost(missing=branch) | OneOf(missing=branch) if branch == UNDECIDED:
            if len(unknown):
                texts[UNDECIDED] = f"is {unknown_words}"
        case AtMost(missing=branch):
            if_known[branch] = printable(f"{column.name} {texts[branch]}")
            texts[branch] += f" or {unknown_words}"

    def worded(text: str) -> str:
        condition = printable(f"{column.name} {text}")
        return f"({condition})" if text.endswith((" or missing", " or unseen")) else condition

    return [_Step(question, way, worded(text), if_known.get(way)) for way, text in texts.items()]


def _outcome(tree: Tree, node: int) -> str:
    """What becomes of the rows that get no further than this node by their own values."""
    shares, below = tree.spread_shares(node), list(tree.children[node])
    if shares is None:
        return f"{class_name(tree, node)} ({summary(tree, node)})"
    vote = "vote of the branches, weighted by their rows"
    if any(tree.children[child] for child in below):  # the row's other values have a say
        return f"a {vote} ({row_count(tree, node)})"
    winner = tree.classes[majority(shares @ tree.probabilities[below])]
    return f"{printable(winner)} ({row_count(tree, node)}, by a {vote})"


def _extended(path: list[_Step], step: _Step, column: Column) -> list[_Step]:
    """The path with one more step, which asks about this column."""
    is_known = step.branch not in step.question.branch(np.array([MISSING, UNSEEN]))
    kept = []
    for earlier in path:
        if earlier.question.column != step.question.column:
            kept.append(earlier)
        elif column.kind == "nominal":
            step = _both(earlier, step, column)
        elif not _implies(step, earlier):
            shorter = earlier.text_if_known if is_known else None
            kept.append(earlier._replace(text=shorter or earlier.text))
    return [*kept, step]


def _both(earlier: _Step, later: _Step, column: Column) -> _Step:
    """Two conditions on a nominal column as one, which lists what is unlike an unseen value."""
    codes = np.array([*range(len(column.values)), MISSING, UNSEEN])
    by_earlier, by_later = (step.question.branch(codes) == step.branch for step in (earlier, later))
    holds = by_earlier & by_later
    if (holds == by_later).all():
        return later
    group = tuple(None if math.isnan(code) else code for code in codes[holds != holds[-1]].tolist())
    text = f"not in {_set(column, group)}" if holds[-1] else _membership(column, group)
    question = Multiway(later.question.column, (group,))
    return _Step(question, UNDECIDED if holds[-1] else 0, printable(f"{column.name} {text}"))


def _implies(later: _Step, earlier: _Step) -> bool:
    match later.question, earlier.question:
        case Equals(value=value), other if later.branch == YES:
            return bool(other.branch(np.array([value], dtype=float))[0] == earlier.branch)
        case AtMost() as new, AtMost() as old if later.branch == earlier.branch != UNDECIDED:
            tighter = new.value <= old.value if later.branch == YES else new.value >= old.value
            return tighter and (new.missing != later.branch or old.missing == later.branch)
    return False


def class_name(tree: Tree, node: int) -> str:
    return printable(tree.classes[tree.labels[node]])


def risk_classes(tree: Tree, node: int) -> list[int]:
    """Whose risks to show: the chosen class, the rarer of two, or the node's most probable ones."""
    if tree.positive is not None:
        return [tree.positive]
    if len(tree.classes) == 2:
        return [max((0, 1), key=lambda index: (-tree.row_counts[0, index], tree.classes[index]))]
    first, *others = np.argsort(-tree.probabilities[node], kind="stable")[:_MAX_RISKS].tolist()
    return [first, *(index for index in others if tree.counts[node, index])]


def outcome_name(tree: Tree, label: int) -> str:
    """As in "churn = yes", if the tree knows the name of its target."""
    name = tree.classes[label]
    return printable(name if tree.target is None else f"{tree.target} = {name}")


def risk_text(risk: float) -> str:
    """A risk near 0 or 1 keeps two digits of its distance from there."""
    distance = max(min(risk, 1 - risk), 1e-8)
    decimals = max(1, -1 - math.floor(math.log10(distance))) if 0 < risk < 1 else 0
    return f"{risk:.{decimals}%}"


def summary(tree: Tree, node: int) -> str:
    """The node's rows. A risk tree gives its risks first, and then the cases among those rows."""
    if not tree.is_risk:
        return row_count(tree, node)
    first, *others = labels = risk_classes(tree, node)
    names = [outcome_name(tree, first), *(printable(tree.classes[label]) for label in others)]
    risks = map(risk_text, tree.probabilities[node, labels])
    shown = ", ".join(f"{name}: {risk}" for name, risk in zip(names, risks, strict=True))
    return f"risk of {shown}; {case_count(tree, node, labels)}"


def case_count(tree: Tree, node: int, labels: list[int]) -> str:
    """The training rows of these classes, as in "11 of 456 rows" or "30, 12 and 2 of 47 rows"."""
    cases = listed(f"{count:,.0f}" for count in tree.row_counts[node, labels])
    return f"{cases} of {row_count(tree, node)}"


def row_count(tree: Tree, node: int) -> str:
    """How many training rows reach the node and, for a leaf, how many it gets wrong."""
    counts = tree.row_counts[node]
    rows, wrong = round(counts.sum(), 1), round(counts.sum() - counts[tree.labels[node]], 1)
    text = f"{rows:,.10g} {'row' if rows == 1 else 'rows'}"
    is_verdict = tree.questions[node] is None and not tree.is_risk
    return f"{text}, {wrong:,.10g} wrong" if wrong and is_verdict else text


def printable(text: str) -> str:
    """Text on one line, with no character that a terminal or XML would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def describe(query: Question, schema: Schema) -> str:
    """A yes-or-no question as the statement that is true when the answer is yes."""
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
            return [f"= {value_name(column, value)}", f"!= {value_name(column, value)}"]
        case AtMost() | OneOf():
            return _sides(question, column)
        case Multiway(groups=groups):
            return [_membership(column, group) for group in groups]
    assert_never(question)


def _sides(question: AtMost | OneOf, column: Column) -> list[str]:
    if isinstance(question, OneOf):
        # "Not in" is true of missing and unseen values, so it words the side that takes them.
        rest = sorted(set(map(float, range(len(column.values)))).difference(question.values))
        sets = [_set(column, question.values), _set(column, rest)]
        sides = [
            f"not in {sets[other]}" if side == question.missing else f"in {sets[side]}"
            for side, other in ((YES, NO), (NO, YES))
        ]
    elif column.kind == "nominal":  # a threshold on codes picks the first few categories
        chosen = _set(column, range(int(question.value) + 1))
        sides = [f"in {chosen}", f"not in {chosen}"]
    else:
        limit = value_name(column, question.value)
        sides = [f"<= {limit}", f"> {limit}"]
    if column.has_missing and question.missing in (YES, NO):
        sides[question.missing] += " or missing"
    return sides


def _membership(column: Column, group: tuple[float | None, ...]) -> str:
    if group == (None,):
        return "is missing"
    return f"= {value_name(column, group[0])}" if len(group) == 1 else f"in {_set(column, group)}"


def _set(column: Column, codes: Iterable[float | None]) -> str:
    return "{" + ", ".join(value_name(column, code) for code in codes) + "}"


def value_name(column: Column, code: float | None) -> str:
    return "missing" if code is None else as_text(column.decode(code))
