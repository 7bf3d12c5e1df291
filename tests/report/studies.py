"""Made-up results, to report on without running a learner."""

import random
from itertools import product

from mqsrun.study.results import DatasetInfo, Holdout, MethodInfo, Results, Run

ODD_NAMES = (
    '<b>&_%"',
    "=1+1",
    "a|b",
    "$x$",
    "Żółć café",
    "αβΩ",
    "决策树",
    "[x]*y*\\z^~{}#",
    "_a--b",
)
HOLDOUT = Holdout(tuple("ab" * 20), (True,) * 40, frozenset("ab"))


def run(dataset="d", method="m", seed=0, *, errors=0, holdout=HOLDOUT, **changes):
    """A run that gets the first `errors` rows wrong."""
    other = {"a": "b", "b": "a"}
    predictions = (*(other[label] for label in holdout.truth[:errors]), *holdout.truth[errors:])
    fields = {"predictions": predictions, "seconds": 0.25, "nodes": 7, "leaves": 4, "height": 2}
    fields |= {"importances": {}, "details": {}} | changes
    return Run(dataset, method, seed, holdout, **fields)


def study(runs, /, **changes):
    """The study of exactly the data sets, methods and seeds that occur in the runs."""
    datasets, methods, seeds = (
        tuple(dict.fromkeys(getattr(each, key) for each in runs))
        for key in ("dataset", "method", "seed")
    )
    fields = {
        "name": "mine",
        "datasets": tuple(DatasetInfo(name, 130, 4, 2, catalogued=True) for name in datasets),
        "methods": tuple(method(name) for name in methods),
        "seeds": seeds,
        "shares": (40, 30, 30),
        "draw": "once",
        "coding": "natural",
        "alpha": 0.05,
        "compare_with_paper": False,
        "notices": (),
        "versions": {"numpy": "2.0"},
        "runs": tuple(runs),
        "failures": (),
    }
    return Results(**fields | changes)


def method(name, learner=None, given_queries=False, **params):
    return MethodInfo(name, learner or name, params, given_queries)


def grid(datasets, methods, seeds=2, **changes):
    """Runs in which later methods tend to err more and to grow larger trees."""
    chance = random.Random(0)
    return [
        run(
            dataset,
            name,
            seed,
            errors=chance.randrange(6) + place % 12,
            **{"nodes": 5 + 2 * place + 2 * chance.randrange(20), **changes},
        )
        for dataset, (place, name), seed in product(datasets, enumerate(methods), range(seeds))
    ]
