"""Seeds are hashes of named parts, as keys are, so that nothing else can change them."""

import hashlib
import json
from functools import cache
from typing import Any

from mqsrun.plain_json import as_json


def hash_of(parts: dict[str, Any]) -> str:
    text = json.dumps(as_json(parts, whole=True), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def seed_of(**parts: Any) -> int:
    """A number below 2**31, which every library takes as a seed."""
    return int(hash_of(parts), 16) % 2**31


@cache
def random_state_of(repetition: int, fold: int) -> int:
    """The method plays no part, so that variants of a learner make the same random choices."""
    # The first fold has the seed of a single split.
    return seed_of(use="run", number=repetition, **({"fold": fold} if fold else {}))
