import pytest


@pytest.fixture
def undrawn(monkeypatch):
    """Saving figures is most of a report's time, and most tests read only its words."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)
