"""The steps that declcv puts around an estimator so that it takes the table as it is.

They are all scikit-learn's own, so a fitted pipeline needs nothing of declcv's.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.utils import check_array

from declcv.core.aliases import main_name
from declcv.core.columns import DROP, column_branches, follow_columns
from declcv.core.recipe import PASSTHROUGH, Function, Recipe, package_of
from declcv.core.roles.stopping import is_booster
from declcv.spec.compile.builder import Built, with_pandas_output
from declcv.spec.compile.columns import Columns

ColumnForms = dict[str, str] | None
"""The columns that reach a step, in order, each as one of the forms below. `None` where that is unknown."""
_NUMBER = "number"
_NULLABLE = "nullable number"
_BOOLEAN = "boolean"
_NULLABLE_BOOLEAN = "nullable boolean"
_CATEGORY = "pandas category"
_LABEL = "label"
_OBJECT = "label that may be pd.NA or of mixed types"
_LABELS = (_CATEGORY, _LABEL, _OBJECT)
_SAME_NAMES = {"feature_names_out": "one-to-one"}
_REFUSED_IN_NAMES = {"lightgbm": r'[][{}":,\s]', "xgboost": r"[][<]"}
_COLUMN_TYPE_ARGUMENTS = (
    "cat_features",
    "categorical_feature",
    "categorical_features",
    "feature_types",
    "text_features",
)
# These give their one model all the columns, as they are.
_SINGLE_MODEL_WRAPPERS = {
    "sklearn.CalibratedClassifierCV": "estimator",
    "sklearn.FixedThresholdClassifier": "estimator",
    "sklearn.MultiOutputClassifier": "estimator",
    "sklearn.MultiOutputRegressor": "estimator",
    "sklearn.OneVsRestClassifier": "estimator",
    "sklearn.TransformedTargetRegressor": "regressor",
    "sklearn.TunedThresholdClassifierCV": "estimator",
}


class Adapter:
    """Adds the steps that a pipeline needs to take the data's columns and classes as they are.

    `used` tells whether any pipeline has been changed.
    """

    def __init__(self, columns: Columns | None, classes: Sequence[Any]) -> None:
        self._table_forms: ColumnForms = None
        self._frame = columns and columns.frame
        if columns and columns.kinds and isinstance(columns.frame, pd.DataFrame):
            dtypes = dict(zip(columns.kinds, columns.frame.dtypes, strict=True))
            self._table_forms = {name: _form(kind, dtypes[name]) for name, kind in columns.kinds.items()}
        self._has_booleans = bool({_BOOLEAN, _NULLABLE_BOOLEAN} & set((self._table_forms or {}).values()))
        self._classes_are_codes = list(classes) == list(range(len(classes))) and bool not in map(
            type, classes
        )
        """Whether the classes are 0, 1, 2 and so on. Inside some wrappers they are in any case."""
        self._multiclass = len(classes) > 2
        self._encoders: dict[tuple[Any, ...], Recipe] = {}
        self.used = False

    def __call__(self, pipeline: Recipe) -> Recipe:
        """The pipeline, adapted. Only boosters and boolean columns can need that."""
        if not (self._has_booleans or has_booster(pipeline)):
            return pipeline
        adapted = self._adapt_pipeline(pipeline, self._table_forms, self._classes_are_codes)
        self.used |= adapted.key != pipeline.key
        return adapted

    def _adapt_pipeline(self, pipeline: Recipe, forms: ColumnForms, classes_are_codes: bool) -> Recipe:
        """The pipeline, with a converting step before each one that can't take its columns as they come.

        `forms` are the columns that reach its first step, each with how its values are stored, if that is
        known.
        """
        steps: list[tuple[str, Built]] = []
        for name, step in pipeline["steps"]:
            following = _forms_after(step, forms)
            if isinstance(step, Recipe):
                before, step = self._adapt_step(step, forms, classes_are_codes)
                if before and before.cls is ColumnTransformer:
                    steps = [(earlier, with_pandas_output(recipe)) for earlier, recipe in steps]
                elif not before and forms is None and _may_get_refused_names(steps, step, self._table_forms):
                    before = _as_array(None)
                if before:
                    steps.append((f"{name}-input", before))
            steps.append((name, step))
            forms = following
        return pipeline.with_args(steps=steps)

    def _adapt_step(
        self, step: Recipe, forms: ColumnForms, classes_are_codes: bool
    ) -> tuple[Recipe | None, Recipe]:
        """A converting step to put before this one, if it needs one, and this step adapted to go with it.

        `forms` are the columns that reach it, each with how its values are stored, if that is known.
        """
        if step.is_pipeline:
            return None, self._adapt_pipeline(step, forms, classes_are_codes)
        if is_booster(step):
            before, booster = self._adapt_booster(step, forms) if forms else (None, step)
            return before, self._taking_any_labels(booster, classes_are_codes)
        if forms and step.label == "sklearn.SimpleImputer" and step["strategy"] not in ("mean", "median"):
            if set(forms.values()) <= {_BOOLEAN, _NULLABLE_BOOLEAN}:  # It refuses a table of only these.
                cast = _as_array("float64" if _NULLABLE_BOOLEAN in forms.values() else "object")
                return replace(cast, pandas_output=True), step
        elif forms and (branches := column_branches(step, forms)):
            adapted = []
            for (name, inner, selected), branch in zip(step["transformers"], branches, strict=False):
                branch_forms = {column: forms[column] for column in branch.columns}
                pipeline = (
                    self._adapt_pipeline(inner, branch_forms, classes_are_codes)
                    if isinstance(inner, Recipe)
                    else inner
                )
                adapted.append((name, pipeline, selected))
            return None, step.with_args(transformers=adapted)
        elif step.label in _SINGLE_MODEL_WRAPPERS and isinstance(
            step.args.get(_SINGLE_MODEL_WRAPPERS[step.label]), Recipe
        ):
            argument = _SINGLE_MODEL_WRAPPERS[step.label]
            classes_are_codes = classes_are_codes or step.label == "sklearn.OneVsRestClassifier"
            before, model = self._adapt_step(step[argument], forms, classes_are_codes)
            return before, step.with_args(**{argument: model})
        elif step.label.startswith(("sklearn.Voting", "sklearn.Stacking")):
            members = [(name, self._adapt_member(name, member, forms)) for name, member in step["estimators"]]
            return None, step.with_args(estimators=members)
        return None, step

    def _adapt_member(self, name: str, member: Built, forms: ColumnForms) -> Built:
        """An ensemble's member, in a pipeline with the converting step that it needs for its columns, if any.

        The ensemble gives it the classes as 0, 1, 2 and so on.
        """
        if not isinstance(member, Recipe):
            return member
        before, member = self._adapt_step(member, forms, True)
        return Recipe(Pipeline, {"steps": [(f"{name}-input", before), (name, member)]}) if before else member

    def _taking_any_labels(self, booster: Recipe, classes_are_codes: bool) -> Recipe:
        """The booster, inside a soft vote of one member if it can't take the data's classes by itself.

        XGBoost takes only 0, 1, 2 and so on, and CatBoost predicts a column for several classes. Such a vote
        codes and decodes any labels, and changes no probability.
        """
        xgboost = package_of(booster.cls) == "xgboost" and issubclass(booster.cls, ClassifierMixin)
        if (xgboost and not classes_are_codes) or (
            booster.label == "catboost.CatBoostClassifier" and self._multiclass
        ):
            from sklearn.ensemble import VotingClassifier

            return Recipe(VotingClassifier, {"estimators": [("booster", booster)], "voting": "soft"})
        return booster

    def _adapt_booster(self, booster: Recipe, incoming: dict[str, str]) -> tuple[Recipe | None, Recipe]:
        """The step that codes label columns for a booster, if it needs one, and the booster told of them."""
        library = package_of(booster.cls)
        args = dict(booster.args)
        forms = dict(incoming)
        for name, value in booster.args.items():
            if main_name(booster.cls, name) in _COLUMN_TYPE_ARGUMENTS and value not in (None, "from_dtype"):
                named = isinstance(value, list | tuple) and all(item in incoming for item in value)
                if library not in ("lightgbm", "catboost") or not named or name == "text_features":
                    return None, booster  # The spec says itself how the columns are to be read.
                forms |= dict.fromkeys(args.pop(name), _LABEL)
        native = self._reads_category_columns(booster, forms)
        encode = any(form in _LABELS and not (native and form == _CATEGORY) for form in forms.values())
        if not encode and not _has_refused_name(library, incoming):
            return None, _constraints_by_position(booster, list(incoming))
        labels = [i for i, form in enumerate(forms.values()) if form in _LABELS]
        if labels and library == "xgboost":
            types = ["c" if form in _LABELS else "q" for form in forms.values()]
            args |= {"enable_categorical": True, "feature_types": types}
        elif labels:
            argument = {"lightgbm": "categorical_column", "catboost": "cat_features"}.get(library)
            args[argument or "categorical_features"] = tuple(labels)
        most_labels = booster["max_bins"] if library == "sklearn" else None
        integers = library == "catboost"
        options = integers, most_labels, *forms.items()
        if options not in self._encoders:
            self._encoders[options] = _encoder(forms, self._frame, integers, most_labels)
        return self._encoders[options], _constraints_by_position(replace(booster, args=args), list(incoming))

    def _reads_category_columns(self, booster: Recipe, forms: dict[str, str]) -> bool:
        """Whether the booster takes the table's `category` columns as they are, with no step to code them."""
        library = package_of(booster.cls)
        if library != "sklearn":
            return library == "lightgbm" or bool(booster.args.get("enable_categorical"))
        # Histogram boosting refuses a column with more labels than it has bins.
        frame: Any = self._frame
        sizes = [len(frame[name].cat.categories) for name, form in forms.items() if form == _CATEGORY]
        return all(size <= booster["max_bins"] for size in sizes)


