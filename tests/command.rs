//! The command's contract: flags, exit statuses, output paths and events.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, SAMPLE, Tree};

const COMPILE: &str = "compile src/main.frag -I include -D LEVEL=2 -DFOG";

#[test]
fn a_new_workspace_builds_and_is_not_made_twice() {
    let folder = Folder::new(&[]);
    folder.kiln("init").expect(0);
    assert_eq!(folder.build("")["units"], 3);
    folder.write("shaders/triangle.frag", "mine");
    folder.kiln("init").expect(1);
    assert_eq!(folder.read("shaders/triangle.frag"), "mine");
}

#[test]
fn the_manifest_lists_what_is_in_the_output_folder() {
    let folder = Folder::new(&SAMPLE);
    folder.kiln("-C src build --quiet").expect(0);
    let manifest: Value = serde_json::from_str(&folder.read("build/manifest.json")).unwrap();
    let outputs = manifest["outputs"].as_array().unwrap();
    let listed: Vec<_> = outputs.iter().map(|it| it["path"].as_str().unwrap()).collect();
    let mut files = folder.tree("build");
    files.remove("manifest.json");
    assert_eq!(listed, files.keys().collect::<Vec<_>>());
    let first = json!({
        "path": "glsl/src/main.frag.FOG+LEVEL-1.glsl", "target": "glsl", "source": "src/main.frag",
        "permutation": "FOG+LEVEL-1", "defines": { "FOG": "1", "LEVEL": "1" },
        "entry": "main", "stage": "fragment",
    });
    assert_eq!(outputs[0], first);
}

#[test]
fn check_reports_and_writes_no_output() {
    let folder = Folder::new(&SAMPLE);
    folder.kiln("check").expect(0);
    folder.edit("src/main.frag", "fog(depth)", "fog(dept)");
    let stderr = folder.kiln("check -q --message-format short").expect(1).stderr;
    let line = "src/main.frag:10:16: error[source]: `dept` is not declared";
    assert_eq!(stderr, format!("{line} (in 2 of 4 permutations of src/main.frag (with FOG))\n"));
    assert!(!folder.path("build").exists());
}

#[test]
fn compile_gives_what_build_does_and_lists_what_it_read() {
    let folder = Folder::new(&SAMPLE);
    folder.kiln(&format!("{COMPILE} --target spirv -o out/a.spv --depfile out/a.d")).expect(0);
    let rules =
        "out/a.spv: include/common.glsl src/main.frag\ninclude/common.glsl:\nsrc/main.frag:\n";
    assert_eq!(folder.read("out/a.d"), rules);
    assert!(!folder.path(".kiln").exists());
    folder.build("--depfile all.d");
    assert!(
        folder.tree("out")["a.spv"] == folder.tree("build")["spirv/src/main.frag.FOG+LEVEL-2.spv"]
    );
    let rule = "build/manifest.json: include/common.glsl src/main.frag workspace.toml src\n";
    assert!(folder.read("all.d").starts_with(rule));
}

#[test]
fn spirv_is_known_by_its_magic_number_in_either_byte_order() {
    let folder = Folder::new(&SAMPLE);
    folder.kiln(&format!("{COMPILE} --target spirv -o out/little.frag")).expect(0);
    let little = folder.tree("out").remove("little.frag").unwrap();
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    let mut child = folder
        .command("compile - -t glsl")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&big).unwrap();
    let expected = folder.kiln("compile out/little.frag -t glsl").expect(0).stdout;
    assert!(expected.contains("float fog("));
    assert_eq!(child.wait_with_output().unwrap().stdout, expected.as_bytes());
}

#[test]
fn statuses_tell_bad_usage_from_bad_input() {
    let folder = Folder::new(&[
        ("a.frag", "#version 450\nvoid main() { oops; }"),
        ("empty.spv", ""),
        ("a.spv", "old"),
    ]);
    let cases = [
        ("compile a.frag -t spirv -o a.spv", 1, "`oops` is not declared"),
        ("compile b.frag -t spirv -o a.spv", 1, "did you mean `a.frag`?"),
        ("compile empty.spv -t glsl", 1, "is empty"),
        ("compile a.spv -t glsl", 1, "magic number"),
        ("build", 1, "`kiln init`"),
        ("watch", 1, "`kiln init`"),
        ("compile a.frag -t spriv", 2, "spirv"),
        ("compile a.frag -t glsl --env vulkan9", 2, "vulkan1.0"),
        ("compile a.frag -t glsl --row-major --hlsl-version 2019", 2, "no HLSL version"),
        ("compile a.frag -t glsl -D 1x", 2, "not a name"),
        ("compile a.frag -t glsl -o a.frag", 2, "overwrite the input"),
        ("build --shard 3/2", 2, "I from 1 to N"),
        ("build --jobs 0", 2, "--jobs"),
    ];
    for (arguments, status, words) in cases {
        let stderr = folder.kiln(arguments).expect(status).stderr;
        assert!(stderr.contains(words), "{arguments}: {stderr}");
    }
    assert_eq!(folder.read("a.spv"), "old");
}

