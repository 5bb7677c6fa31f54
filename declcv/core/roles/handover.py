"""Rewriting a recipe so that the data's roles hold in each of its steps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from declcv.core.recipe import Deferred, Recipe, defaults_of, package_of
from declcv.core.roles.declared import Roles
from declcv.core.roles.folds import cv_for
from declcv.core.roles.labels import Classes, class_arguments, with_translated_labels
from declcv.core.roles.positive import directed_arguments, with_classes_swapped
from declcv.core.roles.stopping import EarlyStopping, is_booster, unstoppable_mode
from declcv.core.roles.weights import WeightsError, request_weights
from declcv.core.scorers import LIKELIHOOD_RATIOS, POSITIVE_SCORERS, scorer_for
from declcv.errors import Key, Problem, SpecError

_STOPS_ABOVE = 10_000
"""The number of rows above which histogram boosting stops early by default."""


@dataclass(frozen=True)
class _Scoring(Deferred):
    """A step's `scoring`: scikit-learn's scorer of this name, told the positive class."""

    name: str
    positive: Any

    def build(self, training: Any) -> Any:
        """The scorer, made anew for each fit. It doesn't depend on the training rows."""
        return scorer_for(self.name, pos_label=self.positive)


class Handover:
    """Rewrites pipelines so that the data's roles hold in every step.

    Where a role can't reach a step, `problems` gets an entry. It is reported at the key of the spec
    that `class_keys` has for the step's `Recipe.label`.
    """

    def __init__(self, roles: Roles, class_keys: Mapping[str, Key]) -> None:
        self.roles = roles
        self._class_keys = class_keys
        self._rewritten: dict[tuple[int, Roles], tuple[Recipe, Recipe]] = {}
        """By a recipe's id and its roles: the recipe, kept so that the id isn't reused, and its rewrite."""
        self._weights_checked: set[frozenset[Any]] = set()
        self.problems: list[Problem] = []
        self.uses_classes = False
        """Whether a step depends on the classes, or on which is positive."""
        self.rewrote_arguments = False
        """Whether the classes made a step's arguments differ from the spec's."""

    def __call__(self, pipeline: Recipe) -> Recipe:
        """The pipeline, rewritten for the roles."""
        pipeline = self._rewrite_pipeline(pipeline, self.roles)
        if self.roles.weights and pipeline.chain and pipeline.code not in self._weights_checked:
            self._weights_checked.add(pipeline.code)
            self._check_weights(pipeline)
        return pipeline

    def _refuse(self, step: Recipe, message: str, hint: str | None) -> None:
        """Note a problem at the key where the spec names the step's class."""
        self.problems.append(Problem(message, hint, self._class_keys.get(step.label, ("model",))))

    def _rewrite_value(self, value: Any, roles: Roles) -> Any:
        """An argument's value, with each recipe in it rewritten so that the data's roles hold there."""
        if type(value) in (list, tuple):
            return type(value)(self._rewrite_value(item, roles) for item in value)
        if not isinstance(value, Recipe):
            return value
        identity = id(value), roles
        if identity not in self._rewritten:  # Candidates have most of their steps in common.
            rewrite = self._rewrite_pipeline if value.is_pipeline else self._rewrite_step
            self._rewritten[identity] = value, rewrite(value, roles)
        return self._rewritten[identity][1]

    def _rewrite_pipeline(self, pipeline: Recipe, roles: Roles) -> Recipe:
        """A pipeline with each step rewritten. Behind a sampler, the rows' groups and times are unknown."""
        steps = []
        for name, step in pipeline["steps"]:
            steps.append((name, self._rewrite_value(step, roles)))
            if isinstance(step, Recipe) and any(leaf.is_sampler for leaf in step.chain):
                roles = replace(roles, resampled_by=step.cls.__name__)
        return pipeline.with_args(steps=steps)

    def _rewrite_step(self, step: Recipe, roles: Roles) -> Recipe:
        """One estimator, with its `cv`, positive class and early stopping set to follow the data's roles.

        So are the estimators inside it.
        """
        step = self._with_class_arguments(step, roles)
        args = {
            name: self._rewrite_value(value, roles.inside(step, name))
            for name, value in step.args.items()
            if isinstance(value, Recipe | list) and name != "cv"
        }
        args |= self._positive_arguments(step, roles)
        if step.label == "sklearn.TargetEncoder" and not roles.classifier and step["target_type"] == "auto":
            args["target_type"] = "continuous"  # It would take an integer target for classes.
        cv = cv_for(step, roles, self._refuse) if "cv" in defaults_of(step.cls) else None
        if cv is not None:
            args["cv"] = cv
        if is_booster(step):
            return self._with_early_stopping(step.with_args(**args), roles)
        if roles.splitting and (argument := _random_holdout(step)):
            message = f"with {argument}, {step.cls.__name__} stops on random rows, ignoring {roles.splitting}"
            self._refuse(step, message, f"remove {argument}, and tune the number of iterations in the grid")
        return step.with_args(**args) if args else step

    def _with_class_arguments(self, step: Recipe, roles: Roles) -> Recipe:
        """The step with arguments such as `class_weight` put in terms of the classes as it will get them.

        A wrapper may recode the labels, and libraries take the last class for the positive one.
        """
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
                changed = with_classes_swapped(changed, roles.classes)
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

    def _with_early_stopping(self, booster: Recipe, roles: Roles) -> Recipe:
        """The booster with an early stopping whose rows follow the roles, if it stops early at all."""
        rule = booster.early_stopping
        if not rule and roles.splitting and _stops_on_random_rows(booster, roles):
            if booster["early_stopping"] == "auto" and roles.enclosed_by:
                return booster.with_args(early_stopping=False)
            rule = _equivalent_rule(booster, roles)
        if not rule:
            return booster
        name = booster.cls.__name__
        hint = "remove early_stopping, and tune the number of rounds in the grid"
        if mode := unstoppable_mode(booster):
            message = f"{name} can't stop early with {mode}, whose later rounds change the earlier ones"
            self._refuse(booster, message, hint)
        if roles.enclosed_by:
            message = f"the rows that {name} stops on can't reach it through {roles.enclosed_by}"
            self._refuse(booster, message, hint)
        rule = replace(rule, seed=roles.seed, gap=roles.gap, stratified=roles.classifier)
        return replace(booster, early_stopping=rule)

    def _positive_arguments(self, step: Recipe, roles: Roles) -> dict[str, Any]:
        """A step's `pos_label` and `scoring`, where it would otherwise take the last label, or 1."""
        if not roles.classifier or len(roles.classes) > 2:
            return {}
        defaults = defaults_of(step.cls)
        args = {}
        if "pos_label" in defaults and step.args.get("pos_label") is None:
            self.uses_classes = True
            has_threshold = step.label == "sklearn.FixedThresholdClassifier" and step["threshold"] != "auto"
            if roles.positive is not None:
                args["pos_label"] = roles.positive
            elif roles.classes and has_threshold:
                self._ask_for_positive(step, step.cls.__name__)
        if "scoring" in defaults and (scoring := self._scoring(step, roles)):
            args["scoring"] = scoring
        return args

    def _scoring(self, step: Recipe, roles: Roles) -> _Scoring | None:
        """The scorer for a step's `scoring`, told the positive class. `None` leaves the argument as it is."""
        scoring = step["scoring"] if isinstance(step["scoring"], str) else ""
        directed = scoring in POSITIVE_SCORERS or scoring in LIKELIHOOD_RATIOS
        # The Brier scores are the same for either class, but refuse text labels without a positive one.
        if not directed and scoring not in ("neg_brier_score", "d2_brier_score"):
            return None
        self.uses_classes = True
        name = step.cls.__name__
        positive = roles.positive
        if positive is None and roles.classes:
            positive = roles.classes[-1]
            if directed:
                self._ask_for_positive(step, name)
        takes_last_label = scoring in LIKELIHOOD_RATIOS or step.label == "sklearn.LogisticRegressionCV"
        if not takes_last_label:
            return None if positive is None else _Scoring(scoring, positive)
        if directed and roles.classes and roles.positive == roles.classes[0]:
            message = f"{name} can't be told the positive class for its scoring, {scoring}"
            self._refuse(step, message, "use a scoring that treats both classes alike, such as neg_log_loss")
        return None

    def _check_weights(self, pipeline: Recipe) -> None:
        """Refuse a pipeline that has a sampler, or a model that the weights can't reach."""
        model = pipeline.chain[-1]
        classes = [code for code in sorted(pipeline.code, key=repr) if isinstance(code, type)]
        for step in (Recipe(cls, {}) for cls in classes):
            if step.is_sampler:
                message = f"{step.cls.__name__} changes the rows, so data.weights would no longer match them"
                self._refuse(step, message, "remove the sampler or the weights")
        if pipeline.stopping:  # Its fit hands the weights to the booster itself.
            return
        try:
            request_weights(model.build())
        except WeightsError as error:
            self._refuse(model, str(error), "choose another model, or remove data.weights")


def _stops_on_random_rows(booster: Recipe, roles: Roles) -> bool:
    """Whether this is scikit-learn's histogram boosting, and would itself set rows aside to stop on."""
    if package_of(booster.cls) != "sklearn" or not booster["validation_fraction"]:
        return False
    setting = booster["early_stopping"]
    return setting is True or (bool(setting) and roles.rows > _STOPS_ABOVE)


def _equivalent_rule(booster: Recipe, roles: Roles) -> EarlyStopping:
    """Histogram boosting's built-in early stopping, as a rule whose rows declcv picks."""
    share = booster["validation_fraction"]
    if share >= 1:  # It is a number of rows.
        share /= max(roles.rows, share + 1)
    above = _STOPS_ABOVE if booster["early_stopping"] == "auto" else 0
    return EarlyStopping(booster["n_iter_no_change"], share, above=above)


def _random_holdout(step: Recipe) -> str | None:
    """The argument that makes one of scikit-learn's models set some of its rows aside at random."""
    defaults = defaults_of(step.cls)
    if package_of(step.cls) != "sklearn" or "validation_fraction" not in defaults:
        return None
    name = "early_stopping" if "early_stopping" in defaults else "n_iter_no_change"
    return name if step[name] else None
