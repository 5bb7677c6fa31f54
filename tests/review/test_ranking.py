import pytest

from declcv.review.diff import Diff
from declcv.review.ranking import Ranking
from declcv.review.stored_report import StoredReport
from tests.support import run, spec_of, table


@pytest.fixture
def side(tmp_path):
    def side(name, model, frame=None, **sections):
        spec = spec_of(model, **{"name": name, "metrics": "mae", **sections})
        folder = tmp_path / f"{name}{len(list(tmp_path.iterdir()))}"
        run(spec, table(200, classes=0) if frame is None else frame).save(folder, html=False)
        return StoredReport.read(folder)

    return side


def test_reports_are_ranked_and_paired_against_the_first(side):
    models = {"near": "KNeighborsRegressor", "mean": "DummyRegressor", "line": "Ridge"}
    sides = [side(name, model, table(120, classes=0)) for name, model in models.items()]
    lines = Ranking(sides).lines()
    assert [line.split()[:2] for line in lines[1:4]] == [["1", "line"], ["2", "near"], ["3", "mean"]]
    raw = max(Diff(sides[0], other).paired("mae").p_value for other in sides[1:])
    assert lines[1].split()[-1] == f"{raw:.3f}"
    assert "Worse than A: mean." in " ".join(lines)
    assert max(map(len, lines)) <= 80
    assert [Ranking(sides).verdict(margin)[0] for margin in (0, 1)] == [False, True]


def test_what_cannot_be_compared_says_why(side):
    sides = [
        side("line", "Ridge"),
        side("small", "Ridge", table(200, classes=0).eval("y = y / 100")),
        side("skill", "Ridge", metrics="r2"),
        side("seed", "Ridge", seed=1),
    ]
    lines = Ranking(sides).lines()
    assert [line.split()[:2] for line in lines[3:5]] == [["-", "small"], ["-", "skill"]]
    for why in (
        "small against A: the rows' targets",
        "skill against A: skill has no mae",
        "seed against A: the folds differ",
    ):
        assert why in " ".join(lines)
    assert not Ranking(sides).verdict(1)[0]


def test_reports_of_one_name_go_by_their_folders(side):
    assert "same1" in " ".join(Ranking([side("same", "Ridge"), side("same", "Lasso")]).lines())
