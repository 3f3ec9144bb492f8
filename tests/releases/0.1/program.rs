//! A program against the Rust API of release 0.1. Every later release must pass it as it is.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use shadekiln::{Builder, Compile, Event, FileSystem, Severity, Style, Target, Workspace};

struct Config;

impl FileSystem for Config {
    fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        match path {
            "workspace.toml" => {
                Ok("[profile.a]\n[[shader]]\npath = 'a.comp'\npermutations.N = [1, 2]".into())
            }
            _ => Err(std::io::ErrorKind::NotFound.into()),
        }
    }
}

const SOURCE: &str =
    "#version 450\nlayout(binding = 3) buffer B { uint n; };\nvoid main() { n = N; }";

#[test]
fn the_api_keeps_its_shape() -> Result<(), Box<dyn std::error::Error>> {
    static FINISHED: AtomicUsize = AtomicUsize::new(0);
    let workspace: Workspace = Builder::with_file_system(Config)
        .threads(1)
        .profile("a")
        .targets([Target::Spirv, "reflect".parse()?])
        .shard(1, 1)
        .write_outputs(false)
        .keep_bytes(true)
        .cache(false)
        .deny_warnings(true)
        .allow_compilers(false)
        .confine_includes(["."])
        .open()?;
    let subscription = workspace.subscribe(|event| match event {
        Event::Finished(build) => _ = FINISHED.fetch_add(build.units, Ordering::SeqCst),
        Event::Focused { changed, .. } => assert!(changed.len() <= 2),
        _ => {}
    });
    workspace.set_focus(Some("N=2"));
    workspace.set_file("a.comp", SOURCE);
    let build = workspace.build()?;
    assert!(build.ok && build.removed.is_empty() && build.duration > Duration::ZERO);
    assert_eq!(
        (build.changed.len(), build.ran("verify").len(), FINISHED.load(Ordering::SeqCst)),
        (4, 2, 2)
    );
    drop(subscription);

    let variant = workspace.variant("a.comp", &[("N", "2")])?;
    let (spirv, reflection) = (&variant.outputs[0], variant.outputs[1].reflection().unwrap());
    assert_eq!(
        (spirv.path(), spirv.entry(), spirv.stage()),
        ("spirv/a.comp.N-2.spv", Some("main"), Some("compute"))
    );
    assert_eq!(spirv.variant().defines().collect::<Vec<_>>(), [("N", "2")]);
    assert_eq!(
        (reflection.resources[0].binding, &*reflection.resources[0].members[0].name),
        (Some(3), "n")
    );
    let alone =
        Compile::new("a.comp", Target::Spirv).contents(SOURCE).define("N", "2").stage("comp").run();
    assert!(alone.ok && alone.outputs[0].bytes() == spirv.bytes());

    workspace.set_file("a.comp", SOURCE.replace("n = ", "m = "));
    let error = workspace.build()?.diagnostics.remove(0);
    let start = error.labels[0].start.unwrap();
    assert_eq!(
        (error.severity, error.code, start.line, start.column),
        (Severity::Error, "source", 3, 15)
    );
    assert!(
        error.render(Style::Short).starts_with("a.comp:3:15: ")
            && shadekiln::explain(error.code).is_some()
    );
    assert_eq!(workspace.inputs(), ["a.comp", "workspace.toml"]);
    Ok(())
}
