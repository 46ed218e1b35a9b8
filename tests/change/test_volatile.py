"""Finding the parts of a page that differ between two visits, and what still counts beside them."""

import random

import pytest

from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.parts.sightings import FORGOTTEN_AFTER, with_sightings
from syndscrapy.change.parts.volatile import Spot, find_spots, without_spots

WORDS = ["oak", "elm", "ash", "yew", "fir", "box", "bay", "teak", "lime", "pine", "larch", "beech", "birch", "alder"]
PROSE = "<p>" + "Each kettle is hammered from one sheet of copper and tinned inside. " * 6 + "</p>"


def cards(names, tag="li"):
    return "".join(
        f'<{tag}><div><a href="/{name}"><img src="/{name}.png"></a></div><div><a href="/{name}">{name}</a></div>'
        f"<p>£{WORDS.index(name) + 10}</p><p>In stock</p></{tag}>"
        for name in names
    )


VARYING = {
    "a tip beside the price": lambda picks, price: f"<p>{price}</p><p>Goes well with {' and '.join(picks)}.</p>",
    "a tip in the price's line": lambda picks, price: f"<p>Try {' or '.join(picks)}. <b>{price}</b></p>",
    "a linked tip in the price's line": lambda picks, price: f"<p><a href=/{picks[0]}>{picks[0]}</a> {price}</p>",
    "a tip in the price's box": lambda picks, price: f"<div><p><a href=/{picks[0]}>Try it</a></p><p>{price}</p></div>",
    "cards in a list": lambda picks, price: f"<p>{price}</p><ul>{cards(picks)}</ul>",
    "cards in a grid": lambda picks, price: f"<div class=grid>{cards(picks, 'div')}</div><p>{price}</p>",
    "one card": lambda picks, price: f"<p>{price}</p><div class=k>{cards(picks[:1], 'div')}</div>",
    "a trail": lambda picks, price: f"<p>{' » '.join(f'<a href=/{x}>{x}</a>' for x in picks)}</p><p>{price}</p>",
    "plain items": lambda picks, price: f"<ul>{''.join(f'<li>{x}</li>' for x in picks)}</ul><p>{price}</p>",
}


def blocks(markup):
    body = f"<title>Kettle</title><main><h1>Kettle</h1>{PROSE}{markup}</main>"
    return read_meaning(body.encode(), "text/html", "https://shop.example/kettle", "utf-8", Rules()).blocks


def is_change(old, new, again):
    spots = find_spots(blocks(new), blocks(again))
    before, after = ([block.key for block in without_spots(blocks(markup), spots)] for markup in (old, new))
    return before != after


@pytest.mark.parametrize("kind", VARYING)
@pytest.mark.parametrize("price", ["£79", "79,00 €", "Sold out"])
def test_what_varies_is_noise_and_the_price_beside_it_is_not(kind, price):
    chance, make = random.Random(kind), VARYING[kind]
    for _ in range(5):
        picks = chance.sample(WORDS, 9)
        old, new, again = picks[:3], picks[3:6], [picks[6], picks[7], picks[5]]
        assert not is_change(make(old, "£89"), make(new, "£89"), make(again, "£89"))
        assert is_change(make(old, "£89"), make(new, price), make(again, price))


def test_picks_in_paragraphs_are_noise_even_where_one_is_the_same_by_chance():
    def picks(price, *names):
        lines = "".join(f"<p><a href=/{name}>{name}</a> £{WORDS.index(name)}</p>" for name in names)
        return f"<p>{price}</p><div><h3>Others liked</h3>{lines}</div>"

    old = picks("£89", "oak", "elm", "ash")
    assert not is_change(old, picks("£89", "yew", "fir", "box"), picks("£89", "yew", "bay", "teak"))
    assert is_change(old, picks("£79", "yew", "fir", "box"), picks("£79", "yew", "bay", "teak"))


def test_a_price_that_moves_on_every_visit_is_news():
    assert is_change("<p>£10</p>", "<p>£11</p>", "<p>£12</p>")
    assert is_change(
        "<p>Gold is at $10 an ounce</p>", "<p>Gold is at $11 an ounce</p>", "<p>Gold is at $12 an ounce</p>"
    )


def test_the_rest_of_a_paragraph_with_a_random_end_still_counts():
    line = "<p>The shop is {} on Mondays, and you can quote this reference to our staff: {}</p>".format
    assert not is_change(line("open", "a1"), line("open", "b2"), line("open", "c3"))
    assert is_change(line("open", "a1"), line("closed", "b2"), line("closed", "c3"))


def test_a_paragraph_added_beside_a_tip_is_a_change():
    assert is_change("<p>Try oak</p>", "<p>Recalled</p><p>Try elm</p>", "<p>Recalled</p><p>Try ash</p>")


def test_a_shuffled_list_still_shows_a_new_price():
    old, new, again = (f"<ul>{cards(names)}</ul>" for names in (WORDS[:4], WORDS[3::-1], WORDS[1:4] + WORDS[:1]))
    assert not is_change(old, new, again)
    assert is_change(old.replace("£11", "£9"), new, again)


def test_a_list_that_a_new_visitor_does_not_get():
    seen = "<h2>Seen</h2><ul>{}</ul>".format
    assert not is_change(seen(cards(WORDS[:1])), seen(cards(WORDS[1:4])), "")
    assert not is_change("", seen(cards(WORDS[1:4])), "")


def test_another_page_teaches_nothing():
    assert find_spots(blocks("<p>One</p>"), blocks("<h1>Sign in</h1>")) == []
    assert find_spots(blocks(f"<p>{'one ' * 200}</p>"), blocks(f"<p>{'two ' * 200}</p>")) == []


def test_a_spot_is_learned_from_several_checks_and_forgotten():
    def learned(*went_back, now=0):
        sightings = []
        for each in went_back:
            sightings = with_sightings(sightings, [(Spot("/p"), each)], 0)
        return sightings[0].is_learned(now)

    assert [learned(False), learned(False, False), learned(True, True), learned(True, True, True)] == [False, True] * 2
    assert not learned(False, False, now=FORGOTTEN_AFTER)


def test_any_two_answers_can_be_compared():
    chance = random.Random(3)
    tags = ["p", "div", "ul", "li", "h1", "h2", "pre", "tr", "table", "a href=/a", "a href=/b", "br", "main"]
    pieces = [*(f"<{tag}>" for tag in tags), *(f"</{tag.split()[0]}>" for tag in tags), "one ", "two ", "£5 "]
    for _ in range(300):
        first, second = (blocks("".join(chance.choices(pieces, k=14))) for _ in range(2))
        assert without_spots(first, find_spots(first, second))[:2] == first[:2]
