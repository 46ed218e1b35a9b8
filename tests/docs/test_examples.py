"""The files in examples/ and deploy/scrapyd/, run as the manual says."""

import asyncio
import json
import os
import shutil
import signal
import socket
from datetime import date
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from web import LOCAL, ladder, linking, slow, until

from syndscrapy.runtime import ResumableCrawler

ROOT = Path(__file__).parents[2]


def stored(crawl_id):
    return asyncio.run(ResumableCrawler().get(crawl_id))


def headed(size, seconds=0.0):
    paths = ["/", *(f"/{n}" for n in range(1, size))]
    replies = {path: linking(path, *paths, "/account/", extra=f"<h1> On <b>{path}</b></h1>") for path in paths}
    return {path: slow(seconds, reply) for path, reply in replies.items()}


def test_the_script(shell, site):
    web = site(ladder(1))
    assert shell(ROOT / "examples/script.py", web / "", module=None).stdout == f"200 {web / ''} '/'\n"


def test_the_project_with_the_addon(shell, site):
    shutil.copytree(ROOT / "examples/project", ".", dirs_exist_ok=True)
    web = site({"/": linking(" Brass \n lamp", "/untitled"), "/untitled": linking("")})
    shell("crawl", "titles", "-a", f"url={web / ''}", "-O", "out.json", module="scrapy")
    expected = [{"url": web / "", "title": "Brass lamp"}]
    assert list(stored(f"titles-{date.today()}").items) == json.loads(Path("out.json").read_text()) == expected


def test_an_adapter_named_in_a_project_runs_with_its_settings(shell, site):
    shutil.copytree(ROOT / "examples/project", ".", dirs_exist_ok=True)
    shutil.copy(ROOT / "examples/adapter.py", "lamps")
    with Path("lamps/settings.py").open("a") as settings:
        settings.write("SPIDER_MODULES += ['lamps.adapter']\nUSER_AGENT = 'lamps/1'\nITEM_PIPELINES = {}\n")
    web = site(headed(2))
    shell("crawl", web / "", "--spider", "headings", "--crawl-id", "t")
    assert [item["heading"] for item in stored("t").items] == ["On /", "On /1"]
    assert web.asked == ["/", "/1"] and web.visits[-1].headers["user-agent"] == "lamps/1"


class Scrapyd:
    def __init__(self, port):
        self.port = port

    def is_up(self):
        with socket.socket() as client:
            return client.connect_ex((LOCAL, self.port)) == 0

    def _call(self, path, body=None, headers=()):
        with urlopen(Request(f"http://{LOCAL}:{self.port}/{path}", body, dict(headers)), timeout=100) as reply:
            answer = json.load(reply)
        assert answer["status"] == "ok", answer
        return answer

    def deploy(self, egg):
        part = b'--cut-here\r\nContent-Disposition: form-data; name="egg"; filename="e"\r\n\r\n'
        body = part + egg.read_bytes() + b"\r\n--cut-here--\r\n"
        kind = {"Content-Type": "multipart/form-data; boundary=cut-here"}
        return self._call("addversion.json?project=sites&version=1", body, kind)

    def schedule(self, **arguments):
        return self._call("schedule.json", urlencode({"project": "sites", **arguments}).encode())["jobid"]

    def jobs(self, stage):
        return {job["id"]: job for job in self._call("listjobs.json?project=sites")[stage]}


@pytest.fixture
def scrapyd(shell):
    with socket.create_server((LOCAL, 0)) as probe:
        server = Scrapyd(probe.getsockname()[1])
    shutil.copy(ROOT / "deploy/scrapyd/scrapyd.conf", ".")
    environment = os.environ | {"SCRAPYD_HTTP_PORT": str(server.port)}
    process = shell.start(module="scrapyd", env=environment, start_new_session=True)
    try:
        until(lambda: server.is_up() or process.poll() is not None)
        yield server
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # with its jobs


def test_a_killed_scrapyd_job_resumes_with_every_item_once(shell, site, scrapyd):
    web = site(headed(60, 0.05))
    shell(ROOT / "deploy/scrapyd/build_egg.py", "adapters.egg", ROOT / "examples/adapter.py", module=None)
    assert scrapyd.deploy(Path("adapters.egg"))["spiders"] == 2
    job = {"spider": "headings", "seed": web / "", "crawl_id": "t"}
    first = scrapyd.schedule(**job)
    until(lambda: len(web.asked) >= 10)
    os.kill(scrapyd.jobs("running")[first]["pid"], signal.SIGKILL)
    until(lambda: first in scrapyd.jobs("finished"))
    assert not stored("t").completed
    second = scrapyd.schedule(**job)
    until(lambda: second in scrapyd.jobs("finished"))
    assert sorted(item["heading"] for item in stored("t").items) == sorted(f"On {path}" for path in web.pages)
    assert stored("t").completed and len(web.asked) <= 60 + 32
    web.pages["/7"] = linking("/7", extra="<h1>Edited</h1>")
    assert shell.json("recrawl", "t", "--force")["changes"] == 1
    assert "Edited" in [item["heading"] for item in stored("t").items]
