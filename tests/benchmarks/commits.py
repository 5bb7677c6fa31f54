"""Times this checkout against a commit: `python -m tests.benchmarks.commits COMMIT [--runs N] [SEARCH ...]`.

Each side has a process of its own, and they take turns, so a machine whose speed drifts slows both alike.
"""

import argparse
import io
import itertools
import multiprocessing
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from tests.benchmarks.searches import SEARCHES

CHECKOUT = Path(__file__).resolve().parents[2]
LEAST_SECONDS = 2
"""A quick search is repeated until each side has spent this long on it."""


def extract_package(commit, folder):
    """Write the `declcv` package of a commit into a folder."""
    command = ["git", "archive", commit, "declcv"]
    archive = subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")


def import_package(folder):
    """Make the `declcv` in this folder the one that this process uses."""
    sys.path.insert(0, str(folder))
    import declcv

    assert Path(declcv.__file__).is_relative_to(folder), declcv.__file__


def process_for(folder):
    """A new interpreter that runs the `declcv` in this folder."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), import_package, (folder,))


def time_search(name, nested):
    """The processor seconds of one search, with no workers and no cache, and its estimate's fold scores."""
    import declcv

    search = SEARCHES[name]
    frame = search.frame()
    started = time.process_time()
    result = declcv.validate(search.spec(nested), frame, jobs=1, cache=False)
    seconds = time.process_time() - started
    return seconds, result.report.estimate.metrics[search.metric].folds


def best_times(processes, name, nested, runs):
    """Each process's least time for a search, in at least `runs` runs. Asserts that their scores agree."""
    times = {process: [] for process in processes}
    scores = []
    for run in itertools.count():
        if run >= runs and min(map(sum, times.values())) >= LEAST_SECONDS:
            break
        for process in reversed(processes) if run % 2 else processes:
            seconds, fold_scores = process.submit(time_search, name, nested).result()
            times[process].append(seconds)
            scores.append(fold_scores)
    assert np.allclose(scores, scores[0], rtol=0, atol=1e-9), f"the scores of {name} differ: {scores}"
    return [min(times[process]) for process in processes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("searches", nargs="*", default=list(SEARCHES))
    parser.add_argument("--runs", type=int, default=2)
    arguments = parser.parse_intermixed_args()
    ratios = {False: [], True: []}
    print("| search | flat, then | now | ratio | nested, then | now | ratio |")
    print("|" + " --- |" * 7)
    with tempfile.TemporaryDirectory() as folder:
        extract_package(arguments.commit, folder)
        with process_for(folder) as earlier, process_for(CHECKOUT) as current:
            for name in arguments.searches:
                cells = [name]
                for nested in ratios:
                    then, now = best_times([earlier, current], name, nested, arguments.runs)
                    ratios[nested].append(now / then)
                    cells += [f"{then:.2f} s", f"{now:.2f} s", f"{now / then:.2f}"]
                print(f"| {' | '.join(cells)} |", flush=True)
    flat, nested = map(statistics.geometric_mean, ratios.values())
    print(f"| geometric mean |  |  | **{flat:.2f}** |  |  | **{nested:.2f}** |")


if __name__ == "__main__":
    main()
