import pytest

from preabridge.tabular.spelling import folded


@pytest.mark.parametrize(
    ("one", "other", "same_value", "same_label"),
    [
        ("Only  Me ", "only me", True, True),
        ("Stra\u00dfe", "STRASSE", True, True),
        ("caf\u00e9", "cafe\u0301", True, True),
        ("3.00", "3", True, False),
        ("-3.0", "-3", True, False),
        ("Comedy.", "comedy", False, True),
        ("sci-\ufb01 \uff12", "sci-fi 2", False, True),
        ("007", "7", False, False),
        ("3.10", "3.1", False, False),
        ("web 2.0", "web 2", False, False),
    ],
)
def test_what_counts_as_the_same(one, other, same_value, same_label):
    assert (folded(one) == folded(other)) == same_value
    assert (folded(one, label=True) == folded(other, label=True)) == same_label
