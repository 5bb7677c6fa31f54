"""Whether a saved model may run under other versions of its libraries than those that saved it."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from declcv.errors import SpecError
from declcv.files import file_error
from declcv.models.model import Model
from declcv.models.probes import Probes, disagreement
from declcv.phrases import joined

_NOT_IN_THE_PIPELINE = ("python", "declcv", "skops")
_DISTRIBUTIONS = {"xgboost": ("xgboost", "xgboost-cpu"), "sksurv": ("scikit-survival",)}
"""The names under which a library may be installed, where a card has another."""


class Change(NamedTuple):
    """A library's version when a model was saved, and now."""

    saved: str
    installed: str


Changes = dict[str, Change]
"""The libraries whose versions have changed, by name."""


def changes_since(saved: Mapping[str, str]) -> Changes:
    """The libraries whose installed versions differ from a model's `saved` ones. None is imported for it."""
    changes = {}
    for name, version in saved.items():
        installed = None if name in _NOT_IN_THE_PIPELINE else distribution_of(name)
        if installed and installed.version != version:
            changes[name] = Change(version, installed.version)
    return changes


def distribution_of(library: str) -> metadata.Distribution | None:
    """The installed distribution of a library that a card names."""
    for name in _DISTRIBUTIONS.get(library, (library,)):
        for distribution in metadata.distributions(name=name):
            return distribution
    return None


def require_same_series(changes: Changes, path: Path) -> None:
    """Refuse a model without probes unless scikit-learn has changed by a patch release at most."""
    change = changes.get("scikit-learn")
    if change and change.saved.split(".")[:2] != change.installed.split(".")[:2]:
        raise refusal(
            {"scikit-learn": change}, "it has no probe rows to show that it predicts the same", path
        )


def check(model: Model, probes: Probes | None, changes: Changes, path: Path) -> list[str]:
    """Check that a loaded model predicts its probe rows as it did before its libraries' `changes`.

    Returns a note for the user if any library changed. Raises `SpecError` if the predictions differ or,
    without probes, if scikit-learn changed by more than a patch release.
    """
    if not changes:
        return []
    if probes is None:
        require_same_series(changes, path)
        return [f"{_described(changes)}; it has no probe rows to check its predictions on"]
    if reason := disagreement(probes, model):
        raise refusal(changes, reason, path)
    return [f"{_described(changes)}; it predicts its {probes.rows} probe rows as it did then"]


def refusal(changes: Changes, reason: str, path: Path) -> SpecError:
    """The error for a saved model that can't run under changed libraries, with the versions to go back to."""
    pins = " ".join(f"{_DISTRIBUTIONS.get(name, [name])[0]}=={old}" for name, (old, _) in changes.items())
    return file_error(path, f"{_described(changes)}; {reason}", f"install {pins}, or run `declcv fit` again")


def _described(changes: Changes) -> str:
    versions = [f"{name} {saved} (now {installed})" for name, (saved, installed) in changes.items()]
    return f"the model was saved with {joined(versions)}"
