"""One of the pipelines that a search chooses between."""

from dataclasses import dataclass
from typing import Any

from declcv.core.recipe import Recipe


@dataclass(frozen=True)
class Candidate:
    """A model at one point of its grid. `params` are the grid's values as the spec writes them."""

    model: str
    params: dict[str, Any]
    recipe: Recipe
