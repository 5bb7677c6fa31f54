import io
import json
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

import declcv
from declcv.models.archive import packed
from declcv.models.card import Card
from declcv.spec.yaml.source import Source

ENCODED = [{"columns": [{"select": "numeric"}, {"select": "categorical", "steps": ["OneHotEncoder"]}]}]


@pytest.fixture
def model(cli, spec):
    cli("fit", spec(data={"features": ["x", "code"]}, pipeline=ENCODED), "-o", "m.skops")
    return Path("m.skops")


def read(done):
    return pd.read_csv(io.StringIO(done.stdout))


def rewrite(path, member, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member].decode())
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_predictions_are_those_of_the_refitted_winner(cli, spec, people):
    path = spec(grid={"model.C": [1e-6, 1]}, metrics="log_loss")
    cli("fit", path, "-o", "models/m.skops")
    found, X = read(cli("predict", "models/m.skops", "people.csv")), people[["x", "other"]]
    plain = LogisticRegression().fit(X, people.y)
    assert list(found) == ["predicted", "probability_left", "probability_stayed"]
    assert found.predicted.tolist() == plain.predict(X).tolist()
    np.testing.assert_allclose(found.iloc[:, 1:], plain.predict_proba(X), atol=1e-9)


def test_the_model_is_a_plain_pipeline_with_no_trace_of_declcv(cli, model, people):
    with ZipFile(model) as archive:
        assert b"declcv" not in archive.read("schema.json")
    pipeline = skops.io.load(model, trusted=["numpy.dtype"])
    assert type(pipeline) is Pipeline
    assert list(pipeline.predict(people)) == read(cli("predict", model, "people.csv")).predicted.tolist()


