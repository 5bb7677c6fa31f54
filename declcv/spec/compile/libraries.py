"""The arguments of the known libraries: which exist, which are refused, and which declcv sets."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from declcv.core.aliases import lightgbm_names, main_name
from declcv.core.recipe import Recipe, defaults_of, package_of

# XGBoost takes these as further keywords, and has no list of them.
_XGBOOST_KEYWORDS = (
    "aft_loss_distribution aft_loss_distribution_scale alpha disable_default_eval_metric eta "
    "feature_selector huber_slope lambda max_cached_hist_node min_split_loss normalize_type nthread "
    "num_class one_drop process_type quantile_alpha rate_drop refresh_leaf sample_type seed "
    "seed_per_iteration skip_drop top_k tweedie_variance_power updater"
)
_FILES_AND_NETWORK = {
    "lightgbm": "config convert_model convert_model_language data forcedbins_filename forcedsplits_filename "
    "input_model local_listen_port machine_list_filename machines num_machines output_model output_result "
    "parser_config_file save_binary snapshot_freq task time_out valid",
    "catboost": "allow_writing_files dictionaries input_borders output_borders save_snapshot snapshot_file "
    "snapshot_interval text_processing tokenizers train_dir",
}
_STOPPING = {
    "lightgbm": "early_stopping_round",
    "xgboost": "early_stopping_rounds",
    "catboost": "early_stopping_rounds eval_fraction od_pval od_type od_wait use_best_model",
}


def further_keywords(cls: type) -> set[str]:
    """The keywords that a library's class takes beside its named arguments."""
    library = package_of(cls)
    if library == "lightgbm":
        return set(lightgbm_names())
    return set(_XGBOOST_KEYWORDS.split()) if library == "xgboost" else set()


def touches_files(cls: type, name: str, value: Any) -> bool:
    """Whether a library could use files or the network through this value of an argument."""
    library = package_of(cls)
    name = main_name(cls, name)
    # LightGBM joins its settings into one line of text, so a space would start another setting.
    if library == "lightgbm" and any(re.search(r"[\s=]", text) for text in _texts(value)):
        return True
    if library in _FILES_AND_NETWORK:
        # The pattern is for arguments that a later version adds.
        listed = name in _FILES_AND_NETWORK[library].split() or re.search("file|_dir|_path|_port", name)
        return bool(listed) and value is not None and value is not False
    return (name == "memory" and value is not None) or (name == "input" and value != "content")


def stops_early(cls: type, name: str, value: Any) -> bool:
    """Whether this is a booster's own early stopping, which needs rows that only declcv can give it."""
    return bool(value) and main_name(cls, name) in _STOPPING.get(package_of(cls), "").split()


def with_run_settings(recipe: Recipe, seed: int, threads: int) -> Recipe:
    """The recipe with what declcv sets: seeds, one level of threads, no logging and no files."""
    library = package_of(recipe.cls)
    args = dict(recipe.args)
    if _needs_seed(recipe):
        args["random_state"] = seed
    if library in ("lightgbm", "xgboost"):
        for name in list(args):
            if main_name(recipe.cls, name) in ("num_threads", "nthread"):
                del args[name]
        args["n_jobs"] = threads
    if library == "lightgbm" and "verbosity" not in args:
        args.setdefault("verbose", -1)
    if library == "catboost":
        args = {"allow_writing_files": False, **args, "thread_count": threads}
        if not args.keys() & {"logging_level", "silent"}:
            args.setdefault("verbose", False)
    if recipe.label == "sksurv.CoxnetSurvivalAnalysis":
        args.setdefault("fit_baseline_model", True)  # Without it, the model can't state a risk.
    if recipe.label == "skrub.TableVectorizer" and "high_cardinality" not in args:
        encoder = recipe["high_cardinality"]  # The default one has no seed.
        options = {"n_components": encoder.n_components, "random_state": seed}
        args["high_cardinality"] = Recipe(type(encoder), options)
    return replace(recipe, args=args)


def _needs_seed(recipe: Recipe) -> bool:
    """Whether the class takes a `random_state`, and the spec gives it no seed under any name."""
    defaults = defaults_of(recipe.cls)
    if defaults.get("random_state", "deprecated") == "deprecated":
        return False
    if hasattr(recipe.cls, "get_n_splits") and "shuffle" in defaults and not recipe["shuffle"]:
        return False  # A splitter that doesn't shuffle refuses a seed.
    return all(recipe.args.get(name) is None for name in ("random_state", "random_seed", "seed"))


def _texts(value: Any) -> Iterator[str]:
    """Every string in an argument's value, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
