//! Links `kiln` so that it starts quickly, where that is possible. The library is linked as its
//! host chooses.

use std::path::Path;
use std::process::Command;

/// The system's libraries that a Rust program asks for, and the archive of each.
const ARCHIVES: [(&str, &str); 7] = [
    ("gcc_s", "libgcc_eh.a"),
    ("c", "libc.a"),
    ("m", "libm.a"),
    ("dl", "libdl.a"),
    ("pthread", "libpthread.a"),
    ("rt", "librt.a"),
    ("util", "libutil.a"),
];

/// Not every distribution installs them.
fn find(archive: &str) -> Option<String> {
    let answer = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(answer.stdout).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}

fn main() -> std::io::Result<()> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=KILN_LINK_DYNAMIC");
    let is_dynamic = !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !(variable("TARGET").contains("-linux-gnu") && is_dynamic) {
        return Ok(());
    }
    // Relocating the tables of naga and of the built-ins takes a sixth of a small `kiln compile`.
    println!("cargo::rustc-link-arg-bin=kiln=-no-pie");

    // Loading shared libraries takes a third. `crt-static` cannot be set for one binary, so the
    // linker gets a folder in which each library's name leads to its archive.
    if variable("TARGET") != variable("HOST") || !variable("KILN_LINK_DYNAMIC").is_empty() {
        return Ok(());
    }
    let folder = variable("OUT_DIR");
    for (name, archive) in ARCHIVES {
        let Some(path) = find(archive) else { return Ok(()) };
        std::fs::write(format!("{folder}/lib{name}.a"), format!("INPUT(\"{path}\")"))?;
    }
    println!("cargo::rustc-link-arg-bin=kiln=-L{folder}");
    println!("cargo::rustc-link-arg-bin=kiln=-static");
    Ok(())
}
