import numpy as np

from tests.support import assert_close, run, spec_of, table


def test_it_is_the_weighted_gain_of_acting_on_the_out_of_fold_probabilities():
    frame = table(200).assign(y=lambda f: np.where(f.y, "ill", "well"), w=np.linspace(1, 3, 200))
    result = run(spec_of("GaussianNB", {"positive": "ill", "weights": "w"}, threshold=0.2), frame)
    said, curve = result.predictions, result.net_benefit.set_index("threshold")
    gains = np.where(said.actual == "ill", 1, -0.25)
    expected = [np.average(gains * called, weights=frame.w) for called in (said.probability_ill >= 0.2, 1)]
    benefit = result.report.threshold.net_benefit
    assert_close([curve.loc[0.2], [benefit.mean, benefit.all_positive]], [expected] * 2)
    assert benefit.interval[0] < benefit.mean < benefit.interval[1]
    useful = curve.loc[slice(*benefit.useful)]
    assert (useful.net_benefit > useful.all_positive.clip(lower=0)).all()
    rates = result.thresholds.query("threshold >= 0.2").iloc[0]
    assert_close(rates.iloc[1:], [own.mean for own in result.report.threshold.rates.values()][:3])


def test_without_two_classes_or_probabilities_there_is_none():
    assert run(spec_of("GaussianNB"), table(classes=3)).net_benefit.empty
    assert run(spec_of("RidgeClassifier"), table()).net_benefit.empty
