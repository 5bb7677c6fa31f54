"""The folder that `declcv diff -o` writes. As in a report's folder, only unedited files are replaced."""

import json
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from declcv.files import Content, byte_pieces, check_output, file_error, write_files
from declcv.report.figures.chart import drawing
from declcv.report.folder import checksum_of
from declcv.report.table_files import both_forms
from declcv.review.benchmark.figure import critical_difference
from declcv.review.benchmark.scores import Scores
from declcv.statistics.ranks import Ranks
from declcv.statistics.records import Real, Record

_SUMMARY = "ranks.json"


class _Summary(Record):
    """The content of `ranks.json`."""

    metric: str
    data_sets: list[str]
    """Those that are ranked."""
    friedman: dict[str, Real] | None
    files: dict[str, str]
    """The checksum of each other file."""


def write_benchmark(scores: Scores, folder: Path) -> None:
    """Write the scores and, if there are ranks, those with their tests and figure."""
    table = scores.table.rename_axis("data set").reset_index(allow_duplicates=True)
    contents = both_forms("scores", table, f"Each model's {scores.metric}.")
    ranks = scores.ranks
    if ranks:
        contents |= _rank_files(ranks, list(scores.table.columns), scores.metric)
    files = {name: b"".join(byte_pieces(content)) for name, content in contents.items()}
    summary = _Summary(
        metric=scores.metric,
        data_sets=list(scores.complete.index) if ranks else [],
        friedman=ranks.friedman._asdict() if ranks and ranks.friedman else None,
        files={name: checksum_of(content) for name, content in files.items()},
    )
    files[_SUMMARY] = (json.dumps(summary.model_dump(), indent=2) + "\n").encode()
    earlier = _unedited_files(folder)
    hint = "choose another folder with -o"
    for name in files:
        if check_output(folder / name, hint=hint) and name not in earlier:
            message = "this would replace a file which declcv didn't write or which has been edited"
            raise file_error(folder / name, message, f"move or remove it, or {hint}")
    write_files({folder / name: content for name, content in files.items()})
    for name in earlier - files.keys():
        (folder / name).unlink()


def _rank_files(ranks: Ranks, models: list[str], metric: str) -> dict[str, Content]:
    """The tables of the mean ranks and of the pairs, and the figure."""
    mean_ranks = pd.DataFrame({"model": models, "mean_rank": ranks.mean_ranks}).iloc[ranks.order]
    pairs = pd.DataFrame(
        [(models[p.a], models[p.b], p.wins, p.losses, p.p_value, p.distinct) for p in ranks.pairs],
        columns=["a", "b", "wins", "losses", "p_value", "differ"],
    )
    with drawing():
        picture = critical_difference(ranks, models, metric).picture()
    return {
        **both_forms("ranks", mean_ranks, f"On {metric}, over {len(ranks.signed_scores):,} data sets."),
        **both_forms("pairs", pairs, "Wilcoxon's signed-rank test, with Holm's adjustment."),
        "critical-difference.svg": picture.full.svg,
        "critical-difference.png": picture.png,
    }


def _unedited_files(folder: Path) -> set[str]:
    """The folder's files that are still as an earlier `diff` wrote them."""
    try:
        recorded = _Summary.model_validate_json((folder / _SUMMARY).read_bytes()).files
    except (OSError, ValidationError):  # There is none, or it is someone else's.
        return set()
    found = (path for path in folder.iterdir() if path.name in recorded and path.is_file())
    return {_SUMMARY, *(path.name for path in found if checksum_of(path.read_bytes()) == recorded[path.name])}