def test_new_data_is_matched_by_name_and_read_as_in_training(cli, model, people):
    digits = people.code != "a"
    new = people[digits].assign(é=[f"0{n}" for n in range(digits.sum())])[["é", "code", "x"]]
    new.rename(columns={"x": "X"}).to_csv("new.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    assert "--encoding" in cli("predict", model, "new.csv", status=2).stderr
    cli("predict", model, "new.csv", "--encoding", "cp1252", "--keep", "é", "-o", "out.csv")
    found = pd.read_csv("out.csv", dtype={"é": str})
    assert found.pop("é").tolist() == new["é"].tolist()
    assert found.equals(read(cli("predict", model, "people.csv"))[digits].reset_index(drop=True))


def test_a_result_predicts_a_file_or_a_frame_as_the_saved_model_does(cli, model, people):
    result = declcv.validate("spec.yaml", jobs=1)
    expected = read(cli("predict", model, "people.csv"))
    pd.testing.assert_frame_equal(result.predict(Path("people.csv")), expected)
    pd.testing.assert_frame_equal(result.predict(people[::-2]), expected[::-2])
    Path("new.csv").write_bytes("é;code;x\n01;007;1,5\n".encode("cp1252"))
    found = result.predict("new.csv", keep="é", encoding="cp1252")
    assert found.pop("é").tolist() == ["01"]
    pd.testing.assert_frame_equal(found, result.predict(pd.DataFrame({"x": [1.5], "code": ["007"]})))
    with pytest.raises(declcv.SpecError, match="no column 'code'"):
        result.predict(people[["x"]])


def test_escape_codes_are_printed_as_text_and_written_as_they_are(cli, spec, people):
    people.replace({"left": "\x1b[2Jleft"}).to_csv("people.csv", index=False)
    cli("fit", spec(), "-o", "m")
    printed = cli("predict", "m", "people.csv")
    assert "\x1b" not in printed.output
    assert set(read(printed).predicted) == {r"\x1b[2Jleft", "stayed"}
    for _ in range(2):
        cli("predict", "m", "people.csv", "-o", "out.csv")
    assert set(pd.read_csv("out.csv").predicted) == {"\x1b[2Jleft", "stayed"}


def test_a_replaced_model_keeps_its_mode_and_its_link(cli, spec, model):
    before = model.read_bytes()
    model.chmod(0o600)
    Path("latest").symlink_to(model)
    cli("fit", spec(), "-o", "latest")
    assert Path("latest").is_symlink()
    assert (model.stat().st_mode & 0o777, model.read_bytes() != before) == (0o600, True)


@pytest.mark.parametrize("rows", ["1,1\n,\n3,3\n", ",\n1,1\n,\n"])
def test_a_row_of_missing_cells_gets_a_prediction(cli, spec, rows):
    cli("fit", spec(pipeline=["SimpleImputer"]), "-o", "m")
    Path("new.csv").write_text(f"x,other\n{rows}")
    assert len(read(cli("predict", "m", "new.csv"))) == 3


def test_ids_are_copied_and_a_known_target_is_scored(cli, spec, people):
    data = {"id": "code", "positive": "left", "weights": "w", "where": "other > -1"}
    people = people.assign(w=np.arange(80) + 1)
    people.to_csv("people.csv", index=False)
    cli("fit", spec(data=data, model="SVC", metrics=["recall", "roc_auc"]), "-o", "m")
    new = people.assign(y=people.y.mask(people.index < 10), x=people.x + people.other)
    new.to_csv("new.csv", index=False)
    done = cli("predict", "m", "new.csv")
    assert pd.read_csv(io.StringIO(done.stdout), dtype=str).code.tolist() == people.code.tolist()
    train, known = people[people.other > -1], new[new.y.notna() & (new.other > -1)]
    plain, X = SVC().fit(train[["x", "other"]], train.y, train.w), known[["x", "other"]]
    assert done.stderr.splitlines() == [
        f"Scored on {len(known)} rows of 80, with their weights:",
        f"  recall {recall_score(known.y, plain.predict(X), pos_label='left', sample_weight=known.w):.3f}",
        f"  roc_auc {roc_auc_score(known.y, plain.decision_function(X), sample_weight=known.w):.3f}",
    ]
    new.replace({"left": "moved"}).to_csv("new.csv", index=False)
    assert "Not scored: the target has 'moved'" in cli("predict", "m", "new.csv").stderr
    new[["x", "other"]].to_csv("new.csv", index=False)
    done = cli("predict", "m", "new.csv")
    assert (list(read(done)), done.stderr) == (["predicted"], "")


def test_the_scores_say_if_where_could_not_be_applied(cli, spec, people):
    people.assign(age=np.arange(80)).to_csv("people.csv", index=False)
    cli("fit", spec(data={"where": "age >= 18"}), "-o", "m")
    assert cli("predict", "m", "people.csv").stderr.startswith("Scored on 62 rows of 80:")
    people.to_csv("new.csv", index=False)
    heading = cli("predict", "m", "new.csv").stderr.splitlines()[0]
    assert heading == "Scored on 80 rows, without data.where, which can't be evaluated on this table:"


def test_only_the_scored_rows_need_a_weight(cli, spec, people):
    people = people.assign(w=np.arange(80) ** 2)
    people.to_csv("people.csv", index=False)
    cli("fit", spec(data={"weights": "w", "positive": "left"}, model="SVC", metrics=["recall"]), "-o", "m")
    new = people.assign(y=people.y.mask(people.index < 10), x=people.x + people.other)
    new.to_csv("new.csv", index=False)
    weighted = cli("predict", "m", "new.csv").stderr
    assert "with their weights" in weighted
    new.assign(w=new.w.mask(new.index < 10)).to_csv("new.csv", index=False)
    assert cli("predict", "m", "new.csv").stderr == weighted
    for wrong in ("", -1, "heavy"):
        new.assign(w=new.w.astype(object).mask(new.index == 40, wrong)).to_csv("new.csv", index=False)
        done = cli("predict", "m", "new.csv")
        assert (len(read(done)), done.stderr.startswith("Not scored: the weights")) == (80, True)


def test_rows_outside_where_that_the_model_cannot_take_stay_empty(cli, spec, people):
    people.assign(x=people.x.mask(people.index % 8 == 0)).to_csv("people.csv", index=False)
    cli("fit", spec(data={"where": "present(x)"}), "-o", "m")
    done, known = cli("predict", "m", "people.csv"), people[people.index % 8 > 0]
    plain = LogisticRegression().fit(known[["x", "other"]], known.y)
    found = read(done).predicted
    assert (len(found), found.dropna().tolist()) == (80, plain.predict(known[["x", "other"]]).tolist())
    assert "No predictions for the 10 rows outside data.where" in done.stderr
    assert f"accuracy {plain.score(known[['x', 'other']], known.y):.3f}" in done.stderr


@pytest.mark.parametrize(
    "sections",
    [
        {"model": {"use": "lightgbm.LGBMClassifier", "with": {"n_estimators": 2, "min_child_samples": 3}}},
        {"model": {"use": "xgboost.XGBClassifier", "with": {"n_estimators": 2}}},
        {"model": {"use": "catboost.CatBoostClassifier", "with": {"iterations": 2}}},
        {"pipeline": ["skrub.TableVectorizer"]},
    ],
    ids=["lightgbm", "xgboost", "catboost", "skrub"],
)
def test_models_of_other_libraries_load_with_text_labels_and_categories(cli, spec, people, sections):
    cli("fit", spec(data={"features": ["x", "code"]}, **sections), "-o", "m")
    expected = declcv.validate("spec.yaml", jobs=1).predict("people.csv")
    people[people.code != "007"].to_csv("new.csv", index=False)
    found = read(cli("predict", "m", "new.csv"))
    assert set(found.predicted) == {"left", "stayed"}
    np.testing.assert_allclose(found.probability_left, expected.probability_left[people.code != "007"])


def test_a_saved_model_applies_the_threshold(cli, spec):
    cli("fit", spec(data={"positive": "left"}, threshold=0.1), "-o", "m")
    found = read(cli("predict", "m", "people.csv"))
    assert found.probability_left.between(0.1, 0.5).any()
    assert (found.predicted == "left").equals(found.probability_left >= 0.1)


def test_a_regressor_gives_one_column(cli, spec):
    cli("fit", spec(data={"target": "amount"}, model="Ridge"), "-o", "m.skops")
    assert list(read(cli("predict", "m.skops", "people.csv"))) == ["predicted"]


def test_predictions_use_the_threads_of_the_spec(cli, spec):
    cli("fit", spec(threads=3), "-o", "m.skops")
    with declcv.load_model("m.skops").running():
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"} == {3}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("x,cod\n1,a\n", "no column 'code'"),
        ("x,code\n1,a\nbig,a\n", "not a number"),
        ("x,code\n1,a\n,a\n", "values are missing in 'x'"),
        ("x,code\n1,z\n", "handle_unknown"),
    ],
)
def test_data_that_the_model_cannot_take_is_refused(cli, model, text, says):
    Path("new.csv").write_text(text)
    assert says in cli("predict", model, "new.csv", "-o", "out.csv", status=2).stderr
    assert not Path("out.csv").exists()


