"""What an origin has shown about its validators and its `lastmod` dates. Both are stored as JSON arrays."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self
from zlib import crc32

#: A page is fetched in full after this many 304s in a row, or up to twice as many: at first, and once the origin
#: has passed `PROBATION` such checks.
VERIFY_AFTER, VERIFY_TRUSTED_AFTER, PROBATION = 3, 10, 20
#: Seconds by which a server's clock may be ahead.
CLOCK_SKEW = 300

_CODING_SUFFIX = re.compile(r'-(?:gzip|br|deflate|zstd)(?="$)')
_RESTLESS = 3
_REMEMBERED_CHECKS = 200


class Validators(NamedTuple):
    """A response's `ETag` and `Last-Modified`, as the server wrote them."""

    etag: str | None = None
    last_modified: str | None = None


def is_future(moment: float, now: float) -> bool:
    return moment > now + CLOCK_SKEW


def _is_usable_date(text: str, fetched_at: float) -> bool:
    """A date from the future would earn a 304 for every edit until then."""
    try:
        date = parsedate_to_datetime(text)
        return not is_future(date.replace(tzinfo=date.tzinfo or UTC).timestamp(), fetched_at)
    except (ValueError, OverflowError):
        return False


class ValidatorTrust(NamedTuple):
    """Statistics of how far an origin's validators can be believed."""

    #: Full fetches that bore out the 304s before them.
    verified: int = 0
    #: A page's meaning changed while its validators did not.
    lied: bool = False
    #: Answers in a row in which only the tag was new.
    restless_tags: int = 0
    #: The server adds a suffix such as `-gzip` to its tags, and does not know them again.
    suffixed_tags: bool = False

    def headers(self, url: str, stored: Validators, fetched_at: float, streak: int) -> dict[str, str]:
        """The conditional headers for a check, if any. `streak` counts the page's 304s since its last full answer."""
        after = VERIFY_TRUSTED_AFTER if self.verified >= PROBATION else VERIFY_AFTER
        # The URL staggers the full fetches, so that they do not all fall in one round.
        if self.lied or streak >= after + crc32(url.encode(errors="replace")) % after:
            return {}
        return self._conditions(stored, fetched_at)

    def _conditions(self, stored: Validators, fetched_at: float) -> dict[str, str]:
        headers = {}
        if stored.last_modified and _is_usable_date(stored.last_modified, fetched_at):
            headers["If-Modified-Since"] = stored.last_modified
        # A server that is sent a tag ignores the date, so a tag that never matches is worse than none.
        if stored.etag and not (headers and self.restless_tags >= _RESTLESS):
            plain = _CODING_SUFFIX.sub("", stored.etag) if self.suffixed_tags else stored.etag
            headers["If-None-Match"] = ", ".join(dict.fromkeys([stored.etag, plain]))
        return headers

    def after_full_answer(
        self,
        stored: Validators,
        fetched_at: float,
        answer: Validators,
        *,
        conditional: bool,
        same_bytes: bool,
        changed: bool,
    ) -> Self:
        """Learn from a 200. `changed` is about meaning, as a weak tag may rightly outlast other differences."""
        if not conditional:
            conditions = self._conditions(stored, fetched_at)
            if not conditions:
                return self
            if "If-None-Match" in conditions:
                would_match = _opaque(answer.etag) == _opaque(stored.etag)
            else:
                would_match = answer.last_modified == stored.last_modified
            if changed and would_match:
                return self._replace(lied=True)
            return self._replace(verified=min(self.verified + 1, PROBATION))
        if not (same_bytes and stored.etag):
            return self
        if answer.etag == stored.etag:
            suffixed = self.suffixed_tags or bool(_CODING_SUFFIX.search(stored.etag))
            return self._replace(restless_tags=0, suffixed_tags=suffixed)
        if stored.last_modified and answer.last_modified == stored.last_modified:
            return self._replace(restless_tags=min(self.restless_tags + 1, _RESTLESS))
        return self


def _opaque(etag: str | None) -> str:
    return _CODING_SUFFIX.sub("", (etag or "").removeprefix("W/"))


class LastmodTrust(NamedTuple):
    """Statistics of how far the dates in an origin's sitemaps and feeds can be believed."""

    #: The date moved, and the page had changed.
    confirmed: float = 0.0
    #: The page changed, and the date did not move.
    missed: float = 0.0
    #: The date moved, and the page had not changed.
    idle: float = 0.0

    def observe(self, *, announced: bool, changed: bool) -> Self:
        """`announced` must come from a reading of the sitemap that is recent, or an honest site is blamed."""
        if not (announced or changed):
            return self
        fade = min(1.0, _REMEMBERED_CHECKS / (sum(self) + 1))
        return type(self)(
            self.confirmed * fade + (announced and changed),
            self.missed * fade + (not announced),
            self.idle * fade + (not changed),
        )

    def after_check(self, *, moved: bool, changed: bool, owed: bool) -> tuple[Self, bool]:
        """Count one check of a listed page, whose date may have `moved`. Also returns whether a move is now owed.

        The sitemap may have been read just before a change, so it has until the page's next check to catch up.
        """
        return self.observe(announced=moved, changed=owed or (changed and moved)), changed and not moved

    @property
    def truthful(self) -> bool:
        """It has announced three changes and nine in ten of all, and at least one date in three meant something."""
        return self.confirmed >= max(3, 9 * self.missed, self.idle / 2)
