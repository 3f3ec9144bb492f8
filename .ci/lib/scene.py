"""Values for a shader's uniforms and textures, which follow from their names."""

import json
import random
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from draw import TEXTURE_SIDE, Bindings, Texture
from oracles import run

FIXED = {"u_AlphaCutoff": 0.3, "u_Ior": 1.5, "u_IridescenceIor": 1.3, "range": 9.0}
BLOCK_SIZE = 4096
Json = dict[str, Any]


@dataclass
class Uniform:
    """A scalar, a vector or a matrix, with the name that OpenGL knows it by."""

    name: str
    kind: str
    values: list[float]
    offsets: list[int]


def reflect(module: Path) -> Json:
    reflection: Json = json.loads(run("spirv-cross", module, "--reflect"))
    return reflection


def uniforms(types: Json, block: str, start: int = 0, prefix: str = "") -> list[Uniform]:
    found = []
    for member in types[block]["members"]:
        for element in range(member.get("array", [1])[0]):
            name, kind = member["name"], member["type"]
            path = prefix + name + (f"[{element}]" if "array" in member else "")
            at = start + member["offset"] + element * member.get("array_stride", 0)
            if kind in types:
                found += uniforms(types, kind, at, f"{path}.")
                continue
            uniform = Uniform(path, kind, [], [])
            rng, lanes = random.Random(path), int(kind[-1]) if kind[-1].isdigit() else 1
            for column in range(lanes if kind.startswith("mat") else 1):
                for lane in range(lanes):
                    uniform.offsets.append(at + column * member.get("matrix_stride", 0) + 4 * lane)
                    if kind.startswith("i"):
                        uniform.values.append(rng.randrange(2) if lanes == 1 else 8)
                    elif kind.startswith("mat"):
                        uniform.values.append((column == lane) + rng.uniform(0, 0.2))
                    else:
                        uniform.values.append(FIXED.get(name, rng.uniform(0.5, 0.9)))
            found.append(uniform)
    return found


def texture(reflected: Json) -> Texture:
    rng, layers = random.Random(reflected["name"]), 6 if "Cube" in reflected["type"] else 1
    texels = bytes(rng.randrange(64, 256) for _ in range(4 * layers * TEXTURE_SIDE**2))
    return Texture(texels, layers)


def resources(*modules: Json) -> Bindings:
    """For the stages of a program, which have the source's names and may share a block."""
    blocks: dict[tuple[int, int], bytearray] = {}
    bindings: Bindings = {}
    for named in modules:
        for block in named["ubos"]:
            data = blocks.setdefault((block["set"], block["binding"]), bytearray(BLOCK_SIZE))
            for uniform in uniforms(named["types"], block["type"]):
                for at, value in zip(uniform.offsets, uniform.values, strict=True):
                    struct.pack_into("i" if uniform.kind.startswith("i") else "f", data, at, value)
        for it in named.get("textures", []):
            bindings[it["set"], it["binding"]] = texture(it)
    return bindings | {place: bytes(data) for place, data in blocks.items()}


def distance(first: list[float], second: list[float]) -> float:
    gaps = [abs(a - b) for a, b in zip(first, second, strict=True)]
    return max(gaps) if all(gap >= 0 for gap in gaps) else float("nan")
