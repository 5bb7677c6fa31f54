"""Rewriting a recipe so that the data's roles hold in each of its steps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn import model_selection as sk

from declcv.core.metrics import LIKELIHOOD_RATIOS, POSITIVE_SCORERS, scorer_for
from declcv.core.recipe import LIBRARIES, Deferred, Recipe, defaults_of, package_of
from declcv.core.roles.folds import OwnFolds
from declcv.core.roles.labels import Classes, class_arguments, with_translated_labels
from declcv.core.roles.order import LatestTimes
from declcv.core.roles.positive import directed_arguments, mirrored
from declcv.core.roles.stopping import WRAPPERS, EarlyStopping, is_booster, unstoppable_mode
from declcv.core.roles.weights import WeightsError, request_weights
from declcv.errors import Key, Problem, SpecError


def _labels(names: str) -> set[str]:
    return {name if "." in name else f"sklearn.{name}" for name in names.split()}


# These hand all their training rows, in order, to the estimators inside them.
_KEEP_ROWS = _labels(
    "AdaBoostClassifier ColumnTransformer FeatureUnion FixedThresholdClassifier OneVsRestClassifier "
    "OutputCodeClassifier RFE SelectFromModel TransformedTargetRegressor VotingClassifier VotingRegressor"
)
# The estimators inside these get the classes as 0, 1, 2 and so on.
_CODE_CLASSES = _labels(
    "BaggingClassifier GradientBoostingClassifier StackingClassifier VotingClassifier "
    "imblearn.BalancedBaggingClassifier imblearn.EasyEnsembleClassifier"
)
_PAIR_CLASSES = _labels("OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier")
# For these, no `cv` doesn't mean five folds but another algorithm.
_NO_DEFAULT_FOLDS = _labels("ClassifierChain RegressorChain")
_LEAVE_ONE_OUT = _labels("RidgeCV RidgeClassifierCV")
_STACKING = _labels("StackingClassifier StackingRegressor")
_STOPS_ABOVE = 10_000
"""The number of rows above which histogram boosting stops early by default."""
_BY_GROUP = (sk.GroupKFold, sk.StratifiedGroupKFold, sk.GroupShuffleSplit, sk.LeaveOneGroupOut)


@dataclass(frozen=True)
class Roles:
    """The roles that the data has, as a step at some depth sees them."""

    classifier: bool
    groups: bool
    time: bool
    weights: bool = False
    classes: tuple[Any, ...] = ()
    """The sorted labels, once the data is read."""
    positive: Any = None
    gap: int = 0
    max_train_size: int | None = None
    seed: int = 0
    rows: int = 0
    enclosed_by: str | None = None
    """The wrapper that would keep stopping rows from a booster."""
    resampled_by: str | None = None
    """The step that chose these rows itself, so that their groups and times are unknown."""

    @property
    def splitting(self) -> str | None:
        """The role that every split must follow."""
        return "data.time" if self.time else "data.groups" if self.groups else None

    def inside(self, wrapper: Recipe, argument: str) -> "Roles":
        """What an estimator sees that is given to the wrapper as this argument."""
        roles, label = self, wrapper.label
        one_member = argument != "estimators" or len(wrapper[argument]) == 1
        if WRAPPERS.get(wrapper.cls.__name__) != argument or not one_member:
            roles = replace(roles, enclosed_by=self.enclosed_by or wrapper.cls.__name__)
        if label not in _KEEP_ROWS and not (label in _STACKING and argument == "final_estimator"):
            roles = replace(roles, resampled_by=self.resampled_by or wrapper.cls.__name__)
        if label == "sklearn.IterativeImputer":  # Its estimator predicts features, not the target.
            return replace(roles, classifier=False, classes=(), positive=None)
        if label in _PAIR_CLASSES and len(self.classes) > 2:
            return replace(roles, classes=(0, 1), positive=1)
        if label in _CODE_CLASSES | _PAIR_CLASSES:
            code = self.classes.index(self.positive) if self.positive in self.classes else None
            return replace(roles, classes=tuple(range(len(self.classes))), positive=code)
        return roles


@dataclass(frozen=True)
class _Scoring(Deferred):
    name: str
    positive: Any

    def build(self, training: Any) -> Any:
        return scorer_for(self.name, pos_label=self.positive)


class Handover:
    """Gives recipes their roles. `problems` lists where one can't arrive, at the steps' `places`."""

    def __init__(self, roles: Roles, places: Mapping[str, Key]) -> None:
        self.roles, self._places = roles, places
        self._done: dict[tuple[int, Roles], tuple[Recipe, Recipe]] = {}
        self._weighted: set[frozenset[Any]] = set()
        self.problems: list[Problem] = []
        self.uses_classes = False
        """Whether a step depends on the classes, or on which is positive."""
        self.rewrote_arguments = False
        """Whether the classes made a step's arguments differ from the spec's."""

    def __call__(self, pipeline: Recipe) -> Recipe:
        pipeline = self._pipeline(pipeline, self.roles)
        if self.roles.weights and pipeline.chain and pipeline.code not in self._weighted:
            self._weighted.add(pipeline.code)
            self._check_weights(pipeline)
        return pipeline

    def _refuse(self, step: Recipe, message: str, hint: str | None) -> None:
        self.problems.append(Problem(message, hint, self._places.get(step.label, ("model",))))

    def _value(self, value: Any, roles: Roles) -> Any:
        if type(value) in (list, tuple):
            return type(value)(self._value(item, roles) for item in value)
        if not isinstance(value, Recipe):
            return value
        if (mark := (id(value), roles)) not in self._done:  # Candidates have most of their steps in common.
            self._done[mark] = value, (self._pipeline if value.is_pipeline else self._step)(value, roles)
        return self._done[mark][1]

    def _pipeline(self, pipeline: Recipe, roles: Roles) -> Recipe:
        steps = []
        for name, step in pipeline["steps"]:
            steps.append((name, self._value(step, roles)))
            if isinstance(step, Recipe) and any(leaf.is_sampler for leaf in step.chain):
                roles = replace(roles, resampled_by=step.cls.__name__)
        return pipeline.with_args(steps=steps)

    def _step(self, step: Recipe, roles: Roles) -> Recipe:
        step = self._for_classes(step, roles)
        args = {
            name: self._value(value, roles.inside(step, name))
            for name, value in step.args.items()
            if isinstance(value, Recipe | list) and name != "cv"
        }
        args |= self._positive(step, roles)
        if step.label == "sklearn.TargetEncoder" and not roles.classifier and step["target_type"] == "auto":
            args["target_type"] = "continuous"  # It would take an integer target for classes.
        if "cv" in defaults_of(step.cls) and (cv := self._folds(step, roles)) is not None:
            args["cv"] = cv
        if is_booster(step):
            return self._stopping(step.with_args(**args), roles)
        if roles.splitting and (argument := _random_holdout(step)):
            message = f"with {argument}, {step.cls.__name__} stops on random rows, ignoring {roles.splitting}"
            self._refuse(step, message, f"remove {argument}, and tune the number of iterations in the grid")
        return step.with_args(**args) if args else step

    def _for_classes(self, step: Recipe, roles: Roles) -> Recipe:
        """The step with the arguments that depend on the classes' names or order as it must get them."""
        directed = directed_arguments(step)
        if not roles.classifier or not (directed or class_arguments(step)):
            return step
        self.uses_classes = True
        # Before the data is read there are no classes, and one class against the rest has none of the data's.
        if not roles.classes or len(roles.classes) != len(self.roles.classes):
            return step
        binary = len(roles.classes) == 2
        positive_first = binary and roles.positive == roles.classes[0]
        if directed and binary and roles.positive is None:
            self._ask_for_positive(step, f"{step.cls.__name__}'s {next(iter(directed))}")
        try:
            changed = with_translated_labels(step, Classes(self.roles.classes, roles.classes, positive_first))
            if positive_first:
                changed = mirrored(changed, roles.classes)
        except SpecError as error:
            for problem in error.problems:
                self._refuse(step, problem.message, problem.hint)
            return step
        self.rewrote_arguments |= changed.key != step.key
        return changed

    def _ask_for_positive(self, step: Recipe, subject: str) -> None:
        """Refuse a step of which `subject` depends on the positive class, as the data has none."""
        first, second = self.roles.classes
        hint = f"set data.positive to {first!r} or {second!r}"
        self._refuse(step, f"{subject} depends on which class is positive", hint)

    def _stopping(self, booster: Recipe, roles: Roles) -> Recipe:
        """Early stopping by the roles, also in place of histogram boosting's own, on random rows."""
        rule, name = booster.early_stopping, booster.cls.__name__
        own = (
            package_of(booster.cls) == "sklearn"
            and booster["validation_fraction"]
            and booster["early_stopping"]
        )
        if own and roles.splitting and not rule and (own is True or roles.rows > _STOPS_ABOVE):
            if own == "auto" and roles.enclosed_by:
                return booster.with_args(early_stopping=False)
            share, above = booster["validation_fraction"], _STOPS_ABOVE * (own == "auto")
            share = share if share < 1 else share / max(roles.rows, share + 1)
            rule = EarlyStopping(booster["n_iter_no_change"], share, above=above)
        if not rule:
            return booster
        if mode := unstoppable_mode(booster):
            message = f"{name} can't stop early with {mode}, whose later rounds change the earlier ones"
            self._refuse(booster, message, "remove early_stopping, and tune the number of rounds in the grid")
        if roles.enclosed_by:
            message = f"the rows that {name} stops on can't reach it through {roles.enclosed_by}"
            self._refuse(booster, message, "remove early_stopping, and tune the number of rounds in the grid")
        rule = replace(rule, seed=roles.seed, gap=roles.gap, stratified=roles.classifier)
        return replace(booster, early_stopping=rule)

    def _positive(self, step: Recipe, roles: Roles) -> dict[str, Any]:
        """`pos_label` and `scoring`, where the step would otherwise take the last label, or 1."""
        defaults, args = defaults_of(step.cls), {}
        unset = "pos_label" in defaults and step.args.get("pos_label") is None
        scoring = step["scoring"] if "scoring" in defaults and isinstance(step["scoring"], str) else None
        directed = scoring in POSITIVE_SCORERS or scoring in LIKELIHOOD_RATIOS
        # The Brier scores are the same for either class, but refuse text labels without a positive one.
        brier = scoring in ("neg_brier_score", "d2_brier_score")
        if not roles.classifier or len(roles.classes) > 2 or not (unset or directed or brier):
            return {}
        self.uses_classes = True
        name, positive = step.cls.__name__, roles.positive
        cuts = step.label == "sklearn.FixedThresholdClassifier" and step["threshold"] != "auto"
        if roles.classes and positive is None and (directed or (unset and cuts)):
            self._ask_for_positive(step, name)
        if unset and positive is not None:
            args["pos_label"] = positive
        # These take the last label, whatever they are told.
        fixed = scoring in LIKELIHOOD_RATIOS or step.label == "sklearn.LogisticRegressionCV"
        label = roles.classes[-1] if positive is None and roles.classes else positive
        if fixed and directed and roles.classes and positive == roles.classes[0]:
            message = f"{name} can't be told the positive class for its scoring, {scoring}"
            self._refuse(step, message, "use a scoring that treats both classes alike, such as neg_log_loss")
        elif scoring and (directed or brier) and not fixed and label is not None:
            args["scoring"] = _Scoring(scoring, label)
        return args

    def _folds(self, step: Recipe, roles: Roles) -> Any:
        """The step's `cv`, or `None` to leave it as it is."""
        given, name, role = step.args.get("cv"), step.cls.__name__, roles.splitting
        count = given if given is not None else defaults_of(step.cls)["cv"]
        if isinstance(count, str) or (count is None and step.label in _NO_DEFAULT_FOLDS):
            return None
        if package_of(step.cls) not in LIBRARIES and (type(count) in (float, bool) or count == 0):
            return None  # In other code, such a `cv` is no number of folds.
        n_splits, plain = count if type(count) is int else 5, count
        encoder = step.label == "sklearn.TargetEncoder"  # It would shuffle without a seed.
        defaulted = given is None or (encoder and type(given) is int)
        # Leaving one out, `RidgeClassifierCV` shows its scorer no classes.
        leaves_one_out = step.label in _LEAVE_ONE_OUT and step["scoring"] not in tuple(POSITIVE_SCORERS)
        if defaulted and package_of(step.cls) == "sklearn" and not leaves_one_out:
            plain = _shuffled(sk.StratifiedKFold if roles.classifier else sk.KFold, n_splits, roles)
        if role is None:
            return None if plain is count else plain
        if roles.resampled_by:
            message = f"{name} splits its rows, and {role} can't follow them through {roles.resampled_by}"
            self._refuse(step, message, f"move {name} out of its reach, or use a step that has no cv")
        elif step.label == "imblearn.InstanceHardnessThreshold":
            self._refuse(step, f"{name} makes random folds, ignoring {role}", "use another sampler")
        elif not (count is None or type(count) in (int, float)):
            return self._given_folds(step, count, roles)
        elif roles.time:
            return self._time_folds(step, count, plain, roles)
        elif type(count) is float:
            return OwnFolds(_shuffled(sk.GroupShuffleSplit, 1, roles).with_args(test_size=count), plain)
        else:
            splitter = sk.StratifiedGroupKFold if roles.classifier else sk.GroupKFold
            return OwnFolds(_shuffled(splitter, n_splits, roles), plain, adapts=True)
        return None

    def _time_folds(self, step: Recipe, count: float | None, plain: Any, roles: Roles) -> Any:
        n_splits = count if type(count) is int else 5
        if type(count) is float:
            return OwnFolds(LatestTimes(count, roles.gap), plain)
        if step.label == "sklearn.TargetEncoder":  # It must encode every row, so it gets blocks of time.
            blocks = Recipe(sk.KFold, {"n_splits": n_splits})
            return OwnFolds(blocks, blocks, adapts=True)
        if _predicts_every_row(step):
            message = f"{step.cls.__name__} predicts every row from the other folds, later ones included"
            hint = "to accept folds that are blocks of time, give it with: {cv: {use: KFold}}"
            self._refuse(step, f"{message}, which data.time forbids", hint)
        options = {"n_splits": n_splits, "gap": roles.gap, "max_train_size": roles.max_train_size}
        forward = Recipe(sk.TimeSeriesSplit, options)
        return OwnFolds(forward, forward, adapts=True)

    def _given_folds(self, step: Recipe, given: Any, roles: Roles) -> Any:
        kind = given.cls if isinstance(given, Recipe) else type(given)
        shuffles = given.args.get("shuffle") if isinstance(given, Recipe) else getattr(given, "shuffle", 0)
        follows = kind in (*_BY_GROUP, sk.LeavePGroupsOut)
        if roles.time:
            follows = kind is sk.TimeSeriesSplit or (kind is sk.KFold and not shuffles)
        if not follows and (package_of(kind) in LIBRARIES or not hasattr(kind, "split")):
            message = f"the cv of {step.cls.__name__} would ignore {roles.splitting}"
            self._refuse(step, message, "give the number of folds, and they will follow it")
        return OwnFolds(given, given)

    def _check_weights(self, pipeline: Recipe) -> None:
        model = pipeline.chain[-1]
        for step in (Recipe(code, {}) for code in sorted(pipeline.code, key=repr) if isinstance(code, type)):
            if step.is_sampler:
                message = f"{step.cls.__name__} changes the rows, so data.weights would no longer match them"
                self._refuse(step, message, "remove the sampler or the weights")
        if pipeline.stopping:  # Its fit hands the weights to the booster itself.
            return
        try:
            request_weights(model.build())
        except WeightsError as error:
            self._refuse(model, str(error), "choose another model, or remove data.weights")


def _shuffled(splitter: type, n_splits: int, roles: Roles) -> Recipe:
    shuffle = {"shuffle": True} if "shuffle" in defaults_of(splitter) else {}
    return Recipe(splitter, {"n_splits": n_splits, **shuffle, "random_state": roles.seed})


def _predicts_every_row(step: Recipe) -> bool:
    return step.label in _STACKING or (
        step.label == "sklearn.CalibratedClassifierCV" and not step["ensemble"]
    )


def _random_holdout(step: Recipe) -> str | None:
    """The argument that makes one of scikit-learn's models set some of its rows aside at random."""
    defaults = defaults_of(step.cls)
    if package_of(step.cls) != "sklearn" or "validation_fraction" not in defaults:
        return None
    name = "early_stopping" if "early_stopping" in defaults else "n_iter_no_change"
    return name if step[name] else None
