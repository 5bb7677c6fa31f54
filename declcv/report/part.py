"""`ReportPart`: what an analysis, a post-processor or a kind of target adds to each form of a report."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar, cast

from declcv.report.text.finding import Finding
from declcv.statistics.records import Estimated, Record

if TYPE_CHECKING:
    from declcv.report.model import Report
    from declcv.report.page.section import PageSection
    from declcv.study.search import Search

RecordT = TypeVar("RecordT", bound=Record)


class ReportPart(Generic[RecordT]):
    """One subject of one report. A subclass overrides the methods for the forms that it appears in.

    Every report has every part, so each method must give nothing if the part's record is empty.
    """

    record_type: type[RecordT]
    """A model whose fields become top-level keys of `report.json`. Each needs a default."""
    in_procedure: ClassVar[bool] = False
    """Whether it describes a step that the estimate includes, as a threshold is. Such parts come first."""
    tables: ClassVar[tuple[str, ...]] = ()
    """The names of its methods that take the `Search` and return a DataFrame. `Result` has each by name."""

    def __init__(self, report: "Report") -> None:
        self.report = report
        self.record = self.record_in(report)

    @classmethod
    def record_in(cls, report: "Report") -> RecordT:
        """This part's fields of a report."""
        fields = {name: getattr(report, name) for name in cls.record_type.model_fields}
        return cast(RecordT, cls.record_type.model_construct(**fields))

    def findings(self) -> Iterable[Finding]:
        """Its points in the summary: one of about 65 characters, any warnings, and the rest as `detail`."""
        return ()

    def estimates(self) -> Mapping[str, Estimated]:
        """The rows that it adds to the summary's table of metrics, by the metric's name."""
        return {}

    def test_scores(self) -> Mapping[str, Estimated]:
        """Its scores for the test column of that table."""
        return {}

    def methods(self) -> Iterable[str]:
        """Its sentences in the methods paragraph."""
        return ()

    def label_note(self) -> str:
        """How it changes the predicted labels, as a note for the figures that count them."""
        return ""

    def sections(self, search: "Search") -> Iterable["PageSection"]:
        """Its sections of the page, with their figures.

        Import the figures' module within this method, since only a run that draws may wait for matplotlib.
        """
        return ()
