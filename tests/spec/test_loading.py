import numpy as np
import pydantic
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler

import declcv
from declcv.spec.yaml.overrides import parse_override
from declcv.spec.yaml.source import Source, to_yaml
from tests.support import assert_close, refusal, run, spec_of, table


def params(spec):
    return list(ParameterGrid(declcv.load(spec).param_grid()))


def test_scalars_follow_yaml_1_2_and_survive_a_round_trip():
    values = Source(
        "[1e-3, no, on, 010, '1:30', 1:30, 2024-01-01, ~, True, -.inf, 0x1f, '1e3', 1_000]", "s"
    ).value
    assert values == [
        0.001,
        "no",
        "on",
        10,
        "1:30",
        "1:30",
        "2024-01-01",
        None,
        True,
        -np.inf,
        31,
        "1e3",
        "1_000",
    ]
    assert Source(to_yaml(values), "s").value == values


@pytest.mark.parametrize(
    "save", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: f"---\n{t}...\n"]
)
def test_a_spec_as_editors_save_it(tmp_path, save):
    (tmp_path / "größe.yaml").write_bytes(save("data: {builtin: iris}\nmodel: SVC\n").encode())
    assert declcv.load(tmp_path / "größe.yaml") == declcv.load(
        {"name": "größe", "data": {"builtin": "iris"}, "model": "SVC"}
    )


def test_anchors_and_merges():
    assert Source("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}", "s").value["b"] == {"x": 1, "y": 3}


def test_a_spec_is_frozen():
    with pytest.raises(pydantic.ValidationError):
        declcv.load(spec_of("SVC")).seed = 1


def test_pipeline_is_plain_named_and_seeded():
    model = {
        "use": "BaggingClassifier",
        "with": {"estimator": {"use": "MLPClassifier", "with": {"hidden_layer_sizes": [3, 2]}}},
    }
    pipeline = declcv.load(
        spec_of(model, seed=5, pipeline=["PCA", {"use": "PCA", "with": {"random_state": 1}}, "passthrough"])
    ).build_pipeline()
    assert [name for name, _ in pipeline.steps] == ["pca-1", "pca-2", "passthrough", "model"]
    seeds = {key: value for key, value in pipeline.get_params().items() if key.endswith("random_state")}
    assert sorted(seeds.values()) == [1, 5, 5, 5]
    assert pipeline[-1].estimator.hidden_layer_sizes == (3, 2)


def test_a_named_column_leaves_the_type_selectors():
    branches = [{"select": "numeric"}, {"select": ["X1 "]}, {"select": "categorical"}]
    pipeline = declcv.load(spec_of("SVC", pipeline=[{"columns": branches}])).build_pipeline(table())
    assert [columns for _, _, columns in pipeline[0].transformers] == [["x0", "x2", "x3"], ["x1"], []]


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        ({"range": [1, 8, 3]}, [1, 4, 7]),
        ({"range": [0.5, 2, 0.5]}, [0.5, 1, 1.5]),
        ({"linspace": [1, 2, 3]}, [1, 1.5, 2]),
        ({"logspace": [-1, 1, 3]}, [0.1, 1, 10]),
        (np.array([1.0, 2.0]), [1, 2]),
    ],
)
def test_ranges(axis, expected):
    assert declcv.load(spec_of("SVC", grid={"model.C": axis})).param_grid() == [{"model__C": expected}]


def test_several_models_come_in_order_with_their_own_keys():
    models = [{"name": "svm", "use": "SVC"}, {"name": "bayes", "use": "GaussianNB"}]
    spec = declcv.load(
        spec_of(
            models,
            pipeline=["PCA"],
            grid={"svm.C": [1, 0.01], "pca.n_components": [1, 2]},
            validation={"nested": False},
        )
    )
    result = run(spec, frame := table())
    assert [(c.model, *c.params.values()) for c in result.report.candidates] == [
        *[("svm", 1, 1), ("svm", 1, 0.01), ("svm", 2, 1), ("svm", 2, 0.01)],
        *[("bayes", 1), ("bayes", 2)],
    ]
    search = GridSearchCV(spec.build_pipeline(), spec.param_grid(), cv=spec.splits(frame)).fit(
        *spec.load_data(frame)
    )
    assert_close(result.candidates["accuracy_mean"], search.cv_results_["mean_test_score"])


