"""Each target's scores in the summary, the methods and the page."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from declcv.phrases import counted, joined, number, short_text
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, scale, with_interval
from declcv.targets.number import Number
from declcv.targets.several.number_metrics import IN_TARGET_UNITS
from declcv.targets.several.record import TargetScores, TargetsRecord

if TYPE_CHECKING:
    from declcv.report.page.section import PageSection
    from declcv.study.search import Search

_MOST_IN_SUMMARY = 30
_MOST_IN_BRIEF = 6
"""With more targets than this, their table is a detail, and the brief summary has their range."""


class TargetsPart(ReportPart[TargetsRecord]):
    """The scores of each of several targets."""

    record_type = TargetsRecord
    tables = ("targets",)

    @property
    def metric_names(self) -> list[str]:
        """The metrics that any target has a score on. The first is the one that the summary shows."""
        fullest_first = sorted(self.record.targets, key=lambda target: -len(target.metrics))
        return list(dict.fromkeys(name for target in fullest_first for name in target.metrics))

    @property
    def in_target_units(self) -> list[str]:
        """Those of the metrics whose errors are in each target's own unit."""
        with_units = {metric.name for metric in Number().named_metrics() if metric.scorer in IN_TARGET_UNITS}
        return [name for name in self.metric_names if name in with_units]

    def worst(self, most: int) -> list[TargetScores]:
        """The targets in the spec's order: all of them, or of more than `most` those that score worst."""

        def signed_score(target: TargetScores) -> float:
            score = target.metrics.get(self.metric_names[0])
            return float("inf") if score is None else score.signed(score.mean)

        targets = self.record.targets
        if len(targets) <= most or not self.metric_names:
            return targets[:most]
        kept = {target.name for target in sorted(targets, key=signed_score)[:most]}
        return [target for target in targets if target.name in kept]

    def findings(self) -> Iterator[Finding]:
        """A row for each target on the first metric, and any note on their units."""
        if not self.metric_names:
            return
        shown = self.worst(_MOST_IN_SUMMARY)
        text = ""
        if len(shown) < len(self.record.targets):
            text = f"the {len(shown)} worst of {len(self.record.targets):,}; report.html has them all"
        are_many = len(shown) > _MOST_IN_BRIEF
        if are_many:
            yield Finding("Targets", self._range_in_words())
        yield Finding("Targets", text, listing=self._listing(self.metric_names[0], shown), detail=are_many)
        if note := self._unit_note():
            yield Finding("Note", note)

    def methods(self) -> Iterator[str]:
        """How the overall scores relate to each target's."""
        targets = self.record.targets
        if not targets:
            return
        sentence = f"We also scored each of the {counted(len(targets), 'target')} by itself"
        if targets[0].positives is None:
            yield f"{sentence}. A named metric is the mean of their scores."
        elif "accuracy" in self.report.estimate.metrics:
            yield f"{sentence}. The overall accuracy counts a row as right only if all its labels are."
        else:
            yield f"{sentence}."

    def sections(self, search: "Search") -> Iterator["PageSection"]:
        """One section, with the targets' scores as figures and as a table for each metric."""
        from declcv.report.page.section import PageSection
        from declcv.targets.several.figures import score_plots

        if self.metric_names:
            tables = [
                Finding(
                    short_text(name), listing=self._listing(name, self.record.targets, test_interval=True)
                )
                for name in self.metric_names
            ]
            text = "Each target is scored by itself, on the predictions behind the overall score."
            yield PageSection("targets", "Each target", text, list(score_plots(self)), tables)

    def targets(self, search: "Search") -> pd.DataFrame:
        """A row for each of several targets and each metric: its score, interval and baseline."""
        rows = [
            (target.name, name, score.mean, *score.interval, target.baselines.get(name))
            for target in self.record.targets
            for name, score in target.metrics.items()
        ]
        return pd.DataFrame(rows, columns=["target", "metric", "score", "low", "high", "baseline"])

    def _range_in_words(self) -> str:
        """The lowest and the highest of the targets' scores on the first metric."""
        metric = self.metric_names[0]
        means = {t.name: t.metrics[metric].mean for t in self.record.targets if metric in t.metrics}
        like = max(map(abs, means.values()))
        ends = (min(means, key=means.__getitem__), max(means, key=means.__getitem__))
        low, high = (f"{number(means[name], like)} for {short_text(name)}" for name in ends)
        return f"{short_text(metric)} from {low} to {high}, of {len(self.record.targets):,}"

    def _listing(
        self, metric: str, targets: Sequence[TargetScores], *, test_interval: bool = False
    ) -> Listing:
        """A row for each target with its score on one metric, without the columns that none has."""
        header = ("", "positive", f"{short_text(metric)} (95% interval)", "baseline", "test")
        rows = [_cells(target, metric, test_interval) for target in targets]
        return Listing(header, "<><><", rows).without_empty_columns()

    def _unit_note(self) -> str:
        """The note on metrics that average errors in the targets' own units, if the spec has any."""
        names = self.in_target_units
        if not names:
            return ""
        errors = {
            target.name: abs(target.metrics[names[0]].mean)
            for target in self.record.targets
            if names[0] in target.metrics
        }
        largest = max(errors, key=errors.__getitem__)
        share = errors[largest] / (sum(errors.values()) or 1)
        verb = "averages" if len(names) == 1 else "average"
        return (
            f"{joined(names)} {verb} errors in each target's own units, and {short_text(largest)} makes up "
            f"{share:.0%} of {names[0]}. If the units differ, rely on r2 or on each target's score."
        )


def _cells(target: TargetScores, metric: str, test_interval: bool) -> tuple[str, ...]:
    """A target's name, positive rows, score, baseline and score on the test table, each empty if lacking."""
    positives = "" if target.positives is None else f"{target.positives:,}"
    on_test = ""
    if tested := target.test.get(metric):
        on_test = with_interval(tested) if test_interval else number(tested.mean, scale(tested))
    score = target.metrics.get(metric)
    if score is None:
        return short_text(target.name), positives, "undefined", "", on_test
    baseline = number(target.baselines[metric], scale(score)) if metric in target.baselines else ""
    pooled = ", pooled" if score.pooled else ""
    return short_text(target.name), positives, with_interval(score) + pooled, baseline, on_test
