//! File tests. Each file under `tests/files/` is an input, followed by sections of expected output:
//!
//! ```text
//! void main() {}
//! --- hlsl -O version=6.2
//! what that gives, or its diagnostics
//! --- spirv | glsl
//! what the output of one run gives as the input of the next
//! ```
//!
//! After the target come `-O`, `--relaxed`,  `-DNAME=VALUE`, `--env=`, `--stage=`,
//! `--entry=`, and keys of `[target.NAME]`. `BLESS=1 cargo test` rewrites the sections, and
//! `ONLY=text` runs just the files whose path holds that text.

use std::fs;

use shadekiln::{Compile, Style, Target};

use crate::support::{repository, walk};

fn configure(compile: Compile, flag: &str) -> Compile {
    match flag.split_once('=').unwrap_or((flag, "1")) {
        ("-O", _) => compile.optimize(true),
        ("-g", _) => compile.debug(true),
        ("--relaxed", _) => compile.relaxed(true),
        ("--native-16bit", _) => compile.native_16bit(true),
        ("--row-major", _) => compile.row_major(true),
        ("--hlsl-version", year) => compile.hlsl_version(year.parse().unwrap()),
        ("--silence", name) => compile.silence(name),
        ("--specialize", pair) => {
            pair.split_once('=').map(|(k, v)| compile.specialize(k, v)).unwrap()
        }
        ("--env", name) => compile.env(name),
        ("--stage", name) => compile.stage(name),
        ("--entry", name) => compile.entry(name),
        (name, value) if name.starts_with("-D") => compile.define(&name[2..], value),
        (key, value) => compile.option(key, value),
    }
}

fn run(name: &str, input: &str, heading: &str) -> String {
    let (mut name, mut bytes, mut text) =
        (name.to_owned(), input.as_bytes().to_vec(), String::new());
    for step in heading.split('|') {
        let mut words = step.split_whitespace();
        let target: Target = words.next().expect("a target").parse().unwrap();
        let compiled = words.fold(Compile::new(&name, target), configure).contents(&bytes).run();
        assert!(
            !compiled.diagnostics.iter().any(|it| it.is_bug()),
            "{name}: {:?}",
            compiled.diagnostics
        );
        text.extend(compiled.diagnostics.iter().map(|it| it.render(Style::Plain)));
        if !compiled.ok {
            return text;
        }
        bytes = compiled.outputs.iter().flat_map(|output| output.bytes()).copied().collect();
        name = format!("{name}.{}", target.extension());
    }
    text + &String::from_utf8(bytes).expect("a binary output, which needs `| ir` after it")
}

/// The file as it would be with each section up to date.
fn regenerate(name: &str, text: &str) -> String {
    let input = &text[..text.find("\n--- ").unwrap_or_else(|| panic!("{name} has no section")) + 1];
    let headings = text.lines().filter_map(|line| line.strip_prefix("--- "));
    let sections = headings
        .map(|heading| format!("--- {heading}\n{}\n", run(name, input, heading).trim_end()));
    input.to_owned() + &sections.collect::<String>()
}

#[test]
fn each_file_gives_its_expected_output() {
    let folder = repository().join("tests/files");
    let only = std::env::var("ONLY").unwrap_or_default();
    let mut cases = walk(&folder);
    cases.retain(|path, _| path.contains(&only));
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for (path, bytes) in cases {
        let expected = String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
        let actual = regenerate(path.rsplit('/').next().unwrap(), &expected);
        if actual == expected {
        } else if std::env::var("BLESS").is_ok_and(|value| value == "1") {
            fs::write(folder.join(&path), actual).unwrap();
        } else {
            let same = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
            let show = |text: &str| text.lines().skip(same).take(6).collect::<Vec<_>>().join("\n");
            let (expected, actual) = (show(&expected), show(&actual));
            failures.push(format!(
                "tests/files/{path}:{}\nexpected:\n{expected}\nfound:\n{actual}",
                same + 1
            ));
        }
    }
    assert!(failures.is_empty(), "{}\n\nSet BLESS=1 to accept.", failures.join("\n\n"));
}
