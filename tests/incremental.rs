//! What runs after each kind of edit. Every build here is also compared with a clean one.

use shadekiln::Build;

use crate::support::{COMMON, MAIN, Project, SAMPLE};

const NOTHING: [&str; 0] = [];

#[track_caller]
fn assert_compiled(build: &Build, functions: &[&str]) {
    assert_eq!(build.ran("verify"), functions);
}

#[test]
fn permutations_share_their_functions() {
    let build = Project::new(&SAMPLE).build_ok();
    assert_compiled(&build, &["fog", "main", "main", "main", "main", "shade"]);
    assert_eq!(build.ran("codegen").len(), 12);
    assert_eq!(build.changed.len(), 8);
}

#[test]
fn an_edited_body_is_compiled_once_and_its_callers_not_at_all() {
    let mut project = Project::sample();
    project.edit("include/common.glsl", "0.25", "0.5");
    let build = project.build_ok();
    assert_compiled(&build, &["fog"]);
    assert_eq!(build.ran("check").len(), 1);
    assert_eq!(build.ran("codegen"), ["fog", "fog"]);
    assert_eq!(build.changed.len(), 4);
    assert!(build.changed.iter().all(|it| it.path().contains("FOG") && !it.interface_changed()));
}

#[test]
fn a_callee_that_reads_a_new_texture_leaves_its_callers_code_alone() {
    let mut project = Project::sample();
    project.edit(
        "include/common.glsl",
        "float fog",
        "layout(binding = 0) uniform sampler2D a, b;\nfloat fog",
    );
    project.edit("include/common.glsl", "0.25", "texture(a, vec2(0)).x");
    project.build_ok();
    project.edit("include/common.glsl", "texture(a", "texture(b");
    assert_eq!(project.build_ok().ran("codegen"), ["fog", "fog"]);
}

#[test]
fn a_comment_runs_nothing() {
    let mut project = Project::sample();
    project.edit("include/common.glsl", "float fog", "// Thick.\n\nfloat fog");
    project.edit("src/main.frag", "void main", "/* Here. */\nvoid main");
    let build = project.build_ok();
    assert!(build.timings.iter().all(|timing| timing.count == 0), "{:?}", build.timings);
    assert!(build.changed.is_empty());
}

#[test]
fn a_moved_function_is_not_compiled_again() {
    let mut project = Project::sample();
    let fog = "float fog(float depth) {\n    return exp(-0.25 * depth);\n}\n";
    project.edit("include/common.glsl", fog, "");
    project.edit("src/main.frag", "void main", &format!("{fog}void main"));
    let build = project.build_ok();
    // The first run only learns which axes the shader asks for.
    assert_eq!(build.ran("preprocess").len(), 1 + 4);
    assert_compiled(&build, &NOTHING);
    assert_eq!(build.ran("codegen"), NOTHING);
    assert!(build.changed.is_empty());
}

const AXES: &str = "[workspace]\ntargets = ['glsl']\n[[shader]]\npath = 'a.frag'\n\
    permutations = { A = [false, true], B = [1, 2], C = [1, 2], UNUSED = [1, 2, 3] }";

fn fragment(body: &str) -> String {
    format!("#version 450\nlayout(location = 0) out float o;\nvoid main() {{\n{body}\n}}\n")
}

#[test]
fn permutations_share_the_preprocessor_over_the_axes_that_they_never_ask_for() {
    let shader = fragment("#ifdef A\no = B;\n#else\no = 0.5;\n#endif");
    let build = Project::new(&[("workspace.toml", AXES), ("a.frag", &shader)]).build_ok();
    assert_eq!(build.changed.len(), 24);
    // With nothing, without A, with A, and then with each B.
    assert_eq!(build.ran("preprocess").len(), 5);
}

#[test]
fn a_shader_that_demands_its_axes_one_by_one_is_not_preprocessed_for_each() {
    let axes: String = (0..20).map(|n| format!("A{n} = [1]\n")).collect();
    let config = format!("[[shader]]\npath = 'a.frag'\n[shader.permutations]\n{axes}");
    let tests: String = (0..20).map(|n| format!("#ifndef A{n}\n#error\n#endif\n")).collect();
    let build =
        Project::new(&[("workspace.toml", &config), ("a.frag", &fragment(&tests))]).build_ok();
    assert_eq!(build.ran("preprocess").len(), 5);
}

