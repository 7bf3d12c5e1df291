"""Exported SQL and Python are run, and must answer as the tree does."""

import math
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mqsrun import CARTClassifier, InputError
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.models.export import export_python, export_sql
from mqsrun.trees.python import python
from mqsrun.trees.questions import UNDECIDED, AtMost, Equals
from mqsrun.trees.schema import Column
from mqsrun.trees.sql import sql
from tests.learners.test_battery import QUICK
from tests.trees.random_trees import SCHEMA, cells_of, chain, random_rows, random_tree
from tests.trees.test_showing import tree_of

TYPES = {str: "TEXT", float: "DOUBLE", bool: "BOOLEAN"}
ODD = ["select", "it's", 'a "b"', "two\nlines", "--", "p0", "\\", "ż;", "?", "1", "{x}"]


@pytest.fixture(scope="module", params=["sqlite3", "duckdb"])
def database(request):
    engine = sqlite3 if request.param == "sqlite3" else pytest.importorskip("duckdb")
    with closing(engine.connect(":memory:")) as connection:
        yield connection


def select(database, expression, rows):
    kinds = {name: type(cell) for row in rows for name, cell in row.items() if cell is not None}
    columns = [
        '"{}" {}'.format(name.replace('"', '""'), TYPES[kinds.get(name, str)]) for name in rows[0]
    ]
    database.execute("DROP TABLE IF EXISTS t")
    database.execute(f"CREATE TABLE t (place INTEGER, {', '.join(columns)})")
    marks = ", ".join([f"(?{', ?' * len(columns)})"] * len(rows))
    cells = [cell for place, row in enumerate(rows) for cell in (place, *row.values())]
    database.execute(f"INSERT INTO t VALUES {marks}", cells)
    found = database.execute(f"SELECT {expression} FROM t ORDER BY place").fetchall()
    return [value for (value,) in found]


def functions(source):
    exec(source, names := {})
    return names["predict"], names["predict_proba"]


def check(database, tree, X):
    rows, classes = cells_of(X, tree.schema), [tree.classes[index] for index in tree.predict(X)]
    predict, predict_proba = functions("\n".join(python(tree)))
    assert list(map(predict, rows)) == classes
    assert [list(predict_proba(row).values()) for row in rows] == tree.predict_proba(X).tolist()
    assert select(database, "\n".join(sql(tree)), rows) == classes
    risks = select(database, "\n".join(sql(tree, probability_of=tree.classes[1])), rows)
    np.testing.assert_allclose(risks, tree.predict_proba(X)[:, 1], rtol=1e-13)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.booleans(), st.permutations(ODD))
def test_any_tree_with_odd_names(database, seed, spreads, names):
    rng = np.random.default_rng(seed)
    schema = tuple(
        replace(column, name=name, values=tuple(names[3 : 3 + len(column.values)]))
        for column, name in zip(SCHEMA, names, strict=False)
    )
    tree = replace(random_tree(rng, spreads), schema=schema, classes=tuple(names[-3:]))
    check(database, tree, random_rows(rng))


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.booleans())
def test_a_file_that_is_imported_as_text_may_have_blanks(seed, spreads):
    rng = np.random.default_rng(seed)
    tree, X = random_tree(rng, spreads), random_rows(rng)
    rows = [
        {k: "" if cell is None else str(cell) for k, cell in row.items()} for row in cells_of(X)
    ]
    classes = [tree.classes[index] for index in tree.predict(X)]
    assert list(map(functions("\n".join(python(tree)))[0], rows)) == classes
    with closing(sqlite3.connect(":memory:")) as database:
        assert select(database, "\n".join(sql(tree)), rows) == classes


@given(st.floats(-1e308, 1e308) | st.integers(-(10**6), 10**6).map(lambda n: n / 1000))
def test_a_threshold_holds_to_the_last_bit(database, limit):
    around = [math.nextafter(limit, -math.inf), limit, math.nextafter(limit, math.inf)]
    tree = tree_of((AtMost(2, limit), [1, 0, 0], [0, 1, 0]))
    rows = [{"weight": number} for number in around]
    # Where SQLite misreads the digits, the number that it makes of them must go the same way.
    assume(select(database, f"CAST('{limit!r}' AS DOUBLE)", rows)[0] == limit)
    assert select(database, "\n".join(sql(tree)), rows) == ["a", "a", "b"]
    assert list(map(functions("\n".join(python(tree)))[0], rows)) == ["a", "a", "b"]


