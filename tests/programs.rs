//! Programs: stages that are checked together and share one layout.

use std::collections::BTreeMap;

use shadekiln::Output;
use shadekiln::reflect::Reflection;

use crate::support::Project;

const CONFIG: &str = "
[workspace]
targets = ['reflect', 'spirv']
relaxed = true

[[program]]
stages = ['a.vert', 'a.frag']
#rules

[program.permutations]
BUMP = [false, true]
COUNT = [1, 3]
GLOW = [false, true]
";

const VERTEX: &str = "#version 450
uniform mat4 transform;
uniform Camera { vec4 eye; } camera;
#ifdef BUMP
in vec3 tangent_in;
out mat2 tangent;
#endif
in vec4 position;
out vec2 uv;
out vec3 normal;
void main() { gl_Position = transform * position + camera.eye; }
";

const FRAGMENT: &str = "#version 450
#ifdef BUMP
uniform sampler2D bump;
uniform float depth;
in mat2 tangent;
#endif
uniform vec4 lights[COUNT];
uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D fixed_map;
uniform Camera { vec4 eye; } view;
#ifdef GLOW
uniform sampler2D glow;
uniform vec3 glow_color;
#endif
uniform mat4 transform;
in vec3 normal;
in vec2 uv;
out vec4 color;
void main() { color = texture(albedo, uv) * lights[0]; }
";

fn project() -> Project {
    Project::new(&[("workspace.toml", CONFIG), ("a.vert", VERTEX), ("a.frag", FRAGMENT)])
}

/// Every slot by name. Fails if two outputs disagree about one.
fn slots(outputs: &[Output]) -> BTreeMap<String, u32> {
    let mut slots = BTreeMap::new();
    for Reflection { entry_points, resources, .. } in outputs.iter().filter_map(Output::reflection)
    {
        let mut add = |name: String, slot| {
            assert_eq!(*slots.entry(name.clone()).or_insert(slot), slot, "{name}")
        };
        for resource in resources {
            let is_buffer = resource.size.is_some();
            add(
                format!("binding {}", if is_buffer { &resource.type_name } else { &resource.name }),
                resource.binding.unwrap(),
            );
            resource
                .members
                .iter()
                .for_each(|member| add(format!("offset {}", member.name), member.offset));
        }
        for varying in entry_points[0].inputs.iter().chain(&entry_points[0].outputs) {
            add(format!("location {}", varying.name), varying.location);
        }
    }
    slots
}

fn places(error: &shadekiln::Diagnostic) -> Vec<String> {
    error
        .labels
        .iter()
        .map(|label| format!("{}:{}", label.file, label.start.unwrap().line))
        .collect()
}

#[test]
fn every_permutation_and_stage_agrees_on_every_slot() {
    let project = project();
    assert_eq!(project.build_ok().units, 16);
    let slots = slots(&project.workspace.outputs());
    let of = |kind: &str| {
        let mut found: Vec<_> = slots
            .iter()
            .filter_map(|(name, slot)| Some((*slot, name.strip_prefix(kind)?)))
            .collect();
        found.sort();
        found
    };
    let bindings = ["gl_DefaultUniformBlock", "fixed_map", "albedo", "Camera", "glow", "bump"];
    assert_eq!(of("binding "), (0..).zip(bindings).collect::<Vec<_>>());
    // `lights` has room for its longest form, and `depth` fills the gap after a `vec3`.
    let offsets =
        [(0, "eye"), (0, "lights"), (48, "transform"), (112, "glow_color"), (124, "depth")];
    assert_eq!(of("offset "), offsets);
    let locations = [
        (0, "color"),
        (0, "position"),
        (0, "uv"),
        (1, "normal"),
        (1, "tangent_in"),
        (2, "tangent"),
    ];
    assert_eq!(of("location "), locations);
}

#[test]
fn a_mistyped_varying_is_one_error_with_a_label_in_each_file() {
    let mut project = project();
    project.edit("a.frag", "in vec3 normal", "in vec4 normal");
    let error = project.error();
    assert_eq!(error.message, "`a.frag` takes `normal` as `vec4`, but `a.vert` gives `vec3`");
    assert_eq!(places(&error), ["a.frag:16", "a.vert:10"]);
    assert!(project.workspace.outputs().is_empty());
    assert!(error.render(shadekiln::Style::Plain).contains("10 │ out vec3 normal;"));
}

