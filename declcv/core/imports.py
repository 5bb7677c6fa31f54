"""Where the user's own modules are looked for."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def importable(folders: Iterable[Path]) -> Iterator[None]:
    """Look in these folders, in order, after the installed packages. `sys.path` is restored afterwards."""
    # Each block adds its own entries, even if they are there already, so that runs may overlap in threads.
    added = [str(folder.absolute()) for folder in folders]
    sys.path.extend(added)
    try:
        yield
    finally:
        for folder in added:
            with suppress(ValueError):  # The user's code may have removed it. Otherwise its last entry goes.
                del sys.path[-1 - sys.path[::-1].index(folder)]
