"""Learners that misbehave on request. Tests copy this file beside a config."""

import ctypes
import os
import signal
import subprocess
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


def hang(seconds):
    """In C code that holds the GIL, where no Python thread or signal handler can act."""
    ctypes.PyDLL(None).sleep(seconds)


class Guess(ClassifierMixin, BaseEstimator):
    """Guesses by its seed, and notes each fit in `log` as a line with the process's id."""

    def __init__(self, log=None, stunt=None, after=0, random_state=None):
        self.log, self.stunt, self.after, self.random_state = log, stunt, after, random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self._perform("fit")
        return self

    def predict(self, X):
        return np.random.default_rng(self.random_state).choice(self.classes_, len(X))

    def _perform(self, step):
        earlier = 0
        if self.log:
            with Path(self.log).open("a+") as file:
                file.write(f"{step} {os.getpid()}\n")
                file.seek(0)
                earlier = file.read().count(step) - 1
        if self.stunt == "spawn":
            for is_apart in False, True:
                child = subprocess.Popen(["sleep", "600"], start_new_session=is_apart)
                with Path(self.log).open("a") as file:
                    file.write(f"child {child.pid}\n")
            hang(self.after)
        if self.stunt == "raise":
            raise ArithmeticError("no luck today")
        if self.stunt == "warn":
            print("chatter")
            warnings.warn("always", stacklevel=1)
            warnings.warn(f"seed {self.random_state}", stacklevel=1)
        if self.stunt == "orphan":
            hang(600) if os.fork() == 0 else os._exit(3)
        if self.stunt == "die" or (self.stunt == "die-once" and self._is_first_to_die(earlier)):
            os.kill(os.getpid(), signal.SIGKILL)
        if self.stunt == "stall" and earlier >= self.after and not Path(f"{self.log}.go").exists():
            Path(f"{self.log}.stalled").touch()
            hang(600)
        if self.stunt == "slow" and self.random_state % 2:
            hang(self.after)

    def _is_first_to_die(self, earlier):
        if earlier < self.after or Path(f"{self.log}.died").exists():
            return False
        Path(f"{self.log}.died").touch()
        return True


class Prepared(Guess):
    def preparation_key(self):
        return {"stunt": self.stunt}

    def prepare(self, X, y, tune):
        self._perform("prepare")
        return {"rows": len(X), "tune": tune.sum()}

    def fit(self, X, y, tune, prepared):
        self.details_ = prepared
        return super().fit(X, y)


class Spy(Guess):
    """Reports what it was given."""

    def __init__(self, anything=None, switch=False, pair=(0, 1), random_state=None):
        self.anything, self.switch, self.pair = anything, switch, pair
        self.random_state = random_state

    def fit(self, X, y, tune):
        self.classes_ = np.unique(y)
        self.details_ = {"X": np.asarray(X), "y": y, "tune": tune, "seed": self.random_state}
        if hasattr(X, "columns"):
            self.details_["values"] = {name: X[name].cat.categories for name in X}
        return self

    def predict(self, X):
        self.details_["holdout"] = np.asarray(X)
        return super().predict(X)
