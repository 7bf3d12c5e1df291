"""The limits on a solve: counted work, which is reproducible, and wall time, which is not."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from mqsrun.compiled import clock

# A step is about one word of bits read. This many make a nominal second.
STEPS_PER_SECOND = 1e9
DEFAULT_BUDGET = 50.0
SLICE = 0.02  # the most nominal seconds in one call of a kernel; Ctrl-C waits for its end

Stop = Literal["budget", "time-limit", "candidate-cap"]


class Budget:
    """Work is charged in nominal seconds, the same on every machine and under any load."""

    def __init__(self, seconds: float, time_limit: float | None = None) -> None:
        self.seconds = seconds
        self.spent = 0.0
        self.timed_out = False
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

    def lasts(self) -> bool:
        """May work go on? If the wall clock is what forbids it, that is remembered."""
        if self.left > 0 and self.wall_left == 0:
            self.timed_out = True
        return self.left > 0 and not self.timed_out

    @property
    def stop(self) -> Stop:
        """Why unfinished work was left."""
        return "time-limit" if self.timed_out else "budget"
