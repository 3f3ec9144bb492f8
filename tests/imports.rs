//! Imports run one way between the modules of each crate. A folder's `mod.rs` and its own files
//! may import each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{repository, walk};

type Path = Vec<String>;

/// The words and marks of a file, without its comments, strings and tests.
fn tokens(text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut tokens = Vec::new();
    for line in code.lines() {
        let line = line.split("//").next().unwrap().replace("::", "§");
        let outside_strings = line.split('"').step_by(2).collect::<Vec<_>>().join(" ");
        let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
        for piece in outside_strings.split_inclusive(is_mark) {
            let word = piece.trim_end_matches(is_mark);
            let parts = [word, piece[word.len()..].trim()];
            tokens.extend(parts.into_iter().filter(|it| !it.is_empty()).map(String::from));
        }
    }
    tokens
}

/// Reads `a::b::{c, d::e}` at `at`, and adds each whole path.
fn read_paths(tokens: &[String], at: &mut usize, mut path: Path, found: &mut Vec<Path>) {
    loop {
        *at += 1;
        if tokens[*at - 1] == "{" {
            while tokens[*at] != "}" {
                read_paths(tokens, at, path.clone(), found);
                while !matches!(&*tokens[*at], "," | "}") {
                    *at += 1;
                }
                *at += usize::from(tokens[*at] == ",");
            }
            *at += 1;
            return;
        }
        match &*tokens[*at - 1] {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            word => path.push(word.into()),
        }
        if tokens.get(*at).is_none_or(|next| next != "§") {
            return found.push(path);
        }
        *at += 1;
    }
}

/// For each module of a crate, the paths that it names, and those among them that it exports.
fn modules(folder: &str) -> BTreeMap<Path, (Vec<Path>, Vec<Path>)> {
    let mut modules = BTreeMap::new();
    for (file, bytes) in walk(&repository().join(folder).join("src")) {
        let Some(stem) = file.strip_suffix(".rs").filter(|it| !it.contains("tests")) else {
            continue;
        };
        let module: Path =
            stem.split('/').filter(|it| !matches!(*it, "mod" | "lib")).map(Into::into).collect();
        let tokens = tokens(&String::from_utf8(bytes).unwrap());
        let (mut named, mut exported) = (Vec::new(), Vec::new());
        let mut at = 0;
        while at + 1 < tokens.len() {
            let is_export =
                at > 1 && tokens[at - 1] == "use" && matches!(&*tokens[at - 2], "pub" | ")");
            if is_export {
                read_paths(&tokens, &mut at, module.clone(), &mut exported);
            } else if matches!(&*tokens[at], "crate" | "super") && tokens[at + 1] == "§" {
                read_paths(&tokens, &mut at, module.clone(), &mut named);
            } else {
                at += 1;
            }
        }
        modules.insert(module, (named, exported));
    }
    modules
}

/// The module that defines what `path` names, after re-exports.
fn home(modules: &BTreeMap<Path, (Vec<Path>, Vec<Path>)>, path: &[String]) -> Path {
    let length = (0..=path.len()).rev().find(|&n| modules.contains_key(&path[..n])).unwrap();
    let exports = &modules[&path[..length]].1;
    match exports.iter().find(|export| export.last() == path.get(length) && **export != path) {
        Some(export) => home(modules, export),
        None => path[..length].to_vec(),
    }
}

/// The imports that are part of a circle. A folder counts as one module among its siblings.
fn circular_imports(folder: &str) -> Vec<String> {
    let modules = modules(folder);
    let mut imports: BTreeMap<Path, BTreeMap<Path, BTreeSet<&str>>> = BTreeMap::new();
    for (from, (named, _)) in &modules {
        for path in named {
            let to = home(&modules, path);
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            if shared < from.len() && shared < to.len() {
                let of_module = imports.entry(from[..=shared].to_vec()).or_default();
                of_module.entry(to[..=shared].to_vec()).or_default().insert(path.last().unwrap());
            }
        }
    }
    let reaches = |from: &Path, to: &Path| {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![from]);
        while let Some(module) = waiting.pop() {
            waiting.extend(
                imports
                    .get(module)
                    .into_iter()
                    .flat_map(BTreeMap::keys)
                    .filter(|it| seen.insert(*it)),
            );
        }
        seen.contains(to)
    };
    let mut found = Vec::new();
    for (from, of_module) in &imports {
        for (to, names) in of_module.iter().filter(|(to, _)| reaches(to, from)) {
            found.push(format!(
                "{folder}: {} takes {names:?} from {}",
                from.join("::"),
                to.join("::")
            ));
        }
    }
    found
}

#[test]
fn no_modules_import_each_other() {
    let mut crates = vec!["backends", "project", "queries", "driver", "driver/capi", "proof"];
    let more = std::env::var("CRATES").unwrap_or_default();
    crates.extend(more.split_terminator(','));
    let found: Vec<_> = crates.into_iter().flat_map(circular_imports).collect();
    assert!(found.is_empty(), "these imports go round in a circle:\n{}", found.join("\n"));
}

#[test]
fn a_path_is_traced_through_a_re_export() {
    let modules = modules("driver");
    let path = |text: &str| text.split("::").map(String::from).collect::<Path>();
    assert_eq!(home(&modules, &path("Style")), path("report::render"));
    assert!(modules[&path("session")].0.contains(&path("build::last_good::LastGood")));
}
