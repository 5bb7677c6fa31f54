from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import declcv
from declcv.data.expressions.expression import Expression
from declcv.data.expressions.values import Misuse, from_series, to_series
from tests.support import spec_of

seeded = settings(max_examples=200, derandomize=True, database=None, deadline=None)
FRAME = pd.DataFrame(
    {
        "a": [1.5, -2.0, np.nan, 0.0, 7.25, 3.0],
        "n": [3, 0, -4, 12, 1, 2],
        "unit `price`": [2.0, 0.5, 1.0, np.nan, -1.0, 9.0],
        "Sepal.Länge": [1, 2, 3, 4, 5, 2**60 + 1],
        "flag": [True, False, True, True, False, False],
        "maybe": [True, None, False, True, None, False],
        "s": ["Dr A", "b", None, "b", "é", "Dr B"],
        "t": pd.to_datetime(["2024-02-29 13:30", "1969-12-31 23:00", None, *["2025-01-05 00:00"] * 3]),
        "u": pd.date_range("2023-12-30", periods=6),
    }
)


def evaluate(text):
    def lookup(name):
        if name not in FRAME:
            raise Misuse(f"no column {name!r}")
        return from_series(FRAME[name])

    return to_series(Expression(text, ("data", "where")).evaluate(lookup), len(FRAME))


LEAVES = [
    *((name, FRAME[name].astype(float)) for name in "an"),
    ("`unit ``price```", FRAME["unit `price`"]),
    *((f"{part}(t)", getattr(FRAME.t.dt, part)) for part in ("year", "month", "hour")),
    ("weekday(u)", FRAME.u.dt.day_of_week.astype(float)),
    ("dayofyear(t)", FRAME.t.dt.day_of_year),
    ("days(t, u)", (FRAME.t - FRAME.u).dt.total_seconds() / 86400),
]
CONDITIONS = [
    ("flag", FRAME.flag),
    ("(s != 'b')", FRAME.s != "b"),
    ("(s not in ['b', 'é'])", ~FRAME.s.isin(["b", "é"])),
    ("(t >= '2024-02-29')", FRAME.t >= "2024-02-29"),
]
# For numbers (n) and conditions (c): each form, the types of its parts, and the same in pandas.
FORMS = {
    "n": [
        ("{} + {}", "nn", lambda x, y: x + y),
        ("{} - 2 * {}", "nn", lambda x, y: x - 2 * y),
        ("{} / a + {} / n", "nn", lambda x, y: x / FRAME.a + y / FRAME.n),
        ("{} // 2 + -7 % n", "n", lambda x: x // 2 + -7 % FRAME.n),
        ("-{} ** 2", "n", lambda x: -(x**2)),
        *((name + "({})", "n", getattr(np, name)) for name in ("log", "log1p", "sqrt", "abs")),
        ("min({}, {})", "nn", np.minimum),
        ("{} if {} else {}", "ncn", lambda x, c, y: x.where(c, y)),
    ],
    "c": [
        ("{} != {}", "nn", lambda x, y: x != y),
        ("0 <= {} < 3", "n", lambda x: (x >= 0) & (x < 3)),
        ("{} in (0, 1, 3)", "n", lambda x: x.isin([0, 1, 3])),
        ("present({})", "n", pd.Series.notna),
        ("{} and not {}", "cc", lambda x, y: x & ~y),
        ("{} or {}", "cc", lambda x, y: x | y),
    ],
}


def drawn(random, kind, depth):
    """An expression, and what pandas makes of it."""
    if not depth or random.random() < 0.2:
        return random.choice(LEAVES if kind == "n" else CONDITIONS)
    form, parts, function = random.choice(FORMS[kind])
    texts, values = zip(*(drawn(random, part, depth - 1) for part in parts), strict=True)
    with np.errstate(all="ignore"):
        return f"({form.format(*texts)})", function(*values)


def test_expressions_agree_with_pandas():
    random = Random(0)
    for kind in "nc" * 150:
        text, expected = drawn(random, kind, 3)
        np.testing.assert_allclose(evaluate(text).astype(float), expected.astype(float), 1e-12, err_msg=text)


ATOMS = "a n flag maybe s t 0 2 -1 1e308 2**62 None true 'b' '' '2024-01-01' [1,s] () b'' 1j"
OPERATORS = "+ - * / // % ** < == != and or in , . @ & is"
CALLS = "log abs round present year days min str lower len not - eval"


def nearly_valid(random, depth):
    """An expression whose parts have any types."""
    if not depth:
        return random.choice(ATOMS.split())
    x, y, z = (nearly_valid(random, random.randrange(depth)) for _ in range(3))
    operator, call = random.choice(OPERATORS.split()), random.choice(CALLS.split())
    return random.choice(
        [f"({x} {operator} {y})", f"{call}({x})", f"{call}({x}, {y})", f"({x} if {y} else {z})"]
    )


def gives_a_value_or_a_spec_error(text):
    try:
        return len(evaluate(text)) == len(FRAME)
    except declcv.SpecError as error:
        return "data.where" in str(error)


def test_parts_of_any_types_give_a_value_or_a_spec_error():
    random = Random(0)
    assert all(gives_a_value_or_a_spec_error(nearly_valid(random, 2)) for _ in range(2000))


@seeded
@given(st.text() | st.text("an s`'\"\\()[].,*=#\n1e_é"))
def test_any_text_gives_a_value_or_a_spec_error(text):
    assert gives_a_value_or_a_spec_error(text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Sepal.Länge % 10", [1, 2, 3, 4, 5, 7]),
        ("Sepal.Länge * 16", [16.0, 32.0, 48.0, 64.0, 80.0, 2.0**64]),
        ("flag + flag", [2, 0, 2, 2, 0, 0]),
        ("'Dr' in s", [True, False, False, False, False, True]),
        ("lower(s) + str(n) if present(s) else '#'", ["dr a3", "b0", "#", "b12", "é1", "dr b2"]),
        ("maybe or n == 0", [True, True, False, True, False, False]),
        ("a > 1 if present(a) else None", [True, False, np.nan, False, True, True]),
        ("round(a / 3, 1)", [0.5, -0.7, np.nan, 0.0, 2.4, 1.0]),
    ],
)
def test_values_and_dtypes(text, values):
    pd.testing.assert_series_equal(evaluate(text), pd.Series(values), check_exact=True)


