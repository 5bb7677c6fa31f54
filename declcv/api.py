"""`declcv.validate`: running a spec."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from declcv.analyses.run import run_analyses
from declcv.assembly import assemble
from declcv.core.locks import one_at_a_time
from declcv.engine.cache.store import Cache, cache_folder
from declcv.engine.evaluator import Evaluator, Progress
from declcv.engine.provenance import packages, versions
from declcv.errors import Problem, SpecError
from declcv.loader import SpecLike, loaded_from
from declcv.report.run import record_run
from declcv.result import Result
from declcv.search.leader import Leader
from declcv.study.experiment import Experiment, prepare
from declcv.study.search import run_search


@one_at_a_time()
def validate(
    spec: SpecLike,
    data: Any = None,
    *,
    test: Any = None,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    positive: Any = None,
    jobs: int | None = None,
    cache: bool = True,
    cache_tag: str | None = None,
    reference: bool = False,
    client: Any = None,
    allow: str | Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run a spec, given as a `Spec`, a path, a dict, or a scikit-learn search or estimator.

    - `data`: a pandas or Polars DataFrame, or `(X, y)`, in place of the spec's file.
    - `test`: a second table in the same form, as the spec's `data.test`.
    - `groups`, `time`, `weights`: a value for each row, or a column's name. `positive`: a class.
    - `jobs`: worker processes. By default all cores are used. With 1, the fits run in this process.
    - `cache`: reuse and store finished fits.
    - `cache_tag`: a text that stands for your own code, whose results are cached only under one.
    - `reference`: share nothing, and fit one plain `Pipeline` per candidate and fold.
    - `client`: a Dask client, or a scheduler's address, to run on.
    - `allow`, `overrides`: as in `load`.
    - `progress`: a function that is told how many fits are finished, and how many are needed.

    No report is written until `Result.save`.
    Raises `SpecError` for a problem in the spec or the data, and `RunError` if no candidate can be fitted.
    """
    roles = {"test": test, "groups": groups, "time": time, "weights": weights, "positive": positive}
    experiment = prepare(loaded_from(spec, allow, overrides, data, **roles), data, reference)
    return run_experiment(
        experiment, jobs=jobs, cache=cache, cache_tag=cache_tag, client=client, progress=progress
    )


@one_at_a_time()
def run_experiment(
    experiment: Experiment,
    *,
    jobs: int | None = None,
    cache: bool = True,
    cache_tag: str | None = None,
    client: Any = None,
    progress: Progress | None = None,
    leader: Leader | None = None,
) -> Result:
    """Run the search and the analyses of a prepared experiment, and make its report.

    The options are those of `validate`. `leader` follows the best candidate while the search runs.
    """
    jobs_are_valid = jobs is None or (isinstance(jobs, int) and (jobs >= 1 or jobs == -1))
    if not jobs_are_valid:
        raise SpecError(Problem(f"jobs must be 1 or more, or -1 for all cores, not {jobs!r}"))
    started = datetime.now(UTC)
    store = Cache(cache_folder()) if cache else None
    with experiment.origin.resolver.importable():
        with Evaluator(experiment.setting, jobs, client, store, cache_tag, progress) as evaluator:
            search, analyses = run_analyses(run_search(experiment, evaluator, leader))
        used_packages = packages(experiment.code)
        if experiment.spec.search.method == "bayes":
            used_packages.append("optuna")
        report = assemble(search, versions(used_packages), analyses)
    return Result(report, record_run(search, evaluator, started), search)
