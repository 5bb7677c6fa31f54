"""Turning the names in a spec into classes and functions, without letting a spec run arbitrary code.

A name is refused before anything is imported, and the object that it resolves to is checked again.
"""

import inspect
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

from declcv.core.imports import importable
from declcv.core.recipe import DISTRIBUTIONS, LIBRARIES, defaults_of, package_of
from declcv.errors import Problem, SpecError, suggest
from declcv.spec.compile.libraries import further_keywords, stops_early, touches_files

_SKLEARN_PACKAGES = [
    name for name in sklearn.__all__ if name not in ("externals", "experimental", "datasets")
]
_CLASS_MODULES = re.compile(
    rf"sklearn\.({'|'.join(_SKLEARN_PACKAGES)})|sklearn\.feature_extraction\.(text|image)"
    r"|sklearn\.gaussian_process\.kernels|imblearn(\.(over_sampling|under_sampling|combine|ensemble|pipeline))?"
    r"|lightgbm(\.sklearn)?|xgboost(\.sklearn)?|catboost|skrub"
    r"|sksurv\.(linear_model|ensemble|tree|svm|preprocessing|kernels)"
)
_FUNCTION_MODULES = re.compile(
    r"numpy|scipy\.special|sklearn\.(feature_selection|metrics|metrics\.pairwise)|imblearn\.metrics"
)
# These download a language model, or run a search of their own.
_SKRUB_REFUSED = ("LLMEncoder", "TextEncoder", "SkrubLearner", "ParamSearch", "OptunaParamSearch")
_PACKAGE_BY_CLASS_NAME = {
    "^LGBM": "lightgbm",
    "^CatBoost": "catboost",
    "^(TableVectorizer|(Gap|MinHash|String|Datetime)Encoder)$": "skrub",
    "^XGB": "xgboost",
    "^Cox|^IPCRidge$": "sksurv.linear_model",
    "SurvivalForest|SurvivalTrees|BoostingSurvival": "sksurv.ensemble",
    "SurvivalTree$": "sksurv.tree",
    "SurvivalSVM$": "sksurv.svm",
    "^SMOTE(ENN|Tomek)$": "imblearn.combine",
    "SMOTE|ADASYN|OverSampler": "imblearn.over_sampling",
    "UnderSampler|NearMiss|TomekLinks": "imblearn.under_sampling",
}


def _refusal(message: str, hint: str | None = None) -> SpecError:
    return SpecError(Problem(message, hint))


@dataclass(frozen=True)
class Resolver:
    """Finds the classes and functions that a spec names, and refuses those that it may not use.

    `allow` names the modules that the caller trusts, which are also looked for in `folder`.
    """

    allow: Sequence[str] = ()
    folder: Path = Path()
    objects: Mapping[str, Any] = field(default_factory=dict)
    """What the caller passed as objects, by their names in the spec. They are trusted as they are."""

    def importable(self) -> AbstractContextManager[None]:
        """Within this, allowed modules are found: if not installed, in `folder`, then in the working one."""
        return importable([self.folder, Path.cwd()] if self.allow else [])

    def estimator(self, name: str, as_argument: bool = False) -> type:
        """The class that `use` names. As an argument, it may also be a splitter or a kernel."""
        given = self.objects.get(name)
        if inspect.isclass(given):
            return given
        cls = self._find(name if "." in name else _sklearn_path(name), _CLASS_MODULES)
        if not inspect.isclass(cls):
            raise _refusal(f"{name} is not a class", "a function is given as {ref: a.function}")
        allowed = self._allows(cls.__module__)
        if not allowed and package_of(cls) not in LIBRARIES:
            message = f"{name} comes from {cls.__module__}, which is not allowed"
            raise _refusal(message, _allow_hint(cls.__module__))
        is_splitter_or_kernel = hasattr(cls, "get_n_splits") or cls.__module__.endswith("process.kernels")
        if not (as_argument and (allowed or is_splitter_or_kernel)):
            _check_estimator(name, cls, allowed)
        if inspect.isabstract(cls):
            raise _refusal(f"{name} can't be fitted")
        if not allowed:
            _check_library_class(name, cls)
        return cls

    def function(self, name: str) -> Any:
        """The function that `ref` names: a library's scoring function, a ufunc or an allowed module's."""
        if name in self.objects:
            return self.objects[name]
        if "." not in name:
            raise _refusal(
                f"ref takes a dotted path, not {name!r}", "for example: sklearn.feature_selection.f_classif"
            )
        function = self._find(re.sub(r"^np\.", "numpy.", name), _FUNCTION_MODULES)
        module = getattr(function, "__module__", None) or ""
        is_score = inspect.isfunction(function) and re.match(
            r"(sklearn|imblearn)\.(metrics|feature_selection)\b", module
        )
        is_numpy = isinstance(function, np.ufunc) or any(function is kind for kind in np.sctypeDict.values())
        if not (is_numpy or is_score or (callable(function) and self._allows(module))):
            hint = _allow_hint(module) if callable(function) else None
            raise _refusal(f"{name} is not a scoring function or a numpy ufunc", hint)
        return function

    def argument_names(self, cls: type) -> set[str] | None:
        """The arguments that a spec may give to a class, or `None` for any."""
        open_ended = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values())
        if open_ended and self._trusts(cls):
            return None
        return {*defaults_of(cls), *(further_keywords(cls) if open_ended else ())}

    def vet_argument(self, cls: type, name: str, value: Any) -> None:
        """Refuse an argument through which a library would use files or the network, or stop early."""
        if stops_early(cls, name, value):
            hint = "put early_stopping: {rounds: 50} beside 'with', and declcv sets such rows aside"
            raise _refusal(f"{cls.__name__}'s {name} needs rows to stop on", hint)
        if not self._trusts(cls) and touches_files(cls, name, value):
            message = f"{cls.__name__} could use files or the network through this value of {name!r}"
            raise _refusal(message, _allow_hint(package_of(cls)))

    def is_given(self, cls: type) -> bool:
        """Whether the caller passed this class as an object."""
        return any(cls is thing for thing in self.objects.values())

    def _trusts(self, cls: type) -> bool:
        """Whether the caller allowed or passed this class, which lifts the limits on its arguments."""
        return self._allows(cls.__module__) or self.is_given(cls)

    def _allows(self, module: str) -> bool:
        """Whether the caller allowed this module, or a package that contains it."""
        return any(module == allowed or module.startswith(f"{allowed}.") for allowed in self.allow)

    def _find(self, path: str, trusted: re.Pattern[str]) -> Any:
        """Import what a dotted path names, if its module is allowed or matches the `trusted` pattern."""
        module_name, _, attribute = path.rpartition(".")
        if not all(part.isidentifier() for part in path.split(".")):
            raise _refusal(f"{path!r} is not a dotted path")
        if not self._allows(module_name) and (
            not trusted.fullmatch(module_name) or attribute.startswith("_")
        ):
            public = module_name.startswith("sklearn") and _sklearn_index().get(attribute)
            hint: str | None = f"did you mean {attribute!r}?" if public else _allow_hint(module_name)
            raise _refusal(f"{path} is not from a module that a spec may use", hint)
        if attribute == "IterativeImputer":
            import_module("sklearn.experimental.enable_iterative_imputer")
        try:
            with self.importable():
                module = import_module(module_name)
        except Exception as error:
            package = module_name.partition(".")[0]
            package = DISTRIBUTIONS.get(package, package)
            hint = f"install it: pip install {package}" if trusted.fullmatch(module_name) else None
            raise _refusal(f"can't import {module_name}: {type(error).__name__}: {error}", hint) from error
        if attribute not in vars(module) and attribute not in getattr(module, "__all__", ()):
            raise _refusal(
                f"{module_name} has no {attribute!r}",
                suggest(attribute, filter(str.isidentifier, dir(module))),
            )
        try:
            return getattr(module, attribute)
        except (ImportError, AttributeError) as error:
            raise _refusal(f"can't import {path}: {error}") from error


