"""A tree with the facts of its table. It saves, loads and reads new rows without scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from mqsrun.datasets.dataset import Dataset
from mqsrun.datasets.options import ReadOptions
from mqsrun.models.metadata import Metadata, layout
from mqsrun.models.model_file import read_model, write_model
from mqsrun.models.new_rows import NewRows, read_new_rows
from mqsrun.panels.key import identification_key
from mqsrun.schema.decide import Schema
from mqsrun.trees.schema import encode, saved_reading
from mqsrun.trees.tree import Tree


@dataclass(frozen=True)
class Model:
    tree: Tree
    metadata: Metadata

    @property
    def is_key(self) -> bool:
        return self.metadata.is_key

    @classmethod
    def key(
        cls,
        dataset: Dataset,
        columns: Sequence[str],
        either: str | None,
        differences: Mapping[str, float],
    ) -> Self:
        """An identification key that asks for the columns of a panel."""
        tree = identification_key(dataset.X[list(columns)], dataset.y, either, differences)
        metadata = Metadata(
            method="panel",
            params={"either": either, "min_difference": differences},
            details={"columns": columns},
            target=str(dataset.y.name),
            **layout(tree),
        )
        return cls(tree, metadata).with_schema(dataset.schema)

    def with_schema(self, schema: Schema) -> Self:
        """Knowing how the cells of its table were read, so that new ones are read alike."""
        target = saved_reading(schema.get(self.metadata.target))
        metadata = self.metadata.model_copy(update={"target_reading": target})
        return type(self)(self.tree.with_readings(schema), metadata)

    def save(self, path: Path) -> None:
        write_model(path, self.tree, self.metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(*read_model(path))

    def read(self, source: str, options: ReadOptions) -> NewRows:
        return read_new_rows(self.tree, self.metadata, source, options)

    def accuracy_on(self, dataset: Dataset) -> float:
        """On a data set with the very columns that the model was fitted to."""
        indices = self.tree.predict(encode(self.tree.schema, dataset.X))
        return float(np.mean(np.array(self.tree.classes, dtype=object)[indices] == dataset.y))
