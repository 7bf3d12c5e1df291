"""The printed rules, read back by an evaluator that knows only their words."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.trees.couplets import couplets
from mqsrun.trees.drawing import dot, svg
from mqsrun.trees.model_file import tree_from_json, tree_to_json
from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, OneOf
from mqsrun.trees.text import outline, row_rules, rules
from mqsrun.trees.tree import Node, Tree
from tests.trees.random_trees import SCHEMA, cells_of, random_rows, random_tree
from tests.trees.test_showing import texts_in, tree_of

COLUMNS = {column.name: column for column in SCHEMA}


def holds(condition, row):
    name, _, rest = condition.strip("()").partition(" ")
    column, cell = COLUMNS[name], row[name]
    is_unseen = cell is not None and column.kind != "numeric" and cell not in column.values
    word = "missing" if cell is None else f"{cell:g}" if column.kind == "numeric" else cell
    rank = float if column.kind == "numeric" else column.values.index

    def is_true(part):
        match part.removeprefix("is ").replace("not in", "outside").split(" ", 1):
            case ["missing"]:
                return cell is None
            case ["unseen"]:
                return is_unseen
            case ["not", "missing"]:
                return cell is not None
            case ["=" | "in" | "!=" | "outside" as sign, values]:
                return (word in values.strip("{}").split(", ")) == (sign in ("=", "in"))
            case ["<=" | ">" as sign, limit]:
                is_known = cell is not None and not is_unseen
                return is_known and (rank(cell) <= rank(limit)) == (sign == "<=")
        raise AssertionError(part)

    return any(map(is_true, rest.split(" or ")))


def matches(rule, row):
    premise = re.match("if (.*) then ", rule)
    return not premise or all(holds(condition, row) for condition in premise[1].split(" and "))


@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans())
def test_each_row_matches_one_rule_and_gets_its_class(seed, spreads, had_missing):
    rng = np.random.default_rng(seed)
    tree, X = random_tree(rng, spreads), random_rows(rng)
    tree = replace(tree, schema=tuple(replace(c, has_missing=had_missing) for c in SCHEMA))
    printed = list(rules(tree))
    for row, label, explained in zip(cells_of(X), tree.predict(X), row_rules(tree, X), strict=True):
        (rule,) = (line for line in printed if matches(line, row))
        assert explained == rule
        if "then a vote" in rule:
            assert spreads
        else:
            assert re.search(r"(then|always) (\w) \(", rule)[2] == tree.classes[label]


def test_the_rules_say_what_becomes_of_a_row_that_fits_no_branch():
    heavy = (OneOf(0, (0.0,), UNDECIDED), [0, 3, 0], [0, 0, 1])
    tree = tree_of((AtMost(2, 1.0, UNDECIDED), [2, 0, 0], heavy))
    assert list(rules(tree))[-1] == "if weight is missing then b (6 rows)"
    vote = "a vote of the branches, weighted by their rows"
    assert list(rules(replace(tree, spreads=True)))[-2:] == [
        f"if weight > 1 and (colour is missing or unseen) then b (4 rows, by {vote})",
        f"if weight is missing then {vote} (6 rows)",
    ]


def test_a_rule_names_no_missing_value_that_it_also_rules_out():
    tree = tree_of((AtMost(2, 6.0, YES), (AtMost(2, 3.0, YES), [1, 0, 0], [0, 1, 0]), [0, 0, 1]))
    assert list(rules(tree))[1] == "if weight <= 6 and weight > 3 then b (1 row)"


def test_the_conditions_on_a_nominal_column_become_one():
    inside, outside = ((Equals(0, code), [1, 0, 0], [0, 1, 0]) for code in (0.0, 1.0))
    tree = tree_of((OneOf(0, (0.0, 2.0)), inside, outside))
    assert [rule.partition(" then ")[0] for rule in rules(tree)] == [
        "if colour = blue",
        "if colour = red",
        "if colour = green",
        "if colour not in {blue, green, red}",
    ]


@given(st.integers(0, 2**32 - 1), st.booleans(), st.booleans())
def test_apply_finds_where_a_row_stops(seed, spreads, binary):
    rng = np.random.default_rng(seed)
    tree, X = random_tree(rng, spreads, binary), random_rows(rng)
    for row, found in zip(X, tree.apply(X), strict=True):
        node = 0
        while (q := tree.questions[node]) and (branch := q.branch(row[[q.column]])[0]) != UNDECIDED:
            node = tree.children[node][branch]
        assert found == node


def risk_tree(missing):
    nodes = [
        (Node(np.array([10, 90]), OneOf(0, (0.0, 2.0), missing), None, [0.1, 0.9]), [1, 2]),
        (Node(np.array([10, 10]), probabilities=[0.4, 0.6]), []),
        (Node(np.array([0, 80]), probabilities=[0.00042, 0.99958]), []),
    ]
    return replace(Tree.build(SCHEMA, ('"ill"', "well"), 0, nodes.__getitem__), is_risk=True)


@pytest.mark.parametrize(
    ("missing", "yes", "no"),
    [(NO, "in {blue, red}", "not in {blue, red}"), (YES, "not in {green}", "in {green}")],
)
def test_a_risk_tree_shows_the_risk_of_its_rarer_class(missing, yes, no):
    tree = tree_from_json(tree_to_json(risk_tree(missing)))
    assert list(rules(tree)) == [
        f'if colour {yes} then well (risk of "ill": 40.0%; 10 of 20 rows)',
        f'if colour {no} then well (risk of "ill": 0.042%; 0 of 80 rows)',
    ]
    assert next(outline(tree.cut({0}))).endswith('(risk of "ill": 10.0%; 10 of 100 rows)')
    assert list(couplets(tree))[1].endswith('well (risk of "ill": 40.0%; 10 of 20 rows)')
    assert r"risk of \"ill\": 40.0%; 10 of 20 rows" in "".join(dot(tree))
    assert {"40.0%", 'risk of "ill"', "10 of 20 rows"} <= texts_in("".join(svg(tree)))
