"""Records are compressed JSON, whose checksum shows damage that SQLite itself cannot see."""

import json
import zlib
from typing import Any

import numpy as np

from mqsrun.plain_json import as_json


def pack(record: Any) -> bytes:
    text = json.dumps(record, default=as_json, separators=(",", ":"))
    return zlib.compress(text.encode(), level=1)


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def pack_matrix(matrix: np.ndarray) -> bytes:
    return zlib.compress(matrix.astype("<f8").tobytes(), level=1)


def unpack_matrix(packed: bytes) -> np.ndarray:
    """One row after another."""
    return np.frombuffer(zlib.decompress(packed), "<f8")
