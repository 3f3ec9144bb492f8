//! `kiln init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use shadekiln_project::config;

use super::Status;
use super::printer::Printer;
use super::streams::about;

const FILES: [(&str, &str); 4] = [
    ("shaders/include/color.glsl", include_str!("template/color.glsl")),
    ("shaders/triangle.vert", include_str!("template/triangle.vert")),
    ("shaders/triangle.frag", include_str!("template/triangle.frag")),
    (config::FILE, include_str!("template/workspace.toml")),
];

/// Overwrites nothing: if any of the files is there, none is written.
pub fn run(folder: &Path, printer: &Printer) -> io::Result<Status> {
    let mut paths = FILES.iter().rev().map(|(name, _)| folder.join(name));
    if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(io::Error::other(format!("`{}` exists already", path.display())));
    }
    let mut made = Vec::new();
    for (name, text) in FILES {
        let path = folder.join(name);
        let mut write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create_new(&path).inspect(|_| made.push(path.clone()))?.write_all(text.as_bytes())
        };
        if let Err(error) = write() {
            // What is left would stand in the way of the next try.
            made.iter().for_each(|path| _ = fs::remove_file(path));
            return Err(about(&path, "write", error));
        }
    }
    printer.status(&format!(
        "Made a workspace in `{}`. Run `kiln build` or `kiln watch` there.",
        folder.display()
    ));
    Ok(Status::Success)
}
