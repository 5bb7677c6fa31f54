"""Holds the studies of some seeds to every invariant, and prints what is refused or fails."""

import os
import sys
import tempfile
import traceback
from pathlib import Path

import declcv
from tests.random_studies.drawing import draw_study
from tests.random_studies.invariants import QUICK, SLOW, first_run


def check(seed, folder):
    """Raise unless a seed's study meets every invariant, or is refused."""
    study = draw_study(seed)
    try:
        run = first_run(study, folder)
    except declcv.SpecError as error:
        print(f"{seed} is refused: {error.problems[0].message}")
        return
    except declcv.RunError as error:
        if "so few training rows" not in str(error):
            raise
        print(f"{seed} has too few rows to stop a booster on")
        return
    for invariant in QUICK + SLOW:
        invariant(run)


def main(first, count):
    failures = 0
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["DECLCV_CACHE_DIR"] = f"{folder}/cache"
            try:
                check(seed, Path(folder))
            except Exception:
                failures += 1
                print(f"{seed} fails: {draw_study(seed).spec}\n{traceback.format_exc()}")
    print(f"{failures} of {count} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
