"""Compiling the spec's steps into the engine's recipes, and noting every problem on the way."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from declcv.core.recipe import PASSTHROUGH, Function, Recipe, defaults_of, package_of
from declcv.core.roles.stopping import EarlyStopping, is_booster
from declcv.errors import Key, Problem, SpecError, suggest
from declcv.spec import limits
from declcv.spec.compile.arguments import invalid_arguments
from declcv.spec.compile.columns import Columns, select_columns
from declcv.spec.compile.libraries import settings
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.parser import parse
from declcv.spec.models.steps import Branch, ColumnSelector, Step, Stopping, names_of

Built = Recipe | str
"""A step's recipe, or `passthrough`."""
DROP = "drop"
"""Leaves out a branch, or a member of a union or an ensemble."""
BROKEN = "<broken>"
"""Stands for a step that has a problem, so that checking can go on."""

_T = TypeVar("_T")
VECTORIZERS = {"sklearn.CountVectorizer", "sklearn.HashingVectorizer", "sklearn.TfidfVectorizer"}
_STEP_LISTS = ("estimators", "transformer_list", "steps")


def is_step(value: Any) -> bool:
    return isinstance(value, dict) and bool({"use", "steps", "columns"} & value.keys())


class Builder:
    """`resamples` tells whether the spec has a sampler; `problems` collects what is wrong."""

    def __init__(self, resolver: Resolver, seed: int, threads: int, resamples: bool = False) -> None:
        self.resolver, self._seed, self._threads, self._resamples = resolver, seed, threads, resamples
        self.problems: list[Problem] = []
        self.places: dict[str, Key] = {}
        """Where in the spec each class is first named, by `Recipe.label`."""
        self.documents = False
        """Whether the data is a list of documents, which vectorizers take as it is."""
        self._count = 0

    def complain(self, message: str, hint: str | None, key: Key, on_key: bool = False) -> None:
        self.problems.append(Problem(message, hint, key, on_key))

    def attempt(self, key: Key, action: Callable[..., _T], *args: Any) -> _T | None:
        """The action's result, or `None` once its problems have been noted at `key`."""
        try:
            return action(*args)
        except SpecError as error:
            self.problems += [replace(problem, key=problem.key or key) for problem in error.problems]
            return None

    def pipeline(self, steps: list[tuple[str, Built]], in_branch: bool = False) -> Recipe:
        module = "imblearn" if self._resamples and not in_branch else "sklearn"
        return Recipe(self.resolver.estimator(f"{module}.pipeline.Pipeline"), {"steps": steps})

    def chain(
        self, steps: Sequence[Step], key: Key, columns: Columns | None, flat: bool = False
    ) -> list[tuple[str, Built]]:
        """Named steps that follow each other. `columns` is what the first gets, if that is known."""
        built: list[tuple[str, Built]] = []
        for i, (name, step) in enumerate(zip(self.unique_names(steps, key), steps, strict=True)):
            built = self.append(built, name, self.step(step, (*key, i), columns_after(built, columns)), flat)
        return built

    def append(
        self, before: list[tuple[str, Built]], name: str, step: Built, flat: bool = False
    ) -> list[tuple[str, Built]]:
        """The steps with one more, and with what that one needs of them. `flat` input is 1-D already."""
        if isinstance(step, Recipe) and step.chain and _selects_by_name(step.chain[0]):
            before = [(earlier, with_pandas_output(recipe)) for earlier, recipe in before]
        if (
            isinstance(step, Recipe)
            and step.label in VECTORIZERS
            and (before or not flat)
            and not self.documents
        ):
            ravel = Recipe(self.resolver.estimator("FunctionTransformer"), {"func": Function(np.ravel)})
            before = [*before, (f"{name}-input", ravel)]
        return [*before, (name, step)]

    def unique_names(self, items: Sequence[Any], key: Key) -> list[str]:
        names = names_of(items)
        for i, name in enumerate(names):
            if name in names[:i]:
                self.complain(f"the name {name!r} is used twice", "give each its own name", (*key, i, "name"))
            elif name in ("steps", "memory", "verbose", "remainder", "transformers", "n_jobs"):
                self.complain(f"scikit-learn reserves the name {name!r}", "choose another", (*key, i, "name"))
        return names

    def step(self, step: Step, key: Key, columns: Columns | None = None, as_argument: bool = False) -> Built:
        self._count += 1
        if self._count > limits.STEPS:
            raise SpecError(Problem(f"a spec can have at most {limits.STEPS:,} steps", None, key))
        if step.steps:
            return self.pipeline(self.chain(step.steps, (*key, "steps"), columns))
        if step.use in (PASSTHROUGH, DROP):
            return step.use
        name = step.use or "ColumnTransformer"
        cls = self.attempt((*key, "use"), self.resolver.estimator, name, as_argument)
        if cls is None:
            return BROKEN
        recipe, noted = Recipe(cls, {}, step.output == "pandas"), len(self.problems)
        self.places.setdefault(recipe.label, (*key, "use"))
        if step.columns:
            recipe = self._branches(recipe, step, step.columns, key, columns)
        elif recipe.is_pipeline or recipe.label == "sklearn.ColumnTransformer":
            own = "steps" if recipe.is_pipeline else "columns"
            self.complain(f"a {cls.__name__} is written with {own!r}, not with 'use'", None, (*key, "use"))
            return BROKEN
        for argument, value in step.with_.items():
            if self.knows(recipe, argument, (*key, "with", argument)):
                recipe = recipe.with_args(
                    **{argument: self.argument(recipe, argument, value, (*key, "with", argument), columns)}
                )
        recipe = self.stopped(self.completed(recipe), step.early_stopping, (*key, "early_stopping"))
        required = [name for name, default in defaults_of(cls).items() if default is inspect.Parameter.empty]
        if missing := [name for name in required if name not in recipe.args]:
            hint = f"give it under 'with', as in with: {{{missing[0]}: ...}}"
            self.complain(f"{cls.__name__} needs the argument {missing[0]!r}", hint, (*key, "use"))
            return BROKEN
        faulty = {
            problem.key[len(key) + 1] for problem in self.problems[noted:] if len(problem.key) > len(key) + 1
        }
        for invalid, message, remedy in () if step.columns and faulty else invalid_arguments(recipe):
            if invalid not in faulty:
                self.complain(message, remedy, (*key, "with", invalid) if invalid else (*key, "use"))
        return recipe

    def knows(self, recipe: Recipe, argument: str, key: Key) -> bool:
        names = self.resolver.argument_names(recipe.cls)
        if names is None or argument in names:
            return True
        hint = suggest(argument, sorted(names))
        if "__" in argument:
            hint = "give a nested estimator's arguments in its own 'with'"
        self.complain(f"{recipe.cls.__name__} has no parameter {argument!r}", hint, key, on_key=True)
        return False

    def argument(self, owner: Recipe, name: str, value: Any, key: Key, columns: Columns | None = None) -> Any:
        """One argument's value, as the estimator takes it."""
        self.attempt(key, self.resolver.vet_argument, owner.cls, name, value)
        if isinstance(value, list) and (name in _STEP_LISTS or any(map(is_step, value))):
            steps = [self.parsed(item, (*key, i)) for i, item in enumerate(value)]
            if None in steps:
                return BROKEN
            named = zip(self.unique_names(steps, key), filter(None, steps), strict=True)
            return [
                (label, self.step(step, (*key, i), columns, True)) for i, (label, step) in enumerate(named)
            ]
        if is_step(value):
            step = self.parsed(value, key)
            return self.step(step, key, columns, as_argument=True) if step else BROKEN
        if isinstance(value, dict) and "ref" in value:
            given = self.resolver.objects.get(str(value["ref"]))
            if given is not None and "with" not in value and not inspect.isfunction(given):
                return given
            return self.function(value, key) or BROKEN
        # XGBoost refuses a list of constraints, and CatBoost copies one, which `clone` refuses.
        as_tuple = (package_of(owner.cls), name) == (
            "xgboost",
            "monotone_constraints",
        ) or name == "cat_features"
        if isinstance(value, list) and (as_tuple or isinstance(defaults_of(owner.cls).get(name), tuple)):
            return tuple(value)
        return np.nan if isinstance(value, float) and math.isnan(value) else value

    def parsed(self, value: Any, key: Key) -> Step | None:
        step, problems = parse(Step, {"use": value} if isinstance(value, str) else value, key)
        self.problems += problems
        return step

    def function(self, value: dict[str, Any], key: Key) -> Function | None:
        keywords = value.get("with", {})
        if (
            value.keys() - {"ref", "with"}
            or not isinstance(value["ref"], str)
            or not isinstance(keywords, dict)
        ):
            self.complain("a function is {ref: its.dotted.path}, with its keywords under 'with'", None, key)
            return None
        function = self.attempt((*key, "ref"), self.resolver.function, value["ref"])
        if function is None:
            return None
        parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
        for name in keywords:
            if name not in parameters and not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
                message = f"{value['ref']} has no parameter {name!r}"
                self.complain(message, suggest(name, parameters), (*key, "with", name), on_key=True)
        if "random_state" in parameters and keywords.get("random_state") is None:
            keywords = {**keywords, "random_state": self._seed}
        return Function(function, keywords)

    def completed(self, recipe: Recipe) -> Recipe:
        """The recipe with what declcv sets: seeds and threads."""
        return replace(recipe, args=settings(recipe, self._seed, self._threads))

    def stopped(self, recipe: Recipe, stopping: Stopping | None, key: Key) -> Recipe:
        if stopping and (not is_booster(recipe) or recipe.label.startswith("xgboost.XGBRF")):
            hint = (
                "it is for LightGBM, XGBoost, CatBoost and HistGradientBoosting, and goes beside their 'use'"
            )
            self.complain(f"{recipe.cls.__name__} has no early_stopping", hint, key, on_key=True)
            return recipe
        return replace(recipe, early_stopping=stopping and EarlyStopping(stopping.rounds, stopping.fraction))

    def _branches(
        self, recipe: Recipe, step: Step, branches: Sequence[Branch], key: Key, columns: Columns | None
    ) -> Recipe:
        names = self.unique_names(branches, (*key, "columns"))
        selections: list[Any] = select_columns(step, key, columns, self.problems)
        transformers = []
        for i, (name, branch, selected) in enumerate(zip(names, branches, selections, strict=True)):
            at = (*key, "columns", i)
            if isinstance(branch.select, ColumnSelector) and branch.select.ref:
                selected = self.argument(recipe, "transformers", {"ref": branch.select.ref}, (*at, "select"))
            inner = columns.only(selected) if columns and isinstance(selected, list) else None
            steps = self.chain(branch.steps or [Step(use=PASSTHROUGH)], (*at, "steps"), inner, flat=True)
            if any(
                isinstance(part, Recipe) and any(leaf.is_sampler for leaf in part.chain) for _, part in steps
            ):
                self.complain(
                    "a sampler changes the rows, so it can't be in a branch", "move it after 'columns'", at
                )
            if isinstance(first := steps[0][1], Recipe) and _takes_one_column(first):
                typed = selected if isinstance(branch.select, ColumnSelector) else branch.select
                if isinstance(branch.select, str) or (isinstance(typed, list | tuple) and len(typed) != 1):
                    hint = "give each text column a branch of its own, and select it by name"
                    self.complain(f"{first.cls.__name__} takes exactly one column", hint, (*at, "select"))
                selected = selected[0] if isinstance(selected, list) and selected else selected
            dropped = [step for _, step in steps] == [DROP]
            transformers.append((name, DROP if dropped else self.pipeline(steps, in_branch=True), selected))
        return recipe.with_args(transformers=transformers, remainder=step.remainder or "drop")


