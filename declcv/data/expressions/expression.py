"""One expression: parsed by Python's parser, and evaluated by walking the few forms that are allowed."""

import ast
import keyword
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from declcv.data.expressions import operations
from declcv.data.expressions.operations import ARITHMETIC, COMPARISONS, FUNCTIONS
from declcv.data.expressions.values import UNKNOWN, Misuse, Value, from_constant
from declcv.errors import DataError, Key, Place, Problem, closest, suggest

_LONGEST = 2_000
_DEEPEST = 100
_HIGHEST_POWER = 100

_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`(?:[^`]|``)+`|#""")
_CONSTANTS = {"true": True, "false": False, "null": None}
_BACK_QUOTES = "a name with spaces or signs in it, or a word of Python's, goes in back quotes: `unit price`"
_ONE_ROW = "an expression sees one row at a time; what is learned from many rows belongs in the pipeline"
_MEANT: dict[type, str] = {
    ast.BitAnd: "write 'and'",
    ast.BitOr: "write 'or'",
    ast.Invert: "write 'not'",
    ast.BitXor: "a power is written x ** 2",
    **dict.fromkeys((ast.Is, ast.IsNot), "use present(x) to ask for a missing value, or else =="),
}

Lookup = Callable[[str], Value]
"""Gives the column of a name, or raises `Misuse`."""


def quoted_name(name: str) -> str:
    """A column's name as an expression writes it."""
    is_bare = name.isidentifier() and not keyword.iskeyword(name) and name not in _CONSTANTS
    return name if is_bare else f"`{name.replace('`', '``')}`"


class Expression:
    """Raises `DataError` at `key` for all that is wrong with the text whatever the data."""

    def __init__(self, text: str, key: Key) -> None:
        self.text, self.key = re.sub(r"[\t\n\r\f]", " ", text).strip(), key
        if len(self.text) > _LONGEST:
            hint = "derive its parts as columns of their own"
            raise self.error(f"an expression may have up to {_LONGEST:,} characters", hint, _LONGEST)
        self._source = _QUOTED.sub(self._masked, self.text)
        self._tree = self._parse()
        self.names: dict[str, tuple[int, int]] = {}
        """The columns that it uses, as typed, with the start and end of each one's first use."""
        self.tests_presence = False
        self.evaluate(lambda name: UNKNOWN)

    def evaluate(self, lookup: Lookup) -> Value:
        with np.errstate(all="ignore"):
            return self._value(self._tree, lookup, 0)

    def error(self, message: str, hint: str | None, start: int = 0, end: int | None = None) -> DataError:
        width = (len(self.text) if end is None else end) - start
        inside = Place("", column=start + 1, text=self.text, width=max(1, width))
        return DataError(Problem(message, hint, self.key, inside=inside))

    def _masked(self, found: re.Match[str]) -> str:
        """A back-quoted name becomes an identifier of the same length, so that positions stay true."""
        if found[0] == "#":
            raise self.error("'#' has no meaning here", _BACK_QUOTES, *found.span())
        return found[1] or "_" * len(found[0])

    def _parse(self) -> ast.expr:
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
        source = self._source.encode()
        return len(source[: node.col_offset].decode()), len(source[: node.end_col_offset].decode())

    def _value(self, node: ast.expr, lookup: Lookup, depth: int) -> Value:
        try:
            if depth > _DEEPEST:
                raise Misuse(f"an expression may nest {_DEEPEST} deep", "derive its parts as columns")
            return self._dispatch(node, lookup, partial(self._value, lookup=lookup, depth=depth + 1))
        except Misuse as misuse:
            raise self.error(misuse.message, misuse.hint, *self._span(node)) from None

    def _dispatch(self, node: ast.expr, lookup: Lookup, value: Callable[[ast.expr], Value]) -> Value:
        match node:
            case ast.Constant(value=str(text)):
                return from_constant(unicodedata.normalize("NFC", text))
            case ast.Constant():
                return from_constant(node.value)
            case ast.Name(id=name) if name in _CONSTANTS:
                return from_constant(_CONSTANTS[name])
            case ast.Name() | ast.Attribute() if _is_name(node):
                start, end = self._span(node)
                name = self.text[start:end]
                name = name[1:-1].replace("``", "`") if name.startswith("`") else name
                self.names.setdefault(name, (start, end))
                return lookup(name)
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                left, right = value(node.left), value(node.right)
                is_constant = right.type == "number" and not np.ndim(right.data)
                if isinstance(op, ast.Pow) and is_constant and abs(right.data) > _HIGHEST_POWER:
                    raise Misuse(f"a power may be from -{_HIGHEST_POWER} to {_HIGHEST_POWER}")
                return _apply(partial(operations.calculate, ARITHMETIC[type(op)]), left, right)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as op):
                sign = np.negative if isinstance(op, ast.USub) else np.positive
                return _apply(partial(operations.calculate, sign), value(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return _apply(operations.negate, value(node.operand))
            case ast.BoolOp(op=op):
                combine = operations.both if isinstance(op, ast.And) else operations.either
                return _apply(combine, *map(value, node.values))
            case ast.IfExp():
                return _apply(operations.choose, *map(value, (node.test, node.body, node.orelse)))
            case ast.Compare():
                return _compared(node, value)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                self.tests_presence |= name == "present"
                return _apply(_function(name, len(node.args)), *map(value, node.args))
            case ast.Call(func=ast.Attribute(attr=name)):
                raise Misuse(
                    "an expression has no methods", f"write {name}(x)" if name in FUNCTIONS else _ONE_ROW
                )
        raise Misuse("this is not part of an expression", _MEANT.get(type(getattr(node, "op", None))))


def _is_name(node: ast.expr) -> bool:
    """R's names have points in them, as in `Sepal.Length`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _apply(operation: Callable[..., Value], *values: Value) -> Value:
    return UNKNOWN if any(value is UNKNOWN for value in values) else operation(*values)


def _function(name: str, count: int) -> Callable[..., Value]:
    if (function := FUNCTIONS.get(name)) is None:
        known = f"there are {', '.join(FUNCTIONS)}"
        if name in ("mean", "median", "sum", "std", "sd", "rank", "count", "lag", "shift", "scale"):
            known = _ONE_ROW
        elif closest(name, FUNCTIONS):
            known = suggest(name, FUNCTIONS) or known
        raise Misuse(f"there is no function {name!r}", known)
    if count not in function.counts:
        hint = _ONE_ROW if name in ("min", "max") else None
        raise Misuse(f"{name} is called as {name}({function.parameters})", hint)
    return function.call


def _compared(node: ast.Compare, value: Callable[[ast.expr], Value]) -> Value:
    last, results = node.comparators[-1], []
    choices = last.elts if isinstance(last, ast.List | ast.Tuple | ast.Set) else None
    if not isinstance(node.ops[-1], ast.In | ast.NotIn):
        choices = None
    sides = [[value(side)] for side in (node.left, *node.comparators[:-1])]
    sides.append(list(map(value, [last] if choices is None else choices)))
    for op, (left, right) in zip(node.ops, pairwise(sides), strict=True):
        if type(op) in COMPARISONS:
            results.append(_apply(partial(operations.compare, COMPARISONS[type(op)]), *left, *right))
        elif isinstance(op, ast.In | ast.NotIn):
            is_list = choices is not None and right is sides[-1]
            found = _apply(operations.is_among if is_list else operations.contains, *left, *right)
            results.append(found if isinstance(op, ast.In) else _apply(operations.negate, found))
        else:
            raise Misuse("'is' is not part of an expression", _MEANT[type(op)])
    return _apply(operations.both, *results)
