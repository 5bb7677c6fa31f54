"""`id-column`, `target-leak` and `inconsistent-labels`."""

import numpy as np
import pandas as pd
import pytest

ROWS = 800

IDS = {
    "row": lambda rng: np.arange(ROWS),
    "shuffled": lambda rng: rng.permutation(ROWS) + 5000.0,
    "stepped": lambda rng: np.arange(ROWS) * 10,
    "filtered": lambda rng: rng.choice(5 * ROWS, ROWS, replace=False),
    "long": lambda rng: rng.integers(10**8, 10**9, ROWS),
    "orderID": lambda rng: (rng.lognormal(14, 2, ROWS)).astype(int),
    "key": lambda rng: [f"k{n:x}" for n in rng.integers(2**40, size=ROWS)],
}
MEASUREMENTS = {
    "height": lambda rng: np.sort(rng.normal(size=ROWS)),
    "population": lambda rng: np.sort(rng.lognormal(13, 2, ROWS).astype(int)),
    "price": lambda rng: rng.integers(100_000, 900_000, ROWS),
    "highest_bid": lambda rng: rng.lognormal(13, 1, ROWS).astype(int),
    "review": lambda rng: [f"this is what buyer {i} had to say about it" for i in range(ROWS)],
    "title": lambda rng: [f"a nice hat {i}" for i in range(ROWS)],
    "day": lambda rng: pd.date_range("2020-01-01", periods=ROWS),
}


@pytest.mark.parametrize("name", IDS)
def test_ids_are_found(name, table, rng, unfitted):
    check = unfitted(table(ROWS).assign(**{name: IDS[name](rng)}))["id-column"]
    assert check.status == "warn"
    assert repr(name) in check.message
    assert "data.drop" in check.message


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurements_and_text_are_no_ids(name, table, rng, warned):
    assert warned(table(ROWS).assign(**{name: MEASUREMENTS[name](rng)})) == []


def test_an_id_is_found_among_copied_rows(table, warned):
    frame = table().assign(row=range(400))
    assert warned(pd.concat([frame, frame[:80]])) == ["id-column", "duplicate-rows"]


def test_only_features_that_are_used_count(table, warned):
    frame = table().assign(row=range(400))
    assert warned(frame, {"drop": ["row"]}) == warned(frame, {"time": "row"}) == []
    first = {"columns": [{"select": ["x0", "x1"], "steps": ["passthrough"]}], "remainder": "drop"}
    assert warned(frame.assign(leak=frame["y"]), pipeline=[first]) == []


CLASS_LEAKS = {
    "copy": lambda y, rng: y,
    "amount": lambda y, rng: 50 * y + rng.random(len(y)),
    "noisy": lambda y, rng: y + 0.2 * rng.normal(size=len(y)),
    "flipped": lambda y, rng: y ^ (rng.random(len(y)) < 0.02),
    "labels": lambda y, rng: np.array(list("abcdefgh"))[2 * rng.integers(4, size=len(y)) + y],
    "missing": lambda y, rng: np.where(y, rng.normal(size=len(y)), np.nan),
    "date": lambda y, rng: pd.Series(pd.date_range("2020-01-01", periods=len(y))).where(y == 1),
    "mostly_zero": lambda y, rng: y * rng.lognormal(size=len(y)) * (rng.random(len(y)) > 0.03),
}
NUMBER_LEAKS = {
    "monotone": lambda y, rng: np.exp(-2 * y),
    "noisy": lambda y, rng: y + 0.15 * y.std() * rng.normal(size=len(y)),
    "deciles": lambda y, rng: pd.qcut(y, 10, labels=list("qwertyuiop")).astype(str),
    "sign": lambda y, rng: y > 0,
    "missing": lambda y, rng: np.where(y > 1, rng.normal(size=len(y)), np.nan),
}


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize(
    ("regression", "name"), [(False, name) for name in CLASS_LEAKS] + [(True, name) for name in NUMBER_LEAKS]
)
def test_leaks_are_found(regression, name, rows, table, rng, unfitted):
    frame = table(rows, regression=regression)
    leak = (NUMBER_LEAKS if regression else CLASS_LEAKS)[name](frame["y"].to_numpy(), rng)
    check = unfitted(frame.assign(leak=leak))["target-leak"]
    assert check.status == "warn"
    assert "'leak'" in check.message


def test_a_leak_of_a_very_rare_class_is_found(table, rng, warned):
    y = (rng.random(20_000) < 0.001).astype(int)
    frame = table(20_000).assign(y=y)
    assert warned(frame) == []
    assert warned(frame.assign(refund=y * rng.random(20_000))) == ["target-leak"]


def test_strong_features_in_company_are_no_leak(table, rng, warned):
    frame = table(regression=True)
    sizes = {f"size{i}": frame["y"] + 0.3 * rng.normal(size=400) for i in range(3)}
    assert warned(frame.assign(**sizes)) == []


def test_a_lone_strong_feature_is_a_leak_only_in_the_targets_units(table, rng, warned):
    frame = table(2000, regression=True)
    close = frame["y"] + 0.22 * frame["y"].std() * rng.normal(size=2000)
    assert warned(frame.assign(size=close)) == ["target-leak"]
    assert warned(frame.assign(size=np.exp(close))) == []


def test_a_subjects_constant_is_no_leak(rng, warned):
    subject = np.repeat(np.arange(40), 50)
    frame = pd.DataFrame({"height": rng.normal(size=40)[subject], "x": rng.normal(size=2000), "s": subject})
    assert warned(frame.assign(y=rng.integers(2, size=40)[subject]), {"groups": "s"}) == []


def test_luck_in_a_wide_table_is_no_leak(table, rng, warned):
    assert "target-leak" not in warned(table(30, 1000).assign(y=rng.permutation(30) % 2))


@pytest.mark.parametrize(
    ("labels", "status"),
    [
        (["Male", "male.", "Female"], "warn"),
        (["New York", "new-york", "Boston"], "warn"),
        (["U.S.", "US", "UK"], "warn"),
        (["M", "m", "F"], "warn"),
        (["A+", "A-", "A"], "pass"),
        (["C", "C++", "C#"], "pass"),
        (["AA", "Aa", "aa"], "pass"),
        (["1.5 mg", "15 mg", "-15 mg", "1-5 mg", "<15 mg"], "pass"),
        (["!", "..", "x"], "pass"),
    ],
)
def test_spellings(labels, status, table, rng, unfitted):
    assert unfitted(table().assign(kind=rng.choice(labels, 400)))["inconsistent-labels"].status == status


def test_one_slip_in_the_target_is_found(table, unfitted):
    frame = table(3000).assign(y=["Left", *["left", "stayed"] * 1499, "stayed"])
    message = unfitted(frame)["inconsistent-labels"].message
    assert "'y' has 'left' (1,499 rows) and 'Left' (1 row)" in message
