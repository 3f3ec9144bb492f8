//! Saves shaders under the running example, and looks at its pictures. It needs a Vulkan driver.

use std::fs;
use std::io::{BufRead, BufReader, Cursor};
use std::path::Path;
use std::process::{Child, Command, Stdio};

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir(to).unwrap();
    fs::read_dir(from).unwrap().flatten().for_each(|it| copy(&it.path(), &to.join(it.file_name())));
}

/// The sums of red and of blue.
fn tint(picture: &[u8]) -> [u64; 2] {
    let mut reader = png::Decoder::new(Cursor::new(picture)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    [0, 2].map(|channel| pixels.chunks(4).map(|pixel| u64::from(pixel[channel])).sum())
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_new_colour_shows_and_a_typo_leaves_the_last_good_picture() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, picture) = (scratch.path(), scratch.path().join("frame.png"));
    for name in ["workspace.toml", "shaders"] {
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name), &root.join(name));
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_hot-reload"));
    let mut example =
        Running(command.args([root, &picture]).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(example.0.stdout.take().unwrap()).lines();
    let mut next_picture = |status: &str| {
        let line = lines.next().expect("the example is running").unwrap();
        assert!(line.starts_with(status), "{line}");
        fs::read(&picture).unwrap()
    };
    let save = |old: &str, new: &str| {
        let (path, draft) = (root.join("shaders/include/material.glsl"), root.join("draft"));
        fs::write(&draft, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        fs::rename(draft, path).unwrap();
    };

    let [red, blue] = tint(&next_picture("reloaded"));
    assert!(red > blue);
    save("0.8, 0.25, 0.05", "0.05, 0.25, 0.8");
    let good = next_picture("reloaded");
    let [red, blue] = tint(&good);
    assert!(blue > red);
    save("return material", "return matreial");
    assert!(next_picture("kept") == good);
}
