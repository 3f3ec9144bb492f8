//! Compiles `program.c` against the header, links it both ways and runs it.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_c_program_edits_gets_an_error_mends_it_and_gets_new_bytes() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let this = std::env::current_exe().unwrap();
    let (libraries, scratch) = (this.parent().unwrap(), tempfile::tempdir().unwrap());
    let frameworks = ["-framework", "CoreServices", "-framework", "CoreFoundation"];
    let system = if cfg!(target_os = "macos") { &frameworks[..] } else { &["-ldl", "-lm"] };
    let shared = format!("libshadekiln_c{}", std::env::consts::DLL_SUFFIX);
    for (compiler, language, library) in
        [("cc", "-xc", &*shared), ("c++", "-xc++", "libshadekiln_c.a")]
    {
        let program = scratch.path().join("program");
        succeed(
            Command::new(compiler)
                .args([
                    "-Wall",
                    "-Wextra",
                    "-Werror",
                    "-pthread",
                    "-Iinclude",
                    language,
                    "tests/program.c",
                    "-xnone",
                ])
                .arg(libraries.join(library))
                .args(system)
                .arg("-o")
                .arg(&program)
                .current_dir(here),
        );
        assert_eq!(succeed(&mut Command::new(program)).trim(), env!("CARGO_PKG_VERSION"));
    }
}
