"""Sorting reports by the data set that they are on, and naming the data sets and their models."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from declcv.report.model import ModelResult
from declcv.review.stored_report import StoredReport

_PROCEDURE = ("pipeline", "model", "grid", "search", "calibrate", "threshold")
"""The keys of a spec that say what is fitted."""

DataSets = Sequence[Sequence[StoredReport]]
"""The reports on each data set."""


class Entry(NamedTuple):
    """One model of one report. `data_set` is a position."""

    data_set: int
    stored: StoredReport
    model: ModelResult


def by_data_set(reports: Sequence[StoredReport]) -> list[list[StoredReport]]:
    """The reports on each data set. Those that only choose other features of one file are on the same."""
    data_sets: list[list[StoredReport]] = []
    for stored in reports:
        for others in data_sets:
            if any(_share_a_table(stored, other) for other in others):
                others.append(stored)
                break
        else:
            data_sets.append([stored])
    return data_sets


def _share_a_table(a: StoredReport, b: StoredReport) -> bool:
    """Whether two reports are on one data set: the same content, or other features of one file's rows."""
    if a.report.data.hash == b.report.data.hash:
        return True
    # Benchmarks have tables that describe the same rows in different ways, each in its own file.
    may_be_one_file = bool(a.source) or a.report.data.features != b.report.data.features
    return a.source == b.source and may_be_one_file and a.has_rows_of(b)


def data_set_names(data_sets: DataSets) -> list[str]:
    """A name for each data set: the first kind of name that all have, and that tells them apart."""
    firsts = [reports[0] for reports in data_sets]
    in_names = [" ".join(_shared_words(reports)) for reports in data_sets]
    targets = [stored.report.data.target for stored in firsts]
    for names in ([stored.source for stored in firsts], in_names, targets):
        if all(names) and len(set(names)) == len(names):
            return names
    return [str(stored.path) for stored in firsts]


def named_entries(data_sets: DataSets) -> list[tuple[str, Entry]]:
    """Every model of every report, with a name that it has on all data sets.

    Of the ways to name them, this takes the one that best tells the models of each data set apart, and
    then the one that needs the fewest names, and so matches most across the data sets.
    """
    entries = [
        Entry(position, stored, model)
        for position, reports in enumerate(data_sets)
        for stored in reports
        for model in stored.report.models
    ]

    def flaws(names: list[str]) -> tuple[int, int]:
        """How many names clash within a data set, and how many names there are. Less is better in both."""
        cells = {(entry.data_set, name) for entry, name in zip(entries, names, strict=True)}
        return len(entries) - len(cells), len(set(names))

    ways: list[Callable[[Entry], str]] = [_by_report_name(data_sets), _model_name, _by_procedure(entries)]
    names = min(([name_of(entry) for entry in entries] for name_of in ways), key=flaws)
    return list(zip(names, entries, strict=True))


def _model_name(entry: Entry) -> str:
    """The model's name in its spec or, if it wasn't given one, that of its class."""
    step = entry.stored.report.spec.get("model")
    if isinstance(step, list) and len(step) == 1:
        step = step[0]
    if entry.model.name == "model" and isinstance(step, dict):
        return str(step.get("use", "model")).rpartition(".")[2]
    return entry.model.name


def _qualified(variant: str, entry: Entry) -> str:
    """What to call a report's model, given the name of its spec's `variant`, such as "forest".

    The model's own name is added if the spec has several, and stands alone if the variant has none.
    """
    if not variant:
        return _model_name(entry)
    return f"{variant}: {entry.model.name}" if len(entry.stored.report.models) > 1 else variant


def _by_report_name(data_sets: DataSets) -> Callable[[Entry], str]:
    """Names from the reports' own, without the words for the data set: `wine-forest` gives `forest`."""
    used = Counter(word for reports in data_sets for word in {w for r in reports for w in _name_words(r)})
    everywhere = _shared_words([stored for reports in data_sets for stored in reports])

    def name_of(entry: Entry) -> str:
        """An entry's name, from the words of its report's name that don't just name its data set."""
        reports = data_sets[entry.data_set]
        # A lone report's words are all shared, so there only those count that no other data set uses.
        of_data_set = [word for word in _shared_words(reports) if len(reports) > 1 or used[word] == 1]
        words = [word for word in _name_words(entry.stored) if word not in of_data_set + everywhere]
        return _qualified("-".join(words), entry)

    return name_of


def _by_procedure(entries: Sequence[Entry]) -> Callable[[Entry], str]:
    """Names by what the specs fit: each procedure is called after the first report that has it."""

    def procedure(entry: Entry) -> str:
        """A text that is equal for the entries whose specs fit the same thing."""
        return json.dumps([entry.stored.report.spec.get(key) for key in _PROCEDURE], sort_keys=True)

    names = {procedure(entry): entry.stored.report.name for entry in reversed(entries)}
    if len(set(names.values())) < len(names):
        names = {procedure(entry): str(entry.stored.path) for entry in reversed(entries)}
    return lambda entry: _qualified(names[procedure(entry)], entry)


def _name_words(stored: StoredReport) -> list[str]:
    return re.findall(r"[^-_\s]+", stored.report.name)


def _shared_words(reports: Sequence[StoredReport]) -> list[str]:
    """The words that the names of all these reports have."""
    return [word for word in _name_words(reports[0]) if all(word in _name_words(other) for other in reports)]
