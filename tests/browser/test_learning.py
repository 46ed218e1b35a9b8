"""With a renderer of the user's own, which needs no browser."""

import sys
import types

import pytest
from apps import PROSE, app, whole
from web import answer

from syndscrapy.browser import Rendered
from syndscrapy.errors import RenderError


@pytest.fixture
def rendered(monkeypatch):
    """The paths rendered. The renderer fills each root that is empty, and fails once at /flaky."""
    paths = []

    class Filler:
        def __init__(self, config):
            pass

        async def render(self, job):
            paths.append("/" + job.url.split("/", 3)[3])
            if paths[-1] == "/flaky" and paths.count("/flaky") == 1:
                raise RenderError("not now", retryable=True)
            return Rendered(html=job.document.body.decode().replace('"root">', f'"root">{job.url} {PROSE}'))

        async def close(self):
            pass

    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(Filler=Filler))
    monkeypatch.setenv("SYNDSCRAPY_BROWSER_RENDERER", "mine:Filler")
    return paths


def test_rendering_stops_where_it_adds_nothing_and_samples_on(site, crawl, rendered):
    notes = {f"/notes/{n}": answer(f"<p>Note {n}</p><script></script>") for n in range(30)}
    web = site(notes | {"/": whole("home", *notes, "/notes/99"), "/notes/99": app("")})
    crawl(web / "", render="auto", concurrency=1, max_pages=11)
    result = crawl.resume(max_pages=100)
    assert rendered == [f"/notes/{n}" for n in (0, 1, 2, 3, 4, 24, 99)]
    assert (result["/notes/9"].engine, result.status.stats.needs_browser) == ("http", 0)
    assert result.status.incomplete == [
        "24 pages not rendered, as renders of similar pages added nothing (see --render always)"
    ]
    reasons = " ".join(crawl.explain(web / "notes/9").reasons)
    assert "it was not rendered" in reasons and f"0 of 6 renders added something at {web / 'notes/*'}" in reasons


def test_a_failed_render_is_retried(site, crawl, rendered):
    result = crawl(site({"/flaky": app("")}) / "flaky", render="auto", retries=1)
    assert (result["/flaky"].engine, result.status.stats.retries) == ("browser", 1)


def test_with_rendering_off_the_need_is_recorded(site, crawl, rendered):
    result = crawl(site({"/": whole("home", extra="<script></script>")}) / "", fields="price=.price")
    assert result["/"].render.reasons == ["the field price matches nothing"]
    assert "--browser" in result.status.incomplete[-1] and rendered == []


def test_the_summary_counts_pages_that_stay_blank(site, crawl, rendered):
    result = crawl(site({"/": whole("home", "/a"), "/a": answer("<script></script>")}) / "", render="auto")
    assert result.status.incomplete == ["1 page stayed blank in the browser (see --wait-for and --wait-ms)"]


def test_the_summary_counts_pages_that_never_match_wait_for(site, crawl, rendered):
    result = crawl(site({"/": app("")}) / "", render="auto", wait_for=".price")
    assert result.status.incomplete == ["1 page never matched --wait-for in the browser"]