def has_booster(recipe: Recipe) -> bool:
    """Whether the recipe has a booster in it, at any depth."""
    return any(isinstance(code, type) and is_booster(Recipe(code, {})) for code in recipe.code)


def _form(kind: str, dtype: Any) -> str:
    """How a column stores its values, such as "nullable number", from its type and its dtype."""
    plain = isinstance(dtype, np.dtype)
    if dtype.kind == "b":
        return _BOOLEAN if plain else _NULLABLE_BOOLEAN
    if kind == "categorical":
        if isinstance(dtype, pd.CategoricalDtype):
            return _CATEGORY
        return _LABEL if dtype.kind in "iuf" or dtype == "str" else _OBJECT
    if plain and dtype.kind != "O":
        return _NUMBER
    return _NULLABLE if kind == "numeric" else kind


def _forms_after(step: Built, forms: ColumnForms) -> ColumnForms:
    """How each column stores its values after a step or a pipeline. `None` if names don't survive it."""
    if not isinstance(step, Recipe) or forms is None:
        return {} if step == DROP else forms
    return follow_columns(step.chain, forms, _forms_after_step, _joined_forms)


def _forms_after_step(step: Recipe, forms: dict[str, str]) -> ColumnForms:
    """How each column stores its values after a step without branches. `None` if names don't survive it."""
    if step.is_sampler:
        return forms
    imputes = step.label == "sklearn.SimpleImputer" and not step["add_indicator"]
    if imputes and step["strategy"] not in ("mean", "median"):
        return {name: _LABEL if form in _LABELS else _NULLABLE for name, form in forms.items()}
    one_to_one = package_of(step.cls) == "sklearn" and issubclass(step.cls, OneToOneFeatureMixin)
    if imputes or (one_to_one and step.label != "sklearn.TargetEncoder"):
        return dict.fromkeys(forms, _NUMBER)
    return None