def _check_estimator(name: str, cls: type, allowed: bool) -> None:
    """Refuse a class that is no estimator. One from an `allowed` module only needs the interface."""
    if allowed:
        is_estimator = hasattr(cls, "get_params")
    else:
        is_catboost = cls.__name__ in ("CatBoostClassifier", "CatBoostRegressor")
        is_estimator = issubclass(cls, BaseEstimator) or is_catboost
    if not is_estimator:
        raise _refusal(
            f"{name} is not an estimator", "a step's class derives from sklearn.base.BaseEstimator"
        )
    if not (hasattr(cls, "fit") or hasattr(cls, "fit_resample")):
        raise _refusal(f"{name} can't be fitted")


def _check_library_class(name: str, cls: type) -> None:
    """Refuse a library's class that runs a search of its own, or can use files or the network."""
    if name.endswith("SearchCV") or cls.__name__.startswith("Dask"):
        raise _refusal(f"{name} can't be a step", "declcv does the searching: list the values under 'grid'")
    if package_of(cls) == "skrub" and cls.__name__ in _SKRUB_REFUSED:
        raise _refusal(f"{name} can use files or the network", _allow_hint("skrub"))


def _allow_hint(module: str) -> str:
    """The hint that tells the user how to let a spec import this module."""
    return f"if you trust it, pass --allow {module} (allow=[{module!r}] in Python)"


@cache
def _sklearn_index() -> dict[str, str]:
    """The module of each of scikit-learn's public classes, read from its source as importing all is slow."""
    root = Path(sklearn.__file__).parent
    index = {"IterativeImputer": "sklearn.impute"}
    for module in (*_SKLEARN_PACKAGES, "feature_extraction.text", "feature_extraction.image"):
        base = root.joinpath(*module.split("."))
        for file in filter(Path.is_file, (base / "__init__.py", base.with_suffix(".py"))):
            for name in _public_classes(file.read_text(encoding="utf-8")):
                index.setdefault(name, f"sklearn.{module}")
    return index


def _public_classes(source: str) -> list[str]:
    """The capitalized names in a module's `__all__` or, if it has none, among the classes that it defines."""
    exported = re.search(r"^__all__ = \[(.*?)\]", source, re.MULTILINE | re.DOTALL)
    names = exported[1] if exported else " ".join(re.findall(r"^class (\w+)", source, re.MULTILINE))
    return re.findall(r"\b[A-Z]\w+", names)


def _sklearn_path(name: str) -> str:
    """The dotted path of a scikit-learn class's bare name. If there is none, raises with a suggestion."""
    if name in _sklearn_index():
        return f"{_sklearn_index()[name]}.{name}"
    if "(" in name:
        raise _refusal(f"{name!r} is Python, not a class name", "write {use: SVC, with: {C: 10}}")
    package = next(
        (package for pattern, package in _PACKAGE_BY_CLASS_NAME.items() if re.search(pattern, name)), None
    )
    hint = (
        f"did you mean '{package}.{name}'?" if package else suggest(name, [*_sklearn_index(), "passthrough"])
    )
    raise _refusal(
        f"scikit-learn has no estimator {name!r}", hint or "other packages' classes need their dotted path"
    )
