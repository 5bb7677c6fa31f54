"""What a released declcv stored opens whole in this one."""

import json
from pathlib import Path

import pytest

import declcv
from tests.support import cli

FOLDERS = sorted(Path(__file__).parent.glob("stored/format-*"))


def holds(read, stored):
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_report_opens_and_reproduces(folder):
    report = declcv.Report.read(folder / "report.json")
    assert holds(json.loads(report.to_json()), json.loads((folder / "report.json").read_text("utf-8")))
    assert cli("diff", folder, folder).exit_code == 0
    assert cli("reproduce", folder).exit_code == 0
