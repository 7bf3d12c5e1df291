"""The limits on a solve: counted work, which is reproducible, and wall time, which is not."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from mqsrun.compiled import clock

# A step is about one word of bits read. This many make a nominal second.
STEPS_PER_SECOND = 1e9
DEFAULT_BUDGET = 50.0
SLICE = 0.02  # the most nominal seconds in one call of a kernel; Ctrl-C waits for its end

_PATIENCE_SHARE = 0.4  # of the budget, for a search that is one pair short of a cover


class Budget:
    """Work is charged in nominal seconds, the same on every machine and under any load."""

    def __init__(self, seconds: float, time_limit: float | None = None) -> None:
        self.seconds = seconds
        self.spent = 0.0
        self._deadline = math.inf if time_limit is None else clock() + time_limit

    def charge(self, steps: float) -> None:
        self.spent += steps / STEPS_PER_SECOND

    def part(self, share: float) -> "Budget":
        """A share of the work, with the same deadline."""
        return Budget(share * self.seconds, self.wall_left)

    @contextmanager
    def limited_to(self, share: float) -> Iterator[None]:
        """Within the block, at most this share of the whole budget may be spent."""
        whole = self.seconds
        self.seconds = min(whole, self.spent + share * whole)
        try:
            yield
        finally:
            self.seconds = whole

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.spent)

    @property
    def wall_left(self) -> float:
        return max(0.0, self._deadline - clock())

    @property
    def timed_out(self) -> bool:
        return self.wall_left == 0

    def lasts(self) -> bool:
        return self.left > 0 and not self.timed_out


class Patience:
    """Ends a local search that has stalled: the sooner, the further it stays from a cover."""

    def __init__(self, budget: Budget, least_share: float = 0.1) -> None:
        self._budget, self._least_share = budget, least_share
        self._fewest = self._end = math.inf

    def note(self, n_unmet: int) -> None:
        """The search has met a set that leaves so many pairs."""
        if n_unmet < self._fewest:
            share = max(_PATIENCE_SHARE / max(1, n_unmet), self._least_share)
            self._fewest, self._end = n_unmet, self._budget.spent + share * self._budget.seconds

    def lasts(self) -> bool:
        return self._budget.spent < self._end and self._budget.lasts()
