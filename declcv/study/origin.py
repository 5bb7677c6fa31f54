"""Reading a spec's document, and where it came from, which gives each of its problems a place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from declcv.errors import Key, Place, Problem, SpecError
from declcv.spec.compile.resolver import Resolver
from declcv.spec.objects.document import plain_document, plain_value
from declcv.spec.objects.names import ObjectNames
from declcv.spec.yaml.inheritance import inherit, read_mapping
from declcv.spec.yaml.overrides import apply_override
from declcv.spec.yaml.source import Source


@dataclass(frozen=True)
class Origin:
    """Where a spec came from, and what its caller allowed."""

    folder: Path
    allow: tuple[str, ...] = ()
    source: Source | None = None
    overridden: Mapping[Key, str] = field(default_factory=dict)
    objects: Mapping[str, Any] = field(default_factory=dict)
    """The caller's own objects, by the names that the spec has for them."""
    test: Any = None
    """The frame, or the `(X, y)`, that was given as `data.test`."""

    @property
    def resolver(self) -> Resolver:
        """What finds the classes and functions that this spec names, within what its caller allowed."""
        return Resolver(self.allow, self.folder, self.objects)

    def locate(self, problem: Problem) -> Problem:
        """The problem with its place: the override that set its key, or else its line in the spec."""
        for key, typed in self.overridden.items():
            is_within = problem.key[: len(key)] == key
            is_on_parent = problem.on_key and key[:-1] == problem.key
            if problem.place is None and (is_within or is_on_parent):
                return replace(problem, place=Place(f"--set {typed}"))
        return self.source.locate(problem).narrowed() if self.source else problem

    def error(self, problems: Sequence[Problem], kind: type[SpecError] = SpecError) -> SpecError:
        """An error that lists the problems in the order of the spec's lines, then those in the data."""
        files = self.source.files if self.source else []

        def position(problem: Problem) -> tuple[int, ...]:
            """A sort key: the file, line and column of a problem in the spec. Any other comes last."""
            if (place := problem.place) and place.file in files:
                return files.index(place.file), place.line or 0, place.column or 0
            return (len(files),)

        return kind(*sorted(map(self.locate, problems), key=position))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Give the problems raised in the block their places in the spec."""
        try:
            yield
        except SpecError as error:
            raise self.error(error.problems, type(error)) from error.__cause__


def read_document(
    given: str | PathLike[str] | Mapping[str, Any],
    allow: Sequence[str],
    overrides: Mapping[str, Any],
    metric_names: Sequence[str],
    earlier: Origin | None = None,
) -> tuple[dict[str, Any], Origin]:
    """A file or a dict as plain values, with all that it extends and with the overrides.

    A dict that was made from a loaded spec comes with that spec's origin.
    """
    origin = earlier or Origin(Path.cwd())
    names = ObjectNames(origin.objects, metric_names)
    overrides = dict(overrides)
    extends = plain_value({key: overrides.pop(key) for key in overrides.keys() & {"extends"}}, names, ())

    # A test set that is given as data has no place in a document, so the origin keeps it.
    test = origin.test
    if isinstance(given, Mapping) and _has_test_data(given):
        test = given["data"]["test"]
        given = {**given, "data": {**given["data"], "test": None}}
    if _is_data(overrides.get("data.test")):
        test = overrides["data.test"]
        overrides["data.test"] = None
    elif "data.test" in overrides:
        test = None

    if isinstance(given, Mapping):
        source = Source.of(plain_document(given, names) | extends)
        inherit(source, origin.folder if earlier else Path())
    else:
        path = Path(given)
        source = read_mapping(path)
        source.value = {"name": _name_from(path)} | source.value | extends
        inherit(source, path.parent, (path,))
        origin = Origin(path.absolute().parent)
    overridden = {
        apply_override(source.value, key, plain_value(value, names, tuple(key.split(".")))): key
        for key, value in overrides.items()
    }
    return source.value, Origin(
        origin.folder,
        (*origin.allow, *allow),
        source if any(source.files) else origin.source,
        {**origin.overridden, **overridden},
        names.objects,
        test,
    )


def _name_from(path: Path) -> str:
    """The name of a spec that gives none: its file's, made safe as the name of a folder."""
    return re.sub(r"[/\\:\x00-\x1f]", "-", path.stem).strip(". ")[:60] or "experiment"


def _has_test_data(document: Mapping[str, Any]) -> bool:
    """Whether a spec that was given as a dict holds the test table itself under `data.test`."""
    data = document.get("data")
    return isinstance(data, Mapping) and _is_data(data.get("test"))


def _is_data(value: Any) -> bool:
    """Whether a value is a frame or an `(X, y)`, and not the path of a file."""
    return isinstance(value, tuple) or hasattr(value, "columns")
