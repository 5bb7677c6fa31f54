"""The `cv` of a step that splits its training rows, such as `LassoCV`: seeded, and true to the roles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from declcv.core.recipe import LIBRARIES, Deferred, Recipe, build, defaults_of, package_of
from declcv.core.roles.declared import STACKING, Roles
from declcv.core.roles.time_order import LatestTimes, feasible_sizes, forward_splits
from declcv.core.roles.training import TrainingRoles
from declcv.core.scorers import POSITIVE_SCORERS

Refuse = Callable[[Recipe, str, str], None]
"""Notes that a step is refused, with a message and a hint."""

# For these, no `cv` doesn't mean five folds but another algorithm.
_NO_DEFAULT_FOLDS = {"sklearn.ClassifierChain", "sklearn.RegressorChain"}
_LEAVE_ONE_OUT = {"sklearn.RidgeCV", "sklearn.RidgeClassifierCV"}
_GROUP_SPLITTERS = (
    sk.GroupKFold,
    sk.StratifiedGroupKFold,
    sk.GroupShuffleSplit,
    sk.LeaveOneGroupOut,
    sk.LeavePGroupsOut,
)


@dataclass(frozen=True)
class StepFolds(Deferred):
    """A splitter that is run on the training rows' groups or times, since the step itself knows neither."""

    splitter: Any
    fallback: Any
    """The step's `cv` when it is built without groups or times."""
    adapts: bool = False
    """Whether to make fewer folds where the groups or times are too few."""

    def build(self, training: TrainingRoles | None) -> Any:
        """The step's `cv` for a fit on these rows: a list of training and test positions, or the fallback."""
        if training is None or (training.time is None and training.groups is None):
            return build(self.fallback)
        splitter = self.splitter
        has_one_time = training.time is not None and np.ptp(training.time) == 0
        if self.adapts and splitter.cls is sk.KFold and has_one_time:
            return build(self.fallback)  # One time can't be cut into blocks, and none of its rows is later.
        if self.adapts:
            splitter = splitter.with_args(**_feasible_arguments(splitter, training))
        if training.time is not None:
            return list(forward_splits(training.time, build(splitter)))
        splits = build(splitter).split(training.y, training.y, training.groups)
        return [(train, test) for train, test in splits if len(test)]


def _feasible_arguments(splitter: Recipe, training: TrainingRoles) -> dict[str, Any]:
    """The splitter's number and size of folds, reduced to what the rows' times or groups allow."""
    if training.time is not None:
        return feasible_sizes(training.time, splitter["n_splits"], splitter.args.get("gap", 0))
    groups = len(np.unique(np.asarray(training.groups)))
    return {"n_splits": max(2, min(splitter["n_splits"], groups))}


def cv_for(step: Recipe, roles: Roles, refuse: Refuse) -> Any:
    """What a step that has a `cv` argument must get for it, or `None` to leave it as it is."""
    cv = step.args.get("cv")
    if cv is None:
        cv = defaults_of(step.cls)["cv"]
    if not _makes_folds(step, cv):
        return None
    seeded = _seeded_default(step, cv, roles)
    if roles.splitting is None:
        return seeded
    name = step.cls.__name__
    if roles.resampled_by:
        message = (
            f"{name} splits its rows, and {roles.splitting} can't follow them through {roles.resampled_by}"
        )
        refuse(step, message, f"move {name} out of its reach, or use a step that has no cv")
        return None
    if step.label == "imblearn.InstanceHardnessThreshold":
        refuse(step, f"{name} makes random folds, ignoring {roles.splitting}", "use another sampler")
        return None
    if cv is not None and type(cv) not in (int, float):
        return _given_folds(step, cv, roles, refuse)
    if roles.time:
        return _time_folds(step, cv, seeded or cv, roles, refuse)
    return _group_folds(cv, seeded or cv, roles)


def _makes_folds(step: Recipe, cv: Any) -> bool:
    """Whether the step splits its rows with this `cv`, which it doesn't with `prefit`, for one."""
    if isinstance(cv, str) or (cv is None and step.label in _NO_DEFAULT_FOLDS):
        return False
    if package_of(step.cls) in LIBRARIES:
        return True
    return type(cv) not in (float, bool) and cv != 0  # In other code, such a `cv` is no number of folds.


