"""Loading a spec and its data, with the problems of both raised together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from declcv.core.roles import Roles
from declcv.core.target import Target
from declcv.data import Dataset, Expressions, load_dataset
from declcv.errors import Problem, SpecError
from declcv.spec.compile.columns import Columns
from declcv.spec.compile.compiler import Compiled, declared_roles, find_task
from declcv.spec.models.parser import parse
from declcv.spec.models.root import SpecFile
from declcv.spec.models.validation import Scheme, Validation
from declcv.spec.objects.splitters import custom_splits
from declcv.splits.options import scheme_problems, with_defaults
from declcv.study.arrays import Arrays
from declcv.study.origin import Origin
from declcv.study.setup import SpecFormat

# These take the place of required sections that can't be parsed, so that the others can still be checked.
_PLACEHOLDERS = {"data": {"builtin": "iris"}, "model": "passthrough"}
# When a faulty key is set aside, problems in these other sections may only be its consequences.
_DEPENDENTS = {
    "data": ["validation"],
    "pipeline": ["grid", "search"],
    "model": ["grid", "search"],
    "grid": ["search"],
    "search": ["grid"],
    "metrics": ["gates"],
    "validation": ["validation", "gates"],
}


@dataclass(frozen=True)
class LoadedSpec:
    """A spec without its malformed keys. Their `problems` are raised along with any that are found later."""

    spec: SpecFile
    spec_format: SpecFormat
    origin: Origin
    problems: list[Problem]
    placeholders: Collection[str] = ()
    """The sections that stand in for ones that are missing or can't be parsed."""
    arrays: Arrays | None = None

    @cached_property
    def task(self) -> str | None:
        """What the spec's models are for, such as "classification", or `None` if none can be built."""
        return find_task(self.spec, self.origin.resolver, self.spec_format.targets)

    @cached_property
    def target(self) -> Target:
        """The target, as far as it is known before the data is read."""
        return self.spec_format.targets.for_spec(self.spec.data.target, self.task)

    @property
    def validation(self) -> Validation:
        """The scheme with its defaults, which follow the roles."""
        return with_defaults(self.spec.validation, self._roles)

    def read_data(self, frame: Any = None) -> Dataset:
        """Read the spec's data, or `frame` in its place. An error lists the spec's own problems too."""
        if self.task is None or self._faulty_sections & {"data", "validation"}:
            raise self.origin.error(self._compile(None)[1])
        if "data" in self.placeholders:
            hint = "pass data=(X, y), or name a frame's target, as in overrides={'data.target': 'outcome'}"
            raise self.origin.error([*self._compile(None)[1], Problem("the spec has no data yet", hint)])
        try:
            return self._with_custom_splits(self._dataset(frame))
        except SpecError as error:
            problems = [*self._compile(None)[1], *error.problems]
            raise self.origin.error(problems, type(error)) from error.__cause__

    def _dataset(self, frame: Any) -> Dataset:
        """Read the training and the test table. Arrays are read as a frame, and then get their form back."""
        spec = self.spec
        arrays = self.arrays
        test = self.origin.test
        test_arrays = None
        if isinstance(test, tuple):
            test_arrays = arrays.later(test) if arrays else Arrays.of(test, {})
        inner = spec.validation.nested
        inner_fold_column = inner.column if isinstance(inner, Scheme) else None
        data = load_dataset(
            spec.data,
            folder=self.origin.folder,
            frame=arrays.frame(spec.data) if arrays else frame,
            test_frame=test_arrays.frame(spec.data) if test_arrays else test,
            target=self.target,
            fold_column=spec.validation.column or inner_fold_column,
        )
        if arrays:
            data = arrays.restore(data)
        if test_arrays and data.test:
            data = replace(data, test=test_arrays.restore(data.test))
        return data

    def _with_custom_splits(self, data: Dataset) -> Dataset:
        """The data with the splits of the caller's own splitter, if the spec names one."""
        if self.spec.validation.scheme != "custom":
            return data
        splitter = self.origin.objects.get(self.spec.validation.splitter or "")
        return replace(data, splits=custom_splits(splitter, data.inputs, data.y, data.groups))

    def compile(self, data: Dataset | None = None) -> Compiled:
        """The spec's pipelines and metrics. Without `data`, what depends on the columns is left unchecked."""
        compiled, problems = self._compile(None if self._faulty_sections & {"pipeline", "model"} else data)
        if problems:
            raise self.origin.error(problems)
        return compiled

    def _compile(self, data: Dataset | None) -> tuple[Compiled, list[Problem]]:
        """The compiled spec and all its problems, without those that may only follow from another."""
        known = (_columns_of(data), data.target) if data else ()
        with self.origin.locating():
            compiled = Compiled(self.spec, self.origin.resolver, self.spec_format.targets, *known)
        muted = {
            *self.placeholders,
            *(name for cause in self._faulty_sections for name in _DEPENDENTS.get(cause, ())),
        }
        found = [*compiled.problems, *scheme_problems(self.validation, self._roles)]
        found += Expressions(self.spec.data).problems
        return compiled, [*self.problems, *(problem for problem in found if problem.key[0] not in muted)]

    @property
    def _faulty_sections(self) -> set[str]:
        """The sections that have a malformed key."""
        return _sections_of(self.problems)

    @property
    def _roles(self) -> Roles:
        return declared_roles(self.spec, self.target)


