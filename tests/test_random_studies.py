"""Whole studies that mix the features. `python -m tests.random_studies` draws more, and checks more."""

import pytest

from tests.random_studies import invariants
from tests.random_studies.drawing import draw_study

SEEDS = [42, 15, 58, 10, 4, 117, 118, 133, 1, 44, 45]
"""Between them, these have each kind of target, role, post-processor and analysis, and a time limit."""


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_drawn_study_meets_the_invariants(tmp_path, seed):
    run = invariants.first_run(draw_study(seed), tmp_path)
    for invariant in invariants.QUICK:
        invariant(run)
