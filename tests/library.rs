//! The library as an editor uses it.

use std::io;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use shadekiln::{Builder, Event, FileSystem, Target, Workspace};

use crate::support::{COMMON, Folder, Project, SAMPLE, outputs, repository};

#[test]
fn a_header_that_many_shaders_miss_is_looked_for_once() {
    struct Counted(std::sync::Arc<std::sync::atomic::AtomicUsize>);
    impl shadekiln::FileSystem for Counted {
        fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
            self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            match path {
                "workspace.toml" => Ok("[[shader]]\npath = '*.frag'".into()),
                _ if path.ends_with(".frag") => Ok("#version 450\n#include \"comon.glsl\"".into()),
                _ => Err(std::io::ErrorKind::NotFound.into()),
            }
        }

        fn list(&self, _: &str) -> std::io::Result<Vec<String>> {
            self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            Ok((0..200)
                .map(|number| format!("{number}.frag"))
                .chain(["common.glsl".into()])
                .collect())
        }
    }
    let calls = std::sync::Arc::default();
    let workspace = Builder::with_file_system(Counted(std::sync::Arc::clone(&calls)))
        .threads(1)
        .open()
        .unwrap();
    let diagnostics = workspace.build().unwrap().diagnostics;
    assert_eq!(diagnostics.len(), 200);
    assert!(diagnostics.iter().all(|it| it.help.as_deref() == Some("did you mean `common.glsl`?")));
    assert!(calls.load(std::sync::atomic::Ordering::Relaxed) < 220, "{calls:?}");
}

#[test]
fn the_sample_workspace_builds() {
    let build = Workspace::open(repository()).unwrap().build().unwrap();
    assert!(build.ok && build.diagnostics.is_empty() && build.units == 6, "{build:?}");
}

#[test]
fn a_buffer_lies_over_the_disk_until_it_is_reverted() {
    let folder = Folder::new(&SAMPLE);
    let before = folder.tree("");
    let workspace = Workspace::open(folder.path("")).unwrap();
    workspace.build().unwrap();
    let saved = outputs(&workspace);
    let absolute = folder.path("include/common.glsl");
    workspace.set_file(absolute.to_str().unwrap(), COMMON.replace("0.25", "0.5"));
    assert_eq!(workspace.build().unwrap().changed.len(), 4);
    workspace.revert_file("src/../include/common.glsl");
    workspace.build().unwrap();
    assert!(outputs(&workspace) == saved);
    assert!(folder.tree("") == before, "nothing is written unless the host asks");

    folder.edit("include/common.glsl", "0.25", "0.75");
    workspace.file_changed("include/common.glsl");
    assert_eq!(workspace.build().unwrap().changed.len(), 4);
}

#[test]
fn files_can_come_from_the_host() {
    struct Archive;
    impl FileSystem for Archive {
        fn read(&self, path: &str) -> io::Result<Vec<u8>> {
            let found = SAMPLE.iter().find(|(name, _)| *name == path);
            found.map(|(_, text)| text.as_bytes().to_vec()).ok_or(io::ErrorKind::NotFound.into())
        }

        fn list(&self, folder: &str) -> io::Result<Vec<String>> {
            Ok(if folder == "src" { vec!["main.frag".into()] } else { Vec::new() })
        }
    }
    let workspace = Builder::with_file_system(Archive).open().unwrap();
    assert!(workspace.build().unwrap().ok);
    assert!(outputs(&workspace) == outputs(&Project::sample().workspace));
}

#[test]
fn one_variant_of_a_million_is_built_alone() {
    let mut project = Project::new(&SAMPLE);
    let axes: String = (0..20).map(|n| format!("A{n} = [false, true]\n")).collect();
    project.edit("workspace.toml", "FOG = ", &format!("{axes}FOG = "));
    let values = [("A7", "true"), ("FOG", "1"), ("LEVEL", "2")];
    let compiled = project.workspace.variant("src/main.frag", &values).unwrap();
    assert!(compiled.ok);
    assert_eq!(compiled.outputs[0].path(), "spirv/src/main.frag.A7+FOG+LEVEL-2.spv");
    assert_eq!(compiled.inputs, ["include/common.glsl", "src/main.frag"]);
    assert_eq!(project.workspace.build().unwrap().diagnostics[0].code, "limit");

    // With a list of variants the workspace builds, and keeps the one that was asked for fresh.
    project.edit(
        "workspace.toml",
        "[shader.permutations]",
        "variants = [{}]\n[shader.permutations]",
    );
    project.edit("include/common.glsl", "0.25", "0.125");
    let build = project.workspace.build().unwrap();
    assert_eq!((build.ok, build.units), (true, 2));
    assert!(project.text("glsl/src/main.frag.A7+FOG+LEVEL-2.glsl").contains("0.125"));
    project.workspace.forget_variants();
    assert_eq!(project.workspace.build().unwrap().removed.len(), 2);

    let typo = project.workspace.variant("src/main.frag", &[("FGO", "1")]).unwrap();
    assert_eq!(typo.diagnostics[0].help.as_deref(), Some("did you mean `FOG`?"));
}

