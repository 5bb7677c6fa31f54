"""The experiments of a command: prepared from the specs' files, and run with a progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from declcv.cli import process
from declcv.cli.streams import output_to_stderr
from declcv.errors import SpecError, printable

if TYPE_CHECKING:
    from declcv.result import Result
    from declcv.study.experiment import Experiment


def prepared(
    spec: Path, overrides: list[str] | None, allow: list[str] | None, reference: bool = False
) -> "Experiment":
    """A spec's file as an experiment that is ready to run. The fork server starts before the data is read.

    `overrides` are the `--set` options, and `allow` the allowed modules. With `reference`, the experiment
    shares no work between fits.
    """
    from declcv.loader import loaded_from
    from declcv.spec.yaml.overrides import parse_override
    from declcv.study.experiment import prepare

    with output_to_stderr():
        loaded = loaded_from(spec, allow or (), dict(map(parse_override, overrides or ())))
        if process.is_command_line() and not allow:
            # The workers inherit the libraries that this imports. `prepare` will list the problems.
            with suppress(SpecError):
                loaded.compile()
        process.start_fork_server()
        process.resume_collecting()
        return prepare(loaded, reference=reference)


def all_prepared(
    specs: list[Path],
    overrides: list[str] | None,
    allow: list[str] | None,
    debug: bool,
    reference: bool = False,
) -> Iterator["Experiment"]:
    """The experiments of the specs that have no problem. The problems of all the others are printed."""
    for spec in specs:
        try:
            yield prepared(spec, overrides, allow, reference)
        except SpecError as error:
            if debug:
                raise
            print(error, end="\n\n" if len(specs) > 1 else "\n", file=sys.stderr)


def run_with_progress(experiment: "Experiment", quiet: bool, **options: Any) -> "Result":
    """Run an experiment, with a progress bar on a terminal. `options` go to `run_experiment`."""
    from declcv.api import run_experiment

    process.resume_collecting()
    with output_to_stderr(), _progress_bar(not quiet and sys.stderr.isatty()) as callbacks:
        return run_experiment(experiment, **callbacks, **options)


@contextmanager
def _progress_bar(shown: bool) -> Iterator[dict[str, Any]]:
    """A progress bar on standard error, as the callbacks of `run_experiment` that move it."""
    if not shown:
        yield {}
        return
    import time

    from rich import progress
    from rich.console import Console

    columns = (
        "Fitting",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "left",
        progress.TextColumn("{task.description}", markup=False),
    )
    # It is redrawn as results arrive, so it needs no thread.
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        speed_estimate_period=3600,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        row = bar.add_task("", total=None)
        drawn_at = 0.0

        def update(done: int, total: int) -> None:
            """Move the bar to `done` of `total` fits, at most ten times a second."""
            nonlocal drawn_at
            if time.monotonic() - drawn_at > 0.1 or done == 0:
                bar.update(row, completed=done, total=total, refresh=True)
                drawn_at = time.monotonic()

        yield {"progress": update, "leader": lambda best: bar.update(row, description=printable(best))}
