"""A tree as one SQL expression, for SQLite, DuckDB and PostgreSQL alike, or for a dialect."""

from collections.abc import Iterator, Sequence

from mqsrun.errors import InputError, unknown
from mqsrun.phrases import grouped
from mqsrun.trees.questions import UNDECIDED, YES, Question
from mqsrun.trees.recipes import Label, Value, recipe, route
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.schema import Column
from mqsrun.trees.sql_cells import among, define_cell, double, exactly, literal
from mqsrun.trees.sql_parts import WAY_OUT, Parts
from mqsrun.trees.tree import Tree

MAX_VOTE_HEIGHT = 200  # of a tree that shares rows among branches
_TERMS_IN_BRACKETS = 30  # databases limit an expression's depth, and each + adds a level

Tests = dict[int, dict[int, str]]  # by inner node, and by branch or UNDECIDED: who goes there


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
    parts = Parts(dialect, [column.name for column in tree.schema])
    cells = {at: define_cell(tree.schema[at], recipe(tree, at), parts) for at in tree.columns_used}
    tests = {
        node: _tests(question, tree.schema[question.column], cells[question.column], parts.family)
        for node, question in enumerate(tree.questions)
        if question
    }
    has_votes = tree.spreads and any(UNDECIDED in branches for branches in tests.values())
    if probability_of is None:
        results = list(map(literal, labels or tree.classes))
        by_node = [results[label] for label in tree.labels]
        lines = _vote(tree, tests, results, parts) if has_votes else _case(tree, tests, by_node)
    else:
        risks = tree.probabilities[:, tree.classes.index(probability_of)].tolist()
        by_node = list(map(double, risks))
        lines = iter([_mean(tree, tests, risks)]) if has_votes else _case(tree, tests, by_node)
    return [parts.around("\n".join(lines))]


def _case(tree: Tree, tests: Tests, results: list[str]) -> Iterator[str]:
    """A node's largest branch goes on in the same CASE, so the nesting stays logarithmic."""

    def lines(node: int, indent: str) -> Iterator[str]:
        yield f"{indent}CASE"
        while children := tree.children[node]:
            largest = max(reversed(children), key=tree.sizes.__getitem__)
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


def _vote(tree: Tree, tests: Tests, results: list[str], parts: Parts) -> Iterator[str]:
    """The first class that no later one beats, as in `majority`."""
    step, by_class = len(parts.steps), tree.probabilities.T.tolist()
    votes = [parts.define(step, "vote", _mean(tree, tests, each), True) for each in by_class]
    yield "CASE"
    for index, (vote, result) in enumerate(zip(votes, results, strict=True)):
        unbeaten = " AND ".join(f"{vote} > {other} - {EPSILON}" for other in votes[index + 1 :])
        yield f"  WHEN {unbeaten or '1 = 1'} THEN {result}"
    yield "END"


def _mean(tree: Tree, tests: Tests, risks: list[float]) -> str:
    """A sum over the nodes at which a row can end: each one's risk, times the row's share there."""
    if tree.height > MAX_VOTE_HEIGHT:
        raise InputError(
            "this tree shares a row with a missing value among its branches, and the SQL for that "
            f"would be over {MAX_VOTE_HEIGHT} levels deep. {WAY_OUT}"
        )
    terms, pending = [], [(0, "")]
    while pending:
        node, factors = pending.pop()
        if node not in tests:
            terms.append((risks[node], factors))
            continue
        shares, undecided = tree.spread_shares(node), tests[node].get(UNDECIDED)
        if undecided and shares is None:
            terms.append((risks[node], f"{factors}\n    * CASE WHEN {undecided} THEN 1 ELSE 0 END"))
        for branch, child in enumerate(tree.children[node]):
            cases = f"WHEN {tests[node][branch]} THEN 1"
            if undecided and shares is not None:
                cases += f" WHEN {undecided} THEN {double(shares[branch])}"
            pending.append((child, f"{factors}\n    * CASE {cases} ELSE 0 END"))
    return _sum([double(risk) + factors for risk, factors in terms if risk] or ["0e0"])


def _sum(terms: list[str]) -> str:
    starts = range(0, len(terms), _TERMS_IN_BRACKETS)
    sums = ["(" + "\n  + ".join(terms[at : at + _TERMS_IN_BRACKETS]) + ")" for at in starts]
    return sums[0] if len(sums) == 1 else _sum(sums)


def _tests(question: Question, column: Column, cell: str, family: str) -> dict[int, str]:
    """For each branch, a condition that is true of exactly its rows."""
    missing, other, listed, at_most = route(question, column)

    def compared(sign: str, value: Value) -> str:
        """A cell that SQLite has as text is misread just as the literal is."""
        if family == "shared" and isinstance(value, float) and (exact := exactly(value)):
            return f"({cell} {sign} {exact} OR {cell} = {literal(value)})"
        return f"{cell} {sign} {literal(value)}"

    def is_among(values: Sequence[Value]) -> str:
        if len(values) > 1 and not any(isinstance(v, float) and exactly(v) for v in values):
            return among(cell, values)
        return " OR ".join(compared("=", value) for value in values)

    if at_most is not None:
        test = compared("<=", at_most)
        is_plain = test.startswith(cell)
        parts = {YES: [test], other: [compared(">", at_most) if is_plain else f"NOT {test}"]}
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
