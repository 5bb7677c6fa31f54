"""`diff` over different tables, against scipy's ranks and tests."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from declcv.review.benchmark.data_sets import by_data_set
from declcv.review.benchmark.scores import Scores
from declcv.review.stored_report import StoredReport
from declcv.statistics.ranks import Ranks
from tests.support import assert_close, cli, run, spec_of, table

MODELS = {"line": "Ridge", "near": "KNeighborsRegressor", "mean": "DummyRegressor"}
TABLES = ["ash", "elm", "fir", "oak"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Runs a spec on one of the tables, once, and gives its folder."""
    root = tmp_path_factory.mktemp("benchmark")
    for seed, name in enumerate(TABLES):
        table(40, classes=0, seed=seed).to_csv(root / f"{name}.csv", index=False)

    def study(name, data_set, model, data=None, **sections):
        if not (root / name).exists():
            sections = {"name": name, "metrics": "mae", "validation": {"n_splits": 2}, **sections}
            spec = spec_of(model, {"path": str(root / f"{data_set}.csv"), **(data or {})}, **sections)
            run(spec).save(root / name, html=False)
        return root / name

    return study


@pytest.fixture
def together(study):
    models = [{"name": name, "use": use} for name, use in MODELS.items()]
    return [study(f"all-{name}", name, models) for name in TABLES]


@pytest.fixture
def apart(study):
    return [study(f"{name}-{model}", name, use) for name in TABLES for model, use in MODELS.items()]


def scores_of(folders):
    return Scores(by_data_set([StoredReport.read(folder) for folder in folders]))


def diff(*arguments, status=0):
    outcome = cli("diff", *arguments)
    assert outcome.exit_code == status, outcome.output
    return " ".join(outcome.output.split())


@pytest.mark.parametrize(("data_sets", "models", "digits"), [(12, 4, 6), (20, 5, 1), (7, 2, 6)])
def test_the_tests_are_scipys_with_holms_adjustment(data_sets, models, digits):
    noise = np.random.default_rng(0).normal(size=(data_sets, models))
    scores = (noise + 1.2 * np.arange(models)).round(digits)
    ranks = Ranks(scores)
    assert_close(ranks.mean_ranks, pd.DataFrame(scores).rank(axis=1, ascending=False).mean())
    if models > 2:
        assert_close(ranks.friedman, tuple(stats.friedmanchisquare(*scores.T)))
    raw = np.array([stats.wilcoxon((scores[:, p.a] - scores[:, p.b]).round(9)).pvalue for p in ranks.pairs])
    holm = np.maximum.accumulate(np.sort(raw) * np.arange(len(raw), 0, -1)).clip(max=1)
    assert_close(np.array([pair.p_value for pair in ranks.pairs])[raw.argsort()], holm)
    distinct = {(pair.a, pair.b) for pair in ranks.pairs if pair.distinct}
    assert distinct.isdisjoint(pair for clique in ranks.cliques for pair in combinations(clique, 2))


def test_a_clean_sweep_tells_models_apart_just_from_the_data_sets_needed():
    def sweep(data_sets):
        return Ranks(np.outer(np.arange(1, data_sets + 1), [4.0, 3, 2, 1]))

    assert sweep(3).data_sets_needed == 8
    assert (sweep(7).cliques, sweep(8).cliques) == ([[0, 1, 2, 3]], [])


def test_models_that_always_tie_do_not_differ():
    ranks = Ranks(np.ones((5, 3)))
    assert [ranks.friedman.p_value, *(pair.p_value for pair in ranks.pairs)] == [1] * 4


def test_reports_of_several_models_are_ranked_into_a_folder(together, tmp_path):
    printed = diff(*together, "-o", tmp_path)
    reports = [StoredReport.read(folder).report for folder in together]
    want = pd.DataFrame([{m.name: m.metrics["mae"].mean for m in r.models} for r in reports], TABLES)
    assert_close(pd.read_csv(tmp_path / "scores.csv", index_col=0).loc[TABLES, list(MODELS)], want)
    mean_ranks = pd.read_csv(tmp_path / "ranks.csv", index_col="model").mean_rank
    assert_close(mean_ranks[list(MODELS)], want.rank(axis=1).mean())
    friedman = json.loads((tmp_path / "ranks.json").read_text())["friedman"]
    assert_close(friedman["p_value"], stats.friedmanchisquare(*want.to_numpy().T).pvalue)
    assert "Friedman's test over 4 data sets" in printed
    assert "takes at least 7 data sets" in printed
    assert "line (" in (tmp_path / "critical-difference.svg").read_text()

    diff(*together[:2], "-o", tmp_path)
    assert not (tmp_path / "pairs.tex").exists()
    (tmp_path / "ranks.tex").write_text("mine")
    assert "ranks.tex" in diff(*together, "-o", tmp_path, status=2)
    assert (tmp_path / "ranks.tex").read_text() == "mine"


def test_a_spec_for_each_table_and_pipeline_gives_the_same_table(together, apart):
    pd.testing.assert_frame_equal(scores_of(apart).table, scores_of(together).table)
    assert "Can't judge" not in diff(*apart, "--fail-if-worse", status=1)


def test_models_are_matched_by_what_they_fit_if_the_names_say_nothing(study):
    cells = [(name, use) for name in TABLES[:2] for use in ("Ridge", "Lasso")]
    folders = [study(f"run{i}", name, use) for i, (name, use) in enumerate(cells)]
    assert list(scores_of(folders).complete) == ["Ridge", "Lasso"]
    strong = {"use": "Ridge", "with": {"alpha": 99}}
    folders += [study(f"strong{i}", name, strong) for i, name in enumerate(TABLES[:2])]
    assert list(scores_of(folders).complete) == ["run0", "run1", "strong0"]


def test_other_features_of_a_file_are_the_same_data_set(study, apart):
    fewer = [study(f"{name}-few", name, "Ridge", {"features": ["x0"]}) for name in TABLES[:2]]
    assert scores_of([*apart[:6], *fewer]).complete.shape == (2, 4)


def test_what_is_missing_is_said_plainly(study, apart, tmp_path):
    assert "Left out of the ranks for a missing score: oak (no mean)." in diff(*apart[:-1])
    assert "No tests: 2 data sets are too few." in diff(*apart[:6])
    assert "they need at least 2 data sets" in diff(*apart[:5])
    assert "only one model" in diff(*apart[::3])
    assert "both score" in diff(*apart, apart[0], status=2)
    assert "share no metric: mae is not in" in diff(
        *apart, study("r2", "oak", "Lasso", metrics="r2"), status=2
    )
    assert "on one table" in diff(*apart[:3], "-o", tmp_path, status=2)


def test_a_difference_across_two_tables_is_neither_better_nor_worse(study, apart):
    printed = diff(apart[0], apart[3]).replace("Can't tell whether B is worse", "")
    assert " better" not in printed
    assert "worse" not in printed
    assert " worse Not paired" in diff(apart[0], study("reseeded", "ash", "DummyRegressor", seed=1))
