//! What the tests share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use shadekiln::{Build, Builder, Workspace};

pub const KILN: &str = env!("CARGO_BIN_EXE_kiln");

pub const LEDGER: &str = ".kiln-outputs";

pub const CONFIG: &str = r#"
[workspace]
targets = ["spirv", "glsl"]
include = ["include"]

[[shader]]
path = "src/*.frag"

[shader.permutations]
FOG = [false, true]
LEVEL = [1, 2]
"#;

pub const COMMON: &str = "
struct Surface { vec3 color; float gloss; };

float fog(float depth) {
    return exp(-0.25 * depth);
}

vec3 shade(Surface surface) {
    return surface.color * surface.gloss;
}
";

pub const MAIN: &str = r#"#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
layout(location = 0) in float depth;
layout(location = 0) out vec4 color;

void main() {
    vec3 lit = shade(Surface(vec3(LEVEL), 0.5));
#ifdef FOG
    lit *= fog(depth);
#endif
    color = vec4(lit, 1.0);
}
"#;

/// Four permutations of one shader, in two targets.
pub const SAMPLE: [(&str, &str); 3] =
    [("workspace.toml", CONFIG), ("include/common.glsl", COMMON), ("src/main.frag", MAIN)];

/// A fragment shader that writes `color`, after `declarations`.
pub fn frag(color: &str, declarations: &str) -> String {
    let main = format!("layout(location = 0) out vec4 c;\nvoid main() {{ c = vec4({color}); }}");
    format!("#version 450\n{declarations}\n{main}\n")
}

pub type Tree = BTreeMap<String, Vec<u8>>;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Every file under a folder but a ledger, by its path from there.
pub fn walk(root: &Path) -> Tree {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = walk(&entry.path()).into_iter();
            files.extend(inner.map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        } else if name == LEDGER {
            // It names the way to the workspace, which differs between output folders.
        } else if let Ok(bytes) = fs::read(entry.path()) {
            files.insert(name, bytes);
        }
    }
    files
}

fn replace_once(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "there is no {old:?} in {text}");
    text.replacen(old, new, 1)
}

pub fn outputs(workspace: &Workspace) -> Tree {
    workspace.outputs().iter().map(|it| (it.path().to_owned(), it.bytes().to_vec())).collect()
}

/// A workspace in memory that can be compared with a clean build of the same files.
pub struct Project {
    pub workspace: Workspace,
    pub files: BTreeMap<String, String>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        Project::with(Builder::in_memory(), files)
    }

    pub fn with(builder: Builder, files: &[(&str, &str)]) -> Project {
        let mut project = Project { workspace: builder.open().unwrap(), files: BTreeMap::new() };
        files.iter().for_each(|(path, text)| project.set(path, text));
        project
    }

    /// [`SAMPLE`], built once.
    pub fn sample() -> Project {
        let project = Project::new(&SAMPLE);
        project.build_ok();
        project
    }

    pub fn set(&mut self, path: &str, text: &str) {
        self.workspace.set_file(path, text);
        self.files.insert(path.into(), text.into());
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) {
        self.set(path, &replace_once(&self.files[path], old, new));
    }

    pub fn remove(&mut self, path: &str) {
        self.workspace.remove_file(path);
        self.files.remove(path);
    }

    /// Builds, and checks the result against a clean build's.
    pub fn build(&self) -> Build {
        let build = self.workspace.build().unwrap();
        let clean = Builder::in_memory().threads(1).open().unwrap();
        self.files.iter().for_each(|(path, text)| clean.set_file(path, text));
        assert_eq!(build.diagnostics, clean.build().unwrap().diagnostics);
        let mut ours = outputs(&self.workspace);
        // A unit with errors keeps outputs that a clean build never had.
        ours.retain(|path, _| build.ok || clean.output(path).is_some());
        assert!(ours == outputs(&clean), "incremental and clean outputs differ: {:#?}", self.files);
        build
    }

    pub fn build_ok(&self) -> Build {
        let build = self.build();
        assert!(build.ok, "{:#?}", build.diagnostics);
        build
    }

    /// The one diagnostic of a build that fails.
    pub fn error(&self) -> shadekiln::Diagnostic {
        let build = self.build();
        assert!(!build.ok && build.diagnostics.len() == 1, "{:#?}", build.diagnostics);
        build.diagnostics[0].clone()
    }

    pub fn text(&self, output: &str) -> String {
        let found = self.workspace.output(output);
        let found =
            found.unwrap_or_else(|| panic!("no {output} in {:?}", self.workspace.outputs()));
        String::from_utf8(found.bytes().to_vec()).unwrap()
    }
}

/// A temporary folder in which the command is run.
pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().expect("a signal ended it");
        Run { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Run {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Folder {
        Folder::new_in(std::env::temp_dir(), files)
    }

    pub fn new_in(parent: impl AsRef<Path>, files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir_in(parent).unwrap());
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).or_else(|_| fs::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Makes `path` a link to `target`, in one step.
    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(".new-link")).unwrap();
        self.rename(".new-link", path);
    }

    #[cfg(unix)]
    pub fn write_script(&self, path: &str, lines: &str) {
        // A file that this process has open for writing cannot be run, and a process that another
        // test is starting may hold a copy of the handle. So a child writes it.
        let write = "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\" && chmod +x \"$0\"";
        Run::of(Command::new("sh").args(["-c", write]).arg(self.path(path)).arg(lines)).expect(0);
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Saves as editors do, by renaming a draft over the file.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let draft = format!("{path}.tmp");
        self.write(&draft, replace_once(&self.read(path), old, new));
        fs::rename(self.path(&draft), self.path(path)).unwrap();
    }

    pub fn tree(&self, path: &str) -> Tree {
        walk(&self.path(path))
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(KILN);
        command.args(arguments.split_whitespace()).current_dir(self.path(""));
        command.env_remove("GITHUB_WORKSPACE").env_remove("KILN_LOG");
        command.env("KILN_CHECK_CACHE", "1");
        command
    }

    pub fn kiln(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs the command after a line of the shell's, such as a `ulimit`.
    #[cfg(unix)]
    pub fn kiln_after(&self, line: &str, arguments: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{line}; exec \"$0\" \"$@\""), KILN]);
        Run::of(shell.args(arguments.split_whitespace()).current_dir(self.path("")))
    }

    /// Runs a build that must succeed, and returns its `finished` event.
    pub fn build(&self, flags: &str) -> Value {
        self.kiln(&format!("build --message-format json {flags}")).expect(0).events().pop().unwrap()
    }

    /// The same without `KILN_CHECK_CACHE`, whose second compiles would count as work.
    pub fn counted_build(&self, flags: &str) -> Value {
        let mut command = self.command(&format!("build --message-format json {flags}"));
        Run::of(command.env_remove("KILN_CHECK_CACHE")).expect(0).events().pop().unwrap()
    }

    /// What a clean build of the files gives, manifest included.
    pub fn clean(&self) -> Tree {
        let out = tempfile::tempdir().unwrap();
        let builder = Builder::on_disk(self.path("")).allow_compilers(true).out_dir(out.path());
        let build = builder.open().unwrap().build().unwrap();
        assert!(build.ok, "{:#?}", build.diagnostics);
        walk(out.path())
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        let (ours, clean) = (self.tree("build"), self.clean());
        assert_eq!(ours.keys().collect::<Vec<_>>(), clean.keys().collect::<Vec<_>>());
        assert!(ours == clean, "the outputs differ from a clean build's");
    }
}
