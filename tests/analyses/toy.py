"""A whole analysis in one file: the share of the out-of-fold errors that exceed a limit."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from declcv.analyses.base import Analysis, Cost
from declcv.errors import Problem
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.statistics.records import Real, Record


class LargeErrorRecord(Record):
    large_errors: Real | None = None


class LargeErrorPart(ReportPart[LargeErrorRecord]):
    record_type = LargeErrorRecord
    tables = ("large_errors",)

    def findings(self):
        if self.record.large_errors is not None:
            yield Finding("Large", f"{self.record.large_errors:.0%} of the errors")

    def methods(self):
        if self.record.large_errors is not None:
            yield "We counted the large errors."

    def sections(self, search):
        from declcv.report.figures.chart import Chart

        if self.record.large_errors is not None:
            chart = Chart("large-errors", "Large errors", "share")
            chart.axes.axvline(self.record.large_errors)
            yield PageSection("large-errors", "Large errors", charts=[chart])

    def large_errors(self, search):
        return pd.DataFrame({"share": [self.record.large_errors]}).dropna()


class LargeErrors(Analysis[float, LargeErrorRecord]):
    name = "large_errors"
    option = Annotated[
        float | None, Field(default=None, description="The size from which an error is large.")
    ]
    part = LargeErrorPart

    def refusals(self, setup):
        if self.options > np.ptp(setup.data.y):
            yield Problem("no error can be that large", key=("analyses", self.name))

    def cost(self, experiment):
        return Cost(0, "a count of errors")

    def run(self, search):
        predictions = search.results.predictions
        errors = np.abs(predictions.truth - predictions.responses["predict"])
        return LargeErrorRecord(large_errors=np.mean(errors > self.options))
