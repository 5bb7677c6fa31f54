import json
import os
import time

import pytest

from declcv import RunError, SpecError
from declcv.report.folder import check_folder, planned_files, write_folder
from tests.support import run, spec_of, table


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "no #1.csv"
    table().to_csv(path, index=False)
    return run(spec_of({"use": "GaussianNB", "with": {"var_smoothing": 1 / 3}}, {"path": str(path)}))


@pytest.fixture
def folder(result, tmp_path):
    return result.save(tmp_path, html=False)


def drop_checksums(folder):
    """Make it a folder such as 0.1.0 wrote."""
    run = json.loads((folder / "run.json").read_text())
    del run["files"]
    (folder / "run.json").write_text(json.dumps(run))


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("name", planned_files(html=False))
def test_an_edited_file_is_kept(result, folder, name, checksums):
    if not checksums:
        drop_checksums(folder)
    edited = (folder / name).read_text() + "# Mine.\n"
    (folder / name).write_text(edited)
    if not checksums and name.endswith(".csv"):
        os.utime(folder / name, (time.time() + 60,) * 2)
    with pytest.raises(SpecError, match=name):
        result.save(folder, html=False)
    assert (folder / name).read_text() == edited


def test_a_folder_without_checksums_is_replaced(result, folder):
    drop_checksums(folder)
    assert "files" in json.loads((result.save(folder, html=False) / "run.json").read_text())
    (folder / "run.json").unlink()
    assert (result.save(folder, html=False) / "run.json").exists()


def test_a_users_figure_costs_the_page_but_not_the_report(result, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/folds.png").write_text("mine")
    with pytest.raises(RunError, match=r"(?s)without its page.*folds\.png"):
        result.save(tmp_path)
    assert (tmp_path / "figures/folds.png").read_text() == "mine"
    assert (tmp_path / "report.json").exists()


def test_figures_are_known_by_their_checksums_or_by_the_page(result, tmp_path):
    drop_checksums(result.save(tmp_path))
    assert "figures/folds.svg" in check_folder(tmp_path, planned_files(html=True))
    (result.save(tmp_path) / "figures/folds.svg").write_text("restyled")
    with pytest.raises(SpecError, match=r"folds\.svg"):
        check_folder(tmp_path, planned_files(html=True))


def test_a_figure_can_be_taken_to_restyle(result):
    assert result.plot("roc").axes[0].get_xlabel() == "false positive rate"


def test_converted_line_ends_are_no_edit(result, folder):
    (folder / "report.md").write_bytes((folder / "report.md").read_bytes().replace(b"\n", b"\r\n"))
    assert b"\r" not in (result.save(folder, html=False) / "report.md").read_bytes()


def test_stale_files_go_unless_they_are_the_users(result, tmp_path):
    def listing():
        return {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}

    least = {"run.json": result.run.to_json(), "report.json": result.report.to_json()}
    more = dict.fromkeys(["figures/roc.svg", "figures/roc.png", "predictions-a.csv"], "first")
    write_folder(tmp_path, least | more)
    write_folder(tmp_path, least)
    assert listing() == set(least)
    write_folder(tmp_path, least | more)
    (tmp_path / "figures/roc.svg").write_text("restyled")
    (tmp_path / "figures/mine.png").write_text("mine")
    write_folder(tmp_path, least, tmp_path / "predictions-a.csv")
    assert listing() == {*least, "figures", "figures/roc.svg", "figures/mine.png", "predictions-a.csv"}


def test_checksums_cannot_name_a_file_elsewhere(result, folder):
    run = json.loads((folder / "run.json").read_text())
    (folder / "notes.md").write_bytes((folder / "report.md").read_bytes())
    run["files"]["notes.md"] = run["files"]["report.md"]
    (folder / "run.json").write_text(json.dumps(run))
    assert (result.save(folder, html=False) / "notes.md").exists()
