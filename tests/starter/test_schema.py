import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import declcv
from declcv.errors import SpecError
from declcv.formats import SpecFile
from declcv.spec.compile.axes import _FORMS
from declcv.spec.resolved import resolved
from declcv.spec.schema import spec_schema
from declcv.spec.yaml.source import Source
from declcv.targets import KINDS

SPECS = sorted(Path(__file__).parents[2].glob("specs/*.yaml"))


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(spec_schema(SpecFile, KINDS.metric_names))


def spec(text):
    return {"data": {"builtin": "iris"}, "model": "SVC"} | Source(text, "").value


def test_the_command_prints_a_valid_schema(cli, validator):
    schema = json.loads(cli("schema").stdout)
    assert schema == validator.schema
    del schema["$defs"]["Step"]["allOf"][10:]  # The rules have one form, and checking them all is slow.
    Draft202012Validator.check_schema(schema)


def test_the_examples_pass_as_written_and_resolved(validator):
    assert SPECS
    for path in SPECS:
        validator.validate(Source.read(path).value)
        validator.validate(resolved(declcv.load(path)))


def test_a_first_spec_and_the_spec_of_its_report_pass(validator, cli, people):
    cli("init", "people.csv", "--target", "y", "-o", "a.yaml")
    cli(
        "validate",
        "a.yaml",
        "--set",
        "model.forest.n_estimators=1",
        "--set",
        "validation={n_splits: 2, nested: false}",
    )
    for path in ("a.yaml", "reports/a/spec.yaml"):
        assert validator.is_valid(Source.read(Path(path)).value)


@pytest.mark.parametrize(
    "text",
    [
        "{pipeline: StandardScaler, metrics: accuracy, validation: kfold, checks: {mute: overfit}}",
        "{pipeline: null, grid: null, metrics: null, gates: null, validation: null}",
        "model: {use: sklearn.svm.SVC, with: null}",
        "model: {use: lightgbm.LGBMClassifier, with: {num_leaves: 3}}",
        "model: {use: VotingClassifier, with: {estimators: [SVC, {name: b, use: SVC, with: {C: 2}}]}}",
        "model: {use: CalibratedClassifierCV, with: {cv: {use: KFold, with: {n_splits: 3}}}}",
        "pipeline: [{use: SelectKBest, with: {score_func: {ref: sklearn.feature_selection.chi2}}}]",
        "pipeline: [{columns: [{select: numeric}], with: {sparse_threshold: 0}}, passthrough]",
        "grid: [{model.C: {logspace: [-1, 1, 3]}}, {model.degree: {range: [1, 3]}}]",
        "pipeline: [{columns: [{select: {positions: [0]}, steps: drop}], remainder: drop, output: pandas}]",
        "{name: 2024, gates: {metric: accuracy, min: 0.5}}",
    ],
)
def test_short_forms_pass_as_they_do_in_declcv(validator, text):
    declcv.load(spec(text))
    assert list(validator.iter_errors(spec(text))) == []


@pytest.mark.parametrize(
    "text",
    [
        "modle: SVC",
        "data: {path: a.csv}",
        "model: SVCC",
        "model: {name: a}",
        "model: {use: SVC, steps: [SVC]}",
        "model: {use: SVC, with: {c: 1}}",
        "model: [{use: sklearn.svm.SVC, with: {c: 1}}]",
        "model: {steps: [StandardScalar, SVC]}",
        "model: {use: BaggingClassifier, with: {estimator: {use: SVC, with: {c: 1}}}}",
        "model: {use: VotingClassifier, with: {estimators: [{use: SVC, with: {c: 1}}]}}",
        "pipeline: [{columns: [{select: numeric, steps: [{use: PCA, with: {n: 1}}]}]}]",
        "pipeline: [{columns: [{select: numeric}], with: {sparse: 0}}]",
        "grid: {model: [{use: SVC, with: {c: 1}}]}",
        "grid: {model.C: 1}",
        "grid: {model.C: {logspace: [1, 2]}}",
        "grid: {model.C: {geomspace: [1, 2, 3]}}",
        "metrics: [acuracy]",
        "validation: {scheme: k_fold}",
    ],
)
def test_mistakes_fail_as_they_do_in_declcv(validator, text):
    with pytest.raises(SpecError):
        declcv.load(spec(text))
    assert not validator.is_valid(spec(text))


def test_a_spec_that_extends_another_needs_no_other_key(validator):
    assert validator.is_valid({"extends": "base.yaml", "data": {"drop": ["a"]}, "search": None})
    assert not validator.is_valid({"data": {"builtin": "iris"}})


def test_every_kind_of_range_is_known(validator):
    assert (
        validator.schema["$defs"]["Grid"]["additionalProperties"]["anyOf"][1]["properties"].keys()
        == _FORMS.keys()
    )


def test_every_field_is_described(validator):
    models = {"spec": validator.schema, **validator.schema["$defs"]}
    fields = {
        (name, key): f for name, model in models.items() for key, f in model.get("properties", {}).items()
    }
    assert len(fields) > 50
    assert [where for where, field in fields.items() if not field.get("description")] == []


def test_arguments_have_defaults_choices_and_descriptions(validator):
    rules = validator.schema["$defs"]["Step"]["allOf"]
    (rule,) = (rule for rule in rules if "sklearn.svm.SVC'" in str(rule["if"]))
    kernel = rule["then"]["properties"]["with"]["properties"]["kernel"]
    assert kernel["default"] == "rbf"
    assert "poly" in kernel["examples"]
    assert "kernel type" in kernel["description"]
