//! Random edits on disk, after each of which three builds must agree: that of a workspace that
//! stays open, that of a new process with a warm disk cache, and a clean one.
//!
//! `EDITS=10000 cargo test --release random_edits` runs more, and `SEED=7` runs others.

use std::fs;

use shadekiln::{Builder, Style};

use crate::support::{COMMON, Folder, KILN, MAIN, Tree, walk};

const CONFIG: &str = r#"
[workspace]
targets = ["spirv", "glsl"]
include = ["include", "sdk"]
#setting

[[shader]]
path = "src/*.frag"
#exclude
permutations = { FOG = [false, true], LEVEL = [1, 2] }

[[shader]]
path = ["other/*.hlsl", "other/*.wgsl", "other/*.comp"]

[compilers.comp]
command = ['KILN', "compile", "{input}", "-t", "spirv", "-o", "{output}", "-I{include}",
           "--message-format", "short", #depfile
]

#program
#target
"#;

const VERTEX: &str =
    "#version 450\nlayout(location = 0) out float depth;\nvoid main() { depth = 1.0; }";
const HLSL: &str = "#include \"scale.h\"
Texture2D map : register(t0);
cbuffer Frame : register(b1) { float4 tint; };
float4 dim(float4 color) { return color * SCALE; }
float4 main(float2 uv : UV) : SV_Target { return dim(map.Load(int3(uv, 0))) * tint; }";
const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
fn twice(x: f32) -> f32 { return x * 2.0; }
@compute @workgroup_size(1) fn first() { data[0] = twice(data[1]); }";
const OUTSIDE: &str = "#version 450\n#include \"scale.h\"
layout(binding = 0) buffer B { float x; };\nvoid main() { x *= SCALE; }";

/// Each has a way back, so a walk changes things in any order. Those from `BREAKING` on are errors.
const EDITS: &[(&str, &str, &str)] = &[
    ("include/common.glsl", "0.25", "0.75"),
    ("include/common.glsl", "float fog", "// A note.\nfloat  fog"),
    ("include/common.glsl", "return surface", "if (surface.gloss < 0.1) discard; return  surface"),
    ("include/common.glsl", "struct S", "layout(binding = 0) uniform sampler2D lut; struct  S"),
    ("src/main.frag", "lit, 1.0", "lit, depth"),
    ("src/main.frag", "#ifdef FOG", "#if LEVEL > 1"),
    ("src/main.frag", "#include", "#extension GL_made_up : enable\n# include"),
    ("src/main.vert", "out float depth", "out vec2 extra; layout(location = 7) out float  depth"),
    ("other/a.frag.hlsl", "* tint", "+ tint.wzyx"),
    ("other/a.frag.hlsl", "register(b1)", "register(b2, space1)"),
    ("other/a.frag.hlsl", "float4 dim", "\n\nfloat4  dim"),
    ("other/b.wgsl", "2.0", "3.0"),
    ("other/b.wgsl", "fn twice", "@compute @workgroup_size(2) fn second() {}\nfn  twice"),
    ("other/c.comp", "*=", "+="),
    ("sdk1/scale.h", "1.5", "1.25"),
    ("workspace.toml", "[1, 2]", "[2, 3]"),
    ("workspace.toml", "\"spirv\", ", "\"reflect\", \"msl\", "),
    ("workspace.toml", "[workspace]", "# A note.\n[ workspace ]"),
    ("workspace.toml", "#setting", "optimize = true"),
    ("workspace.toml", "#program", "[[program]]\nstages = ['src/*.vert', 'src/*.frag']"),
    ("workspace.toml", "#exclude", "exclude = [{ FOG = true, LEVEL = 2 }]"),
    ("workspace.toml", "#target", "[target.spirv]\nshifts.textures = 4"),
    ("workspace.toml", "#depfile", "'--depfile', '{depfile}'"),
    ("include/common.glsl", "exp(", "exq("),
    ("src/main.frag", "in float depth", "in float  depth; layout(location = 3) in vec3 more"),
    ("src/main.frag", "0.5))", "float(double(depth) * 3.0)))"),
    ("other/a.frag.hlsl", "return color", "return colour"),
    ("other/b.wgsl", "return x", "return y"),
    ("other/c.comp", "{ x", "{ y"),
    ("workspace.toml", "targets", "tragets"),
];
const BREAKING: usize = EDITS.len() - 7;

