"""Keys and seeds. Each is a hash of named parts, so that nothing else can change it."""

import hashlib
import json
from typing import Any

from mqsrun.plain_json import as_json

# Raise it whenever a change to how runs are done or recorded makes stored ones wrong.
REVISION = 1


def key_of(**parts: Any) -> str:
    return _hash(parts | {"study_revision": REVISION})


def seed_of(**parts: Any) -> int:
    """A number below 2**31, which every library takes as a seed."""
    return int(_hash(parts), 16) % 2**31


def _hash(parts: dict[str, Any]) -> str:
    text = json.dumps(as_json(parts, whole=True), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
