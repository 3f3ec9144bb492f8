#!/usr/bin/env python3
"""Compare kiln's reflection with spirv-cross's, and check the layout of a real program."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

KILN = str(Path(os.environ.get("KILN", "target/release/kiln")).resolve())
CORPUS = Path("../shared/corpus/glsl")
KINDS = {
    "ubos": {"uniform_buffer"},
    "ssbos": {"storage_buffer"},
    "textures": {"combined_image_sampler", "uniform_texel_buffer"},
    "separate_images": {"sampled_image", "uniform_texel_buffer"},
    "separate_samplers": {"sampler"},
    "images": {"storage_image", "storage_texel_buffer"},
    "subpass_inputs": {"input_attachment"},
    "acceleration_structures": {"acceleration_structure"},
    "push_constants": {"push_constant"},
}

# The facts on which the two are known to differ, by a part of their description.
KNOWN = {
    "arrayed-pointer.msl.msl23.comp: UBO.ptrs pointer": "spirv-cross marks no array of pointers",
    "reference.nocompat.vk.comp: UBO.blocks pointer": "spirv-cross marks no array of pointers",
    "image-64bit.vk.nocompat.comp: uimg format": "spirv-cross names no 64-bit format",
    "image-64bit.vk.nocompat.comp: iimg format": "spirv-cross names no 64-bit format",
    "bfloat16.vk.nocompat.comp: specialization constants": "kiln lists no bfloat16 constant",
}

Json = dict[str, Any]
# A description, then kiln's value and spirv-cross's.
Fact = tuple[str, object, object]


def output(*command: str | Path) -> str | None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def array_facts(name: str, ours: Json, theirs: Json) -> Iterator[Fact]:
    # spirv-cross lists the innermost level first, and gives an id for a specialized length.
    if all(theirs.get("array_size_is_literal", [])):
        yield f"{name} array", ours.get("array", []), theirs.get("array", [])[::-1]


def member_facts(owner: str, ours: list[Json], struct: Json, types: Json) -> Iterator[Fact]:
    yield f"{owner} members", len(ours), len(struct["members"])
    for mine, theirs in zip(ours, struct["members"], strict=False):
        name = f"{owner}.{mine['name']}"
        yield f"{name} name", mine["name"], theirs["name"]
        for key in ("offset", "matrix_stride", "row_major"):
            yield f"{name} {key}", mine.get(key), theirs.get(key)
        yield from array_facts(name, mine, theirs)
        if mine["type"] == "pointer":
            yield f"{name} pointer", True, theirs.get("physical_pointer")
            continue
        yield f"{name} stride", mine.get("array_strides", [None])[0], theirs.get("array_stride")
        if theirs["type"] in types:
            yield from member_facts(name, mine.get("members", []), types[theirs["type"]], types)
        else:
            yield f"{name} type", mine["type"], theirs["type"]


def facts(ours: Json, theirs: Json) -> Iterator[Fact]:
    types = theirs.get("types", {})
    listed = [(group, it) for group in KINDS for it in theirs.get(group, [])]
    resources = [it for it in ours["resources"] if it["kind"] not in ("atomic_counter", "other")]
    resources += ours["push_constants"]
    yield "resources", len(resources), len(listed)
    for group, it in listed:
        slot, name = (it.get("set"), it.get("binding")), it["name"]
        here = [r for r in resources if (r.get("set"), r.get("binding")) == slot]
        mine = next((r for r in here if name in (r["name"], r["type"])), here[0] if here else None)
        yield f"{name} slot and kind", mine is not None and mine["kind"] in KINDS[group], True
        if mine is None:
            continue
        yield from array_facts(name, mine, it)
        for key in ("format", "input_attachment_index"):
            yield f"{name} {key}", mine.get(key), it.get(key)
        if it["type"] in types:
            yield from member_facts(name, mine.get("members", []), types[it["type"]], types)
        if "block_size" in it:
            yield f"{name} size", mine["size"], it["block_size"]
        if group == "ssbos":
            for key in ("readonly", "writeonly"):
                yield f"{name} {key}", mine.get(key), it.get(key)

    (entry,), (their_entry,) = ours["entry_points"], theirs["entryPoints"]
    for side in ("inputs", "outputs"):
        yield side, len(entry[side]), len(theirs.get(side, []))
        plain = {it["name"]: it for it in theirs.get(side, []) if it["type"] not in types}
        for mine in (it for it in entry[side] if it["name"] in plain):
            for key in ("type", "location"):
                yield f"{mine['name']} {key}", mine[key], plain[mine["name"]][key]
    if "workgroup_size" in their_entry:
        sizes = zip(
            entry["workgroup_size"], entry.get("workgroup_size_ids", [None] * 3), strict=True
        )
        size = [default if spec is None else spec for default, spec in sizes]
        yield "workgroup size", size, their_entry["workgroup_size"]
    constants = [
        sorted({(it["id"], it["type"]) for it in side.get("specialization_constants", [])})
        for side in (ours, theirs)
    ]
    yield "specialization constants", constants[0], constants[1]


def compare(row: dict[str, str]) -> list[Fact] | None:
    with tempfile.TemporaryDirectory() as scratch:
        module, header = Path(scratch, "a.spv"), Path(scratch, "a.h")
        source = CORPUS / row["file"]
        if (
            output(KILN, "compile", source, "-t", "spirv", "--env", row["env"], "-o", module)
            is None
        ):
            return None
        theirs = output("spirv-cross", module, "--reflect")
        if theirs is None:
            return None
        ours = output(KILN, "compile", module, "-t", "reflect")
        found: list[Fact] = [("reflected", ours is not None, True)]
        found += facts(json.loads(ours), json.loads(theirs)) if ours else []
        if output(KILN, "compile", module, "-t", "c", "-o", header) is not None:
            found.append(("header compiles", output("cc", "-fsyntax-only", header), ""))
        return [(f"{row['file']}: {what}", mine, other) for what, mine, other in found]


def corpus_agrees() -> bool:
    with (CORPUS / "MANIFEST.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = [found for found in pool.map(compare, rows) if found is not None]
    wrong = [fact for found in files for fact in found if fact[1] != fact[2]]
    for what, ours, theirs in wrong:
        reason = next((why for known, why in KNOWN.items() if what.endswith(known)), "UNEXPECTED")
        print(f"{what}: kiln says {ours}, spirv-cross {theirs} ({reason})")
    print(
        f"{sum(map(len, files))} facts of {len(files)} of {len(rows)} shaders, {len(wrong)} differ"
    )
    return all(fact[0].endswith(tuple(KNOWN)) for fact in wrong) and len(files) > 0.9 * len(rows)


def program_has_one_layout() -> bool:
    slots: dict[str, set[int]] = defaultdict(set)
    with tempfile.TemporaryDirectory() as root:
        maker = [sys.executable, "../shared/tools/gltf_workspace.py", root, "--targets=spirv"]
        subprocess.run(maker, check=True)
        config = Path(root, "workspace.toml")
        program = '[[program]]\nstages = ["src/primitive.vert", "src/pbr.frag"]\n'
        config.write_text(config.read_text().replace('"spirv"', '"spirv", "reflect"') + program)
        subprocess.run([KILN, "build", "--quiet", "--no-cache", "-C", root], check=True)
        outputs = [
            json.loads(path.read_text()) for path in Path(root, "build/reflect/src").iterdir()
        ]
    for reflection in outputs:
        for resource in reflection["resources"]:
            slots[f"binding {resource['name']}"].add(resource["binding"])
            for member in resource.get("members", []):
                slots[f"offset {member['name']}"].add(member["offset"])
        (entry,) = reflection["entry_points"]
        for varying in entry["outputs" if entry["stage"] == "vertex" else "inputs"]:
            slots[f"location {varying['name']}"].add(varying["location"])
    moved = [name for name, values in slots.items() if len(values) > 1]
    print(
        f"glTF as a program: {len(slots)} slots in {len(outputs)} units, {len(moved)} move {moved}"
    )
    return len(outputs) == 257 and not moved


if __name__ == "__main__":
    sys.exit(not all([corpus_agrees(), program_has_one_layout()]))
