import csv
import io
import unicodedata

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from declcv.errors import DataError

seeded = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
WORDS = st.text("ab é語,;|\t\"'\n", max_size=6).map(lambda text: f"w{text}z")
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
CELLS = [
    (st.integers(-(2**63) + 1, 2**63 - 1), "int64"),
    (FLOATS | st.none(), "float64"),
    (st.booleans(), "bool"),
    (WORDS, "str"),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 6))
    columns = {"y": pd.Series(np.arange(rows) + 0.5)}
    for i, (cells, dtype) in enumerate(draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4))):
        columns[f"x{i}"] = pd.Series(draw(st.lists(cells, min_size=rows, max_size=rows)), dtype=dtype)
    return pd.DataFrame(columns)


@st.composite
def saved(draw, frame):
    separator, mark = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(".,"))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    rows = [list(frame), *frame.astype(object).to_numpy().tolist()]
    rows = [
        [str(v).replace(".", mark).replace("nan", "") if type(v) is float else v for v in row] for row in rows
    ]
    if draw(st.booleans()):
        rows = [[i - 1 if i else "", *row] for i, row in enumerate(rows)]
    if draw(st.booleans()):
        rows = [[*row, ""] for row in rows]
    if draw(st.booleans()):
        rows.insert(draw(st.integers(0, len(rows))), [""] * len(rows[0]))
    stream = io.StringIO()
    stream.write(draw(st.sampled_from(["", "Results\n\n", f"sep={separator}\n"])))
    csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    text = stream.getvalue().replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    return draw(st.sampled_from(["", "\ufeff"])) + unicodedata.normalize(
        draw(st.sampled_from(["NFC", "NFD"])), text
    )


@seeded
@given(frame=tables(), data=st.data())
def test_any_table_in_any_dialect_reads_back_equal(load, frame, data):
    dataset = load(data.draw(saved(frame)))
    pd.testing.assert_frame_equal(dataset.X, frame.drop(columns="y"), check_exact=True)
    np.testing.assert_array_equal(dataset.y, frame["y"])


@seeded
@given(
    edits=st.lists(st.tuples(st.integers(0, 70), st.sampled_from([*b',;"\n\r\0 \t.-/9ey\xff'])), max_size=6)
)
def test_a_damaged_file_is_read_or_refused(load, edits):
    content = bytearray(b'x,t,g,s,y\n1.5,2025-01-31,a,"u,v",1\n2,2025-02-01,b,w,2\n3,2025-02-02,b,,3\n')
    for at, byte in edits:
        content[at] = byte
    try:
        dataset = load(bytes(content), time="t", groups="g")
    except DataError as error:
        said = [bool(problem.place or problem.key) and bool(str(problem)) for problem in error.problems]
    else:
        said = [dataset.place(row, "y").line > 1 for row in range(dataset.rows)]
    assert said
    assert all(said)
