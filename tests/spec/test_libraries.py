import pytest

import declcv
from tests.support import refusal, spec_of, table


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (
            "lightgbm.LGBMClassifier",
            {"sub_feature": 0.5, "max_cat_to_onehot": 2, "path_smooth": 1, "seed": 3},
        ),
        (
            "lightgbm.LGBMClassifier",
            {"mc": [1, 0, 0, 0], "num_threads": 9, "interaction_constraints": [["x0"]]},
        ),
        ("xgboost.XGBClassifier", {"min_split_loss": 1, "monotone_constraints": [1, 0, 0, 0], "eta": 0.1}),
        ("xgboost.XGBClassifier", {"interaction_constraints": [["x0", "x1"], [2, 3]], "seed": 3}),
        ("catboost.CatBoostClassifier", {"random_seed": 3, "silent": True, "allow_writing_files": False}),
    ],
)
def test_real_arguments_and_aliases_run(name, arguments):
    spec = spec_of({"use": name, "with": {"n_estimators": 2, **arguments}}, validation="holdout")
    assert not declcv.validate(spec, table(), jobs=1, cache=False).run.warnings


@pytest.mark.parametrize(
    ("name", "argument", "value", "words"),
    [
        ("lightgbm.LGBMClassifier", "fs", "splits.json", "files or the network"),
        ("lightgbm.LGBMClassifier", "model_out", "model.txt", "files or the network"),
        ("lightgbm.LGBMClassifier", "num_machine", 2, "files or the network"),
        ("catboost.CatBoostClassifier", "train_dir", "logs", "files or the network"),
        ("catboost.CatBoostClassifier", "allow_writing_files", True, "files or the network"),
        ("lightgbm.LGBMClassifier", "early_stopping", 5, "early_stopping: {rounds: 50}"),
        ("lightgbm.LGBMClassifier", "n_iter_no_change", 5, "early_stopping: {rounds: 50}"),
        ("xgboost.XGBClassifier", "early_stopping_rounds", 5, "early_stopping: {rounds: 50}"),
        ("catboost.CatBoostClassifier", "od_wait", 5, "early_stopping: {rounds: 50}"),
        ("lightgbm.LGBMClassifier", "num_leafs", 5, "num_leaves"),
    ],
)
def test_a_refused_argument_says_why(name, argument, value, words):
    assert words in refusal(spec_of({"use": name, "with": {argument: value}}), table())
