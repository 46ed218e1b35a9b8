import random

from syndscrapy.change.edits import MAX_DIFF_CHARACTERS, MAX_DIFF_LINES, find_edits, unified
from syndscrapy.change.words import word_diff


def diff(old, new):
    return unified(old, new, find_edits(old, new))


def test_the_edits_turn_one_side_into_the_other():
    chance = random.Random(1)
    for _ in range(2000):
        old, new = (chance.choices("abcdefgh", k=chance.randint(0, 12)) for _ in range(2))
        patched = list(old)
        for edit in reversed(find_edits(old, new)):
            patched[edit.old.start : edit.old.stop] = new[edit.new.start : edit.new.stop]
        assert patched == new


def test_the_unified_format():
    assert diff(list("abcdefg"), list("abcXefg")) == "--- before\n+++ after\n@@ -2,5 +2,5 @@\n b\n c\n-d\n+X\n e\n f\n"
    assert diff([], ["a"]) == "--- before\n+++ after\n@@ -0,0 +1,1 @@\n+a\n"


def test_a_huge_diff_is_cut_and_says_so():
    chance = random.Random(1)
    text = diff(*(["x" * 200 + str(chance.random() < 0.5) for _ in range(50_000)] for _ in range(2)))
    assert len(text) < MAX_DIFF_CHARACTERS + 100 and text.count("\n") <= MAX_DIFF_LINES + 1
    assert "left out" in text and "\n+x" in text and "\n-x" in text


def test_a_long_line_is_cut_around_its_edit():
    text = diff(["a " * 9000 + "old" + " b" * 9000], ["a " * 9000 + "new" + " b" * 9000])
    assert " old " in text and " new " in text and len(text) < 5000


def test_word_by_word():
    assert word_diff(diff(["Lamp", "Costs $19.50 this week", "-- x"], ["Lamp", "Costs $21.50 this week", "Other"])) == [
        [("note", "@@ -1,3 +1,3 @@")],
        [("same", "Lamp")],
        [("same", "Costs $"), ("removed", "19.50"), ("added", "21.50"), ("same", " this week")],
        [("removed", "-- x")],
        [("added", "Other")],
    ]
    assert word_diff(diff(["库存充足"], ["库存不足"]))[1] == [
        ("same", "库存"),
        ("removed", "充"),
        ("added", "不"),
        ("same", "足"),
    ]
    assert word_diff("") == []
