#!/usr/bin/env python3
"""Takes modules that are large in one way to every target, at two sizes.

Each may cost 0.5 s per MB plus 50 ms, and 32 MB plus 40 times its size. Ten times the size may
cost 15 times the time. A refusal passes only if it names a limit.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(".ci/lib")
from judges import KILN, TOOLS  # isort: skip

SIZES = {"functions": 100_000, "calls": 100_000, "straight": 100_000, "diamonds": 10_000}
SIZES |= {"goto": 10_000, "switch": 16_000, "nesting": 1023}


def module(shape: str, size: int, folder: Path) -> Path:
    path = folder / f"{shape}{size}.spv"
    if not path.exists():
        # A child's peak memory starts from ours, so the text must not pass through here.
        text = path.with_suffix(".spvasm")
        with text.open("w") as file:
            subprocess.run([TOOLS / "shapes.py", shape, str(size)], stdout=file, check=True)
        subprocess.run(["spirv-as", "--target-env", "vulkan1.1", text, "-o", path], check=True)
    return path


def measure(source: Path, target: str) -> tuple[float, float, str]:
    """Seconds, megabytes of memory, and the error if there is one."""
    output = source.with_suffix(".out")
    command = [str(KILN), "compile", str(source), "--target", target, "-o", str(output)]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "--message-format", "short"], stderr=subprocess.PIPE)
    assert child.stderr
    error = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    failure = f"status {status}: {error.strip()[-200:]}" if status else ""
    return time.perf_counter() - start, usage.ru_maxrss / 1024, failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SIZES)
    parser.add_argument("--targets", default="spirv,glsl,hlsl,msl,wgsl")
    parser.add_argument("--modules", type=Path, help="a folder to keep the modules in")
    args, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        for shape in args.shapes:
            folder = args.modules or Path(scratch)
            small, large = (module(shape, SIZES[shape] // part, folder) for part in (10, 1))
            size = large.stat().st_size / 1e6
            for target in args.targets.split(","):
                (before, _, _), (seconds, memory, error) = (
                    measure(it, target) for it in (small, large)
                )
                if error:
                    print(f"{shape} -> {target}: {error}")
                    failed |= "limit" not in error
                    continue
                shares = [seconds / (0.5 * size + 0.05), memory / (32 + 40 * size)]
                failed |= max(shares) > 1 or seconds > 15 * before
                grown = large.with_suffix(".out").stat().st_size / 1e6 / size
                print(
                    f"{shape} ({size:.1f} MB) -> {target}: {seconds:.2f} s ({shares[0]:.0%} of the"
                    f" bound), {memory:.0f} MB ({shares[1]:.0%}), {seconds / before:.1f} times a"
                    f" tenth, output {grown:.1f} times the input"
                )
    sys.exit(failed)


if __name__ == "__main__":
    main()
