"""The final model as an equation, if it is a linear one."""

import logging
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from declcv.analyses.base import Analysis, Cost, without_columns
from declcv.analyses.equation.obstacles import obstacle
from declcv.analyses.equation.record import Equation, EquationRecord, NoEquation
from declcv.analyses.equation.report import EquationPart
from declcv.core.fit_warnings import one_line, quietly
from declcv.errors import Problem
from declcv.spec.models.base import Flag
from declcv.study.experiment import Experiment
from declcv.study.refit import final_model
from declcv.study.search import Search
from declcv.study.setup import Setup
from declcv.study.suitability import features_used


class EquationAnalysis(Analysis[bool, EquationRecord]):
    name = "equation"
    option = Annotated[
        Flag,
        Field(
            default=False,
            description="`true`: a linear winner as an equation in the table's own units, with odds or "
            "hazard ratios.",
        ),
    ]
    part = EquationPart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """A problem if it is clear before any fit that no winner could be written as an equation."""
        key = ("analyses", self.name)
        if problems := list(without_columns(setup, self.name, "is written in")):
            yield from problems
        elif setup.spec.calibrate == "isotonic":
            message = "there can be no equation, since isotonic calibration has no formula"
            yield Problem(message, "write calibrate: sigmoid, or remove it", key, on_key=True)
        elif all(obstacle(candidate, setup.data) for candidate in setup.candidates):
            message = f"there can be no equation, since {obstacle(setup.candidates[0], setup.data)}"
            hint = "change the pipeline, or remove it; analyses.dependence shows what any model does"
            yield Problem(message, hint, key, on_key=True)

    def cost(self, experiment: Experiment) -> Cost:
        """The one fit of the winner on all rows, from which the equation is read."""
        return Cost(1, "a linear winner on all rows")

    @quietly()
    def run(self, search: Search) -> EquationRecord:
        """The final model's equations, or a note on why it has none."""
        try:
            equations = _final_equations(search)
        except NoEquation as reason:
            self.notes.append(f"There is no equation, since {reason}.")
            return EquationRecord()
        except Exception as error:  # The user's steps may raise anything.
            logging.getLogger(__name__).debug("the equation could not be derived", exc_info=True)
            self.notes.append(f"There is no equation, since trying out the winner failed: {one_line(error)}")
            return EquationRecord()
        if len(equations) == 1:
            return EquationRecord(equation=equations[0])
        return EquationRecord(equations=equations)


def _final_equations(search: Search) -> list[Equation]:
    """Fit the winner on all rows, and write it as equations. Raises `NoEquation`."""
    from declcv.analyses.equation.derivation import equations_of

    if search.winner.is_blend:
        raise NoEquation("the winner is a blend of several models")
    data = search.experiment.data
    candidate = search.experiment.candidates[search.winner.candidate]
    if reason := obstacle(candidate, data):
        raise NoEquation(reason)
    with final_model(search) as pipeline:
        return equations_of(pipeline, data, features_used([candidate], data))
