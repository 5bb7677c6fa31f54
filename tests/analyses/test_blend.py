"""What a report says of a blend, and how the analyses, the checks and the commands treat one."""

import json

import numpy as np
import pytest
from sklearn.inspection import permutation_importance

from declcv.report.text.markdown import to_markdown
from tests.search.test_blend import BLEND, CLASSIFIERS, GRID, REGRESSORS, bent, splits_of, vote
from tests.support import assert_close, cli, folds, run, spec_of


def summary(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def nested():
    return run(spec_of(REGRESSORS, grid=GRID, search=BLEND), bent(400))


def test_the_summary_has_the_members_and_the_paired_comparison(nested):
    report = nested.report
    weights = [member.weight for member in report.best.members]
    assert weights == sorted(weights, reverse=True)
    assert report.candidates[report.best.candidate].rank == 1
    comparison = report.blend.comparison
    assert_close(comparison.difference, report.estimate.metrics["r2"].mean - report.blend.single.mean)
    assert 0 < comparison.interval[0] < comparison.difference
    text = summary(nested)
    assert f"Winner a blend of {len(weights)} of the 9 candidates" in text
    assert "Blend better than the best single candidate's" in text
    assert not {"Top", "Chosen", "Compared"} & set(text.split())
    assert set(nested.predictions.model) == {"blend"}
    assert set(nested.model_predictions["tree"].model) == {"tree"}


def test_the_methods_give_the_rule_and_every_member(nested):
    text = " ".join(to_markdown(nested.report).split())
    assert "greedy selection with replacement" in text
    assert text.count("(weight 0.") == len(nested.report.best.members)


def test_a_flat_blend_is_called_optimistic_and_is_not_tested_against_its_best_member():
    result = run(spec_of(REGRESSORS, search=BLEND, validation={"nested": False}), bent())
    report = result.report
    assert report.estimate.kind == "selection"
    assert_close(report.estimate.selection_score, report.estimate.metrics["r2"].mean)
    assert report.blend.comparison is None
    assert "which is optimistic" in summary(result)
    assert "only nested: true compares the two fairly" in summary(result)


def test_the_analyses_are_of_each_folds_blend():
    frame = bent()
    X = frame.drop(columns="y")
    analyses = {"importance": {"repeats": 2}, "learning_curve": [0.5, 1], "permutation_test": 2}
    result = run(spec_of(REGRESSORS, search=BLEND, analyses=analyses), frame)
    report = result.report
    losses = []
    for members, (train, test) in zip(report.blend.folds, splits_of(result), strict=True):
        model = vote(members).fit(X.iloc[train], frame.y[train])
        found = permutation_importance(model, X.iloc[test], frame.y[test], n_repeats=2, random_state=0)
        losses.append(found.importances_mean)
    importance = {entry.feature: entry.mean for entry in report.importance}
    assert_close([importance[name] for name in X], np.mean(losses, axis=0))
    assert report.coefficients == []
    half, whole = (point.metrics["r2"] for point in report.learning_curve)
    assert whole.folds == folds(result)
    assert half.mean < whole.mean
    assert max(report.permutation_test.scores) < 0.05


def test_the_page_draws_the_blend_beside_the_models(tmp_path):
    spec = spec_of(CLASSIFIERS, {"positive": "ill"}, grid=GRID, search=BLEND, metrics=["log_loss"])
    result = run(spec, bent(300, ("ill", "well")), test=bent(80, ("ill", "well"), seed=1))
    page = (result.save(tmp_path) / "report.html").read_text("utf-8")
    assert 'id="blend"' in page
    assert "The best member of the blend is highlighted" in page
    for name, has_models in {"roc": True, "net-benefit": True, "test-roc": False}.items():
        figure = (tmp_path / "figures" / f"{name}.svg").read_text("utf-8")
        assert ">blend" in figure
        assert (">linear" in figure) == has_models
    assert set(result.test_predictions.model) == {"blend"}


def test_the_test_tables_plots_name_a_single_winner_and_the_roc_curves_differ_in_title(tmp_path):
    frame = bent(150).assign(y=np.arange(150) % 3)
    frame["sure"] = frame.y * 10
    models = [{"name": "tree", "use": "DecisionTreeClassifier"}, {"name": "guess", "use": "DummyClassifier"}]
    result = run(spec_of(models, search=BLEND, metrics=["log_loss"]), frame[:120], test=frame[120:])
    assert not result.report.best.is_blend
    figures = result.save(tmp_path) / "figures"
    on_test = (figures / "test-roc.svg").read_text("utf-8")
    assert "Predictions of tree" in on_test
    assert "blend" not in on_test
    assert "ROC curve of each model" in (figures / "roc-models.svg").read_text("utf-8")
    assert "ROC curve of each model" not in (figures / "roc.svg").read_text("utf-8")


def test_reproduce_and_diff_know_the_members(tmp_path):
    bent().to_csv(tmp_path / "data.csv", index=False)
    for name, search in (("single", {}), ("blend", BLEND | {"race": True, "time_limit": "1h"})):
        spec = spec_of(REGRESSORS, {"path": "data.csv"}, grid=GRID, search=search)
        (tmp_path / f"{name}.yaml").write_text(json.dumps(spec))
        run(tmp_path / f"{name}.yaml").save(tmp_path / name, html=False)
    assert cli("reproduce", tmp_path / "blend").exit_code == 0
    compared = cli("diff", tmp_path / "single", tmp_path / "blend")
    assert compared.exit_code == 0
    assert "weight of near with" in compared.output

    stored = json.loads((tmp_path / "blend/report.json").read_text())
    stored["best"]["members"][0]["weight"] += 0.1
    (tmp_path / "blend/report.json").write_text(json.dumps(stored))
    changed = cli("reproduce", tmp_path / "blend")
    assert changed.exit_code == 1
    assert "members" in changed.output
