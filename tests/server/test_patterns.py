import random
import re

import pytest

from syndscrapy.sandbox.patterns import linear_pattern, unrolled_length

ATOMS = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"[\w.-]", r"[^\d\s]", r"[]a]", r"\u00e9", r"\€", r"\\", "a", "."]
REPEATS = ["", "", "+", "*", "?", "+?", "{2}", "{,2}"]
LETTERS = "aé中_3٣ \xa0\n.-]€\\"


def test_it_finds_what_re_finds():
    chance = random.Random(1)
    for _ in range(300):
        pattern = "".join(chance.choice(ATOMS) + chance.choice(REPEATS) for _ in range(3)) + chance.choice(["", r"\Z"])
        for _ in range(10):
            text = "".join(chance.choices(LETTERS, k=8))
            ours, theirs = linear_pattern(pattern).search(text), re.search(pattern, text)
            assert (ours and ours.span()) == (theirs and theirs.span()), (pattern, text)


@pytest.mark.parametrize("pattern", [r"(a)\1", "a(?=b)", "(?<!a)b", "(a{1000}){1000}", "(", "\ud800"], ids=ascii)
def test_what_it_cannot_run_is_a_value_error(pattern):
    with pytest.raises(ValueError, match=r"."):
        linear_pattern(pattern)


@pytest.mark.parametrize(
    ("pattern", "length"),
    [("abc", 3), (r"\d{4}-[a-z(]{2,9}", 14), ("(a(bc){3}){,10}d", 71), (r"\({5,}", 5), ("a{}", 2), ("a)(b", 3)],
)
def test_counted_repeats_are_unrolled(pattern, length):
    assert unrolled_length(pattern) == length
