//! Errors in a workspace: where they point, and that each is said once.

use shadekiln::{Compile, Style, Target};

use crate::support::{Folder, Project, SAMPLE};

#[test]
fn a_typo_in_a_shared_include_fits_one_screen() {
    let mut project = Project::new(&SAMPLE);
    let axes: String = "ABCDEF".chars().map(|axis| format!("{axis} = [false, true]\n")).collect();
    project.edit("workspace.toml", "FOG = ", &format!("{axes}FOG = "));
    project.edit("include/common.glsl", "* depth", "* dpeth");
    let expected = "\
error[source]: `dpeth` is not declared
   ╭─[include/common.glsl:5:24]
 4 │ float fog(float depth) {
 5 │     return exp(-0.25 * dpeth);
   ·                        ──┬──
   ·                          ╰── not found
 6 │ }
   ╰────
  note: included from src/main.frag:3:10
  note: affects all 256 permutations of src/main.frag
  help: did you mean `depth`?
";
    assert_eq!(project.error().render(Style::Plain), expected);
}

#[test]
fn an_error_names_its_permutations_and_the_others_still_build() {
    let mut project = Project::sample();
    let before = project.text("glsl/src/main.frag.FOG+LEVEL-1.glsl");
    project.edit("src/main.frag", "fog(depth)", "fog()");
    project.edit("src/main.frag", "0.5", "0.625");
    assert_eq!(project.error().affects.unwrap(), "2 of 4 permutations of src/main.frag (with FOG)");
    assert_eq!(project.text("glsl/src/main.frag.FOG+LEVEL-1.glsl"), before);
    assert!(project.text("glsl/src/main.frag.LEVEL-1.glsl").contains("0.625"));
}

#[test]
fn a_refusal_follows_its_line_and_holds_back_every_target() {
    let source = "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() {\n    color = vec4(1.0);\n}\n";
    let config = "[workspace]\ntargets = ['spirv', 'essl']\n[[shader]]\npath = 'a.frag'";
    let mut project = Project::new(&[("workspace.toml", config), ("a.frag", source)]);
    project.build_ok();
    project.edit("a.frag", "1.0", "dFdxFine(gl_FragCoord.x)");
    let line = |project: &Project| project.error().labels[0].start.unwrap().line;
    assert!(project.build().changed.is_empty());
    assert_eq!((project.error().code, line(&project)), ("unsupported", 4));
    project.edit("a.frag", "void", "// Moved down.\nvoid");
    assert_eq!(line(&project), 5);
}

#[test]
fn mistakes_in_the_workspace_file_have_places_and_hints() {
    let cases = [
        ("targets =", "tragets =", "3:1", "did you mean `targets`?"),
        ("\"glsl\"", "\"glls\"", "3:21", "did you mean `glsl`?"),
        ("[[shader]]", "[[shaders]]", "6:3", "did you mean `shader`?"),
        ("[workspace]\n", "relaxed = true\n[workspace]\n", "2:1", "it belongs under `[workspace]`"),
        ("src/*.frag", "src/mian.frag", "7:8", "did you mean `src/main.frag`?"),
        (
            "src/*.frag",
            "src\\main.frag",
            "7:13",
            "write a path with `/`, or between 'single quotes'",
        ),
        (".frag\"", ".frag\"\nexclude = [{ FGO = true }]", "8:14", "did you mean `FOG`?"),
        (".frag\"", ".frag\"\nvariants = [{ LEVEL = 30 }]", "8:23", "expected one of: 1, 2"),
        ("[[shader]]", "[target.hlsl]\nflip-y = true\n[[shader]]", "7:1", "did you mean `flip_y`?"),
        (
            "[[shader]]",
            "[profile.debug]\noptimise = 1\n[[shader]]",
            "7:1",
            "did you mean `optimize`?",
        ),
    ];
    for (old, new, place, hint) in cases {
        let mut project = Project::new(&SAMPLE);
        project.edit("workspace.toml", old, new);
        let build = project.build();
        let first = &build.diagnostics[0];
        assert!(!build.ok);
        assert_eq!(first.labels[0].to_string(), format!("workspace.toml:{place}"), "{first}");
        assert_eq!(first.help.as_deref(), Some(hint), "{first}");
    }
}

#[test]
fn a_define_cannot_add_a_line_to_the_source() {
    let mut project = Project::new(&SAMPLE);
    project.edit("workspace.toml", "[1, 2]", r#"["1\n#include \"secret\""]"#);
    assert_eq!(project.error().message, "the value of `LEVEL` must be one line");
}

#[test]
fn an_error_in_a_binary_names_its_instruction() {
    let source = "#version 450\nlayout(location = 0) out float x;\nvoid main() { x = dFdxFine(gl_FragCoord.x); }";
    let spirv =
        Compile::new("a.frag", Target::Spirv).contents(source).run().outputs[0].bytes().to_vec();
    let error = Compile::new("a.bin", Target::Essl).contents(&spirv).run().diagnostics.remove(0);
    let label = &error.labels[0];
    assert!(label.text.contains("OpDPdxFine") && label.start.is_none(), "{label:?}");
    assert_eq!(spirv[label.bytes.start..][..2], (spirv::Op::DPdxFine as u16).to_le_bytes());
}

#[test]
fn annotations_keep_user_text_as_text() {
    let source = "#version 450\n#error 100% ::error::x\nvoid main() {}";
    let folder =
        Folder::new(&[("workspace.toml", "[[shader]]\npath = '*.frag'"), ("a,b%.frag", source)]);
    let stdout = folder.kiln("check --message-format github").expect(1).stdout;
    assert_eq!(stdout.lines().count(), 1);
    assert!(stdout.starts_with("::error file=a%2Cb%25.frag,line=2,endLine=2,col="), "{stdout}");
    assert!(stdout.contains("100%25"), "{stdout}");
}
