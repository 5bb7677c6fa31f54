"""Adding an analysis takes its own file and one line, and only a page imports matplotlib."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# The models are built from the list on import, so the line must be added in a process of its own.
PROGRAM = """
import sys
from pathlib import Path

from declcv.analyses import ANALYSES
from tests.analyses.toy import LargeErrors

ANALYSES.append(LargeErrors)

from tests.analyses.test_adding import use_the_toy

use_the_toy(Path(sys.argv[1]))
"""


def use_the_toy(folder):
    import yaml

    import declcv
    from tests.manual import spec_reference
    from tests.support import assert_close, cli, refusal, run, spec_of, table

    table(classes=0).to_csv(folder / "table.csv", index=False)
    spec = spec_of("Ridge", {"path": str(folder / "table.csv")}, analyses={"large_errors": 1.0})
    (folder / "toy.yaml").write_text(yaml.safe_dump(spec))
    assert "a count of errors" in cli("check", folder / "toy.yaml").stdout
    assert "no error can be that large" in refusal(spec | {"analyses": {"large_errors": 99.0}})
    assert "The size from which an error is large." in cli("schema").stdout
    assert "| `large_errors` |" in spec_reference()

    result = run(spec)
    share = ((result.predictions.actual - result.predictions.predicted).abs() > 1).mean()
    assert_close(result.large_errors.share, [share])
    assert "large_errors" in dir(result)
    assert f"{share:.0%} of the errors" in str(result)
    assert run(spec | {"analyses": {}}).large_errors.empty
    result.save(folder / "out", html=False)
    assert "matplotlib" not in sys.modules

    result.save(folder / "out")
    assert_close(declcv.Report.read(folder / "out/report.json").large_errors, share)
    page = (folder / "out/report.html").read_text("utf-8")
    assert 'id="large-errors"' in page
    assert "We counted the large errors." in page
    assert (folder / "out/figures/large-errors.svg").is_file()


def test_a_toy_analysis_runs_from_the_spec_to_the_page(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
