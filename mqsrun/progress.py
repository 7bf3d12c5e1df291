"""What the program is doing now. Long work says so here, and the command line shows it."""

_latest = ""


def update(activity: str) -> None:
    """Name the current step, as in "Reading table.csv". A call is cheap and prints nothing."""
    global _latest
    _latest = activity


def latest() -> str:
    return _latest
