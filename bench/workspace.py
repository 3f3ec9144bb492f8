#!/usr/bin/env python3
"""Measure what a person or a CI job waits for, with the release build of kiln.

Run it from the repository's root, with ../shared beside it. Name measures to run only those.
It needs ninja, glslang, spirv-cross and naga, and reads memory from Linux's /proc.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

KILN = str(Path(os.environ.get("KILN", "target/release/kiln")).resolve())
SHARED = Path("../shared").resolve()
LEAF = "float GGX=GGXV+GGXL"
IN_LOOP = "vec3 l=normalize(pointToLight)"
CROSS = {"glsl": "-V", "hlsl": "--hlsl --shader-model 51", "msl": "--msl"}


def seconds(*command: str | Path, cwd: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def config(root: Path) -> dict[str, Any]:
    return tomllib.loads((root / "workspace.toml").read_text())


def cold_build(root: Path, rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        shutil.rmtree(root / "build", ignore_errors=True)
        times.append(seconds(KILN, "build", "--quiet", "--no-cache", cwd=root))
    return statistics.median(times)


class Watcher:
    def __init__(self, root: Path, *flags: str) -> None:
        command = [KILN, "watch", "--no-cache", "--message-format", "json", *flags]
        self.process = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True)
        self.wait_for("finished")

    def wait_for(self, kind: str) -> dict[str, Any]:
        assert self.process.stdout
        line = next(line for line in self.process.stdout if line.startswith(f'{{"event":"{kind}"'))
        event: dict[str, Any] = json.loads(line)
        assert event["ok"], event
        return event

    def save(self, path: Path, text: str, until: str = "finished") -> float:
        """The time from a save by renaming to an event that says something was written."""
        draft = path.with_suffix(".tmp")
        draft.write_text(text)
        start = time.perf_counter()
        draft.replace(path)
        assert self.wait_for(until)["written"]
        elapsed = time.perf_counter() - start
        if until != "finished":
            self.wait_for("finished")
        return elapsed

    def megabytes(self, field: str) -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().split("\n")
        return sum(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


@contextmanager
def watching(root: Path, *flags: str) -> Iterator[Watcher]:
    watcher = Watcher(root, *flags)
    try:
        yield watcher
    finally:
        watcher.process.terminate()
        watcher.process.wait()


def leaf_edits(root: Path) -> Iterator[tuple[Path, str]]:
    path = root / "src/brdf.glsl"
    text = path.read_text()
    return ((path, text.replace(LEAF, f"{LEAF}+{n}e-5", 1)) for n in range(1, 1 << 20))


def focus(root: Path) -> bool:
    one = ",".join(config(root)["shader"][1]["permutations"])
    edits = leaf_edits(root)
    with watching(root, "--focus", one) as watcher:
        median = statistics.median(watcher.save(*next(edits), "focused") for _ in range(21))
    print(f"a leaf edit, from the save to the focused permutation on disk: {median * 1e3:.1f} ms")
    return median < 0.05


def unchanged(root: Path) -> bool:
    def stamps() -> list[int]:
        return [path.stat().st_mtime_ns for path in sorted(root.rglob("*"))]

    seconds(KILN, "build", "--quiet", cwd=root)
    before = stamps()
    median = statistics.median(seconds(KILN, "build", "--quiet", cwd=root) for _ in range(21))
    touched = sum(old != new for old, new in zip(before, stamps(), strict=True))
    print(f"kiln build with nothing changed: {median * 1e3:.1f} ms, {touched} files touched")
    return median < 0.05 and not touched


def one_module(root: Path) -> bool:
    """Real modules of two sizes, and a toy. A tool that refuses a module is left out."""
    (root / "toy.frag").write_text(unrelated_shader(0).split("vec4 step1")[0] + "void main() {}")
    defines = [f"-D{k}={v}" for k, v in config(root)["workspace"]["defines"].items()]
    commands = {
        "kiln": [KILN, "compile", "in.spv", "--target", "glsl", "-o", "kiln.glsl"],
        "spirv-cross": ["spirv-cross", "in.spv", "-V", "--output", "cross.glsl"],
        "naga": ["naga", "in.spv", "naga.wgsl"],
    }

    def accepts(command: list[str]) -> bool:
        return not subprocess.run(command, cwd=root, capture_output=True, check=False).returncode

    wins = []
    for source in ("src/pbr.frag", "src/primitive.vert", "toy.frag"):
        seconds("glslang", "-V", "-R", "--amb", "--aml", *defines, source, "-o", "in.spv", cwd=root)
        times: dict[str, list[float]] = {
            k: [] for k, command in commands.items() if accepts(command)
        }
        for _ in range(101):
            for name, values in times.items():
                values.append(seconds(*commands[name], cwd=root))
        medians = {name: statistics.median(values) * 1e3 for name, values in times.items()}
        figures = ", ".join(f"{name} {value:.2f} ms" for name, value in medians.items())
        print(f"{source} as {(root / 'in.spv').stat().st_size} bytes of SPIR-V to text: {figures}")
        wins.append(medians["kiln"] == min(medians.values()))
    return all(wins)


def light_loop(root: Path) -> bool:
    path = root / "src/pbr.frag"
    text, leaves = path.read_text(), leaf_edits(root)
    with watching(root) as watcher:
        leaf = statistics.median(watcher.save(*next(leaves)) for _ in range(7))
        texts = (text.replace(IN_LOOP, f"{IN_LOOP}*0.9{n}", 1) for n in range(1, 8))
        loop = statistics.median(watcher.save(path, edited) for edited in texts)
    print(f"a leaf edit {leaf:.3f} s, one in the light loop {loop:.3f} s ({loop / leaf:.1f} times)")
    return loop <= 1.5 * leaf


def only_writing(root: Path) -> bool:
    """What no compiler can beat: one thread that writes the same files from memory."""
    build = cold_build(root)
    outputs = [path for path in (root / "build").rglob("*") if path.is_file()]
    files = {path: path.read_bytes() for path in outputs}
    times = []
    for _ in range(5):
        for path in outputs:
            path.unlink()
        start = time.perf_counter()
        for path, contents in files.items():
            path.write_bytes(contents)
        times.append(time.perf_counter() - start)
    size, writing = sum(map(len, files.values())) / 1e6, statistics.median(times)
    print(
        f"writing {len(files)} files of {size:.0f} MB {writing:.3f} s, a cold build {build:.3f} s"
    )
    return True


def cost(root: Path) -> tuple[float, float]:
    """The time of a cold build, and its peak memory in MB."""
    process = subprocess.Popen([KILN, "build", "--quiet", "--no-cache"], cwd=root)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    return cold_build(root), peak


def long_function(gltf: Path, statements: int) -> Path:
    root = unrelated_workspace(gltf / f"long{statements}", 1)
    lines = [f"if (c.x > {n}.5) c += texture(map, c.xy * {n}.25);" for n in range(statements)]
    body = "\n".join(["void main() {", "c = step7(uv);", *lines, "}", ""])
    (root / "src/0.frag").write_text(unrelated_shader(0).split("void main")[0] + body)
    return root


def ten_times(root: Path) -> bool:
    plain = cost(root)
    with (root / "workspace.toml").open("a") as file:
        file.write(f"LIGHT_COUNT = {list(range(1, 11))}\n")
    costs = {
        "permutations": [plain, cost(root)],
        "files": [cost(unrelated_workspace(root, count)) for count in (100, 1000)],
        "statements": [cost(long_function(root, count)) for count in (2000, 20000)],
    }
    ratios = []
    for what, (small, large) in costs.items():
        ratios += [large[0] / small[0], large[1] / small[1]]
        print(f"ten times the {what}: {ratios[-2]:.1f} times the time, {ratios[-1]:.1f} the memory")
    return max(ratios) <= 11


def unrelated_shader(seed: int) -> str:
    """Eight functions that no other shader has."""
    rng = random.Random(seed)
    lines = ["#version 450", "layout(location = 0) in vec2 uv;", "layout(location = 0) out vec4 c;"]
    lines += ["layout(binding = 0) uniform sampler2D map;", "vec4 step0(vec2 p) { return p.xyxy; }"]
    for n in range(1, 8):
        a, b, c = (f"{rng.uniform(0.1, 9):.6f}" for _ in range(3))
        lines += [
            f"vec4 step{n}(vec2 p) {{",
            f"    vec4 sum = step{n - 1}(p * {a});",
            f"    for (int i = 0; i < {n + 2}; i++) {{",
            f"        vec4 texel = texture(map, p + sin(sum.xy * {b}) * float(i));",
            f"        sum += texel.a > 0.5 ? pow(texel, vec4({c})) : mix(sum, texel, 0.25);",
            "    }",
            "    return sum;",
            "}",
        ]
    lines[4] = lines[4].replace("p.xyxy", f"p.xyxy + {seed}.0")
    return "\n".join([*lines, f"void main() {{ c = step7(uv) * {seed}.5; }}", ""])


def unrelated_workspace(gltf: Path, count: int) -> Path:
    root = gltf / f"unrelated{count}"
    (root / "src").mkdir(parents=True)
    targets = f"targets = {['spirv', *CROSS]}"
    (root / "workspace.toml").write_text(f"[workspace]\n{targets}\n[[shader]]\npath = 'src/*'\n")
    for n in range(count):
        (root / f"src/{n}.frag").write_text(unrelated_shader(n))
    return root


def many_shaders(gltf: Path) -> bool:
    medians = []
    for count in (10, 1000):
        root = unrelated_workspace(gltf, count)
        texts = (unrelated_shader(3).replace("0.25", f"0.{n}1", 1) for n in range(41))
        with watching(root) as watcher:
            medians.append(statistics.median(watcher.save(root / "src/3.frag", t) for t in texts))
    few, many = (median * 1e3 for median in medians)
    print(f"an edit in 10 shaders {few:.1f} ms, in 1,000 {many:.1f} ms ({many / few:.2f} times)")
    return many <= 2 * few


def nothing_shared(gltf: Path) -> bool:
    count = 100
    root = unrelated_workspace(gltf, count)
    lines = ["rule spv", "  command = glslang --quiet -V -o $out $in"]
    for target, flags in CROSS.items():
        lines += [f"rule {target}", f"  command = spirv-cross $in {flags} --output $out"]
    for n in range(count):
        lines += [f"build out/{n}.spv: spv src/{n}.frag"]
        lines += [f"build out/{n}.{target}: {target} out/{n}.spv" for target in CROSS]
    (root / "build.ninja").write_text("\n".join([*lines, ""]))
    ninja, kiln = seconds("ninja", cwd=root), cold_build(root)
    print(f"nothing shared: ninja {ninja:.1f} s, kiln {kiln:.2f} s ({ninja / kiln:.0f}x)")
    return kiln < ninja


def memory(root: Path) -> bool:
    edits = leaf_edits(root)
    sizes = []
    with watching(root) as watcher:
        for count in (100, 900):
            for _ in range(count):
                watcher.save(*next(edits))
            sizes.append(watcher.megabytes("VmRSS"))
        peak = watcher.megabytes("VmHWM")
    early, late = sizes
    print(f"memory: peak {peak:.0f} MB; {early:.0f} MB after 100 edits, {late:.0f} MB after 1,000")
    return peak < 120 and late <= 1.2 * early


MEASURES: list[Callable[[Path], bool]] = [
    only_writing, focus, light_loop, unchanged, one_module, ten_times, many_shaders, nothing_shared,
    memory,
]  # fmt: skip


def main() -> None:
    by_name = {measure.__name__: measure for measure in MEASURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=", ".join(by_name))
    parser.add_argument("--gltf", type=Path, help="a folder that gltf_workspace.py wrote")
    args = parser.parse_args()

    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        gltf = args.gltf or Path(scratch, "gltf")
        if not args.gltf:
            subprocess.run([sys.executable, SHARED / "tools/gltf_workspace.py", gltf], check=True)
        for name in args.measures or by_name:
            root = shutil.copytree(gltf, Path(scratch, name))
            if not by_name[name](root):
                missed.append(name)
            shutil.rmtree(root)
    sys.exit(f"missed the goal: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
