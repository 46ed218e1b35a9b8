import random
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import pytest
from scrapy import Field, FormRequest, Item, Request, Spider
from scrapy.http import JsonRequest

from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.compat.request_values import UnstorableError, state_of

URL = "http://127.0.0.1/a?b=%2F#c"


class Lamp(Item):
    name = Field()

    def __init__(self, name):
        super().__init__(name=name + "!")


@dataclass(frozen=True, slots=True)
class Price:
    amount: object


@attrs.define
class Shelf:
    holds: object


class WaitingRequest(Request):
    def __init__(self, url, wait=5):
        super().__init__(url + "&wrapped", method="put")
        self.wait = wait


class Shop(Spider):
    name = "shop"

    def __hidden(self, response):
        pass


SPIDER = Shop()
CODEC = RequestCodec(SPIDER)
LEAVES = [None, True, 0, -(2**70), 1.5, float("inf"), "", "$", "\ud800é\0", b"\xff", Decimal("1.10"), UUID(int=7)]
LEAVES += [date(2020, 1, 2), datetime(2020, 1, 2, tzinfo=UTC), datetime(2020, 1, 2, 3), (1, 2), frozenset({1}), ()]


def any_value(rng, depth=0):
    if depth > 3 or rng.random() < 0.3:
        return rng.choice([*LEAVES, Lamp("a"), {"$": "tuple", "of": []}, {3}])
    members = [any_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    mapping = {rng.choice(LEAVES if rng.random() < 0.5 else "ab$"): member for member in members}
    return rng.choice([members, tuple(members), mapping, Price(members), Shelf(mapping)])


def test_values_come_back_with_their_types():
    rng = random.Random(1)
    for _ in range(300):
        value = any_value(rng)
        back = CODEC.decode(CODEC.encode(Request(URL, meta={"v": value}, cb_kwargs={"v": value})))
        assert back.meta["v"] == value and repr(back.cb_kwargs["v"]) == repr(value)


@pytest.mark.parametrize(
    "made",
    [
        Request(URL, SPIDER._Shop__hidden, errback=SPIDER.parse, priority=-3, dont_filter=True, flags=["f"]),
        Request(URL, headers={"X": [b"\xff", b"2"], "Referer": None}, cookies={"a": "b"}, encoding="latin-1"),
        FormRequest(URL, formdata={"q": "é"}),
        FormRequest(URL, formdata={"q": "é"}, method="GET"),
        JsonRequest(URL, data={"a": 1}, dumps_kwargs={"indent": 1}),
        WaitingRequest(URL, wait=0),
    ],
)
def test_a_request_comes_back_as_it_was(made):
    back = CODEC.decode(CODEC.encode(made))
    assert type(back) is type(made) and state_of(back, Request) == state_of(made, Request)
    assert [getattr(back, name) for name in made.attributes] == [getattr(made, name) for name in made.attributes]


CIRCULAR = []
CIRCULAR.append(CIRCULAR)


@pytest.mark.parametrize(
    ("parts", "where"),
    [
        ({"callback": lambda response: None}, "callback"),
        ({"errback": Shop().parse}, "errback"),
        ({"meta": {"fine": 1, "order": OrderedDict()}}, "meta['order']"),
        ({"meta": {"at": datetime(2020, 1, 1, tzinfo=ZoneInfo("Europe/Paris"))}}, "meta['at']"),
        ({"cb_kwargs": {"loop": CIRCULAR}}, "cb_kwargs['loop']"),
        ({"meta": {"n": 10**5000}}, "meta or cb_kwargs"),
    ],
)
def test_what_would_not_come_back_is_named(parts, where):
    with pytest.raises(UnstorableError) as error:
        CODEC.encode(Request(URL, **parts))
    assert error.value.where == where


def test_stored_text_cannot_name_any_class_to_build():
    with pytest.raises(ValueError, match="not loaded"):
        CODEC.decode('{"url": "http://127.0.0.1/", "meta": {"$": "pathlib:Path", "of": {}}}')
