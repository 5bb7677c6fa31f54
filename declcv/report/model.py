"""The models behind `report.json` and `run.json`."""

import json
import math
from collections.abc import Mapping
from operator import not_
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, field_validator

from declcv.core.target import StoredTarget, Target, TargetKinds
from declcv.errors import Place, Problem, SpecError
from declcv.report.counts import Counts
from declcv.report.part import ReportPart
from declcv.statistics.records import (
    Baseline,
    CentreScore,
    Comparison,
    Estimated,
    Fold,
    Real,
    Record,
    Score,
    rounded,
)

BLEND = "blend"
"""What stands for a blend where a model's name would."""


def _as_json(value: Any) -> Any:
    """Plain values as JSON holds them: keys as text, floats rounded, and infinities in YAML's spelling."""
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else json.dumps(key): _as_json(item) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return (
            rounded(value)
            if math.isfinite(value)
            else str(value).replace("inf", ".inf").replace("nan", ".nan")
        )
    return value


Json = Annotated[Any, AfterValidator(_as_json)]


class Data(Record):
    rows: int
    hash: str
    """A fingerprint of the features, target and roles, whatever the file's format."""
    target: str
    features: dict[str, str]
    """The type of each feature."""
    classes: Json = None
    positive: Json = None
    groups: int | None = None
    """The number of groups."""
    period: tuple[str, str] | None = None
    """The first and the last time."""
    excluded: int = 0
    """The rows that `where` left out, which `rows` doesn't count."""
    counts: Counts | None = Field(default=None, exclude_if=not_)
    reading: Json
    """How the file was read."""
    notes: list[str]


class Method(Record):
    """The validation, in words."""

    scheme: str
    inner: str | None = None
    notes: list[str] = []


class Choice(Record):
    candidate: int
    """The position in `candidates`."""
    model: str
    params: Json


class Member(Record):
    """One candidate of a blend."""

    candidate: int
    """The position in `candidates`."""
    weight: Real

    @classmethod
    def listed(cls, weights: Mapping[int, float]) -> list[Self]:
        """The members with these weights by candidate, the heaviest first."""
        by_weight = sorted(weights, key=lambda candidate: -weights[candidate])
        return [cls(candidate=candidate, weight=weights[candidate]) for candidate in by_weight]


class Best(Choice):
    """The winner or, of a blend, the member with the best score of its own."""

    tied_with: list[int] = []
    """The other candidates with the same mean."""
    members: list[Member] = Field(default=[], exclude_if=not_)
    """With `select: blend`: the winner's candidates, the heaviest first. Their weights sum to 1."""

    @property
    def is_blend(self) -> bool:
        """Whether the final model averages several candidates."""
        return len(self.members) > 1

    @property
    def name(self) -> str:
        """What made the final model's predictions: its model, or the blend."""
        return BLEND if self.is_blend else self.model


class Estimate(Record):
    """The score of the whole procedure, the choice between models and candidates included."""

    kind: Literal["plain", "nested", "selection"]
    metrics: dict[str, Estimated]
    failed_metrics: dict[str, str] = {}
    """The cause of each later metric that has no estimate."""
    centres: list[CentreScore | None] = Field(default=[], exclude_if=not_)
    """If the folds are a few centres: each one's score on the first metric, unless it is not estimable."""
    rounds: list[int | None] = []
    """With early stopping: the boosting rounds of each outer fold's model."""
    selection_score: Real | None = None
    """For a search: the winner's own mean on the first metric. Having chosen it, this is optimistic."""
    choices: list[Choice] = []
    """For a nested search: the candidate that each outer fold chose, or the best member of its blend."""


class CandidateResult(Record):
    model: str
    params: Json
    status: Literal["ok", "failed", "dropped", "inner"]
    """`dropped`: it lost a race. `inner`: only an outer fold's own search proposed it, and chose it."""
    ran: list[int] | None = None
    """For a dropped candidate: the folds that its scores are from, counted from 0."""
    rank: int | None = None
    metrics: dict[str, Score] = {}
    error: str | None = None
    """Why it failed or, if its status is `ok`, why a later metric did."""


