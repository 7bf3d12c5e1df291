"""Where tasks are done: in processes on this machine, or on a dask cluster."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol


class Died(NamedTuple):
    """What comes back in place of a result when the worker has died."""

    cause: str


class Backend(Protocol):
    def capacity(self) -> int:
        """How many calls should be under way at once."""

    def submit(self, ticket: Any, function: Callable[..., Any], shared: Any, *args: Any) -> None:
        """Start `function(shared, *args)`. Many calls have the same, large `shared`."""

    def wait(self) -> tuple[Any, Any]:
        """The ticket of a call that has ended, and its result or `Died`."""

    def close(self) -> None:
        """Give up whatever is under way."""
