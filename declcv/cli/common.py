"""What the commands share: options, exit statuses, and the two output streams."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from declcv.cli import process
from declcv.errors import DeclcvError, SpecError, printable

if TYPE_CHECKING:
    from declcv.result import Result
    from declcv.study.experiment import Experiment

_RESUMING = (
    " Finished fits are cached, so the same command resumes."
    " For a report on the candidates that are finished, add --set search.time_limit=1s"
)
SpecArgument = Annotated[
    Path, typer.Argument(metavar="SPEC", help="The spec's YAML file.", show_default=False)
]
Specs = Annotated[
    list[Path], typer.Argument(metavar="SPEC", help="The specs' YAML files.", show_default=False)
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one value of the spec. Can be repeated."),
]
Allow = Annotated[
    list[str] | None,
    typer.Option("--allow", metavar="MODULE", help="Trust a module of your own. Can be repeated."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Worker processes. Default: all cores."),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither reuse nor store fits.")]
CacheTag = Annotated[
    str | None,
    typer.Option(
        "--cache-tag", metavar="TEXT", help="Cache your own code's fits. Change TEXT when it changes."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress and no summary.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")]


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def note(texts: Iterable[str]) -> None:
    for text in texts:
        say(f"Note: {text}")


def show(renderable: Any) -> None:
    """Print a Rich renderable on standard output."""
    from rich.console import Console

    console = Console(highlight=False, markup=False, emoji=False)
    console.print(renderable, width=min(console.width, 100))


def emit(text: str) -> None:
    """Print the content of a file on standard output, as UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()


@contextmanager
def exit_on_error(debug: bool, resumes: bool = False) -> Iterator[None]:
    """Turn whatever goes wrong into a message and an exit status."""
    try:
        yield
    except typer.Exit:
        raise
    except KeyboardInterrupt:
        say("Interrupted." + _RESUMING * resumes)
        raise typer.Exit(130) from None
    except Exception as error:
        raise typer.Exit(explain(error, debug)) from None


def explain(error: Exception, debug: bool, prefix: str = "") -> int:
    """Print an error's message, after its traceback with `debug`. Returns its exit status."""
    if debug:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, DeclcvError):
        print(f"{printable(prefix)}{error}", file=sys.stderr)
        return error.exit_status
    say(f"{prefix}declcv failed: {type(error).__name__}: {error}")
    if not debug:
        say("  --debug shows where")
    return 3


class ExitStatus:
    """The exit status of a command that goes on after an error."""

    def __init__(self, debug: bool) -> None:
        self.value = 0
        self._debug = debug

    def raise_to(self, status: int) -> None:
        self.value = max(self.value, status)

    @contextmanager
    def guard(self, prefix: str = "") -> Iterator[None]:
        """Explain an error of the block, count it, and go on after the block."""
        try:
            yield
        except Exception as error:
            self.raise_to(explain(error, self._debug, prefix))


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep what estimators print, from native code and from workers too, out of standard output."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def resume_collecting() -> None:
    """Collect garbage again once the libraries are imported, but never search their objects for it."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def prepared(
    spec: Path, overrides: list[str] | None, allow: list[str] | None, reference: bool = False
) -> "Experiment":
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
        resume_collecting()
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
    """Run an experiment with the options of `run_experiment`."""
    from declcv.api import run_experiment

    resume_collecting()
    with output_to_stderr(), _progress_bar(not quiet and sys.stderr.isatty()) as callbacks:
        return run_experiment(experiment, **callbacks, **options)


@contextmanager
def _progress_bar(shown: bool) -> Iterator[dict[str, Any]]:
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
        task, drawn = bar.add_task("", total=None), 0.0

        def update(done: int, total: int) -> None:
            nonlocal drawn
            if time.monotonic() - drawn > 0.1 or done == 0:
                bar.update(task, completed=done, total=total, refresh=True)
                drawn = time.monotonic()

        yield {"progress": update, "leader": lambda best: bar.update(task, description=printable(best))}