#[test]
fn a_module_with_several_entry_points_has_a_text_output_for_each() {
    let source =
        "@compute @workgroup_size(1) fn blur() {}\n@compute @workgroup_size(2) fn sharpen() {}";
    let config = "workspace.targets = ['spirv', 'glsl']\n[[shader]]\npath = 'a.wgsl'";
    let folder = Folder::new(&[("a.wgsl", source), ("workspace.toml", config)]);
    folder.build("");
    let paths =
        ["glsl/a.wgsl.blur.glsl", "glsl/a.wgsl.sharpen.glsl", "manifest.json", "spirv/a.wgsl.spv"];
    assert_eq!(folder.tree("build").keys().collect::<Vec<_>>(), paths);
    assert!(folder.kiln("compile a.wgsl -t glsl").expect(1).stderr.contains("blur, sharpen"));
    let chosen = folder.kiln("compile a.wgsl -t glsl --entry sharpen").expect(0).stdout;
    assert_eq!(chosen, folder.read("build/glsl/a.wgsl.sharpen.glsl"));
}

#[test]
fn shards_together_equal_one_build() {
    let folder = Folder::new(&SAMPLE);
    folder.write(
        "src/main.vert",
        "#version 450\nlayout(location = 0) out float depth;\nvoid main() {}",
    );
    folder.edit("workspace.toml", "[[shader]]", "[[program]]\nstages = ['src/main.*']\n[[shader]]");
    let mut apart = Tree::new();
    for shard in 1..=3 {
        folder.build(&format!("--shard {shard}/3"));
        folder.build(&format!("--shard {shard}/3 --out part{shard}"));
        let mut part = folder.tree(&format!("part{shard}"));
        part.remove("manifest.json");
        assert!(!part.is_empty() && part.keys().all(|path| !apart.contains_key(path)));
        apart.extend(part);
    }
    folder.assert_clean();
    apart.insert("manifest.json".into(), folder.read("build/manifest.json").into());
    assert!(apart == folder.tree("build"));
}

#[test]
fn profiles_rules_and_target_tables_shape_the_build() {
    let folder = Folder::new(&SAMPLE);
    folder.edit("include/common.glsl", "0.25", "DENSITY");
    let tables = "defines.DENSITY = 0.25\n[target.glsl]\nversion = 460\n[profile.thin]\nout = 'thin'\ndefines.DENSITY = 0.125\n";
    folder.edit(
        "workspace.toml",
        "[[shader]]",
        &format!("{tables}[[shader]]\nexclude = [{{ FOG = false, LEVEL = [1, 2] }}]"),
    );
    assert_eq!(folder.build("--profile thin")["units"], 2);
    let text = folder.read("thin/glsl/src/main.frag.FOG+LEVEL-1.glsl");
    assert!(text.starts_with("#version 460") && text.contains("0.125"), "{text}");
    assert!(folder.kiln("build --profile thinn").expect(1).stderr.contains("did you mean `thin`?"));
}

#[test]
fn warnings_fail_a_build_only_when_denied() {
    let folder = Folder::new(&SAMPLE);
    folder.edit("src/main.frag", "#include", "#extension GL_made_up : enable\n#include");
    // The second build is from the cache, which must not swallow the warning.
    assert_eq!(
        (&folder.build("")["warnings"], &folder.build("")["warnings"]),
        (&json!(1), &json!(1))
    );
    folder.kiln("build --deny-warnings").expect(1);
}

#[test]
fn explain_names_the_file_the_function_and_the_queries() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    folder.edit("include/common.glsl", "0.25", "0.5");
    folder.counted_build("");
    let expected = "\
spirv/src/main.frag.FOG+LEVEL-2.spv
  rebuilt because include/common.glsl changed
  function fog: verify, summarize, codegen (2)
  2 of 3 functions were reused; then link
";
    assert_eq!(
        folder.kiln("explain build/spirv/src/main.frag.FOG+LEVEL-2.spv").expect(0).stdout,
        expected
    );
    assert!(folder.kiln("explain missing-include").expect(0).stdout.contains("include path"));
    folder.kiln("explain spirv/src/main.frag.LEVEL-2.spv").expect(1);
}

#[test]
fn timings_logs_and_completions_are_there_when_asked_for() {
    let folder = Folder::new(&SAMPLE);
    let run = crate::support::Run::of(
        folder.command("build --timings=trace.json").env("KILN_LOG", "info"),
    );
    assert!(run.stderr.contains("summarize") && run.stderr.contains("INFO"), "{}", run.stderr);
    let trace: Value = serde_json::from_str(&folder.read("trace.json")).unwrap();
    assert!(
        trace["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "check fog")
    );
    assert!(folder.kiln("completions bash").expect(0).stdout.contains("--deny-warnings"));
}
