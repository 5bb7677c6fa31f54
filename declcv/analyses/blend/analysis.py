"""Comparing the blend with the best single candidate."""

from declcv.analyses.base import Analysis
from declcv.analyses.blend.record import BlendRecord, BlendSummary
from declcv.analyses.blend.report import BlendPart
from declcv.core.fit_warnings import quietly
from declcv.data import Dataset
from declcv.postprocess.blend.postprocessor import Blend
from declcv.report.model import BLEND, Member
from declcv.spec.models.root import SpecFile
from declcv.statistics.comparisons import compare_models
from declcv.statistics.estimates import Estimates, is_stratified
from declcv.study.experiment import Experiment
from declcv.study.search import Search

_SINGLE = "best single candidate"


class BlendAnalysis(Analysis[object, BlendRecord]):
    """The spec's `select: blend` asks for it. The search has made and tested the blends by then."""

    name = "blend"
    part = BlendPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> object:
        """The spec's `search` section if it selects a blend, or `None`, which leaves this analysis out."""
        return spec.search if spec.search.select == "blend" else None

    def cost(self, experiment: Experiment) -> None:
        """Nothing to list, since the search has made all the fits that this reads."""
        return None

    @quietly()
    def run(self, search: Search) -> BlendRecord:
        """Each fold's members, and the blend's estimate against that of the best single candidate.

        The two are compared only in a nested search, where each fold chose both without its test rows.
        """
        experiment = search.experiment
        metric = search.metric
        blend = next(step for step in experiment.postprocessors if isinstance(step, Blend))
        is_nested = search.kind == "nested"
        single = None
        comparison = None
        if search.single:
            of_single = Estimates(search.single, [metric], is_stratified(experiment))
            single = of_single.records[metric.name]
            if is_nested:
                of_blend = Estimates(search.results, [metric], is_stratified(experiment))
                spreads = {BLEND: of_blend.spreads[metric], _SINGLE: of_single.spreads[metric]}
                (comparison,) = compare_models(spreads)
        summary = BlendSummary(
            criterion=blend.criteria[0].name,
            folds=[Member.listed(winner.members) for winner in search.fold_winners] if is_nested else [],
            single=single,
            comparison=comparison,
            left_out=list(blend.left_out),
        )
        return BlendRecord(blend=summary)
