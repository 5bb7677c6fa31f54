"""One report, whatever runs the fits and whatever goes wrong on the way."""

import os
import signal
import socket
from types import SimpleNamespace

import distributed
import psutil
import pytest
import yaml

import declcv
from declcv.engine.delivery import Delivery
from declcv.engine.execution.scheduler import Scheduler
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Task
from tests.processes import alive, cluster, started, stored, wait_until
from tests.random_studies.drawing import draw_study
from tests.random_studies.invariants import assert_same_report, first_run
from tests.support import refusal, run, spec_of, table

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and process groups")

MODEL = "tests.estimators.Model"
SEARCH = {
    "name": "s",
    "data": {"builtin": "breast_cancer"},
    "pipeline": ["StandardScaler"],
    "model": ["KNeighborsClassifier", "LogisticRegression", "ExtraTreesClassifier"],
    "grid": {"kneighborsclassifier.n_neighbors": [1, 5, 9999], "extratreesclassifier.n_estimators": [2, 4]},
    "metrics": ["roc_auc", "log_loss"],
}
SLOW = {
    "name": "s",
    "data": {"builtin": "iris"},
    "pipeline": ["StandardScaler"],
    "model": {"use": MODEL, "with": {"seconds": 0.04}},
    "grid": {"model.C": [0.01, 0.1, 1, 10]},
}


def command(spec, tmp_path, *options):
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    return started(
        "declcv", "validate", tmp_path / "s.yaml", "--json", "--allow", "tests", "--cache-tag", "1", *options
    )


