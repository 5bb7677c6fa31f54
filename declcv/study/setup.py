"""How the packages above this one take part in loading a spec and in refusing it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from declcv.core.candidate import Candidate
from declcv.core.table import Table
from declcv.core.target import TargetKinds
from declcv.data import Dataset
from declcv.errors import Problem
from declcv.spec.models.root import SpecFile
from declcv.splits.folds import Folds


class Setup(NamedTuple):
    """What is known of an experiment while it can still be refused with all its problems at once."""

    spec: SpecFile
    data: Dataset
    table: Table
    candidates: Sequence[Candidate]
    folds: Folds


class SpecFormat(NamedTuple):
    """A spec's model, its kinds of target, and the reasons why its gates and analyses may refuse a setup."""

    model: type[SpecFile]
    targets: TargetKinds
    refusals: Callable[[Setup], Iterable[Problem]]