def columns_after(steps: list[tuple[str, Built]], columns: Columns | None) -> Columns | None:
    """What is known of the columns after some steps: samplers keep them, and other steps make their own."""
    kept = all(step == PASSTHROUGH or (isinstance(step, Recipe) and step.is_sampler) for _, step in steps)
    return columns if kept or columns is None else Columns(None)


def _takes_one_column(step: Recipe) -> bool:
    return step.label in VECTORIZERS or hasattr(step.cls, "__single_column_transformer__")


def _selects_by_name(step: Recipe) -> bool:
    def is_named(selected: Any) -> bool:
        first = selected[0] if isinstance(selected, list) and selected else selected
        return isinstance(first, str | Recipe)

    return step.label == "sklearn.ColumnTransformer" and any(is_named(c) for *_, c in step["transformers"])


def with_pandas_output(step: Built) -> Built:
    """The step set to keep column names, for a later step that selects by them."""
    if not isinstance(step, Recipe) or step.is_sampler or step.pandas_output:
        return step
    if step.is_pipeline:
        return step.with_args(steps=[(name, with_pandas_output(inner)) for name, inner in step["steps"]])
    if step.label == "sklearn.ColumnTransformer":
        step = step.with_args(verbose_feature_names_out=step.args.get("verbose_feature_names_out", False))
    return replace(step, pandas_output=hasattr(step.cls, "get_feature_names_out"))
