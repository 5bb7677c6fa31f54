import pytest

from tests.support import refusal, spec_of, table


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"validation": {"repeats": 10**9}}, "the limit for 120 rows is 100,000"),
        ({"analyses": {"importance": {"repeats": 1001}}}, "up to 1,000 repeats"),
        ({"analyses": {"learning_curve": [i / 200 for i in range(1, 201)]}}, "up to 100 shares"),
        (
            {
                "validation": {"repeats": 250},
                "analyses": {"learning_curve": [i / 100 for i in range(1, 101)]},
            },
            "needs 123,750 training sets; the limit for 120 rows is 100,000",
        ),
    ],
)
def test_too_much_work_is_refused_with_the_limit(sections, words):
    message = refusal(spec_of("GaussianNB", **sections), table(120, 3))
    assert words in message
    assert len(message) < 300