def test_a_failed_gate_leaves_the_earlier_model(cli, spec, model):
    before = model.read_bytes()
    done = cli("fit", spec(gates=[{"metric": "accuracy", "min": 0.999}]), "-o", model, "--quiet", status=1)
    assert "No model saved" in done.stderr
    assert model.read_bytes() == before
    cli("fit", spec(), "-o", model)
    assert model.read_bytes() != before


def test_no_output_replaces_another_kind_of_file(cli, model):
    Path("link.csv").symlink_to("people.csv")
    Path("copy.skops").write_bytes(model.read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for out in ("people.csv", "spec.yaml", ".", "people.csv/m"):
        cli("fit", "spec.yaml", "-o", out, status=2)
    for out in ("people.csv", "link.csv", model, "copy.skops", ".", "spec.yaml"):
        cli("predict", model, "people.csv", "-o", out, status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("member", "old", "new", "says"),
    [
        ("declcv.json", '"format": 1', '"format": 2', "a later declcv"),
        ("declcv.json", '"threads"', '"t"', "damaged"),
        ("declcv.json", '"columns"', '"c"', "damaged"),
        ("schema.json", "{", "[", "damaged"),
        ("schema.json", "sklearn.linear_model._logistic", "absent", "--allow absent"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(cli, model, member, old, new, says):
    rewrite(model, member, lambda text: text.replace(old, new))
    assert says in cli("predict", model, "people.csv", status=2).stderr


def test_other_files_are_not_models(cli, model):
    model.write_bytes(model.read_bytes()[:-100])
    for path, says in ((model, "damaged"), ("people.csv", "not a saved model"), ("gone", "can't read")):
        assert says in cli("predict", path, "people.csv", status=2).stderr


def test_a_card_of_format_1_stays_readable(cli, people):
    """Saved models hold such a card, so this text must never be edited."""
    card = """{"format": 1, "name": "a", "target": "y", "threads": 1, "data_hash": "0", "versions": {},
      "features": {"columns": [{"name": "x", "kind": "numeric", "dtype": "float64"}],
                   "reading": {"format": "csv", "separator": ",", "decimal": "."}}}"""
    fields = json.loads(card) | {"versions": {"scikit-learn": sklearn.__version__}}
    plain = LogisticRegression().fit(people[["x"]], people.y)
    Path("m.skops").write_bytes(packed(plain, Card(**fields)))
    rewrite("m.skops", "declcv.json", lambda text: json.dumps(fields))
    assert read(cli("predict", "m.skops", "people.csv")).predicted.tolist() == list(
        plain.predict(people[["x"]])
    )


def test_own_code_needs_allow_again(cli, spec):
    before = list(sys.path)
    Path("own_steps.py").write_text("def double(X):\n    return 2 * X\n")
    step = {"use": "FunctionTransformer", "with": {"func": {"ref": "own_steps.double"}}}
    assert "--allow own_steps" in cli("fit", spec(pipeline=[step]), "-o", "m", "--allow", "own_steps").stderr
    del sys.modules["own_steps"]
    assert "own_steps.double" in cli("predict", "m", "people.csv", status=2).stderr
    assert "own_steps" not in sys.modules
    assert len(read(cli("predict", "m", "people.csv", "--allow", "own_steps"))) == 80
    assert sys.path == before
    del sys.modules["own_steps"]


def test_a_model_that_skops_cannot_save_writes_nothing(cli, spec):
    branches = {"columns": [{"select": "numeric", "steps": ["Birch"]}]}
    assert "skops can't save" in cli("fit", spec(pipeline=[branches]), "-o", "m", status=3).stderr
    assert not Path("m").exists()


@pytest.mark.parametrize(
    "text",
    [
        "{use: RandomForestClassifier, with: {n_estimators: 2}}",
        "{use: GradientBoostingClassifier, with: {n_estimators: 2}}",
        "{use: HistGradientBoostingClassifier, with: {max_iter: 2, min_samples_leaf: 5}}",
        "{use: BaggingClassifier, with: {n_estimators: 2, max_features: 1}}",
        "{steps: [IterativeImputer, SplineTransformer, KNeighborsClassifier]}",
        "{use: KNeighborsClassifier, with: {algorithm: ball_tree, p: 1, leaf_size: 5}}",
        "{use: CalibratedClassifierCV, with: {estimator: {use: SVC}}}",
        "{use: StackingClassifier, with: {estimators: [SVC, DecisionTreeClassifier]}}",
        "{use: TunedThresholdClassifierCV, with: {estimator: {use: GaussianNB}, thresholds: 3, cv: 2}}",
        "{steps: [{use: KBinsDiscretizer, with: {quantile_method: linear}}, SVC]}",
        "{steps: [TargetEncoder, GaussianProcessClassifier]}",
        "{steps: [PCA, {columns: [{select: numeric}], remainder: drop}, GaussianNB]}",
        "{steps: [{use: SelectKBest, with: {k: 1, score_func: "
        "{ref: sklearn.feature_selection.mutual_info_classif}}}, SVC]}",
        "{steps: [imblearn.combine.SMOTETomek, GaussianNB]}",
        "{use: lightgbm.LGBMClassifier, with: {n_estimators: 2}}",
        "{use: xgboost.XGBClassifier, with: {n_estimators: 2}}",
    ],
)
def test_ordinary_models_load_without_allow(cli, spec, text):
    data = {"target": {"column": "amount", "above": 0}}
    path = spec(data=data, model=Source(text, "").value)
    cli("fit", path, "-o", "m", "--quiet")
    loaded = declcv.load(path)
    X, y = loaded.load_data()
    expected = loaded.build_pipeline().fit(X, y).predict(X)
    assert read(cli("predict", "m", "people.csv")).predicted.tolist() == expected.tolist()
