"""A tree as a picture: DOT for Graphviz, SVG that needs no other program, or a Matplotlib plot."""

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from mqsrun.trees.picture import FONT_SIZE, LINE_COLOUR, class_colours, node_colour, picture
from mqsrun.trees.questions import Query
from mqsrun.trees.text import class_name, describe, predicates, printable, summary
from mqsrun.trees.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CORNER = 5  # the radius of a node's corners
_PIXELS_PER_INCH = 96
_MAX_INCHES = 100  # a larger plot is scaled down, as its bitmap would fill the memory
_PREVIEW_NODES = 80


def dot(tree: Tree) -> Iterator[str]:
    yield "digraph tree {"
    yield '  node [shape=box, style="rounded,filled", fontname=Helvetica];'
    yield "  edge [fontname=Helvetica];"
    colours = class_colours(tree)
    for node, question in enumerate(tree.questions):
        if question is None:
            title, answers = class_name(tree, node), []
        elif isinstance(question, Query):
            title, answers = f"{describe(question, tree.schema)}?", ["yes", "no"]
        else:
            title = printable(tree.schema[question.column].name)
            answers = list(map(printable, predicates(question, tree.schema[question.column])))
        label = f"{_dot_text(title)}\\n{_dot_text(summary(tree, node))}"
        yield f'  {node} [label="{label}", fillcolor="{node_colour(tree, node, colours)}"];'
        for child, answer in zip(tree.children[node], answers, strict=True):
            yield f'  {node} -> {child} [label="{_dot_text(answer)}"];'
    yield "}"


def _dot_text(text: str) -> str:
    """Graphviz reads backslash codes and HTML entities even inside quotes."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def svg(tree: Tree, max_depth: int | None = None) -> Iterator[str]:
    width, height, edges, boxes, texts = picture(tree, max_depth)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="{FONT_SIZE}" text-anchor="middle">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    for edge in edges:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in edge)
        yield f'<polyline points="{points}" fill="none" stroke="{LINE_COLOUR}"/>'
    for box in boxes:
        border = f' rx="{_CORNER}" stroke="{LINE_COLOUR}"' if box.is_node else ""
        yield (
            f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" fill="{box.colour}"{border}/>'
        )
    for text in texts:
        bold = ' font-weight="bold"' if text.is_bold else ""
        anchor = "" if text.is_centred else ' text-anchor="start"'
        yield (
            f'<text x="{text.x:.1f}" y="{text.y:.1f}" fill="{text.colour}"{bold}{anchor}>'
            f"{escape(text.text)}</text>"
        )
    yield "</svg>"


def preview(tree: Tree) -> str:
    """SVG for a notebook: as many levels of the tree as can still be read there."""
    n_levels = np.count_nonzero(np.bincount(tree.depths).cumsum() <= _PREVIEW_NODES)
    return "\n".join(svg(tree, max_depth=int(n_levels) - 1))


def plot(tree: Tree, max_depth: int | None, ax: "Axes | None") -> "Axes":
    """Draw into `ax`, or into a new figure that is as large as the tree needs."""
    from matplotlib.collections import LineCollection, PatchCollection
    from matplotlib.patches import FancyBboxPatch, Rectangle

    width, height, edges, boxes, texts = picture(tree, max_depth)
    if ax is None:
        from matplotlib import pyplot

        inches = min(1 / _PIXELS_PER_INCH, _MAX_INCHES / max(width, height))
        ax = pyplot.figure(figsize=(width * inches, height * inches)).add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    points = ax.bbox.width / ax.figure.dpi * 72 / width  # Matplotlib sizes text and lines in points

    corners = f"round,pad=0,rounding_size={_CORNER}"
    patches = [
        FancyBboxPatch((x, y), w, h, corners, fc=colour, ec=LINE_COLOUR, lw=points)
        if is_node
        else Rectangle((x, y), w, h, fc=colour, lw=0)
        for x, y, w, h, colour, is_node in boxes
    ]
    ax.add_collection(LineCollection(edges, colors=LINE_COLOUR, linewidths=points))
    ax.add_collection(PatchCollection(patches, match_original=True))
    for text in texts:
        ax.text(
            text.x,
            text.y,
            text.text,
            color=text.colour,
            fontsize=FONT_SIZE * points,
            fontweight="bold" if text.is_bold else "normal",
            ha="center" if text.is_centred else "left",
            parse_math=False,  # a name with dollar signs stays text
            usetex=False,
        )
    return ax
