"""Compiling a whole spec: its models, candidates and metrics, with every problem that needs no data."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from declcv.core.candidate import Candidate
from declcv.core.fit_warnings import quietly
from declcv.core.metrics import Metric, metric_names
from declcv.core.recipe import Recipe
from declcv.core.roles import Handover, Roles
from declcv.errors import Key, Problem, SpecError, suggest
from declcv.spec import limits
from declcv.spec.compile.adapters import Adapter, has_booster
from declcv.spec.compile.axes import read_axis
from declcv.spec.compile.builder import Builder, columns_after
from declcv.spec.compile.columns import Columns
from declcv.spec.compile.grid import Choice, Dimension, Tuner, all_points, sampled_points, size_of
from declcv.spec.compile.placement import model_problem, step_problems, task_of
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.root import SpecFile

_METRIC_SYNONYMS = {
    **dict.fromkeys(("ap", "auprc", "pr_auc"), "average_precision"),
    "mape": "neg_mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
    "rmsle": "neg_root_mean_squared_log_error",
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "c_statistic": "roc_auc",
    "logloss": "log_loss",
    "tpr": "sensitivity",
    "tnr": "specificity",
}


@quietly()
def find_task(spec: SpecFile, resolver: Resolver) -> str | None:
    """`classification` or `regression`, from the models alone where they tell."""
    with suppress(SpecError):  # Compiling the whole spec reports it.
        builder = Builder(resolver, spec.seed, 1)
        tasks = (task_of(builder.step(step, ("model",))) for _, step in spec.models)
        return next(filter(None, tasks), None) or Compiled(spec, resolver).task
    return None


def declared_roles(spec: SpecFile, classifier: bool) -> Roles:
    data, scheme = spec.data, spec.validation
    roles = Roles(classifier, data.groups is not None or data.group_duplicates, data.time is not None)
    roles = replace(roles, weights=data.weights is not None, positive=data.positive, seed=spec.seed)
    return replace(roles, gap=scheme.gap or 0, max_train_size=scheme.max_train_size)


def _metric_hint(name: str, known: list[str]) -> str | None:
    """One letter makes another metric of a short name, as in `mae`, `mse` and `msle`, so none is guessed."""
    listed = "see the list in docs/validation.md, or give a function as {name, ref, higher_is_better}"
    exact = name.casefold() in (*known, *_METRIC_SYNONYMS)
    return (suggest(name, known, _METRIC_SYNONYMS) if exact or len(name) > 5 else None) or listed


class Compiled:
    """The spec's pipelines and metrics. `columns`, `classes` and `positive` come from the data, once read."""

    @quietly()
    def __init__(
        self,
        spec: SpecFile,
        resolver: Resolver,
        columns: Columns | None = None,
        classes: Any = None,
        positive: Any = None,
    ) -> None:
        self.spec = spec
        self._model_keys: dict[str, Key] = {
            name: ("model", i) if isinstance(spec.model, tuple) else ("model",)
            for i, (name, _) in enumerate(spec.models)
        }
        self._build(Builder(resolver, spec.seed, spec.threads), columns)
        # A sampler anywhere, even in the grid, takes imbalanced-learn's pipelines.
        if any(hasattr(code, "fit_resample") for recipe in self._variants() for code in recipe.code):
            self._build(Builder(resolver, spec.seed, spec.threads, resamples=True), columns)
        tasks = {task_of(recipe) for recipe in self._variants()}
        self.task = next((task for task in ("classification", "regression") if task in tasks), None)
        """What the models do, or `None` if none of them could be built."""
        self.classifier = self.task != "regression"
        roles = declared_roles(spec, self.classifier)
        if classes is not None:
            roles = replace(roles, classes=tuple(classes.tolist()), positive=positive)
        if columns is not None and columns.frame is not None:
            roles = replace(roles, rows=len(columns.frame))
        self.adapter, self.handover = Adapter(columns, roles.classes), Handover(roles, self.places)
        for name, recipe in self._written.items():
            for grid in self.grids[name]:
                self._tuner.check(recipe, grid)
        self._check_steps()
        self._check_size()
        self._check_preferences()
        self.metrics = list(self._metrics())

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(self._builder.problems + self.handover.problems))

    @property
    def needs_data(self) -> bool:
        """Whether some step depends on the data's columns or classes."""
        handover = Handover(self.handover.roles, self.places)
        boosters = [has_booster(handover(recipe)) for recipe in self._variants()]
        by_column = self.places.keys() & {"sklearn.ColumnTransformer", "sklearn.SimpleImputer"}
        return bool(by_column) or any(boosters) or handover.uses_classes

    @property
    def pipelines(self) -> dict[str, Recipe]:
        """Each model's pipeline before the grid is applied. It may never be fitted, so it isn't refused."""
        handover = Handover(self.handover.roles, self.places)
        return {name: handover(self.adapter(recipe)) for name, recipe in self._written.items()}

    @property
    def places(self) -> dict[str, Key]:
        return self._builder.places

    def candidate(self, model: str, point: Mapping[str, Choice]) -> Candidate:
        """The model at a point of its grid. What is wrong with it joins `problems`."""
        recipe = self.handover(self.adapter(self._tuner.tuned(self._written[model], point)))
        return Candidate(model, {key: value for key, (value, _) in point.items()}, recipe)

    @quietly()
    def candidates(self) -> list[Candidate]:
        """Ordered by model, then as `ParameterGrid` orders them."""
        found = []
        for name, grids in self.grids.items():
            n = self.spec.search.n
            points = (
                sampled_points(grids, n, self.spec.search_seed)
                if n
                else (p for grid in grids for p in all_points(grid))
            )
            found += [self.candidate(name, point) for point in points]
        if self.problems:
            raise SpecError(*self.problems)
        return found

    def _build(self, builder: Builder, columns: Columns | None) -> None:
        spec, self._builder, self._tuner = self.spec, builder, Tuner(builder, columns)
        builder.documents = columns is not None and columns.documents
        shared = builder.chain(spec.pipeline, ("pipeline",), columns)
        if isinstance(spec.model, tuple):
            builder.unique_names(spec.model, ("model",))
        self._written: dict[str, Recipe] = {}
        self._grid_values = 0
        for name, step in spec.models:
            key = self._model_keys[name]
            if name in dict(shared) or (len(spec.models) > 1 and "model" in dict(shared)):
                builder.complain(
                    f"a pipeline step has the name of the model, {name!r}", "rename one", (*key, "name")
                )
            model = builder.step(step, key, columns_after(shared, columns))
            self._written[name] = builder.pipeline(builder.append(shared, name, model))
        self.grids = self._grids([name for name, _ in shared])

    def _grids(self, step_names: list[str]) -> dict[str, list[list[Dimension]]]:
        """Each model's grids. In a list, a grid that is about other models only is not this model's."""
        written, models = self.spec.grid or {}, list(self._written)
        names = [*step_names, *models]
        if isinstance(written, dict):
            grids = [list(self._dimensions(written, ("grid",), names))]
        else:
            grids = [list(self._dimensions(grid, ("grid", i), names)) for i, grid in enumerate(written)]
        by_model = {}
        for model in models:
            others = set(models) - {model}
            heads = [{d.key.partition(".")[0] for d in grid} for grid in grids]
            own = [
                grid for grid, named in zip(grids, heads, strict=True) if model in named or not others & named
            ]
            reduced = [[d for d in grid if d.key.partition(".")[0] not in others] for grid in own or grids]
            by_model[model] = list(
                {tuple((d.key, d.written) for d in grid): grid for grid in reduced}.values()
            )
        return by_model

    def _dimensions(self, grid: dict[str, Any], place: Key, names: list[str]) -> Iterator[Dimension]:
        builder, random = self._builder, self.spec.search.method != "grid"
        for key in sorted(grid, key=lambda key: key.replace(".", "__")):
            at, dotted = (*place, key), key.replace("__", ".")
            head = dotted.partition(".")[0]
            if head not in names:
                classes = {step.default_name: name for name, step in self.spec.models}
                hint = (
                    suggest(head, names, classes) if "." in dotted else f"did you mean '{names[-1]}.{key}'?"
                )
                builder.complain(
                    f"a grid key starts with a step's name, and none is {head!r}", hint, at, True
                )
            elif dotted != key:
                builder.complain("a grid key joins names with dots, not '__'", f"write {dotted}", at, True)
            elif axis := builder.attempt(at, read_axis, grid[key], random):
                self._grid_values += 0 if isinstance(axis.values, range) else len(axis.values)
                if self._grid_values > limits.GRID_VALUES:
                    message = f"the grid's keys have over {limits.GRID_VALUES:,} values in all"
                    raise SpecError(Problem(message, "use fewer values, or distributions", at))
                yield Dimension(key, axis, at, repr(grid[key]))

    def _variants(self) -> Iterator[Recipe]:
        return (recipe for _, recipe in self._placed_variants())

    def _placed_variants(self) -> Iterator[tuple[Key, Recipe]]:
        """Each model's pipeline, then that pipeline with each step that the grid may swap in."""
        for name, recipe in self._written.items():
            yield self._model_keys[name], recipe
            for dimension in (d for grid in self.grids[name] for d in grid):
                for value, at in dimension.probes():
                    if value is None or isinstance(value, str | dict | list):
                        yield at, self._tuner.tuned(recipe, {dimension.key: (value, at)})

    def _check_steps(self) -> None:
        said = set()
        for key, recipe in self._placed_variants():
            if (problem := model_problem(recipe, self.task, key)) and problem.message not in said:
                said.add(problem.message)
                self._builder.problems.append(problem)
            self._builder.problems += step_problems(recipe, self.places, self._builder.resolver.is_given)

    @property
    def size(self) -> int:
        """The number of candidates, or the most that a random search may draw."""
        n = self.spec.search.n or math.inf
        return int(sum(min(n, sum(map(size_of, grids))) for grids in self.grids.values()))

    def _check_size(self) -> None:
        if (total := self.size) > limits.CANDIDATES:
            shown = f"{total:,}" if total < 1e18 else "too many"
            hint = "use fewer values, or sample them with search: {method: random, n: 100}"
            self._builder.complain(
                f"the grid has {shown} candidates; the limit is {limits.CANDIDATES:,}", hint, ("grid",), True
            )

    def _check_preferences(self) -> None:
        keys = sorted({d.key for grids in self.grids.values() for grid in grids for d in grid})
        for key in self.spec.search.prefer:
            if key not in keys:
                self._builder.complain(
                    f"{key!r} is not a key of the grid", suggest(key, keys), ("search", "prefer", key), True
                )

    def _metrics(self) -> Iterator[Metric]:
        builder, known, names = self._builder, metric_names(), []
        for i, written in enumerate(self.spec.metrics or ["accuracy" if self.classifier else "r2"]):
            name, key = written if isinstance(written, str) else written.name, ("metrics", i)
            if name in names:
                builder.complain(f"the metric {name!r} is listed twice", None, key)
            names.append(name)
            if not isinstance(written, str):
                if name in known:
                    builder.complain(
                        f"{name!r} is the name of a built-in metric", "choose another", (*key, "name")
                    )
                elif function := builder.function({"ref": written.ref, "with": written.with_}, key):
                    yield Metric(
                        name, None, None, function, written.needs, written.higher_is_better, written.truth
                    )
            elif name not in known:
                builder.complain(f"unknown metric {name!r}", _metric_hint(name, known), key)
            elif self.task and Metric(name).traits.task not in (None, self.task):
                hint = f"try {'accuracy or roc_auc' if self.classifier else 'r2 or rmse'}"
                builder.complain(f"{name} is not a metric for {self.task}", hint, key)
            elif name == "mase" and self.spec.data.time is None:
                builder.complain("mase needs a time order", "name its column in data.time, or use mae", key)
            elif i == 0 and (ideal := Metric(name).ideal) is not None:
                message = (
                    f"{name} is best at {ideal:g}, not when high or low, so it can't be the first metric"
                )
                builder.complain(message, "the first one selects: put log_loss or brier before it", key)
            else:
                yield Metric(name)
        for i, gate in enumerate(self.spec.gates):
            if gate.metric and not {gate.metric, gate.metric.removeprefix("test.")} & {*names}:
                builder.complain(
                    f"the gate's metric {gate.metric!r} isn't computed",
                    "add it to 'metrics'",
                    ("gates", i, "metric"),
                )
            if gate.check in self.spec.checks.mute:
                builder.complain(
                    f"the check {gate.check} is muted, so it can't be a gate", None, ("gates", i, "check")
                )
            elif gate.check == "overfit" and not self.spec.validation.train_scores:
                builder.complain(
                    "the overfit check needs training scores",
                    "set validation.train_scores",
                    ("gates", i, "check"),
                )
