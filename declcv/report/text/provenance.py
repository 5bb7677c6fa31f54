"""Where a result came from: its data, software and run."""

from collections.abc import Iterator

from declcv.report.model import Report, Run
from declcv.report.text.finding import Finding
from declcv.report.text.findings import effort


def provenance(report: Report, run: Run) -> Iterator[Finding]:
    """The page's last table: the data's source, the versions, the seed and the run."""
    data = report.data
    source = report.spec["data"]
    yield Finding("Data", source.get("path") or source.get("builtin") or "a frame passed from Python")
    yield Finding("Data hash", data.hash)
    if data.reading:
        yield Finding("Read as", ", ".join(f"{key} {value!r}" for key, value in data.reading.items()))
    yield Finding("Versions", ", ".join(f"{name} {version}" for name, version in report.versions.items()))
    yield Finding("Seed", str(report.spec["seed"]))
    if run.commit:
        yield Finding("Commit", run.commit)
    yield Finding("Started", f"{run.started} on {run.platform}")
    yield effort(run)
    for warning in run.warnings[:10]:
        yield Finding("Fit warning", f"{warning.message} (in {warning.count:,} of the fits)")