@pytest.fixture(autouse=True)
def _ctrl_c_works():
    """A shell starts a background job with Ctrl-C ignored, and its children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module")
def expected():
    return run(SEARCH).report.to_json()


@pytest.fixture(scope="module")
def slow_expected():
    return run(SLOW, allow="tests").report.to_json()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("dask")) as address:
        yield address


@pytest.mark.parametrize("options", [("--jobs", 1), ("--jobs", 2), ()])
def test_report_is_byte_identical_for_any_job_count(tmp_path, expected, options):
    with command(SEARCH, tmp_path, *options) as process:
        assert process.communicate()[0] == expected


@pytest.mark.parametrize("interrupt", [True, False], ids=["ctrl-c", "kill -9"])
def test_an_interrupted_run_resumes(tmp_path, slow_expected, interrupt):
    with command(SLOW, tmp_path, "--jobs", 2) as process:
        wait_until(stored)
        workers = psutil.Process(process.pid).children(recursive=True)
        if interrupt:
            os.killpg(process.pid, signal.SIGINT)
            _, errors = process.communicate()
            assert process.returncode == 130
            assert errors.startswith("Interrupted. Finished fits are cached, so the same command resumes.")
        else:
            process.kill()
        wait_until(lambda: not alive(workers), 20)
    resumed = run(SLOW, allow="tests", cache=True, cache_tag="1")
    assert 0 < resumed.run.fits.cached < 60
    assert resumed.report.to_json() == slow_expected


def test_a_fit_that_swallows_ctrl_c_is_not_kept():
    with pytest.raises(KeyboardInterrupt):
        run(
            spec_of(MODEL, grid={"model.does": [None, "swallow"]}),
            table(),
            allow="tests",
            cache=True,
            cache_tag="1",
        )
    assert stored() == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_what_an_estimator_prints_stays_out_of_the_json(tmp_path, jobs):
    with command(
        {**SLOW, "model": {"use": MODEL, "with": {"does": "print"}}, "grid": {}}, tmp_path, "--jobs", jobs
    ) as process:
        output, errors = process.communicate()
    assert declcv.Report.model_validate_json(output).format == 1
    assert errors.count("chatter") == 5


def test_a_candidate_that_keeps_killing_its_worker_fails_alone():
    spec = spec_of(MODEL, grid={"model.does": [None, "crash"]}, validation={"n_splits": 2, "nested": False})
    report = run(spec, table(), allow="tests", jobs=2, cache=True, cache_tag="1").report
    assert [candidate.status for candidate in report.candidates] == ["ok", "failed"]
    assert "worker process died" in report.candidates[1].error
    assert stored() == 2


def tasks_of(*bundles):
    """The same bundles on five jobs. Recipes and jobs stand in as their keys."""
    recipes = tuple(tuple(SimpleNamespace(key=key) for key in bundle) for bundle in bundles)
    return [Task(SimpleNamespace(key=job), recipes) for job in range(5)]


class FakePool:
    """Finishes one bundle of a task at a time. It dies on the candidates in `deaths`, that many times."""

    def __init__(self, size, deaths):
        self.size, self.deaths, self.most = size, deaths, 0

    def submit(self, task):
        return task

    def wait(self, running):
        tasks = list(running)
        self.most = max(self.most, len(tasks))
        if self.deaths.get(killer := tasks[0].bundles[0][-1].key):
            self.deaths[killer] -= 1
            return [(task, None) for task in tasks]
        return [
            (tasks[0], Delivery(tasks[0].job.key, {recipe.key: Outcome() for recipe in tasks[0].bundles[0]}))
        ]


def test_scheduler_fills_many_workers_retries_and_isolates():
    bundles = ((0, 1, 2), *((member,) for member in range(3, 40)))
    pool = FakePool(64, {2: 999, 17: 1})
    outcomes = [
        (b.job, m, o) for b in Scheduler(tasks_of(*bundles), pool, {}).run() for m, o in b.outcomes.items()
    ]
    assert sorted((job, member) for job, member, _ in outcomes) == [
        (j, m) for j in range(5) for m in range(40)
    ]
    assert {member for _, member, outcome in outcomes if outcome.error} == {2}
    assert pool.most == 64


class EvenPool:
    """Two workers on a simulated clock. A task takes its setup, and then a second for each candidate."""

    size = 2

    def __init__(self, setup):
        self.setup, self.now, self.ends, self.tasks = setup, 0, {}, 0

    def submit(self, task):
        self.tasks += 1
        self.ends[task] = self.now + self.setup + len(task.members)
        return task

    def wait(self, running):
        task = min(running, key=self.ends.get)
        self.now = self.ends[task]
        outcomes = dict.fromkeys(task.members, Outcome())
        return [(task, Delivery(task.job.key, outcomes, setup_seconds=self.setup, seconds=len(outcomes)))]


@pytest.mark.parametrize(("setup", "seconds", "tasks"), [(0, 10, 7), (5, 27, 5)])
def test_the_last_fold_is_shared_out_unless_its_setup_is_the_work(setup, seconds, tasks):
    pool = EvenPool(setup)
    list(Scheduler(tasks_of([0], [1], [2], [3]), pool, {}).run())
    assert (pool.now, pool.tasks) == (seconds, tasks)


def test_dask_gives_the_same_report(scheduler, expected):
    assert run(SEARCH, client=scheduler).report.to_json() == expected


def test_dask_races_proposes_and_stops_a_slow_fit(scheduler):
    search = {"method": "bayes", "n": 12, "race": True}
    spec = {"data": {"builtin": "iris"}, "model": "SVC", "grid": {"model.C": {"loguniform": [0.001, 9]}}}
    assert run({**spec, "search": search}, client=scheduler).report == run({**spec, "search": search}).report
    slow = spec_of(MODEL, grid={"model.seconds": [0, 999]}, search={"fit_time_limit": 1})
    slow["validation"] = {"n_splits": 2, "nested": False}
    assert list(run(slow, table(), allow="tests", client=scheduler).candidates.status) == ["ok", "failed"]


def test_dask_survives_a_killed_worker(scheduler, slow_expected):
    with distributed.Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        victims = list(client.run(os.getpid).values())[:1]

        def kill(done, total):
            if done and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert run(SLOW, allow="tests", client=client, progress=kill).report.to_json() == slow_expected
        assert not victims
        assert client.status == "running"


def test_workers_with_other_versions_are_refused(scheduler, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "1.9.99")
    assert "there and 1.9.99 here" in refusal(SEARCH, client=scheduler)


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr("declcv.engine.execution.cluster_pool.CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no Dask scheduler answers" in refusal(
            SEARCH, client=f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )


@pytest.mark.parametrize("seed", [44, 45], ids=["time to an event", "forecast"])
def test_dask_gives_the_report_of_a_drawn_study(tmp_path, scheduler, seed):
    local = first_run(draw_study(seed), tmp_path)
    assert_same_report(local.result, local.again(client=scheduler, jobs=None))
