import numpy as np
from sklearn.linear_model import LogisticRegression

from tests.analyses.mixed import PIPELINE, mixed, plain, splits_of
from tests.support import assert_close, run, spec_of, table

WANTED = {"analyses": {"importance": {"repeats": 1}}, "validation": {"n_splits": 3}}
TERMS = ["(intercept)", "x0", "x2", "kind_high", "kind_low", "kind_middle"]


def test_they_speak_for_the_positive_class_with_their_spread_over_the_folds():
    frame = mixed().assign(y=lambda f: np.where(f.y, "ill", "well"))
    result = run(spec_of("LogisticRegression", {"positive": "ill"}, pipeline=PIPELINE, **WANTED), frame)
    values = []
    for rows in (frame.index, *(train for train, _ in splits_of(result))):
        model = plain(LogisticRegression()).fit(frame.iloc[rows], frame.y[rows])[-1]
        values.append(-np.append(model.intercept_, model.coef_))
    found, over_folds = result.coefficients.set_index("term").loc[TERMS], np.array(values[1:])
    assert_close(
        found[["value", "mean", "std", "min"]].T,
        [values[0], over_folds.mean(0), over_folds.std(0), over_folds.min(0)],
    )
    assert result.run.fits.done == 3 + 3 + 1  # The fits for the importance are read too.
    assert set(found.label) == {"ill"}


def test_each_of_several_classes_has_its_own():
    frame = table(classes=3)
    found = run(spec_of("LogisticRegression", **WANTED), frame).coefficients.query("term == 'x0'")
    assert_close(
        found.sort_values("label").value, LogisticRegression().fit(frame.iloc[:, :4], frame.y).coef_[:, 0]
    )


def test_terms_without_names_are_numbered_and_other_models_have_none():
    step = {"use": "FunctionTransformer", "with": {"func": {"ref": "numpy.abs"}}}
    report = run(
        spec_of("Ridge", pipeline=[step], **WANTED),
        table(classes=0).add_prefix("c").rename(columns={"cy": "y"}),
    ).report
    assert {own.term for own in report.coefficients} == {"(intercept)", "x0", "x1", "x2", "x3"}
    assert "FunctionTransformer doesn't name" in report.analysis_notes[0]
    assert run(spec_of("GaussianNB", **WANTED), table()).coefficients.empty