class SearchRecord(Record):
    """What a race, a Bayesian search or a clock added to the list of candidates."""

    planned: int
    """The number of candidates that the spec asks for."""
    screening_rows: int | None = None
    """The training rows of a race's first round, if it had one on part of the rows."""
    waves: int | None = None
    """Set if the time limit stopped the search. With the next two, it lets `reproduce` replay it."""
    reached: list[int] = []
    timed_out: dict[int, int] = {}


class ModelResult(Record):
    name: str
    metrics: dict[str, Estimated]
    """Empty if all of the model's candidates failed, or a time limit left it none."""


class CheckResult(Record):
    """What one check found. A warning's message has the evidence, and then the remedy."""

    id: str
    status: Literal["pass", "warn", "skip"]
    message: str


class GateResult(Record):
    """One of the spec's gates, whether it passed, and why."""

    metric: str | None = None
    min: Real | None = None
    max: Real | None = None
    interval: bool = False
    check: str | None = None
    passed: bool
    message: str


class Stored(Record):
    """A record that is a file of its own."""

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        """The record in this JSON file. Raises `SpecError` if it is missing or holds something else."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            hint: str | None = "give the folder that `declcv validate` wrote"
            raise SpecError(
                Problem(f"can't read the report: {error.strerror}", hint, place=Place(str(path)))
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            hint = "it may come from a later declcv" if first["loc"] == ("format",) else None
            message = f"this is not a declcv report: {'.'.join(map(str, first['loc']))} {first['msg']}"
            raise SpecError(Problem(message, hint, place=Place(str(path)))) from error


class Report(Stored):
    """All that follows from the spec, the data and the library versions, and nothing else."""

    # `declcv.formats` adds the analyses' keys to these, and lists their parts and the kinds of target here.
    part_types: ClassVar[list[type[ReportPart[Any]]]] = []
    target_kinds: ClassVar[TargetKinds]

    format: Literal[1] = 1
    name: str
    task: str
    """The kind of target, such as `classification` or `regression`."""
    spec: Json
    data: Data
    versions: dict[str, str]
    method: Method
    folds: list[Fold]
    estimate: Estimate
    best: Best
    candidates: list[CandidateResult]
    search: SearchRecord | None = None
    baseline: Baseline
    models: list[ModelResult]
    comparisons: list[Comparison]
    checks: list[CheckResult]
    gates: list[GateResult]

    @property
    def target(self) -> Target:
        """What was predicted."""
        data = self.data
        in_spec = self.spec.get("data", {}).get("target")
        return self.target_kinds.restore(
            StoredTarget(self.task, data.target, in_spec, data.classes, data.positive)
        )

    @field_validator("task")
    @classmethod
    def _is_known_kind(cls, task: str) -> str:
        """Refuse a stored report whose kind of target this version lacks, as a later one's may be."""
        if task not in {kind.kind for kind in cls.target_kinds.kinds}:
            raise ValueError(f"{task!r} is no kind of target that this version knows")
        return task

    @property
    def parts(self) -> list[ReportPart[Any]]:
        """What the analyses add to this report, in the order of the summary and the page."""
        ordered = sorted(self.part_types, key=lambda part: not part.in_procedure)
        return [part(self) for part in ordered]

    @property
    def metric(self) -> str:
        """The name of the first metric, which selects."""
        return next(iter(self.estimate.metrics))

    @property
    def blends(self) -> bool:
        """Whether the spec has `select: blend`. Any one fold's winner may still be a single candidate."""
        return bool(self.best.members)

    @property
    def passed(self) -> bool:
        """Whether every gate passed."""
        return all(gate.passed for gate in self.gates)


class Fits(Record):
    done: int
    """Models fitted in this run. A sweep's one fit counts once."""
    cached: int
    """Results, each of one candidate on one training set, that came from the cache."""
    preprocessing: int
    """Preprocessing steps fitted in this run."""
    plain: int
    """The model fits of a search that shares nothing."""


class FitWarning(Record):
    message: str
    count: int
    """In how many results, each of one candidate on one training set, it came up."""
    place: str | None = None
    """For a deprecated argument: where the spec gives it."""


class Run(Stored):
    """What differs from one run of an experiment to the next."""

    started: str
    seconds: float
    host: str
    platform: str
    commit: str | None = None
    """The git commit of the spec's folder, with `-dirty` if tracked files have changed."""
    workers: int
    reference: bool = False
    fits: Fits
    warnings: list[FitWarning] = []
    notes: list[str] = []
