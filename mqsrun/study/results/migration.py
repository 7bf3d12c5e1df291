"""The steps from each format of the store to the next. No other code knows an earlier format.

To change the format, append a step. Each runs in one transaction.
"""

from collections.abc import Callable, Iterator
from sqlite3 import Connection
from typing import Any

from mqsrun.evaluation.metrics import METRICS, QUALITY, Metric, positives_of
from mqsrun.evaluation.splitters import ShuffleSplit
from mqsrun.masking import masked
from mqsrun.study.results.packing import pack, unpack, unpack_matrix
from mqsrun.study.results.scoring import OURS, USERS, scores_of, stored_predictions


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
    """Give every record all of its fields, and gather all scores in one table."""
    store.execute("CREATE TABLE used (key TEXT PRIMARY KEY, record BLOB NOT NULL)")
    store.execute("CREATE TABLE artefact (key TEXT PRIMARY KEY, record BLOB NOT NULL)")
    store.execute(
        "CREATE TABLE scores (key TEXT, positive TEXT, is_users INT, code TEXT, "
        "record BLOB NOT NULL, PRIMARY KEY (key, positive, is_users))"
    )
    unknown = dict.fromkeys(["decisions", "train_accuracy", "chosen", "cpu_seconds", "machine"])
    _fill(store, "runs", unknown | {"left_out": [], "warnings": [], "limited_seconds": 0})
    _fill(store, "splits", {"commonest_class": None})
    for packed in store.execute("SELECT outline, runs FROM study").fetchall():
        outline, runs = map(unpack, packed)
        runs = [run + [0, None][len(run) - 5 :] for run in runs]  # with a fold and a value
        splits = {dataset: split for dataset, _, _, _, split, *_ in runs}
        classes = {dataset: _classes(store, split) for dataset, split in splits.items()}
        outline, runs = masked([_whole_outline(outline, classes), runs])
        store.execute("UPDATE study SET outline = ?, runs = ?", (pack(outline), pack(runs)))
        store.executemany(
            "REPLACE INTO scores VALUES (?, ?, ?, ?, ?)", _scores(store, outline, runs)
        )
    store.execute("DROP TABLE own_scores")


def _scores(store: Connection, outline: Any, runs: list[Any]) -> Iterator[tuple[Any, ...]]:
    users = dict(store.execute("SELECT key, record FROM own_scores").fetchall())
    matrices = "SELECT matrix FROM probabilities WHERE key = ? AND matrix NOT NULL"
    ours = [METRICS[name] for name, *_, is_ours in outline["metrics"] if is_ours]
    positives = {info["name"]: info.get("positive") for info in outline["datasets"]}
    for dataset, _, _, key, split, *_ in runs:
        if record := _record(store, "runs", key):
            positive, matrix = positives[dataset], store.execute(matrices, (key,)).fetchone()
            flat = matrix and unpack_matrix(matrix[0])
            said = stored_predictions(record, _record(store, "splits", split), flat, positive)
            yield key, positive or "", False, OURS, pack(scores_of(said, ours))
            if own := users.get(f"{key} {positive}") or users.get(key):
                yield key, positive or "", True, USERS, own


def _fill(store: Connection, table: str, defaults: dict[str, Any]) -> None:
    for (key,) in store.execute(f"SELECT key FROM {table}").fetchall():
        record = defaults | _record(store, table, key)
        filled = pack(record | masked({name: record[name] for name in record.keys() & {"chosen"}}))
        store.execute(f"UPDATE {table} SET record = ? WHERE key = ?", (filled, key))


def _record(store: Connection, table: str, key: str) -> Any:
    query = f"SELECT CAST(record AS BLOB) FROM {table} WHERE key = ?"
    return next((unpack(packed) for (packed,) in store.execute(query, (key,)).fetchall()), None)


def _classes(store: Connection, split: str) -> list[str]:
    record = _record(store, "splits", split)
    return sorted({*record["truth"], *record["learned_classes"]})


def _whole_outline(outline: dict[str, Any], classes: dict[str, list[str]]) -> dict[str, Any]:
    for empty in ("runs", "failures", "versions"):  # format 1 stored results beside the outline
        outline.pop(empty, None)
    given = outline.get("metrics", [(metric.name, 4, False) for metric in QUALITY])
    outline["metrics"] = [_whole_metric(*parts) for parts in given]
    ours = [METRICS[name] if is_ours else Metric(name) for name, *_, is_ours in outline["metrics"]]
    # Format 1 knew one protocol, for all data sets.
    is_drawn = outline["draw"] != "published"
    for info in outline["datasets"]:
        if "splitting" not in info:
            drawn = ShuffleSplit(tuple(outline["shares"])).describe()
            info["splitting"] = drawn if is_drawn else "the published split"
            info["is_redrawn"] = outline["draw"] == "per-seed"
        info.setdefault(
            "positives", positives_of(ours, classes[info["name"]], info.get("positive"))
        )
    for level in [outline, *(outline.get("variable") or {}).get("levels", ())]:
        for info in level["datasets"]:
            info["is_positive_named"] = bool(info.get("positive"))
    return outline


def _whole_metric(
    name: str, digits: int, is_lower: bool, detail: str | None = None, is_ours: bool | None = None
) -> list[Any]:
    if is_ours is None:  # mqsrun had no metric of this name then
        is_ours = name in METRICS and name != "mean_class_accuracy"
    return [name, digits, is_lower, detail, is_ours]


MIGRATIONS: list[Callable[[Connection], None]] = [_to_1, _to_2, _to_3]
