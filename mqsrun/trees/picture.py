"""Where everything stands in the picture of a tree. Lengths are pixels, and y grows downwards."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from mqsrun.palette import FILL_COLOURS
from mqsrun.phrases import counted
from mqsrun.trees.text import (
    case_count,
    class_name,
    outcome_name,
    predicates,
    printable,
    risk_classes,
    risk_text,
)
from mqsrun.trees.tree import Tree

FONT_SIZE = 12
LINE_COLOUR = "#8a8f98"

_INK, _FAINT_INK, _OTHER_CLASSES = "#1b1f24", "#4d545e", "#c4c4c4"
_LINE, _BAR, _PADDING, _GAP, _STEM = 15, 6, 6, 10, 10
_MAX_CHARACTERS, _MAX_LINES = 26, 4  # longer text is wrapped, and then shortened
_SIGNS = {"<=": "≤", "!=": "≠"}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    is_node: bool = False  # a node has a border and round corners


class Text(NamedTuple):
    x: float
    y: float  # of its baseline
    text: str
    colour: str = _FAINT_INK
    is_bold: bool = False
    is_centred: bool = True  # or else it starts at x


class Picture(NamedTuple):
    width: float
    height: float
    edges: list[list[tuple[float, float]]]
    boxes: list[Box]
    texts: list[Text]


class _Card(NamedTuple):
    """The lines of text of one node."""

    condition: list[str]  # above the box: what is true of the rows that get here
    title: list[str]  # the column that is asked about, the class, or the risk
    notes: list[str]

    @property
    def box_width(self) -> float:
        widths = [_width(line, is_bold=True) for line in self.title] + list(map(_width, self.notes))
        return max(widths) + 2 * _PADDING

    @property
    def box_height(self) -> float:
        return (len(self.title) + len(self.notes)) * _LINE + _BAR + 2 * _PADDING

    @property
    def width(self) -> float:
        return max([self.box_width, *map(_width, self.condition)])


def picture(tree: Tree, max_depth: int | None = None) -> Picture:
    """A box for each node down to `max_depth`, with a bar of its class shares, and a legend."""
    cards = _cards(tree, tree.height if max_depth is None else max_depth)
    centres, width = _centres(tree, cards)
    colours = class_colours(tree)
    drawn = Picture(max(width + 2 * _GAP, 240), 0, [], [], [])
    tops, forks = _levels(tree, cards, top=_add_legend(drawn, tree, colours))
    margin = (drawn.width - width) / 2
    for node, card in cards.items():
        depth, x = tree.depths[node], margin + centres[node]
        for child in tree.children[node]:
            if child in cards:
                end = tops[depth + 1] - len(cards[child].condition) * _LINE - 3
                fork, child_x = forks[depth], margin + centres[child]
                start = tops[depth] + card.box_height
                drawn.edges.append([(x, start), (x, fork), (child_x, fork), (child_x, end)])
        fill = node_colour(tree, node, colours)
        box = Box(x - card.box_width / 2, tops[depth], card.box_width, card.box_height, fill, True)
        shares = tree.probabilities[node] if tree.is_risk else tree.row_counts[node]
        drawn.boxes.extend([box, *_share_bar(box, shares, colours)])
        drawn.texts.extend(_card_texts(card, x, box.y))
    return drawn._replace(height=forks[-1])


def _cards(tree: Tree, max_depth: int) -> dict[int, _Card]:
    conditions: dict[int, list[str]] = {0: []}
    cards = {}
    for node in np.flatnonzero(tree.depths <= max_depth).tolist():
        question, counts = tree.questions[node], tree.row_counts[node]
        total = round(counts.sum(), 1 if counts.sum() < 10 else 0)  # C4.5 counts parts of rows
        rows = f"{total:,.10g} {'row' if total == 1 else 'rows'}"
        if question is None and tree.is_risk:
            title, notes = _risk_lines(tree, node)
        elif question is None:
            title, notes = class_name(tree, node), [rows]
            if total:
                notes.append(f"{_percent(counts[tree.labels[node]] / counts.sum())} right")
        else:
            column = tree.schema[question.column]
            title, notes = printable(column.name), [rows]
            for child, text in zip(tree.children[node], predicates(question, column), strict=True):
                conditions[child] = _condition(_typeset(printable(text), column.kind == "numeric"))
            if tree.depths[node] == max_depth:
                notes.append(f"+ {counted(tree.sizes[node] - 1, 'node')}")
        cards[node] = _Card(conditions[node], _wrapped(title), notes)
    return cards


def _risk_lines(tree: Tree, leaf: int) -> tuple[str, list[str]]:
    """The leaf's title and notes: each risk, with the cases that were observed."""
    first, *others = risk_classes(tree, leaf)
    risks, cases = tree.probabilities[leaf], tree.row_counts[leaf]
    lines = [f"risk of {outcome_name(tree, first)}", case_count(tree, leaf, [first])]
    for label in others:
        name = printable(tree.classes[label])
        lines.append(f"{risk_text(risks[label])} {name} ({cases[label]:,.0f})")
    return risk_text(risks[first]), [part for line in lines for part in _wrapped(line)]


def _percent(share: float) -> str:
    """Rounded, but only a share of 1 becomes 100%."""
    return f"{share if share > 1 - 1e-9 else min(share, 0.99):.0%}"


def _typeset(predicate: str, is_numeric: bool) -> str:
    """With mathematical signs, and without the binary noise of 0.30000000000000004."""
    sign, _, rest = predicate.partition(" ")
    if is_numeric:
        rest = re.sub(r"\d*\.\d{12,}", lambda number: f"{float(number[0]):.14g}", rest)
    return f"{_SIGNS.get(sign, sign)} {rest}"


