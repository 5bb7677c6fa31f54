import sqlite3
from contextlib import closing

import numpy as np
import pytest
import sklearn

from declcv.engine.cache.store import Cache, cache_folder
from declcv.engine.outcome import Outcome
from declcv.engine.provenance import release_of
from tests.support import cli, run, spec_of, table

SPEC = spec_of("LogisticRegression", pipeline=["StandardScaler"], grid={"model.C": [0.01, 1]})


def cached(spec=SPEC, frame=None, **options):
    return run(spec, table() if frame is None else frame, cache=True, **options)


def database():
    (path,) = cache_folder().glob("*.sqlite")
    return path


@pytest.mark.parametrize(
    "validation", [{}, {"scheme": "holdout"}, {"scheme": "leave_one_out", "nested": False}]
)
def test_a_rerun_fits_nothing(validation):
    spec = {**SPEC, "validation": validation, "metrics": ["accuracy", "f1"]}
    cold, warm = cached(spec, table(40)), cached(spec, table(40))
    assert (warm.run.fits.done, warm.run.fits.preprocessing, warm.run.fits.cached) == (
        0,
        0,
        cold.run.fits.done,
    )
    assert warm.report.to_json() == cold.report.to_json()
    assert warm.predictions.equals(cold.predictions)
    assert (cache_folder() / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("model", "key"),
    [
        ("LogisticRegression", "C"),
        ("KNeighborsClassifier", "n_neighbors"),
        ("ExtraTreesClassifier", "n_estimators"),
    ],
)
def test_a_new_grid_value_fits_only_the_new_candidate(model, key):
    cached(spec_of(model, grid={f"model.{key}": [1, 9]}))
    wider = spec_of(model, grid={f"model.{key}": [1, 4, 9]})
    result = cached(wider)
    assert (result.run.fits.done, result.run.fits.cached) == (15, 30)
    assert result.report.to_json() == run(wider, table()).report.to_json()


def one_cell_changed():
    frame = table()
    frame.loc[7, "x2"] = np.nextafter(frame.loc[7, "x2"], 9)
    return frame


@pytest.mark.parametrize(
    ("change", "frame"),
    [
        ({}, one_cell_changed()),
        ({}, table().astype({"x0": "float32"})),
        ({"seed": 1}, None),
        ({"threads": 2}, None),
        ({"validation": {"n_splits": 4}}, None),
        ({"metrics": ["f1"]}, None),
        ({"grid": {"model.C": [0.02, 1.0]}}, None),
    ],
)
def test_a_change_is_never_served_stale(change, frame):
    cached()
    assert cached({**SPEC, **change}, frame).run.fits.cached == 0


def test_the_positive_class_and_library_versions_are_part_of_the_key(monkeypatch):
    first, second = (spec_of("GaussianNB", {"positive": label}, metrics="recall") for label in (0, 1))
    cached(first)
    assert cached(second).run.fits.cached == 0
    monkeypatch.setattr(sklearn, "__version__", "1.9.99")
    assert cached(second).run.fits.cached == 0


def test_own_code_is_cached_only_under_a_tag():
    spec = spec_of(["SVC", "tests.estimators.Model"], validation={"nested": False})
    runs = [cached(spec, allow="tests", cache_tag=tag).run for tag in (None, None, "a", "a", "b")]
    assert [run.fits.done for run in runs] == [10, 5, 5, 0, 5]
    assert [len(run.notes) for run in runs] == [1, 1, 0, 0, 0]
    assert "--cache-tag" in runs[0].notes[0]


def test_an_own_metric_keeps_every_candidate_out_of_the_cache():
    spec = spec_of("SVC", metrics=[{"name": "p", "ref": "tests.estimators.profit", "higher_is_better": True}])
    assert [cached(spec, allow="tests").run.fits.done for _ in range(2)] == [5, 5]


def test_only_installed_distributions_have_a_release():
    assert release_of("pytest") == release_of("pytest") != release_of("hypothesis")
    assert None not in (release_of("pytest"), release_of("sklearn"), release_of("math"))
    assert release_of("tests") is release_of("never_imported") is None


def test_failures_are_never_cached():
    grid = {"model.does": ["fail", "exhaust", None]}
    spec = spec_of("tests.estimators.Model", grid=grid, validation={"nested": False})
    cached(spec, allow="tests", cache_tag="1")
    fits = cached(spec, allow="tests", cache_tag="1").run.fits
    assert (fits.done, fits.cached) == (10, 5)


def change_a_digit(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        rows = connection.execute("SELECT rowid, body FROM outcomes").fetchall()
        connection.executemany(
            "UPDATE outcomes SET body = ? WHERE rowid = ?",
            [(b.replace(b"[0.", b"[1.", 1), i) for i, b in rows],
        )


@pytest.mark.parametrize(
    "damage",
    [
        change_a_digit,
        lambda path: path.write_bytes(b"junk" * 999),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
    ],
)
def test_a_damaged_cache_costs_only_time_and_heals(damage):
    expected = cached().report
    damage(database())
    assert cached().report == expected
    assert cached().run.fits.done == 0


def test_an_unusable_folder_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DECLCV_CACHE_DIR", str(tmp_path / "file" / "cache"))
    result = cached()
    assert result.report == run(SPEC, table()).report
    assert "couldn't be used" in result.run.notes[0]


def test_two_runs_share_it_and_its_size_is_bounded():
    outcome = Outcome(((0.5,),), responses=({"predict": np.arange(5000.0)},))
    first, second = Cache(cache_folder(), limit=400_000), Cache(cache_folder(), limit=400_000)
    for job in range(40):
        cache = (first, second)[job % 2]
        cache.put(f"job {job}", {"candidate": outcome})
        cache.close()
    assert database().stat().st_size < 450_000
    assert first.get("job 0") == {}
    np.testing.assert_array_equal(first.get("job 39")["candidate"].responses[0]["predict"], np.arange(5000.0))
    first.close()


def test_info_and_clear():
    cached()
    assert "30 results" in cli("cache", "info").stdout
    assert cli("cache", "clear").exit_code == 0
    assert cached().run.fits.cached == 0


def test_a_locked_cache_is_waited_for_once(monkeypatch):
    cached()
    waits, connect = [], sqlite3.connect
    with closing(connect(database())) as other:
        other.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", lambda path, timeout: waits.append(path) or connect(path, 0))
        result = cached()
    assert (len(waits), result.run.fits.done) == (1, 30)
    assert "locked" in result.run.notes[0]
