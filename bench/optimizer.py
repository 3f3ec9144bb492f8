#!/usr/bin/env python3
"""The size and the time of `-O` on the glTF shader, beside those of spirv-opt.

Each starts from glslang's SPIR-V, and is timed as a whole process.
"""

import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

sys.path.append(".ci/lib")
from judges import KILN  # isort: skip
import gltf_workspace

# A bit for each axis of the workspace.
PERMUTATIONS = range(0, 256, 51)
WITHOUT_INLINING = """--eliminate-dead-functions --private-to-local --scalar-replacement
    --convert-local-access-chains --ssa-rewrite --ccp --simplify-instructions
    --redundancy-elimination --eliminate-dead-branches --merge-blocks
    --eliminate-dead-code-aggressive""".split()
OPTIMIZERS = {
    "kiln -O": [str(KILN), "compile", "--target", "spirv", "-O"],
    "spirv-opt without inlining": ["spirv-opt", *WITHOUT_INLINING],
    "spirv-opt -O": ["spirv-opt", "-O"],
}


def main() -> None:
    sizes, seconds = dict.fromkeys(OPTIMIZERS, 0), dict.fromkeys(OPTIMIZERS, 0.0)
    before = 0
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        gltf_workspace.create(root, ["spirv"])
        fixed = tomllib.loads((root / "workspace.toml").read_text())["workspace"]["defines"]
        for bits in PERMUTATIONS:
            axes = [axis for at, axis in enumerate(gltf_workspace.AXES) if bits >> at & 1]
            defines = [f"-D{k}={v}" for k, v in (fixed | dict.fromkeys(axes, "1")).items()]
            glslang = ["glslang", "--quiet", "-V", "-R", "--amb", "--aml", *defines]
            subprocess.run([*glslang, "src/pbr.frag", "-o", "in.spv"], cwd=root, check=True)
            before += (root / "in.spv").stat().st_size
            for optimizer, command in OPTIMIZERS.items():
                start = time.perf_counter()
                subprocess.run([*command, "in.spv", "-o", "out.spv"], cwd=root, check=True)
                seconds[optimizer] += time.perf_counter() - start
                sizes[optimizer] += (root / "out.spv").stat().st_size
    for optimizer, size in sizes.items():
        each = 1000 * seconds[optimizer] / len(PERMUTATIONS)
        print(
            f"{optimizer}: {1 - size / before:.1%} smaller than glslang's, {each:.0f} ms a module"
        )
    sys.exit(sizes["kiln -O"] > 0.7 * before)


if __name__ == "__main__":
    main()
