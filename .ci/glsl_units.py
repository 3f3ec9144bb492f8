#!/usr/bin/env python3
"""Lists GLSL units for the `glsl_oracle` example: the corpus's, or a workspace's permutations."""

import csv
import itertools
import sys
import tomllib
from pathlib import Path


def corpus(root: Path) -> None:
    with (root / "MANIFEST.tsv").open() as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            print(root / row["file"], row["stage"], row["env"], sep="\t")


def workspace(root: Path) -> None:
    manifest = tomllib.loads((root / "workspace.toml").read_text())
    fixed = [f"{name}={value}" for name, value in manifest["workspace"]["defines"].items()]
    for shader in manifest["shader"]:
        path = root / shader["path"]
        axes = shader.get("permutations", {})
        for values in itertools.product(*axes.values()):
            chosen = [f"{name}=1" for name, on in zip(axes, values, strict=True) if on]
            print(path, path.suffix[1:], "vulkan1.0", "relaxed", *fixed, *chosen, sep="\t")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    (workspace if (folder / "workspace.toml").exists() else corpus)(folder)
