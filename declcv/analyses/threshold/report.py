"""The threshold and the net benefit in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.threshold.net_benefit import decision_curve, trade_off
from declcv.analyses.threshold.record import AppliedThreshold, NetBenefit, ThresholdRecord
from declcv.analyses.threshold.scales import results_on_final_scale
from declcv.analyses.wording import rate_name, scores_in_words, with_rates
from declcv.core.responses import PROBA
from declcv.core.threshold import EVERY_ROW, NO_ROW, SCORES
from declcv.phrases import number, short_text, span
from declcv.report.model import Report
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.statistics.records import Estimated
from declcv.study.search import Search
from declcv.targets.classes.metrics import SYNONYMS

_THRESHOLD = (
    "A threshold turns a score or a probability into a yes or a no: a lower one finds more of the positive "
    "rows, and raises more false alarms."
)
_NET_BENEFIT = (
    "Net benefit counts the true positives and takes off the false ones, each weighted by the "
    "threshold's odds: at a threshold of 0.2, four false positives cancel a true one."
)
_ENDS = {NO_ROW: "no row", EVERY_ROW: "every row"}
"""The rows that the thresholds beyond all scores call positive."""


class ThresholdPart(ReportPart[ThresholdRecord]):
    """The threshold in the report, and the decision curve, which any two classes' probabilities get."""

    record_type = ThresholdRecord
    in_procedure = True
    tables = ("thresholds", "net_benefit")

    def findings(self) -> Iterator[Finding]:
        """The threshold, its net benefit and any warnings on its tuning."""
        if not (threshold := self.record.threshold):
            return
        positive = short_text(self.report.data.positive)
        text = f"predicts {positive} from a {threshold.scale} of {threshold.value:.3g} up"
        if threshold.value in _ENDS:
            text = f"predicts {positive} for {_ENDS[threshold.value]}"
        yield Finding("Threshold", f"{text}, as tuned" if goal_in_words(self.report) else text)
        if goal := goal_in_words(self.report):
            yield Finding("Threshold", f"tuned for {goal}{_fold_range(threshold)}", detail=True)
        if threshold.net_benefit:
            yield Finding("Threshold", _benefit_in_words(threshold.net_benefit), detail=True)
        for note in threshold.notes:
            yield Finding("Threshold", note, "warn")

    def estimates(self) -> dict[str, Estimated]:
        """The sensitivity, specificity and predictive values at the threshold, for the summary's table."""
        return with_rates(self.report, {}, self.record.threshold.rates if self.record.threshold else {})

    def methods(self) -> Iterator[str]:
        """How the threshold was set, and the rates that it reached."""
        if not (threshold := self.record.threshold):
            return
        rule = f"A row was classified as {self.report.data.positive} from a predicted {threshold.scale}"
        if goal := goal_in_words(self.report):
            value = threshold_in_words(threshold.value, digits=4)
            yield (
                f"{rule} that was tuned for {goal}, on the out-of-fold predictions of {threshold.inner} "
                f"within each training set; for the final model, this threshold was {value}."
            )
        else:
            yield f"{rule} of {threshold.value:.12g} up, a threshold that was not tuned."
        # A rate that is also a metric has its estimate, so that one name never has two values.
        if rates := {n: self.report.estimate.metrics.get(n, rate) for n, rate in self.estimates().items()}:
            yield f"On rows that took no part in setting it, the threshold reached {scores_in_words(rates)}."
        if threshold.net_benefit:
            yield "Net benefit was computed on the out-of-fold probabilities (Vickers and Elkin, 2006)."

    def label_note(self) -> str:
        """At which threshold the labels were predicted, if the spec has one."""
        if not (threshold := self.record.threshold):
            return ""
        if threshold.fold_scales:
            return "At each fold's tuned threshold"
        low = min(threshold.folds)
        high = max(threshold.folds)
        scale = f"{threshold.scale} of {self.report.data.positive}"
        if low != high:
            return f"At each fold's tuned threshold, {_range_in_words(low, high)} on the {scale}"
        if low in _ENDS:
            return f"With {_ENDS[low]} called positive"
        return f"At a threshold of {low:.3g} on the {scale}"

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The trade-off of the rates, and the decision curves."""
        from declcv.analyses.threshold.figures import model_curves, net_benefit_plot, trade_off_plot

        curves = model_curves(search)
        charts = [*trade_off_plot(self.report, search), *net_benefit_plot(self.report, curves)]
        if charts:
            title = "Threshold" if self.record.threshold else "Net benefit"
            text = f"{_THRESHOLD} {_NET_BENEFIT}" if curves else _THRESHOLD
            yield PageSection("decisions", title, text, charts, list(self.findings()))

    def thresholds(self, search: Search) -> pd.DataFrame:
        """For two classes: the rates with every distinct out-of-fold score as the threshold."""
        columns = ["threshold", "sensitivity", "specificity", "precision"]
        results = results_on_final_scale(search)
        curve = trade_off(results, search.experiment, SCORES) if results else None
        if not curve:
            return pd.DataFrame(columns=columns, dtype=float)
        falling = [curve.thresholds, curve.sensitivity, curve.specificity, curve.precision]
        return pd.DataFrame({name: values[::-1] for name, values in zip(columns, falling, strict=True)})

    def net_benefit(self, search: Search) -> pd.DataFrame:
        """For two classes: the decision curve of the out-of-fold probabilities."""
        if curve := trade_off(search.results, search.experiment, (PROBA,)):
            return decision_curve(curve)
        return pd.DataFrame(columns=["threshold", "net_benefit", "all_positive"])


def goal_in_words(report: Report) -> str | None:
    """What the threshold was tuned for, or `None` if it wasn't tuned."""
    goal = report.spec.get("threshold")
    if not isinstance(goal, dict):
        return None
    ((name, value),) = goal.items()
    if isinstance(value, str):
        return f"the {'highest' if name == 'maximize' else 'lowest'} {_one_name(report, value)}"
    return f"a {_one_name(report, name)} of at least {value:g}"


def _one_name(report: Report, metric: str) -> str:
    """The name under which the report has a metric that has two."""
    return rate_name(report, SYNONYMS.get(metric, metric))


def threshold_in_words(value: float, digits: int = 3) -> str:
    """A threshold's number, or words for one that lies beyond all scores."""
    if value in _ENDS:
        return "above all scores" if value == NO_ROW else "below all scores"
    return f"{value:.{digits}g}"


def _range_in_words(low: float, high: float) -> str:
    return f"{threshold_in_words(low)} to {threshold_in_words(high)}"


def _fold_range(threshold: AppliedThreshold) -> str:
    """A clause on the range of the folds' thresholds, or nothing if they are all the same."""
    values = threshold.folds_on_scale
    if len(set(values)) < 2:
        return ""
    folds = "folds"
    if threshold.fold_scales:
        folds = f"{len(values)} folds that chose a model with a {threshold.scale}"
    return f"; {_range_in_words(min(values), max(values))} in the {folds}"


def _benefit_in_words(benefit: NetBenefit) -> str:
    """The net benefit at the threshold, beside that of calling every row or none positive."""
    like = max(abs(benefit.mean), abs(benefit.all_positive), 1e-3)
    useful = "at no threshold"
    if benefit.useful:
        useful = f"at thresholds from {benefit.useful[0]:g} to {benefit.useful[1]:g}"
    return (
        f"net benefit {number(benefit.mean, like)} ({span(benefit.interval, like)}), against "
        f"{number(benefit.all_positive, like)} for calling every row positive and 0 for none; the model "
        f"beats both {useful}"
    )
