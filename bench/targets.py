#!/usr/bin/env python3
"""Time each text target against SPIRV-Cross, as processes, on the two glTF modules.

Run it from the repository's root, with ../shared beside it. It needs npm, glslang and spirv-cross.
"""

import statistics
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
    "hlsl": "--hlsl --shader-model 51",
}


def ratio(root: Path, target: str) -> float:
    ours = [KILN, "compile", "in.spv", "--target", target, "-o", "ours"]
    theirs = ["spirv-cross", "in.spv", *CROSS[target].split(), "--output", "theirs"]
    rounds = [[seconds(*command, cwd=root) for command in (ours, theirs)] for _ in range(ROUNDS)]
    our_time, their_time = map(statistics.median, zip(*rounds, strict=True))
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
                ratios.append(ratio(root, target))
                print(f"{source} -> {target}: {ratios[-1]:.2f} times as fast as SPIRV-Cross")
    sys.exit(min(ratios) < 1)


if __name__ == "__main__":
    main()
