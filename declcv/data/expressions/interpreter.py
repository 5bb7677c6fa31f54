"""Evaluates an expression's syntax tree, by walking the few forms of Python that are allowed."""

import ast
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from declcv.data.expressions import operations
from declcv.data.expressions.lags import FEWEST_STEPS
from declcv.data.expressions.operations import ARITHMETIC, COMPARISONS, FUNCTIONS
from declcv.data.expressions.values import UNKNOWN, Misuse, Value, from_constant
from declcv.errors import closest, suggest

_DEEPEST = 100
_HIGHEST_POWER = 100

CONSTANTS = {"true": True, "false": False, "null": None}
"""YAML's words for constants, which an expression takes beside Python's."""

_AGGREGATES = ("mean", "median", "sum", "std", "sd", "rank", "count", "scale")
_ONE_ROW = "an expression sees one row at a time; what is learned from many rows belongs in the pipeline"
_OPERATOR_HINTS: dict[type, str] = {
    ast.BitAnd: "write 'and'",
    ast.BitOr: "write 'or'",
    ast.Invert: "write 'not'",
    ast.BitXor: "a power is written x ** 2",
    **dict.fromkeys((ast.Is, ast.IsNot), "use present(x) to ask for a missing value, or else =="),
}


@dataclass(frozen=True)
class Interpreter:
    """Gives the value of a syntax tree."""

    column: Callable[[ast.expr], Value]
    """Gives the column that a node names, or raises `Misuse`."""
    error: Callable[[Misuse, ast.expr], Exception]
    """Makes the error that is raised for a misuse at a node."""
    look_back: Callable[[ast.Call, str, Value, int], Value]
    """Evaluates a call of `lag` or a rolling function, given its name, its column and its number of steps."""

    def value(self, node: ast.expr, depth: int = 0) -> Value:
        """The value of a node, which has `depth` nodes above it."""
        try:
            if depth > _DEEPEST:
                raise Misuse(f"an expression may nest {_DEEPEST} deep", "derive its parts as columns")
            return self._value_by_form(node, partial(self.value, depth=depth + 1))
        except Misuse as misuse:
            raise self.error(misuse, node) from None

    def _value_by_form(self, node: ast.expr, evaluate: "_Evaluate") -> Value:
        """The value of a node of any form, given a function that evaluates its children."""
        match node:
            case ast.Constant():
                return _constant(node.value)
            case ast.Name(id=name) if name in CONSTANTS:
                return _constant(CONSTANTS[name])
            case ast.Name() | ast.Attribute() if _is_name(node):
                return self.column(node)
            case ast.Call(func=ast.Name(id=name)) if name in FEWEST_STEPS:
                steps = steps_of(node, name)
                return self.look_back(node, name, evaluate(node.args[0]), steps)
            case ast.Call():
                return _call(node, evaluate)
            case ast.Compare():
                return _comparison(node, evaluate)
            case ast.IfExp():
                return _apply(
                    operations.choose, evaluate(node.test), evaluate(node.body), evaluate(node.orelse)
                )
        return _operation(node, evaluate)


_Evaluate = Callable[[ast.expr], Value]


def _constant(constant: object) -> Value:
    """A constant's value. Text gets composed accents, as a table's cells do."""
    return from_constant(unicodedata.normalize("NFC", constant) if isinstance(constant, str) else constant)


def _is_name(node: ast.expr) -> bool:
    """Whether a node is a column's name. It may have points in it, as R's `Sepal.Length` does."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _apply(operation: Callable[..., Value], *values: Value) -> Value:
    """The operation's result on these values. It is `UNKNOWN` if one is, as before the data is read."""
    return UNKNOWN if any(value is UNKNOWN for value in values) else operation(*values)


