"""A spec can't run code or touch files unless its caller allows that."""

import sys

import pytest

import declcv
from tests.support import folds, refusal, run, spec_of, table


def with_function(ref):
    return spec_of("SVC", pipeline=[{"use": "FunctionTransformer", "with": {"func": {"ref": ref}}}])


def with_argument(step, **args):
    return spec_of("SVC", pipeline=[{"use": step, "with": args}])


@pytest.mark.parametrize(
    "spec",
    [
        spec_of("collections.OrderedDict"),
        spec_of("sklearn.utils._testing.MinimalClassifier"),
        spec_of("lightgbm.Booster"),
        spec_of("lightgbm.sklearn.Path"),
        spec_of("GridSearchCV"),
        spec_of({"use": "lightgbm.LGBMClassifier", "with": {"forcedsplits_filename": "splits.json"}}),
        spec_of(
            {"use": "lightgbm.LGBMClassifier", "with": {"objective": "binary forcedbins_filename=bins.json"}}
        ),
        with_function("os.getcwd"),
        with_function("numpy.load"),
        with_function("sklearn.datasets.load_files"),
        with_function("sklearn.metrics.pairwise.Parallel"),
        with_argument("CountVectorizer", input="filename"),
        with_argument("FeatureAgglomeration", memory="somewhere"),
        spec_of(
            "SVC", pipeline=["FeatureAgglomeration"], grid={"featureagglomeration.memory": ["somewhere"]}
        ),
        {**spec_of("tests.estimators.Model"), "allow": ["tests"]},
    ],
)
def test_refused(spec):
    with pytest.raises(declcv.SpecError):
        declcv.load(spec)


def test_a_module_is_refused_before_it_is_imported(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "local_model.py").write_text(
        "from sklearn.svm import SVC\nfrom os import getcwd\nclass Mine(SVC): pass\n"
    )
    (tmp_path / "s.yaml").write_text("data: {builtin: iris}\nmodel: local_model.Mine\n")
    assert "--allow local_model" in refusal(tmp_path / "s.yaml")
    assert "local_model" not in sys.modules
    assert folds(run(tmp_path / "s.yaml", allow="local_model")) == folds(
        run(tmp_path / "s.yaml", overrides={"model": "SVC"})
    )
    assert "not a scoring function" in refusal(with_function("local_model.getcwd"), allow="local_model")


def test_ufuncs_and_scoring_functions_need_no_permission():
    assert run(with_function("numpy.tanh"), table()).report.estimate.metrics["accuracy"].mean > 0.6
    spec = with_argument(
        "SelectKBest", k=2, score_func={"ref": "sklearn.feature_selection.mutual_info_classif"}
    )
    assert declcv.load(spec).build_pipeline()[0].score_func.keywords == {"random_state": 0}
