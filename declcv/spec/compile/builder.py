"""Compiling the spec's steps into the engine's recipes, and noting every problem on the way."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from declcv.core.columns import DROP
from declcv.core.recipe import PASSTHROUGH, Function, Recipe, defaults_of, package_of
from declcv.core.roles.stopping import EarlyStopping, is_booster
from declcv.errors import Key, Problem, SpecError, suggest
from declcv.spec import limits
from declcv.spec.compile.arguments import invalid_arguments
from declcv.spec.compile.columns import Columns, select_columns
from declcv.spec.compile.libraries import with_run_settings
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.parser import parse
from declcv.spec.models.steps import Branch, ColumnSelector, Step, Stopping, names_of

Built = Recipe | str
"""A step's recipe, or `passthrough`."""

BROKEN = "<broken>"
"""Stands for a step that has a problem, so that checking can go on."""

_T = TypeVar("_T")
VECTORIZERS = {"sklearn.CountVectorizer", "sklearn.HashingVectorizer", "sklearn.TfidfVectorizer"}
_STEP_LISTS = ("estimators", "transformer_list", "steps")


def is_step(value: Any) -> bool:
    """Whether a plain value of the spec describes a step."""
    return isinstance(value, dict) and bool({"use", "steps", "columns"} & value.keys())


