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
from declcv.core.recipe import PASSTHROUGH, Function, Recipe, package_of
from declcv.core.roles.stopping import is_booster
from declcv.spec.compile.builder import DROP, Built, with_pandas_output
from declcv.spec.compile.columns import Columns

Known = dict[str, str] | None
"""The columns that reach a step, in order, each as one of the forms below. `None` where that is unknown."""
_NUMBER, _NULLABLE, _BOOLEAN, _NULLABLE_BOOLEAN = "number", "nullable number", "boolean", "nullable boolean"
_CATEGORY, _LABEL, _OBJECT = "pandas category", "label", "label that may be pd.NA or of mixed types"
_LABELS = (_CATEGORY, _LABEL, _OBJECT)
_SAME_NAMES = {"feature_names_out": "one-to-one"}
_REFUSED_IN_NAMES = {"lightgbm": r'[][{}":,\s]', "xgboost": r"[][<]"}
_OWN_CATEGORIES = (
    "cat_features",
    "categorical_feature",
    "categorical_features",
    "feature_types",
    "text_features",
)
# These give their one model all the columns, as they are.
_AROUND_ONE = {
    "sklearn.CalibratedClassifierCV": "estimator",
    "sklearn.FixedThresholdClassifier": "estimator",
    "sklearn.OneVsRestClassifier": "estimator",
    "sklearn.TransformedTargetRegressor": "regressor",
    "sklearn.TunedThresholdClassifierCV": "estimator",
}


