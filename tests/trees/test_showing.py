import re
import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.trees.drawing import dot, svg
from mqsrun.trees.questions import NO, AtMost, Equals, Multiway
from mqsrun.trees.schema import Column
from mqsrun.trees.text import conditions, outline, rules
from mqsrun.trees.tree import Node, Tree
from tests.trees.random_trees import CLASSES, SCHEMA, random_tree

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = '<b>&amp;_%"\\n'


def tree_of(nested, schema=SCHEMA, classes=CLASSES):
    """`nested` is a leaf's counts, or a question followed by its subtrees."""

    def counts(part):
        return np.array(part) if isinstance(part, list) else sum(map(counts, part[1:]))

    def expand(part):
        is_leaf = isinstance(part, list)
        return (Node(counts(part)), ()) if is_leaf else (Node(counts(part), part[0]), part[1:])

    return Tree.build(schema, classes, nested, expand)


SMALL = tree_of((Equals(0, 2.0), [3, 1, 0], (Equals(0, 0.0), [0, 1200, 0], [0, 0, 1])))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (Equals(0, None), ["colour is missing", "colour is not missing"]),
        (Equals(2, 3.0), ["weight = 3", "weight != 3"]),
        (AtMost(1, 1.5), ["size <= medium", "size > medium"]),
        (AtMost(2, 0.25, NO), ["weight <= 0.25", "weight > 0.25 or missing"]),
        (AtMost(0, 1.0), ["colour in {blue, green} or missing", "colour not in {blue, green}"]),
        (Multiway(1, ((0.0,), (1.0, None))), ["size = small", "size in {medium, missing}"]),
    ],
)
def test_questions_are_worded_in_the_users_values(question, expected):
    assert conditions(question, SCHEMA) == expected


def test_the_outline():
    assert list(outline(SMALL)) == [
        "all training rows (1,205 rows)",
        "|-- colour = red -> a (4 rows, 1 wrong)",
        "`-- colour != red (1,201 rows)",
        "    |-- colour = blue -> b (1,200 rows)",
        "    `-- colour != blue -> c (1 row)",
    ]


def test_rules_drop_only_what_is_implied():
    assert list(rules(SMALL)) == [
        "if colour = red then a (4 rows, 1 wrong)",
        "if colour = blue then b (1,200 rows)",
        "if colour not in {blue, red} then c (1 row)",
    ]
    dead_end = tree_of((AtMost(1, 0.0), (AtMost(1, 1.0), [1, 0, 0], [0, 0, 0]), [0, 1, 0]))
    assert next(rules(dead_end)) == (
        "if (size <= small or missing or unseen) and (size <= medium or missing or unseen) "
        "then a (1 row)"
    )
    assert list(rules(tree_of([0, 2, 0]))) == ["always b (2 rows)"]


@given(st.integers(0, 2**32 - 1))
def test_no_two_boxes_of_a_drawing_overlap(seed):
    tree = random_tree(np.random.default_rng(seed))
    picture = ElementTree.fromstring("".join(svg(tree)))
    boxes = [
        [float(r.get(a)) for a in ("y", "x", "width")] for r in picture.findall(f"{SVG}rect[@rx]")
    ]
    assert len(boxes) == tree.n_nodes
    assert all(0 <= x < x + width <= int(picture.get("width")) for _, x, width in boxes)
    for (top, x, width), (other_top, other_x, _) in combinations(sorted(boxes), 2):
        assert top != other_top or x + width < other_x


def test_dot_and_svg_give_a_node_the_same_colour():
    boxes = ElementTree.fromstring("".join(svg(SMALL))).findall(f"{SVG}rect[@rx]")
    in_dot = re.findall('fillcolor="(.*?)"', "".join(dot(SMALL)))
    assert in_dot == [box.get("fill") for box in boxes]
    assert len(set(in_dot)) == 4


def awkward_tree():
    schema = (Column(AWKWARD, "nominal", ("=1+1", "x")),)
    return tree_of((Equals(0, 0.0), [1, 0], [0, 1]), schema, (AWKWARD, "two\nlines\x1b"))


def texts_in(drawing):
    return {text.text for text in ElementTree.fromstring(drawing).iter(f"{SVG}text")}


def test_names_stay_text_in_svg():
    names = {"= =1+1", "≠ =1+1", AWKWARD, "two\\nlines\\x1b"}
    assert names <= texts_in("".join(svg(awkward_tree())))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_stay_text_in_dot():
    source = "\n".join(dot(awkward_tree()))
    drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True)
    assert {f"{AWKWARD} = =1+1?", AWKWARD, "two\\nlines\\x1b"} <= texts_in(drawn.stdout)
