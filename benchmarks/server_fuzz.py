"""schemathesis against the OpenAPI document, looking for any 5xx. The server can reach only this script's own site.

Usage: python benchmarks/server_fuzz.py PATH_OF_SCHEMATHESIS [EXAMPLES_PER_ROUTE]
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ADDRESS = "127.77.3.9"
HEADERS = {"Authorization": "Bearer fuzz", "Content-Type": "application/json"}


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def main(schemathesis: str, examples: str = "50") -> int:
    environment = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH", "HOME")}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        (pages := Path(folder, "site")).mkdir()
        (pages / "index.html").write_text("<title>Top</title><a href=gone>Gone</a>")
        site = ThreadingHTTPServer((ADDRESS, 0), partial(_Quiet, directory=pages))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        command = [sys.executable, "-m", "syndscrapy", "serve", "--port", "0", "--log-file", log.name]
        command += ["--only-network", ADDRESS, "--allow-network", ADDRESS]
        options = {"cwd": folder, "env": environment | {"SYNDSCRAPY_API_TOKEN": "fuzz"}}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as server:
            try:
                origin = server.stderr.readline().split()[-1]
                threading.Thread(target=server.stderr.read, daemon=True).start()
                body = json.dumps({"urls": [f"http://{ADDRESS}:{site.server_port}/"], "crawl_id": "0"}).encode()
                build_opener(ProxyHandler({})).open(Request(origin + "/v1/crawls", body, HEADERS)).close()
                fuzz = [schemathesis, "run", origin + "/openapi.json", "--header", "Authorization: Bearer fuzz"]
                fuzz += ["--checks", "not_a_server_error,response_schema_conformance", "--max-examples", examples]
                status = subprocess.run([*fuzz, "--seed", "1"], check=False, **options).returncode
            finally:
                server.kill()
        errors = [line for line in log if " ERROR " in line]
        print(f"{len(errors)} errors in the server's log", *errors[:20], sep="\n")
        return status or bool(errors)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
