"""Gives work to a page in a headless Chromium, over a server on the loopback address."""

import json
import os
import queue
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

FLAGS = """--headless --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --use-angle=swiftshader --enable-unsafe-swiftshader
    --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader""".split()
TIMEOUT = 600


def browse(
    page: str, work: dict[str, Any], profile: Path, files: dict[str, Path] | None = None
) -> dict[str, Any]:
    """What the page reports of each thing that it has tried. `files` are served too."""
    reports: queue.Queue[dict[str, Any]] = queue.Queue()
    pages = {"/": Path(".ci/lib", page).read_bytes(), "/work": json.dumps(work).encode()}
    pages |= {path: file.read_bytes() for path, file in (files or {}).items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

        def do_POST(self) -> None:
            report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()
            reports.put(report)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [os.environ.get("CHROMIUM", "chromium"), *FLAGS, f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += [f"http://127.0.0.1:{server.server_port}/"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as browser:
            try:
                return reports.get(timeout=TIMEOUT)
            except queue.Empty:
                return {"the page": f"no report in {TIMEOUT} s"}
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                server.shutdown()
