//! Draws the sample workspace into a PNG file, and again whenever a shader is saved.
//!
//! usage: hot-reload WORKSPACE PICTURE.png

mod scene;
mod vulkan;

use std::error::Error;
use std::path::Path;
use std::sync::mpsc;

use shadekiln::{Builder, Event, Style, Target};

const VERTEX: &str = "spirv/shaders/sphere.vert.spv";
const FRAGMENT: &str = "spirv/shaders/sphere.frag.STRIPES+TONEMAP-ACES.spv";
const REFLECTION: &str = "reflect/shaders/sphere.vert.json";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [root, picture] = &arguments[..] else {
        return Err("usage: hot-reload WORKSPACE PICTURE.png".into());
    };
    let workspace = Builder::on_disk(root).targets([Target::Spirv, Target::Reflect]).open()?;

    // Builds end on the watcher's thread, and Vulkan is driven from this one.
    let (sender, builds) = mpsc::channel();
    let _subscription = workspace.subscribe(move |event| {
        if let Event::Finished(build) = event {
            _ = sender.send((*build).clone());
        }
    });
    let _watcher = workspace.watch()?;

    let renderer = vulkan::Renderer::new()?;
    for build in builds {
        build.diagnostics.iter().for_each(|it| eprintln!("{}", it.render(Style::Plain)));
        // After an error these are the last good outputs, so there is always something to draw.
        let outputs = [VERTEX, FRAGMENT, REFLECTION].map(|path| workspace.output(path));
        let [Some(vertex), Some(fragment), Some(reflection)] = outputs else { continue };
        let uniforms = scene::uniforms(&reflection.reflection().ok_or("no reflection")?)?;
        save(Path::new(picture), &renderer.draw(vertex.bytes(), fragment.bytes(), &uniforms)?)?;
        println!(
            "{} in {:.1?}",
            if build.ok { "reloaded" } else { "kept the last good shaders" },
            build.duration
        );
    }
    Ok(())
}

/// Replaces the file whole, so that a viewer never loads half of it.
fn save(path: &Path, pixels: &[u8]) -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, vulkan::SIZE, vulkan::SIZE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels)?;
    let draft = path.with_extension("draft");
    std::fs::write(&draft, bytes)?;
    Ok(std::fs::rename(draft, path)?)
}
