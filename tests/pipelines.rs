//! The stages of each program in `tests/pipelines/` fit each other in the text targets.
//!
//! `.ci/check pipelines` also has Mesa, DXC and naga link them.

use crate::support::{Project, repository, walk};

fn project(name: &str, target: &str) -> Project {
    let mut files = walk(&repository().join("tests/pipelines"));
    files.retain(|path, _| path.starts_with(&format!("{name}.")));
    let more =
        String::from_utf8(files.remove(&format!("{name}.toml")).unwrap_or_default()).unwrap();
    let (target, version) = target.split_at(target.find(' ').unwrap_or(target.len()));
    let pin = if version.is_empty() {
        String::new()
    } else {
        format!("target.{target}.version = '{}'", version.trim())
    };
    let config = format!(
        "[workspace]\ntargets = ['{target}']\n{pin}\n[[program]]\nstages = ['{name}.*']\n{more}"
    );
    let mut all = vec![("workspace.toml", &*config)];
    all.extend(files.iter().map(|(path, bytes)| (&**path, str::from_utf8(bytes).unwrap())));
    Project::new(&all)
}

/// The text of every stage and permutation.
fn outputs(name: &str, target: &str) -> Vec<String> {
    let project = project(name, target);
    project.build_ok();
    let outputs = project.workspace.outputs();
    assert!(outputs.len() >= 2);
    outputs.iter().map(|output| String::from_utf8(output.bytes().to_vec()).unwrap()).collect()
}

fn assert_all_have(name: &str, target: &str, text: &str) {
    for output in outputs(name, target) {
        assert!(output.contains(text), "{name} as {target} lacks `{text}`:\n{output}");
    }
}

/// The distinct lines that hold `text`, in any output.
fn lines(name: &str, target: &str, text: &str) -> Vec<String> {
    let all = outputs(name, target).concat();
    let found = all.lines().filter(|line| line.contains(text));
    let mut found: Vec<_> =
        found.map(|it| it.trim().trim_end_matches([',', ')', '{', ' ']).to_owned()).collect();
    found.sort();
    found.dedup();
    found
}

#[test]
fn opengl_gets_equal_names_interpolation_and_blocks() {
    for target in ["gl 330", "essl 300"] {
        assert_all_have("other_names", target, " vec2 out_uv;");
        assert_eq!(
            lines("flat_in_fragment", target, " cell;"),
            ["flat in vec2 cell;", "flat out vec2 cell;"]
        );
        assert_all_have("shorter_block", target, "    vec4 light;\n    mat4 view;\n} scene;");
        assert_all_have("push_constants", target, "    vec4 shift;\n    vec4 tint;\n};");
        assert_eq!(lines("same_block_name", target, "uniform Params").len(), 2);
    }
}

#[test]
fn all_stages_get_the_version_that_one_needs() {
    assert_all_have("one_stage_newer", "essl", "#version 310 es");
    let error = project("one_stage_newer", "essl 300").error();
    assert_eq!(error.message, "GLSL ES 300 cannot express gathers");
}

#[test]
fn hlsl_signatures_keep_room_for_what_a_stage_skips() {
    let semantics = |output: &str, name: &str| -> Vec<String> {
        let fields = output.split(name).nth(1).unwrap().split('}').next().unwrap();
        let field = |line: &str| {
            Some(format!("{:?} {}", line.split_whitespace().next(), line.split_once(" : ")?.1))
        };
        fields.lines().filter_map(field).collect()
    };
    let [fragment, vertex] = &outputs("skipped_varying", "hlsl")[..] else { panic!() };
    let (fragment, vertex) =
        if vertex.contains("SV_Target") { (vertex, fragment) } else { (fragment, vertex) };
    assert_eq!(semantics(vertex, "struct Output").len(), 4);
    assert_eq!(semantics(vertex, "struct Output"), semantics(fragment, "struct Input"));
}

#[test]
fn a_resource_has_one_slot_in_every_stage_and_permutation() {
    assert_all_have("push_constants", "hlsl", "register(b1)");
    assert_eq!(
        lines("texture_array", "hlsl", "mask :"),
        ["Texture2D<float4> mask : register(t4);"]
    );
    assert_eq!(lines("optional_texture", "msl", "albedo [[").len(), 1);
    assert_eq!(lines("optional_texture", "msl", "material [[").len(), 1);
    assert_eq!(lines("argument_buffer", "msl", "albedo [[id").len(), 1);
    assert_eq!(lines("argument_buffer", "msl", "material [[id").len(), 1);
    assert_eq!(lines("registers", "wgsl", "@binding(").len(), 3);
}

#[test]
fn wgsl_gets_the_interpolation_of_the_fragment_stage() {
    assert_all_have("flat_in_fragment", "wgsl", "@location(1) @interpolate(flat)");
}

#[test]
fn a_pin_cannot_name_two_blocks() {
    let mut project = project("same_block_name", "gl");
    project.edit("workspace.toml", "[[program]]", "[[program]]\nbindings.Params = 3");
    assert!(project.error().message.contains("`Params`"));
}