@pytest.mark.parametrize(
    ("text", "fault", "says"),
    [
        ("a - a.mean()", "a.mean()", "one row at a time"),
        ("'é' == s and lgo(a)", "lgo(a)", "did you mean 'log'"),
        ("(a > 1) & flag", "(a > 1) & flag", "write 'and'"),
        ("n = 1", "=", "=="),
        ("1 + a ** 9 ** 9", "a ** 9 ** 9", "a power may be"),
        ("(99 ** 99) ** 99", "(99 ** 99) ** 99", "infinite"),
        ("s * 10", "s * 10", "needs a number"),
        ("flag and s > 1", "s > 1", "compares text such as 'Dr A' with a number"),
        ("a == None", "a == None", "present(x)"),
        ("t > '01/02/2024'", "t > '01/02/2024'", "not a date"),
        ("__import__('os')", "__import__('os')", "no function"),
        ("1 + [x for x in s]", "[x for x in s]", "not part of"),
        ("a" + " + a" * 200, None, "may nest"),
        ("a" * 3000, None, "2,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_caret_is_at_the_fault(text, fault, says):
    with pytest.raises(declcv.SpecError) as caught:
        evaluate(text)
    (problem,) = caught.value.problems
    assert says in str(problem)
    assert fault in (None, text[problem.inside.column - 1 :][: problem.inside.width])


def test_a_fault_has_its_place_in_the_spec_before_the_data_is_read(tmp_path):
    spec = tmp_path / "s.yaml"
    spec.write_text('data:\n  path: none.csv\n  target: y\n  where: "1 < lgo(a)"\nmodel: Ridge\n')
    with pytest.raises(declcv.SpecError, match=r"s\.yaml:4:15: there is no function 'lgo'"):
        declcv.load(spec).load_data()


def test_text_cannot_double_without_bounds():
    derive = {"s0": "s"} | {f"s{i + 1}": f"s{i} + s{i}" for i in range(60)}
    with pytest.raises(declcv.SpecError, match="100,000 characters"):
        declcv.load(spec_of("Ridge", {"target": "n", "derive": derive})).load_data(FRAME)
