"""The models of a whole spec and a whole report: the core ones, with the keys of every analysis and kind.

The packages below this module know only the core models. An analysis reads its own keys through
`Analysis.options_in` and `ReportPart.record_in`, which give them their types.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import create_model

from declcv.analyses import ANALYSES
from declcv.analyses.run import NotesPart, analysis_refusals
from declcv.checks.gates import gate_refusals
from declcv.errors import Problem
from declcv.report import model as core_report
from declcv.report.part import ReportPart
from declcv.spec.models import analyses as core_analyses
from declcv.spec.models import root as core_spec
from declcv.study.setup import Setup, SpecFormat
from declcv.targets import KINDS

_TARGET_PARTS = dict.fromkeys(filter(None, (kind.report_part() for kind in KINDS.kinds)))
_PARTS: list[type[ReportPart[Any]]] = [*_TARGET_PARTS, *(analysis.part for analysis in ANALYSES), NotesPart]


def _extended(core: Any, fields: dict[str, Any]) -> Any:
    """A subclass of a model, with its name and docstring, and with more fields or narrower ones."""
    return create_model(core.__name__, __base__=core, __doc__=core.__doc__, __module__=__name__, **fields)


def _option_fields() -> dict[str, Any]:
    """The pydantic field that each analysis adds under the spec's `analyses`, by its key."""
    return {analysis.name: analysis.option for analysis in ANALYSES if analysis.option is not None}


def _record_fields() -> dict[str, Any]:
    """The pydantic fields that the analyses and the kinds of target add to the report, by key."""
    return {
        name: (field.annotation, field)
        for part in _PARTS
        for name, field in part.record_type.model_fields.items()
    }


def _refusals(setup: Setup) -> Iterator[Problem]:
    """The problems of a spec's gates and analyses, which `study` lists but can't import itself."""
    yield from gate_refusals(setup)
    yield from analysis_refusals(setup)


# A type checker can't follow `create_model`, so it sees the core models.
if TYPE_CHECKING:
    from declcv.report.model import Report as Report
    from declcv.spec.models.analyses import Analyses as Analyses
    from declcv.spec.models.root import SpecFile as SpecFile
else:
    Analyses = _extended(core_analyses.Analyses, _option_fields())
    SpecFile = _extended(
        core_spec.SpecFile, {"analyses": (Analyses | None, core_spec.SpecFile.model_fields["analyses"])}
    )
    Report = _extended(core_report.Report, _record_fields())
Report.part_types = _PARTS
core_report.Report.target_kinds = KINDS

SPEC_FORMAT = SpecFormat(SpecFile, KINDS, _refusals)
