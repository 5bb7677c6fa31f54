import numpy as np
import pandas as pd
import pytest

BODY = "5.1,3,setosa\n4.9,,virginica\n6.2,2,setosa\n"


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        BODY.replace(",", ";").replace(".", ","),
        BODY.replace(",,", ",?,").replace(",", "   "),
        BODY.replace(",", ", "),
        BODY.replace("\n", ",\n"),
        "|A title\n\n" + BODY,
        "A title,,\n,,\n" + BODY,
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(load, text):
    named = load(text, names=["a", "b", "y"], classifier=True)
    np.testing.assert_array_equal(named.X, [[5.1, 3], [4.9, np.nan], [6.2, 2]])
    assert named.place(0, "a").text in text.splitlines()[-3]
    numbered = load(text, header=False, target="c3", classifier=True)
    pd.testing.assert_frame_equal(numbered.X, named.X.set_axis(["c1", "c2"], axis=1))


def test_a_sheet_without_a_header(load, problems, tmp_path):
    pd.DataFrame([[None, None, 1.5], [2, 3, 4], [5, 6, 7]]).to_excel(
        tmp_path / "t.xlsx", header=False, index=False
    )
    assert load(None, name="t.xlsx", header=False, target="c3").y.tolist() == [1.5, 4, 7]
    assert "reads like data" in problems(None, name="t.xlsx")[0].message


@pytest.mark.parametrize(
    ("text", "target"),
    [(BODY, "setosa"), (BODY, "y"), ("p,x,s\ne,x,y\np,b,s\n", "p"), ("1,2,3\n4,2,6\n", "3")],
)
def test_a_first_row_that_reads_like_data_is_an_error_until_header_settles_it(problems, load, text, target):
    (problem,) = problems(text, target=target)
    assert ("data.header" in problem.hint, problem.place.line) == (True, 1)
    if target != "y" and text.count("\n") > 2:
        assert load(text, target=target, header=True, classifier=True).rows == 2


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("0,1,2\n1,1,0\n0,5,1\n", "2"),
        ("2019,2020,2021\n1,2,3\n4,5,6\n", "2021"),
        ("400.5,402,y\n1,2,a\n3,4,b\n", "y"),
    ],
)
def test_numbers_may_be_names(load, text, target):
    assert load(text, target=target, classifier=True).rows == 2


def test_names_replace_a_header_only_if_it_is_declared(load, problems):
    text = "Height (m),Out\n1,2\n3,4\n5,6\n"
    assert load(text, names=["h", "y"], header=True).X.h.tolist() == [1, 3, 5]
    assert "data.header to true" in problems(text, names=["h", "y"])[0].hint
    assert problems(text, names=["a", "h", "y"])[0].key == ("data", "names")


@pytest.mark.parametrize(
    "text",
    [
        '"x" "s" "y"\n"Mazda RX4" 1.5 "a b" 1\n"Fiat" NA "c" 2\n',
        '"x";"s";"y"\n"7";1,5;"a b";1\n"3";NA;"c";2\n',
        "x\ts\ty\n1\t1.5\ta b\t1\n2\tNA\tc\t2\n",
    ],
)
def test_the_row_names_of_r_are_not_a_feature(load, text):
    data = load(text)
    assert (data.X.fillna(0).to_dict("list"), data.y.tolist()) == ({"x": [1.5, 0], "s": ["a b", "c"]}, [1, 2])


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2,9\n2.5,3,9\n",
        "id,y\n1,2,9\n2,3,9\n",
        "x,y\n" + "".join(f"{i % 99},1,2\n" for i in range(100)),
    ],
)
def test_a_stray_cell_in_each_row_is_not_taken_for_row_names(problems, text):
    assert "3 cells, but the header has 2" in problems(text)[0].message
