import json
import random
from bisect import bisect_right
from email.utils import formatdate

import pytest

from syndscrapy import CrawlConfig
from syndscrapy.change.budget import Budget
from syndscrapy.change.schedule import DAY, History, Limits, Share, describe, interval, observe, rate, weight
from syndscrapy.change.trust import LastmodTrust, Validators, ValidatorTrust
from syndscrapy.errors import OptionError

LIMITS = Limits()
NOW = 1_800_000_000.0
URL = "https://shop.example/"


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({}, (DAY, 900, 30 * DAY)),
        ({"recrawl_interval": "1h 30m"}, (5400, 900, 30 * DAY)),
        ({"recrawl_interval": "60"}, (60, 60, 30 * DAY)),
        ({"recrawl_interval": "10 weeks"}, (70 * DAY, 900, 70 * DAY)),
        ({"max_recrawl_interval": "5m"}, (300, 300, 300)),
        ({"min_recrawl_interval": "60d"}, (60 * DAY,) * 3),
        ({"recrawl_interval": 1, "min_recrawl_interval": 5}, (5, 5, 30 * DAY)),
    ],
)
def test_limits(options, limits):
    assert Limits.of(CrawlConfig(**CrawlConfig(**options).given())) == limits


@pytest.mark.parametrize("value", ["soon", "5 months", "-1", 0, "", "1e999"])
def test_a_bad_interval_is_refused(value):
    with pytest.raises(OptionError, match="recrawl_interval"):
        CrawlConfig(recrawl_interval=value)


def test_bounds_that_cross_are_refused():
    with pytest.raises(OptionError, match="less than min_recrawl_interval"):
        CrawlConfig(min_recrawl_interval="2h", max_recrawl_interval="1h")


def checked(history, changed, times):
    for _ in range(times):
        history = History(*json.loads(json.dumps(observe(history, interval(history, LIMITS), changed))))
    return history


def test_the_interval_follows_the_page_between_the_bounds():
    assert interval(History(), LIMITS) == pytest.approx(DAY)
    quiet, busy = checked(History(), False, 8), checked(History(), True, 80)
    assert (interval(quiet, LIMITS), interval(busy, LIMITS)) == (30 * DAY, 900)
    assert interval(checked(quiet, True, 5), LIMITS) < 10 * DAY
    assert interval(checked(busy, False, 150), LIMITS) > DAY / 6
    assert describe(quiet, LIMITS).startswith("checked every 30 days: it has not changed in 120 days; --max")


def test_the_rate_allows_for_changes_between_checks():
    chance, history, estimates = random.Random(1), History(), []
    for _ in range(3000):
        history = observe(history, DAY, chance.expovariate(1.5) < 1)
        estimates.append(rate(history, LIMITS) * DAY)
    assert sum(estimates) / len(estimates) == pytest.approx(1.5, rel=0.2)


def test_a_budget_is_shared_by_the_square_root_of_the_rate():
    pages = [History(100 * DAY, 15.5), History(100 * DAY, 3.5)]
    share = Share(6, sum(weight(page, LIMITS) for page in pages))
    assert [DAY / interval(page, LIMITS, budget=share) for page in pages] == pytest.approx([4, 2], rel=0.01)
    assert interval(pages[0], LIMITS, budget=share, announced=True) > DAY


@pytest.mark.parametrize("per_day", [1, 7, 250, 3000])
def test_no_24_hours_exceed_the_budget_and_little_of_it_is_lost(per_day):
    chance, budget, now, starts = random.Random(per_day), Budget(per_day), NOW, []
    while now < NOW + 9 * DAY:
        allowed = budget.allowance(now)
        assert allowed
        starts += [now] * allowed
        budget = Budget(*json.loads(json.dumps(budget.spend(now, allowed))))
        now = budget.next_at(now) + (DAY / 2 if chance.random() < 0.2 / per_day else 0)
    busiest = max(bisect_right(starts, start + DAY) - at for at, start in enumerate(starts))
    assert 0.97 * per_day <= busiest <= per_day


def test_validators_are_sent_verbatim_and_verified_now_and_then():
    stored, trust = Validators('W/"1"', formatdate(NOW - DAY, usegmt=True)), ValidatorTrust()
    assert trust.headers(URL, stored, NOW, 2) == {"If-None-Match": 'W/"1"', "If-Modified-Since": stored.last_modified}
    assert trust.headers(URL, stored, NOW, 5) == {}
    for _ in range(20):
        trust = trust.after_full_answer(stored, NOW, stored, conditional=False, same_bytes=True, changed=False)
    assert trust.headers(URL, stored, NOW, 9) and not trust.headers(URL, stored, NOW, 19)


@pytest.mark.parametrize("date", [formatdate(NOW + DAY, usegmt=True), "never"])
def test_a_date_that_cannot_be_true_is_not_sent(date):
    assert ValidatorTrust().headers(URL, Validators(None, date), NOW, 0) == {}


def test_a_host_that_lied_gets_no_validators():
    stored, facts = Validators('"1"'), {"conditional": False, "same_bytes": False, "changed": True}
    assert ValidatorTrust().after_full_answer(stored, NOW, Validators('"2"'), **facts).headers(URL, stored, NOW, 0)
    assert ValidatorTrust().after_full_answer(stored, NOW, stored, **facts).headers(URL, stored, NOW, 0) == {}


def test_tags_that_never_match():
    facts, date = {"conditional": True, "same_bytes": True, "changed": False}, formatdate(NOW - DAY, usegmt=True)
    zipped = Validators('"1-gzip"')
    trust = ValidatorTrust().after_full_answer(zipped, NOW, zipped, **facts)
    assert trust.headers(URL, zipped, NOW, 0) == {"If-None-Match": '"1-gzip", "1"'}
    for tag in "234":
        trust = trust.after_full_answer(Validators('"1"', date), NOW, Validators(f'"{tag}"', date), **facts)
    assert trust.headers(URL, Validators('"4"', date), NOW, 0) == {"If-Modified-Since": date}


@pytest.mark.parametrize(
    ("confirmed", "missed", "idle", "truthful"),
    [(2, 0, 0, False), (3, 0, 0, True), (5, 1, 0, False), (20, 1, 5, True), (5, 0, 50, False)],
)
def test_whether_lastmod_is_truthful(confirmed, missed, idle, truthful):
    trust = LastmodTrust()
    for announced, changed in [(True, True)] * confirmed + [(False, True)] * missed + [(True, False)] * idle:
        trust = trust.observe(announced=announced, changed=changed).observe(announced=False, changed=False)
    assert trust.truthful == truthful
