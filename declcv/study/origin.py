"""Loading a spec from a file or a dict, with all of its problems found at once."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from declcv.errors import Key, Place, Problem, SpecError
from declcv.spec.compile.compiler import Compiled
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.parser import parse
from declcv.spec.models.root import SpecFile
from declcv.spec.yaml.overrides import apply_override
from declcv.spec.yaml.source import Source, plain
from declcv.splits.options import Roles, scheme_problems, with_defaults

_S = TypeVar("_S", bound=SpecFile)
_STAND_INS = {"data": {"builtin": "iris"}, "model": "<none>"}
# When a faulty key is set aside, what follows from that in these other sections is no problem of its own.
_ECHOES = {
    "data": ["validation"],
    "pipeline": ["grid", "search"],
    "model": ["grid", "search"],
    "grid": ["search"],
    "search": ["grid"],
    "metrics": ["gates"],
    "validation": ["validation", "gates"],
}


@dataclass(frozen=True)
class Origin:
    """Where a spec came from, and what its caller allowed."""

    folder: Path
    allow: tuple[str, ...] = ()
    source: Source | None = None
    overridden: Mapping[Key, str] = field(default_factory=dict)

    @property
    def resolver(self) -> Resolver:
        return Resolver(self.allow, self.folder)

    def locate(self, problem: Problem) -> Problem:
        for key, typed in self.overridden.items():
            if problem.place is None and (
                problem.key[: len(key)] == key or (problem.on_key and key[:-1] == problem.key)
            ):
                return replace(problem, place=Place(f"--set {typed}"))
        return self.source.locate(problem) if self.source else problem

    def error(self, problems: Sequence[Problem], kind: type[SpecError] = SpecError) -> SpecError:
        """An error that lists the problems in the order of the spec's lines, then those in the data."""
        file = self.source and self.source.file

        def position(problem: Problem) -> tuple[int, int]:
            place = problem.place
            return (place.line or 0, place.column or 0) if place and place.file == file else (2**31, 0)

        return kind(*sorted(map(self.locate, problems), key=position))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Give the problems raised in the block their places in the spec."""
        try:
            yield
        except SpecError as error:
            raise self.error(error.problems, type(error)) from error.__cause__


@dataclass(frozen=True)
class Loaded(Generic[_S]):
    """A spec, as far as it could be understood. `sound` names the sections that had no problem of form."""

    spec: _S
    origin: Origin
    problems: list[Problem]
    task: str | None
    sound: set[str]

    def checked(self) -> Self:
        if self.problems:
            raise self.origin.error(self.problems)
        return self


def roles_of(spec: SpecFile, classifier: bool) -> Roles:
    return Roles(
        classifier, spec.data.groups is not None or spec.data.group_duplicates, spec.data.time is not None
    )


def load_spec(
    model: type[_S],
    given: str | PathLike[str] | Mapping[str, Any],
    allow: Sequence[str],
    overrides: Mapping[str, Any],
    earlier: Origin | None = None,
) -> Loaded[_S]:
    """Load a file or a dict. A dict that was made from a loaded spec comes with that spec's origin."""
    earlier = earlier or Origin(Path.cwd())
    if isinstance(given, Mapping):
        source, folder, document = earlier.source, earlier.folder, plain(dict(given))
    else:
        source, folder = Source.read(Path(given)), Path(given).absolute().parent
        document = source.value
        if not isinstance(document, dict):
            hint = "the smallest spec has 'data' and 'model'; `declcv init DATA --target COLUMN` writes one"
            raise SpecError(Problem("a spec is a mapping of keys to values", hint, place=Place(source.file)))
        document.setdefault(
            "name", re.sub(r"[/\\:\x00-\x1f]", "-", Path(given).stem).strip(". ")[:60] or "experiment"
        )
    overridden = {apply_override(document, key, plain(value)): key for key, value in overrides.items()}
    origin = Origin(folder, (*earlier.allow, *allow), source, {**earlier.overridden, **overridden})

    spec, problems = parse(model, document)
    faulty = {str(problem.key[0]) for problem in problems if problem.key}
    spec = spec or _without(model, document, faulty)
    if spec is None:
        raise origin.error([*(source.problems if source else ()), *problems])
    with origin.locating():
        compiled = Compiled(spec, origin.resolver)
    roles = roles_of(spec, compiled.classifier)
    found = [*compiled.problems, *scheme_problems(with_defaults(spec.validation, roles), roles)]
    muted = {section for cause in faulty for section in _ECHOES.get(cause, ())}
    found = [problem for problem in found if problem.key[0] not in muted and "<none>" not in problem.message]
    problems = [*(source.problems if source else ()), *problems, *found]
    return Loaded(spec, origin, problems, compiled.task, set(model.model_fields) - faulty)


def _without(model: type[_S], document: dict[str, Any], faulty: set[str]) -> _S | None:
    """The spec without its faulty sections, so that the others can still be checked."""
    kept = {key: value for key, value in document.items() if key in model.model_fields and key not in faulty}
    return parse(model, {**_STAND_INS, **kept})[0]
