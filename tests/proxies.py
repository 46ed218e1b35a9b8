"""Proxies on loopback: Debian's tinyproxy and microsocks, and a scripted one that answers for a site itself."""

import socket
import subprocess
from contextlib import contextmanager

from web import FORBIDDEN, LOCAL, answer, until


def free_port():
    with socket.create_server((LOCAL, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def real_proxy(program, folder):
    """Gives its `host:port`. The login is ann, with the password sesame."""
    port, settings = free_port(), folder / "tinyproxy.conf"
    settings.write_text(f"Port {port}\nListen {LOCAL}\nBasicAuth ann sesame\nLogLevel Critical\n")
    flags = {"tinyproxy": ["-d", "-c", settings], "microsocks": f"-i {LOCAL} -p {port} -u ann -P sesame".split()}
    process = subprocess.Popen([program, *flags[program]], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((LOCAL, port)) == 0

    try:
        until(listens)
        yield f"{LOCAL}:{port}"
    finally:
        process.kill()
        process.wait()


def standing_in(site, pages, **options):
    """A proxy on a private network, which serves `pages` for any host. The real site so sees only direct requests."""
    return site({"*": lambda visit: pages.get(path_of(visit), answer(status=404))}, FORBIDDEN, **options)


def path_of(visit):
    return "/" + visit.path.split("/", 3)[3]


def carried(proxy):
    return [visit for visit in proxy.visits if path_of(visit) not in ("/robots.txt", "/sitemap.xml")]


def name_of(proxy):
    return f"{proxy.address}:{proxy.port}"
