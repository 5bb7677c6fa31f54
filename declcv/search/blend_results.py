"""A blend's results on the level that chose it, read from its members' without any fit."""

from declcv.search.levels import Level
from declcv.search.outcomes import with_responses
from declcv.search.postprocessor import fixed_threshold_of
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores
from declcv.search.winner import Winner


def blend_results(scoreboard: Scoreboard, level: Level, members: dict[int, float]) -> LevelScores:
    """A blend's results on a level, made from its members' predictions without any fit.

    `members` has each candidate's weight, and each must have been fitted on the level with all its responses.
    Only the selecting metric is scored anew: the other scores are still the first member's.
    """
    blend = Winner(members, blending=scoreboard.table.target.blending)
    if threshold := fixed_threshold_of(scoreboard.postprocessors):
        blend = blend.adjusted(threshold)
    by_member = [scoreboard.raw_results(level, member) for member in members]
    by_fold = map(blend.respond, zip(*(results.by_fold for results in by_member), strict=True))
    return scoreboard.rescored(with_responses(by_member[0], by_fold, [scoreboard.metric]))
