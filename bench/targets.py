#!/usr/bin/env python3
"""Time each text target against SPIRV-Cross, as processes, on the two glTF modules.

Run it from the repository's root, with ../shared beside it. It needs npm, glslang and spirv-cross.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workspace import KILN, SHARED, config, seconds

sys.path.append(str(SHARED / "tools"))
import gltf_workspace

ROUNDS = 31
CROSS = {
    "glsl": "-V",
    "gl": "--version 330 --no-es",
    "essl": "--version 300 --es",
    "hlsl": "--hlsl --shader-model 51 --hlsl-enable-compat",
    "msl": "--msl",
}


def ratio(root: Path, target: str) -> float | None:
    """None if SPIRV-Cross refuses the module."""
    ours = [KILN, "compile", "in.spv", "--target", target, "-o", "ours"]
    theirs = ["spirv-cross", "in.spv", *CROSS[target].split(), "--output", "theirs"]
    if subprocess.run(theirs, cwd=root, capture_output=True, check=False).returncode:
        return None
    rounds = [[seconds(*command, cwd=root) for command in (ours, theirs)] for _ in range(ROUNDS)]
    our_time, their_time = (statistics.median(it[side] for it in rounds) for side in (0, 1))
    return their_time / our_time


def main() -> None:
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        gltf_workspace.create(root, ["spirv"])
        defines = [f"-D{k}={v}" for k, v in config(root)["workspace"]["defines"].items()]
        for source in ("src/pbr.frag", "src/primitive.vert"):
            glslang = ["glslang", "-V", "-R", "--amb", "--aml", *defines]
            seconds(*glslang, source, "-o", "in.spv", cwd=root)
            for target in CROSS:
                times = ratio(root, target)
                if times is None:
                    print(f"{source} -> {target}: SPIRV-Cross refuses it")
                    continue
                ratios.append(times)
                print(f"{source} -> {target}: {times:.2f} times as fast as SPIRV-Cross")
    sys.exit(min(ratios) < 1)


if __name__ == "__main__":
    main()
