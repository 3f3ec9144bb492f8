//! Host structs, put through real compilers, which check their assertions.

use std::process::Command;

use shadekiln::{Compile, Target};

use crate::support::{Folder, Run, repository};

/// Names that mean something to C, C++ or Rust, or that clash once they are made legal.
const AWKWARD: &str = "#version 450
struct Self { float self, fn, Self_, NULL, uint32_t, INT8_MAX, _pad4, linux; };
struct u8 { vec3 operator; Self Self; };
layout(binding = 0) uniform type { u8 u8; vec2 a_b, aB[3]; } a_b;
layout(binding = 1) buffer aB { mat4x3 m[2][2]; Self rest[]; };
void main() {}
";

fn write(folder: &Folder, target: Target) {
    let layouts =
        std::fs::read_to_string(repository().join("tests/files/host/layouts.comp")).unwrap();
    for (name, source) in
        [("layouts", layouts.split("\n--- ").next().unwrap()), ("awkward", AWKWARD)]
    {
        let compiled = Compile::new("a.comp", target).contents(source).run();
        assert!(compiled.ok, "{:?}", compiled.diagnostics);
        folder.write(&format!("{name}.{}", target.extension()), compiled.outputs[0].bytes());
    }
}

#[test]
fn the_headers_compile_as_c_and_as_cpp() {
    let source = r#"
        #include "layouts.h"
        #include "awkward.h"
        #include "layouts.h"
        KILN_ASSERT(offsetof(Camera, lights[1].cone[1]) == 196 && CAMERA_BINDING == 3);
        KILN_ASSERT(offsetof(aB, m[1][0][2][1]) == 164 && A_B_REST_STRIDE == 32);"#;
    let folder = Folder::new(&[("main.c", source)]);
    write(&folder, Target::C);
    for (compiler, flags) in [("cc", "-xc -std=c11"), ("c++", "-xc++ -std=gnu++11")] {
        let flags = flags.split(' ').chain([
            "-Wall",
            "-Wpadded",
            "-pedantic",
            "-Werror",
            "-fsyntax-only",
            "main.c",
        ]);
        Run::of(Command::new(compiler).args(flags).current_dir(folder.path(""))).expect(0);
    }
}

#[test]
fn the_rust_compiles_without_warnings() {
    let source = r#"
        #![forbid(unsafe_code)]
        mod awkward;
        include!("layouts.rs");
        const _: () = assert!(Camera::ZERO.lights[1].type_ == 0.0 && CAMERA_SET == 1);"#;
    let folder = Folder::new(&[("lib.rs", source)]);
    write(&folder, Target::Rust);
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "-Dwarnings",
        "--out-dir",
    ]);
    Run::of(rustc.arg(folder.path("")).arg(folder.path("lib.rs"))).expect(0);
}
