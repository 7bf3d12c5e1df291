import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mqsrun.cli import console

# Seeded and quick; no deadline, because a kernel's first call compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A background job starts with SIGINT ignored. The tests of Ctrl-C need it, as do their children.
signal.signal(signal.SIGINT, signal.default_int_handler)

MIRROR = os.environ.get("MQSRUN_MIRROR")


@pytest.fixture(autouse=True)
def _nothing_fetched(tmp_path_factory, monkeypatch):
    """No test sees the user's own downloads or mirror unless it asks for them."""
    monkeypatch.setenv("MQSRUN_DATA", str(tmp_path_factory.getbasetemp() / "never-filled"))
    monkeypatch.delenv("MQSRUN_MIRROR", raising=False)


@pytest.fixture(autouse=True)
def _no_status_lines(monkeypatch):
    """What a command prints must not depend on how busy the machine is."""
    monkeypatch.setattr(console, "DELAY", 3600)


@pytest.fixture
def fetched(monkeypatch):
    """Every download is in place: the mirror's flat folder serves as the data folder."""
    if not MIRROR or not Path(MIRROR).is_dir():
        pytest.skip("needs the downloads: set MQSRUN_MIRROR to a folder that holds them")
    monkeypatch.setenv("MQSRUN_DATA", MIRROR)
    return Path(MIRROR)
