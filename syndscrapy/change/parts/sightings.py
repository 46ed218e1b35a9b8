"""The evidence that a part of one page is volatile. One sighting is not enough, as an author may just save twice."""

from collections.abc import Iterable
from typing import NamedTuple

from syndscrapy.change.parts.volatile import MAX_SPOTS, Spot
from syndscrapy.change.schedule import DAY

#: A spot is learned with this much evidence: two checks in which it said something new each time, or three in which
#: it went back to what it said before, which a stale cache does too.
_LEARNED, _SAID_ANEW, _WENT_BACK = 6, 3, 2
#: A spot that was last seen to vary this long ago counts again, until it is seen to vary once more.
FORGOTTEN_AFTER = 30 * DAY


class Sighting(NamedTuple):
    """A spot, with the weight and the latest time of the evidence for it. It is stored as a JSON array."""

    spot: Spot
    weight: int
    at: float

    def is_learned(self, now: float) -> bool:
        return self.weight >= _LEARNED and now < self.at + FORGOTTEN_AFTER


def with_sightings(earlier: list[Sighting], seen: Iterable[tuple[Spot, bool]], now: float) -> list[Sighting]:
    """Add one check's spots, each with whether it went back to what the stored version says."""
    by_address = {sighting.spot.address: sighting for sighting in earlier}
    for spot, went_back in seen:
        weight = _WENT_BACK if went_back else _SAID_ANEW
        if known := by_address.pop(spot.address, None):
            spot, weight = spot.widened(known.spot), weight + known.weight
        by_address[spot.address] = Sighting(spot, min(weight, _LEARNED), now)
    return list(by_address.values())[-MAX_SPOTS:]