@pytest.mark.slow
def test_a_deep_tree(database):
    check(database, chain(1500), np.array([[0, 0, weight] for weight in (0, 777, 1500, np.nan)]))


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_every_learner_on_missing_and_unseen_values(database, name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "town": rng.choice(list("abcde"), 200),
            "size": pd.Categorical(rng.choice(list("SML"), 200), list("SML"), ordered=True),
            "member": pd.Series(rng.random(200) < 0.5, dtype="boolean"),
            "floor": pd.Categorical(rng.integers(3, size=200).astype(float)),
            "age": rng.normal(size=200),
        }
    )
    signs = X.town.isin(["a", "d"]), X["size"] > "S", X.member, X.floor == 1, X.age > 0
    y = np.sum(signs, axis=0, dtype=int) // 2
    X = X.mask(rng.random(X.shape) < 0.1)
    model = learner_class(name)(random_state=0, **QUICK.get(name, {})).fit(X, y)
    new = X.astype(object).where(X.notna(), None)
    new.loc[:9, "town"], new.loc[5:14, "size"], new.loc[15:24, "town"] = "z", "XL", ""
    rows, expected = new.to_dict("records"), model.predict(new).tolist()
    assert select(database, export_sql(model), rows) == expected
    assert list(map(functions(export_python(model))[0], rows)) == expected
    risks = select(database, export_sql(model, probability_of=1), rows)
    np.testing.assert_allclose(risks, model.predict_proba(new)[:, 1], rtol=1e-13)


@pytest.mark.parametrize(
    ("values", "cells", "expected"),
    [
        (("1", "2"), ["1", "1.0", "1.00", "01"], "aaab"),
        (("1", "2"), [1.0, 2.0, 1.5], "abb"),
        (("1.0", "1.5"), [1.0, 1.5], "ab"),
        (("1.0", "1.5"), ["1", "1.0"], "aa"),
        (("1", "1.0"), ["1", "1.0"], "ab"),
        (("", "x"), ["", "x", None], "abb"),
        (("True",), [True, False, None], "abb"),
        (("True",), ["true", "1", "Yes", "no"], "aaab"),
    ],
)
def test_a_category_is_known_however_it_is_stored(database, values, cells, expected):
    column = Column("x", "nominal", values)
    tree = tree_of((Equals(0, 0.0), [1, 0, 0], [0, 1, 0]), (column,))
    rows, X = [{"x": cell} for cell in cells], column.encode(pd.Series(cells))[:, None]
    assert [tree.classes[index] for index in tree.predict(X)] == list(expected)
    assert select(database, "\n".join(sql(tree)), rows) == list(expected)
    assert list(map(functions("\n".join(python(tree)))[0], rows)) == list(expected)


@pytest.mark.parametrize(
    ("names", "value", "cause"),
    [
        (["age", "Age"], "x", "differs only in letter case"),
        ([""], "x", "no name"),
        (["a\0"], "x", "cannot hold the character"),
        (["a"], "x\0", "cannot hold the character"),
    ],
)
def test_what_sql_cannot_name_is_refused_but_python_takes_it(names, value, cause):
    schema = tuple(Column(name, "nominal", (value,)) for name in names)
    tree = tree_of((Equals(0, 0.0), [1, 0, 0], [0, 1, 0]), schema)
    with pytest.raises(InputError, match=cause):
        list(sql(tree))
    predict, _ = functions("\n".join(python(tree)))
    assert [predict({names[0]: cell}) for cell in (value, "y", None)] == ["a", "b", "b"]


def test_a_vote_too_deep_for_sql_is_refused():
    tree = chain(201)
    questions = tuple(q and replace(q, missing=UNDECIDED) for q in tree.questions)
    with pytest.raises(InputError, match="200 levels"):
        list(sql(replace(tree, questions=questions, spreads=True)))


@pytest.mark.parametrize("export", [export_sql, export_python])
def test_a_pipeline_that_transforms_is_refused(export):
    model = make_pipeline(StandardScaler(), CARTClassifier()).fit([[1], [2]], ["a", "b"])
    with pytest.raises(InputError, match="earlier steps of a pipeline"):
        export(model)


@pytest.mark.parametrize("name", ["c45", "id3", "cart"])
@pytest.mark.parametrize("stored", ["FLOAT", "DOUBLE", "TEXT"])
def test_numbers_of_single_precision_however_they_are_widened(database, name, stored):
    X = pd.DataFrame({"x": np.repeat([0.1, 0.3, 0.7, 1.1, 2.3, 9.9], 3).astype(np.float32)})
    model = learner_class(name)().fit(X, y := np.repeat(list("abcabc"), 3).tolist())
    assert model.predict(X).tolist() == y
    for cells in X.x.tolist(), [str(cell) for cell in X.x.to_numpy()]:
        database.execute("DROP TABLE IF EXISTS t")
        database.execute(f"CREATE TABLE t (x {stored})")
        database.executemany("INSERT INTO t VALUES (?)", [(cell,) for cell in cells])
        found = database.execute(f"SELECT {export_sql(model)} FROM t").fetchall()
        assert [value for (value,) in found] == y
        assert [functions(export_python(model))[0]({"x": cell}) for cell in cells] == y