class Builder:
    """Makes recipes of the spec's steps, and collects what is wrong with them in `problems`.

    `resamples` tells whether the spec has a sampler, which takes imbalanced-learn's pipelines.
    """

    def __init__(self, resolver: Resolver, seed: int, threads: int, resamples: bool = False) -> None:
        self.resolver = resolver
        self._seed = seed
        self._threads = threads
        self._resamples = resamples
        self.problems: list[Problem] = []
        self.class_keys: dict[str, Key] = {}
        """Where in the spec each class is first named, by `Recipe.label`."""
        self.documents = False
        """Whether the data is a list of documents, which vectorizers take as it is."""
        self._steps_built = 0

    def complain(self, message: str, hint: str | None, key: Key, on_key: bool = False) -> None:
        """Note a problem at a key of the spec. `on_key` points at the key itself, and not at its value."""
        self.problems.append(Problem(message, hint, key, on_key))

    def attempt(self, key: Key, action: Callable[..., _T], *args: Any) -> _T | None:
        """The action's result, or `None` once its problems have been noted at `key`."""
        try:
            return action(*args)
        except SpecError as error:
            self.problems += [replace(problem, key=problem.key or key) for problem in error.problems]
            return None

    def pipeline(self, steps: list[tuple[str, Built]], in_branch: bool = False) -> Recipe:
        """The recipe of a pipeline of these named steps."""
        module = "imblearn" if self._resamples and not in_branch else "sklearn"
        return Recipe(self.resolver.estimator(f"{module}.pipeline.Pipeline"), {"steps": steps})

    def chain(
        self, steps: Sequence[Step], key: Key, columns: Columns | None, flat: bool = False
    ) -> list[tuple[str, Built]]:
        """The names and recipes of the consecutive steps that the spec lists at `key`.

        `columns` is what the first gets, if known, and `flat` whether that has only one dimension.
        """
        built: list[tuple[str, Built]] = []
        for i, (name, step) in enumerate(zip(self.unique_names(steps, key), steps, strict=True)):
            recipe = self.step(step, (*key, i), columns_after(built, columns))
            built = self.append(built, name, recipe, flat)
        return built

    def append(
        self, before: list[tuple[str, Built]], name: str, step: Built, flat: bool = False
    ) -> list[tuple[str, Built]]:
        """The named steps `before` and one more, adapted so that it gets its input in the form that it needs.

        A step that selects columns by name needs frames, and a text vectorizer needs one dimension. `flat`
        tells that the first step's input has only one.
        """
        if isinstance(step, Recipe) and step.chain and _selects_by_name(step.chain[0]):
            before = [(earlier, with_pandas_output(recipe)) for earlier, recipe in before]
        is_vectorizer = isinstance(step, Recipe) and step.label in VECTORIZERS
        gets_flat_input = self.documents or (flat and not before)
        if is_vectorizer and not gets_flat_input:
            ravel = Recipe(self.resolver.estimator("FunctionTransformer"), {"func": Function(np.ravel)})
            before = [*before, (f"{name}-input", ravel)]
        return [*before, (name, step)]

    def unique_names(self, items: Sequence[Any], key: Key) -> list[str]:
        """The name of each step or branch. A repeated or reserved name is noted as a problem."""
        names = names_of(items)
        for i, name in enumerate(names):
            if name in names[:i]:
                self.complain(f"the name {name!r} is used twice", "give each its own name", (*key, i, "name"))
            elif name in ("steps", "memory", "verbose", "remainder", "transformers", "n_jobs"):
                self.complain(f"scikit-learn reserves the name {name!r}", "choose another", (*key, i, "name"))
        return names

    def step(self, step: Step, key: Key, columns: Columns | None = None, as_argument: bool = False) -> Built:
        """The recipe for the step at this key of the spec, or `BROKEN` if none can be made.

        `columns` is what reaches the step, if known. `as_argument` also admits splitters and kernels.
        """
        self._steps_built += 1
        if self._steps_built > limits.STEPS:
            raise SpecError(Problem(f"a spec can have at most {limits.STEPS:,} steps", None, key))
        if step.steps:
            return self.pipeline(self.chain(step.steps, (*key, "steps"), columns))
        if step.use in (PASSTHROUGH, DROP):
            return step.use
        name = step.use or "ColumnTransformer"
        cls = self.attempt((*key, "use"), self.resolver.estimator, name, as_argument)
        return BROKEN if cls is None else self._estimator(cls, step, key, columns)

    def _estimator(self, cls: type, step: Step, key: Key, columns: Columns | None) -> Built:
        """The recipe for a step of this class, with its branches, arguments and early stopping."""
        recipe = Recipe(cls, {}, step.output == "pandas")
        earlier_problems = len(self.problems)
        self.class_keys.setdefault(recipe.label, (*key, "use"))
        if step.columns:
            recipe = self._branches(recipe, step, step.columns, key, columns)
        elif recipe.is_pipeline or recipe.label == "sklearn.ColumnTransformer":
            form = "steps" if recipe.is_pipeline else "columns"
            self.complain(f"a {cls.__name__} is written with {form!r}, not with 'use'", None, (*key, "use"))
            return BROKEN
        for name, value in step.with_.items():
            at = (*key, "with", name)
            if self.knows(recipe, name, at):
                recipe = recipe.with_args(**{name: self.argument(recipe, name, value, at, columns)})
        recipe = self.stopped(self.completed(recipe), step.early_stopping, (*key, "early_stopping"))
        required = [name for name, default in defaults_of(cls).items() if default is inspect.Parameter.empty]
        if missing := [name for name in required if name not in recipe.args]:
            hint = f"give it under 'with', as in with: {{{missing[0]}: ...}}"
            self.complain(f"{cls.__name__} needs the argument {missing[0]!r}", hint, (*key, "use"))
            return BROKEN
        self._check_values(recipe, step, key, self.problems[earlier_problems:])
        return recipe

    def _check_values(self, recipe: Recipe, step: Step, key: Key, known: list[Problem]) -> None:
        """Note each argument whose value the estimator would refuse, unless `known` has a problem for it."""
        depth = len(key) + 1  # Below the step's key comes `with` or `columns`, and then the part at fault.
        faulty = {problem.key[depth] for problem in known if len(problem.key) > depth}
        if step.columns and faulty:
            return
        for name, message, hint in invalid_arguments(recipe):
            if name not in faulty:
                self.complain(message, hint, (*key, "with", name) if name else (*key, "use"))

    def knows(self, recipe: Recipe, argument: str, key: Key) -> bool:
        """Whether the recipe's class takes this argument. If not, that is noted as a problem."""
        names = self.resolver.argument_names(recipe.cls)
        if names is None or argument in names:
            return True
        hint = suggest(argument, sorted(names))
        if "__" in argument:
            hint = "give a nested estimator's arguments in its own 'with'"
        self.complain(f"{recipe.cls.__name__} has no parameter {argument!r}", hint, key, on_key=True)
        return False

    def argument(self, owner: Recipe, name: str, value: Any, key: Key, columns: Columns | None = None) -> Any:
        """An argument's value as the `owner` takes it: steps become recipes, and a `ref` its function."""
        self.attempt(key, self.resolver.vet_argument, owner.cls, name, value)
        if isinstance(value, list) and (name in _STEP_LISTS or any(map(is_step, value))):
            return self._named_steps(value, key, columns)
        if is_step(value):
            step = self.parsed(value, key)
            return self.step(step, key, columns, as_argument=True) if step else BROKEN
        if isinstance(value, dict) and "ref" in value:
            given = self.resolver.objects.get(str(value["ref"]))
            if given is not None and "with" not in value and not inspect.isfunction(given):
                return given
            return self.function(value, key) or BROKEN
        if isinstance(value, list) and _takes_tuple(owner.cls, name):
            return tuple(value)
        return np.nan if isinstance(value, float) and math.isnan(value) else value

    def _named_steps(self, items: list[Any], key: Key, columns: Columns | None) -> Any:
        """An argument that lists steps, such as an ensemble's members, as pairs of a name and a recipe."""
        parsed = [self.parsed(item, (*key, i)) for i, item in enumerate(items)]
        steps = [step for step in parsed if step is not None]
        if len(steps) < len(items):
            return BROKEN
        names = self.unique_names(steps, key)
        return [
            (names[i], self.step(step, (*key, i), columns, as_argument=True)) for i, step in enumerate(steps)
        ]

    def parsed(self, value: Any, key: Key) -> Step | None:
        """A plain value of the spec as a `Step`, or `None` once its problems have been noted."""
        step, problems = parse(Step, {"use": value} if isinstance(value, str) else value, key)
        self.problems += problems
        return step

    def function(self, value: dict[str, Any], key: Key) -> Function | None:
        """The function that a `{ref, with}` names, seeded, or `None` once its problems have been noted."""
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
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        for name in keywords:
            if name not in parameters and not takes_any:
                message = f"{value['ref']} has no parameter {name!r}"
                self.complain(message, suggest(name, parameters), (*key, "with", name), on_key=True)
        if "random_state" in parameters and keywords.get("random_state") is None:
            keywords = {**keywords, "random_state": self._seed}
        return Function(function, keywords)

    def completed(self, recipe: Recipe) -> Recipe:
        """The recipe with what declcv sets: seeds and threads."""
        return with_run_settings(recipe, self._seed, self._threads)

    def stopped(self, recipe: Recipe, stopping: Stopping | None, key: Key) -> Recipe:
        """The recipe with this early stopping, or with none. For anything but a booster, one is a problem."""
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
        """The `ColumnTransformer`'s recipe with the step's branches and remainder."""
        names = self.unique_names(branches, (*key, "columns"))
        selections = select_columns(step, key, columns, self.problems)
        transformers = [
            (names[i], *self._branch(recipe, branch, selections[i], (*key, "columns", i), columns))
            for i, branch in enumerate(branches)
        ]
        return recipe.with_args(transformers=transformers, remainder=step.remainder or "drop")

    def _branch(
        self, owner: Recipe, branch: Branch, selected: Any, key: Key, columns: Columns | None
    ) -> tuple[Built, Any]:
        """One branch's pipeline, and its `selected` columns in the form that its first step needs."""
        if isinstance(branch.select, ColumnSelector) and branch.select.ref:
            selected = self.argument(owner, "transformers", {"ref": branch.select.ref}, (*key, "select"))
        inner = columns.only(selected) if columns and isinstance(selected, list) else None
        steps = self.chain(branch.steps or [Step(use=PASSTHROUGH)], (*key, "steps"), inner, flat=True)
        pipeline = self.pipeline(steps, in_branch=True)
        if any(leaf.is_sampler for leaf in pipeline.chain):
            message = "a sampler changes the rows, so it can't be in a branch"
            self.complain(message, "move it after 'columns'", key)
        _, first = steps[0]
        if isinstance(first, Recipe) and _takes_one_column(first):
            typed = selected if isinstance(branch.select, ColumnSelector) else branch.select
            if isinstance(branch.select, str) or (isinstance(typed, list | tuple) and len(typed) != 1):
                hint = "give each text column a branch of its own, and select it by name"
                self.complain(f"{first.cls.__name__} takes exactly one column", hint, (*key, "select"))
            if isinstance(selected, list) and selected:
                selected = selected[0]  # For a lone name, `ColumnTransformer` hands on a 1-D column.
        is_dropped = len(steps) == 1 and first == DROP
        return DROP if is_dropped else pipeline, selected


def columns_after(steps: list[tuple[str, Built]], columns: Columns | None) -> Columns | None:
    """What is known of the columns after some steps: samplers keep them, and other steps make their own."""
    kept = all(step == PASSTHROUGH or (isinstance(step, Recipe) and step.is_sampler) for _, step in steps)
    return columns if kept or columns is None else Columns(None)


def _takes_tuple(cls: type, argument: str) -> bool:
    """Whether a list in the spec must become a tuple for this argument of the class."""
    # XGBoost refuses a list of constraints, and CatBoost copies one, which `clone` refuses.
    if argument == "cat_features" or (package_of(cls) == "xgboost" and argument == "monotone_constraints"):
        return True
    return isinstance(defaults_of(cls).get(argument), tuple)


def _takes_one_column(step: Recipe) -> bool:
    """Whether the step takes a single column, as a text vectorizer does, and not a table."""
    return step.label in VECTORIZERS or hasattr(step.cls, "__single_column_transformer__")


def _selects_by_name(step: Recipe) -> bool:
    """Whether this is a `ColumnTransformer` that finds some columns by name or dtype, so needs a frame."""

    def is_named(selected: Any) -> bool:
        """Whether a branch selects its columns by name or by a selector, and not by position."""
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
