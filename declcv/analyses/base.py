"""`Analysis`, the class that every analysis derives from, and what their options and refusals share."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pydantic import ValidationError, WrapValidator

from declcv.data import Dataset
from declcv.engine.reference import takes_kernel
from declcv.errors import Problem
from declcv.report.part import RecordT, ReportPart
from declcv.spec.models.base import Flag
from declcv.spec.models.root import SpecFile
from declcv.statistics.records import Estimated
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup

OptionsT = TypeVar("OptionsT")


class Cost(NamedTuple):
    """What an analysis adds to a run, as `declcv check` shows it."""

    fits: int
    """The most model fits that it adds to the search's."""
    work: str
    """What it does, in a few words."""


class Analysis(ABC, Generic[OptionsT, RecordT]):
    """One analysis, with the options that one spec gives it. It never changes the estimate or the winner."""

    name: ClassVar[str]
    """Its key under the spec's `analyses`."""
    option: ClassVar[Any] = None
    """That key's type, annotated with a `Field` that has a description and a default that means "off".

    An analysis that another part of the spec asks for has none, and overrides `options_in`.
    """
    part: type[ReportPart[RecordT]]
    """What it adds to the report."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options
        self.notes: list[str] = []
        """What `run` had to leave out, and why. The report shows them."""

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> OptionsT | None:
        """Its options, or `None` if the spec doesn't ask for this analysis."""
        return getattr(spec.analyses, cls.name, None) or None

    def refusals(self, setup: Setup) -> Iterable[Problem]:
        """Why it can't be run on this data or with these models. They are raised before any fit."""
        return ()

    @abstractmethod
    def cost(self, experiment: Experiment) -> Cost | None:
        """The fits that `run` will need, counted before any is made. `None` if there is nothing to list."""

    @abstractmethod
    def run(self, search: Search) -> RecordT:
        """Its fields of the report. The search's evaluator is still open, for any further fits."""

    def gate_scores(self, record: RecordT) -> Mapping[str, Estimated]:
        """The scores in its record that a gate may test, by the names that a gate gives them."""
        return {}


def switch(when_true: Any, long_form: Any, example: str) -> WrapValidator:
    """A pydantic validator that lets an analysis's option in the spec be just `true` or `false`.

    `true` stands for `when_true`, and `false` for `None`. Any other value must be of the type `long_form`, of
    which an error shows the `example`.
    """

    def convert(value: Any, validate: Callable[[Any], Any]) -> Any:
        """The option's checked value. `validate` is pydantic's own check of the long form."""
        if value is False:
            return None
        try:
            return validate(when_true if value is True else value)
        except ValidationError as error:
            raise ValueError(f"this takes true, false or {example}, not {reprlib.repr(value)}") from error

    return WrapValidator(convert, json_schema_input_type=Flag | long_form | None)


def without_columns(setup: Setup, analysis: str, does: str) -> Iterator[Problem]:
    """A problem if the features are not a table's columns, which this analysis needs.

    `does` is the message's verb for what the analysis does to columns, such as "shuffles".
    """
    table = setup.table
    has_columns = isinstance(table.X, pd.DataFrame | np.ndarray) and table.X.ndim == 2
    if not has_columns or takes_kernel(setup.candidates[0].recipe, table):
        message = f"{analysis} {does} a table's columns, so it can't take sparse rows, documents or a kernel"
        yield Problem(message, "pass a DataFrame, or remove it", ("analyses", analysis), on_key=True)
