//! What the host is told about where things are, and what it has to fill.

use crate::support::{Project, frag};

#[test]
fn host_headers_name_the_slot_that_each_target_has() {
    let config =
        "workspace = { targets = ['spirv', 'hlsl', 'c'], target.spirv.shifts.textures = 100 }
        shader = [{ path = 'a.frag' }]";
    let source = frag("texture(albedo, vec2(0))", "layout(binding = 1) uniform sampler2D albedo;");
    let project = Project::new(&[("workspace.toml", config), ("a.frag", &source)]);
    project.build_ok();
    let header = project.text("c/a.frag.h");
    for constant in ["BINDING 1u", "SPIRV_BINDING 101u", "HLSL_T 1u", "HLSL_S 1u"] {
        assert!(header.contains(&format!("#define ALBEDO_{constant}")), "{header}");
    }
}

#[test]
fn reflection_reports_the_draw_offsets_that_a_target_adds() {
    let config = "workspace.targets = ['msl', 'spirv', 'reflect']\nshader = [{ path = 'a.vert' }]";
    let source = "#version 460\nvoid main() { gl_Position = vec4(gl_DrawID); }";
    let mut project = Project::new(&[("workspace.toml", config), ("a.vert", source)]);
    let added = |project: &Project| {
        project.build_ok();
        let output = project.workspace.output("reflect/a.vert.json").unwrap();
        output.reflection().unwrap().added_resources.clone()
    };
    let [offsets] = &added(&project)[..] else { panic!() };
    let slots: Vec<_> = offsets.slots.iter().map(|it| (&*it.target, it.index)).collect();
    assert_eq!((&*offsets.members[2].name, slots), ("draw_index", vec![("msl", 30)]));
    assert!(project.text("msl/a.vert.metal").contains("draw_offsets.draw_index"));

    project.edit("workspace.toml", "\n", "\nworkspace.target.msl.draw_offsets = false\n");
    assert!(added(&project).is_empty());
    assert!(!project.text("msl/a.vert.metal").contains("draw_offsets"));
}
