import pytest

from declcv.errors import closest
from tests.support import refusal, spec_of


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rfb", "rbf"),
        ("sed", "seed"),
        ("grd", "grid"),
        ("metric", "metrics"),
        ("Grid-Edge", "grid_edge"),
        ("n_neighbours", "n_neighbors"),
        ("LogisticRegresor", "LogisticRegressor"),
    ],
)
def test_a_misspelling_is_corrected(typed, meant):
    assert closest(typed, ["other", meant]) == meant


@pytest.mark.parametrize(
    ("typed", "other"),
    [
        ("subgroups", "groups"),
        ("mase", "mse"),
        ("rmspe", "rmse"),
        ("SVM", "SVR"),
        ("f2_weighted", "f1_weighted"),
        ("min_features", "max_features"),
        ("max_depth", "max_iter"),
        ("recall_micro", "recall_macro"),
        ("visit_3", "visit_2"),
        ("unsuccessful", "successful"),
        ("female", "male"),
        ("ElasticNetClassifier", "ElasticNet"),
    ],
)
def test_a_word_with_another_meaning_is_never_suggested(typed, other):
    assert closest(typed, [other]) is None


def test_a_word_between_two_choices_picks_neither():
    assert closest("LinearSVM", ["LinearSVC", "LinearSVR"]) is None


def test_a_misplaced_key_is_told_its_place():
    assert "as validation.n_splits" in refusal(spec_of("SVC", n_splits=3))
    assert "at the top level" in refusal(spec_of("SVC", validation={"seed": 3}))
