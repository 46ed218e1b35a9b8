import json
import socket
from pathlib import Path


def report(shell, *arguments, status=0):
    return {check["name"]: check for check in json.loads(shell("doctor", "--json", *arguments, status=status).stdout)}


def test_a_healthy_machine(shell):
    statuses = {name: check["status"] for name, check in report(shell).items()}
    assert statuses == {"browser": "ok", "Redis": "unused", "PostgreSQL": "unused", "state directory": "ok"}
    assert not Path(".syndscrapy").exists()


def test_each_fault_has_a_fix_and_no_password_is_shown(shell, monkeypatch):
    Path("file").touch()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("SYNDSCRAPY_POSTGRES_DSN", "postgresql://me:hunter2%zz@127.0.0.1/db")
        checks = report(shell, "--browser-path", "/nowhere", "--state-dir", "file/state", status=1)
    assert all(check["status"] == "failed" and check["fix"] for check in checks.values())
    assert "hunter2" not in str(checks)
