//! Links `kiln` so that it starts quickly, where that is possible. The library is linked as its
//! host chooses.

use std::path::Path;
use std::process::Command;

fn main() -> std::io::Result<()> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    let is_dynamic = !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !(variable("TARGET").contains("-linux-gnu") && is_dynamic) {
        return Ok(());
    }
    // Relocating the tables of glslang and naga takes a sixth of a small `kiln compile`.
    println!("cargo::rustc-link-arg-bin=kiln=-no-pie");

    // Loading C++'s library takes as much again. Not every distribution installs the archive.
    let answer = Command::new("c++").arg("-print-file-name=libstdc++.a").output();
    let answer = answer.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    let archive = Path::new(answer.as_deref().unwrap_or_default().trim());
    if archive.is_absolute() && variable("TARGET") == variable("HOST") {
        // The linker takes it over the shared one only from a folder that has no other.
        let folder = variable("OUT_DIR");
        std::fs::copy(archive, Path::new(&folder).join("libstdc++.a"))?;
        println!("cargo::rustc-link-arg-bin=kiln=-L{folder}");
    }
    Ok(())
}
