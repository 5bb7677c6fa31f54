"""The parts of the docs that are made by running declcv. `python -m tests.manual` rewrites them.

That is `docs/spec.md`, and the output in each `console` block. A block shows the start of a command's
output, in as many lines as it already has.

A page's blocks run in order, in one folder that has `specs/` and each YAML block whose first line is a
comment with its name. Python blocks share their variables. A whole spec runs unless a command names it.
"""

import os
import re
import shlex
import shutil
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import get_args

from pydantic_core import PydanticUndefined

from declcv import formats
from declcv.spec.models import analyses, checks, data, metrics, search, steps, validation
from tests.support import cli, run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NAMED = re.compile(r"# ([\w-]+\.yaml)\n")
SECTIONS = {
    "Top level": formats.SpecFile,
    "`data`": data.DataSpec,
    "`data.target` as a threshold": data.CutTarget,
    "`data.target` as the time to an event": data.EventTarget,
    "`data.forecast`": data.Forecast,
    "A step": steps.Step,
    "A branch of `columns`": steps.Branch,
    "`select` in scikit-learn's forms": steps.ColumnSelector,
    "`early_stopping`": steps.Stopping,
    "`search`": search.SearchSpec,
    "`validation`": validation.Validation,
    "A metric of your own": metrics.CustomMetric,
    "`threshold` as a goal": analyses.ThresholdGoal,
    "`analyses`": formats.Analyses,
    **{
        f"`analyses.{name}`": form
        for name, field in formats.Analyses.model_fields.items()
        for form in get_args(field.annotation)
        if hasattr(form, "model_fields")
    },
    "A gate": checks.Gate,
    "`checks`": checks.Checks,
}
INTRODUCTION = """# Spec reference

<!-- Generated from the pydantic models by `python -m tests.manual`. -->

Every key of a spec. The smallest spec is `data` and `model`, and an unknown key is an error. Scalars follow
YAML 1.2: `1e-3` is a number, `no` and `on` are text, and a repeated key is an error. Where a list is
expected, a lone item stands for a list of one.

[Data](data.md), [Pipelines and grids](pipelines.md), [Searching](search.md), [Validation](validation.md) and
[Analyses](analyses.md) explain how the keys work together.
`declcv schema` gives an editor the same reference.
"""


def spec_reference():
    lines = [INTRODUCTION]
    for title, model in SECTIONS.items():
        lines += [f"## {title}\n", f"{model.__doc__}\n", "| key | default | meaning |", "| --- | --- | --- |"]
        for name, field in model.model_fields.items():
            default = "required" if field.is_required() else ""
            if field.default not in (None, (), PydanticUndefined) and "Default" not in field.description:
                default = f"`{str(field.default).lower()}`"
            lines.append(f"| `{field.alias or name}` | {default} | {' '.join(field.description.split())} |")
        lines.append("")
    return "\n".join(lines)


@contextmanager
def workspace(text):
    """A folder with the examples, and with each YAML block that starts with a comment naming its file."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "specs", "specs")
        for language, body in BLOCK.findall(text):
            if language == "yaml" and (named := NAMED.match(body)):
                Path(named[1]).write_text(body, "utf-8")
        yield


def declcv(command):
    """A command's result. Drawing the page would only slow the tests."""
    arguments = shlex.split(command.replace("\\\n", ""))[1:]
    return cli(*arguments, *["--no-html"] * (arguments[0] == "validate"))


def real_output(block):
    lines = []
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n|\n)*)", block, re.MULTILINE):
        result = declcv(command)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        assert result.exit_code in (0, 1) or (shown and "95% interval" not in shown), result.output
        lines += [f"$ {command}", *map(str.rstrip, result.output.splitlines()[: shown.count("\n")])]
    return "\n".join(["```console", *lines, "```"])


def with_real_output(text):
    """Run a page's blocks, and return the page with what its commands printed."""
    variables = {}
    commands = " ".join(body for language, body in BLOCK.findall(text) if language == "console").split()

    def rerun(block):
        language, body = block.groups()
        if language == "console":
            return real_output(body)
        if language == "python":
            exec(body, variables)
        elif language == "sh" and body.startswith("declcv fit specs/"):
            assert not any(declcv(line).exit_code for line in body.splitlines())
        elif language == "yaml":
            whole = re.search(r"^data:", body, re.M) and re.search(r"^model:", body, re.M)
            if whole and not ((named := NAMED.match(body)) and named[1] in commands):
                Path("block.yaml").write_text(body, "utf-8")
                assert run("block.yaml").report.passed
        return block[0]

    with workspace(text):
        return BLOCK.sub(rerun, text)


if __name__ == "__main__":
    os.environ["COLUMNS"] = "80"
    (ROOT / "docs/spec.md").write_text(spec_reference(), "utf-8")
    for page in PAGES:
        page.write_text(with_real_output(page.read_text("utf-8")), "utf-8")
