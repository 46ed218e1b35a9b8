import pytest
from scrapy.settings import Settings

from syndscrapy import CrawlConfig
from syndscrapy.core.options import crawler_options
from syndscrapy.errors import OptionError
from syndscrapy.settings.sources import from_prefixed, from_text


def test_only_what_was_given_is_stored():
    config = CrawlConfig(max_pages="5", allow_network="10.1.2.3/8, ::1", max_body_bytes="2MiB", exclude="a,b")
    given = {"max_pages": 5, "allow_network": ["10.0.0.0/8", "::1/128"], "max_body_bytes": 2**21, "exclude": ["a,b"]}
    assert config.given() == given
    assert CrawlConfig(**given) == config


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_page": 1}, "did you mean max_pages"),
        ({"max_pages": 0}, "greater than or equal to 1"),
        ({"delay": "nan"}, "finite"),
        ({"scope": "site"}, "same-domain"),
        ({"include": ["ok", "("]}, "not a regular expression"),
        ({"allow_network": "intranet"}, "CIDR"),
        ({"header": "secret"}, "^header: must look like 'Name: value'$"),
        ({"header": "A: b\r\nC: d"}, "one line"),
        ({"user_agent": "a\nb"}, "one line"),
        ({"content_types": "pdf"}, "media type"),
        ({"max_body_bytes": "big"}, "max_body_bytes"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(OptionError, match=message) as caught:
        CrawlConfig(**options)
    assert caught.value.option == next(iter(options))


@pytest.mark.parametrize(
    ("option", "text", "values"),
    [
        ("exclude", r"/a\d{1,3},[,;],(x,y)", [r"/a\d{1,3}", "[,;]", "(x,y)"]),
        ("exclude", '["a,b", "c"]', ["a,b", "c"]),
        ("exclude", "[1]", ["[1]"]),
        ("header", "Accept: a, b,X-Key: 1, http://c", ["Accept: a, b", "X-Key: 1, http://c"]),
        ("user_agent", "a, b", "a, b"),
    ],
)
def test_lists_in_text(option, text, values):
    assert from_text(option, text) == values


def test_the_environment_may_hold_other_variables_but_no_misspelling():
    assert from_prefixed({"SYNDSCRAPY_INSECURE": "1", "SYNDSCRAPY_DELAY": "", "SYNDSCRAPY_HOME": "x"}) == {
        "insecure": True
    }
    with pytest.raises(OptionError, match="did you mean SYNDSCRAPY_MAX_PAGES"):
        from_prefixed({"SYNDSCRAPY_MAXPAGES": "1"})
    with pytest.raises(OptionError, match=r"^SYNDSCRAPY_RETRIES: "):
        from_prefixed({"SYNDSCRAPY_RETRIES": "many"})


def test_arguments_outrank_settings_then_the_environment_then_scrapys_own(monkeypatch):
    for name in ("RETRIES", "TIMEOUT", "MAX_PAGES"):
        monkeypatch.setenv(f"SYNDSCRAPY_{name}", "2")
    settings = {"RETRY_TIMES": 1, "ROBOTSTXT_OBEY": False, "SYNDSCRAPY_TIMEOUT": 3, "SYNDSCRAPY_MAX_PAGES": 3}
    config = CrawlConfig(**crawler_options(Settings(settings), {"max_pages": 4}))
    assert (config.ignore_robots, config.retries, config.timeout, config.max_pages) == (True, 2, 3, 4)
    assert "ignore_robots" not in crawler_options(Settings())


def test_secrets_are_not_in_the_repr():
    assert "s3cret" not in repr(CrawlConfig(header=["Authorization: s3cret"], webhook="https://a.test/s3cret"))
