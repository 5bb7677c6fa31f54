"""One expression: its text, its syntax tree from Python's parser, and errors that point into it."""

import ast
import keyword
import re
import warnings
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from declcv.data.expressions.interpreter import CONSTANTS, Interpreter, steps_of
from declcv.data.expressions.lags import FEWEST_STEPS
from declcv.data.expressions.values import UNKNOWN, Misuse, Value
from declcv.errors import DataError, Key, Place, Problem

_LONGEST = 2_000

_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`(?:[^`]|``)+`|#""")
"""Text in quotes, a name in back quotes, or a `#` outside both."""
_BACK_QUOTES = "a name with spaces or signs in it, or a word of Python's, goes in back quotes: `unit price`"

Lookup = Callable[[str], Value]
"""Gives the column of a name, or raises `Misuse`."""
LookBack = Callable[[Hashable, str, Value, int], Value]
"""Evaluates `lag` or a rolling function, as `Lags.apply` does."""


def quoted_name(name: str) -> str:
    """A column's name as an expression writes it."""
    is_bare = name.isidentifier() and not keyword.iskeyword(name) and name not in CONSTANTS
    return name if is_bare else f"`{name.replace('`', '``')}`"


class Expression:
    """An expression of `where` or `derive`, which stands at `key` in the spec.

    Making one raises `DataError` for all that is wrong with the text, whatever the data.
    """

    def __init__(self, text: str, key: Key) -> None:
        self.text = re.sub(r"[\t\n\r\f]", " ", text).strip()
        self.key = key
        if len(self.text) > _LONGEST:
            hint = "derive its parts as columns of their own"
            raise self.error(f"an expression may have up to {_LONGEST:,} characters", hint, _LONGEST)
        self._source = _QUOTED.sub(self._masked, self.text)
        self._tree = self._parse()
        self.names: dict[str, tuple[int, int]] = {}
        """The columns that it uses, as typed, with the start and end of each one's first use."""
        self.steps_back: dict[str, int] = {}
        """For each of those, the fewest steps before a row's own time from which it is read."""
        self._calls = _calls_in(self._tree)
        self.looks_back = any(name in FEWEST_STEPS for name, _ in self._calls)
        """Whether it calls `lag` or a rolling function itself."""
        self.tests_presence = any(name == "present" for name, _ in self._calls)
        """Whether it calls `present`, and so deals with missing values itself."""
        self.evaluate(lambda name: UNKNOWN, lambda *call: UNKNOWN)  # This checks it, and fills `names`.

    def evaluate(self, lookup: Lookup, look_back: LookBack | None = None) -> Value:
        """The expression's value, given a function from a name to its column. Raises `DataError`."""

        def error_at(misuse: Misuse, node: ast.expr) -> DataError:
            """The error for a misuse, which underlines this node in the expression's text."""
            return self.error(misuse.message, misuse.hint, *self._span(node))

        def look_back_at(call: ast.Call, function: str, value: Value, steps: int) -> Value:
            """Evaluate a call of `lag` or a rolling function, known by its key and its offset."""
            if look_back is None:
                raise Misuse("a lag needs a time order", "name its column in data.time")
            return look_back((self.key, call.col_offset), function, value, steps)

        with np.errstate(all="ignore"):
            return Interpreter(partial(self._column, lookup), error_at, look_back_at).value(self._tree)

    def _column(self, lookup: Lookup, node: ast.expr) -> Value:
        """The column that a node names. Notes the name, and how many time steps back it is read.

        The name comes from the text, since the tree has a back-quoted one as underscores.
        """
        start, end = self._span(node)
        name = self.text[start:end]
        if name.startswith("`"):
            name = name[1:-1].replace("``", "`")
        self.names.setdefault(name, (start, end))
        steps = sum(
            steps_of(call, function)
            for function, call in self._calls
            if function == "lag" and call.col_offset < node.col_offset < (call.end_col_offset or 0)
        )
        self.steps_back[name] = min(steps, self.steps_back.get(name, steps))
        return lookup(name)

    def error(self, message: str, hint: str | None, start: int = 0, end: int | None = None) -> DataError:
        """An error that underlines the expression's text from `start` to `end`, or all of it."""
        width = (len(self.text) if end is None else end) - start
        inside = Place("", column=start + 1, text=self.text, width=max(1, width))
        return DataError(Problem(message, hint, self.key, inside=inside))

    def _masked(self, found: re.Match[str]) -> str:
        """What Python's parser gets for a quoted part: text as it is, and a name as so many underscores."""
        if found[0] == "#":
            raise self.error("'#' has no meaning here", _BACK_QUOTES, *found.span())
        return found[1] or "_" * len(found[0])

    def _parse(self) -> ast.expr:
        """The syntax tree, or an error at the spot where Python's parser gives up."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._source, mode="eval").body
        except SyntaxError as error:
            start = min(error.offset or len(self.text), len(self.text)) - 1
            end = max(start + 1, (error.end_offset or 0) - 1)
            assigns = re.search(r"(?<![=<>!])=(?!=)", self._source)
            hint = "a test of equality is written ==" if assigns else _BACK_QUOTES
            message = "this expression can't be read" if self.text else "the expression is empty"
            raise self.error(message, hint, max(0, start), end) from None
        except (ValueError, RecursionError, MemoryError):
            raise self.error("this expression can't be read", None) from None

    def _span(self, node: ast.expr) -> tuple[int, int]:
        """The characters at which a node starts and ends. The tree counts in bytes."""
        source = self._source.encode()
        return len(source[: node.col_offset].decode()), len(source[: node.end_col_offset].decode())


def _calls_in(tree: ast.AST) -> list[tuple[str, ast.Call]]:
    """Every call of a function in a syntax tree, with the function's name."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [(call.func.id, call) for call in calls if isinstance(call.func, ast.Name)]
