"""The several names under which LightGBM and XGBoost take one and the same argument."""

from functools import cache
from importlib import import_module
from typing import Any

from declcv.core.recipe import Recipe, package_of

_XGBOOST_ALIASES = {"alpha": "reg_alpha", "lambda": "reg_lambda", "min_split_loss": "gamma"}


@cache
def lightgbm_names() -> dict[str, str]:
    """The main name behind each of LightGBM's parameters and aliases. It has no public list of them."""
    aliases = import_module("lightgbm.basic")._ConfigAliases._get_all_param_aliases()
    return {alias: name for name, listed in aliases.items() for alias in (name, *listed)}


def main_name(cls: type, name: str) -> str:
    """The name by which the class's library documents an argument that may be given under an alias."""
    library = package_of(cls)
    if library == "lightgbm":
        return lightgbm_names().get(name, name)
    if library == "xgboost":
        return _XGBOOST_ALIASES.get(name, name)
    return name


def arguments_named(recipe: Recipe, *main_names: str) -> dict[str, Any]:
    """The recipe's arguments that have one of these names or an alias of it, and are not `None`."""
    return {
        name: value
        for name, value in recipe.args.items()
        if value is not None and main_name(recipe.cls, name) in main_names
    }
