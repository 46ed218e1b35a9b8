"""Test alerts, receivers and imports for a server's callers."""

import json

import pytest
from web import answer

from syndscrapy.policy.ceiling import Ceiling, CeilingError
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.runtime.service import Service
from syndscrapy.server.alerts import TrialRequest, allowed_receivers, import_file, try_receivers
from syndscrapy.settings.receivers import receiver_name


def test_callers_have_only_the_receivers_that_the_operator_allows():
    ceiling = Ceiling({"notify": ["ntfy://ours"], "allow_notify": ["tgram://s3cret/1", "discord://", "json"]})
    assert ceiling.apply({}) == {"notify": ["ntfy://ours"]}
    asked = [receiver_name("tgram://s3cret/1"), "discord://1/2?thread=3"]
    assert ceiling.apply({"notify": asked})["notify"] == ["tgram://s3cret/1", "discord://1/2?thread=3"]
    for url in ("ntfy://s3cret", "discord://1/s3cret?template=/etc/passwd", "json://10.0.0.1/s3cret", "ntfy-12345678"):
        with pytest.raises(CeilingError) as refusal:
            ceiling.apply({"notify": [url]})
        assert "s3cret" not in str(refusal.value)
    with pytest.raises(CeilingError):
        ceiling.apply({"allow_notify": ["ntfy"]})


async def test_receivers_are_kept_and_tried_by_name(site):
    hook = site({"/own": answer(), "/allowed": answer(status=500)})
    own, allowed = (f"json://127.0.0.1:{hook.port}/{path}" for path in ("own", "allowed"))
    await ResumableCrawler().add(hook / "page", crawl_id="t", title="Lamp", notify=[own])
    service = Service({"allow_notify": [allowed]}, None, 10)
    (listed,) = allowed_receivers(service).receivers
    status = await service.edit("t", {"notify": [receiver_name(own), listed.name]})
    assert [receiver.name for receiver in status.receivers] == [receiver_name(own), listed.name]
    tried = await try_receivers(service, "t", TrialRequest())
    assert [receiver.error for receiver in tried] == [None, "the service answered HTTP 500"]
    assert json.loads(hook.visits[0].body)["title"] == "Lamp: test alert"
    with pytest.raises(CeilingError):
        await try_receivers(service, None, TrialRequest(notify=[own]))


async def test_an_import_leaves_out_what_is_beyond_the_ceiling_and_adds_nothing_twice(site):
    web, service = site(), Service({}, None, 10)
    jobs = f"url: {web / 'a'}\nssl_no_verify: true\nenabled: false\n---\ncommand: ls\n".encode()
    added, skipped = await import_file(service, jobs)
    assert (added.result, added.lost[0].partition(":")[0], skipped.result) == ("added", "insecure", "skipped")
    assert (await service.status(added.crawl_id)).state == "paused" and not web.visits
    assert [watch.result for watch in await import_file(service, jobs)] == ["exists", "skipped"]
