"""Speaks to `kiln lsp` about one workspace whose sources are ASCII."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def position(text: str, offset: int) -> Json:
    line_start = text.rfind("\n", 0, offset) + 1
    return {"line": text.count("\n", 0, offset), "character": offset - line_start}


class Server:
    def __init__(self, kiln: str, root: Path) -> None:
        self.process = subprocess.Popen(
            [kiln, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.serial = 0
        self.texts: dict[Path, str] = {}
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})

    def send(self, message: Json) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, is_it: Callable[[Json], bool]) -> Json:
        assert self.process.stdout
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            message: Json = json.loads(self.process.stdout.read(length + 2))
            if is_it(message):
                return message

    def request(self, method: str, params: Json) -> Any:
        self.serial += 1
        self.send({"id": self.serial, "method": method, "params": params})
        response = self.wait_for(lambda message: message.get("id") == self.serial)
        if "error" in response:
            raise RuntimeError(response["error"]["message"])
        return response["result"]

    def settle(self) -> None:
        self.request("workspace/executeCommand", {"command": "kiln.check"})

    def open(self, path: Path) -> None:
        self.texts[path] = path.read_text()
        document = {"uri": path.as_uri(), "languageId": "", "version": 0, "text": self.texts[path]}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def replace(self, path: Path, start: int, end: int, new: str) -> int:
        """Gives the document's new version."""
        text = self.texts[path]
        self.texts[path] = text[:start] + new + text[end:]
        self.serial += 1
        span = {"start": position(text, start), "end": position(text, end)}
        params = {
            "textDocument": {"uri": path.as_uri(), "version": self.serial},
            "contentChanges": [{"range": span, "text": new}],
        }
        self.send({"method": "textDocument/didChange", "params": params})
        return self.serial

    def at(self, path: Path, offset: int) -> Json:
        place = position(self.texts[path], offset)
        return {"textDocument": {"uri": path.as_uri()}, "position": place}

    def close(self) -> None:
        self.request("shutdown", {})
        self.send({"method": "exit"})
        assert self.process.wait() == 0
