"""What a model knows beside its tree."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictBool

from mqsrun.schema.decide import Column as Reading
from mqsrun.trees.tree import Tree


class Metadata(BaseModel):
    """What a model file says beside its tree."""

    method: str
    params: dict[str, Any]
    details: dict[str, Any]
    target: str
    target_reading: Reading | None = None  # of its cells, if they came from a file
    labels: list[StrictBool | int | float] | None = None  # the classes, if they were not text
    # For an array, whose columns have no names: its width, and where each asked column stands.
    width: int = Field(0, ge=0)
    places: dict[str, Annotated[int, Field(ge=0)]] = {}

    @property
    def is_key(self) -> bool:
        """Whether `mqsrun panel` wrote it, to identify samples."""
        return self.method == "panel"


def layout(tree: Tree) -> dict[str, Any]:
    """The `width` and `places` of a tree that still has all the columns of its table."""
    places = dict(zip(tree.names_used, tree.columns_used, strict=True))
    return {"width": len(tree.schema), "places": places}
