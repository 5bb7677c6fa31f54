"""First specs for the time to an event, and for a yes-or-no outcome that has its follow-up time beside it."""

import pytest
import yaml

import declcv
from tests.support import cli, cohort, run


def test_a_follow_up_time_is_dropped_and_the_survival_target_shown(tmp_path):
    cohort(300).to_csv(tmp_path / "a.csv", index=False)
    written = cli("init", tmp_path / "a.csv", "--target", "died")
    assert yaml.safe_load(written.stdout)["data"]["drop"] == ["days"]
    assert "--duration days writes target: {duration: days, event: died}" in " ".join(written.stderr.split())


@pytest.mark.parametrize(("labels", "positive"), [((0, 1), None), ((1, 2), 2), (("well", "gone"), "gone")])
def test_a_duration_makes_the_target_a_time_to_an_event(tmp_path, labels, positive):
    frame = cohort(150)
    frame.assign(died=frame.died.map(dict(enumerate(labels)))).to_csv(tmp_path / "a.csv", index=False)
    written = cli("init", tmp_path / "a.csv", "--target", "died", "--duration", "days")
    data = yaml.safe_load(written.stdout)["data"]
    assert data["target"] == {"duration": "days", "event": "died", "horizon": round(frame.days.median(), -1)}
    assert data.get("positive") == positive


def test_the_spec_runs_with_labels_and_missing_values():
    frame = cohort(150).assign(ward=["a", "b", "c"] * 50)
    frame.loc[0, ["x2", "days"]] = None
    frame.loc[1, "x2"] = None
    spec = declcv.init(
        frame, target="died", duration="days", models="sksurv.linear_model.CoxPHSurvivalAnalysis"
    )
    report = run(spec, frame).report
    assert report.data.rows == 149
    assert report.estimate.metrics["c_index"].mean > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "survival"}, "needs a duration"),
        ({"models": "sksurv.tree.SurvivalTree"}, "needs a duration"),
        ({"duration": "days", "task": "regression"}, "takes no duration"),
        ({"duration": "died"}, "one other column"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(declcv.SpecError, match=message):
        declcv.init(cohort(), target="died", **options)
