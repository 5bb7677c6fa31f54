"""Loading a spec and its data, with the problems of both raised together."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from declcv.core.roles import Roles
from declcv.data import Dataset, load_dataset
from declcv.errors import Place, Problem, SpecError
from declcv.spec.compile.columns import Columns
from declcv.spec.compile.compiler import Compiled, declared_roles, find_task
from declcv.spec.models.parser import parse
from declcv.spec.models.root import SpecFile
from declcv.spec.models.validation import Scheme, Validation
from declcv.spec.yaml.overrides import apply_override
from declcv.spec.yaml.source import Source, plain
from declcv.splits.options import scheme_problems, with_defaults
from declcv.study.origin import Origin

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
    origin: Origin
    problems: list[Problem]
    placeholders: Iterable[str] = ()

    @cached_property
    def task(self) -> str | None:
        return find_task(self.spec, self.origin.resolver)

    @property
    def validation(self) -> Validation:
        """The scheme with its defaults, which follow the roles."""
        return with_defaults(self.spec.validation, self._roles)

    def read_data(self, frame: Any = None) -> Dataset:
        """The spec's data, or `frame` in its place."""
        if self.task is None or self._faulty & {"data", "validation"}:
            raise self.origin.error(self._compile(None)[1])
        inner = self.spec.validation.nested
        try:
            return load_dataset(
                self.spec.data,
                folder=self.origin.folder,
                frame=frame,
                classifier=self._roles.classifier,
                fold_column=self.spec.validation.column
                or (inner.column if isinstance(inner, Scheme) else None),
            )
        except SpecError as error:
            problems = [*self._compile(None)[1], *error.problems]
            raise self.origin.error(problems, type(error)) from error.__cause__

    def compile(self, data: Dataset | None = None) -> Compiled:
        """The spec's pipelines and metrics. Without `data`, what depends on the columns is left unchecked."""
        compiled, problems = self._compile(None if self._faulty & {"pipeline", "model"} else data)
        if problems:
            raise self.origin.error(problems)
        return compiled

    def _compile(self, data: Dataset | None) -> tuple[Compiled, list[Problem]]:
        known = (Columns(data.kinds, data.matched), data.classes, data.positive) if data else ()
        with self.origin.locating():
            compiled = Compiled(self.spec, self.origin.resolver, *known)
        muted = {*self.placeholders, *(name for cause in self._faulty for name in _DEPENDENTS.get(cause, ()))}
        found = [*compiled.problems, *scheme_problems(self.validation, self._roles)]
        return compiled, [*self.problems, *(problem for problem in found if problem.key[0] not in muted)]

    @property
    def _faulty(self) -> set[str]:
        return _sections_of(self.problems)

    @property
    def _roles(self) -> Roles:
        return declared_roles(self.spec, self.task != "regression")


def load_spec(
    given: str | PathLike[str] | Mapping[str, Any],
    allow: Sequence[str],
    overrides: Mapping[str, Any],
    earlier: Origin | None = None,
) -> LoadedSpec:
    """Load a file or a dict. A dict that was made from a loaded spec comes with that spec's origin."""
    if isinstance(given, Mapping):
        document, origin = plain(dict(given)), earlier or Origin(Path.cwd())
    else:
        document, origin = _read(Path(given))
    overridden = {apply_override(document, key, plain(value)): key for key, value in overrides.items()}
    origin = replace(origin, allow=(*origin.allow, *allow), overridden={**origin.overridden, **overridden})

    spec, problems = parse(SpecFile, document)
    problems = [*(origin.source.problems if origin.source else ()), *problems]
    if spec is not None:
        return LoadedSpec(spec, origin, problems)
    sound = SpecFile.model_fields.keys() - _sections_of(problems)
    kept = {key: value for key, value in document.items() if key in sound}
    if spec := parse(SpecFile, _PLACEHOLDERS | kept)[0]:
        return LoadedSpec(spec, origin, problems, _PLACEHOLDERS.keys() - kept.keys())
    raise origin.error(problems)


def _read(path: Path) -> tuple[dict[str, Any], Origin]:
    source = Source.read(path)
    if not isinstance(source.value, dict):
        hint = "the smallest spec has 'data' and 'model'; `declcv init DATA --target COLUMN` writes one"
        raise SpecError(Problem("a spec is a mapping of keys to values", hint, place=Place(source.file)))
    name = re.sub(r"[/\\:\x00-\x1f]", "-", path.stem).strip(". ")[:60] or "experiment"
    return {"name": name, **source.value}, Origin(path.absolute().parent, source=source)


def _sections_of(problems: Iterable[Problem]) -> set[str]:
    return {str(problem.key[0]) for problem in problems if problem.key}
