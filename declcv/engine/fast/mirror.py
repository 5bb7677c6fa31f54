"""What a mirror is, and the version guard that every mirror sits behind."""

from dataclasses import dataclass, field
from importlib import import_module

TESTED = {
    "sklearn": ("1.9", "1.10"),
    "numpy": ("2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6"),
    "scipy": ("1.14", "1.15", "1.16", "1.17", "1.18"),
    "sksurv": ("0.28",),
    "lightgbm": ("4.6", "4.7"),
    "xgboost": ("2.1", "3.0", "3.1", "3.2", "3.3", "3.4"),
}
"""The minor versions on which the contract test has passed."""


class Declined(Exception):
    """A mirror can't vouch for its answer on this data, so the library does the work itself."""


@dataclass(frozen=True)
class Mirror:
    """Code that gives a library's results with less work, and so relies on how that library works inside."""

    name: str
    labels: frozenset[str]
    """The exact classes that it serves, as `Recipe.label` names them. Without any, it serves every search."""
    libraries: tuple[str, ...] = field(default=("sklearn",), kw_only=True)

    @property
    def untested(self) -> list[str]:
        """Each installed library, with its version, that keeps this mirror from being used."""
        found = {name: import_module(name).__version__ for name in self.libraries}
        return [
            f"{name.replace('sklearn', 'scikit-learn')} {version}"
            for name, version in found.items()
            if ".".join(version.split(".")[:2]) not in TESTED[name]
        ]

    def serves(self, label: str) -> bool:
        """Whether it may be used for the class with this label, on the installed versions."""
        return (not self.labels or label in self.labels) and not self.untested


def sklearn_labels(*names: str) -> frozenset[str]:
    """The labels, as `Recipe.label` gives them, of scikit-learn's classes with these names."""
    return frozenset(f"sklearn.{name}" for name in names)
