import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2000 Jan", "2000-March", "1999 sept."], ["2000-01-01", "2000-03-01", "1999-09-01"]),
        (["2000 Q1", "2000-q4"], ["2000-01-01", "2000-10-01"]),
        (["2000-W01", "2020 W53", "2001W10"], ["2000-01-03", "2020-12-28", "2001-03-05"]),
    ],
)
def test_a_part_of_a_year_is_its_first_day(load, table, cells, dates):
    assert load(table(cells)).X["x"].tolist() == list(map(pd.Timestamp, dates))


def test_a_week_that_its_year_lacks_is_refused(problems, table):
    assert "'2001-W53'" in problems(table(["2001-W52", "2001-W53"]))[0].message
