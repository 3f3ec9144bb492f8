//! Names the compiler's own source, so that no disk cache outlives the code that filled it.
//!
//! A published crate has no siblings to read, and its version is name enough.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

const SOURCES: [&str; 9] = [
    "../ir/src",
    "../frontends/src",
    "../backends/src",
    "../project/src",
    "../pack/src",
    "../queries/src",
    "../driver/src",
    "../Cargo.toml",
    "../Cargo.lock",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    println!("cargo::rerun-if-changed=build.rs");
    for path in SOURCES.into_iter().map(Path::new).filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", path.display());
        add(path, &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut children = entries.collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| add(child, hasher))
}
