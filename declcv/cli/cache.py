"""`declcv cache`."""

import typer

from declcv.cli.exit_status import exit_on_error

app = typer.Typer(help="Look at or empty the cache of fits.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def info() -> None:
    """Show where the cache is and how much it holds."""
    with exit_on_error(debug=False):
        from declcv.engine.cache.store import LIMIT, Cache, cache_folder

        usage = Cache(cache_folder()).usage()
        size = f"{usage.size / 2**20:.1f} of {LIMIT / 2**20:.0f} MiB"
        print(f"{cache_folder()}: {usage.outcomes:,} results, {size}")


@app.command()
def clear() -> None:
    """Delete every cached result."""
    with exit_on_error(debug=False):
        from declcv.engine.cache.store import Cache, cache_folder

        Cache(cache_folder()).clear()
        print(f"Cleared {cache_folder()}")
