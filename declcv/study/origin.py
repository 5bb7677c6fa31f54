"""Where a spec came from, which gives each of its problems a place."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from declcv.errors import Key, Place, Problem, SpecError
from declcv.spec.compile.resolver import Resolver
from declcv.spec.yaml.source import Source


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
        return self.source.locate(problem).narrowed() if self.source else problem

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
