"""The final model of a search, fitted in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sklearn
from threadpoolctl import ThreadpoolController

from declcv.engine.reference import fit_pipeline
from declcv.engine.setting import fitting
from declcv.study.search import Search


@contextmanager
def final_model(search: Search) -> Iterator[Any]:
    """The post-processed winner as a `Pipeline` fitted on all rows. The block has the spec's `threads`."""
    experiment = search.experiment

    def fit(candidate: int) -> Any:
        recipe = experiment.candidates[candidate].recipe
        return fit_pipeline(recipe, experiment.table, experiment.table.order)

    with (
        experiment.origin.resolver.importable(),
        fitting(experiment.spec.threads, sklearn.get_config(), ThreadpoolController()),
    ):
        yield search.winner.pipeline(fit)
