import random

import pytest

from syndscrapy import CrawlConfig
from syndscrapy.errors import OptionError
from syndscrapy.policy.ceiling import Ceiling, CeilingError
from syndscrapy.settings.secrets import without_secrets
from syndscrapy.settings.steps import ACTIONS, checked_steps


def test_steps_are_stored_in_one_spelling():
    given = """[{"fill": "#n", "text": 3}, {"press": "ctrl+enter"}, {"scroll": true}, {"wait": "250"},
        {"click": "button:has-text('Go')", "optional": true}, {"select": "//select", "value": "L"}]"""
    config = CrawlConfig(steps=given)
    assert config.given()["steps"] == [
        {"fill": "#n", "text": "3"},
        {"press": "Control+Enter"},
        {"scroll": "bottom"},
        {"wait": 250},
        {"click": "button:has-text('Go')", "optional": True},
        {"select": "//select", "value": "L"},
    ]
    assert (config.rendering, CrawlConfig(**config.given()).steps) == ("always", config.steps)
    assert (CrawlConfig(steps="[]").rendering, CrawlConfig(expand=True).rendering) == ("never", "auto")


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ("click #a", "is not JSON"),
        ([{"evaluate": "alert(1)"}], "step 1: must have exactly one of .* it has 'evaluate'"),
        ([{"wait": 1}, {"click": "a", "script": "alert(1)"}], "step 2: click takes no 'script'"),
        ([{"wait": "() => alert(1)"}], "is not an XPath"),
        ([{"click": "a >> internal:control=enter-frame"}], "is not a CSS selector"),
        ([{"fill": "#q"}], 'needs "text"'),
        ([{"fill": "#q", "text": "env:"}], "name of an environment variable"),
        ([{"press": "Entr"}], "needs one character or one of"),
        ([{"press": "Control+v"}], "clipboard"),
        ([{"wait": 10**6}], "0 to 60,000"),
        ([{"wait": 1}] * 51, "at most 50"),
    ],
)
def test_a_bad_step_is_named(steps, problem):
    with pytest.raises(OptionError, match=problem):
        CrawlConfig(steps=steps)


def test_any_value_is_refused_clearly_or_reads_back_the_same():
    chance = random.Random(0)
    values = ["a", "", "+", "//a", "text=x", "top", 0, -5, 1.5, 1e400, True, None, [], {}, "\x00", "env:A"]
    for _ in range(500):
        step = {chance.choice([*ACTIONS, "text", "value", "optional"]): chance.choice(values) for _ in range(2)}
        try:
            stored = checked_steps([step])
        except ValueError as error:
            assert str(error).startswith("step 1: ")
        else:
            assert checked_steps(stored) == stored


def test_steps_are_never_passed_over_in_silence():
    with pytest.raises(OptionError, match="steps: needs a browser"):
        CrawlConfig(steps=[{"wait": 1}], render="never")


def test_no_caller_of_a_server_reads_its_environment():
    steps = [{"fill": "#q", "text": "env:HOME"}]
    with pytest.raises(CeilingError, match="env:"):
        Ceiling({}).apply({"steps": steps})
    with pytest.raises(OptionError, match="any caller's page"):
        Ceiling({"steps": steps})


def test_a_secret_is_hidden_however_it_is_spelt():
    assert without_secrets('a&b "c a&amp;b &quot;c a%26b+%22c', ['a&b "c']) == "*** *** ***"
