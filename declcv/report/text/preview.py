"""What `declcv check` shows: the data, the folds and the planned fits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from declcv.core.recipe import Recipe
from declcv.engine.plan import cost_of, explain, plan_bundles
from declcv.errors import printable
from declcv.phrases import by_type, counted, extent, listed, short_text
from declcv.report.model import CheckResult
from declcv.report.run import plain_fits
from declcv.report.text.finding import Finding, Listing
from declcv.report.text.findings import check_findings, note_findings
from declcv.report.text.search import limit
from declcv.report.text.terminal import labelled
from declcv.study.experiment import Experiment
from declcv.study.fold_names import fold_names
from declcv.study.search import fit_range

_LISTED_FOLDS = 10


def preview(
    experiment: Experiment,
    checks: list[CheckResult],
    notes: Sequence[str] = (),
    costs: Iterable[Finding] = (),
    verbose: bool = False,
) -> RenderableType:
    """The whole screen. `notes` are those on the method, which the report will have too.

    `verbose` adds the sweeps.
    """
    points = [
        *_data(experiment),
        *_folds(experiment),
        _candidates(experiment),
        *_fits(experiment),
        *(_sweeps(experiment) if verbose else ()),
        *costs,
        *note_findings([*notes, *experiment.data.notes]),
        *check_findings(checks),
    ]
    title = Text.assemble((printable(experiment.spec.name), "bold"), ": ready to run; nothing was fitted")
    return Group(title, Text(), labelled(points), Text())


def _data(experiment: Experiment) -> Iterator[Finding]:
    """The table's rows, its derived columns, the target and the features."""
    data = experiment.data
    spec = experiment.spec.data
    groups = "" if data.groups is None else f" in {counted(int(data.groups.max()) + 1, 'group')}"
    yield Finding(
        "Data", f"{counted(data.rows, 'row')}{groups}, from {spec.path or spec.builtin or 'a frame'}"
    )
    if spec.where:
        yield Finding("Where", f"{spec.where}: keeps {data.rows:,} of {data.rows + data.excluded:,} rows")
    for name, formula in (spec.derive or {}).items():
        yield Finding("Derived", f"{name} = {formula}{_values_in_words(data.column(name))}")
    for variable in experiment.table.variables:
        yield Finding("Target", f"{short_text(variable.name)}: {variable.describe()}")
    for kind, names in by_type(data.kinds).items():
        yield Finding("Features", f"{len(names):,} {kind}: {listed(names, 8)}")
    if len(data.unused.columns):
        yield Finding("Unused", listed([short_text(name) for name in data.unused.columns], 8))


def _values_in_words(column: pd.Series | None) -> str:
    """Enough of a derived column to see whether its formula did what was meant."""
    if column is None:
        return ""
    present = column.dropna()
    if column.dtype.kind in "iuf" and len(present):
        values = f"from {present.min():,.6g} to {present.max():,.6g}"
    elif present.nunique() > 4:
        values = counted(present.nunique(), "value")
    else:
        values = ", ".join(f"{short_text(str(v))} ({n:,})" for v, n in present.value_counts().items())
    missing = f"{len(column) - len(present):,} missing" if len(present) < len(column) else ""
    return f": {', '.join(filter(None, (values, missing)))}"


def _folds(experiment: Experiment) -> Iterator[Finding]:
    """The outer folds with their sizes, the nesting and the metrics."""
    folds = experiment.folds
    train = [len(split.train) for split in folds.outer]
    test = [len(split.test) for split in folds.outer]
    if len(train) > _LISTED_FOLDS or len(train) == 1:
        yield Finding("Folds", folds.words)
        yield Finding(
            "Folds", f"{counted(len(train), 'fold')}: {extent(train)} rows train, {extent(test)} test"
        )
    else:
        names = fold_names(experiment.data, folds.outer, experiment.spec.validation.scheme == "predefined")
        named = zip(names, train, test, strict=True)
        rows = [(name or str(i), f"{a:,}", f"{b:,}") for i, (name, a, b) in enumerate(named, 1)]
        yield Finding("Folds", folds.words, listing=Listing(("fold", "train", "test"), "<>>", rows))
    if folds.inner:
        yield Finding("Nested", f"each fold's winner is chosen on {folds.inner_words}")
    elif len(experiment.candidates) > 1:
        yield Finding("Nested", "no, so the estimate will be optimistic", "warn")
    first, *others = (short_text(metric.name) for metric in experiment.metrics)
    if len(experiment.candidates) > 1:
        first += " (selects)"
    yield Finding("Metrics", ", ".join([first, *others]))


def _candidates(experiment: Experiment) -> Finding:
    """The line with the number of candidates of each model, or just the models if each has one."""
    models = Counter(candidate.model for candidate in experiment.candidates)
    each = listed([f"{count:,} of {short_text(name)}" for name, count in models.items()])
    total = f"{models.total():,}"
    if len(models) == models.total() > 1:
        return Finding("Models", listed([short_text(name) for name in models], 12))
    return Finding("Candidates", f"{total}: {each}" if len(models) > 1 else total)


def _fits(experiment: Experiment) -> Iterator[Finding]:
    """The number of fits that are planned, beside that of a search which shares nothing."""
    recipes = [candidate.recipe for candidate in experiment.candidates]
    sets = len({job for level in experiment.levels.searched for job in level.jobs})
    plain = plain_fits(experiment)
    cost = cost_of(plan_bundles(recipes))
    # A plain search refits each fold's winner, whose steps are counted here as the average candidate's.
    steps = [cost_of([(recipe,)], share=False).preprocessing for recipe in recipes]
    search = experiment.spec.search
    adapts = search.race or search.method == "bayes"
    rows = [("models", extent(fit_range(experiment) if adapts else [cost.model * sets]), f"{plain:,}")]
    if any(steps) and not adapts:
        about = "about " if len(set(steps)) > 1 and experiment.folds.inner else ""
        rows.append(
            ("preprocessing", f"{cost.preprocessing * sets:,}", f"{about}{np.mean(steps) * plain:,.0f}")
        )
    yield Finding("Fits", listing=Listing(("", "planned", "plain search"), "<>>", rows))
    if experiment.levels.holds_out:
        yield Finding("Fits", "and then each model's winner, once, for the test rows")

    if search.select == "blend":
        yield Finding("Fits", "any further fit of a winner is one for each member of its blend")
    if adapts:
        yield Finding("Fits", "the number depends on the scores")
    if search.time_limit:
        yield Finding("Fits", f"fewer if the time limit of {limit(search.time_limit)} is reached")


def _sweeps(experiment: Experiment) -> Iterator[Finding]:
    """For each class of model: which of its candidates are answered from one fit."""
    recipes = [candidate.recipe for candidate in experiment.candidates]
    by_class: dict[type, list[Recipe]] = {}
    for recipe in recipes:
        by_class.setdefault(recipe.chain[-1].cls, []).append(recipe.chain[-1])
    if len(recipes) > 1:
        yield from (Finding("Sweeps", explain(alike)) for alike in by_class.values())
