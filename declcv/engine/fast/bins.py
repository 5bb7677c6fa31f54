"""Boosters sort each column into bins before they grow a tree. That is done once per training set."""

from functools import partial
from typing import Any

from declcv.core.recipe import Recipe, digest
from declcv.engine.fast.mirror import Mirror
from declcv.engine.fast.sweeps.base import labels
from declcv.engine.recent import size_of
from declcv.engine.stage import Stage

_HISTOGRAMS = Mirror("histogram bins", labels("sklearn", "HistGradientBoosting"))
_XGBOOST = Mirror("XGBoost bins", labels("xgboost", "XGB"), libraries=("xgboost",))
MIRRORS = (_HISTOGRAMS, _XGBOOST)

_LEAF_SIZE = ("min_data_in_leaf", "min_child_samples")
"""LightGBM's names for the least size of a leaf."""
# LightGBM's arguments that are read only once the rows are binned.
_GROWTH = {
    *("boosting_type", "learning_rate", "max_depth", "min_child_weight", "min_split_gain", "num_leaves"),
    *("colsample_bytree", "feature_fraction", "feature_fraction_bynode", "extra_trees"),
    *("subsample", "subsample_freq", "bagging_fraction", "bagging_freq", "scale_pos_weight"),
    *("reg_alpha", "reg_lambda", "lambda_l1", "lambda_l2", "min_gain_to_split", "cat_smooth", "cat_l2"),
}
_MOST_DATASETS = 4


def sharing_bins(recipe: Recipe, stage: Stage) -> Any:
    """The recipe's unfitted model. If it is a booster, its fit on this stage reuses an earlier one's bins."""
    model = stage.build(recipe)
    if _HISTOGRAMS.serves(recipe.label):
        _share_histograms(model, stage)
    elif _XGBOOST.serves(recipe.label) and model.tree_method in (None, "auto", "hist"):
        _share_matrix(model, stage)
    return model


def _share_histograms(model: Any, stage: Stage) -> None:
    """Patch an unfitted histogram booster, so that it bins the stage's training rows only if none has."""
    bin_data = model._bin_data

    def shared(X: Any, weights: Any, is_training_data: bool) -> Any:
        """Stands in for the model's `_bin_data`."""
        if not is_training_data:
            return bin_data(X, weights, False)
        del model._bin_data  # Or the model would hold on to itself, and so to its stage.
        settings = model._bin_mapper.get_params()
        if len(X) <= settings["subsample"]:
            del settings["random_state"]
        # The model may have set rows aside at random, or weighted its classes, so the key is their content.
        key = digest((settings, X, weights))
        binned, model._bin_mapper = stage.once(
            key, lambda: (bin_data(X, weights, True), model._bin_mapper), X.size
        )
        return binned

    model._bin_data = shared


def _share_matrix(model: Any, stage: Stage) -> None:
    """Patch an unfitted XGBoost model, so that it builds the stage's training matrix only if none has."""
    create = model._create_dmatrix

    def shared(ref: Any, data: Any, label: Any, weight: Any, **options: Any) -> Any:
        """Stands in for the model's `_create_dmatrix`."""
        make = partial(create, ref, data=data, label=label, weight=weight, **options)
        if ref is not None:  # The rows to stop on, which refer to the training rows' bins.
            return make()
        del model._create_dmatrix
        return stage.once(
            digest((model.max_bin, model.booster, model.n_jobs, options)), make, size_of(data) // 2
        )

    model._create_dmatrix = shared


def lightgbm_dataset(params: dict[str, Any], X: Any, y: Any, weights: Any, stage: Stage) -> Any:
    """The training rows as LightGBM bins them under these settings, reused from a sibling where possible.

    LightGBM drops the columns that can't be split into leaves of the least size. So a data set serves every
    size between two that drop the same columns.
    """
    from lightgbm import Dataset

    size = next((params[name] for name in _LEAF_SIZE if params.get(name) is not None), 20)
    fixed = {name: value for name, value in params.items() if name not in (*_GROWTH, *_LEAF_SIZE)}
    # By the number of bins of each column: the range of leaf sizes that gave those, and the data set.
    known = stage.once(digest((fixed, weights)), dict, size_of(X) * _MOST_DATASETS // 8)
    for low, high, dataset in known.values():
        if low <= size <= high:
            return dataset
    dataset = Dataset(X, y, weight=weights, params=params).construct()
    bins = tuple(map(dataset.feature_num_bin, range(dataset.num_feature())))
    low, high, _ = known.pop(bins, (size, size, None))
    known[bins] = min(low, size), max(high, size), dataset
    if len(known) > _MOST_DATASETS:
        del known[next(iter(known))]
    return dataset
