"""When a page in the browser has finished. An idle network is no test of that, as many pages poll for ever."""

from typing import NamedTuple

#: How long the content must have been still: as a rule, when it is blank, and when a wanted field is missing.
STILL, STILL_IF_BLANK, STILL_IF_INCOMPLETE = 0.5, 3.0, 5.0
#: How long a page that shows something may go on changing or loading.
RESTLESS = 8.0
#: The part of the timeout that waiting may take. The rest is for reading the page.
WAITING_SHARE = 0.8


class PageState(NamedTuple):
    """The state of a page in the browser at one moment."""

    #: Of the title, text and links.
    digest: int
    parsed: bool
    scripted: bool
    blank: bool
    #: It has all that the user wants.
    complete: bool
    #: It awaits a script, data or a frame; and when the last of those came.
    loading: bool
    last_answer: float


class Wait:
    """The decision of when a page in the browser has finished loading.

    With `insists`, an incomplete page is given all the time that there is.
    """

    def __init__(self, now: float, timeout: float, *, insists: bool = False) -> None:
        self._deadline = now + timeout * WAITING_SHARE
        self._insists = insists
        self._digest: int | None = None
        self._changed = now
        self._shown: float | None = None

    def is_over(self, state: PageState, now: float) -> bool:
        if state.digest != self._digest or state.loading or not state.parsed:
            self._digest, self._changed = state.digest, now
        if now >= self._deadline or (state.parsed and not state.scripted and not state.loading):
            return True
        if not state.parsed or (self._insists and not state.complete):
            return False
        if self._shown is None and not state.blank:
            self._shown = now
        if self._shown is not None and now - self._shown >= RESTLESS and not state.blank:
            return True
        needed = STILL_IF_INCOMPLETE if not state.complete else STILL_IF_BLANK if state.blank else STILL
        return now - max(self._changed, state.last_answer) >= needed
