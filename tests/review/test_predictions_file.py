import numpy as np
import pytest

from declcv.review.predictions_file import read_predictions
from tests.support import run, spec_of, table


@pytest.mark.parametrize(("model", "classes", "metric"), [("GaussianNB", 3, "log_loss"), ("Ridge", 0, "mae")])
def test_the_file_gives_the_predictions_of_the_search(model, classes, metric, tmp_path):
    frame = table(90, classes=classes).assign(ward=np.arange(90) % 15, w=1 + np.arange(90) % 4)
    result = run(spec_of(model, {"groups": "ward", "weights": "w"}, metrics=metric), frame)
    result.save(tmp_path, html=False)
    stored = read_predictions(tmp_path / "predictions.csv", result.report)
    searched = result._search.results.predictions
    assert stored.sizes == searched.sizes
    for array in ("rows", "fold_of", "truth", "weights"):
        assert getattr(stored, array) == pytest.approx(getattr(searched, array))
    assert stored.responses.keys() == searched.responses.keys()
    for method, response in searched.responses.items():
        assert stored.responses[method] == pytest.approx(response)
    assert len(set(zip(stored.groups, searched.groups, strict=True))) == 15
