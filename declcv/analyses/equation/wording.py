"""An equation's terms and numbers in words."""

from declcv.analyses.equation.record import Equation, Term
from declcv.analyses.labels import Label

_FUNCTION_WORDS = {"log": "log({})", "log1p": "log(1 + {})", "sqrt": "sqrt({})"}


def digits(value: Label, count: int = 6) -> str:
    """A number to so many significant digits, or a label as it is."""
    return f"{value:z.{count}g}" if isinstance(value, float) else str(value)


def term_words(term: Term, count: int = 6) -> str:
    """What a coefficient multiplies, as in "age", "sex = male" or "max(age - 50, 0)^3"."""
    if term.missing:
        return f"{term.column} is missing"
    if term.level is not None:
        return f"{term.column} = {term.level}"
    words = _FUNCTION_WORDS.get(term.function or "", "{}").format(term.column)
    if term.knot is not None:
        words = f"max({words} {_less(term.knot, count)}, 0)"
    if term.centre:
        words = f"({words} {_less(term.centre, count)})"
    return words if term.power == 1 else f"{words}^{term.power}"


def _less(number: float, count: int) -> str:
    """The subtraction of a number, as in "- 50" or "+ 2"."""
    return f"{'+' if number < 0 else '-'} {digits(abs(number), count)}"


def comparison(term: Term, equation: Equation) -> str:
    """What a term's ratio compares, as in "age, per unit" or "sex: male vs female"."""
    reference = equation.references.get(term.column, "")
    if term.missing:
        return f"{term.column}: missing vs {digits(equation.imputed.get(term.column, reference), 3)}"
    if term.level is not None:
        return f"{term.column}: {term.level} vs {reference}"
    return f"{term.column}, per unit"
