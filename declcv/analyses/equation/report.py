"""The equation in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.equation.links import LINKS
from declcv.analyses.equation.record import Equation, EquationRecord
from declcv.analyses.equation.wording import digits, term_words
from declcv.analyses.importance.record import INTERCEPT
from declcv.analyses.labels import label_words, quantity_words
from declcv.phrases import counted, number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing
from declcv.study.search import Search

_MOST_PAGE_EQUATIONS = 6
_MOST_PAGE_TERMS = 100
_ALL_DIGITS = 12
_CURVE_DIGITS = 9
"""The terms of a spline or a polynomial nearly cancel, so they need more digits than the others."""


class EquationPart(ReportPart[EquationRecord]):
    record_type = EquationRecord
    tables = ("equation", "equation_columns")

    @property
    def _equations(self) -> list[Equation]:
        """The record's one equation or its several, as a list."""
        return [self.record.equation] if self.record.equation else self.record.equations

    def findings(self) -> Iterator[Finding]:
        """What the equation is for, and how many terms it has."""
        if not (equations := self._equations):
            return
        first = equations[0]
        subject = f"the {short_text(quantity_words(first.quantity, first.label))}"
        if len(equations) > 1:
            subject = f"each of {len(equations):,} predictions"
        ratios = f", with {first.ratio}s" if any(term.ratio for term in first.terms) else ""
        yield Finding("Equation", f"{counted(len(first.terms), 'term')} for {subject}{ratios}")

    def methods(self) -> Iterator[str]:
        """The methods' sentence on how the equation was made and checked."""
        if equations := self._equations:
            calibrated = " and its calibration" if self.report.spec.get("calibrate") else ""
            yield (
                f"The final model, with its preprocessing{calibrated}, was written as "
                f"{'an equation' if len(equations) == 1 else 'equations'} in the columns' own units, which "
                "reproduced its predictions for all training rows."
            )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """How to use the equation, a plot of its ratios, its terms, and what it assumes of each column."""
        from declcv.analyses.equation.figures import ratio_plot

        if not (equations := self._equations):
            return
        first = equations[0]
        text = (
            "This gives the final model's predictions from the table's own values. Multiply each coefficient "
            "by its term, which is 1 or 0 for a condition, and call the total S."
        )
        against = ""
        if first.link == "softmax":
            text += f" S is 0 for {short_text(label_words(first.label))}, with which the others are compared."
            against = f" against {label_words(first.label)}"
            equations = equations[1:]
        if first.ratio:
            text += (
                f" The {first.ratio} is the factor for one unit more, or for a level against its reference, "
                "with the other columns held fixed."
            )
        text += " There are no intervals, since the usual ones don't hold after a penalty or a search."
        if len(equations) > _MOST_PAGE_EQUATIONS:
            text += f" These are the first {_MOST_PAGE_EQUATIONS} equations, and report.json has all."
        findings = [_terms_finding(equation) for equation in equations[:_MOST_PAGE_EQUATIONS]]
        findings += _column_findings(first)
        charts = list(ratio_plot(equations, against))
        yield PageSection("equation", "Equation", text, charts, findings, folds_tables=False)

    def equation(self, search: Search) -> pd.DataFrame:
        """Each equation's terms, after its intercept and any baseline survival."""
        rows: list[tuple[str, str, float, float | None]] = []
        for equation in self._equations:
            predicts = quantity_words(equation.quantity, equation.label)
            if equation.baseline_survival is not None:
                rows.append((predicts, "(baseline survival)", equation.baseline_survival, None))
            rows.append((predicts, INTERCEPT, equation.intercept, None))
            rows += [(predicts, term_words(t, _ALL_DIGITS), t.coefficient, t.ratio) for t in equation.terms]
        table = pd.DataFrame(rows, columns=["predicts", "term", "coefficient", "ratio"])
        return table.astype({"coefficient": float, "ratio": float})

    def equation_columns(self, search: Search) -> pd.DataFrame:
        """The imputed value, the reference level and the knots of each column that has any."""
        rows = _column_rows(self._equations[0], _ALL_DIGITS) if self._equations else []
        return pd.DataFrame(rows, columns=["column", "imputed", "reference", "knots"])


def _terms_finding(equation: Equation) -> Finding:
    """An equation's formula, with the table of its terms."""
    count = _CURVE_DIGITS if any(term.power > 1 for term in equation.terms) else 6
    formula = LINKS[equation.link].formula.format(baseline=digits(equation.baseline_survival or 0.0))
    text = f"{short_text(quantity_words(equation.quantity, equation.label))} = {formula}"
    if len(equation.terms) > _MOST_PAGE_TERMS:
        text += f". These are the first {_MOST_PAGE_TERMS} of {len(equation.terms):,} terms"
    rows = [(INTERCEPT, digits(equation.intercept, count), "")]
    for term in equation.terms[:_MOST_PAGE_TERMS]:
        ratio = "" if term.ratio is None else _ratio_text(term.ratio)
        rows.append((short_text(term_words(term, count)), digits(term.coefficient, count), ratio))
    width = 3 if equation.ratio else 2
    header = ("term", "coefficient", equation.ratio or "")
    return Finding(
        "Terms", text, listing=Listing(header[:width], "<>>"[:width], [row[:width] for row in rows])
    )


def _ratio_text(ratio: float) -> str:
    """A ratio to three digits, or to as many as show two of its distance from 1."""
    return number(ratio, min(ratio, 10 * abs(ratio - 1)) or 1)


def _column_findings(equation: Equation) -> list[Finding]:
    """The table of imputed values, reference levels and knots, without any of these that no column has."""
    rows = _column_rows(equation, 6)[:_MOST_PAGE_TERMS]
    if not rows:
        return []
    header = ("column", "if missing", "reference", "knots")
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    cells = [[row[i] if header[i] == "knots" else short_text(row[i]) for i in used] for row in rows]
    text = "Put the given value in place of a missing one. " if equation.imputed else ""
    if equation.references:
        text += (
            "A reference level adds nothing. The equation holds for the levels that the training table has."
        )
    return [
        Finding("Columns", text.strip(), listing=Listing([header[i] for i in used], "<" * len(used), cells))
    ]


def _column_rows(equation: Equation, count: int) -> list[tuple[str, str, str, str]]:
    """A column's name, imputed value, reference level and knots, as text with `count` digits."""
    rows = []
    for column in dict.fromkeys(term.column for term in equation.terms):
        imputed = digits(equation.imputed.get(column, ""), count)
        reference = str(equation.references.get(column, ""))
        knots = ", ".join(digits(knot, count) for knot in equation.knots.get(column, ()))
        if imputed or reference or knots:
            rows.append((column, imputed, reference, knots))
    return rows
