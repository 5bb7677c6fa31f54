"""Compiling a whole spec: its models, candidates and metrics, with every problem that needs no data."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from declcv.core.candidate import Candidate
from declcv.core.fit_warnings import quietly
from declcv.core.recipe import Recipe
from declcv.core.roles import Handover, Roles
from declcv.core.target import Target, TargetKinds
from declcv.errors import Key, Problem, SpecError, suggest
from declcv.spec import limits
from declcv.spec.compile.adapters import Adapter, has_booster
from declcv.spec.compile.axes import read_axis
from declcv.spec.compile.builder import Builder, columns_after
from declcv.spec.compile.columns import Columns
from declcv.spec.compile.grid import Choice, Dimension, Tuner, all_points, sampled_points, size_of
from declcv.spec.compile.metrics import compile_metrics
from declcv.spec.compile.placement import TASKS, model_problem, step_problems, task_of, with_model
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.root import SpecFile


@quietly()
def find_task(spec: SpecFile, resolver: Resolver, kinds: TargetKinds) -> str | None:
    """What the spec's models are for, such as "classification", or `None` if none can be built.

    The whole spec is compiled only if the models alone don't tell, as when the grid supplies them.
    """
    with suppress(SpecError):  # Compiling the whole spec reports it.
        builder = Builder(resolver, spec.seed, 1)
        tasks = (task_of(builder.step(step, ("model",))) for _, step in spec.models)
        return next(filter(None, tasks), None) or Compiled(spec, resolver, kinds).task
    return None


def declared_roles(spec: SpecFile, target: Target) -> Roles:
    """The roles that the spec gives the data, with what is known of the target so far."""
    data = spec.data
    horizon = data.forecast.horizon if data.forecast else 1
    roles = Roles(
        classifier=False,
        groups=data.groups is not None or data.group_duplicates,
        time=data.time is not None,
        weights=data.weights is not None,
        stratified=target.strata_name is not None,
        positive=data.positive,
        gap=spec.validation.gap or horizon - 1,
        horizon=horizon,
        max_train_size=spec.validation.max_train_size,
        seed=spec.seed,
    )
    return target.with_roles(roles)


class Compiled:
    """The spec's pipelines and metrics. `columns` and `target` come from the data, once read."""

    @quietly()
    def __init__(
        self,
        spec: SpecFile,
        resolver: Resolver,
        kinds: TargetKinds,
        columns: Columns | None = None,
        target: Target | None = None,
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
        self.task = next((task for task in TASKS if task in tasks), None)
        """What the models do, or `None` if none of them could be built."""
        self.target = target or kinds.for_spec(spec.data.target, self.task)
        roles = declared_roles(spec, self.target)
        if columns is not None and columns.frame is not None:
            roles = replace(roles, rows=len(columns.frame))
        self.adapter = Adapter(columns, roles.classes)
        self.handover = Handover(roles, self.class_keys)
        for name, recipe in self._untuned.items():
            for grid in self.grids[name]:
                self._tuner.check(recipe, grid)
        self._check_steps()
        self._check_task(kinds)
        self._check_size()
        self._check_preferences()
        self.metrics = compile_metrics(spec, self.target if self.task else None, kinds, self._builder)

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the spec and with the candidates made so far, each problem once."""
        return list(dict.fromkeys(self._builder.problems + self.handover.problems))

    @property
    def needs_data(self) -> bool:
        """Whether some step depends on the data's columns or classes."""
        handover = Handover(self.handover.roles, self.class_keys)
        boosters = [has_booster(handover(recipe)) for recipe in self._variants()]
        by_column = self.class_keys.keys() & {"sklearn.ColumnTransformer", "sklearn.SimpleImputer"}
        return bool(by_column) or any(boosters) or handover.uses_classes

    @property
    def pipelines(self) -> dict[str, Recipe]:
        """Each model's pipeline before the grid is applied. It may never be fitted, so it isn't refused."""
        handover = Handover(self.handover.roles, self.class_keys)
        return {name: handover(self._adapted(recipe)) for name, recipe in self._untuned.items()}

    @property
    def class_keys(self) -> dict[str, Key]:
        """Where in the spec each class is first named, by `Recipe.label`."""
        return self._builder.class_keys

    def candidate(self, model: str, point: Mapping[str, Choice]) -> Candidate:
        """The model at a point of its grid. What is wrong with it joins `problems`."""
        recipe = self.handover(self._adapted(self._tuner.tuned(self._untuned[model], point)))
        return Candidate(model, {key: value for key, (value, _) in point.items()}, recipe)

    @quietly()
    def candidates(self) -> list[Candidate]:
        """All candidates, or those that a random search draws: by model, then in `ParameterGrid`'s order."""
        found = []
        for name, grids in self.grids.items():
            n = self.spec.search.n
            if n:
                points = sampled_points(grids, n, self.spec.search_seed)
            else:
                points = [point for grid in grids for point in all_points(grid)]
            found += [self.candidate(name, point) for point in points]
        if self.problems:
            raise SpecError(*self.problems)
        return found

    def _adapted(self, pipeline: Recipe) -> Recipe:
        """A pipeline with what it needs to take the target and the data's columns.

        The grid is applied before this, so that its keys name the steps as the spec has them.
        """
        return self.adapter(with_model(pipeline, self.target.for_model))

    def _build(self, builder: Builder, columns: Columns | None) -> None:
        """Make each model's pipeline and read its grids, with this builder."""
        spec = self.spec
        self._builder = builder
        self._tuner = Tuner(builder, columns)
        builder.documents = columns is not None and columns.documents
        shared = builder.chain(spec.pipeline, ("pipeline",), columns)
        if isinstance(spec.model, tuple):
            builder.unique_names(spec.model, ("model",))
        self._untuned: dict[str, Recipe] = {}
        """Each model's pipeline, before the grid, the adapter and the roles are applied."""
        self._grid_values = 0
        for name, step in spec.models:
            key = self._model_keys[name]
            if name in dict(shared) or (len(spec.models) > 1 and "model" in dict(shared)):
                builder.complain(
                    f"a pipeline step has the name of the model, {name!r}", "rename one", (*key, "name")
                )
            model = builder.step(step, key, columns_after(shared, columns))
            self._untuned[name] = builder.pipeline(builder.append(shared, name, model))
        self.grids = self._grids([name for name, _ in shared])

    def _grids(self, step_names: list[str]) -> dict[str, list[list[Dimension]]]:
        """The grids of each model, by its name. `step_names` are those of the shared pipeline's steps."""
        given = self.spec.grid or {}
        models = list(self._untuned)
        names = [*step_names, *models]
        if isinstance(given, dict):
            grids = [list(self._dimensions(given, ("grid",), names))]
        else:
            grids = [list(self._dimensions(grid, ("grid", i), names)) for i, grid in enumerate(given)]
        return {model: _grids_of(model, set(models) - {model}, grids) for model in models}

    def _dimensions(self, grid: dict[str, Any], grid_key: Key, names: list[str]) -> Iterator[Dimension]:
        """The axes of the grid at `grid_key`, in scikit-learn's order. Each is for a step among `names`."""
        builder = self._builder
        random = self.spec.search.method != "grid"
        for key in sorted(grid, key=lambda key: key.replace(".", "__")):
            at = (*grid_key, key)
            dotted = key.replace("__", ".")
            head = dotted.partition(".")[0]
            if head not in names:
                classes = {step.default_name: name for name, step in self.spec.models}
                hint = (
                    suggest(head, names, classes) if "." in dotted else f"did you mean '{names[-1]}.{key}'?"
                )
                builder.complain(
                    f"a grid key starts with a step's name, and none is {head!r}", hint, at, on_key=True
                )
            elif dotted != key:
                builder.complain(
                    "a grid key joins names with dots, not '__'", f"write {dotted}", at, on_key=True
                )
            elif axis := builder.attempt(at, read_axis, grid[key], random):
                if not isinstance(axis.values, range):  # A range takes no memory.
                    self._grid_values += len(axis.values)
                if self._grid_values > limits.GRID_VALUES:
                    message = f"the grid's keys have over {limits.GRID_VALUES:,} values in all"
                    raise SpecError(Problem(message, "use fewer values, or distributions", at))
                yield Dimension(key, axis, at, repr(grid[key]))

    def _variants(self) -> Iterator[Recipe]:
        """Each model's pipeline, and that pipeline with each step or list that the grid may swap in."""
        return (recipe for _, recipe in self._keyed_variants())

    def _keyed_variants(self) -> Iterator[tuple[Key, Recipe]]:
        """Each model's pipeline, and that pipeline with each step that the grid may swap in.

        Each comes with the key of the spec that gives it, at which its problems are reported.
        """
        for name, recipe in self._untuned.items():
            yield self._model_keys[name], recipe
            for dimension in (d for grid in self.grids[name] for d in grid):
                for value, at in dimension.probes():
                    if value is None or isinstance(value, str | dict | list):
                        yield at, self._tuner.tuned(recipe, {dimension.key: (value, at)})

    def _check_steps(self) -> None:
        """Note each model that can't predict and each step that can't preprocess, the grid's included."""
        messages = set()
        for key, recipe in self._keyed_variants():
            problem = model_problem(recipe, self.task, key, self.handover.roles.several_targets)
            if problem and problem.message not in messages:
                messages.add(problem.message)
                self._builder.problems.append(problem)
            self._builder.problems += step_problems(
                recipe, self.target, self.class_keys, self._builder.resolver.is_given
            )

    def _check_task(self, kinds: TargetKinds) -> None:
        """Note models that can't predict this kind of target."""
        if self.task is None or self.task in self.target.model_tasks:
            return
        key = next(key for key, recipe in self._keyed_variants() if task_of(recipe) == self.task)
        message = f"the model is for {self.task}, and data.target is not"
        self._builder.complain(message, kinds.model_advice(self.target, self.task), key)

    @property
    def size(self) -> int:
        """The number of candidates, or the most that a random search may draw."""
        n = self.spec.search.n or math.inf
        return int(sum(min(n, sum(map(size_of, grids))) for grids in self.grids.values()))

    def _check_size(self) -> None:
        """Note a grid with more candidates than the limit."""
        if (total := self.size) > limits.CANDIDATES:
            shown = f"{total:,}" if total < 1e18 else "too many"
            hint = "use fewer values, or sample them with search: {method: random, n: 100}"
            self._builder.complain(
                f"the grid has {shown} candidates; the limit is {limits.CANDIDATES:,}",
                hint,
                ("grid",),
                on_key=True,
            )

    def _check_preferences(self) -> None:
        """Note each key of `search.prefer` that is no key of the grid."""
        keys = sorted({d.key for grids in self.grids.values() for grid in grids for d in grid})
        for key in self.spec.search.prefer:
            if key not in keys:
                self._builder.complain(
                    f"{key!r} is not a key of the grid",
                    suggest(key, keys),
                    ("search", "prefer", key),
                    on_key=True,
                )


def _grids_of(model: str, others: set[str], grids: list[list[Dimension]]) -> list[list[Dimension]]:
    """The distinct grids that apply to a model, each without the keys of the `others`.

    A grid that names other models and not this one doesn't apply, unless that is true of every grid.
    """
    applicable = []
    for grid in grids:
        steps = {dimension.step for dimension in grid}
        if model in steps or not others & steps:
            applicable.append(grid)
    distinct = {}
    for grid in applicable or grids:
        reduced = [dimension for dimension in grid if dimension.step not in others]
        distinct[tuple((dimension.key, dimension.text) for dimension in reduced)] = reduced
    return list(distinct.values())
