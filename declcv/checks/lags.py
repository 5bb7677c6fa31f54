"""What `target-leak` makes of features that come from the target's own series."""

from collections.abc import Iterator

from declcv.checks.base import Context, removal_advice
from declcv.data import Expressions
from declcv.data.handmade_lags import HandmadeLag
from declcv.data.names import Names
from declcv.phrases import counted, joined


def explained_features(context: Context) -> set[str]:
    """The features whose tie to the target has a known cause, so that its strength is no evidence.

    These are the hand-made lags, the id of a series and, in a forecast, the labels of whole series and
    what is derived from earlier steps, the time or other features.
    """
    data = context.experiment.data
    spec = context.experiment.spec.data
    explained = {*data.handmade_lags, *data.kinds.keys() & set(data.with_role)}
    if data.forecast is None:
        return explained
    if data.series is not None:
        labels = {name: data.X[name] for name, kind in data.kinds.items() if kind == "categorical"}
        explained |= {
            name for name, values in labels.items() if values.groupby(data.series).nunique().max() == 1
        }
    expressions = Expressions(spec)
    is_role = Names(filter(None, (spec.time, spec.groups)))
    for name, expression in expressions.derive.items():
        reads = expressions.steps_back(expression.steps_back)
        read_in_same_row = [
            typed_name for typed_name, steps in reads.items() if not steps and not is_role(typed_name)
        ]
        if not read_in_same_row or (any(reads.values()) and all(map(data.matched, read_in_same_row))):
            explained.add(name)
    return explained


def lag_warnings(context: Context) -> Iterator[str]:
    """Warnings on features that the user made from the target's series before declcv read the table.

    One is for those that read the row's own target, 0 time steps back. The other is for true lags, if the
    spec states no forecast horizon.
    """
    data = context.experiment.data
    found = {name: lag for name, lag in data.handmade_lags.items() if name in context.features}
    if present := [repr(name) for name, lag in found.items() if not lag.steps]:
        verb = "is" if len(present) == 1 else "are"
        yield (
            f"{joined(present, 3)} {verb} computed from the target's value at the row's own time, as an "
            f"unshifted rolling mean is: {removal_advice(context, len(present))}."
        )
    lags = sorted((lag.steps, name) for name, lag in found.items() if lag.steps)
    if lags and data.forecast is None:
        nearest = lags[0][0]
        yield (
            f"{joined([_lag_in_words(name, found[name]) for _, name in lags], 3)}. So the score is that of a "
            f"forecast {counted(nearest, 'step')} ahead, whatever the gap: set data.forecast.horizon to "
            "the number of steps ahead that you need."
        )


def _lag_in_words(name: str, lag: HandmadeLag) -> str:
    if lag.is_copy:
        return f"{name!r} is the target at lag {lag.steps}"
    return f"{name!r} reads the target from lag {lag.steps} back"
