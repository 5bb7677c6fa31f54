"""Every problem in a spec is found before fitting, with its place and its remedy."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import declcv
from tests.support import refusal, spec_of, table

IRIS = "data: {builtin: iris}\n"
EXAMPLES = [path.read_text("utf-8") for path in sorted(Path(__file__).parents[2].glob("specs/*.yaml"))]


@pytest.fixture
def message(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text):
        Path("s.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        with pytest.raises(declcv.SpecError) as caught:
            declcv.validate("s.yaml", cache=False)
        return str(caught.value)

    return load


def test_the_form_of_a_message(message):
    assert message(IRIS + "model:\n  use: KNeighborsClassifier\n  with: {n_neighbours: 7}\n") == (
        "s.yaml:4:10: KNeighborsClassifier has no parameter 'n_neighbours'\n"
        "    4 |   with: {n_neighbours: 7}\n"
        "      |          ^^^^^^^^^^^^\n"
        "  did you mean 'n_neighbors'?"
    )


def test_all_problems_come_at_once_in_line_order(message):
    text = message(
        "data: {builtin: iris, drop: [sepal]}\n"
        "pipeline: [StandardScalar]\n"
        "model: {use: SVC, with: {C: -1, kernel: rfb}}\n"
        "grid: {model.gama: [1]}\n"
        "metrics: [acuracy]\n"
        "sed: 1\n"
    )
    places = [line.split(": ")[0] for line in text.splitlines() if line.startswith("s.yaml")]
    assert places == [f"s.yaml:{place}" for place in ("1:30", "2:12", "3:29", "3:41", "4:8", "5:11", "6:1")]
    for word in ("StandardScaler", "rbf", "gamma", "accuracy", "seed"):
        assert f"did you mean '{word}'?" in text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model: SVC\nmodel: SVC", "s.yaml:3:1: the key 'model' is repeated"),
        ("model:\n\tuse: SVC", "s.yaml:3:1: YAML doesn't allow a tab"),
        ("model: {use: SVC, with: {class_weight: None}}", "write null"),
        ("model: {use: MLPClassifier, with: {hidden_layer_sizes: (1, 2)}}", "[1, 2]"),
        ("model: SVC\ngrid: {model__C: [1]}", "write model.C"),
        ("model: SVC\ngrid: {C: [1]}", "did you mean 'model.C'?"),
        ("model: SVC\ngrid: {model.C: 1}", "square brackets"),
        ("model: SVC\ngrid: {model.C: [1, -1]}", "s.yaml:3:21: SVC's C must be"),
        ("model: SVC\ngrid: {model.C: {uniform: [1, 2]}}", "method: random"),
        ("model: SVC\ngrid: {model.C: {logspace: [1, 1000, 4]}}", "exponents"),
        ("model: SVC\ngrid: {model.degree: {linspace: [1, 3, 3]}}", "whole numbers"),
        ("model: SVC\ngrid: {model.C: {range: [3, 1]}}", "empty"),
        (
            "pipeline: [PCA]\nmodel: SVC\ngrid: {pca: [PCA, passthrough], pca.whiten: [true]}",
            "may be passthrough",
        ),
        ("model: SVC\ngrid: {model: [SVC, SVR]}", "SVR is for regression"),
        ("model: AdaBoostClassifier\ngrid: {model.estimator.max_depth: [1]}", "under 'with' first"),
        ("model: {use: SVC, C: 1}", "go under 'with'"),
        ("model: SVC\nmetrics: [pr_auc]", "did you mean 'average_precision'?"),
        ("model: SVC\nvalidation: {k: 3}", "did you mean 'n_splits'?"),
        ("model: SVC\ngrid: {svc.C: [1]}", "did you mean 'model'?"),
        ("model: SVC\npipeline: [RandomOverSampler]", "imblearn.over_sampling.RandomOverSampler"),
        ("model:\u00a0SVC", "s.yaml:2:7: this is a no-break"),
        ("model: SVC(C=1)", "is Python"),
        ("model: LGBMClassifier", "lightgbm.LGBMClassifier"),
        ("model: PCA", "neither a classifier nor a regressor"),
        ("model: [SVC, Ridge]", "another model"),
        ("model: OneVsRestClassifier", "needs the argument 'estimator'"),
        ("model: {use: OneVsRestClassifier, with: {estimator: SVC}}", "{use: SVC}"),
        ("pipeline: [SVC]\nmodel: SVC", "goes under 'model'"),
        ("pipeline: [{name: a, use: PCA}, {name: a, use: PCA}]\nmodel: SVC", "used twice"),
        ("pipeline: [{columns: [{select: [petal]}]}]\nmodel: SVC", "'petal' is not a feature"),
        ("pipeline: [{columns: [{select: [petal width (cm)]}]}]\nmodel: SVC", "no branch selects"),
        ("model: SVC\nmetrics: [r2]", "not a metric for classification"),
        ("model: SVC\nmetrics: [f1]", "use f1_macro"),
        ("model: SVC\nmetrics: [log_loss]", "CalibratedClassifierCV"),
        ("model: SVC\nvalidation: {n_splits: five}", "n_splits must be a whole number"),
        ("model: SVC\nvalidation: {shuffle: no}", "true or false"),
        ("model: SVC\nvalidation: {scheme: k_fold}", "did you mean 'kfold'?"),
        ("model: SVC\ngates: [{metric: f1_macro, min: 1}]", "add it to 'metrics'"),
        ("model: SVC\nchecks: {mute: [grid_edge]}", "did you mean 'grid-edge'?"),
        ("model: SVC\nsearch: {select: one_standard_error, prefer: {model.C: low}}", "not a key of the grid"),
        ("model: SVC\nname: ../elsewhere", "folder"),
        ("model: !!python/name:os.getcwd x", "tag"),
        ("", "'model' is missing"),
    ],
)
def test_messages(message, text, words):
    assert words in message(IRIS + text)


def test_a_spec_must_be_utf8(message):
    assert "s.yaml:2: the spec isn't UTF-8" in message((IRIS + "name: café").encode("cp1252"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# " + "x" * 2_000_000, "bytes"),
        ("a: " + "[" * 100_000, "nested"),
        ("a: &a [*a]", "nested"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "aliases"),
        ("model: SVC\ngrid: {model.C: {linspace: [1, 2, 10000000000]}}", "candidates"),
        (
            "model: SVC\ngrid: {model.C: {range: [1, 999]}, model.degree: {range: [1, 999]}}",
            "996,004 candidates",
        ),
        ("model: SVC\ngrid: {model.C: {range: [1, 99999]}}\nvalidation: leave_one_out", "fits"),
    ],
    ids=["size", "depth", "cycle", "aliases", "axis", "candidates", "fits"],
)
def test_limits(message, text, words):
    assert words in message(IRIS + text)


@pytest.mark.parametrize(
    ("change", "sections", "words"),
    [
        ({"x0": "word"}, {"model": "SVC"}, "SVC takes numbers, and 'x0' holds 'word'"),
        ({"x0": "word"}, {"model": "SVC", "pipeline": ["SimpleImputer"]}, "SimpleImputer takes numbers"),
        (
            {"x0": [np.nan, 1] * 60},
            {"model": "SVC", "pipeline": ["StandardScaler"]},
            "can't take missing values",
        ),
        ({"x0": np.datetime64("2024-01-01")}, {"model": "SVC"}, "set data.time to 'x0'"),
        ({"w": 1}, {"model": "KNeighborsClassifier"}, "can't be fitted with weights"),
        ({"w": 1}, {"model": "SVC", "pipeline": ["imblearn.over_sampling.SMOTE"]}, "changes the rows"),
        ({"w": 1}, {"model": "SVR", "metrics": ["neg_max_error"]}, "can't take data.weights"),
    ],
)
def test_data_that_a_model_cannot_take(change, sections, words):
    spec = spec_of(data={"weights": "w"} if "w" in change else {}, **sections)
    assert words in refusal(spec, table().assign(**change))


def loads_or_is_refused(spec):
    try:
        return isinstance(declcv.load(spec), declcv.Spec)
    except declcv.SpecError as error:
        return bool(str(error))


WORDS = [
    "use",
    "with",
    "steps",
    "columns",
    "select",
    "name",
    "ref",
    "range",
    "SVC",
    "PCA",
    "passthrough",
    "model",
    "kfold",
    "",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*WORDS, 1]), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(EXAMPLES), st.data())
def test_any_changed_value_loads_or_is_refused(example, data):
    document = node = yaml.safe_load(example)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    node[key] = data.draw(VALUES)
    assert loads_or_is_refused(document)


@settings(max_examples=200)
@given(
    example=st.sampled_from(EXAMPLES),
    at=st.floats(0.3, 1),
    cut=st.integers(0, 4),
    typed=st.text(":-{}[],&*!|>'\"#\t\n 0.e\x00é", max_size=3),
)
def test_any_typo_loads_or_is_refused(tmp_path_factory, example, at, cut, typed):
    path, at = tmp_path_factory.getbasetemp() / "typo.yaml", int(at * len(example))
    path.write_text(example[:at] + typed + example[at + cut :], "utf-8")
    assert loads_or_is_refused(path)


def test_many_long_ranges_are_refused_before_they_fill_the_memory():
    grids = [{"model.alpha": {"linspace": [i, 99, 1_000_000]}} for i in range(30)]
    assert "over 3,000,000 values in all" in refusal(spec_of("Ridge", grid=grids), table(classes=0))
