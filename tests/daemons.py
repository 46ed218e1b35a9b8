"""A Redis and a PostgreSQL of one's own, on free loopback ports. The benchmarks use them too."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import psycopg
import redis

HOST = "127.0.0.1"


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Daemon:
    """A subclass has a `command`, `options` to run it with, a `crash` signal and a `ping`."""

    def __init__(self):
        self.directory = tempfile.mkdtemp(prefix="syndscrapy-")
        self.options = {"cwd": self.directory}
        self.port = free_port()
        self.process = None

    def start(self):
        """One that still runs is kept: a second would exit at once, and `kill` would miss the first from then on."""
        if self.process is None or self.process.poll() is not None:
            self.process = subprocess.Popen(
                self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.options
            )
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.ping()
            except (redis.ConnectionError, psycopg.OperationalError):
                if time.monotonic() > deadline or self.process.poll() is not None:
                    raise
                time.sleep(0.02)

    def kill(self):
        """It saves nothing, and says no goodbye."""
        self.process.send_signal(self.crash)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)


class Redis(Daemon):
    crash = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.command = ["redis-server", "--bind", HOST, "--port", str(self.port), "--save", ""]
        self.url = f"redis://{HOST}:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def ping(self):
        self.client.ping()


class Postgres(Daemon):
    crash = signal.SIGQUIT

    def __init__(self, durable=False):
        super().__init__()
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        programs = Path(initdb).resolve().parent
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.directory, self.options.setdefault("user", "nobody"))
        command = [programs / "initdb", "-D", "db", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, **self.options)
        self.command = [programs / "postgres", "-D", "db", "-h", HOST, "-p", str(self.port), "-k", ""]
        self.command += [] if durable else ["-F"]
        self.dsn = f"postgresql://test@{HOST}:{self.port}/postgres"

    def ask(self, query, database="postgres"):
        with psycopg.connect(self.dsn, dbname=database, autocommit=True) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None

    def ping(self):
        self.ask("SELECT")


class Alias:
    """A port that leads new connections to `target`, as a DNS name does after a failover."""

    def __init__(self, target):
        self.target, self.listener = target, socket.create_server((HOST, 0))
        self.url = f"redis://{HOST}:{self.listener.getsockname()[1]}/0"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.create_connection((HOST, self.target.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError), sink:
            while data := source.recv(65536):
                sink.sendall(data)


@cache
def _shared():
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(Redis()), stack.enter_context(Postgres())


def emptied_daemons():
    """One pair serves a whole test process."""
    queues, database = _shared()
    queues.client.flushall()
    tables = database.ask("SELECT tablename FROM pg_tables WHERE schemaname = 'syndscrapy' AND tablename != 'format'")
    database.ask("".join(f"DELETE FROM syndscrapy.{name};" for (name,) in tables))
    return queues, database
