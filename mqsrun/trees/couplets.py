"""A tree as the key of a field guide: numbered couplets, each a choice among a few leads.

Subtrees that ask the same questions and end alike are printed once, so leads may share a couplet.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from mqsrun.phrases import grouped, terminal_width
from mqsrun.trees.questions import Multiway, Question
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.schema import Schema
from mqsrun.trees.text import class_name, conditions, printable, summary, value_name
from mqsrun.trees.tree import Tree

_WIDEST_ALIGNED_LEAD = 50

Target = int | str  # a couplet, or the names at an end
Couplet = tuple[tuple[str, Target], ...]  # each lead's text, and where it leads


def prediction(tree: Tree, leaf: int) -> str:
    """The leaf's class, with its risks or else any other classes that its training rows have."""
    if tree.is_risk:
        return f"{class_name(tree, leaf)} ({summary(tree, leaf)})"
    others = [name for name in classes_at(tree, leaf) if name != class_name(tree, leaf)]
    return class_name(tree, leaf) + (f" (also found: {', '.join(others)})" if others else "")


def classes_at(tree: Tree, leaf: int) -> list[str]:
    """The classes of the leaf's training rows, the most common first."""
    present = np.flatnonzero(tree.counts[leaf] > EPSILON)
    order = np.argsort(-tree.row_counts[leaf, present], kind="stable")
    return [printable(tree.classes[index]) for index in present[order]]


def couplets(
    tree: Tree, end: Callable[[Tree, int], str] = prediction, hidden: Collection[str] = ()
) -> Iterator[str]:
    """The key's lines. `end` words a leaf, and the `hidden` values get no lead."""
    root, found = _shared_couplets(tree, end, hidden)
    if isinstance(root, str):
        yield f"Always {root}"
        return
    number = {couplet: index for index, couplet in enumerate(_in_order(root, found), 1)}
    sources = grouped((target, str(number[c])) for c in number for _, target in found[c])
    heads = {
        couplet: f"{index} ({', '.join(sources[couplet])})" if couplet != root else "1"
        for couplet, index in number.items()
    }
    widths = (terminal_width(text) for couplet in number for text, _ in found[couplet])
    width = min(max(widths), _WIDEST_ALIGNED_LEAD)
    for couplet, head in heads.items():
        if couplet != root:
            yield ""
        yield head
        for text, target in found[couplet]:
            dots = "." * (3 + max(0, width - terminal_width(text)))
            where = target if isinstance(target, str) else f"go to {number[target]}"
            yield f"  {text} {dots} {where}"


def _shared_couplets(
    tree: Tree, end: Callable[[Tree, int], str], hidden: Collection[str]
) -> tuple[Target, list[Couplet]]:
    """Where the key starts, and the different couplets, found from the leaves up."""
    index_of: dict[Couplet, int] = {}
    targets: dict[int, Target] = {}
    for node in reversed(range(tree.n_nodes)):
        if (question := tree.questions[node]) is None:
            targets[node] = end(tree, node)
            continue
        below = [targets.pop(child) for child in tree.children[node]]
        leads = _leads(question, below, tree.schema, hidden)
        if len({target for _, target in leads}) > 1:
            targets[node] = index_of.setdefault(leads, len(index_of))
        else:  # the answer would change nothing
            targets[node] = leads[0][1] if leads else end(tree, node)
    return targets[0], list(index_of)


def _leads(
    question: Question, targets: list[Target], schema: Schema, hidden: Collection[str]
) -> Couplet:
    """A lead for each branch; values that lead to the same place share one."""
    if not isinstance(question, Multiway):
        return tuple(zip(conditions(question, schema), targets, strict=True))
    column = schema[question.column]
    branches = zip(targets, question.groups, strict=True)
    values = ((target, value_name(column, code)) for target, group in branches for code in group)
    shown = grouped(pair for pair in values if pair[1] not in hidden)
    return tuple(
        (printable(f"{column.name} = {_any_of(names)}"), target) for target, names in shown.items()
    )


def _any_of(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else names[0]


def _in_order(root: int, found: list[Couplet]) -> Iterator[int]:
    """Depth first, but a shared couplet waits for its last lead: so all leads point forwards."""
    below = [[target for _, target in leads if isinstance(target, int)] for leads in found]
    n_leads_to = [0] * len(found)
    for couplet in range(root, -1, -1):  # a couplet was found after those that it leads to
        if couplet == root or n_leads_to[couplet]:
            for target in below[couplet]:
                n_leads_to[target] += 1
    pending = [root]
    while pending:
        yield (couplet := pending.pop())
        for target in reversed(below[couplet]):
            n_leads_to[target] -= 1
            if not n_leads_to[target]:
                pending.append(target)
