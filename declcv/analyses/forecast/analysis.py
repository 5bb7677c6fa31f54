"""Scoring a forecast and its baseline in each series and in each period."""

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.forecast.comparison import compare_with_baseline
from declcv.analyses.forecast.record import ForecastRecord, ForecastScores
from declcv.analyses.forecast.report import ForecastPart
from declcv.data import Dataset
from declcv.spec.models.data import Forecast
from declcv.spec.models.root import SpecFile
from declcv.study.experiment import Experiment
from declcv.study.search import Search


class ForecastAnalysis(Analysis[Forecast, ForecastRecord]):
    """`data.forecast` asks for it, as any lag does."""

    name = "forecast"
    part = ForecastPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> Forecast | None:
        """The forecast's horizon and season, or `None` if the study is no forecast."""
        return data.forecast

    def cost(self, experiment: Experiment) -> Cost | None:
        """Nothing to list, since this only scores predictions that the search has made."""
        return None

    def run(self, search: Search) -> ForecastRecord:
        """Score parts of the out-of-fold predictions. No fit is made."""
        scores = ForecastScores(horizon=self.options.horizon, season=self.options.season)
        if comparison := compare_with_baseline(search):
            parts = {
                "metric": comparison.metric.name,
                "series": list(comparison.by_series().values()),
                "periods": list(comparison.by_period().values()),
            }
            scores = scores.model_copy(update=parts)
        return ForecastRecord(forecast=scores)
