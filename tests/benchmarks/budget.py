"""Whether the commands keep to the time that `declcv init --budget` was given, on simulated tables.

    python -m tests.benchmarks.budget [ROWS ...]

Each time is on the clock, for the whole command, with the page or the saved model. The start-up is the time
of `declcv check` on the smallest table, which imports the same libraries.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import declcv
from tests.benchmarks.speed import print_header, print_row

BUDGETS = {500: 10, 5_000: 15, 50_000: 20, 500_000: 40}
"""The seconds for each number of rows."""


def write_spec(rows):
    """Twenty numbers and a label, of which a few decide between two classes."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 20)).round(3)).add_prefix("x")
    frame["kind"] = random.choice(list("abcdefgh"), rows)
    signal = np.sin(2 * frame.x0) + frame.x1 * frame.x2 + frame.x3.abs() * (frame.kind < "d")
    frame["y"] = (signal + random.normal(size=rows) > 0).astype(int)
    frame.to_csv("table.csv", index=False)
    timed(f"init table.csv --target y --budget {BUDGETS[rows]}s -o spec.yaml --force")


def timed(command):
    """The seconds on the clock that a command takes, and the processor seconds of its main process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "declcv", *command.split()], check=True, capture_output=True)
    return time.monotonic() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(sizes):
    write_spec(min(BUDGETS))
    print(f"start-up: {timed('check spec.yaml')[0]:.1f} s")
    print_header("rows", "budget", "`validate`", "`fit --jobs 1`", "its processor time", "models reached")
    for rows in sizes:
        write_spec(rows)
        validating, _ = timed(f"validate spec.yaml --no-cache -o report{rows}")
        fitting, processor = timed(f"fit spec.yaml --no-cache --jobs 1 -o model{rows}.skops")
        report = declcv.Report.read(Path(f"report{rows}", "report.json"))
        reached = f"{len({candidate.model for candidate in report.candidates})} of {len(report.models)}"
        seconds = (f"{value:.1f} s" for value in (validating, fitting, processor))
        print_row(f"{rows:,}", f"{BUDGETS[rows]} s", *seconds, reached)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(list(map(int, sys.argv[1:])) or BUDGETS)
