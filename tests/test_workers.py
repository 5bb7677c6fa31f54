"""Worker processes: whom they are forked from, when they are kept, and what they know of the caller."""

import os
import subprocess
import sys
import time
from textwrap import dedent

import numpy as np
import psutil
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.svm import SVC

import declcv
from declcv.engine.execution import caller, fork_server, worker_process
from declcv.engine.execution.process_pool import ProcessPool
from declcv.engine.execution.worker import Worker
from tests.processes import ROOT, alive, started, wait_until
from tests.support import run, spec_of, table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the fork server")

SEARCH = {"data": {"builtin": "iris"}, "model": "SVC", "grid": {"model.C": [0.1, 1]}}
X, Y = table(60).drop(columns="y").to_numpy(), table(60).y.to_numpy()


@pytest.fixture(scope="module")
def expected():
    return run(SEARCH).report.to_json()


def kept_pids():
    return {process.pid for process in worker_process._kept}


def script_output(tmp_path, text):
    """What a script without a `__main__` guard prints. It must end cleanly, and its output must close."""
    (tmp_path / "script.py").write_text(dedent(text))
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "script.py"]
    ended = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.split()


def test_a_script_that_has_used_threads_is_never_forked_and_leaves_nothing_behind(tmp_path):
    script = """
        import os, polars, psutil, declcv
        from lightgbm import LGBMClassifier
        from sklearn.datasets import load_iris
        from sklearn.naive_bayes import GaussianNB

        class Sorting(GaussianNB):
            def fit(self, X, y):
                polars.DataFrame({"a": range(100_000)}).sort("a", descending=True).group_by("a").len()
                return super().fit(X, y)

        os.register_at_fork(before=lambda: print("forked"))
        data = load_iris(return_X_y=True)
        Sorting().fit(*data)
        for _ in range(2):
            model = LGBMClassifier(n_estimators=3, verbose=-1)
            assert not declcv.GridSearchCV(model, {"max_depth": [2, 3]}, n_jobs=2).fit(*data).sharing.plain
            assert declcv.validate(Sorting(), data, cache=False).report.candidates[0].status == "ok"
        print(*(child.pid for child in psutil.Process().children(recursive=True)))
    """
    children = script_output(tmp_path, script)
    assert "forked" not in children
    assert len(children) >= 2
    assert not any(psutil.pid_exists(int(pid)) for pid in children)


def test_a_child_that_someone_forks_during_a_run_can_run_its_own(tmp_path):
    script = """
        import os, sys, threading, warnings, declcv
        from declcv.core.recipe import Recipe

        spec = {"data": {"builtin": "iris"}, "model": "SVC"}
        def scores(**options):
            return declcv.validate(spec, cache=False, jobs=2, **options).report.estimate

        expected, running, forked = scores(), threading.Event(), threading.Event()
        def pause(done, total):
            with getattr(Recipe.key, "lock", threading.Lock()):
                running.set()
                forked.wait()

        thread = threading.Thread(target=scores, kwargs={"progress": pause})
        thread.start()
        running.wait()
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (child := os.fork()):
            sys.exit(scores() != expected)
        print(os.waitpid(child, 0)[1])
        forked.set()
        thread.join()
        print(scores() == expected)
    """
    assert script_output(tmp_path, script) == ["0", "True"]


THREADED_STEPS = """
import os, polars
from sklearn.naive_bayes import GaussianNB

def use_threads():
    polars.DataFrame({"a": range(100_000)}).sort("a", descending=True).group_by("a").len()

use_threads()

class Model(GaussianNB):
    def fit(self, X, y):
        use_threads()
        if self.var_smoothing == 1:
            os.kill(os.getpid(), 9)
        return super().fit(X, y)
"""


def test_the_command_line_replaces_workers_after_it_has_used_threads(tmp_path):
    (tmp_path / "threaded.py").write_text(THREADED_STEPS)
    common = "data: {builtin: iris}\nvalidation: {n_splits: 2, nested: false}\n"
    (tmp_path / "a.yaml").write_text(common + "model: threaded.Model\ngrid: {model.var_smoothing: [0.1, 1]}")
    (tmp_path / "b.yaml").write_text(common + "model: HistGradientBoostingClassifier\nthreads: 2")
    specs = tmp_path / "a.yaml", tmp_path / "b.yaml"
    with started("declcv", "validate", *specs, "--allow", "threaded", "--json", "--jobs", 2) as process:
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert (output.count('"status": "ok"'), output.count('"status": "failed"')) == (2, 1)


def test_workers_serve_the_next_run_and_are_replaced_if_they_have_died(expected):
    assert run(SEARCH, jobs=2).report.to_json() == expected
    first = kept_pids()
    assert run(SEARCH, jobs=2).report.to_json() == expected
    assert kept_pids() == first != set()
    server = psutil.Process(fork_server.shared_server()._pid)
    everyone = [server, *server.children()]
    for process in everyone:
        process.kill()
    wait_until(lambda: not alive(everyone))
    assert run(SEARCH, jobs=2).report.to_json() == expected


