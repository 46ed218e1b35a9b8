"""Typed notes: the small facts that are kept with a crawl.

The kinds here are written by one component and read by reports. A kind that only one module uses is declared there.
A kind's name and the JSON of its values are part of the storage formats.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from syndscrapy.change.parts.sightings import Sighting, Spot
from syndscrapy.change.trust import LastmodTrust, ValidatorTrust
from syndscrapy.policy.proxy_routes import OriginRoutes, Streak
from syndscrapy.policy.rendering import RenderCounts
from syndscrapy.store.base import Note, Store

Value = TypeVar("Value")


def _as_it_is(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class NoteKind(Generic[Value]):
    """One kind of note: the type of its values, and how they are read from JSON and written to it."""

    kind: str
    load: Callable[[Any], Value] = _as_it_is
    dump: Callable[[Value], Any] = _as_it_is

    def note(self, name: str, value: Value) -> Note:
        return Note(self.kind, name, self.dump(value))

    async def get(self, store: Store, name: str) -> Value | None:
        stored = (await store.notes(self.kind, name)).get(name)
        return None if stored is None else self.load(stored)

    async def all(self, store: Store) -> dict[str, Value]:
        return {name: self.load(stored) for name, stored in (await store.notes(self.kind)).items()}

    async def put(self, store: Store, name: str, value: Value) -> None:
        await store.put_notes([self.note(name, value)])


class RobotsFile(NamedTuple):
    """An origin's robots.txt, and when it was fetched."""

    text: str
    at: float


class Trust(NamedTuple):
    """How far an origin's validators and sitemap dates can be believed."""

    validators: ValidatorTrust = ValidatorTrust()
    dates: LastmodTrust = LastmodTrust()


class ProxyHealth(NamedTuple):
    """A proxy's run of failures, and its latest fault unless it has worked since."""

    streak: Streak
    problem: str | None


class CookieRejection(NamedTuple):
    """How an origin showed that it does not accept a cookie file. `mark` tells one file from another."""

    mark: str | None
    sign: str


#: By the sentence that says how the results fall short: whether it still holds.
SHORTFALLS = NoteKind[bool]("shortfall")
#: By URL: the places that seeds have redirected to, which join the scope.
ROOTS = NoteKind[bool]("root")
#: By origin: the Authorization header that a seed carried.
LOGINS = NoteKind[str]("login")
#: By pattern: the families of URLs that were cut as traps.
TRAPS = NoteKind[bool]("trap")
#: By pattern: the kinds of view that were cut, and after how many samples.
CUT_VIEWS = NoteKind[int]("cut_view")
#: By URL: when `forget` removed its record, in seconds since the epoch.
FORGOTTEN = NoteKind[float]("forgotten")
#: By sitemap or feed: the first `LISTED_BYTES` of the key of each page that it listed when it was last read, joined.
SITEMAP_ENTRIES = NoteKind[bytes]("listed", b64decode, lambda marks: b64encode(marks).decode())
LISTED_BYTES = 6
#: What the user's files held, under the names `proxies`, `cookies` and `cookie_mark`.
SUPPLIED_PROXIES = NoteKind[list[str]]("supplied")
SUPPLIED_COOKIES = NoteKind[list[dict[str, Any]]]("supplied")
SUPPLIED_MARK = NoteKind[str]("supplied")
#: By origin.
ROBOTS = NoteKind("robots", lambda stored: RobotsFile(stored["text"], stored["at"]), RobotsFile._asdict)
TRUST = NoteKind("trust", lambda stored: Trust(ValidatorTrust(*stored[0]), LastmodTrust(*stored[1])))
ROUTES = NoteKind("routes", OriginRoutes.from_note, OriginRoutes.to_note)
COOKIE_REJECTIONS = NoteKind(
    "rejected_cookies", lambda stored: CookieRejection(stored["mark"], stored["sign"]), CookieRejection._asdict
)
#: By the proxy's address.
PROXIES = NoteKind[ProxyHealth](
    "proxy",
    lambda stored: ProxyHealth(Streak(**stored["streak"]), stored["problem"]),
    lambda health: {"streak": vars(health.streak).copy(), "problem": health.problem},
)
#: By URL pattern, and then by the reasons for rendering.
RENDERS = NoteKind[dict[str, RenderCounts]](
    "render",
    lambda stored: {reasons: RenderCounts(**counts) for reasons, counts in stored.items()},
    lambda value: {reasons: vars(counts) for reasons, counts in value.items()},
)
#: By URL: the parts of the page that have differed between two fetches.
VOLATILE = NoteKind[list[Sighting]](
    "volatile", lambda stored: [Sighting(Spot(*spot), weight, at) for spot, weight, at in stored]
)
#: By run of a spider whose pipelines can replay: the cursor after which its items lie, or false once those closed.
PIPELINE_RUNS = NoteKind[int]("replay")


async def unclosed_runs(store: Store) -> dict[str, int]:
    """Those of `PIPELINE_RUNS` that are under way, were killed, or whose pipelines failed to close."""
    return {name: start for name, start in (await PIPELINE_RUNS.all(store)).items() if start is not False}
