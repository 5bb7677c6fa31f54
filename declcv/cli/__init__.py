"""The command line. Commands import their work when they run, so that `--help` is quick."""

import gc
from typing import Annotated

import typer

from declcv.cli import cache, check, diff, fit, init, predict, reproduce, schema, validate
from declcv.cli.guarded_streams import guarded_streams
from declcv.cli.process import become_command_line, exit_at_second_interrupt
from declcv.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(validate.validate)
app.command()(check.check)
app.command()(init.init)
app.command()(schema.schema)
app.command()(reproduce.reproduce)
app.command()(diff.diff)
app.command()(fit.fit)
app.command()(predict.predict)
app.add_typer(cache.app, name="cache")


def _show_version(wanted: bool) -> None:
    """Print the version and exit, if `--version` was given. Typer calls this before any command."""
    if wanted:
        print(f"declcv {__version__}")
        raise typer.Exit


@app.callback()
def _declcv(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Cross-validate scikit-learn pipelines from a YAML spec."""


def main() -> None:
    """Run the command in `sys.argv`, in a process that is declcv's to set up."""
    gc.disable()  # Imports make many objects and no garbage. `process.resume_collecting` ends this.
    become_command_line()
    exit_at_second_interrupt()
    try:
        with guarded_streams():
            app(prog_name="declcv")
    finally:
        gc.freeze()  # This spares the collection at exit.
