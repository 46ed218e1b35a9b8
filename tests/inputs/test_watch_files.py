"""Reading changedetection.io's backups and urlwatch's urls.yaml."""

import json
import random
import zipfile
from contextlib import suppress
from io import BytesIO

import pytest

from syndscrapy.errors import UsageError
from syndscrapy.inputs.watch_files.draft import css_for
from syndscrapy.inputs.watch_files.reader import read_watch_file

JOBS = r"""
name: Jobs
url: https://works.test/jobs
tags: work
headers: {Authorization: s3cret}
filter:
  - xpath: //ul[@id="jobs"]
  - html2text
  - grepi: applicants
  - sort
  - shellpipe: wc -l
diff_filter:
  - grep: '^[@+]'
---
navigate: https://shop.test/lamp
enabled: false
filter: css:.price,html2text
---
name: Home
command: ls ~
---
"""


def backup(**files):
    with zipfile.ZipFile(data := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            path = name.replace("__", "/").replace("url_", "url-") + ".json"
            archive.writestr(path, value if isinstance(value, str) else json.dumps(value))
    return data.getvalue()


def read(data):
    return read_watch_file(BytesIO(data))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_urlwatch_jobs(encoding):
    jobs, lamp, home = read(JOBS.replace("\n", "\r\n").encode(encoding))
    assert jobs.options == {
        "title": "Jobs",
        "tags": ["work"],
        "header": ["Authorization: s3cret"],
        "watch_selector": ['ul[id="jobs"]'],
        "ignore_text": ["^.*(?:applicants).*$"],
        "ignore_order": True,
        "when": ["added"],
    }
    assert jobs.lost == ["filter shellpipe: has no equal here"]
    assert (lamp.is_paused, lamp.options) == (True, {"render": "always", "watch_selector": [".price"]})
    assert not home.url and home.lost[0].startswith("command")


def test_a_watch_inherits_from_its_tags_and_the_settings_in_both_layouts():
    tag = {"title": "shop", "subtractive_selectors": [".ad"], "notification_urls": ["ntfy://s3cret", "post://s3cret"]}
    watch = {
        "url": "https://shop.test/lamp",
        "tags": ["t"],
        "include_filters": [".price"],
        "conditions": [{"field": "extracted_number", "operator": "<", "value": "50"}],
        "extract_text": ["x"],
    }
    settings = {"requests": {"time_between_check": {"hours": 2, "minutes": None}}}
    (new,) = read(backup(changedetection={"settings": settings}, a__watch=watch, t__tag=tag))
    older = {"settings": settings | {"application": {"tags": {"t": tag}}}, "watching": {"a": watch}}
    assert read(backup(url_watches=older)) == [new]
    assert new.options == {
        "tags": ["shop"],
        "every": 7200,
        "watch_selector": [".price"],
        "ignore_selector": [".ad"],
        "fields": {"price": {"css": ".price", "type": "money"}},
        "when": ["price < 50"],
        "notify": ["ntfy://s3cret"],
    }
    assert [line.partition(":")[0] for line in new.lost] == ["notification_urls", "extract_text"]
    assert "s3cret" not in str(new.lost)


@pytest.mark.parametrize(
    ("xpath", "css"),
    [
        ("/html/body//div[2]/*[contains(@class, 'a')]/text()", 'html > body div:nth-of-type(2) > *[class*="a"]'),
        ("//p[@id='a'][2]", None),
        ("//p[contains(text(), 'a')]", None),
        ("//a/@href", None),
    ],
)
def test_only_a_plain_xpath_becomes_css(xpath, css):
    assert css_for(xpath) == css


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: backup(a__watch={"url": "https://a.test"})[:-30], "damaged"),
        (lambda: backup(a__watch={"url": "https://a.test"}, b__watch="{"), "b/watch.json"),
        (lambda: backup(a__watch={"url": "https://a.test", "tags": [{}]}), "wrong type"),
        (lambda: backup(a__watch=" " * 2**21), "too large"),
        (lambda: backup(other={}), "no backup"),
        (lambda: b"#" * (2**23 + 1), "too large"),
        (lambda: b"url: https://a.test\nname: [", "line 2"),
        (lambda: b"url: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (lambda: b"name: x", "job 1 has no url"),
        (lambda: b"# nothing", "no watches"),
    ],
)
def test_a_bad_file_is_refused(make, problem):
    with pytest.raises(UsageError, match=problem):
        read(make())


def test_damage_anywhere_is_a_refusal_or_changes_nothing():
    chance, whole = random.Random(1), backup(a__watch={"url": "https://a.test/"})
    for _ in range(300):
        data = bytearray(whole)
        data[chance.randrange(2, len(data))] = chance.randrange(256)
        with suppress(UsageError):
            assert [draft.url for draft in read(bytes(data))] == ["https://a.test/"]
