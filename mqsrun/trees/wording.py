"""Questions and their branches in the user's own names and values."""

from collections.abc import Iterable
from typing import assert_never

from mqsrun.trees.questions import NO, YES, AtMost, Equals, Multiway, Query, Question
from mqsrun.trees.schema import Column, Schema, as_text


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
        case AtMost():
            return _sides(question, column)
        case Multiway(groups=groups):
            return [_membership(column, group) for group in groups]
    assert_never(question)


def _sides(question: AtMost, column: Column) -> list[str]:
    if column.kind == "nominal":  # a threshold on codes picks the first few categories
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