fn workspace() -> Folder {
    let folder = Folder::new(&[
        ("workspace.toml", &CONFIG.replace("KILN", KILN)),
        ("include/common.glsl", COMMON),
        ("src/main.frag", MAIN),
        ("src/main.vert", VERTEX),
        ("other/a.frag.hlsl", HLSL),
        ("other/b.wgsl", WGSL),
        ("other/c.comp", OUTSIDE),
        ("sdk1/scale.h", "#define SCALE 1.5\n"),
        ("sdk2/scale.h", "#define SCALE 2.5\n"),
    ]);
    folder.link("sdk", "sdk1");
    folder
}

/// Makes one edit, and returns the path that it changed.
fn edit(folder: &Folder, random: &mut fastrand::Rng) -> &'static str {
    let is_made = |(path, _, new): &&(&str, &str, &str)| folder.read(path).contains(new);
    // Errors are mended sooner than they are made, so that about half the builds succeed.
    let made = EDITS[BREAKING..].iter().find(is_made).filter(|_| random.u8(..3) == 0);
    if let Some(edit @ (path, old, new)) = made.or(EDITS.get(random.usize(..EDITS.len() + 8))) {
        if is_made(&edit) {
            folder.edit(path, new, old)
        } else {
            folder.edit(path, old, new)
        }
        return path;
    }
    let paths = ["sdk", "src/common.glsl", "src/copy.frag", "src/link.frag", "other/scale.h"];
    let path = random.choice(paths).unwrap();
    match path {
        "sdk" => {
            folder.link(path, random.choice(["sdk1", "sdk2", "sdk1", "sdk2", "gone"]).unwrap())
        }
        _ if folder.path(path).symlink_metadata().is_ok() => folder.remove(path),
        "src/common.glsl" => folder.write(path, COMMON.replace("0.25", "4.0")),
        "src/copy.frag" => folder.write(path, MAIN),
        "src/link.frag" => folder.link(path, "main.frag"),
        _ => folder.link(path, "../sdk2/scale.h"),
    }
    path
}

/// After an error, a folder also holds the last good outputs, which a clean build never had.
#[track_caller]
fn assert_same(mut ours: Tree, clean: &Tree, ok: bool, context: &str) {
    let is_compared = |path: &String| ok || clean.contains_key(path) && path != "manifest.json";
    ours.retain(|path, _| is_compared(path));
    let clean = clean.iter().filter(|(path, _)| is_compared(path));
    assert!(ours.iter().eq(clean), "the outputs differ from a clean build's {context}");
}

/// Returns how many of the builds succeeded.
fn walk_from(seed: u64, count: usize) -> usize {
    let (folder, mut random) = (workspace(), fastrand::Rng::with_seed(seed));
    let builder = || Builder::on_disk(folder.path("")).allow_compilers(true);
    let open = builder().out_dir("open").cache(true).open().unwrap();
    let mut good = 0;
    for round in 0..count {
        let path = edit(&folder, &mut random);
        let context = format!("after edit {round} of seed {seed}, to {path}");
        open.file_changed(path);
        open.set_focus(random.choice([None, None, Some("FOG"), Some("main.vert")]).unwrap());
        if random.u8(..4) == 0 {
            open.variant("src/main.frag", &[("LEVEL", "2")]).unwrap();
        }

        _ = fs::remove_dir_all(folder.path("clean"));
        let clean = builder().out_dir("clean").threads(1).open().unwrap().build().unwrap();
        assert!(!clean.diagnostics.iter().any(|it| it.is_bug()), "{context}: {clean:?}");
        let tree = walk(&folder.path("clean"));
        good += usize::from(clean.ok);

        let build = open.build().unwrap();
        assert_eq!(build.diagnostics, clean.diagnostics, "{context}");
        assert_same(folder.tree("open"), &tree, clean.ok, &context);

        let run = folder.kiln("build -q --message-format short").expect(i32::from(!clean.ok));
        let lines = clean.diagnostics.iter().map(|it| it.render(Style::Short));
        assert_eq!(run.stderr, lines.collect::<String>(), "{context}");
        assert_same(folder.tree("build"), &tree, clean.ok, &context);
    }
    good
}

#[test]
fn every_kind_of_build_gives_what_a_clean_one_does() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (edits, first_seed) = (number("EDITS", 40), number("SEED", 0));
    let mut good = 0;
    for (seed, start) in (0..edits).step_by(200).enumerate() {
        good += walk_from((first_seed + seed) as u64, (edits - start).min(200));
    }
    println!("{good} of {edits} builds succeeded");
    assert!(good > 0 && good < edits);
}
