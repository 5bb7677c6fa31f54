"""The `search` section of the spec."""

from typing import Literal, Self

from pydantic import Field, model_validator

from declcv.spec.models.base import Count, Section


class SearchSpec(Section):
    """Which candidates of the grid are tried, and how the winner is picked."""

    method: Literal["grid", "random"] = Field(
        default="grid",
        description="`grid` tries every candidate. `random` samples `n` of each model's, without "
        "replacement.",
    )
    n: Count | None = Field(
        default=None, description="The number of candidates that a random search tries for each model."
    )
    select: Literal["best", "one_standard_error"] = Field(
        default="best",
        description="`one_standard_error` picks the simplest candidate within one standard error of the "
        "best.",
    )
    prefer: dict[str, Literal["low", "high"]] = Field(
        default_factory=dict,
        description="For `one_standard_error`: which end of a grid key is simpler. Earlier keys count first.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.method == "random") != (self.n is not None):
            raise ValueError("'method: random' and 'n' go together, as in {method: random, n: 50}")
        if (self.select == "one_standard_error") != bool(self.prefer):
            raise ValueError(
                "'select: one_standard_error' and 'prefer' go together, as in prefer: {model.C: low}"
            )
        return self
