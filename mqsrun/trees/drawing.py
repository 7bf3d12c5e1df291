"""A tree as a picture: DOT for Graphviz, or SVG that needs nothing."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple
from unicodedata import east_asian_width

from mqsrun.trees.questions import Multiway
from mqsrun.trees.text import class_name, row_count
from mqsrun.trees.tree import Tree
from mqsrun.trees.wording import describe, predicates, printable

_CLASS_COLOURS = (
    *("#a6cee3", "#fdbf6f", "#b2df8a", "#fbb4ae", "#cab2d6", "#ffffb3"),
    *("#8dd3c7", "#fccde5", "#e5d8bd", "#d9d9d9"),
)

# The SVG's measures, in pixels. In a monospaced font the width of text is known in advance.
_FONT_SIZE, _CHARACTER = 12, 7.3
_BOX_HEIGHT, _LEVEL_HEIGHT, _PADDING, _GAP = 38, 84, 8, 12


class _Box(NamedTuple):
    answer: str  # on the edge that leads here
    title: str
    rows: str
    colour: str


def dot(tree: Tree) -> Iterator[str]:
    boxes = _boxes(tree)
    yield "digraph tree {"
    yield '  node [shape=box, style="rounded,filled", fontname=Helvetica];'
    yield "  edge [fontname=Helvetica];"
    for node, box in enumerate(boxes):
        yield f'  {node} [label="{_dot_text(box.title)}\\n{box.rows}", fillcolor="{box.colour}"];'
        for child in tree.children[node]:
            yield f'  {node} -> {child} [label="{_dot_text(boxes[child].answer)}"];'
    yield "}"


def svg(tree: Tree) -> Iterator[str]:
    boxes = _boxes(tree)
    centres, width = _layout(tree, boxes)
    height = tree.height * _LEVEL_HEIGHT + _BOX_HEIGHT + 2 * _GAP
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="{_FONT_SIZE}" '
        'text-anchor="middle">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    for node, box in enumerate(boxes):
        x, top, box_width = centres[node], _GAP + tree.depths[node] * _LEVEL_HEIGHT, _width(box)
        for child in tree.children[node]:
            yield (
                f'<path d="M{x} {top + _BOX_HEIGHT}v14H{centres[child]}v14" '
                'fill="none" stroke="#777"/>'
            )
        if node:
            yield f'<text x="{x}" y="{top - 6}" fill="#444">{escape(box.answer)}</text>'
        yield (
            f'<rect x="{x - box_width // 2}" y="{top}" width="{box_width}" height="{_BOX_HEIGHT}" '
            f'rx="6" fill="{box.colour}" stroke="#555"/>'
        )
        yield f'<text x="{x}" y="{top + 16}" font-weight="bold">{escape(box.title)}</text>'
        yield f'<text x="{x}" y="{top + 31}" fill="#444">{box.rows}</text>'
    yield "</svg>"


def _boxes(tree: Tree) -> list[_Box]:
    answers = {0: ""}
    boxes = []
    for node, question in enumerate(tree.questions):
        colour, branches = "#ffffff", ["yes", "no"]
        if question is None:
            title = class_name(tree, node)
            colour = _CLASS_COLOURS[tree.labels[node] % len(_CLASS_COLOURS)]
        elif isinstance(question, Multiway):
            title = printable(tree.schema[question.column].name)
            branches = list(map(printable, predicates(question, tree.schema[question.column])))
        else:
            title = f"{describe(question, tree.schema)}?"
        answers.update(zip(tree.children[node], branches, strict=False))
        boxes.append(_Box(answers[node], title, row_count(tree, node), colour))
    return boxes


def _layout(tree: Tree, boxes: list[_Box]) -> tuple[list[int], int]:
    """Each box's centre, and the whole width. Every subtree gets a strip of its own."""
    strips, below = [0] * tree.n_nodes, [0] * tree.n_nodes
    for node in reversed(range(tree.n_nodes)):
        below[node] = sum(strips[child] for child in tree.children[node])
        strips[node] = max(below[node], _width(boxes[node]) + _GAP)
    lefts = [_GAP] * tree.n_nodes
    for node, children in enumerate(tree.children):
        left = lefts[node] + (strips[node] - below[node]) // 2
        for child in children:
            lefts[child] = left
            left += strips[child]
    centres = [left + strip // 2 for left, strip in zip(lefts, strips, strict=True)]
    return centres, strips[0] + 2 * _GAP


def _width(box: _Box) -> int:
    def characters(text: str) -> int:
        return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)

    longest = max(map(characters, (box.answer, box.title, box.rows)))
    return round(longest * _CHARACTER) + 2 * _PADDING


def _dot_text(text: str) -> str:
    """Graphviz reads backslash codes and HTML entities even inside quotes."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
