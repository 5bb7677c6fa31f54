"""The command line. Commands import their work when they run, so that `--help` is quick."""

import gc
from typing import Annotated

import typer

from declcv.cli import cache, check, models, review, start, validate
from declcv.cli.process import become_command_line, exit_at_second_interrupt, guarded_streams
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
app.command()(start.init)
app.command()(start.schema)
app.command()(review.reproduce)
app.command()(review.diff)
app.command()(models.fit)
app.command()(models.predict)
app.add_typer(cache.app, name="cache")


def _show_version(wanted: bool) -> None:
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
    gc.disable()  # Imports make many objects and no garbage. `common.resume_collecting` ends this.
    become_command_line()
    exit_at_second_interrupt()
    try:
        with guarded_streams():
            app(prog_name="declcv")
    finally:
        gc.freeze()
