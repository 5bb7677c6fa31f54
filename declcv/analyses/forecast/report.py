"""A forecast in the report's text, page and tables."""

from collections.abc import Iterator, Sequence

import pandas as pd

from declcv.analyses.forecast.comparison import compare_with_baseline
from declcv.analyses.forecast.record import ForecastRecord, ForecastScores, PartScore
from declcv.analyses.tables import record_table
from declcv.analyses.wording import MOST_TABLE_ROWS
from declcv.phrases import counted, number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing
from declcv.study.search import Search


class ForecastPart(ReportPart[ForecastRecord]):
    record_type = ForecastRecord
    in_procedure = True
    tables = ("by_series", "by_period")

    def findings(self) -> Iterator[Finding]:
        """The horizon, and in how many series and periods the baseline is beaten."""
        if not (forecast := self.record.forecast):
            return
        text = f"{counted(forecast.horizon, 'step')} ahead"
        shares = [
            f"{sum(self._gain(forecast, part) > 0 for part in parts):,} of {len(parts):,} {noun}"
            for parts, noun in ((forecast.series, "series"), (forecast.periods, "periods"))
            if len(parts) > 1
        ]
        if shares:
            text += f"; {short_text(forecast.metric)} beats the baseline's in {' and '.join(shares)}"
        yield Finding("Forecast", text)

    def methods(self) -> Iterator[str]:
        """The methods' sentence on the forecast's horizon and season."""
        if not (forecast := self.record.forecast):
            return
        data = self.report.spec["data"]
        season = f", with a season of {forecast.season} steps" if forecast.season else ""
        yield (
            f"The forecast horizon was {counted(forecast.horizon, 'step')} of {data['time']}{season}: no lag "
            "of the target, and no training row of a split, was more recent than that."
        )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The scores over time and by series, and a few series."""
        from declcv.analyses.forecast.figures import forecast_plots

        forecast = self.record.forecast
        comparison = compare_with_baseline(search) if forecast else None
        if not forecast or not comparison:
            return
        baseline = self.report.baseline.strategies[comparison.metric.name]
        text = f"Each prediction is {counted(forecast.horizon, 'step')} ahead. The baseline is {baseline}."
        charts = list(forecast_plots(self.report, comparison, lambda part: self._gain(forecast, part)))
        yield PageSection("forecast", "Forecast", text, charts, list(self._series_listing(forecast)))

    def by_series(self, search: Search) -> pd.DataFrame:
        """A row per series, with its score and the baseline's."""
        return _table(self.record.forecast.series if self.record.forecast else [], "series")

    def by_period(self, search: Search) -> pd.DataFrame:
        """A row per period, with its score and the baseline's."""
        return _table(self.record.forecast.periods if self.record.forecast else [], "period")

    def _gain(self, forecast: ForecastScores, part: PartScore) -> float:
        """How much better a part's score is than its baseline's, relative to both, from -1 to 1."""
        estimate = self.report.estimate.metrics[forecast.metric or ""]
        size = abs(part.score) + abs(part.baseline)
        return estimate.signed(part.score - part.baseline) / (size or 1)

    def _series_listing(self, forecast: ForecastScores) -> Iterator[Finding]:
        """The series that do worst against their baseline, worst first."""
        if len(forecast.series) < 2:
            return
        worst = sorted(forecast.series, key=lambda part: self._gain(forecast, part))[:MOST_TABLE_ROWS]
        rows = [
            (short_text(part.name), f"{part.rows:,}", number(part.score), number(part.baseline))
            for part in worst
        ]
        header = ("series", "rows", short_text(forecast.metric), "baseline")
        text = "Worst against the baseline first"
        if len(worst) < len(forecast.series):
            text = f"The {len(worst)} of {len(forecast.series):,} that do worst against the baseline"
        yield Finding("By series", text, listing=Listing(header, "<>>>", rows))


def _table(parts: Sequence[PartScore], name: str) -> pd.DataFrame:
    """The scores of series or periods as a DataFrame, whose first column is called `name`."""
    return record_table(PartScore, parts).rename(columns={"name": name})
