"""Serving a folder with nginx on loopback, and timing whole processes in turns."""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from targets import expect

HERE = Path(__file__).resolve().parent
CONNECTIONS = 16
ENVIRONMENT = {
    "SYNDSCRAPY_ONLY_NETWORK": "127.0.0.0/8",
    "SYNDSCRAPY_ALLOW_NETWORK": "127.0.0.1/32",
    "PYTHONDONTWRITEBYTECODE": "",
    "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "",
}

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections {files}; }}
http {{
    access_log off; log_not_found off; keepalive_requests 1000000; sendfile on; charset utf-8;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    types {{ text/html html; application/xml xml; }}
    default_type application/octet-stream;
    server {{ {listen} {site} }}
}}
"""


def with_files(limit: int, *command: str) -> list[str]:
    """The command, with that limit on its open files."""
    return ["sh", "-c", f'ulimit -n {limit} && exec "$@"', "sh", *command]


@contextmanager
def served(site: Path | str, more_hosts: Sequence[str] = ()) -> Iterator[str]:
    """`site` is a folder, or nginx's directives. Yields the origin, whose port `more_hosts` share."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or sys.exit("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as prefix:
        listen = "".join(f"listen {host}:{port};\n" for host in (*more_hosts, "127.0.0.1"))
        directives = site if isinstance(site, str) else f'root "{site.resolve()}";'
        files = 2048 + len(more_hosts)
        Path(prefix, "nginx.conf").write_text(_NGINX.format(files=files, listen=listen, site=directives))
        with subprocess.Popen(with_files(files, nginx, "-p", prefix, "-c", "nginx.conf", "-e", "stderr")) as server:
            try:
                while server.poll() is None:
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.05)
                else:
                    sys.exit("nginx did not start")
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


@dataclass(frozen=True)
class Measurement:
    cpu_seconds: float
    peak_megabytes: float
    #: What the run produced, so that a fast but partial one shows.
    results: int


def measure(command: Sequence[str], count: Callable[[Path], int], place: Path | None = None) -> Measurement:
    """Run `command` in `place` or else in an empty folder, which `count` then looks at."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    with tempfile.TemporaryDirectory() as empty, Path(empty, "log").open("w+") as log:
        folder = place or Path(empty)
        process = subprocess.Popen(command, cwd=folder, env=environment | ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()[-3000:]}")
        return Measurement(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, count(folder))


def compare(commands: Mapping[str, Sequence[str]], count: Callable[[Path], int], rounds: int) -> dict[str, float]:
    """Print a table, and return each command's median CPU time. A first round warms the caches and is not counted."""
    runs = [{name: measure(command, count) for name, command in commands.items()} for _ in range(rounds + 1)][1:]
    medians = {}
    for name in commands:
        times = [run[name].cpu_seconds for run in runs]
        medians[name] = statistics.median(times)
        results = "/".join(map(str, sorted({run[name].results for run in runs})))
        print(
            f"  {name:<22} {medians[name]:6.2f} s CPU ({min(times):.2f} to {max(times):.2f}), "
            f"{max(run[name].peak_megabytes for run in runs):4.0f} MB, {results} pages"
        )
    counts = {measurement.results for run in runs for measurement in run.values()}
    expect("every run finds the same number of pages", len(counts) == 1)
    return medians
