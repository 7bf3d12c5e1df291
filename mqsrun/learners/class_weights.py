"""From the parameter `class_weight` to a weight for each class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mqsrun.errors import InputError, unknown
from mqsrun.learners.parameters import ClassWeight
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import as_text


def class_weights(class_weight: ClassWeight, sample: Sample) -> np.ndarray | None:
    """The weights, scaled so that the rows weigh 1 on average.

    Limits that count rows, such as the size of a leaf, then keep their meaning.
    """
    if class_weight is None:
        return None
    counts = sample.class_counts()
    weights = 1 / counts if isinstance(class_weight, str) else _given(class_weight, sample.classes)
    weights /= weights.max()  # so that the sum cannot overflow
    return weights * len(sample) / (weights @ counts)


def _given(class_weight: Mapping[Any, float], classes: tuple[str, ...]) -> np.ndarray:
    """A class that is not named has the weight 1."""
    # The exact name wins. Failing that, the key 1 is the class "1.0", and True is "true".
    name_of = {_loosely(name): name for name in classes} | {name: name for name in classes}
    weights, strays = {}, []
    for key, weight in class_weight.items():
        name = name_of.get(as_text(key), name_of.get(_loosely(as_text(key))))
        if name is None:
            strays.append(as_text(key))
        else:
            weights[name] = weight
    # As in scikit-learn, a fold may lack a class, provided that all the others are named.
    if strays and len(weights) < len(classes):
        raise InputError(f"parameter 'class_weight': {unknown('class', strays[0], classes)}")
    return np.array([weights.get(name, 1) for name in classes], dtype=float)


def _loosely(name: str) -> str | float:
    try:
        return float(name)
    except ValueError:
        return name.casefold()