#[test]
fn a_missing_varying_is_found_in_the_permutations_that_lack_it() {
    let mut project = project();
    project.edit("a.vert", "out vec3 normal;", "#ifdef GLOW\nout vec3 normal;\n#endif");
    let error = project.error();
    assert_eq!(places(&error), ["a.frag:16", "a.vert:13"]);
    let affects = "4 of 8 permutations of a.frag (with no GLOW); 4 of 8 permutations of a.vert (with no GLOW)";
    assert_eq!(error.affects.unwrap(), affects);
}

#[test]
fn a_misspelt_varying_gets_a_hint() {
    let mut project = project();
    project.edit("a.frag", "in vec3 normal", "in vec3 nromal");
    assert_eq!(project.error().help.unwrap(), "did you mean `normal`?");
}

#[test]
fn stages_may_not_clash_over_a_resource() {
    let cases = [
        ("layout(binding = 1) uniform sampler2D height;", "binding-clash", "a.frag:9"),
        ("layout(binding = 2) uniform sampler2D fixed_map;", "binding-clash", "a.frag:9"),
        ("uniform samplerCube albedo;", "mismatch", "a.frag:8"),
        ("uniform vec2 glow_color;", "mismatch", "a.frag:13"),
    ];
    for (declaration, code, place) in cases {
        let mut project = project();
        project.edit("a.vert", "void main", &format!("{declaration}\nvoid main"));
        let error = project.error();
        assert_eq!((error.code, places(&error)), (code, vec!["a.vert:11".into(), place.into()]));
    }
}

#[test]
fn pins_are_kept_and_checked() {
    let mut project = project();
    let pins = "bindings = { albedo = 0, bump = { set = 2, binding = 5 } }\noffsets.transform = 0\nlocations.normal = 0";
    project.edit("workspace.toml", "#rules", pins);
    project.build_ok();
    let slots = slots(&project.workspace.outputs());
    let pinned = [
        "binding albedo",
        "binding bump",
        "offset transform",
        "offset lights",
        "location normal",
        "location uv",
    ];
    assert_eq!(pinned.map(|name| slots[name]), [0, 5, 0, 64, 0, 1]);
    project.edit("workspace.toml", "albedo = 0", "albedo = 1");
    assert_eq!(places(&project.error()), ["workspace.toml:8", "a.frag:9"]);
}

#[test]
fn a_variant_on_demand_moves_no_slot() {
    let mut project = project();
    project.edit("workspace.toml", "#rules", "variants = [{ BUMP = true, COUNT = 3 }]");
    project.build_ok();
    let before = slots(&project.workspace.outputs());
    assert!(project.workspace.variant("a.frag", &[]).unwrap().ok);
    assert_eq!(slots(&project.workspace.outputs()), before);

    let glowing =
        |project: &Project| project.workspace.variant("a.frag", &[("GLOW", "true")]).unwrap();
    let error = glowing(&project).diagnostics.remove(0);
    assert_eq!(places(&error), ["a.frag:12"]);
    assert!(error.help.unwrap().contains("`variants` in workspace.toml, or pin"));
    project.edit(
        "workspace.toml",
        "variants",
        "bindings.glow = 9\noffsets.glow_color = 256\nvariants",
    );
    assert!(glowing(&project).ok);
    let mut after = slots(&project.workspace.outputs());
    assert_eq!(
        (after.remove("binding glow"), after.remove("offset glow_color")),
        (Some(9), Some(256))
    );
    assert_eq!(after, before);
}

#[test]
fn events_tell_an_interface_change_from_a_code_change() {
    let mut project = project();
    project.build_ok();
    project.edit("a.frag", "lights[0]", "lights[0] * 2.0");
    let build = project.build_ok();
    assert!(!build.changed.is_empty() && !build.changed.iter().any(Output::interface_changed));

    // The fragment stage takes a binding, which moves the vertex stage's too.
    project.edit("a.frag", "uniform sampler2D albedo", "uniform sampler2D albedo, extra");
    let build = project.build_ok();
    assert!(build.changed.len() == 32 && build.changed.iter().all(Output::interface_changed));
}

