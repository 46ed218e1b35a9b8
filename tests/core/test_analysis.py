import pickle
from dataclasses import FrozenInstanceError

import pytest

from syndscrapy.core.analysis import analyze
from syndscrapy.extract.html import document
from syndscrapy.settings.config import CrawlConfig

URL, HTML = "http://a.test/lamp", [("Content-Type", "text/html")]
PAGE = b"<title>Lamp</title><nav><a href=/>Home</a><b>3</b></nav><main><h1>Lamp</h1><p>$5</p><img src=a.png></main>"


def analyzed(**options):
    return analyze(PAGE, HTML, URL, CrawlConfig(**options), encoding="utf-8")


def test_an_analysis_is_frozen_and_can_be_pickled():
    analysis = analyzed(fields="basket=nav b:int")
    assert (analysis.title, analysis.links, analysis.fields.values) == ("Lamp", ["http://a.test/"], {"basket": 3})
    assert (analysis.html.text, analysis.html.images) == ("Lamp $5", ["a.png"])
    assert pickle.loads(pickle.dumps(analysis)) == analysis
    with pytest.raises(FrozenInstanceError):
        analysis.title = "Other"


@pytest.mark.parametrize("options", [{}, {"fields": "basket=nav b", "watch_selector": "nav b"}, {"ignore_text": "5"}])
def test_a_page_is_parsed_once(monkeypatch, options):
    parses, parser = [], document.LexborHTMLParser
    config = CrawlConfig(**options)
    monkeypatch.setattr(document, "LexborHTMLParser", lambda *a, **k: parses.append(1) or parser(*a, **k))
    analyze(PAGE, HTML, URL, config, encoding="utf-8")
    assert len(parses) == 1


def test_reading_the_content_leaves_the_tree_whole():
    page = document.Document(PAGE, URL, "utf-8")
    assert page.content.text == "Lamp $5"
    assert page.tree.css_first("nav b").text() == "3"


def test_a_body_that_was_not_read_has_no_hashes():
    analysis = analyze(None, [("content-type", "image/png"), ("Refresh", "0; url=/next")], URL, CrawlConfig())
    assert (analysis.raw_sha256, analysis.fingerprint, analysis.links) == (None, None, ["http://a.test/next"])


def test_a_button_whose_only_script_is_its_own_handler_is_seen():
    page = PAGE + b'<button onclick="list.append(rest.content)">Show 10 more results</button>'
    left, expanded = (analyze(page, HTML, URL, CrawlConfig(expand=each), encoding="utf-8") for each in (False, True))
    assert "Show 10 more results" in left.render.reasons[0]
    assert (left.render.needed, expanded.render.needed) == (False, True)
