"""The blend in the summary, the methods and the page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from declcv.analyses.blend.record import BlendRecord, BlendSummary
from declcv.phrases import extent, joined, number, span
from declcv.postprocess.blend.greedy import STEPS
from declcv.postprocess.blend.postprocessor import SHORTLIST
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, p_in_words, scale, with_interval
from declcv.report.text.search import member_listing
from declcv.statistics.records import Comparison
from declcv.study.search import Search

if TYPE_CHECKING:
    from declcv.report.page.section import PageSection


class BlendPart(ReportPart[BlendRecord]):
    """How the members were chosen, and whether blending them pays."""

    record_type = BlendRecord
    in_procedure = True

    def findings(self) -> Iterator[Finding]:
        """The comparison with the best single candidate. The members are under "Winner"."""
        blend = self.record.blend
        if blend is None:
            return
        if blend.single:
            single = number(blend.single.mean, self._score_size)
            if blend.comparison:
                verdict = self._verdict(blend.comparison)
                yield Finding("Blend", f"{verdict} the best single candidate's {single}")
                yield Finding("Blend", self._difference_in_words(blend.comparison), detail=True)
            else:
                words = f"the best single candidate has {single}; only nested: true compares the two fairly"
                yield Finding("Blend", words)
        if blend.left_out:
            yield Finding("Note", self._left_out_in_words(blend), detail=True)

    def methods(self) -> Iterator[str]:
        """The rule of selection, and the comparison with the best single candidate."""
        blend = self.record.blend
        if blend is None:
            return
        yield (
            f"The blend was a weighted mean of its members' {self._averaged}. Starting from the best "
            f"candidate, greedy selection with replacement (Caruana et al., 2004) drew up to {STEPS} times "
            f"from a shortlist of up to {max(SHORTLIST, len(self.report.models))}, by the {blend.criterion} "
            "of their out-of-fold predictions."
        )
        if blend.left_out:
            yield self._left_out_in_words(blend)
        if blend.single and blend.comparison:
            yield (
                f"Selecting the best single candidate in the same way gave a {self.report.metric} of "
                f"{with_interval(blend.single)}. By a {blend.comparison.method}, the blend was "
                f"{self._verdict(blend.comparison)} that: {self._difference_in_words(blend.comparison)}."
            )

    def sections(self, search: Search) -> Iterator["PageSection"]:
        """All the members, and how their weights vary between the folds."""
        from declcv.analyses.blend.figures import weights_plot
        from declcv.report.page.section import PageSection

        blend = self.record.blend
        if blend is None:
            return
        text = f"The final model is the weighted mean of these candidates' {self._averaged}."
        if len(blend.folds) > 1:
            sizes = extent([len(members) for members in blend.folds])
            text += f" Each outer fold made a blend of its own, of {sizes}, without its test rows."
        members = Finding("Members", listing=member_listing(self.report, STEPS))
        charts = list(weights_plot(self.report, blend))
        yield PageSection("blend", "Blend", text, charts, [members, *self.findings()])

    @property
    def _score_size(self) -> float:
        """The size of the first metric's estimate, which settles how many decimals its scores get."""
        return scale(self.report.estimate.metrics[self.report.metric])

    @property
    def _averaged(self) -> str:
        """What is averaged, such as "probabilities"."""
        blending = self.report.target.blending
        assert blending is not None
        return blending.source_name

    def _left_out_in_words(self, blend: BlendSummary) -> str:
        """A sentence on the models that could join no blend, for lack of the response that is averaged."""
        return f"Without {self._averaged}, {joined(blend.left_out)} could win alone but join no blend."

    def _verdict(self, comparison: Comparison) -> str:
        """How the blend compares with the best single candidate, such as "better than"."""
        if not comparison.distinct:
            return "not clearly different from"
        gain = self.report.estimate.metrics[self.report.metric].signed(comparison.difference)
        return "better than" if gain > 0 else "worse than"

    def _difference_in_words(self, comparison: Comparison) -> str:
        """The blend's score less the best single candidate's, with its interval and p-value."""
        p = p_in_words(comparison.p_value)
        difference = number(comparison.difference, self._score_size)
        return f"a difference of {difference} ({span(comparison.interval, self._score_size)}; {p})"
