from datetime import datetime

import pytest

from syndscrapy.change.schedule import fixed_time
from syndscrapy.errors import OptionError
from syndscrapy.records import timestamp
from syndscrapy.settings.config import CrawlConfig


@pytest.mark.parametrize(
    ("schedule", "start", "wanted"),
    [
        ("0 9 * * *", "2027-03-27T00:00Z", ["03-27T09:00", "03-28T08:00"]),
        ("30 1 * * *", "2027-03-27T12:00Z", ["03-28T01:00", "03-29T00:30"]),  # a time that is skipped
        ("30 1 * * *", "2027-10-30T12:00Z", ["10-31T00:30", "11-01T01:30"]),  # a time that comes twice
        ("30 1 * * *", "2027-10-31T01:10Z", ["11-01T01:30"]),  # between the two
        ("@hourly", "2027-10-30T23:30Z", ["10-31T00:00", "10-31T01:00", "10-31T02:00"]),
        (" 0  9 * * MON-FRI ", "2027-01-01T10:00Z", ["01-04T09:00"]),
        ("0 9 * * sat-sun", "2027-01-01T10:00Z", ["01-02T09:00", "01-03T09:00", "01-09T09:00"]),
        ("@yearly", "2027-06-01T10:00Z", ["01-01T00:00"]),
    ],
)
def test_a_schedule_keeps_to_its_zones_clocks(schedule, start, wanted):
    config, now = CrawlConfig(schedule=schedule, timezone="europe/london"), datetime.fromisoformat(start).timestamp()
    assert [timestamp(now := fixed_time(config, now + 1))[5:16] for _ in wanted] == wanted


@pytest.mark.parametrize(("now", "wanted"), [(1003, 1060), (990, 1050), (9000, 9060)], ids=["usual", "early", "missed"])
def test_an_interval_neither_drifts_nor_makes_up_for_missed_checks(now, wanted):
    assert fixed_time(CrawlConfig(every="1m"), now, was_due=1000) == wanted


@pytest.mark.parametrize(
    "options",
    [
        *({"schedule": text} for text in ("", "daily", "61 * * * *", "0 0 30 2 *", "* * * *", "*/0 * * * *")),
        *({"timezone": text} for text in ("", "Mars/Olympus", "../../etc/passwd", "Europe", "a\0b")),
        {"schedule": "@daily", "every": "1h"},
    ],
    ids=str,
)
def test_a_bad_time_is_refused_by_name(options):
    with pytest.raises(OptionError) as caught:
        CrawlConfig(**options)
    assert caught.value.option == next(iter(options))