#[test]
fn the_focus_is_built_and_announced_first() {
    let project = Project::new(&SAMPLE);
    let (workspace, seen) = (project.workspace.clone(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    let _subscription = project.workspace.subscribe(move |event| match event {
        Event::Focused { changed, .. } => {
            log.lock().unwrap().push((changed.len(), workspace.outputs().len()))
        }
        Event::Finished(build) => {
            log.lock().unwrap().push((build.changed.len(), workspace.outputs().len()))
        }
        _ => {}
    });
    project.workspace.set_focus(Some("main.frag, !FOG, LEVEL=2"));
    project.build_ok();
    assert_eq!(*seen.lock().unwrap(), [(2, 2), (8, 8)]);
}

/// Runs `action` on another thread, once, when a build reaches `stage`.
fn interrupt(
    workspace: &Workspace,
    stage: &'static str,
    action: fn(&Workspace),
) -> shadekiln::Subscription {
    let once = Mutex::new(Some(workspace.clone()));
    workspace.subscribe(move |event| {
        if matches!(event, Event::Progress { phase, .. } if *phase == stage) {
            let thread =
                once.lock().unwrap().take().map(|it| std::thread::spawn(move || action(&it)));
            thread.into_iter().for_each(|thread| thread.join().unwrap());
        }
    })
}

#[test]
fn a_cancelled_build_loses_no_change() {
    for stage in ["reading", "compiling", "linking"] {
        let project = Project::with(Builder::in_memory().threads(1), &SAMPLE);
        let _subscription = interrupt(&project.workspace, stage, Workspace::cancel);
        assert!(project.workspace.build().is_err(), "{stage}");
        assert_eq!(project.build_ok().changed.len(), 8, "{stage}");
    }
}

#[test]
fn an_edit_during_a_build_is_part_of_its_result() {
    let project = Project::with(Builder::in_memory().threads(1), &SAMPLE);
    let edit = |workspace: &Workspace| {
        workspace.set_file("include/common.glsl", COMMON.replace("0.25", "0.125"))
    };
    let _subscription = interrupt(&project.workspace, "linking", edit);
    assert_eq!(project.workspace.build().unwrap().changed.len(), 8);
    assert!(project.text("glsl/src/main.frag.FOG+LEVEL-1.glsl").contains("0.125"));
}

#[test]
fn a_watched_workspace_delivers_each_edit() {
    let mut project = Project::new(&SAMPLE);
    let (sender, builds) = mpsc::channel();
    let _subscription = project.workspace.subscribe(move |event| {
        if let Event::Finished(build) = event {
            sender.send((build.ok, build.changed.len())).unwrap();
        }
    });
    let _watcher = project.workspace.watch().unwrap();
    let next = || builds.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!(next(), (true, 8));
    project.edit("include/common.glsl", "0.25", "oops");
    assert_eq!(next(), (false, 0));
    project.edit("include/common.glsl", "oops", "0.5");
    assert_eq!(next(), (true, 4));
}

#[test]
fn deep_nesting_compiles_from_a_thread_with_a_small_stack() {
    let body = format!("{}x++;{}", "if (x > 0) {".repeat(300), "}".repeat(300));
    let source = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ int x; }};\nvoid main() {{ {body} }}"
    );
    let work = move || {
        let config = "workspace.targets = ['spirv', 'glsl']\n[[shader]]\npath = 'a.comp'";
        Project::new(&[("workspace.toml", config), ("a.comp", &source)]).build_ok();
        assert!(shadekiln::Compile::new("a.comp", Target::Glsl).contents(&source).run().ok);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn includes_can_be_confined() {
    let folder = Folder::new(&[("secret.glsl", "// Not for shaders.")]);
    SAMPLE.iter().for_each(|(path, text)| folder.write(&format!("root/{path}"), text));
    let mut names =
        vec!["../../secret.glsl".to_owned(), folder.path("secret.glsl").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../../secret.glsl", folder.path("root/src/link.glsl")).unwrap();
        names.push("link.glsl".into());
    }
    for name in names {
        folder.write("root/include/common.glsl", format!("#include \"{name}\"\n{COMMON}"));
        let build = |builder: Builder| builder.open().unwrap().build().unwrap();
        assert!(build(Builder::on_disk(folder.path("root"))).ok);
        let confined = build(Builder::on_disk(folder.path("root")).confine_includes(["."]));
        assert!(
            confined.diagnostics[0].help.as_ref().unwrap().contains("outside the folders"),
            "{name}"
        );
    }
}

#[test]
fn a_panic_is_reported_as_our_bug_and_costs_one_unit() {
    struct Faulty;
    impl FileSystem for Faulty {
        fn read(&self, path: &str) -> io::Result<Vec<u8>> {
            assert_ne!(path, "src/cursed.glsl");
            Err(io::ErrorKind::NotFound.into())
        }
    }
    let mut project = Project::with(Builder::with_file_system(Faulty), &SAMPLE);
    project.set(
        "src/other.frag",
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"cursed.glsl\"",
    );
    let build = project.workspace.build().unwrap();
    assert!(build.diagnostics.len() == 1 && build.diagnostics[0].is_bug(), "{build:?}");
    assert_eq!(build.changed.len(), 8);
    project.set("src/other.frag", "#version 450\nvoid main() {}");
    project.build_ok();
}