def _joined_forms(outputs: list[ColumnForms]) -> ColumnForms:
    """The columns of some branches' `outputs` side by side, each with how it stores its values.

    It is `None` if a branch's are unknown or a name repeats, or if no labels remain that would need coding.
    """
    merged: dict[str, str] = {}
    for forms in outputs:
        if forms is None or forms.keys() & merged.keys():
            return None
        merged |= forms
    return merged if set(merged.values()) & set(_LABELS) else None


def _has_refused_name(library: str, forms: ColumnForms) -> bool:
    """Whether a booster of this library would refuse one of the columns' names."""
    pattern = _REFUSED_IN_NAMES.get(library)
    # LightGBM turns spaces into underscores, which only matters where two names then collide.
    names = [str(name).replace(" ", "_") for name in forms or ()]
    if pattern is None:
        return False
    return len(set(names)) < len(names) or any(re.search(pattern, name) for name in names)


def _may_get_refused_names(before: list[tuple[str, Built]], step: Recipe, table: ColumnForms) -> bool:
    """Whether the steps `before` end in a frame with names that a booster in `step` might refuse."""
    leaves = [leaf for _, earlier in before if isinstance(earlier, Recipe) for leaf in earlier.chain]
    libraries = set(map(package_of, step.code)) & _REFUSED_IN_NAMES.keys()
    if not (leaves and libraries) or step.is_pipeline:
        return False
    last = leaves[-1]
    if last.label == "skrub.TableVectorizer":  # It names columns after cells, as `OneHotEncoder` does.
        return "low_cardinality" not in last.args
    framed = last.pandas_output or last.label == "sklearn.FunctionTransformer"
    return framed and any(_has_refused_name(library, table) for library in libraries)


