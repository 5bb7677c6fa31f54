"""`test-overlap`: whether the test table holds rows, groups or times that the model has trained on."""

from declcv.analyses.external.overlap import shared_with
from declcv.checks.base import Check, Context, Verdict
from declcv.phrases import counted, joined


def check(context: Context) -> Verdict:
    """Warn if the test table repeats training rows or groups, or is no later than the training rows."""
    data = context.experiment.data
    spec = context.experiment.spec.data
    assert data.test is not None
    shared = shared_with(data, data.test)
    found = []
    if shared.rows > shared.rows_by_chance:
        found.append(
            f"{shared.rows:,} with the features and target of a training row {shared.chance_in_words}"
        )
    if shared.groups and data.time is None:  # With time, a group's future is a fair test.
        found.append(f"{shared.groups:,} with a {spec.groups} that the training rows have too")
    if shared.times:
        found.append(f"{shared.times:,} whose {spec.time} is no later than the last training row's")
    if found:
        return Verdict(
            "warn",
            f"Among its {counted(data.test.rows, 'row')}, the test table has {joined(found)}. "
            "Its scores may be optimistic: remove those rows from one of the two tables.",
        )
    return Verdict("pass", "Nothing suggests that the test table's rows were seen in training.")


CHECK = Check(check, needs="test table")
