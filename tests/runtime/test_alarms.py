import math

from syndscrapy.runtime.daemon import alarms


def test_the_earlier_alarm_stays_and_many_ring_in_batches(monkeypatch):
    now = 100.0
    monkeypatch.setattr(alarms.time, "time", lambda: now)
    clock = alarms.Alarms()
    assert clock.seconds_left() == math.inf
    for name, moment in [("a", 105), ("a", 101), ("a", 103), ("b", 101.25)]:
        clock.set(name, moment)
    for number in range(alarms.BATCH_ALARMS):
        clock.set(str(number), 1000)
    assert (clock.seconds_left(), list(clock.ring())) == (1, [])
    now = 101.0
    assert list(clock.ring()) == [("a", 101)]
    now = 101.5
    assert (clock.seconds_left(), list(clock.ring())) == (0.5, [])
    now = 110.0
    assert list(clock.ring()) == [("b", 101.25)]
