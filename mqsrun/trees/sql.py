"""A tree as one SQL expression, for SQLite, DuckDB and PostgreSQL alike, or for a dialect."""

import re
from collections.abc import Iterator, Sequence
from uuid import uuid4

import sqlglot
from sqlglot.dialects import Dialect, Dialects, MySQL
from sqlglot.errors import ErrorLevel, SqlglotError

from mqsrun.errors import InputError, unknown
from mqsrun.phrases import grouped
from mqsrun.trees.privacy import published
from mqsrun.trees.questions import UNDECIDED, YES
from mqsrun.trees.recipes import recipe
from mqsrun.trees.routes import Label, route
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.sql_cells import Cell, Family, among, double, exactly, literal, quoted
from mqsrun.trees.tree import Tree

MAX_CHARACTERS = 5_000_000  # where an expression has to repeat its parts
MAX_VOTE_HEIGHT = 200  # of a tree that shares rows among branches

_TERMS_IN_BRACKETS = 30  # databases limit an expression's depth, and each + adds a level
_SHARED = ("sqlite", "duckdb", "postgres")
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql", "mssql": "tsql"}
_WAY_OUT = "Learn a smaller tree, or export this one as Python."
_HEAD = """\
/* The tree comes first. Below it, each cell is read, once all kinds of space are trimmed from it.
   A cell that cannot be read raises an error, which SQLite calls an integer overflow. */"""

Tests = dict[int, dict[int, str]]  # by inner node, and by branch or UNDECIDED: who goes there


class _Subqueries:
    """Names for the parts of an expression, each of which a subquery defines."""

    def __init__(self, tree: Tree) -> None:
        self.prefix = "_"
        while any(column.name.startswith(self.prefix) for column in tree.schema):
            self.prefix += "_"
        self.levels: dict[str, list[str]] = {}  # each level uses the one before it

    def define(self, level: str, name: str, expression: str) -> str:
        alias = quoted(self.prefix + name, '"')
        self.levels.setdefault(level, []).append(f"  {expression} AS {alias}")
        return alias

    def around(self, expression: str) -> str:
        source = ""
        for level, parts in self.levels.items():
            source = "\nFROM (SELECT\n" + ",\n".join(parts) + f"{source}\n) AS {level}"
        return f"{_HEAD}\n(SELECT {expression}{source})" if source else expression


class _Copies:
    """Many databases let no such subquery see the row. There, a part is written out each time."""

    def __init__(self, dialect: str) -> None:
        self.dialect, self.prefix = dialect, f"part_{uuid4().hex}_"
        self.parts: list[str] = []

    def define(self, level: str, name: str, expression: str) -> str:
        self.parts.append(f"({self.around(expression, pretty=False)})")
        return f"{self.prefix}{len(self.parts) - 1}"

    def around(self, expression: str, pretty: bool = True) -> str:
        try:
            parsed = sqlglot.parse_one(expression, read="postgres")
            text = parsed.sql(self.dialect, pretty=pretty, unsupported_level=ErrorLevel.RAISE)
        except (SqlglotError, RecursionError) as error:
            raise InputError(f"the tree cannot be written for {self.dialect}: {error}") from error
        pieces = re.split(rf"{self.prefix}(\d+)", text)
        pieces[1::2] = [self.parts[int(number)] for number in pieces[1::2]]
        _check_size(sum(map(len, pieces)))
        return "".join(pieces)


Names = _Subqueries | _Copies


def sql(
    tree: Tree,
    labels: Sequence[Label] | None = None,
    probability_of: str | None = None,
    dialect: str | None = None,
) -> list[str]:
    """The class, as one of `labels` if they are given, or else the probability of one class."""
    if probability_of is not None and probability_of not in tree.classes:
        raise InputError(unknown("class", probability_of, tree.classes))
    _check_names(tree)
    dialect, family = _dialect(dialect)
    names = _Subqueries(tree) if family == "shared" else _Copies(dialect)
    cells = {}
    for index in tree.columns_used:
        column = published(tree, index)
        cell = Cell(column, recipe(column, tree.schema[index]), family)
        text = names.define("texts", f"{index}_text", cell.text)
        outline = names.define("texts", f"{index}_outline", cell.outline) if cell.outline else text
        cells[index] = names.define("cells", column.name, cell.value(text, outline))
    tests = {
        node: _tests(tree, node, cells[question.column], family)
        for node, question in enumerate(tree.questions)
        if question
    }
    has_votes = tree.spreads and any(UNDECIDED in branches for branches in tests.values())
    if probability_of is None:
        results = list(map(literal, labels or tree.classes))
        by_node = [results[label] for label in tree.labels]
        lines = _vote(tree, tests, results, names) if has_votes else _case(tree, tests, by_node)
    else:
        index = tree.classes.index(probability_of)
        by_node = list(map(double, tree.probabilities[:, index]))
        sums = _probabilities(tree, tests, [index]) if has_votes else None
        lines = iter(sums) if sums else _case(tree, tests, by_node)
    return [names.around("\n".join(lines))]


def _dialect(given: str | None) -> tuple[str, Family]:
    """sqlglot's name for it, and its family."""
    name = "postgres" if given is None else _OTHER_NAMES.get(given.lower(), given.lower())
    if name not in (known := {each.value for each in Dialects} - {""}):
        raise InputError(unknown("dialect", name, sorted({*known, *_OTHER_NAMES})))
    if name in _SHARED:
        return name, "shared"
    return name, "mysql" if isinstance(Dialect.get_or_raise(name), MySQL) else "other"