def _condition(text: str) -> list[str]:
    """If it has to be shortened, it still says where missing values go."""
    lines = _wrapped(text)
    is_cut = text.endswith(" or missing") and lines[-1].endswith("…")
    return [*lines, "or missing"] if is_cut else lines


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _MAX_CHARACTERS, max_lines=_MAX_LINES, placeholder=" …") or [""]


def _width(text: str, is_bold: bool = False) -> float:
    """An upper estimate, as the viewer chooses the font."""

    def ems(char: str) -> float:
        if east_asian_width(char) in "WF" or char in "mwMW%@…":
            return 1.0
        return 0.36 if char in "fijlrtI .,:;'!|()-" else 0.62 if char.islower() else 0.7

    return sum(map(ems, text)) * FONT_SIZE * (1.12 if is_bold else 1)


def _centres(tree: Tree, cards: dict[int, _Card]) -> tuple[dict[int, float], float]:
    """Each node's x, and the width of all, by Reingold and Tilford's method.

    A subtree's contour is its left and right edge at each level, measured from its root. Subtrees
    are pushed together until their contours touch.
    """
    contours: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    from_parent: dict[int, float] = {}
    for node in reversed(cards):
        children = [child for child in tree.children[node] if child in cards]
        left = right = np.empty(0)
        shifts = []
        for child in children:
            next_left, next_right = contours.pop(child)
            both = min(len(right), len(next_left))  # the levels at which they could collide
            shift = (right[:both] - next_left[:both]).max() + _GAP if both else 0.0
            left = np.append(left, next_left[both:] + shift)
            right = np.append(next_right + shift, right[both:])
            shifts.append(shift)
        middle, half = shifts[-1] / 2 if shifts else 0.0, cards[node].width / 2
        from_parent.update(zip(children, np.subtract(shifts, middle).tolist(), strict=True))
        contours[node] = np.append(-half, left - middle), np.append(half, right - middle)

    left, right = contours[0]
    centres = {0: float(-left.min())}
    for node in cards:
        for child in from_parent.keys() & tree.children[node]:
            centres[child] = centres[node] + from_parent[child]
    return centres, float(right.max() - left.min())


def _levels(tree: Tree, cards: dict[int, _Card], top: float) -> tuple[list[float], list[float]]:
    """For each depth: the y of the boxes' tops, and the y below them at which the edges fork."""
    above, heights = np.zeros((2, tree.depths[list(cards)].max() + 1))
    for node, card in cards.items():
        depth = tree.depths[node]
        above[depth] = max(above[depth], _STEM + len(card.condition) * _LINE)
        heights[depth] = max(heights[depth], card.box_height)
    forks = top + np.cumsum(above + heights + _STEM)
    return (forks - _STEM - heights).tolist(), forks.tolist()


def _card_texts(card: _Card, x: float, top: float) -> Iterator[Text]:
    for number, line in enumerate(reversed(card.condition)):
        yield Text(x, top - 5 - number * _LINE, line, _INK)
    for number, line in enumerate(card.title + card.notes):
        y = top + _PADDING + 10 + number * _LINE
        yield Text(x, y, line, _INK, is_bold=True) if number < len(card.title) else Text(x, y, line)


def _share_bar(node: Box, counts: np.ndarray, colours: list[str]) -> Iterator[Box]:
    x, y = node.x + _PADDING, node.y + node.height - _PADDING - _BAR
    for label in np.flatnonzero(counts):
        width = (node.width - 2 * _PADDING) * counts[label] / counts.sum()
        yield Box(x, y, width, _BAR, colours[label])
        x += width


def class_colours(tree: Tree) -> list[str]:
    """If the classes are too many, only the most common ones get a colour of their own."""
    common = np.argsort(-tree.row_counts[0], kind="stable")[: len(FILL_COLOURS)]
    own = dict(zip(sorted(common.tolist()), FILL_COLOURS, strict=False))
    return [own.get(label, _OTHER_CLASSES) for label in range(len(tree.classes))]


def node_colour(tree: Tree, node: int, colours: list[str]) -> str:
    """White for a question, and a tint of a class's colour for a leaf: deeper for a higher risk."""
    if tree.questions[node] is not None:
        return "#ffffff"
    label, strength = tree.labels[node], 0.2
    if tree.is_risk:
        label = risk_classes(tree, node)[0]
        strength = 0.04 + 0.4 * tree.probabilities[node, label] / tree.probabilities[:, label].max()
    parts = bytes.fromhex(colours[label][1:])
    return "#" + bytes(round(255 - (255 - part) * strength) for part in parts).hex()


def _add_legend(drawn: Picture, tree: Tree, colours: list[str]) -> float:
    """Name each colour, in lines from the top left corner. Returns the y of the legend's end."""
    names = dict(zip(colours, map(printable, tree.classes), strict=True))
    if names.pop(_OTHER_CLASSES, None) is not None:
        names[_OTHER_CLASSES] = "other classes"
    x, y, side = float(_GAP), _GAP, 10
    for colour, name in names.items():
        text = name if len(name) <= _MAX_CHARACTERS else f"{name[: _MAX_CHARACTERS - 1]}…"
        if x > _GAP and x + side + _width(text) + _GAP > drawn.width:
            x, y = _GAP, y + _LINE + 3
        drawn.boxes.append(Box(x, y, side, side, colour))
        drawn.texts.append(Text(x + side + 4, y + side - 1, text, _INK, is_centred=False))
        x += side + _width(text) + 2 * _GAP
    return y + side
