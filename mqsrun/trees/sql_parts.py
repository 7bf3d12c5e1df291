"""An SQL expression with named parts, in any dialect. It is first written as for PostgreSQL."""

import re
from collections import defaultdict
from uuid import uuid4

import sqlglot
from sqlglot.dialects import Dialect, Dialects, MySQL
from sqlglot.errors import ErrorLevel, SqlglotError

from mqsrun.errors import InputError, unknown

MAX_CHARACTERS = 5_000_000
WAY_OUT = "Learn a smaller tree, or export this one as Python."

_SHARED = ("sqlite", "duckdb", "postgres")  # they all read the expression as it is written
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql", "mssql": "tsql"}
_HEAD = """\
/* Each cell is trimmed and read in a few steps, and then the tree asks about it.
   A cell that cannot be read raises an error, which SQLite calls an integer overflow. */"""


class Parts:
    """Each part is computed once, in a subquery. It may use the parts of earlier steps.

    MariaDB lets only JSON_TABLE see the row there, and many other databases let nothing see it.
    For those, a part is written out each time.
    """

    def __init__(self, dialect: str | None, columns: list[str]) -> None:
        name = "postgres" if dialect is None else _OTHER_NAMES.get(dialect.lower(), dialect.lower())
        if name not in (known := {each.value for each in Dialects} - {""}):
            raise InputError(unknown("dialect", name, sorted({*known, *_OTHER_NAMES})))
        is_mysql = isinstance(Dialect.get_or_raise(name), MySQL)
        self.family = "shared" if name in _SHARED else "mysql" if is_mysql else "other"
        self.dialect, self.prefix = name, f"_{uuid4().hex}" if self.family == "other" else "_"
        while any(column.startswith(self.prefix) for column in columns):
            self.prefix += "_"
        self.expressions: dict[str, str] = {}
        self.steps: dict[int, dict[str, bool]] = defaultdict(dict)  # names, and if each is a number

    def define(self, step: int, word: str, expression: str, is_number: bool = False) -> str:
        """A name for the expression. The `word` helps a reader."""
        name = f"{self.prefix}{len(self.expressions)}_{re.sub('[^A-Za-z0-9]', '', word)[:20]}"
        self.expressions[name], self.steps[step][name] = self._written(expression), is_number
        return name

    def around(self, expression: str) -> str:
        expression = self._written(expression, pretty=True)
        if self.family == "other" or not self.steps:
            return expression
        if self.family == "mysql":
            tables = ",\n".join(map(self._json_table, self.steps))
            # Without RAND, MariaDB would reuse the answer for "AA" when it meets "aa".
            return f"(SELECT {expression}\nFROM {tables}\nWHERE RAND() >= 0)"
        tables = ",\n".join(map(self._common_table, self.steps))
        return f"{_HEAD}\n(WITH {tables}\nSELECT {expression}\nFROM step{len(self.steps) - 1})"

    def _common_table(self, step: int) -> str:
        parts = ",\n".join(f"  {self.expressions[name]} AS {name}" for name in self.steps[step])
        select = f"SELECT *,\n{parts}\nFROM step{step - 1}" if step else f"SELECT\n{parts}\n"
        return f"step{step} AS MATERIALIZED ({select})"

    def _json_table(self, step: int) -> str:
        text = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"  # or it would ignore case
        values = ",\n  ".join(map(self.expressions.__getitem__, self.steps[step]))
        columns = ",\n  ".join(
            f"{name} {'DOUBLE' if is_number else text} PATH '$[{place}]'"
            for place, (name, is_number) in enumerate(self.steps[step].items())
        )
        return f"JSON_TABLE(JSON_ARRAY(\n  {values}\n), '$' COLUMNS (\n  {columns}\n)) step{step}"

    def _written(self, expression: str, pretty: bool = False) -> str:
        self._check_size(len(expression))
        if self.family == "shared":
            return expression
        try:
            parsed = sqlglot.parse_one(expression, read="postgres")
            text = parsed.sql(self.dialect, pretty=pretty, unsupported_level=ErrorLevel.RAISE)
        except (SqlglotError, RecursionError) as error:
            raise InputError(f"the tree cannot be written for {self.dialect}: {error}") from error
        if self.family == "mysql":
            return text
        pieces = re.split(rf"({self.prefix}\w+)", text)
        self._check_size(len(text) + sum(len(self.expressions[name]) for name in pieces[1::2]))
        pieces[1::2] = [f"({self.expressions[name]})" for name in pieces[1::2]]
        return "".join(pieces)

    def _check_size(self, more: int) -> None:
        if more + sum(map(len, self.expressions.values())) > MAX_CHARACTERS:
            raise InputError(f"the SQL would have over {MAX_CHARACTERS:,} characters. {WAY_OUT}")
