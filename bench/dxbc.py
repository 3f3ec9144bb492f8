#!/usr/bin/env python3
"""Time DXBC to SPIR-V against vkd3d-compiler, as whole processes, on the files that both accept.

Run it from the repository's root, with ../shared beside it and the release build of kiln.
It needs Debian's vkd3d-compiler. Each file counts with its fastest run; the tools take turns.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

KILN = os.environ.get("KILN", "target/release/kiln")
CORPUS = Path("../shared/corpus/dxbc")
RUNS = 9


def seconds(*command: str | Path) -> float | None:
    start = time.perf_counter()
    status = subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode
    return time.perf_counter() - start if status == 0 else None


def race(source: Path, output: Path) -> tuple[float, float] | None:
    ours, theirs = [], []
    for _ in range(RUNS):
        mine = seconds(KILN, "compile", source, "--target", "spirv", "-o", output)
        output.unlink(missing_ok=True)
        other = seconds("vkd3d-compiler", "-o", output, source)
        output.unlink(missing_ok=True)
        if mine is None or other is None:
            return None
        ours.append(mine)
        theirs.append(other)
    return min(ours), min(theirs)


def main() -> None:
    rows = (CORPUS / "MANIFEST.tsv").read_text().splitlines()[1:]
    with tempfile.TemporaryDirectory() as scratch:
        races = [race(CORPUS / row.split("\t")[0], Path(scratch, "out.spv")) for row in rows]
    finished = [times for times in races if times]
    ours, theirs = (1000 * sum(times) / len(finished) for times in zip(*finished, strict=True))
    print(f"{len(finished)} files: kiln {ours:.2f} ms each, vkd3d-compiler {theirs:.2f} ms")
    print(f"kiln takes {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
