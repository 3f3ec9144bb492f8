//! What earlier releases stored and printed. The fixtures are never edited: a release adds its own.

#[path = "releases/0.1/program.rs"]
mod program_0_1;

use serde_json::Value;
use shadekiln::reflect::Reflection;

use crate::support::{Folder, Tree, repository, walk};

fn fixtures() -> Tree {
    walk(&repository().join("tests/releases/0.1"))
}

fn workspace() -> Folder {
    let folder = Folder::new(&[]);
    for (path, bytes) in fixtures() {
        path.strip_prefix("workspace/").inspect(|path| folder.write(path, &bytes));
    }
    folder
}

/// A later release may add keys, and must keep the old ones.
#[track_caller]
fn assert_holds(new: &Value, old: &Value) {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => old.iter().for_each(|(key, old)| match &**key {
            // Wording and amounts of work may change. Their keys and types may not.
            "message" | "rendered" | "text" | "help" | "affects" | "milliseconds" | "ran" => {
                assert_eq!(std::mem::discriminant(&new[key]), std::mem::discriminant(old), "{key}");
            }
            _ => assert_holds(&new[key], old),
        }),
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_holds(new, old));
        }
        _ => assert_eq!(new, old),
    }
}

#[test]
fn the_events_the_manifest_and_reflection_keep_their_keys() {
    let (folder, fixtures) = (workspace(), fixtures());
    let events =
        folder.kiln("build --message-format json --focus FOG --no-cache").expect(0).events();
    let old = serde_json::Deserializer::from_slice(&fixtures["events.jsonl"]).into_iter();
    let old: Vec<Value> = old.map(Result::unwrap).collect();
    let known = events.into_iter().filter(|new| old.iter().any(|old| old["event"] == new["event"]));
    assert_holds(&known.collect(), &old.clone().into());
    for (fixture, path) in [
        ("manifest.json", "manifest.json"),
        ("reflect.json", "reflect/shaders/a.frag.LEVEL-LOW.json"),
    ] {
        let new = serde_json::from_str(&folder.read(&format!("out/{path}"))).unwrap();
        assert_holds(&new, &serde_json::from_slice(&fixtures[fixture]).unwrap());
    }
    let reflection: Reflection = serde_json::from_slice(&fixtures["reflect.json"]).unwrap();
    assert_eq!(reflection.specialization_constants[0].default, "2");
}

#[test]
fn an_old_manifest_and_an_old_cache_still_open() {
    let (folder, fixtures) = (workspace(), fixtures());
    folder.write("out/manifest.json", &fixtures["manifest.json"]);
    folder.write("out/spirv/shaders/b.hlsl.blur.spv", "old");
    folder.write("cache/v1/old.pack", &fixtures["cache.pack"]);
    folder.edit("workspace.toml", "{ blur = \"compute\" }", "{ blur = \"compute\" }\ntargets = []");
    assert_eq!(folder.build("")["removed"], 1);
    assert!(folder.tree("out") == folder.clean());
}
