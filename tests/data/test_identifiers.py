import numpy as np
import pandas as pd
import pytest

from declcv.data.identifiers import is_row_id

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", np.arange(10), True),
        ("x", RANDOM.permutation(100) + 500, True),
        ("x", np.arange(30) ** 3 + 10**7, True),
        ("ticket_id", RANDOM.integers(10**6, size=100), True),
        ("price", RANDOM.integers(10**6, size=100), False),
        ("patient_id", np.arange(100) // 4, False),
    ],
)
def test_whole_numbers(name, values, expected):
    assert is_row_id(name, pd.Series(values), are_numbers=True) is expected


def test_unique_labels_are_ids_unless_they_are_text():
    sentences = pd.Series([f"the row number {i}" for i in range(30)])
    assert is_row_id("x", sentences.str.replace(" ", "-"), are_numbers=False, words_of_a_text=3)
    assert not is_row_id("x", sentences, are_numbers=False, words_of_a_text=3)
