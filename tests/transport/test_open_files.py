"""A shortage of file descriptors is never a page's fault."""

import errno
import resource
import socket
from types import SimpleNamespace

import pytest
from web import linking

from syndscrapy.errors import StoreError


def test_a_low_limit_fails_no_page(shell, site):
    webs = [site({"/": linking("home")}) for _ in range(50)]
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))}
    shell("crawl", *(web / "" for web in webs), "--crawl-id", "t", "--retries", 0, "--no-sitemap-discovery", **limited)
    assert shell.titles() == ["home"] * 50


@pytest.fixture
def shortage(monkeypatch):
    """Each entry of the list refuses one socket."""
    refusals = []

    def open_socket(*arguments):
        if refusals:
            raise refusals.pop()
        return socket.socket(*arguments)

    monkeypatch.setattr("syndscrapy.transport.guard.socket", SimpleNamespace(**vars(socket) | {"socket": open_socket}))
    return refusals


def test_a_request_waits_for_a_descriptor(crawl, site, shortage):
    shortage += [OSError(errno.EMFILE, "Too many open files")] * 3
    assert crawl(site({"/": linking("home")}) / "", retries=0).titles == ["home"]


def test_a_lasting_shortage_leaves_the_page_queued(crawl, site, shortage, monkeypatch):
    monkeypatch.setattr("syndscrapy.transport.handler.DESCRIPTOR_SECONDS", 0)
    shortage += [OSError(errno.EMFILE, "Too many open files")] * 100
    web = site({"/": linking("home")})
    with pytest.raises(StoreError, match="ulimit -n"):
        crawl(web / "", retries=0)
    shortage.clear()
    assert crawl.resume().titles == ["home"]
