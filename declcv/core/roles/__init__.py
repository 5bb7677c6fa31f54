"""The one place that hands `positive`, `groups`, `time` and `weights` on to steps, at any depth.

`Handover` rewrites a recipe for the roles that the data has, or says why one can't arrive. Each fit is then
`training.fit(recipe.build(training), X)`, where `training` holds the roles of its own rows.
"""

from declcv.core.roles.declared import Roles
from declcv.core.roles.handover import Handover
from declcv.core.roles.training import TrainingRoles

__all__ = ["Handover", "Roles", "TrainingRoles"]
