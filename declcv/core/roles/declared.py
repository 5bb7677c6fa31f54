"""The roles that the data declares, and how each wrapper changes what the steps inside it see of them."""

from dataclasses import dataclass, replace
from typing import Any

from declcv.core.recipe import Recipe
from declcv.core.roles.per_target import PER_TARGET
from declcv.core.roles.stopping import WRAPPERS


def _labels(names: str) -> set[str]:
    """The `Recipe.label` of each class in a list of names. A name without a package is scikit-learn's."""
    return {name if "." in name else f"sklearn.{name}" for name in names.split()}


# These hand all their training rows, in order, to the estimators inside them.
_KEEP_ROWS = _labels(
    "AdaBoostClassifier ColumnTransformer FeatureUnion FixedThresholdClassifier OneVsRestClassifier "
    "MultiOutputClassifier MultiOutputRegressor "
    "OutputCodeClassifier RFE SelectFromModel TransformedTargetRegressor VotingClassifier VotingRegressor"
)
# The estimators inside these get the classes as 0, 1, 2 and so on.
_CODE_CLASSES = _labels(
    "BaggingClassifier GradientBoostingClassifier StackingClassifier VotingClassifier "
    "imblearn.BalancedBaggingClassifier imblearn.EasyEnsembleClassifier"
)
# The estimators inside these each tell two sets of classes apart, as 0 and 1.
_PAIR_CLASSES = _labels("OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier")
STACKING = _labels("StackingClassifier StackingRegressor")


@dataclass(frozen=True)
class Roles:
    """The roles that the data has, as a step at some depth sees them."""

    classifier: bool
    groups: bool
    """Whether the rows have groups. `time` and `weights` tell the same of those."""
    time: bool
    weights: bool = False
    stratified: bool = False
    """Whether the rows have strata, such as classes, whose shares the validation's folds can keep."""
    several_targets: bool = False
    """Whether `y` has a column for each of several targets, by which no splitter can stratify."""
    classes: tuple[Any, ...] = ()
    """The sorted labels, once the data is read."""
    positive: Any = None
    gap: int = 0
    """The validation scheme's, as is `max_train_size`. A step's folds in time follow both."""
    max_train_size: int | None = None
    horizon: int = 1
    """How many steps ahead a forecast is made. No `gap` may be less than this less 1."""
    seed: int = 0
    rows: int = 0
    """The number of rows in the table, once it is read."""
    enclosed_by: str | None = None
    """The wrapper that would keep stopping rows from a booster."""
    resampled_by: str | None = None
    """The step that chose these rows itself, so that their groups and times are unknown."""

    @property
    def splitting(self) -> str | None:
        """`data.time` or `data.groups`, if the data has that role, which every split must then follow."""
        if self.time:
            return "data.time"
        return "data.groups" if self.groups else None

    @property
    def stratifies_steps(self) -> bool:
        """Whether the folds that a step makes of its training rows can be stratified by `y`."""
        return self.classifier and not self.several_targets

    def inside(self, wrapper: Recipe, argument: str) -> "Roles":
        """The roles as seen by an estimator that `wrapper` gets as this argument.

        A wrapper may hide the stopping rows from it, hand it rows of its own choice, or recode the classes.
        """
        roles = self
        label = wrapper.label
        one_member = argument != "estimators" or len(wrapper[argument]) == 1
        if WRAPPERS.get(wrapper.cls.__name__) != argument or not one_member:
            roles = replace(roles, enclosed_by=self.enclosed_by or wrapper.cls.__name__)
        if label not in _KEEP_ROWS and not (label in STACKING and argument == "final_estimator"):
            roles = replace(roles, resampled_by=self.resampled_by or wrapper.cls.__name__)
        # Each copy of the model sees one target. Folds of groups are made once for all targets, though.
        if wrapper.cls.__name__ in PER_TARGET and not self.groups:
            roles = replace(roles, several_targets=False)
        if label == "sklearn.IterativeImputer":  # Its estimator predicts features, not the target.
            return replace(roles, classifier=False, classes=(), positive=None)
        if label in _PAIR_CLASSES and len(self.classes) > 2:
            return replace(roles, classes=(0, 1), positive=1)
        if label in _CODE_CLASSES | _PAIR_CLASSES:
            code = self.classes.index(self.positive) if self.positive in self.classes else None
            return replace(roles, classes=tuple(range(len(self.classes))), positive=code)
        return roles
