"""Each page's examples, typed in order into an empty folder, with a shop on loopback in place of every host.

`sh` and `python` blocks are run, apart from the lines in `manual.NOT_RUN`. An `output` block must match what the block
before it printed. A block that begins with a file's name is saved under that name.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

import pytest
from daemons import emptied_daemons, free_port
from forks import Fork, as_module, as_program
from manual import MANUAL, ROOT, blocks_of, each_of, is_run
from proxies import name_of, standing_in
from web import LOCAL, answer, robots, sequence, until

HOST = re.compile(r"(?:https?://)?\b(?:example\.(?:com|org)|(?:shop|app|wiki|hooks)\.example|localhost:\d+)")
RECEIVER = re.compile(r"ntfy://[\w-]+")
API = re.compile(r"(?:http://)?127\.0\.0\.1:\d+")
#: What differs from run to run: colours, times, and the change log's cursors.
UNSTEADY = re.compile(r"\x1b\[[\d;]*m|(^\d+ +)?\d{4}-\d\d-\d\dT[\d:]+Z|\b[\d.]+ ?m?s\b", re.MULTILINE)
#: The commands that run until they are stopped, and the status with which they then end.
LASTING = {"watch": 130, "serve": 0, "worker": 0}


def html(title, content):
    return answer(f'<html lang="en"><title>{title}</title><main><h1>{title}</h1>{content}</main>')


def card(name, path, price):
    return f"""<div class="card product"><h2>{name}</h2><a href="{path}">See it</a><p class="price">£{price}</p>
        <span class="rating">4.5 out of 5</span><span class="sku">l{price}</span></div>"""


def lamp(price):
    return html("Brass lamp", f'<p class="price">£{price}</p><p>In stock</p>')


def sign_in(visit):
    if visit.method == "GET":
        return html("Sign in", '<form method="post"><input name="user"><input type="password" name="password"></form>')
    return answer(status=303, Location="/", Set_Cookie="member=ann") if b"=sesame" in visit.body else answer(status=401)


@pytest.fixture
def shop(site):
    """The brass lamp gets cheaper after its first visit. The shop is also a search engine that knows only itself."""
    cards = card("Brass lamp", "/brass-lamp", 89) + card("Paper lamp", "/paper-lamp", 35)
    web = site(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /basket"),
            "/": html("Lamps", cards + '<a href="/docs/">Help</a> <a href="/basket">Basket</a>'),
            "/brass-lamp": sequence(lamp(89), lamp(79)),
            "/paper-lamp": html("Paper lamp", '<p class="price">£35</p>'),
            "/docs/": html("Help", '<a href="care">Care</a>'),
            "/login": sign_in,
            "/alerts": answer(),
        }
    )
    hits = answer(json.dumps({"results": [{"url": web / "", "title": "Lamps"}]}), kind="application/json")
    web.pages["*"] = lambda visit: hits if visit.path.startswith("/search?") else answer(status=404)
    return web


class Reader:
    def __init__(self, shop, proxy):
        self.shop, self.proxy, self.api_port = shop, proxy, free_port()
        self.environment = os.environ | {"NO_COLOR": "1", "SYNDSCRAPY_BROWSER_NO_SANDBOX": "1"}
        self.lasting, self.printed = [], ""

    @cached_property
    def daemons(self):
        return emptied_daemons()

    def localised(self, text):
        """No address in an example is left as it was."""
        text = API.sub(f"http://{LOCAL}:{self.api_port}", text)
        text = RECEIVER.sub(f"json://{LOCAL}:{self.shop.port}/alerts", text)
        text = HOST.sub(self.shop.origin, text).replace("proxy.example:3128", self.proxy)
        if re.search("redis|postgres", text):
            redis, postgres = self.daemons
            text = re.sub(r"postgresql://[^\s\"']+", postgres.dsn, re.sub(r"rediss?://[^\s\"']+", redis.url, text))
            text = text.replace("redis_url=...", f"redis_url={redis.url!r}")
            text = text.replace("postgres_dsn=...", f"postgres_dsn={postgres.dsn!r}")
        return text

    def read(self, block):
        if block.language == "output":
            self.compare(block.text)
            return
        self.printed = ""
        if block.file:
            Path(block.file).write_text(self.localised(block.text), "utf-8")
        if block.language == "python":
            self.wait_for(Fork(self.environment, as_program, self.localised(block.text)))
        for command in filter(is_run, block.commands):
            print("$", command)
            self.type(self.localised(command))

    def compare(self, expected):
        """Each line must have been printed, in any order, as pages arrive in any order."""
        printed = self.printed.replace(self.shop.origin, "https://shop.example")
        lines = [line.strip() for line in UNSTEADY.sub("", printed).splitlines()]
        for line in UNSTEADY.sub("", expected).splitlines():
            assert line.strip() in lines, printed

    def type(self, command):
        program, *arguments = shlex.split(command)
        if program in ("syndscrapy", "scrapy"):
            self.run_module(command)
        elif program == "python":
            self.wait_for(Fork(self.environment, as_program, _script(arguments)))
        elif program == "cd":
            os.chdir(*arguments)
        elif program == "export":
            name = arguments[0].partition("=")[0]
            self.environment[name] = self.bash(f'{command}; printf %s "${name}"')
        else:
            assert program == "curl", f"teach this test to run {program}, or name it in manual.NOT_RUN"
            assert set(re.findall(r"\w+://([^/:]+)", command)) == {LOCAL}, "curl may ask only this test's servers"
            self.printed += self.bash(command.replace("curl", "curl --fail-with-body --max-time 60", 1))

    def run_module(self, command):
        own, redirection = re.fullmatch(r"(.*?)( [|>] .*)?", command).groups()
        words = shlex.split(own)
        if words[1] == "serve":
            words += ["--port", str(self.api_port)]
        fork = Fork(self.environment, as_module, words, not redirection)
        if words[1] in LASTING and "--once" not in words:
            self.lasting.append((fork, LASTING[words[1]]))
            until(lambda: fork.stderr or not fork.process.is_alive())
        else:
            self.wait_for(fork)
        if redirection:
            self.printed = fork.stderr + self.bash("cat" + redirection, fork.stdout)

    def wait_for(self, fork):
        fork.finish(0)
        assert " ERROR" not in fork.stderr, fork.stderr  # Scrapy's own commands exit with 0 regardless
        self.printed += fork.stderr + fork.stdout

    def bash(self, command, given=""):
        words = ["bash", "-eo", "pipefail", "-c", command]
        done = subprocess.run(words, input=given, env=self.environment, capture_output=True, text=True, timeout=100)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def _script(words):
    return f"import runpy, sys; sys.argv = {words!r}; runpy.run_path(sys.argv[0], run_name='__main__')"


@pytest.fixture
def reader(shop, site):
    """The folder has a checkout's examples, and the files that a reader is expected to bring."""
    reader = Reader(shop, name_of(standing_in(site, shop.pages)))
    for folder in ("examples", "deploy"):
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(ROOT / "scrapy.cfg", ".")
    Path("proxies.txt").write_text(reader.proxy)
    Path("cookies.txt").write_text(f"{LOCAL}\tFALSE\t/\tFALSE\t0\tsession\tabc\n")
    yield reader
    for fork, _ in reader.lasting:
        fork.process.kill()


def has_examples(page):
    return any(block.language == "python" or any(map(is_run, block.commands)) for block in blocks_of(page))


@pytest.mark.parametrize(**each_of(list(filter(has_examples, MANUAL))))
def test_the_examples_work(page, reader):
    for block in blocks_of(page):
        reader.read(block)
    for fork, status in reader.lasting:
        fork.process.terminate()
        fork.finish(status, -15)  # the signal may come before the command listens for it