def test_every_form_of_a_missing_cell(database):
    X = pd.DataFrame({"n": [1, 2, None] * 3, "day": pd.to_datetime(["2024-01-01", None, None] * 3)})
    for name, cells in (*X.items(), ("word", pd.Series(["x", "y", None] * 3))):
        model = CARTClassifier().fit(cells.to_frame(name), cells.isna())
        predict, _ = functions(export_python(model))
        assert all(predict({name: gap}) for gap in (None, "", math.nan, pd.NA, pd.NaT))
        assert not predict({name: cells[0]})
    model = CARTClassifier().fit(X[["n"]], ["a", "b", "a"] * 3)
    assert select(database, export_sql(model), [{"n": math.nan}, {"n": 2.0}]) == ["a", "b"]


@pytest.mark.parametrize("cell", ["85%", "$80", "1,200.50", "-", "inf", "9e999", "####", "tall"])
def test_a_cell_that_is_no_number_is_an_error(database, cell):
    tree = tree_of((AtMost(2, 5.0), [1, 0, 0], [0, 1, 0]))
    with pytest.raises(Exception, match=r"integer overflow|cannot read this cell of weight"):
        select(database, "\n".join(sql(tree)), [{"weight": cell}])
    with pytest.raises(ValueError, match="weight: the tree cannot read"):
        functions("\n".join(python(tree)))[0]({"weight": cell})


@pytest.mark.parametrize("form", ["{}-{}-{}", "{}-{}-{} 10:00:00", "{}-{}-{}T10:00:00.25Z"])
def test_a_day_that_does_not_exist_is_an_error(database, form):
    X = pd.DataFrame({"day": pd.to_datetime(["2023-01-01", "2025-01-01"])})
    model = CARTClassifier().fit(X, ["a", "b"])
    code, (predict, _) = export_sql(model), functions(export_python(model))
    for day in "2023-02-28", "2024-02-29", "2000-02-29", "2024-12-31":
        row = {"day": form.format(*day.split("-"))}
        expected = model.predict(pd.DataFrame([row])).tolist()
        assert select(database, code, [row]) == [predict(row)] == expected
    for day in "2024-02-30", "2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "2024-01-00":
        row = {"day": form.format(*day.split("-"))}
        with pytest.raises(Exception, match=r"integer overflow|cannot read this cell of day"):
            select(database, code, [row])
        with pytest.raises(ValueError, match="day: the tree cannot read"):
            predict(row)


def test_mysql_reads_each_cell_once():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"seen": pd.to_datetime(rng.integers(10**8, size=300), unit="s")})
    model = learner_class("c45")().fit(X, X.seen.dt.year * 2 + X.seen.dt.quarter // 3)
    assert model.tree_.n_nodes > 12
    assert export_sql(model, dialect="mysql").count("`seen`") == 1


def test_a_column_that_is_not_there_is_an_error(database):
    tree = tree_of((Equals(0, 0.0), [1, 0, 0], [0, 1, 0]))
    with pytest.raises(Exception, match=r"integer overflow|Binder Error"):
        select(database, "\n".join(sql(tree)), [{"color": "blue"}])


def test_dialects(database):
    model = CARTClassifier().fit(pd.DataFrame({"a b": ["c:\\", "x", "y"]}), ["it's", "z", "z"])
    assert r"'c:\\'" in (mysql := export_sql(model, dialect="MariaDB"))
    assert "`a b`" in mysql
    assert "[a b]" in export_sql(model, dialect="tsql")
    # Redshift's form has no subquery, and is so near to PostgreSQL's that it runs here.
    simple = CARTClassifier().fit(pd.DataFrame({"w": ["x", "y", "y"], "n": [1, 1, 2]}), list("abc"))
    code = export_sql(simple, dialect="redshift").replace("VARCHAR(MAX)", "TEXT")
    code = code.replace("\\'", "''")
    rows = [{"w": " y", "n": 1.0}, {"w": "y", "n": 2.0}]
    assert select(database, code, rows) == ["b", "c"]
    with pytest.raises(InputError, match="did you mean 'mysql'"):
        export_sql(model, dialect="mysq")
