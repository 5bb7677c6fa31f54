"""What the cache costs and saves, and that a run killed at random moments ends with the same report.

python -m tests.benchmarks.resume
"""

import os
import random
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml

import declcv
from declcv.engine.cache.store import Cache, cache_folder
from tests.benchmarks.searches import SEARCHES, logspace
from tests.benchmarks.speed import DECLCV, process, timed
from tests.processes import stored

KILLS = 20


def cold_cost():
    search = SEARCHES["logistic regression"]
    frame, pairs = search.frame(), []
    for _ in range(7):
        Cache(cache_folder()).clear()
        pairs.append(
            [timed(declcv.validate, search.spec(False), frame, jobs=1, cache=on)[0] for on in (False, True)]
        )
    without, cold = np.median(pairs, axis=0)
    print(f"a cold cache: {cold:.2f} s against {without:.2f} s without one, {cold / without - 1:+.1%}")


def rerun_and_kill(folder):
    search, spec = SEARCHES["logistic regression"], folder / "spec.yaml"
    search.frame().to_csv(folder / "data.csv", index=False)
    spec.write_text(
        yaml.safe_dump({**search.spec(True, path="data.csv"), "grid": {"model.C": logspace(-3, 2, 250)}})
    )
    command = *DECLCV, "validate", spec, "--json"
    (cold, expected), (warm, again) = (process(*command, "--jobs", 1) for _ in range(2))
    assert again == expected
    print(f"a warm rerun: {warm:.1f} s after {cold:.1f} s, {warm / cold:.1%}")

    total, progress = stored(), []
    Cache(cache_folder()).clear()
    random.seed(0)
    for _ in range(KILLS):
        with suppress(subprocess.TimeoutExpired):  # On a timeout, `run` sends SIGKILL.
            subprocess.run(
                command, stdout=subprocess.DEVNULL, timeout=warm + random.uniform(-0.5, 0.04 * cold)
            )
        progress.append(stored())
    assert process(*command)[1] == expected
    print(f"the same report after {KILLS} kills, with these of {total} results stored: {progress}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DECLCV_CACHE_DIR"] = str(Path(scratch, "cache"))
        cold_cost()
        rerun_and_kill(Path(scratch))