def _as_array(dtype: str | None) -> Recipe:
    """A step that turns its input into an array, which drops the column names."""
    keywords = {"dtype": dtype, "accept_sparse": True, "ensure_all_finite": False}
    return Recipe(FunctionTransformer, {"func": Function(check_array), "kw_args": keywords, **_SAME_NAMES})


def _encoder(forms: dict[str, str], frame: Any, integers: bool, most_labels: int | None) -> Recipe:
    """A step that codes the labels and keeps each column in its place.

    A missing or unseen label becomes NaN, or -1 with `integers`.
    """
    options = {"handle_unknown": "use_encoded_value", "unknown_value": np.nan, "max_categories": most_labels}
    if integers:
        options |= {"dtype": np.int64, "unknown_value": -1, "encoded_missing_value": -1}
    codes = Recipe(OrdinalEncoder, options)

    def steps(form: str, names: list[str]) -> list[tuple[str, Built]]:
        """The steps that make these columns, which all store their values in this `form`, into numbers."""
        if form == _OBJECT:  # As text, missing values are words like any other, so the labels are listed.
            labels = [sorted(set(map(str, frame[name].dropna()))) or [""] for name in names]
            return [("text", _as_array("U")), ("codes", codes.with_args(categories=labels))]
        if form in (_NULLABLE, _NULLABLE_BOOLEAN):
            return [("numbers", _as_array("float64"))]
        return [("codes", codes) if form in _LABELS else (PASSTHROUGH, PASSTHROUGH)]

    runs = [(form, list(names)) for form, names in groupby(forms, forms.__getitem__)]
    branches = [
        (f"part-{i}", Recipe(Pipeline, {"steps": steps(form, names)}), names)
        for i, (form, names) in enumerate(runs)
    ]
    # CatBoost wants whole numbers for categories, which only a frame keeps apart from the other columns.
    return Recipe(ColumnTransformer, {"transformers": branches, "verbose_feature_names_out": False}, integers)


def _constraints_by_position(booster: Recipe, names: list[str]) -> Recipe:
    """The booster with the column names in its constraints turned into positions."""
    args: dict[str, Any] = {}
    library = package_of(booster.cls)
    for argument, value in booster.args.items():
        meaning = main_name(booster.cls, argument)
        if (
            meaning in ("monotone_constraints", "monotonic_cst")
            and isinstance(value, dict)
            and value.keys() <= set(names)
        ):
            signs = tuple(value.get(name, 0) for name in names)
            args[argument] = f"({','.join(map(str, signs))})" if library == "catboost" else signs
        elif meaning == "monotone_constraints" and library == "catboost" and isinstance(value, list):
            args[argument] = f"({','.join(map(str, value))})"  # With a list, it can't be cloned.
        elif meaning == "interaction_constraints" and type(value) is list and {*map(type, value)} == {list}:
            sets = [[names.index(name) if name in names else name for name in listed] for listed in value]
            args[argument] = json.dumps(sets) if library == "xgboost" else sets
    return booster.with_args(**args)
