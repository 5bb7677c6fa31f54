"""`declcv.load_model`."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from declcv.core.imports import importable
from declcv.core.locks import one_at_a_time
from declcv.models.archive import read_model
from declcv.models.model import Model


def load_model(path: str | os.PathLike[str], allow: str | Sequence[str] = ()) -> Model:
    """The model that `declcv fit` saved. `allow` names modules of your own that it may use.

    Raises `SpecError` if the file is damaged or not trusted, or if the model predicts differently under the
    installed libraries. It warns if they have changed and the model may run.
    """
    with opened(Path(path), [allow] if isinstance(allow, str) else allow) as model:
        for note in model.notes:
            warnings.warn(note, stacklevel=2)
        return model


@contextmanager
def opened(path: Path, allow: Sequence[str]) -> Iterator[Model]:
    """The saved model, for a block in which the user's modules in `allow` can be imported.

    They are looked for beside the model and in the working directory.
    """
    with importable((path.parent, Path.cwd()) if allow else ()):
        with one_at_a_time():
            model = read_model(path, allow)
        yield model
