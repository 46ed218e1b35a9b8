"""The evidence that a part of one page is volatile. One sighting is not enough, as an author may just save twice."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from syndscrapy.change.schedule import DAY

#: A spot is learned with this much evidence: two checks in which it said something new each time, or three in which
#: it went back to what it said before, which a stale cache does too.
_LEARNED, _SAID_ANEW, _WENT_BACK = 6, 3, 2
#: A spot that was last seen to vary this long ago counts again, until it is seen to vary once more.
FORGOTTEN_AFTER = 30 * DAY
#: A page with more parts than this that vary is left as it is.
MAX_SPOTS = 50


class Spot(NamedTuple):
    """A volatile part of a page. It is stored as a JSON array."""

    address: str
    #: A `list` has other items on each visit, and a `shuffled` one the same items in another order.
    kind: Literal["text", "list", "shuffled"] = "text"
    #: So many words at the start and at the end of a block stay the same, and still count.
    head: int = 0
    tail: int = 0
    #: Its prices and stock are the page's own, and still count. Otherwise they come and go with a suggested item.
    has_own_trade: bool = True

    def widened(self, other: "Spot") -> "Spot":
        """What covers both this and an earlier sighting at its address."""
        kind = "list" if "list" in (self.kind, other.kind) else self.kind
        head, tail = min(self.head, other.head), min(self.tail, other.tail)
        return Spot(self.address, kind, head, tail, self.has_own_trade and other.has_own_trade)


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
