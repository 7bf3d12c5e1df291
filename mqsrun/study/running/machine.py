"""Naming the machine of a run, because times from different ones do not compare."""

import hashlib
import os
import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path


def machine() -> str:
    return os.environ.get("MQSRUN_MACHINE") or _described(platform.node())


@cache
def _described(host: str) -> str:
    """With only a hash of the host's name, as a report may go to a blind review."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        processor = " ".join(found[1].split()) if found else processor
    tag = hashlib.sha256(host.encode()).hexdigest()[:6]
    return f"{processor} ({os.cpu_count()} logical cores, {platform.system()}, host {tag})"