def _case(tree: Tree, tests: Tests, results: list[str]) -> Iterator[str]:
    """A node's largest branch goes on in the same CASE, so the nesting stays logarithmic."""
    sizes = [1] * tree.n_nodes
    for node in reversed(tests):
        sizes[node] += sum(sizes[child] for child in tree.children[node])

    def lines(node: int, indent: str) -> Iterator[str]:
        yield f"{indent}CASE"
        while children := tree.children[node]:
            largest = max(reversed(children), key=sizes.__getitem__)
            for branch, test in tests[node].items():
                if branch == UNDECIDED:
                    yield f"{indent}  WHEN {test} THEN {results[node]}"
                elif (child := children[branch]) not in tests and child != largest:
                    yield f"{indent}  WHEN {test} THEN {results[child]}"
                elif child != largest:
                    yield f"{indent}  WHEN {test} THEN"
                    yield from lines(child, indent + "    ")
            node = largest
        yield f"{indent}  ELSE {results[node]}"
        yield f"{indent}END"

    return lines(0, "") if tests else iter(results)


def _vote(tree: Tree, tests: Tests, results: list[str], names: Names) -> Iterator[str]:
    """The first class that no later one beats, as in `majority`."""
    sums = _probabilities(tree, tests, range(len(results)))
    votes = [names.define("votes", f"{index}_vote", total) for index, total in enumerate(sums)]
    yield "CASE"
    for index, (vote, result) in enumerate(zip(votes, results, strict=True)):
        unbeaten = " AND ".join(f"{vote} > {other} - {EPSILON}" for other in votes[index + 1 :])
        yield f"  WHEN {unbeaten or '1 = 1'} THEN {result}"
    yield "END"


def _probabilities(tree: Tree, tests: Tests, classes: Sequence[int]) -> list[str]:
    """For each class, a sum over the leaves: its probability, times the row's share there."""
    if tree.height > MAX_VOTE_HEIGHT:
        raise InputError(
            "this tree shares a row with a missing value among its branches, and the SQL for that "
            f"would be over {MAX_VOTE_HEIGHT} levels deep. {_WAY_OUT}"
        )
    terms: dict[int, list[str]] = {index: [] for index in classes}
    length = 0
    for node, factors in _ends(tree, tests):
        for index in classes:
            if probability := tree.probabilities[node, index]:
                terms[index].append(double(probability) + factors)
                length += len(factors)
        _check_size(length)
    return [_sum(terms[index] or ["0e0"]) for index in classes]


def _ends(tree: Tree, tests: Tests) -> Iterator[tuple[int, str]]:
    """Each node at which a row can end, with the factors of the row's share there."""
    pending = [(0, "")]
    while pending:
        node, factors = pending.pop()
        if node not in tests:
            yield node, factors
            continue
        shares, undecided = tree.spread_shares(node), tests[node].get(UNDECIDED)
        if undecided and shares is None:
            yield node, f"{factors}\n    * CASE WHEN {undecided} THEN 1 ELSE 0 END"
        for branch, child in enumerate(tree.children[node]):
            cases = f"WHEN {tests[node][branch]} THEN 1"
            if undecided and shares is not None:
                cases += f" WHEN {undecided} THEN {double(shares[branch])}"
            pending.append((child, f"{factors}\n    * CASE {cases} ELSE 0 END"))


def _sum(terms: list[str]) -> str:
    starts = range(0, len(terms), _TERMS_IN_BRACKETS)
    sums = ["(" + "\n  + ".join(terms[at : at + _TERMS_IN_BRACKETS]) + ")" for at in starts]
    return sums[0] if len(sums) == 1 else _sum(sums)


def _check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"the SQL would have over {MAX_CHARACTERS:,} characters. {_WAY_OUT}")


def _tests(tree: Tree, node: int, cell: str, family: Family) -> dict[int, str]:
    """For each branch, a condition that is true of exactly its rows."""
    question = tree.questions[node]
    assert question is not None
    missing, other, listed, at_most = route(question, tree.schema[question.column])

    def compared(sign: str, value: str | float) -> str:
        """A cell that SQLite has as text is misread just as the literal is."""
        if family == "shared" and isinstance(value, float) and (exact := exactly(value)):
            return f"({cell} {sign} {exact} OR {cell} = {literal(value)})"
        return f"{cell} {sign} {literal(value)}"

    def is_among(values: Sequence[str | float]) -> str:
        if len(values) > 1 and not any(isinstance(v, float) and exactly(v) for v in values):
            return among(cell, values)
        return " OR ".join(compared("=", value) for value in values)

    if at_most is not None:
        test = compared("<=", at_most)
        is_plain = not test.startswith(f"({cell} ")
        parts = {
            YES: [test],
            other: [f"{cell} > {literal(at_most)}" if is_plain else f"NOT {test}"],
        }
    else:
        by_branch = grouped((branch, value) for value, branch in listed.items())
        parts = {branch: [is_among(values)] for branch, values in by_branch.items()}
        parts[other] = [f"NOT ({is_among(list(listed))})" if listed else f"{cell} IS NOT NULL"]
    parts.setdefault(missing, []).append(f"{cell} IS NULL")
    never = dict.fromkeys(range(question.n_branches), "1 = 0")
    return never | {branch: " OR ".join(some) for branch, some in parts.items()}


def _check_names(tree: Tree) -> None:
    folded = [column.name.encode(errors="replace").lower() for column in tree.schema]  # ASCII only
    for index in tree.columns_used:
        name = tree.schema[index].name
        if not name:
            raise InputError("SQL cannot ask about a column with no name; give it one")
        if folded.count(folded[index]) > 1:
            raise InputError(
                f"SQL cannot tell column {name!r} from another whose name differs only in letter "
                "case. Rename one, or export the tree as Python."
            )
