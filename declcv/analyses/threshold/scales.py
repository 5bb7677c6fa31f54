"""Whether a threshold cuts a probability or a score. The folds may have chosen models of both kinds."""

from declcv.core.responses import DECISION, PROBA, Responses
from declcv.search.scores import LevelScores
from declcv.study.search import Search


def scale_of(responses: Responses) -> str:
    """What a threshold on these responses cuts: a `probability` if there is one, or else a `score`."""
    return "probability" if PROBA in responses else "score"


def final_scale(search: Search) -> str:
    """Whether the final winner's threshold cuts a `probability` or a `score`.

    A fold that chose the same candidates shows it. If none did, the unfitted model's methods do.
    """
    for fold_winner, responses in zip(search.fold_winners, search.results.by_fold, strict=True):
        if fold_winner.members.keys() == search.winner.members.keys():
            return scale_of(responses)
    winner = search.experiment.candidates[search.winner.candidate].recipe.chain[-1].build()
    # A stack shows the methods of its default last estimator only once it is fitted.
    gives_probabilities = hasattr(winner, PROBA) or not hasattr(winner, DECISION)
    return "probability" if gives_probabilities else "score"


def results_on_final_scale(search: Search) -> LevelScores | None:
    """Out-of-fold predictions that the winner's threshold applies to: the estimate's, or else its model's."""
    scale = final_scale(search)
    winning_model = search.experiment.candidates[search.winner.candidate].model
    for results in (search.results, search.models.get(winning_model)):
        if results and all(scale_of(responses) == scale for responses in results.by_fold):
            return results
    return None
