"""Judging a render: whether it added anything, and whether it failed although it ended."""

from collections.abc import Sequence

from syndscrapy.browser.protocol import Trouble
from syndscrapy.core.analysis import Analysis
from syndscrapy.core.failures import TimedOutError
from syndscrapy.errors import FetchError, RenderError
from syndscrapy.policy.domains import site_of


def has_gained(before: Analysis, after: Analysis) -> bool:
    assert before.html and after.html
    return (
        not set(after.links) <= set(before.links)
        or (before.fields, before.missing, before.fingerprint) != (after.fields, after.missing, after.fingerprint)
        or before.html.json_ld != after.html.json_ld
    )


def failure_of(url: str, after: Analysis, troubles: Sequence[Trouble], *, gained: bool) -> FetchError | None:
    """Most pages have some script that fails, so a trouble counts only if the page has stayed a shell."""
    html = after.html
    if not (html and html.is_slight):
        return None
    blank = html.is_blank
    own = [each for each in troubles if not each.url or site_of(each.url) == site_of(url)]
    telling = [each for each in own if each.passing]
    if blank and not gained:
        telling += troubles
    elif blank and (html.has_empty_root or html.text):  # a page that never had any text may be meant that way
        telling += own
    if telling:
        source, problem, passing = telling[0]
        cause = f"{source[:200]}: {problem}" if source else problem
        return RenderError(f"it stayed without content in the browser ({cause})", retryable=passing)
    if blank and after.missing and after.missing[0].startswith("--wait-for"):
        return TimedOutError(f"it stayed without content, and {after.missing[0]} never matched")
    return None
