import pytest

from declcv.data import load_dataset
from declcv.errors import DataError
from declcv.spec.models.data import DataSpec
from declcv.targets import Classes, Number


@pytest.fixture
def load(tmp_path):
    """Load text or bytes as a file, or a DataFrame. Other keywords are keys of `data`."""

    def load(data, *, name="t.csv", classifier=False, fold_column=None, **keys):
        frame = None if isinstance(data, str | bytes | None) else data
        if isinstance(data, str | bytes):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        spec = DataSpec(**{"path": name, "target": "y"} | keys)
        return load_dataset(
            spec,
            folder=tmp_path,
            frame=frame,
            target=Classes() if classifier else Number(),
            fold_column=fold_column,
        )

    return load


@pytest.fixture
def problems(load):
    """The problems that loading raises."""

    def problems(data, **keys):
        with pytest.raises(DataError) as caught:
            load(data, **keys)
        return caught.value.problems

    return problems


@pytest.fixture
def table():
    """The text of a file with these cells in the column `x`, beside a column `a` and a target."""

    def table(cells, separator=","):
        rows = [("x", "a", "y"), *((cell, i % 3, i) for i, cell in enumerate(cells))]
        return "".join(separator.join(map(str, row)) + "\n" for row in rows)

    return table