def load_spec(
    spec_format: SpecFormat, document: dict[str, Any], origin: Origin, arrays: Arrays | None = None
) -> LoadedSpec:
    """Parse a document. `arrays` are its data, and give it the names of its roles."""
    if arrays is not None:
        arrays = _assign_roles(document, arrays, bool(origin.objects))
    if origin.objects and "data" not in document:
        loaded = load_spec(spec_format, document | {"data": _PLACEHOLDERS["data"]}, origin)
        return replace(loaded, placeholders={*loaded.placeholders, "data", "validation"})
    spec, problems = parse(spec_format.model, document)
    problems = [*(origin.source.problems if origin.source else ()), *problems]
    if spec is not None:
        return LoadedSpec(spec, spec_format, origin, problems, arrays=arrays)
    sound = SpecFile.model_fields.keys() - _sections_of(problems)
    kept = {key: value for key, value in document.items() if key in sound}
    if spec := parse(spec_format.model, _PLACEHOLDERS | kept)[0]:
        return LoadedSpec(spec, spec_format, origin, problems, _PLACEHOLDERS.keys() - kept.keys(), arrays)
    raise origin.error(problems)


def _assign_roles(document: dict[str, Any], arrays: Arrays, from_objects: bool) -> Arrays:
    """Name the arrays' roles in the document, and return the arrays.

    For a spec made from scikit-learn's objects, folds that follow time get what they need.
    """
    data = document.setdefault("data", {})
    validation = document.get("validation")
    if not isinstance(data, dict):
        return arrays
    if from_objects and isinstance(validation, dict):
        has_time = "time" in data or "time" in arrays.roles
        if validation.get("scheme") == "time_series" and "time" not in data:
            arrays = arrays.with_row_order()
        elif has_time and "scheme" not in validation and not validation.get("shuffle"):
            validation.pop("shuffle", None)  # A number as `cv` means unshuffled folds, and time's never are.
    arrays.name_roles(data)
    if from_objects and isinstance(validation, dict) and _has_plain_folds(data, validation):
        validation["scheme"] = "kfold"
    return arrays


def _has_plain_folds(data: dict[str, Any], validation: dict[str, Any]) -> bool:
    """Whether a scikit-learn search's `cv=5` must become `kfold`, though a spec would stratify.

    That is so for the time to an event without groups: scikit-learn doesn't stratify a structured `y`.
    """
    is_number = validation.get("shuffle") is False and not validation.keys() & {"scheme", "stratify_by"}
    has_fields = isinstance(data.get("target"), dict) and "event" in data["target"]
    return is_number and has_fields and not (data.get("groups") or data.get("group_duplicates"))


def _columns_of(data: Dataset) -> Columns:
    """What compiling the pipelines needs to know of the data's features."""
    frame = data.X if data.given is None else None
    return Columns(data.kinds, data.matched, documents=getattr(data.inputs, "ndim", 1) == 1, frame=frame)


def _sections_of(problems: Iterable[Problem]) -> set[str]:
    """The top-level keys of the spec, such as `data`, under which these problems lie."""
    return {str(problem.key[0]) for problem in problems if problem.key}
