//! The disk cache, across processes and checkouts.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, SAMPLE};

fn runs(finished: &Value) -> u64 {
    let ran = finished["ran"].as_object().unwrap().iter();
    ran.filter(|(phase, _)| *phase != "write").map(|(_, count)| count.as_u64().unwrap()).sum()
}

#[test]
fn a_build_with_nothing_changed_runs_and_touches_nothing() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    let times = || {
        let paths = folder.tree("").into_keys().chain(["build".into()]);
        paths
            .map(|path| fs::metadata(folder.path(&path)).unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let before = times();
    let finished = folder.counted_build("");
    assert_eq!((runs(&finished), &finished["written"]), (0, &0.into()));
    assert_eq!(folder.build("--no-cache")["written"], 0);
    assert_eq!(times(), before);
}

#[test]
fn another_checkout_hits_and_a_one_function_commit_redoes_one_function() {
    let (first, second) = (Folder::new(&SAMPLE), Folder::new(&SAMPLE));
    first.build("--cache-dir cache");
    fs::rename(first.path("cache"), second.path("cache")).unwrap();
    let finished = second.counted_build("--cache-dir cache");
    assert_eq!((runs(&finished), &finished["written"]), (0, &8.into()));

    second.edit("include/common.glsl", "0.25", "0.5");
    let ran = second.counted_build("--cache-dir cache")["ran"].clone();
    let counts = ["verify", "summarize", "codegen"].map(|phase| ran[phase].as_u64().unwrap());
    assert_eq!(counts, [1, 1, 2]);
    second.assert_clean();

    // Going back to the old text finds the old results.
    second.edit("include/common.glsl", "0.5", "0.25");
    assert_eq!(runs(&second.counted_build("--cache-dir cache")), 0);
    second.assert_clean();
}

#[test]
fn every_option_and_every_include_candidate_is_in_the_key() {
    let folder = Folder::new(&SAMPLE);
    folder.edit(
        "src/main.frag",
        "void main",
        "layout(binding = 0) uniform sampler2D lut;\nvoid main",
    );
    folder.build("");
    for setting in
        ["env = 'vulkan1.3'", "target.spirv.shifts.textures = 3", "target.glsl.version = 460"]
    {
        folder.edit("workspace.toml", "[workspace]", &format!("[workspace]\n{setting}"));
        assert_ne!(folder.build("")["written"], 0, "{setting}");
        folder.assert_clean();
    }
    folder.write("src/common.glsl", crate::support::COMMON.replace("0.25", "8.0"));
    assert_eq!(folder.build("")["written"], 4);
    folder.assert_clean();
}

#[test]
fn a_damaged_cache_is_a_miss_and_heals() {
    let folder = Folder::new(&SAMPLE);
    let build = || {
        shadekiln::Builder::on_disk(folder.path(""))
            .cache(true)
            .write_outputs(true)
            .open()
            .unwrap()
            .build()
            .unwrap()
    };
    build();
    let (sound, clean) = (folder.tree(".kiln"), folder.clean());
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..24 {
        ["build", ".kiln"].iter().for_each(|path| fs::remove_dir_all(folder.path(path)).unwrap());
        for (path, bytes) in &sound {
            let mut bytes = bytes.clone();
            match round {
                0 => bytes.clear(),
                1 => random.fill(&mut bytes),
                _ => (0..round)
                    .for_each(|_| *random.choice(&mut bytes).unwrap() ^= 1 << random.u8(..8)),
            }
            folder.write(&format!(".kiln/{path}"), bytes);
        }
        let damaged = build();
        assert!(
            damaged.ok && damaged.diagnostics.is_empty() && folder.tree("build") == clean,
            "round {round}"
        );
        // An entry is found damaged only when it is read, and one can hide another.
        let is_healed = |_| {
            fs::remove_dir_all(folder.path("build")).unwrap();
            build().ran("link").is_empty()
        };
        assert!((0..2).any(is_healed), "round {round}");
    }
}

#[test]
fn clearing_removes_our_files_alone() {
    let folder = Folder::new(&SAMPLE);
    folder.write("cache/notes.txt", "mine");
    folder.build("--cache-dir cache");
    let entries = |action: &str| {
        let run = folder.kiln(&format!("cache {action} --cache-dir cache --message-format json"));
        run.expect(0).events()[0]["entries"].as_u64().unwrap()
    };
    assert!(entries("") > 20);
    assert_eq!(entries("clear"), 0);
    assert_eq!(folder.read("cache/notes.txt"), "mine");
    assert_eq!(folder.counted_build("--cache-dir cache")["ran"]["verify"], 6);
}

#[test]
fn files_of_others_in_the_caches_own_folder_stay() {
    let folder = Folder::new(&SAMPLE);
    let names = ["draft-notes.txt", "level.pack", "last-build.json", "kiln-level.pack"];
    names.iter().for_each(|name| folder.write(&format!("data/v1/{name}"), "mine"));
    folder.edit("workspace.toml", "[workspace]", "[workspace]\ncache_dir = 'data'");
    folder.build("");
    folder.kiln("cache clear").expect(0);
    assert_eq!(Vec::from_iter(folder.tree("data").into_values()), [b"mine"; 4]);
}

#[test]
fn a_build_for_other_targets_hides_no_error() {
    let source =
        "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x += x; }";
    let folder = Folder::new(&[("a.comp", source)]);
    for (targets, status) in [("'glsl'", 0), ("'glsl', 'msl'", 1), ("'glsl'", 0)] {
        let config = format!("workspace.targets = [{targets}]\nshader = [{{ path = 'a.comp' }}]");
        folder.write("workspace.toml", config);
        let mut cached = folder.command("build -q");
        let cached = crate::support::Run::of(cached.env_remove("KILN_CHECK_CACHE")).expect(status);
        assert_eq!(cached.stderr, folder.kiln("check -q --no-cache").expect(status).stderr);
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_a_copy_are_not_the_same_to_the_cache() {
    let header = "#pragma once\nfloat f() { return 1.0; }";
    let shader = crate::support::frag("f()", "#include \"inc/c.glsl\"\n#include \"lib/c.glsl\"");
    let config = "shader = [{ path = 'a.frag' }]";
    let folder =
        Folder::new(&[("workspace.toml", config), ("a.frag", &shader), ("inc/c.glsl", header)]);
    folder.link("lib", "inc");
    folder.counted_build("");
    folder.remove("lib");
    folder.write("lib/c.glsl", header);
    crate::support::Run::of(folder.command("build").env_remove("KILN_CHECK_CACHE")).expect(1);
}

#[cfg(unix)]
#[test]
fn checking_the_cache_finds_a_hit_that_is_wrong() {
    // What the script reads is in no key, which is the kind of mistake that the check is for.
    let config = "shader = [{ path = 'a.frag' }]
        compilers.frag = { command = ['./cc', '{input}', '-o', '{output}'], version = ['true'] }";
    let shader = crate::support::frag("K", "");
    let folder = Folder::new(&[("workspace.toml", config), ("a.frag", &shader), ("k", "1")]);
    let kiln = crate::support::KILN;
    folder.write_script("cc", &format!("exec '{kiln}' compile -t spirv -DK=$(cat k) \"$@\""));
    folder.build("");
    folder.write("k", "2");
    assert!(folder.kiln("build").expect(70).stderr.contains("the disk cache holds another"));
}
