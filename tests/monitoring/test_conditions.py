"""Conditions on alerts: reading them, and testing a change against them."""

import random

import pytest

from syndscrapy.errors import OptionError
from syndscrapy.extract.fields.reader import check_fields
from syndscrapy.monitoring.conditions import TextEdit, decide
from syndscrapy.settings.conditions import parse_condition
from syndscrapy.settings.config import CrawlConfig


def alerts(conditions, *versions):
    parsed, baseline, met = list(map(parse_condition, conditions)), None, []
    for old, new in zip(versions, versions[1:], strict=False):  # noqa: RUF007
        decision, baseline = decide(parsed, [], old, new, baseline)
        met.append(decision.met)
    return met


@pytest.mark.parametrize(
    ("condition", "prices", "wanted"),
    [
        ("price<50", [89, 50, 49.99, 49.99, None, 60], [False, True, False, False, False]),
        ("price ≤ £49,99", ["£89", "£49.99"], [True]),
        ("price DROPS by 10 %", [100, 95, 90, 85, 120, 81], [False, True, False, False, True]),
        ("price drops 0.1", [0.3, 0.2], [True]),
        ("price rises 5", [10, 14, None, 15, 19], [False, False, True, False]),
        ("price != 5", [4, 5, None, 6], [False, False, True]),
        ("price changes", [4, 4, 5], [False, True]),
        ("price >= 2027-01-31", ["2027-01-01", "2027-01-30", "2027-02-01T10:00"], [False, True]),
        ("price contains 'On Request'", ["5", "only on  request"], [True]),
    ],
)
def test_a_condition_on_a_field(condition, prices, wanted):
    assert alerts([condition], *({"price": price} for price in prices)) == wanted


def test_one_item_of_a_listing_must_meet_all_conditions():
    def listing(*items):
        return [{"name": name, "price": price} for name, price in items]

    versions = [
        listing(("lamp", 80), ("shade", 10)),
        listing(("lamp", 70), ("shade", 9)),
        listing(("shade", 9), ("lamp", 40)),
        listing(("lamp", 40), ("shade", 9)),
    ]
    assert alerts(["name contains lamp", "price < 50"], *versions) == [False, True, False]
    assert alerts(["price drops 40%"], *versions) == [False, True, False]


@pytest.mark.parametrize(
    ("condition", "edit", "wanted"),
    [
        ("added contains recall", ("", "RECALL notice"), True),
        ("added contains recall", ("Recall until May", "Recall until June"), False),
        ("removed contains sold out", ("Sold out", "In stock"), True),
        ("removed contains sold out", ("In stock", "Sold out"), False),
        ("added", ("Welder and Packer", "Welder"), False),
        ("removed", ("Welder and Packer", "Welder"), True),
    ],
)
def test_a_condition_on_text(condition, edit, wanted):
    assert decide([parse_condition(condition)], [TextEdit(*edit)], None, None, None)[0].met == wanted


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ("price <", "needs a value"),
        ("price < 1,000", "no thousands mark"),
        ("price < 50 and in_stock = true", "on its own"),
        ("price drops -5", "above 0"),
        ("prize < 50", "did you mean price"),
        ("in_stock = maybe", "in_stock = true"),
        ("added > 3", "added contains"),
        ("__import__('os')", "not a condition"),
    ],
)
def test_a_bad_condition_is_refused(condition, problem):
    with pytest.raises(OptionError, match=f"when: .*{problem}"):
        check_fields(CrawlConfig(when=[condition], offers=True))


def test_any_text_is_refused_or_can_be_tested():
    chance, tested = random.Random(1), 0
    words = ["price", "added", "<", "=", "!=", "drops", "contains", "changes", "5", "5%", "true", "'", "2027-01-31"]
    for _ in range(3000):
        try:
            condition = parse_condition(" ".join(chance.choices(words, k=chance.randint(1, 4))))
        except ValueError:
            continue
        old, new = ({"price": chance.choice([None, 5, True, "x", [1, None], {"a": 1}])} for _ in range(2))
        assert decide([condition], [TextEdit("a", "b")], old, new, None)[0].reason
        assert parse_condition(condition.text) == condition
        tested += 1
    assert tested > 100


def test_several_conditions_in_one_are_refused_and_not_read_as_words():
    for text in ("in_stock = true and price < 50", "added contains recall, price drops 5"):
        with pytest.raises(ValueError, match="holds several conditions"):
            parse_condition(text)
    assert parse_condition("added contains salt and pepper").operand == "salt and pepper"
    assert parse_condition("added contains 'x and y = 2'").operand == "x and y = 2"
    assert parse_condition("price => 5").operator == ">="