class Adapter:
    """Adapts pipelines to the data's columns and classes. `used` tells whether any needed that."""

    def __init__(self, columns: Columns | None, classes: Sequence[Any]) -> None:
        self._known: Known = None
        self._frame = columns and columns.frame
        if columns and columns.kinds and isinstance(columns.frame, pd.DataFrame):
            dtypes = dict(zip(columns.kinds, columns.frame.dtypes, strict=True))
            self._known = {name: _form(kind, dtypes[name]) for name, kind in columns.kinds.items()}
        self._needed = self._known is not None and {_BOOLEAN, _NULLABLE_BOOLEAN} & set(self._known.values())
        self._coded = list(classes) == list(range(len(classes))) and bool not in map(type, classes)
        self._several = len(classes) > 2
        self._made: dict[tuple[Any, ...], Recipe] = {}
        self.used = False

    def __call__(self, pipeline: Recipe) -> Recipe:
        if not (self._needed or has_booster(pipeline)):
            return pipeline
        adapted = self._pipeline(pipeline, self._known, self._coded)
        self.used |= adapted.key != pipeline.key
        return adapted

    def _pipeline(self, pipeline: Recipe, known: Known, coded: bool) -> Recipe:
        steps: list[tuple[str, Built]] = []
        for name, step in pipeline["steps"]:
            following = _after(step, known)
            if isinstance(step, Recipe):
                before, step = self._step(step, known, coded)
                if before and before.cls is ColumnTransformer:
                    steps = [(earlier, with_pandas_output(recipe)) for earlier, recipe in steps]
                elif not before and known is None and _makes_names(steps, step, self._known):
                    before = _as_array(None)
                steps += [(f"{name}-input", before)] if before else []
            steps.append((name, step))
            known = following
        return pipeline.with_args(steps=steps)

    def _step(self, step: Recipe, known: Known, coded: bool) -> tuple[Recipe | None, Recipe]:
        """The step that must come before this one, if any, and this one to go with it."""
        if step.is_pipeline:
            return None, self._pipeline(step, known, coded)
        if is_booster(step):
            before, booster = self._booster(step, known) if known else (None, step)
            return before, booster if coded and not self._several else self._any_labels(booster, coded)
        if known and step.label == "sklearn.SimpleImputer" and step["strategy"] not in ("mean", "median"):
            if set(known.values()) <= {_BOOLEAN, _NULLABLE_BOOLEAN}:  # It refuses a table of only these.
                cast = _as_array("float64" if _NULLABLE_BOOLEAN in known.values() else "object")
                return replace(cast, pandas_output=True), step
        elif known and (branches := _branches(step, known)):
            adapted = [
                (name, self._pipeline(inner, own, coded) if isinstance(inner, Recipe) else inner, selected)
                for (name, inner, selected), (_, own) in zip(step["transformers"], branches, strict=False)
            ]
            return None, step.with_args(transformers=adapted)
        elif isinstance(model := step.args.get(argument := _AROUND_ONE.get(step.label, "")), Recipe):
            before, model = self._step(model, known, coded or step.label == "sklearn.OneVsRestClassifier")
            return before, step.with_args(**{argument: model})
        elif step.label.startswith(("sklearn.Voting", "sklearn.Stacking")):
            members = [(name, self._member(name, member, known)) for name, member in step["estimators"]]
            return None, step.with_args(estimators=members)
        return None, step

    def _member(self, name: str, member: Built, known: Known) -> Built:
        """A member of an ensemble, which codes the classes itself."""
        if not isinstance(member, Recipe):
            return member
        before, member = self._step(member, known, True)
        return Recipe(Pipeline, {"steps": [(f"{name}-input", before), (name, member)]}) if before else member

    def _any_labels(self, booster: Recipe, coded: bool) -> Recipe:
        """XGBoost takes only 0, 1, 2 and so on, and CatBoost predicts a column for several classes.

        A soft vote of one member codes and decodes any labels, and changes no probability.
        """
        from sklearn.ensemble import VotingClassifier

        xgboost = package_of(booster.cls) == "xgboost" and issubclass(booster.cls, ClassifierMixin)
        if (xgboost and not coded) or (booster.label == "catboost.CatBoostClassifier" and self._several):
            return Recipe(VotingClassifier, {"estimators": [("booster", booster)], "voting": "soft"})
        return booster

    def _booster(self, booster: Recipe, known: dict[str, str]) -> tuple[Recipe | None, Recipe]:
        library, args = package_of(booster.cls), dict(booster.args)
        forms = dict(known)
        for name, value in booster.args.items():
            if main_name(booster.cls, name) in _OWN_CATEGORIES and value not in (None, "from_dtype"):
                named = isinstance(value, list | tuple) and all(item in known for item in value)
                if library not in ("lightgbm", "catboost") or not named or name == "text_features":
                    return None, booster  # The spec says itself how the columns are to be read.
                forms |= dict.fromkeys(args.pop(name), _LABEL)
        native = self._reads_category_columns(booster, forms)
        encode = any(form in _LABELS and not (native and form == _CATEGORY) for form in forms.values())
        if not encode and not _has_refused_name(library, known):
            return None, _by_position(booster, list(known))
        labels = [i for i, form in enumerate(forms.values()) if form in _LABELS]
        if labels and library == "xgboost":
            types = ["c" if form in _LABELS else "q" for form in forms.values()]
            args |= {"enable_categorical": True, "feature_types": types}
        elif labels:
            argument = {"lightgbm": "categorical_column", "catboost": "cat_features"}.get(library)
            args[argument or "categorical_features"] = tuple(labels)
        most = booster["max_bins"] if library == "sklearn" else None
        if (mark := (library == "catboost", most, *forms.items())) not in self._made:
            self._made[mark] = _encoder(forms, self._frame, library == "catboost", most)
        return self._made[mark], _by_position(replace(booster, args=args), list(known))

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
    return any(isinstance(code, type) and is_booster(Recipe(code, {})) for code in recipe.code)


def _form(kind: str, dtype: Any) -> str:
    plain = isinstance(dtype, np.dtype)
    if dtype.kind == "b":
        return _BOOLEAN if plain else _NULLABLE_BOOLEAN
    if kind == "categorical":
        if isinstance(dtype, pd.CategoricalDtype):
            return _CATEGORY
        return _LABEL if dtype.kind in "iuf" or dtype == "str" else _OBJECT
    return _NUMBER if plain and dtype.kind != "O" else _NULLABLE if kind == "numeric" else kind


