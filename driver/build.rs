//! Links `kiln` at a fixed address where that is possible.
//!
//! Relocating the tables of glslang and naga takes a sixth of a small `kiln compile`. The library
//! is linked as its host chooses.

fn main() {
    let cfg = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    if cfg("OS") == "linux" && cfg("ENV") == "gnu" && !cfg("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bin=kiln=-no-pie");
    }
}
