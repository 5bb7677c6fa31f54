"""`declcv.validate`: running a spec."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

from declcv.assembly import assemble
from declcv.engine.cache.provenance import code_of, packages, versions
from declcv.engine.cache.store import Cache, cache_folder
from declcv.engine.evaluator import Progress, Runner
from declcv.engine.execution.executor import Executor
from declcv.engine.execution.scheduler import Pool
from declcv.engine.work import Workload
from declcv.errors import Problem, SpecError
from declcv.loader import SpecLike, loaded_from
from declcv.report.run import record_run
from declcv.result import Result
from declcv.study.experiment import Experiment, prepare
from declcv.study.search import run_search


def validate(
    spec: SpecLike,
    data: Any = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    reference: bool = False,
    client: Any = None,
    allow: str | Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run a spec, given as a `Spec`, a path or a dict. No report is written until `Result.save`.

    - `data`: a pandas or Polars DataFrame, in place of the spec's file.
    - `jobs`: worker processes. By default all cores are used once that pays.
    - `cache`: reuse and store finished fits.
    - `reference`: share nothing, and fit one plain `Pipeline` per candidate and fold.
    - `client`: a Dask client, or a scheduler's address, to run on.
    - `allow`, `overrides`: as in `load`.
    - `progress`: a function that is told how many fits are finished, and how many are needed.

    Raises `SpecError` for a problem in the spec or the data, and `RunError` if no candidate can be fitted.
    """
    experiment = prepare(loaded_from(spec, allow, overrides), data, reference)
    return run_experiment(experiment, jobs=jobs, cache=cache, client=client, progress=progress)


def run_experiment(
    experiment: Experiment,
    *,
    jobs: int | None = None,
    cache: bool = True,
    client: Any = None,
    progress: Progress | None = None,
) -> Result:
    if jobs is not None and (not isinstance(jobs, int) or not (jobs >= 1 or jobs == -1)):
        raise SpecError(Problem(f"jobs must be 1 or more, or -1 for all cores, not {jobs!r}"))
    started, workload = datetime.now(UTC), experiment.workload()
    store = Cache(cache_folder()) if cache else None
    with ExitStack() as stack:
        if store:
            stack.callback(store.close)
        executor = Executor(workload, jobs, None if client is None else _cluster(workload, client))
        stack.callback(executor.close)
        runner = Runner(workload, executor, store, experiment.data.fingerprint, progress)
        search = run_search(experiment, runner)
    report = assemble(search, versions(packages(code_of(workload))))
    notes = [store.trouble] if store and store.trouble else []
    if store and not runner.caches:
        notes.append("nothing was cached, since some of the code has no source file to fingerprint")
    return Result(
        report, record_run(experiment, runner, started, executor.workers, experiment.reference, notes), search
    )


def _cluster(workload: Workload, client: Any) -> Pool:
    try:
        from declcv.engine.execution.cluster import ClusterPool
    except ImportError as error:
        raise SpecError(
            Problem("a cluster needs Dask distributed", "install declcv with its extra 'dask'")
        ) from error
    return ClusterPool(workload, client)
