"""Column names, as files spell them and as specs type them."""

import unicodedata
from collections.abc import Iterable


def normal_form(name: str) -> str:
    """The name without what tells its spellings apart: case, stray spaces and accent form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def unnamed(position: int) -> str:
    """The name that pandas gives to a column without one."""
    return f"Unnamed: {position}"


class Names:
    """Finds the column that a typed name means: the one spelled so, or else the only one like it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._alike: dict[str, list[str]] = {}
        for name in names:
            self._alike.setdefault(normal_form(name), []).append(name)

    def __call__(self, typed: str) -> str | None:
        """The column that a name typed in a spec means, or `None` if none does or several do."""
        alike = self._alike.get(normal_form(typed), [])
        if typed in alike:
            return typed
        return alike[0] if len(alike) == 1 else None
