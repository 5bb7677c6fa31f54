"""The learning curve's way from a search's results to its predictions."""

from dataclasses import replace

from declcv.core.predictions import Predictions
from declcv.search.scores import OutOfFold


class HeldOut:
    @staticmethod
    def of(results: OutOfFold, stratified: bool = False) -> Predictions:
        return replace(results.predictions, stratified=stratified)
