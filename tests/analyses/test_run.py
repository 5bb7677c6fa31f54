"""All the analyses together: on workers, from the cache, in a saved report and in `check`."""

import re

import pytest

from declcv.report.figures.chart import drawing
from tests.analyses.mixed import PIPELINE, mixed
from tests.support import cli, refusal, run, spec_of

ANALYSES = {
    "subgroups": "kind",
    "importance": {"repeats": 1},
    "permutation_test": 2,
    "learning_curve": [0.5, 1],
}
SECTIONS = {
    "metrics": ["f1"],
    "threshold": {"maximize": "f1"},
    "validation": {"n_splits": 4},
    "analyses": ANALYSES,
}


@pytest.fixture
def spec(tmp_path):
    for name, seed in (("path", 0), ("test", 1)):
        mixed(80, seed=seed).to_csv(tmp_path / f"{name}.csv", index=False)
    files = {name: str(tmp_path / f"{name}.csv") for name in ("path", "test")}
    return spec_of("LogisticRegression", files, pipeline=PIPELINE, **SECTIONS)


def test_workers_the_cache_and_a_saved_report_give_the_same(spec, tmp_path):
    first, again = run(spec, jobs=2, cache=True), run(spec, cache=True)
    assert first.report == again.report
    assert again.run.fits.done == 0
    first.save(tmp_path / "out", html=False)
    assert cli("reproduce", tmp_path / "out", "--jobs", 1).exit_code == 0
    methods = (tmp_path / "out/report.md").read_text().partition("Methods")[2]
    for words in (
        "the highest f1",
        "scored once",
        "subgroups by kind",
        "permuted",
        "permutation test",
        "learning curve",
    ):
        assert words in methods
    with drawing():
        sections = [section for part in first.report.parts for section in part.sections(first._search)]
    names = {chart.name for section in sections for chart in section.charts}
    assert names >= {
        "threshold",
        "net-benefit",
        "test",
        "test-roc",
        "subgroups-kind",
        "importance",
        "coefficients",
        "permutation-test",
        "learning-curve",
    }

    planned = cli("check", tmp_path / "out/spec.yaml").stdout.partition("Analyses")[2]
    most = 4 + sum(map(int, re.findall(r"[a-z] {2,}(\d+)  ", planned)))
    assert 0.7 * most < first.run.fits.done <= most


def test_on_dask(spec):
    distributed = pytest.importorskip("distributed")
    spec |= {"threshold": 0.4, "validation": {"n_splits": 2}}
    with distributed.Client(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as client:
        assert run(spec, client=client).report == run(spec).report


@pytest.mark.parametrize(
    ("analyses", "words"),
    [
        (["importance"], "each analysis is a key"),
        ({"importance": 10}, "{repeats: 20}"),
        ({"learning_curve": [100, 200]}, "shares such as"),
        ({"permutation_test": 0}, "a count"),
    ],
)
def test_bad_input(analyses, words):
    assert words in refusal(spec_of("GaussianNB", analyses=analyses), mixed())