#[test]
fn the_entry_points_of_one_hlsl_file_are_a_program() {
    let source = "
        struct Out { float4 position : SV_Position; float2 uv : TEXCOORD0; float4 tint : COLOR; };
        Out vs(float4 corner : POSITION) { Out o; o.position = corner; o.uv = 0; o.tint = 1; return o; }
        float4 ps(Out i) : SV_Target { return i.tint; }";
    let config = "workspace.targets = ['reflect']
        shader = [{ path = 'a.hlsl', entries = { vs = 'vertex', ps = 'fragment' } }]
        program = [{ stages = ['a.hlsl'] }]";
    let mut project = Project::new(&[("workspace.toml", config), ("a.hlsl", source)]);
    project.build_ok();
    let entry = |name| {
        let output = project.workspace.output(&format!("reflect/a.hlsl.{name}.json")).unwrap();
        output.reflection().unwrap().entry_points.remove(0)
    };
    for side in [entry("vs").outputs, entry("ps").inputs] {
        assert_eq!(side.iter().find(|it| it.name.ends_with("tint")).unwrap().location, 1);
    }
    project.edit(
        "a.hlsl",
        "Out i) : SV_Target { return i.tint;",
        "float4 c : COLOR) : SV_Target { return c;",
    );
    // Varyings are matched by semantic, whatever their names and their order.
    project.build_ok();
    let output = project.workspace.output("reflect/a.hlsl.ps.json").unwrap();
    assert_eq!(output.reflection().unwrap().entry_points[0].inputs[0].location, 1);
    project.edit("a.hlsl", "c : COLOR", "c : NORMAL");
    assert_eq!(project.error().affects.unwrap(), "a.hlsl.vs; a.hlsl.ps");
}

#[test]
fn registers_that_meet_are_moved_by_their_letter() {
    let vertex =
        "cbuffer Frame : register(b0) { float4 at; } float4 main() : SV_Position { return at; }";
    let pixel = "Texture2D map : register(t0); float4 main() : SV_Target { return map.Load(0); }";
    let config = "workspace.targets = ['hlsl']
        program = [{ stages = ['a.vert.hlsl', 'a.frag.hlsl'] }]";
    let mut project = Project::new(&[
        ("workspace.toml", config),
        ("a.vert.hlsl", vertex),
        ("a.frag.hlsl", pixel),
    ]);
    project.build_ok();
    project.edit("workspace.toml", "['hlsl']", "['hlsl', 'glsl']");
    project.build_ok();
    assert!(project.text("hlsl/a.vert.hlsl.hlsl").contains("register(b0)"));
    assert!(project.text("glsl/a.vert.hlsl.glsl").contains("binding = 256"));
    assert!(project.text("glsl/a.frag.hlsl.glsl").contains("binding = 0"));
    project.edit("workspace.toml", "'glsl']", "'glsl']\ntarget.glsl.shifts.t = 16");
    project.build_ok();
    assert!(project.text("glsl/a.vert.hlsl.glsl").contains("binding = 0"));
    assert!(project.text("glsl/a.frag.hlsl.glsl").contains("binding = 16"));

    // Direct3D has registers for each stage, and Vulkan has not.
    project.set(
        "a.frag.hlsl",
        "cbuffer Tint : register(b0) { float4 c; } float4 main() : SV_Target { return c; }",
    );
    assert!(project.error().message.contains("share set 0, binding 0"));
    project.edit("workspace.toml", "['hlsl', 'glsl']", "['hlsl']");
    project.build_ok();
}

#[test]
fn a_stage_that_one_target_refuses_holds_back_the_others() {
    for focus in [None, Some("a.vert")] {
        let mut project = project();
        project.edit("workspace.toml", "'reflect'", "'msl'");
        project.workspace.set_focus(focus);
        project.build_ok();
        let good = crate::support::outputs(&project.workspace);
        project.edit("a.vert", "uniform Camera", "uniform Skin { vec4 s; };\nuniform Camera");
        project.edit("a.frag", "* lights[0]", "* float(double(uv.x) * double(uv.y))");
        let build = project.build();
        assert!(!build.ok && build.changed.is_empty(), "{build:?}");
        assert!(crate::support::outputs(&project.workspace) == good);
    }
}
