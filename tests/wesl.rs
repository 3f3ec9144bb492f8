//! WESL: imports, `@if`, and errors at the author's lines.

use crate::support::Project;

const CONFIG: &str = "
[workspace]
targets = ['spirv', 'glsl', 'gl', 'essl', 'hlsl', 'msl', 'wgsl', 'reflect', 'c', 'rust', 'ir']
include = ['shaders', 'vendor']
defines.STEPS = 3

[[shader]]
path = 'shaders/sky/main.wesl'
permutations = { FOG = [false, true], QUALITY = ['LOW', 'HIGH'] }
";

const MAIN: &str = "import package::lib::fog::fog;
import super::sun::glare;
import noise::value::hash;
import constants::STEPS;

@fragment
fn main(@location(0) depth: f32) -> @location(0) vec4f {
    var light = glare() * STEPS;
    @if(FOG) { light *= fog(depth); }
    @if(QUALITY_HIGH) { light += hash(depth); }
    return vec4f(light);
}
";

const FOG: &str = "// Thick.
fn fog(depth: f32) -> f32 {
    @if(QUALITY_HIGH) let density = 0.25 * depth;
    @if(!QUALITY_HIGH) let density = 0.75 * depth;
    if (depth > 0.0) {
        return exp(-density) + density;
    }
    return 1.0;
}
";

fn project() -> Project {
    Project::new(&[
        ("workspace.toml", CONFIG),
        ("shaders/sky/main.wesl", MAIN),
        (
            "shaders/sky/sun.wgsl",
            "@group(0) @binding(0) var<uniform> sun: vec4f;\nfn glare() -> f32 { return sun.x; }",
        ),
        ("shaders/lib/fog.wesl", FOG),
        ("vendor/noise/value.wesl", "fn hash(x: f32) -> f32 { return fract(x * 17.5); }"),
    ])
}

#[test]
fn axes_are_features_and_an_edited_import_is_rebuilt() {
    let mut project = project();
    assert_eq!(project.build_ok().changed.len(), 4 * 11);
    let has = |project: &Project, permutation: &str| {
        let text = project.text(&format!("glsl/shaders/sky/main.wesl.{permutation}.glsl"));
        ["3.0", "0.25", "0.75", "17.5"].map(|number| text.contains(number))
    };
    assert_eq!(has(&project, "QUALITY-LOW"), [true, false, false, false]);
    assert_eq!(has(&project, "FOG+QUALITY-LOW"), [true, false, true, false]);
    assert_eq!(has(&project, "FOG+QUALITY-HIGH"), [true, true, false, true]);

    project.edit("shaders/lib/fog.wesl", "0.75", "0.5");
    let changed = project.build_ok().changed;
    assert!(changed.len() == 8 && changed.iter().all(|it| it.path().contains("FOG+QUALITY-LOW")));
}

#[test]
fn errors_are_at_the_authors_lines() {
    let (main, fog) = ("shaders/sky/main.wesl", "shaders/lib/fog.wesl");
    for (path, old, new, place, variants) in [
        (fog, "0.75 * depth", "0.75 * dept", "4:45", 1),
        (fog, "+ density", "+ dense", "6:32", 2),
        (fog, "1.0;", "1.0 +;", "8:17", 2),
        (main, "lib::fog::fog", "lib::mist::fog", "1:22", 2),
        (main, "vec4f(light)", "vec4f(ligth)", "11:18", 4),
    ] {
        let mut project = project();
        project.edit(path, old, new);
        let error = project.error();
        assert_eq!(
            (error.labels[0].to_string(), error.variants.len()),
            (format!("{path}:{place}"), variants)
        );
    }
}
