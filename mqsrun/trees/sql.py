"""A tree as one SQL expression, which SQLite and DuckDB read alike."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from mqsrun.errors import InputError, unknown
from mqsrun.trees.questions import UNDECIDED, YES
from mqsrun.trees.routes import Label, route
from mqsrun.trees.sample import EPSILON
from mqsrun.trees.tree import Tree

# For a tree that shares rows among branches, whose expression repeats each path.
MAX_VOTE_CHARACTERS, MAX_VOTE_HEIGHT = 5_000_000, 200

_TERMS_IN_BRACKETS = 30  # databases limit an expression's depth, and each + adds a level

Tests = dict[int, dict[int, str]]  # by inner node, and by branch or UNDECIDED: who goes there


def sql(
    tree: Tree, labels: Sequence[Label] | None = None, probability_of: str | None = None
) -> Iterator[str]:
    """The class, as one of `labels` if they are given, or else the probability of one class."""
    if probability_of is not None and probability_of not in tree.classes:
        raise InputError(unknown("class", probability_of, tree.classes))
    _check_names(tree)
    tests = {node: _tests(tree, node) for node, children in enumerate(tree.children) if children}
    has_votes = tree.spreads and any(UNDECIDED in branches for branches in tests.values())
    if probability_of is None:
        names = list(map(_literal, labels or tree.classes))
        if has_votes:
            return _vote(tree, tests, names)
        return _case(tree, tests, [names[label] for label in tree.labels])
    index = tree.classes.index(probability_of)
    if has_votes:
        return iter(_probabilities(tree, tests, [index]))
    return _case(tree, tests, list(map(_double, tree.probabilities[:, index])))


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


def _vote(tree: Tree, tests: Tests, names: list[str]) -> Iterator[str]:
    """The first class that no other beats, as in `majority`."""
    prefix = "p"
    while any(re.fullmatch(rf"{prefix}\d+", column.name.lower()) for column in tree.schema):
        prefix += "_"
    aliases = [f"{prefix}{index}" for index in range(len(names))]
    sums = _probabilities(tree, tests, range(len(names)))
    yield "(SELECT CASE"
    for alias, name in zip(aliases, names, strict=True):
        unbeaten = " AND ".join(f"{alias} > {other} - {EPSILON}" for other in aliases)
        yield f"  WHEN {unbeaten} THEN {name}"
    yield "END FROM (SELECT"
    yield ",\n".join(f"{total} AS {alias}" for total, alias in zip(sums, aliases, strict=True))
    yield ") AS votes)"


def _probabilities(tree: Tree, tests: Tests, classes: Sequence[int]) -> list[str]:
    """For each class, a sum over the leaves: its probability, times the row's share there."""
    if tree.height > MAX_VOTE_HEIGHT:
        raise _too_large(f"be over {MAX_VOTE_HEIGHT} levels deep")
    terms: dict[int, list[str]] = {index: [] for index in classes}
    length = 0
    for node, factors in _ends(tree, tests):
        for index in classes:
            if probability := tree.probabilities[node, index]:
                terms[index].append(_double(probability) + factors)
                length += len(factors)
        if length > MAX_VOTE_CHARACTERS:
            raise _too_large(f"have over {MAX_VOTE_CHARACTERS:,} characters")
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
                cases += f" WHEN {undecided} THEN {_double(shares[branch])}"
            pending.append((child, f"{factors}\n    * CASE {cases} ELSE 0 END"))


def _sum(terms: list[str]) -> str:
    starts = range(0, len(terms), _TERMS_IN_BRACKETS)
    sums = ["(" + "\n  + ".join(terms[at : at + _TERMS_IN_BRACKETS]) + ")" for at in starts]
    return sums[0] if len(sums) == 1 else _sum(sums)


def _too_large(excess: str) -> InputError:
    return InputError(
        "this tree shares a row with a missing value among its branches, and the SQL for that "
        f"would {excess}. Learn a smaller tree, or export this one as Python."
    )


def _tests(tree: Tree, node: int) -> dict[int, str]:
    """For each branch, a condition that is true of exactly its rows."""
    question = tree.questions[node]
    assert question is not None
    column = tree.schema[question.column]
    missing, other, listed, at_most = route(question, column)
    name = _quoted(column.name, '"')
    cell, is_there, is_missing = f"CAST({name} AS TEXT)", f"{name} IS NOT NULL", f"{name} IS NULL"
    if column.kind == "numeric":  # SQLite imports a blank as '', and would cast that to 0
        is_there, is_missing = f"{cell} <> ''", f"COALESCE({cell}, '') = ''"
        cell = f"{is_there} AND CAST({name} AS DOUBLE PRECISION)"
    literals: dict[int, list[str]] = {}
    for value, branch in listed.items():
        literals.setdefault(branch, []).append(_literal(value))

    parts = {branch: [f"{cell} IN ({', '.join(some)})"] for branch, some in literals.items()}
    if at_most is not None:
        parts = {YES: [f"{cell} <= {_exact(at_most)}"], other: [f"{cell} > {_exact(at_most)}"]}
    elif literals:
        parts[other] = [f"{cell} NOT IN ({', '.join(map(', '.join, literals.values()))})"]
    else:
        parts[other] = [is_there]
    parts.setdefault(missing, []).append(is_missing)
    never = dict.fromkeys(range(question.n_branches), "1 = 0")
    return never | {branch: " OR ".join(some) for branch, some in parts.items()}


def _exact(number: float) -> str:
    """SQLite may misread a decimal fraction by one bit, but it divides whole numbers exactly."""
    decimal = Decimal(repr(number))
    places = -int(decimal.as_tuple().exponent)
    digits = int(decimal.scaleb(places))
    if abs(digits) < 2**53 and 0 <= places <= 22:
        return _double(number) if decimal == number else f"({digits} / 1e{places})"
    whole, divisor = number.as_integer_ratio()
    shift = max(whole.bit_length() - 53, 0)
    sign, bits = ("*", shift) if shift else ("/", divisor.bit_length() - 1)
    powers = "".join(f" {sign} {2 ** min(bits - done, 52)}" for done in range(0, bits, 52))
    return f"({whole >> shift} * 1e0{powers})"


def _double(number: float) -> str:
    """With an exponent, as DuckDB would otherwise read a DECIMAL."""
    text = repr(float(number))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _literal(label: Label) -> str:
    if isinstance(label, str):
        return _quoted(label, "'")
    return _exact(label) if isinstance(label, float) else str(label).upper()


def _quoted(text: str, quote: str) -> str:
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(
            f"SQL cannot hold the character {found[0]!r} of {text!r}. Rename it, or export the "
            "tree as Python."
        )
    return quote + text.replace(quote, quote * 2) + quote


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