def _seeded_default(step: Recipe, cv: Any, roles: Roles) -> Recipe | None:
    """Shuffled, seeded folds for a step of scikit-learn's whose `cv` the spec leaves open, or else `None`."""
    given = step.args.get("cv")
    shuffles_unseeded = step.label == "sklearn.TargetEncoder" and type(given) is int
    if package_of(step.cls) != "sklearn" or not (given is None or shuffles_unseeded):
        return None
    # These keep leaving one out, unless their scorer needs classes, which `RidgeClassifierCV` then hides.
    if step.label in _LEAVE_ONE_OUT and step["scoring"] not in tuple(POSITIVE_SCORERS):
        return None
    return _shuffled(sk.StratifiedKFold if roles.stratifies_steps else sk.KFold, _fold_count(cv), roles)


def _group_folds(cv: float | None, fallback: Any, roles: Roles) -> StepFolds:
    """A step's folds that keep groups whole. `fallback` is its `cv` for a fit without groups.

    `cv` is what the spec gives: a number of folds, a share of the rows or nothing.
    """
    if type(cv) is float:
        return StepFolds(_shuffled(sk.GroupShuffleSplit, 1, roles).with_args(test_size=cv), fallback)
    splitter = sk.StratifiedGroupKFold if roles.stratifies_steps else sk.GroupKFold
    return StepFolds(_shuffled(splitter, _fold_count(cv), roles), fallback, adapts=True)


def _time_folds(step: Recipe, cv: float | None, fallback: Any, roles: Roles, refuse: Refuse) -> StepFolds:
    """A step's folds that train on the past. `fallback` is its `cv` for a fit without times.

    `cv` is what the spec gives: a number of folds, a share of the rows or nothing.
    """
    if type(cv) is float:
        return StepFolds(LatestTimes(cv, roles.gap), fallback)
    if step.label == "sklearn.TargetEncoder":  # It must encode every row, so it gets blocks of time.
        blocks = Recipe(sk.KFold, {"n_splits": _fold_count(cv)})
        return StepFolds(blocks, blocks, adapts=True)
    if _predicts_every_row(step):
        message = f"{step.cls.__name__} predicts every row from the other folds, later ones included"
        hint = "to accept folds that are blocks of time, give it with: {cv: {use: KFold}}"
        refuse(step, f"{message}, which data.time forbids", hint)
    options = {"n_splits": _fold_count(cv), "gap": roles.gap, "max_train_size": roles.max_train_size}
    forward = Recipe(sk.TimeSeriesSplit, options)
    return StepFolds(forward, forward, adapts=True)


def _given_folds(step: Recipe, cv: Any, roles: Roles, refuse: Refuse) -> StepFolds:
    """The step's `cv` where the spec gives a splitter: that one, run on the groups or times.

    A splitter that is known to ignore them is refused.
    """
    cls = cv.cls if isinstance(cv, Recipe) else type(cv)
    shuffles = cv.args.get("shuffle") if isinstance(cv, Recipe) else getattr(cv, "shuffle", False)
    if roles.time:
        follows_role = cls is sk.TimeSeriesSplit or (cls is sk.KFold and not shuffles)
    else:
        follows_role = cls in _GROUP_SPLITTERS
    is_users_splitter = package_of(cls) not in LIBRARIES and hasattr(cls, "split")
    if not (follows_role or is_users_splitter):
        message = f"the cv of {step.cls.__name__} would ignore {roles.splitting}"
        refuse(step, message, "give the number of folds, and they will follow it")
    elif cls is sk.TimeSeriesSplit and _gap_of(cv) < roles.horizon - 1:
        message = f"the cv of {step.cls.__name__} has too small a gap for a horizon of {roles.horizon}"
        refuse(step, message, f"give it a gap of {roles.horizon - 1}, or give the number of folds")
    return StepFolds(cv, cv)


def _gap_of(splitter: Any) -> int:
    """The gap of a `TimeSeriesSplit`, or of its recipe."""
    return int(splitter["gap"] if isinstance(splitter, Recipe) else splitter.gap)


def _fold_count(cv: Any) -> int:
    """The number of folds that a `cv` gives, or scikit-learn's default."""
    return cv if type(cv) is int else 5


def _shuffled(splitter: type, n_splits: int, roles: Roles) -> Recipe:
    """The recipe of a splitter that shuffles with the spec's seed."""
    shuffle = {"shuffle": True} if "shuffle" in defaults_of(splitter) else {}
    return Recipe(splitter, {"n_splits": n_splits, **shuffle, "random_state": roles.seed})


def _predicts_every_row(step: Recipe) -> bool:
    """Whether the step needs an out-of-fold prediction for each of its training rows."""
    if step.label == "sklearn.CalibratedClassifierCV":
        return not step["ensemble"]
    return step.label in STACKING
