"""An experiment: a spec joined with its data and folds, and checked against them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from declcv.core.fit_warnings import quietly
from declcv.core.metric import Metric
from declcv.core.table import Table
from declcv.core.threshold import Threshold
from declcv.data import Dataset
from declcv.engine.fast.formulas import with_shortcut
from declcv.engine.job import Inputs
from declcv.engine.setting import Setting
from declcv.errors import Problem, SpecError
from declcv.postprocess import postprocessors_of
from declcv.postprocess.calibration.postprocessor import calibration_inputs_of
from declcv.search.levels import Levels, lay_out
from declcv.search.postprocessor import PostProcessor, fixed_threshold_of
from declcv.search.procedure import Stops
from declcv.spec.compile.compiler import Candidate, Compiled
from declcv.spec.models.root import SpecFile
from declcv.splits.folds import Folds, make_folds
from declcv.splits.schemes import Layout
from declcv.study.loader import LoadedSpec
from declcv.study.origin import Origin
from declcv.study.setup import Setup
from declcv.study.strata import strata_of
from declcv.study.suitability import features_used, unsuitable
from declcv.study.tuning import tuning_folds_for


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that is settled before the first fit."""

    spec: SpecFile
    """The spec with its scheme and metrics settled."""
    origin: Origin
    data: Dataset
    table: Table
    compiled: Compiled
    candidates: list[Candidate]
    metrics: list[Metric]
    """The first one selects."""
    folds: Folds
    levels: Levels
    reference: bool = False
    """Whether to share nothing, and use no formula or shortcut of declcv's."""
    postprocessors: Sequence[PostProcessor] = ()
    tuning_folds: Folds | None = None
    """If a post-processor learns: the folds with inner ones, which it needs even if nothing is searched."""
    seconds: float = 0
    """The time that it took to prepare, which counts towards a time limit."""
    replay: Stops | None = None
    """What the clocks decided in an earlier run, to be followed in their place."""

    @property
    def fixed_threshold(self) -> Threshold | None:
        """The decision threshold, if the spec gives it as a number and not as a goal to tune for."""
        return fixed_threshold_of(self.postprocessors)

    @property
    def calibration_inputs(self) -> Inputs:
        """The responses that every fit must keep for the spec's `calibrate` to learn from, if it has one."""
        return calibration_inputs_of(self.spec)

    def for_first_metric(self) -> "Experiment":
        """The experiment without the post-processors that can't change the first metric's score."""
        needed = [p for p in self.postprocessors if p.changes(self.metrics[0])]
        learns = any(postprocessor.learns for postprocessor in needed)
        return replace(self, postprocessors=needed, tuning_folds=self.tuning_folds if learns else None)

    @cached_property
    def features_used(self) -> list[str]:
        """The features that some candidate doesn't drop in its first step."""
        return features_used(self.candidates, self.data)

    @cached_property
    def test_table(self) -> Table | None:
        return None if self.data.test is None else table_of(self.data.test)

    @property
    def setting(self) -> Setting:
        """What the evaluator needs. A replay follows the earlier run's timeouts, so it has no time limit."""
        limit = None if self.replay else self.spec.search.fit_seconds
        tables = {table.key: table for table in (self.test_table, self.table) if table}
        return Setting(tables, self.spec.threads, self.reference, fit_seconds=limit)

    @property
    def code(self) -> frozenset[Any]:
        """Every class and function that its candidates and metrics name."""
        return self.levels.outer.jobs[0].code.union(*{c.recipe.code for c in self.candidates})


def table_of(data: Dataset) -> Table:
    """A data set as the engine holds it, without its names and types."""
    roles = (data.weights, data.groups, data.time)
    return Table(data.inputs, data.y, data.target, *roles, data.key, series=data.series, past=data.past)


def layout_of(data: Dataset, table: Table, stratify_by: str | None = None) -> Layout:
    """What a scheme splits the rows by. They are stratified by a column or else by the target's strata."""
    labels = table.strata
    if stratify_by:
        labels = strata_of(data, stratify_by)
    layout = Layout(data.rows, labels, data.groups, data.time, data.fold, table.order, data.splits)
    return replace(layout, step=data.step, horizon=data.forecast.horizon) if data.forecast else layout


@quietly()
def prepare(loaded: LoadedSpec, frame: Any = None, reference: bool = False) -> Experiment:
    """Read the data and check the spec against it. The problems of both are raised together."""
    started = time.monotonic()
    data = loaded.read_data(frame)
    compiled = loaded.compile(data)
    spec = loaded.spec
    origin = loaded.origin
    with origin.locating():
        validation = loaded.validation
        table = table_of(data)
        layout = layout_of(data, table, validation.stratify_by)
        folds = make_folds(validation, layout, spec.seed, compiled.size)
        candidates = compiled.candidates()
        if len(candidates) == 1:
            folds = replace(folds, inner=[], inner_words=None)
        metrics = compiled.metrics if reference else list(map(with_shortcut, compiled.metrics))
        calibrated = spec.calibrate is not None
        problems = list(unsuitable(candidates, metrics, data, calibrated))
        problems += loaded.spec_format.refusals(Setup(spec, data, table, candidates, folds))
        if problems:
            raise SpecError(*problems)
        postprocessors = postprocessors_of(spec, data, candidates, metrics)
        tuning_folds = tuning_folds_for(postprocessors, folds, validation, layout, table, spec.seed)
        threshold = fixed_threshold_of(postprocessors)
        levels = lay_out(
            folds,
            table,
            metrics,
            validation.train_scores,
            threshold,
            spec.search.race,
            calibration_inputs_of(spec),
        )
        _check_search(spec, compiled, levels)
    source = spec.data if frame is None else spec.data.model_copy(update={"path": None})
    settled = {"validation": validation, "metrics": spec.metrics or (metrics[0].name,), "data": source}
    return Experiment(
        spec.model_copy(update=settled),
        origin,
        data,
        table,
        compiled,
        candidates,
        metrics,
        folds,
        levels,
        reference,
        postprocessors,
        tuning_folds,
        time.monotonic() - started,
    )


def _check_search(spec: SpecFile, compiled: Compiled, levels: Levels) -> None:
    """Raise `SpecError` if the spec's search has nothing to search, or can't run here or on these levels."""
    if spec.search.method != "grid" and not any(any(grids) for grids in compiled.grids.values()):
        hint = "give ranges under 'grid', or have `declcv init --model` write them"
        message = f"method: {spec.search.method} has nothing to search, since there is no grid"
        raise SpecError(Problem(message, hint, ("search", "method")))
    if spec.search.method == "bayes" and not find_spec("optuna"):
        hint = "install declcv with its extra 'optuna'"
        raise SpecError(Problem("a Bayesian search needs Optuna", hint, ("search", "method")))
    if spec.search.prefer and any(len(level.splits) < 2 for level in levels.searched):
        message = "one split gives no standard error"
        raise SpecError(Problem(message, "select on a scheme with several folds", ("search", "select")))
