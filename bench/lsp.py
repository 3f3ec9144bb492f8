#!/usr/bin/env python3
"""Time the language server from a keystroke, on the glTF workspace of 256 permutations.

Run it from the repository's root, with ../shared beside it and glslang on PATH. The peer is glslang
checking one permutation, which is what a server that is built on it does after a keystroke.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, ".ci/lib")
from lsp_client import Json, Server  # noqa: E402

KILN = str(Path(os.environ.get("KILN", "target/release/kiln")).resolve())
ROUNDS = int(os.environ.get("ROUNDS", 21))
# A file, and a statement in it that every permutation compiles.
PLACES = {
    "a leaf": ("brdf.glsl", "float GGX=GGXV+GGXL"),
    "main": ("pbr.frag", "vec3 v=normalize(u_Camera-v_Position)"),
}

times: dict[str, list[float]] = defaultdict(list)


def note(name: str, start: float) -> None:
    times[name].append((time.perf_counter() - start) * 1000)


def publishes(message: Json, version: int, text: str) -> bool:
    params = message.get("params") or {}
    return params.get("version") == version and text in str(params["diagnostics"])


def type_at(server: Server, name: str, path: Path, statement: str) -> None:
    end = server.texts[path].index(statement) + len(statement)
    for count in range(ROUNDS):
        # Each text is new to the server, so that nothing is simply remembered.
        mistake, mended = f"*typo{count}", f"*{count + 2}.0"
        start = time.perf_counter()
        version = server.replace(path, end, end, mistake)
        server.wait_for(lambda it, version=version: publishes(it, version, "typo"))  # type: ignore[misc]
        note(f"an error in {name}: the active permutation", start)
        server.wait_for(lambda it, version=version: publishes(it, version, "all 256"))  # type: ignore[misc]
        note(f"an error in {name}: all 256", start)
        server.settle()

        start = time.perf_counter()
        version = server.replace(path, end, end + len(mistake), mended)
        server.wait_for(lambda it, version=version: publishes(it, version, "[]"))  # type: ignore[misc]
        note(f"its fix in {name}: the active permutation", start)
        server.settle()
        note(f"its fix in {name}: all 256, to 4 targets", start)

        for kind, typed in [("members", f"*vec3({count})."), ("names", f"*{count}.0*n")]:
            start = time.perf_counter()
            server.replace(path, end, end + len(mended), typed)
            assert server.request("textDocument/completion", server.at(path, end + len(typed)))
            note(f"completion of {kind} in {name}", start)
            server.replace(path, end, end + len(typed), mended)
            server.settle()
        server.replace(path, end, end + len(mended), "")


def navigate(server: Server, path: Path) -> None:
    at = server.at(path, server.texts[path].index("getNormalInfo("))
    at |= {"context": {"includeDeclaration": True}, "newName": "renamed"}
    for method in ["hover", "definition", "documentSymbol", "references", "rename"]:
        server.settle()
        for _ in range(3):
            start = time.perf_counter()
            assert server.request(f"textDocument/{method}", at)
            note(method, start)


def peer(root: Path) -> float:
    config = tomllib.loads((root / "workspace.toml").read_text())
    defines = [f"-D{name}={value}" for name, value in config["workspace"]["defines"].items()]
    command = ["glslang", "--quiet", "-V", "-R", "--amb", "--aml", *defines, "src/pbr.frag"]
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run([*command, "-o", os.devnull], cwd=root, check=True)
        note("glslang, one permutation", start)
    return statistics.median(times["glslang, one permutation"])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(os.environ.get("GLTF", scratch)).resolve()
        if "GLTF" not in os.environ:
            subprocess.run(["../shared/tools/gltf_workspace.py", root], check=True)
        start = time.perf_counter()
        server = Server(KILN, root)
        for file, _ in PLACES.values():
            server.open(root / "src" / file)
        server.settle()
        note("from the start to all checked", start)
        for name, (file, statement) in PLACES.items():
            type_at(server, name, root / "src" / file, statement)
        navigate(server, root / "src/pbr.frag")
        server.close()
        one = peer(root)
    print(f"{'':48}{'median':>10}{'worst':>10}  of glslang's time for one permutation")
    for name, measured in times.items():
        median = statistics.median(measured)
        print(f"{name:48}{median:7.1f} ms{max(measured):7.1f} ms  {median / one:.2f}")


if __name__ == "__main__":
    main()
