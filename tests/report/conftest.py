import pytest


@pytest.fixture
def undrawn(monkeypatch):
    """Saving figures is most of a report's time, and most tests read only its words."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)


@pytest.fixture
def drawn(monkeypatch):
    """The figures, each once for each format."""
    figures = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda self, *_, **__: figures.append(self)
    )
    return figures
