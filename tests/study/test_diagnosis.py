import pytest

import declcv
from tests.support import run, spec_of, table

LOG = {"use": "FunctionTransformer", "with": {"func": {"ref": "numpy.log"}}}
BRANCHES = {"columns": [{"select": "categorical", "steps": "OneHotEncoder"}], "remainder": "passthrough"}


@pytest.mark.parametrize(
    ("pipeline", "drop", "words"),
    [
        ([BRANCHES], [], "OneHotEncoder fails on the column 'kind'"),
        ([LOG], ["sex", "kind"], "gives missing or infinite values for the column 'x2'"),
        (
            [{"use": "PowerTransformer", "with": {"method": "box-cox"}}],
            ["sex", "kind"],
            "fails on the column 'x2'",
        ),
    ],
)
def test_an_error_from_a_step_names_the_column(pipeline, drop, words):
    frame = table().abs().assign(x2=lambda f: -f["x2"], sex=list("fm") * 60, kind=["rare"] + ["usual"] * 119)
    with pytest.raises(declcv.RunError, match=words):
        run(spec_of("GaussianNB", {"drop": drop}, pipeline=pipeline), frame)
