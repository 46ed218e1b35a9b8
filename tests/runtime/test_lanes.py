import math

from syndscrapy.runtime.daemon.lanes import Lane


def test_origins_take_turns_within_their_slots_and_rests():
    lane = Lane({"resting": math.inf})
    for key, origin in [("r", "resting"), ("a1", "a"), ("a2", "a"), ("a3", "a"), ("b1", "b"), ("site", None)]:
        lane.add(key, origin, 2)
    assert [lane.start() for _ in range(3)] == ["a1", "b1", "site"] and lane.is_crowded()
    assert list(iter(lane.start, None)) == ["a2"] and not lane.is_crowded()
    del lane.running["a1"]
    assert list(iter(lane.start, None)) == ["a3"]
