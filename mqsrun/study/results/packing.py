"""Records are compressed JSON, whose checksum shows damage that SQLite itself cannot see."""

import json
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mqsrun.evaluation.metrics import METRICS, Metric, is_ours
from mqsrun.plain_json import as_json
from mqsrun.study.results import records

# The fields of an outline that hold records. pydantic could find them, but is slow to import.
_NESTED = {
    "datasets": records.DatasetInfo,
    "methods": records.MethodInfo,
    "search": records.SearchInfo,
    "sweep": records.SweepInfo,
    "levels": records.Level,
}


def pack(record: Any) -> bytes:
    text = json.dumps(record, default=as_json, separators=(",", ":"))
    return zlib.compress(text.encode(), level=1)


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def pack_matrix(matrix: np.ndarray | None) -> bytes | None:
    return None if matrix is None else zlib.compress(matrix.astype("<f8").tobytes(), level=1)


def unpack_matrix(packed: bytes, rows: int) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed), "<f8").reshape(rows, -1)


def pack_outline(outline: records.Outline) -> bytes:
    metrics = [(m.name, m.digits, m.lower_is_better, m.detail, is_ours(m)) for m in outline.metrics]
    return pack(as_json(asdict(replace(outline, metrics=())) | {"metrics": metrics}, whole=True))


def unpack_outline(packed: bytes) -> records.Outline:
    stored = unpack(packed)
    stored["metrics"] = [
        METRICS[name] if is_ours else Metric(name, digits, is_lower, detail=detail)
        for name, digits, is_lower, detail, is_ours in stored["metrics"]
    ]
    return _restored(stored, records.Outline)


def _restored(stored: Any, kind: type | None) -> Any:
    if isinstance(stored, list):
        return tuple(_restored(item, kind) for item in stored)
    if kind is None or stored is None:
        return stored
    return kind(**{name: _restored(item, _NESTED.get(name)) for name, item in stored.items()})