def _operation(node: ast.expr, evaluate: _Evaluate) -> Value:
    """The value of an arithmetic or logical operator. Any other node is a misuse."""
    match node:
        case ast.BinOp(op=operator) if type(operator) in ARITHMETIC:
            left = evaluate(node.left)
            right = evaluate(node.right)
            is_constant = right.type == "number" and not np.ndim(right.data)
            if isinstance(operator, ast.Pow) and is_constant and abs(right.data) > _HIGHEST_POWER:
                raise Misuse(f"a power may be from -{_HIGHEST_POWER} to {_HIGHEST_POWER}")
            return _apply(partial(operations.calculate, ARITHMETIC[type(operator)]), left, right)
        case ast.UnaryOp(op=ast.USub()):
            return _apply(partial(operations.calculate, np.negative), evaluate(node.operand))
        case ast.UnaryOp(op=ast.UAdd()):
            return _apply(partial(operations.calculate, np.positive), evaluate(node.operand))
        case ast.UnaryOp(op=ast.Not()):
            return _apply(operations.negate, evaluate(node.operand))
        case ast.BoolOp(op=ast.And()):
            return _apply(operations.both, *map(evaluate, node.values))
        case ast.BoolOp(op=ast.Or()):
            return _apply(operations.either, *map(evaluate, node.values))
    hint = _OPERATOR_HINTS.get(type(getattr(node, "op", None)))
    raise Misuse("this is not part of an expression", hint)


def _call(node: ast.Call, evaluate: _Evaluate) -> Value:
    """The value of a call of one of `FUNCTIONS`. Methods and keyword arguments are a misuse."""
    if isinstance(node.func, ast.Attribute):
        name = node.func.attr
        raise Misuse("an expression has no methods", f"write {name}(x)" if name in FUNCTIONS else _ONE_ROW)
    if not isinstance(node.func, ast.Name) or node.keywords:
        raise Misuse("this is not part of an expression")
    name = node.func.id
    if name not in FUNCTIONS:
        raise Misuse(f"there is no function {name!r}", _hint_for_function(name))
    function = FUNCTIONS[name]
    if len(node.args) not in function.counts:
        hint = _ONE_ROW if name in ("min", "max") else None
        raise Misuse(f"{name} is called as {name}({function.parameters})", hint)
    return _apply(function.call, *map(evaluate, node.args))


def steps_of(call: ast.Call, name: str) -> int:
    """How many time steps a call of `lag` or a rolling function looks back. It must be a written number."""
    match call:
        case ast.Call(args=[_, ast.Constant(value=int(steps))], keywords=[]):
            if not isinstance(steps, bool) and steps >= FEWEST_STEPS[name]:
                return steps
    hint = f"steps is a whole number from {FEWEST_STEPS[name]}, counted back from the row's own time"
    raise Misuse(f"{name} is called as {name}(x, steps)", hint)


def _hint_for_function(name: str) -> str | None:
    """The advice for a call of a function that doesn't exist."""
    if name in _AGGREGATES:
        return _ONE_ROW
    if name == "shift":
        return "write lag(x, steps)"
    names = [*FUNCTIONS, *FEWEST_STEPS]
    return suggest(name, names) if closest(name, names) else f"there are {', '.join(names)}"


def _comparison(node: ast.Compare, evaluate: _Evaluate) -> Value:
    """The value of a comparison, or of a chain of them as in `18 <= age < 65`. A list may end the chain."""
    results = []
    left = evaluate(node.left)
    for operator, side in zip(node.ops, node.comparators, strict=True):
        is_last = side is node.comparators[-1]
        is_membership = isinstance(operator, ast.In | ast.NotIn)
        if is_last and is_membership and isinstance(side, ast.List | ast.Tuple | ast.Set):
            holds = _apply(operations.is_among, left, *map(evaluate, side.elts))
        else:
            right = evaluate(side)
            holds = _apply(_test_for(operator), left, right)
            left = right
        results.append(_apply(operations.negate, holds) if isinstance(operator, ast.NotIn) else holds)
    return _apply(operations.both, *results)


def _test_for(operator: ast.cmpop) -> Callable[[Value, Value], Value]:
    """The operation between two values that an operator stands for. `not in` gets that of `in`."""
    if isinstance(operator, ast.In | ast.NotIn):
        return operations.contains
    if type(operator) not in COMPARISONS:
        raise Misuse("'is' is not part of an expression", _OPERATOR_HINTS[type(operator)])
    return partial(operations.compare, COMPARISONS[type(operator)])