def _after(step: Built, known: Known) -> Known:
    """The columns after a step, if it keeps each of them under its name."""
    if not isinstance(step, Recipe) or known is None:
        return {} if step == DROP else known
    for leaf in step.chain:
        imputes = leaf.label == "sklearn.SimpleImputer" and not leaf["add_indicator"]
        if known is None or leaf.is_sampler:
            continue
        if branches := _branches(leaf, known):
            parts = [_after(inner, own) for inner, own in branches]
            merged = {name: form for part in parts for name, form in (part or {}).items()}
            whole = None not in parts and len(merged) == sum(len(part or ()) for part in parts)
            known = merged if whole and set(merged.values()) & set(_LABELS) else None
        elif imputes and leaf["strategy"] not in ("mean", "median"):
            known = {name: _LABEL if form in _LABELS else _NULLABLE for name, form in known.items()}
        elif imputes or (package_of(leaf.cls) == "sklearn" and issubclass(leaf.cls, OneToOneFeatureMixin)):
            known = dict.fromkeys(known, _NUMBER) if leaf.label != "sklearn.TargetEncoder" else None
        else:
            known = None
    return known


def _branches(step: Recipe, known: dict[str, str]) -> list[tuple[Built, dict[str, str]]]:
    """The steps and columns of each branch and of the remainder, if the step has branches by name."""
    if step.label != "sklearn.ColumnTransformer":
        return []
    named = [[c] if isinstance(c, str) else c for *_, c in step["transformers"]]
    if not all(isinstance(names, list) and known.keys() >= set(names) for names in named):
        return []
    taken = {name for names in named for name in names}
    steps = [*(inner for _, inner, _ in step["transformers"]), step["remainder"]]
    named.append([name for name in known if name not in taken])
    return [(inner, {name: known[name] for name in names}) for inner, names in zip(steps, named, strict=True)]


def _has_refused_name(library: str, known: Known) -> bool:
    pattern = _REFUSED_IN_NAMES.get(library)
    # LightGBM turns spaces into underscores, which only matters where two names then collide.
    names = [str(name).replace(" ", "_") for name in known or ()]
    return bool(pattern and (len(set(names)) < len(names) or any(re.search(pattern, name) for name in names)))


def _makes_names(before: list[tuple[str, Built]], step: Recipe, table: Known) -> bool:
    """Whether the steps end in a frame of numbers with names that the booster might refuse."""
    last = [leaf for _, earlier in before if isinstance(earlier, Recipe) for leaf in earlier.chain][-1:]
    libraries = set(map(package_of, step.code)) & _REFUSED_IN_NAMES.keys()
    if not (last and libraries) or step.is_pipeline:
        return False
    if last[0].label == "skrub.TableVectorizer":  # It names columns after cells, as `OneHotEncoder` does.
        return "low_cardinality" not in last[0].args
    framed = last[0].pandas_output or last[0].label == "sklearn.FunctionTransformer"
    return framed and any(_has_refused_name(library, table) for library in libraries)


def _as_array(dtype: str | None) -> Recipe:
    keywords = {"dtype": dtype, "accept_sparse": True, "ensure_all_finite": False}
    return Recipe(FunctionTransformer, {"func": Function(check_array), "kw_args": keywords, **_SAME_NAMES})


def _encoder(forms: dict[str, str], frame: Any, integers: bool, most: int | None) -> Recipe:
    """Codes for the labels, with every column in its place. A missing or unseen label becomes missing."""
    options = {"handle_unknown": "use_encoded_value", "unknown_value": np.nan, "max_categories": most}
    if integers:
        options |= {"dtype": np.int64, "unknown_value": -1, "encoded_missing_value": -1}
    codes = Recipe(OrdinalEncoder, options)

    def steps(form: str, names: list[str]) -> list[tuple[str, Built]]:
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


def _by_position(booster: Recipe, names: list[str]) -> Recipe:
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
