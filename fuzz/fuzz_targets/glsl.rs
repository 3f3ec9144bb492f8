//! The whole GLSL front end, and every target after it.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_frontends::clike::Options;
use shadekiln_fuzz::{exercise_source, mutate, on_big_stack};
use shadekiln_ir::Stage;
use shadekiln_proof::damage;

/// The stage that the text suggests, so that most seeds get past their first lines.
fn stage(text: &str) -> Stage {
    let hints = [
        ("max_primitives", Stage::Mesh),
        ("EmitMeshTasks", Stage::Task),
        ("local_size", Stage::Compute),
        ("max_vertices", Stage::Geometry),
        ("gl_TessCoord", Stage::TessEval),
        ("vertices", Stage::TessControl),
        ("gl_Position", Stage::Vertex),
        ("rayPayloadIn", Stage::RayClosestHit),
        ("rayPayload", Stage::RayGen),
    ];
    hints.iter().find(|hint| text.contains(hint.0)).map_or(Stage::Fragment, |hint| hint.1)
}

fuzz_target!(|bytes: &[u8]| on_big_stack(|| {
    let stage = Some(stage(&String::from_utf8_lossy(bytes)));
    let options = Options { stage, relaxed: bytes.len() % 2 == 1, ..Options::default() };
    exercise_source(shadekiln_frontends::glsl::GLSL, bytes, &options)
}));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::text, data, size, most, seed)
});
