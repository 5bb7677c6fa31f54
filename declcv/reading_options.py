"""The options that say how to read a data file, where a call gives them instead of a spec."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from declcv.errors import Problem, SpecError
from declcv.spec.models.data import DataSpec
from declcv.spec.models.parser import parse

READING_KEYS = (
    "encoding",
    "sheet",
    "separator",
    "decimal",
    "skip_rows",
    "header",
    "names",
    "missing",
    "date_format",
)
_READING_KEY = re.compile(rf"\bdata\.({'|'.join(READING_KEYS)})\b")


def reading_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The reading options that were given, checked as the keys of `data` that they stand for."""
    keys = {key: value for key, value in options.items() if value is not None}
    if keys.get("separator") == r"\t":
        keys["separator"] = "\t"
    if isinstance(keys.get("names"), str):
        keys["names"] = [name.strip() for name in keys["names"].split(",")]
    if isinstance(keys.get("missing"), list | tuple):
        keys["missing"] = [marker for marker in keys["missing"] if marker]
    if problems := parse(DataSpec, {"target": "", **keys}, ("data",))[1]:
        raise SpecError(*problems)
    return keys


@contextmanager
def in_terms_of_options() -> Iterator[None]:
    """Make the block's problems name `--encoding` and the like, since there is no spec to edit."""

    def reworded(text: str) -> str:
        """A message with each reading key of the spec, such as `data.sheet`, as its command-line option."""
        text = text.replace("data.missing to []", "data.missing to ''")
        text = text.replace("set data.header to false", "pass --no-header")
        text = text.replace("set data.header to true", "pass --header")
        return _READING_KEY.sub(lambda key: f"--{key[1].replace('_', '-')}", text)

    def as_option(problem: Problem) -> Problem:
        """The problem in terms of command-line options, and without its key into a spec."""
        hint = problem.hint and reworded(problem.hint)
        return replace(problem, message=reworded(problem.message), hint=hint, key=())

    try:
        yield
    except SpecError as error:
        raise type(error)(*map(as_option, error.problems)) from error.__cause__
