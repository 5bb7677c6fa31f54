"""Cross-validate scikit-learn pipelines from a YAML spec."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from declcv.errors import DataError, DeclcvError, RunError, SpecError
from declcv.version import __version__

if TYPE_CHECKING:
    from declcv.api import validate
    from declcv.formats import Report
    from declcv.loader import Spec, from_sklearn, load
    from declcv.models.loading import load_model
    from declcv.models.model import Model
    from declcv.result import Result
    from declcv.searchcv import GridSearchCV, RandomizedSearchCV
    from declcv.starter.draft import init

__all__ = [
    "DataError",
    "DeclcvError",
    "GridSearchCV",
    "Model",
    "RandomizedSearchCV",
    "Report",
    "Result",
    "RunError",
    "Spec",
    "SpecError",
    "__version__",
    "from_sklearn",
    "init",
    "load",
    "load_model",
    "validate",
]

# Imported on first use, so that `declcv --help` doesn't wait for scikit-learn.
_MODULE_OF = {
    "validate": "api",
    "init": "starter.draft",
    "load": "loader",
    "from_sklearn": "loader",
    "Spec": "loader",
    "Report": "formats",
    "load_model": "models.loading",
    "Model": "models.model",
    "Result": "result",
    "GridSearchCV": "searchcv",
    "RandomizedSearchCV": "searchcv",
}


def __getattr__(name: str) -> Any:
    """Import a public name on its first use, so that `import declcv` doesn't wait for scikit-learn."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'declcv' has no attribute {name!r}")
    return getattr(import_module(f"declcv.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    """The public names, for completion, including those that haven't been imported yet."""
    return __all__