def test_without_a_fork_server_workers_are_spawned(expected, monkeypatch):
    monkeypatch.setattr(fork_server, "IS_AVAILABLE", False)
    monkeypatch.setattr(worker_process, "_kept", [])
    monkeypatch.delattr(os, "memfd_create")
    for _ in range(2):
        assert run(SEARCH, jobs=2).report.to_json() == expected
    assert [psutil.Process(pid).ppid() for pid in kept_pids()] == [os.getpid()] * 2
    for process in worker_process._kept:
        process.kill()


STEPS = """
import os, pathlib
from sklearn.naive_bayes import GaussianNB

class Model(GaussianNB):
    def fit(self, X, y):
        raise ValueError(f"{} {{os.environ.get('MARK')}} {{pathlib.Path.cwd().name}}")
"""


def test_kept_workers_follow_the_directory_the_environment_and_edited_code(tmp_path, monkeypatch):
    run(SEARCH, jobs=2)
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "moving_steps.py").write_text(STEPS.format(name))
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("MARK", name)
        with pytest.raises(declcv.RunError, match=f"{name} {name} {name}"):
            run(spec_of("moving_steps.Model"), table(), allow="moving_steps", jobs=2)
        del sys.modules["moving_steps"]


def test_workers_draw_different_random_numbers(monkeypatch):
    class Guessing(DummyClassifier):
        def fit(self, X, y):
            (self.random_state,) = np.random.randint(2**31, size=1)
            return super().fit(X, y)

    def scores():
        while worker_process._kept:
            worker_process._kept.pop().kill()
        search = declcv.GridSearchCV(Guessing(strategy="uniform"), {}, cv=[(range(60), range(60))], n_jobs=2)
        return search.set_params(refit=False).fit(X, Y).best_score_

    before = np.random.get_bit_generator()
    np.random.set_bit_generator(np.random.MT19937())
    found = {scores() for _ in range(8)}
    np.random.set_bit_generator(before)
    assert len(found) > 1


@pytest.fixture
def fitted_here(monkeypatch):
    """The tasks that this process runs in a worker's stead."""
    tasks, run_task = [], Worker.run
    monkeypatch.setattr(Worker, "run", lambda self, task: tasks.append(task) or run_task(self, task))
    return tasks


@pytest.mark.parametrize(
    ("spec", "jobs", "is_here"),
    [
        (spec_of("SVC"), None, True),
        (spec_of("SVC"), 2, False),
        (spec_of("tests.estimators.Model"), None, False),
        (spec_of("SVC", search={"fit_time_limit": 99}), None, False),
    ],
)
def test_what_is_fitted_here_while_workers_start(spec, jobs, is_here, fitted_here, monkeypatch):
    monkeypatch.setattr(ProcessPool, "is_cold", lambda self: True)
    report = run(spec, table(), allow="tests", jobs=jobs).report
    assert bool(fitted_here) == is_here
    assert report == run(spec, table(), allow="tests").report


def test_a_program_starts_workers_only_once_it_has_fitted_for_a_while(monkeypatch):
    warm_ups = []
    monkeypatch.setattr(ProcessPool, "is_cold", lambda self: True)
    monkeypatch.setattr(ProcessPool, "warm_up", lambda self: warm_ups.append(self))
    monkeypatch.setattr(caller, "_SECONDS_BEFORE_WORKERS", 999)
    monkeypatch.setattr(caller, "_seconds_fitted", 0)
    assert run(SEARCH, jobs=None).run.workers == 1
    assert not warm_ups
    monkeypatch.setattr(caller, "_SECONDS_BEFORE_WORKERS", caller._seconds_fitted + 1e-6)
    run(SEARCH, jobs=None)
    assert warm_ups


def test_workers_do_not_wait_for_a_long_fit_here(monkeypatch):
    begun, submitted = [], []
    submit, run_task = ProcessPool.submit, Worker.run

    def slowly(self, task):
        begun.append(task)
        wait_until(lambda: len(submitted) >= 4)
        time.sleep(0.1)
        return run_task(self, task)

    monkeypatch.setattr(ProcessPool, "is_cold", lambda self: not begun)
    monkeypatch.setattr(
        ProcessPool, "submit", lambda self, task: submitted.append(task) or submit(self, task)
    )
    monkeypatch.setattr(Worker, "run", slowly)
    search = declcv.GridSearchCV(SVC(random_state=0), {"C": [1]}, n_jobs=2)
    score = search.fit(X, Y).best_score_
    assert (len(begun), len(submitted), search.sharing.plain) == (1, 4, 0)
    assert score == search.set_params(n_jobs=1).fit(X, Y).best_score_


def test_workers_have_the_threads_of_the_spec_in_libraries_that_they_import_later():
    class Counting(DummyClassifier):
        def fit(self, X, y):
            import threadpoolctl

            counts = {library["num_threads"] for library in threadpoolctl.threadpool_info()}
            raise ValueError(f"threads: {counts}")

    from lightgbm import LGBMClassifier

    Counting.needs = LGBMClassifier
    for threads in (1, 3):
        with pytest.raises(declcv.RunError, match=f"threads: {{{threads}}}".replace("{", r"\{")):
            run({"model": Counting(), "threads": threads}, (X, Y), jobs=2)