#[test]
fn an_axis_is_seen_however_it_is_named() {
    for body in [
        "#define JOIN(a, b) a ## b\no = JOIN(UN, USED);",
        "#define PLAIN UNUSED\no = PLAIN;",
        "#define SAME(a) a\no = SAME(UNUSED);",
        "#if B == 7\n#elif defined(C) && UNUSED > 0\no = UNUSED;\n#endif",
        "#ifndef C\n#error C is not defined\n#endif\no = UNUSED;",
        "#undef B\n#define B UNUSED\no = B;",
    ] {
        let files = [("workspace.toml", AXES), ("a.frag", &fragment(body))];
        for output in Project::new(&files).build_ok().changed {
            let value = output.path().split("UNUSED").nth(1).unwrap().chars().nth(1).unwrap();
            let text = String::from_utf8_lossy(output.bytes());
            assert!(text.contains(&format!("o = {value}.0;")), "{body}: {text}");
        }
    }
}

#[test]
fn an_edited_type_recompiles_its_users_alone() {
    let mut project = Project::sample();
    project.set("include/common.glsl", &COMMON.replace("gloss", "shine"));
    assert_compiled(&project.build_ok(), &["main", "main", "main", "main", "shade"]);
}

#[test]
fn a_define_recompiles_the_functions_that_use_it() {
    let mut project = Project::sample();
    project.edit("include/common.glsl", "0.25", "DENSITY");
    project.edit("workspace.toml", "[[shader]]", "[workspace.defines]\nDENSITY = 0.25\n[[shader]]");
    assert_compiled(&project.build_ok(), &NOTHING);
    project.edit("workspace.toml", "0.25", "0.75");
    assert_compiled(&project.build_ok(), &["fog"]);
}

#[test]
fn a_new_file_that_shadows_an_include_is_noticed() {
    let mut project = Project::sample();
    project.set("src/common.glsl", &COMMON.replace("0.25", "0.125"));
    assert_compiled(&project.build_ok(), &["fog"]);
    assert!(project.text("glsl/src/main.frag.FOG+LEVEL-1.glsl").contains("0.125"));
    project.remove("src/common.glsl");
    assert_eq!(project.build_ok().changed.len(), 4);
}

#[test]
fn a_deleted_include_is_one_error_and_loses_no_output() {
    let mut project = Project::sample();
    project.remove("include/common.glsl");
    let error = project.error();
    assert_eq!((error.code, error.variants.len()), ("missing-include", 4));
    assert_eq!(project.workspace.outputs().len(), 8);
    project.set("include/common.glsl", COMMON);
    let build = project.build_ok();
    assert_compiled(&build, &NOTHING);
    assert!(build.changed.is_empty());
}

#[test]
fn a_copied_shader_reuses_everything_and_a_deleted_one_takes_its_outputs() {
    let mut project = Project::sample();
    project.set("src/copy.frag", MAIN);
    let build = project.build_ok();
    assert_compiled(&build, &NOTHING);
    assert_eq!((build.ran("check").len(), build.changed.len()), (0, 8));
    project.remove("src/main.frag");
    let build = project.build_ok();
    assert_eq!((build.removed.len(), build.changed.len()), (8, 0));
}

#[test]
fn an_edit_of_the_workspace_file_costs_what_it_changes() {
    let mut project = Project::sample();
    project.edit("workspace.toml", "[[shader]]", "# Ours.\n[[shader]]");
    assert!(project.build_ok().timings.iter().all(|timing| timing.count == 0));
    project.edit("workspace.toml", "[1, 2]", "[1, 2, 3]");
    assert_compiled(&project.build_ok(), &["main", "main"]);
    project.edit("workspace.toml", r#""glsl""#, r#""glsl", "reflect""#);
    let build = project.build_ok();
    assert_eq!((build.ran("codegen").len(), build.changed.len()), (0, 6));
}

#[test]
fn equal_outputs_are_linked_once() {
    let mut project = Project::new(&SAMPLE);
    project.edit("workspace.toml", "FOG = ", "UNUSED = [false, true]\nFOG = ");
    let build = project.build_ok();
    assert_eq!((build.ran("link").len(), build.changed.len()), (8, 16));
}

#[test]
fn an_edit_leaves_unrelated_shaders_unread() {
    let mut project = Project::sample();
    project.set("src/other.frag", "#version 450\nvoid main() {}");
    project.build_ok();
    project.edit("src/other.frag", "{}", "{ discard; }");
    assert_eq!(project.build_ok().ran("preprocess"), ["src/other.frag"]);
}
