"""Running declcv and Dask as processes of their own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from declcv.engine.cache.store import Cache, cache_folder

ROOT = Path(__file__).parents[1]


@contextmanager
def started(module, *arguments, **environment):
    """`python -m module`, in a process group that is killed at the end."""
    process = subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **environment},
        stdout=subprocess.PIPE if module == "declcv" else subprocess.DEVNULL,
        stderr=subprocess.PIPE if module == "declcv" else subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


@contextmanager
def cluster(folder, workers=2):
    """The address of a scheduler on 127.0.0.1, with workers that are restarted if they die."""
    file = Path(folder) / "scheduler.json"
    local = (
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        file,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    sizes = "--nworkers", workers, "--nthreads", 1, "--local-directory", folder
    with (
        started("dask", "scheduler", "--port", 0, *local, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0"),
        started("dask", "worker", *sizes, *local),
    ):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


def stored():
    return Cache(cache_folder()).usage().outcomes


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found
