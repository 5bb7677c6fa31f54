"""Which models a first spec tries: two by default, those that the user names, or what a budget buys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from declcv.spec.compile.resolver import Resolver
from declcv.starter.ranges import Ranges, ranges_for
from declcv.starter.survey import Survey
from declcv.starter.targets import TargetDraft
from declcv.starter.validation import Sizing

_BOOSTING_ROWS = 2_000
"""From this many rows, histogram boosting is quicker than a forest."""
_MANY_ROWS = 10_000
"""From this many rows, early stopping is reliable, and trees may be larger."""
_SPARE_ROWS = 30_000
"""From this many rows, half the usual share of them is enough to stop on."""

# Each is in the order in which the models start: the most gain for the time comes first.
_ON_FEW_ROWS = (
    "linear lightgbm_fixed words kernel catboost mlp lightgbm_random extra_trees splines lightgbm xgboost"
)
_ON_MANY_ROWS = "linear lightgbm words catboost mlp splines lightgbm_fixed kernel xgboost extra_trees"
_IF_NOT_INSTALLED = {"lightgbm": "boosting", "lightgbm_fixed": "boosting_fixed"}
_ALSO_ON_LOG_SCALE = ("linear", "splines", "lightgbm", "boosting")

_LARGEST_SHARE = 0.3
"""The most of a budget that one candidate may be expected to take."""
_TYPICAL_ROUNDS = 400
"""The boosting rounds for which ranges.yaml gives a booster's seconds."""
_AMPLE_SHARE = 10
"""With time for this many typical fits in one, the learning rate is halved."""
_FEWEST_ROUNDS = 30
_FASTEST_RATE = 0.3


@dataclass(frozen=True)
class Workload:
    """A table's size as its models meet it, under some way of validating."""

    target: TargetDraft
    width: int
    """The number of numeric columns that the shared pipeline's output is worth."""
    sizing: Sizing

    def seconds(self, model: Ranges) -> float:
        """The processor time that one of a model's candidates is expected to take, on all its splits."""
        fixed, per_million_cells = model.seconds
        # Work on each row, such as a gradient, costs as much as a few more columns.
        cells = self.target.rows * (self.width + 10)
        one_output = fixed * self.sizing.fits + per_million_cells * cells / 1e6 * self.sizing.passes
        return one_output * self.target.outputs


def default_models(target: TargetDraft) -> list[Ranges]:
    """A linear model and one of trees, both of scikit-learn, so that the spec runs anywhere."""
    known = ranges_for(target.kind)
    linear = known["linear"]
    if not target.allows_search:
        return [replace(linear, grid={})]
    on_log_scale = [linear.on_log_scale(target.logarithm)] if target.logarithm else []
    return [linear, *on_log_scale, _sized(_default_trees(target), target)]


def _default_trees(target: TargetDraft) -> Ranges:
    """The model of trees that does well on a table of this size, in seconds."""
    known = ranges_for(target.kind)
    if target.rows < _BOOSTING_ROWS or target.outputs > 10 or "boosting" not in known:
        return replace(known.get("small_forest", known["forest"]), name="forest")
    return (
        known["boosting"] if target.rows >= _MANY_ROWS else replace(known["boosting_fixed"], name="boosting")
    )


def named_models(names: Sequence[str], target: TargetDraft) -> list[Ranges]:
    """The models with these classes. One that ranges.yaml doesn't have gets its defaults."""
    models = []
    for name in dict.fromkeys(names):
        class_name = Resolver().estimator(name).__name__
        known = [
            model for model in ranges_for(target.kind).values() if model.use.split(".")[-1] == class_name
        ]
        unknown = Ranges(class_name.lower(), name, remark="declcv has no ranges for it: add some to the grid")
        models.append(_sized(known[0], target) if known else unknown)
    return list({model.name: model for model in models}.values())


def portfolio(target: TargetDraft, survey: Survey) -> list[Ranges]:
    """All the installed models that suit the table."""
    known = ranges_for(target.kind)
    useless = {"words": not survey.texts, "splines": not survey.numbers}
    models = []
    for name in (_ON_MANY_ROWS if target.rows >= _MANY_ROWS else _ON_FEW_ROWS).split():
        usable = (known.get(choice) for choice in (name, _IF_NOT_INSTALLED.get(name, name)))
        model = next((model for model in usable if model and model.is_installed), None)
        if model and not useless.get(name):
            models.append(_sized(model, target))
    if logarithm := target.logarithm:
        models += [model.on_log_scale(logarithm) for model in models if model.name in _ALSO_ON_LOG_SCALE]
    return models


def within_budget(models: Sequence[Ranges], workload: Workload, seconds: float) -> list[Ranges]:
    """The models, with each booster's rounds and learning rate set to suit a budget of `seconds`."""
    return [_paced(model, _LARGEST_SHARE * seconds / workload.seconds(model)) for model in models]


def affordable(models: Sequence[Ranges], workload: Workload, seconds: float) -> list[Ranges]:
    """The models that a budget can pay for. The first two always stay, and a booster can be shortened."""
    allowed = _LARGEST_SHARE * seconds
    return [
        model
        for model in models
        if model in models[:2] or workload.seconds(model) <= (2 * allowed if model.rounds else allowed)
    ]


def _sized(model: Ranges, target: TargetDraft) -> Ranges:
    """The model with its settings for a table of this size."""
    if target.rows < _MANY_ROWS:
        return model
    if model.early_stopping and target.rows >= _SPARE_ROWS:
        model = replace(model, early_stopping={"rounds": model.early_stopping, "fraction": 0.05})
    return replace(model, grid={**model.grid, **model.on_many_rows})


def _paced(model: Ranges, affordable_share: float) -> Ranges:
    """A booster with its rounds and learning rate changed to suit its time. Other models stay as they are.

    `affordable_share` is the time that it may take, as a multiple of a typical fit's.
    """
    if model.rounds is None:
        return model
    if affordable_share >= _AMPLE_SHARE:
        slower = {
            model.rounds: 2 * model.arguments[model.rounds],
            "learning_rate": model.arguments["learning_rate"] / 2,
        }
        return replace(model, arguments={**model.arguments, **slower})
    rounds = max(_FEWEST_ROUNDS, int(float(f"{1.5 * affordable_share * _TYPICAL_ROUNDS:.2g}")))
    if rounds >= model.arguments[model.rounds]:
        return model
    rate = model.arguments["learning_rate"] / min(1, affordable_share)
    changes = {model.rounds: rounds, "learning_rate": round(min(rate, _FASTEST_RATE), 2)}
    return replace(model, arguments={**model.arguments, **changes})
