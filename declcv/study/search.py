"""The search that an experiment asks for."""

from dataclasses import dataclass

from declcv.engine.evaluator import Evaluator
from declcv.search.ledger import Ledger
from declcv.search.nesting import SearchResult, select
from declcv.study.experiment import Experiment


@dataclass(frozen=True, eq=False)
class Search(SearchResult):
    """What the search of an experiment found."""

    experiment: Experiment


def run_search(experiment: Experiment, evaluator: Evaluator) -> Search:
    ledger = Ledger(evaluator, experiment.table, experiment.candidates, experiment.metrics[0])
    found = select(ledger, experiment.levels, experiment.spec.search.prefer)
    return Search(**vars(found), experiment=experiment)
