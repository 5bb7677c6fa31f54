"""What the first metric loses when one column is shuffled in the outer test rows."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from declcv.analyses.base import Analysis, Cost, switch, without_columns
from declcv.analyses.importance.coefficients import MOST_FOLDS, LinearFits, coefficients, is_linear
from declcv.analyses.importance.correlation import correlated
from declcv.analyses.importance.record import Importance, ImportanceRecord
from declcv.analyses.importance.report import ImportancePart
from declcv.analyses.importance.shuffles import feature_batches, shuffled_responses
from declcv.core.fit_warnings import quietly
from declcv.errors import Problem
from declcv.phrases import counted
from declcv.spec import limits
from declcv.spec.models.base import Count, Section
from declcv.statistics.comparisons import difference
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup


class ImportanceOptions(Section):
    """How the importance of the columns is measured."""

    repeats: Annotated[Count, Field(le=limits.IMPORTANCE_REPEATS)] = Field(
        default=5, description="How many times each column is shuffled in each test fold."
    )


class ImportanceAnalysis(Analysis[ImportanceOptions, ImportanceRecord]):
    name = "importance"
    option = Annotated[
        ImportanceOptions | None,
        switch({}, ImportanceOptions, f"{{repeats: 20}}, with up to {limits.IMPORTANCE_REPEATS:,} repeats"),
        Field(
            default=None,
            description="`true`: what the first metric loses when a column is shuffled in the test rows, "
            "and a linear winner's coefficients.",
        ),
    ]
    part = ImportancePart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """A problem if the features are not a table's columns, which could not be shuffled one by one."""
        return without_columns(setup, self.name, "shuffles")

    def cost(self, experiment: Experiment) -> Cost:
        """A fit of each fold for each batch of features, and more for a linear winner's coefficients."""
        repeats = self.options.repeats
        folds = len(experiment.folds.outer)
        fits = folds * len(feature_batches(experiment, repeats))
        if any(is_linear(candidate.recipe, experiment.table) for candidate in experiment.candidates):
            fits += 1
            if experiment.levels.inner:  # A fold may have chosen another candidate than the final winner.
                fits += min(folds, MOST_FOLDS)
        features = counted(len(experiment.features_used), "feature")
        return Cost(fits, f"{features}, {counted(repeats, 'shuffle')} each")

    def run(self, search: Search) -> ImportanceRecord:
        """Each feature's permutation importance, and a linear winner's coefficients. They share fits."""
        linear_fits: LinearFits = {}
        importance = self._importance(search, linear_fits)
        return ImportanceRecord(
            importance=importance, coefficients=coefficients(search, linear_fits, self.notes)
        )

    def _importance(self, search: Search, linear_fits: LinearFits) -> list[Importance]:
        """What the first metric loses when each feature is shuffled, the most important feature first.

        One that the pipeline drops has 0. The coefficients of any linear models that this fits are added to
        `linear_fits`, so that they need not be fitted again.
        """
        experiment = search.experiment
        metric = experiment.metrics[0]
        predictions = search.results.predictions
        intact = Spread.of(metric, predictions)
        losses = dict.fromkeys(experiment.data.kinds, 0.0)
        intervals = dict.fromkeys(experiment.data.kinds, (0.0, 0.0))
        try:
            for name, shuffles in shuffled_responses(search, self.options.repeats, linear_fits):
                with quietly():
                    spreads = [Spread.of(metric, predictions.with_responses(by_fold)) for by_fold in shuffles]
                    shuffled = Spread.mean(spreads)
                    if metric.higher_is_better:
                        loss = difference(intact, shuffled)
                    else:
                        loss = difference(shuffled, intact)
                losses[name] = loss.value
                intervals[name] = loss.interval
        except ValueError as error:
            self.notes.append(f"There is no importance, since scoring shuffled rows failed: {error}")
            return []
        ranked = sorted(losses, key=lambda name: -losses[name])
        used = set(experiment.features_used)
        partners = correlated(experiment.data, [name for name in ranked if name in used])
        return [
            Importance(
                feature=name,
                mean=losses[name],
                interval=intervals[name],
                correlated_with=partners.get(name, []),
            )
            for name in ranked
        ]
