"""The `search` section of the spec."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from declcv.spec.models.base import Count, Flag, Section

_SECONDS_BY_SUFFIX = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def seconds_of(duration: Any) -> float:
    """The seconds in a time limit such as `90`, `90s` or `2h`. Raises `ValueError` for anything else."""
    found = re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+) ?([a-z]*)", str(duration).strip().lower())
    if not found or found[2] not in _SECONDS_BY_SUFFIX or not float(found[1]):
        raise ValueError(
            f"a time limit is a number of seconds above 0, or such as 90s, 10m or 2h, not {duration!r}"
        )
    return float(found[1]) * _SECONDS_BY_SUFFIX[found[2]]


def _checked_duration(duration: Any) -> Any:
    """The time limit as it was typed, once it is known to be one."""
    seconds_of(duration)
    return duration


Duration = Annotated[int | float | str, BeforeValidator(_checked_duration)]


class SearchSpec(Section):
    """Which candidates of the grid are tried, and how the winner is picked."""

    method: Literal["grid", "random", "bayes"] = Field(
        default="grid",
        description="`grid` tries every candidate. `random` samples `n` of each model's, without "
        "replacement. `bayes` has Optuna propose `n`, guided by the scores so far.",
    )
    n: Count | None = Field(
        default=None,
        description="The number of candidates that a random or Bayesian search tries for each model.",
    )
    race: Flag = Field(
        default=False, description="Give no further folds to candidates that are clearly behind."
    )
    time_limit: Duration | None = Field(
        default=None,
        description="Stop in time to report on the candidates reached. Seconds, or `90s`, `10m`, `2h`.",
    )
    fit_time_limit: Duration | None = Field(
        default=None, description="Stop a fit that takes longer than this. Its candidate has failed."
    )
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**31)] | None = Field(
        default=None, description="The seed with which candidates are drawn and raced. Default: the spec's."
    )
    select: Literal["best", "one_standard_error", "blend"] = Field(
        default="best",
        description="`one_standard_error` picks the simplest candidate within one standard error of the "
        "best. `blend` takes a weighted mean of several candidates' predictions or probabilities.",
    )
    prefer: dict[str, Literal["low", "high"]] = Field(
        default_factory=dict,
        description="For `one_standard_error`: which end of a grid key is simpler. Earlier keys count first.",
    )

    @model_validator(mode="after")
    def _paired_keys(self) -> Self:
        """Refuse a key without the one that it needs."""
        if (self.method != "grid") != (self.n is not None):
            method = "random" if self.method == "grid" else self.method
            raise ValueError(f"'method: {method}' and 'n' go together, as in {{method: {method}, n: 50}}")
        if self.select == "blend" and self.prefer:
            raise ValueError(
                "'prefer' picks one simple candidate and 'select: blend' mixes several: drop one"
            )
        if (self.select == "one_standard_error") != bool(self.prefer):
            raise ValueError(
                "'select: one_standard_error' and 'prefer' go together, as in prefer: {model.C: low}"
            )
        return self

    @property
    def seconds(self) -> float | None:
        """`time_limit` in seconds."""
        return seconds_of(self.time_limit) if self.time_limit else None

    @property
    def fit_seconds(self) -> float | None:
        """`fit_time_limit` in seconds."""
        return seconds_of(self.fit_time_limit) if self.fit_time_limit else None
