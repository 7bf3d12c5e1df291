"""The steps from each format of the store to the next. No other code knows an earlier format.

To change the format, append a step. All run in one transaction.
"""

from collections.abc import Callable
from sqlite3 import Connection
from typing import Any

from mqsrun.evaluation.metrics import MEASURES, METRICS, QUALITY, Metric, positives_of
from mqsrun.evaluation.splitters import ShuffleSplit
from mqsrun.masking import masked
from mqsrun.study.results.packing import pack, unpack


def _to_1(store: Connection) -> None:
    # `rows` lists each part's row numbers, so that a result can be traced to its rows.
    store.execute(
        "CREATE TABLE splits (key TEXT PRIMARY KEY, record BLOB NOT NULL, rows BLOB NOT NULL)"
    )
    store.execute("CREATE TABLE preparations (key TEXT PRIMARY KEY, record BLOB NOT NULL)")
    store.execute("CREATE TABLE runs (key TEXT PRIMARY KEY, record BLOB NOT NULL, tree BLOB)")
    store.execute("CREATE TABLE study (outline BLOB NOT NULL, runs BLOB NOT NULL)")  # one row
    store.execute("CREATE TABLE failures (key TEXT PRIMARY KEY, message TEXT NOT NULL)")


def _to_2(store: Connection) -> None:
    store.execute("CREATE TABLE probabilities (key TEXT PRIMARY KEY, matrix BLOB)")
    store.execute("CREATE TABLE timeouts (key TEXT PRIMARY KEY, record BLOB NOT NULL)")
    # Scores by the user's own functions, which a report must not run.
    store.execute("CREATE TABLE own_scores (key TEXT PRIMARY KEY, record BLOB NOT NULL)")
    store.execute("ALTER TABLE failures ADD traceback TEXT NOT NULL DEFAULT ''")


def _to_3(store: Connection) -> None:
    """Gather all that is known of a run in one row. No key of an old preparation is met again."""
    store.execute("ALTER TABLE runs RENAME TO old")
    store.execute(
        "CREATE TABLE runs (key TEXT PRIMARY KEY, failure BLOB, traceback BLOB, limit_hit BLOB, "
        "used BLOB, scores BLOB, record BLOB, probabilities BLOB, tree BLOB)"
    )
    store.create_function("pack", 1, pack)
    store.create_function("renewed", 1, _renewed)
    for copy in (
        "limit_hit) SELECT key, record FROM timeouts",
        "failure, traceback) SELECT key, pack(message), pack(traceback) FROM failures",
        "record, tree, probabilities) SELECT key, renewed(record), tree, matrix "
        "FROM old LEFT JOIN probabilities USING (key)",
    ):
        store.execute(f"REPLACE INTO runs (key, {copy}")
    own = dict(store.execute("SELECT key, record FROM own_scores").fetchall())
    for packed in store.execute("SELECT outline, runs FROM study").fetchall():
        outline, runs = map(unpack, packed)
        runs = [run + [0, None][len(run) - 5 :] for run in runs]  # with a fold and a value
        splits = {dataset: split for dataset, _, _, _, split, *_ in runs}
        classes = {dataset: _classes(store, split) for dataset, split in splits.items()}
        outline, runs = masked([_whole_outline(outline, classes), runs])
        store.execute("UPDATE study SET outline = ?, runs = ?", (pack(outline), pack(runs)))
        positives = {info.get("positive") or "" for info in _datasets(outline)}
        names = {name: f"{name} {code}" for name, code in outline["metric_code"].items()}
        for key in {key for _, _, _, key, *_ in runs}:
            scores = {}
            for label in positives:
                found = unpack(own.get(f"{key} {label}") or own.get(key) or pack({}))
                scores[label] = "", {names[name]: found[name] for name in found.keys() & names}
            store.execute("UPDATE runs SET scores = ? WHERE key = ?", (pack(scores), key))
    for table in ("old", "preparations", "probabilities", "timeouts", "failures", "own_scores"):
        store.execute(f"DROP TABLE {table}")


def _renewed(packed: bytes) -> bytes:
    record = {"train_accuracy": None, "limited_seconds": 0} | unpack(packed)
    kept = {name: value for name, value in record.items() if name not in ("scores", "libraries")}
    return pack(kept | {"chosen": masked(record.get("chosen"))})


def _classes(store: Connection, split: str) -> list[str]:
    record = unpack(store.execute("SELECT record FROM splits WHERE key = ?", [split]).fetchone()[0])
    return sorted({*record["truth"], *record["learned_classes"]})


def _whole_outline(outline: dict[str, Any], classes: dict[str, list[str]]) -> dict[str, Any]:
    for empty in ("runs", "failures", "versions"):  # format 1 stored results beside the outline
        outline.pop(empty, None)
    given = outline.get("metrics", [(metric.name, 4, False) for metric in QUALITY])
    outline["metrics"] = [_whole_metric(*parts) for parts in given]
    ours = [METRICS[name] if is_ours else Metric(name) for name, *_, is_ours in outline["metrics"]]
    theirs = (name for name, *_, detail, is_ours in outline["metrics"] if not (is_ours or detail))
    unknown = {name: "not recorded" for name in theirs if name not in MEASURES}
    outline["metric_code"] = unknown | outline.get("metric_code", {})
    only = {key: outline.pop(key, None) for key in ("datasets", "methods", "time_limit")}
    variable = outline.get("variable") or {"name": None, "levels": [only | {"value": None}]}
    outline |= {"variable": variable["name"], "levels": variable["levels"]}
    # Format 1 knew one protocol, for all data sets.
    drawn = ShuffleSplit(tuple(outline.pop("shares"))).describe()
    for info in _datasets(outline):
        if "splitting" not in info:
            info["splitting"] = "the published split" if outline["draw"] == "published" else drawn
            info["is_redrawn"] = outline["draw"] == "per-seed"
        named = info.get("positive")
        info.setdefault("positives", positives_of(ours, classes[info["name"]], named))
        info["is_positive_named"] = bool(named)
    return outline


def _datasets(outline: dict[str, Any]) -> list[dict[str, Any]]:
    return [info for level in outline["levels"] for info in level["datasets"]]


def _whole_metric(
    name: str, digits: int, is_lower: bool, detail: str | None = None, is_ours: bool | None = None
) -> list[Any]:
    if is_ours is None:  # mqsrun had no metric of this name then
        is_ours = name in METRICS and name != "mean_class_accuracy"
    return [name, digits, is_lower, detail, is_ours]


def drop_strict(store: Connection) -> None:
    """Format 1 was written with STRICT tables, a word that SQLite before 3.37 cannot parse.

    The word changes nothing in how rows are stored, so it is simply taken out of the schema.
    """
    ((schema_version,),) = store.execute("PRAGMA schema_version").fetchall()
    store.executescript(
        "PRAGMA writable_schema = ON; BEGIN;"
        "UPDATE sqlite_master SET sql = replace(sql, ') STRICT', ')');"
        f"PRAGMA schema_version = {schema_version + 1};"
        "COMMIT; PRAGMA writable_schema = OFF;"
    )


MIGRATIONS: list[Callable[[Connection], None]] = [_to_1, _to_2, _to_3]