def test_a_grid_about_another_model_adds_no_candidate():
    grids = [{"svc.C": [1, 2]}, {"svc.kernel": ["linear"]}, {"gaussiannb.var_smoothing": [0.1]}]
    assert len(params(spec_of(["SVC", "GaussianNB", "Perceptron"], grid=grids))) == 5


def test_a_swapped_step_takes_the_grids_arguments():
    grid = {"reduce": ["PCA", "TruncatedSVD"], "reduce.n_components": [1, 2]}
    result = run(spec_of("SVC", pipeline=[{"name": "reduce", "use": "passthrough"}], grid=grid), table())
    built = [candidate.recipe.build()[0] for candidate in result.experiment.candidates]
    assert [(type(step).__name__, step.n_components) for step in built] == [
        ("PCA", 1),
        ("PCA", 2),
        ("TruncatedSVD", 1),
        ("TruncatedSVD", 2),
    ]


def test_random_search_draws_what_scikit_learn_draws():
    search = {"method": "random", "n": 6}
    drawn = params(
        spec_of(
            "SVC",
            seed=3,
            search=search,
            grid={
                "model.C": {"loguniform": [0.1, 9]},
                "model.degree": {"randint": [1, 4]},
                "model.tol": {"uniform": [1, 3]},
            },
        )
    )
    space = {
        "model__C": stats.loguniform(0.1, 9),
        "model__degree": stats.randint(1, 4),
        "model__tol": stats.uniform(1, 2),
    }
    assert drawn == list(ParameterSampler(space, 6, random_state=3))
    lists = {"C": [1, 2, 3, 4], "degree": [1, 2, 3]}
    drawn = params(
        spec_of("SVC", seed=3, search=search, grid={f"model.{key}": v for key, v in lists.items()})
    )
    assert [tuple(p.values()) for p in drawn] == sorted(
        (p["C"], p["degree"]) for p in ParameterSampler(lists, 6, random_state=3)
    )


@pytest.mark.parametrize(
    ("grid", "count"),
    [
        ({"model.degree": {"randint": [1, 4]}}, 3),
        ({f"model.{key}": {"linspace": [1, 2, 100_000]} for key in ("C", "tol", "gamma", "coef0")}, 10),
    ],
)
def test_random_search_has_no_repeats_in_small_and_huge_spaces(grid, count):
    drawn = params(spec_of("SVC", search={"method": "random", "n": 10}, grid=grid))
    assert len(set(map(repr, drawn))) == len(drawn) == count


def test_set_early_stopping_is_the_argument_of_a_scikit_learn_class():
    spec = declcv.load(spec_of("MLPClassifier"), overrides={"model.early_stopping": True})
    assert spec.build_pipeline()[-1].early_stopping is True


def test_overrides():
    texts = (
        "seed=4",
        "model.C=1e-2",
        "pipeline.pca.with.whiten=true",
        "validation.n_splits=3",
        "grid.model.gamma=[1, 2]",
    )
    spec = declcv.load(
        spec_of("SVC", pipeline=["PCA"], validation="kfold"), overrides=dict(map(parse_override, texts))
    )
    assert spec == declcv.load(
        spec_of(
            {"use": "SVC", "with": {"C": 0.01}},
            seed=4,
            pipeline=[{"use": "PCA", "with": {"whiten": True}}],
            validation={"scheme": "kfold", "n_splits": 3},
            grid={"model.gamma": [1, 2]},
        )
    )
    assert refusal(spec_of("SVC"), overrides={"model.gama": 1}).startswith(
        "--set model.gama: SVC has no parameter"
    )
