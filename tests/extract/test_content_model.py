"""Pages that are long enough for the model, and have no code."""

import pytest

from syndscrapy.extract.content import main_content
from syndscrapy.extract.content.model.scorer import model_from
from syndscrapy.extract.content.readable import to_text

SENTENCE = "The shade of lamp number {} is cut from linen, sewn by hand, and fitted to a frame of drawn brass wire. "


def paragraphs(*numbers):
    return "".join(f"<p>{SENTENCE.format(number) * 3}</p>" for number in numbers)


def text_of(markup):
    return to_text(markup.encode(), "http://a.test/", "utf-8")


@pytest.fixture(autouse=True)
def _no_rules(monkeypatch):
    monkeypatch.delattr(main_content, "_by_rules")


def test_an_article_is_kept_whole_and_its_surroundings_go():
    cards = "".join(f'<li><a href="/{n}">Ten more lamps for room {n}</a></li>' for n in range(6))
    text = text_of(
        '<div class="cookie-banner"><p>We use cookies.</p><button>Accept</button></div>'
        f"<article><h1>Shades</h1>{paragraphs(*range(8))}<p>Short end.</p></article>"
        f'<div class="sidebar"><h3>You may also like</h3><ul>{cards}</ul></div><footer>All rights reserved</footer>'
    )
    assert text.startswith("Shades\n") and text.endswith("Short end.")
    assert all(SENTENCE.format(number) in text for number in range(8))


def test_no_section_of_a_long_text_is_lost():
    titles = ["Making", "Related work", "Privacy", "Comments", "See also"]
    sections = "".join(f"<section><h2>{title}</h2>{paragraphs(n, n + 10)}</section>" for n, title in enumerate(titles))
    text = text_of(f"<h1>Manual</h1>{sections}")
    assert all(SENTENCE.format(number) in text for number in (*range(5), *range(10, 15)))


@pytest.mark.parametrize("count", [130, 150])
def test_no_clause_near_the_end_of_a_long_text_is_lost(count):
    clauses = "".join(f'<div class="clause"><h3>Clause {n}</h3>{paragraphs(n)}</div>' for n in range(count))
    text = text_of(f"<h1>Terms</h1>{clauses}")
    assert [n for n in range(count) if f"Clause {n}\n" not in text or SENTENCE.format(n) not in text] == []


def test_a_stored_tree_holds_numbers_and_never_code():
    stored = {"names": {}, "words": {}, "trees": [[0, 1.5, -2, 2], 2]}
    assert model_from(stored).predict([1]) == 0.5
    with pytest.raises(ValueError, match="could not convert"):
        model_from(stored | {"trees": ["print(1)"]})
