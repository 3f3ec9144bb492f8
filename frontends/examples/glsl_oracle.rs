//! Compares our shortcuts with glslang's plain path, for the checks in `.ci/checks`.
//!
//! The argument is `preprocessor`, or `slicing` and at will the length of a passage.
//! Each line of standard input is one unit: a path, a stage, an environment, and then `relaxed` and
//! `NAME=VALUE` at will, with tabs between.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;

use shadekiln_frontends::glsl::{self, Dialect, Files, Lexed, Options, Part, Slice, Unit, glslang};
use shadekiln_frontends::{source, spirv};
use shadekiln_ir::{Name, Stage};

struct Disk;

impl Files for Disk {
    fn open(&self, path: &str) -> Option<(Name, Lexed)> {
        Path::new(path).is_file().then(|| (path.into(), glsl::lex(&self.text(path))))
    }

    fn text(&self, name: &str) -> Name {
        source::decode(&std::fs::read(name).expect("a listed file is readable"))
    }
}

fn options(fields: &[&str]) -> Options {
    let defines = fields.iter().filter_map(|field| field.split_once('='));
    Options {
        dialect: Dialect::Glsl,
        stage: Stage::named(fields[1]).expect("a stage"),
        env: fields[2].parse().expect("an environment"),
        relaxed: fields.contains(&"relaxed"),
        entry: None,
        defines: defines.map(|(name, value)| (name.into(), value.into())).collect(),
        include: Vec::new(),
    }
}

/// glslang prints a space between all tokens but these, and none in a `#pragma`.
fn tokens(text: &str) -> Vec<String> {
    let mut padded = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("#line")) {
        if line.starts_with("#pragma") {
            padded.extend(line.split_whitespace());
        } else {
            for character in line.chars() {
                let gap = if ";()[].,".contains(character) { " " } else { "" };
                padded.extend([gap, &character.to_string(), gap]);
            }
        }
        padded.push('\n');
    }
    padded.split_whitespace().map(str::to_owned).collect()
}

fn compare_preprocessors(path: &str, options: &Options, unit: &Unit) -> Result<String, String> {
    let mut text = Disk.text(path).to_string();
    let version = text.find("#version").ok_or("no #version")?;
    let after_version = version + text[version..].find('\n').ok_or("no code")? + 1;
    for (name, value) in &options.defines {
        text.insert_str(after_version, &format!("#define {name} {value}\n"));
    }
    // glslang looks for includes in the working folder.
    let folder = Path::new(path).parent().ok_or("no folder")?;
    std::env::set_current_dir(folder).map_err(|error| error.to_string())?;
    let request = unit.request();
    let theirs = glslang::preprocess(&request.settings, &text).ok_or("glslang refuses it")?;
    let (ours, theirs) = (tokens(&request.text), tokens(&theirs));
    match (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
        Some(at) => Err(format!("token {at} is {:?}, not {:?}", ours.get(at), theirs.get(at))),
        None => Ok("equal".into()),
    }
}

#[derive(Default)]
struct Parts {
    known: HashMap<Slice, Option<Rc<Part>>>,
    spliced: usize,
}

/// Compiles a slice, a long one in passages of about `length` tokens.
fn part(slice: Slice, length: usize, parts: &mut Parts) -> Option<Rc<Part>> {
    if !parts.known.contains_key(&slice) {
        let spliced = glsl::compile_passages(&slice, length, |it| part(it, length, parts));
        parts.spliced += usize::from(spliced.is_some());
        let part = spliced.or_else(|| Part::new(&slice, &glslang::run(&slice.request())));
        parts.known.insert(slice.clone(), part.map(Rc::new));
    }
    parts.known[&slice].clone()
}

fn compare_slices(unit: &Unit, length: usize, parts: &mut Parts) -> Result<String, String> {
    let response = glslang::run(&unit.request());
    let whole = response.words.as_ref().and_then(|words| spirv::split(words).ok());
    let sliced = glsl::compile_sliced(unit, length, |slice| part(slice, length, parts));
    let sliced = sliced.map(|sliced| (sliced.module, sliced.messages));
    let ((ours, parts), messages, mut whole) = match (sliced, whole) {
        (Ok((Some(module), messages)), Some(whole)) => (module, messages, whole),
        (Ok((None, _)), None) => return Ok("refused".into()),
        (Ok(_), _) => return Err("only one way has an error".into()),
        (Err(_), None) => return Ok("refused".into()),
        (Err(glsl::Whole::NothingToShare), _) => return Ok("only main".into()),
        (Err(reason), _) => return Ok(format!("fallback: {reason:?}")),
    };
    glsl::arrange(unit, &mut whole.interface);
    let theirs = &whole.interface;
    let functions: Vec<_> = parts.iter().flat_map(|part| part.function.clone()).collect();
    if let Some((a, b)) = ours.globals.iter().zip(&theirs.globals).find(|(a, b)| a != b) {
        return Err(format!("the global\n{a:?}\nshould be\n{b:?}"));
    }
    let agreements = [
        ("globals", ours.globals == theirs.globals),
        ("constants", ours.constants == theirs.constants),
        ("entry points", ours.entry_points == theirs.entry_points),
        ("features", ours.features == theirs.features),
        (
            "functions",
            functions.iter().map(spirv::decode).eq(whole.functions.iter().map(spirv::decode)),
        ),
        ("warnings", messages == response.messages),
    ];
    match agreements.iter().find(|(_, same)| !same) {
        Some((what, _)) => Err(format!("the {what} differ")),
        None => Ok("sliced and equal".into()),
    }
}

fn main() -> ExitCode {
    let slicing = std::env::args().nth(1).is_some_and(|mode| mode == "slicing");
    let length =
        std::env::args().nth(2).map_or(glsl::PASSAGE_LENGTH, |it| it.parse().expect("a number"));
    let (mut counts, mut parts) = (BTreeMap::<String, usize>::new(), Parts::default());
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let fields: Vec<_> = line.split('\t').collect();
        let (path, options) = (fields[0], options(&fields));
        let preprocessed = glsl::preprocess(&Disk, path, &options);
        let outcome = match &preprocessed.unit {
            Some(unit) if slicing => compare_slices(unit, length, &mut parts),
            Some(unit) => compare_preprocessors(path, &options, unit),
            None => Err(format!("{:?}", preprocessed.diagnostics)),
        };
        let outcome = outcome.inspect_err(|problem| println!("{path}: {problem}"));
        *counts.entry(outcome.unwrap_or("wrong".into())).or_default() += 1;
    }
    for (outcome, count) in &counts {
        println!("{count:6} {outcome}");
    }
    if slicing {
        println!("{:6} functions spliced from passages", parts.spliced);
    }
    let count = |prefix: &str| -> usize {
        counts.iter().filter(|(outcome, _)| outcome.starts_with(prefix)).map(|(_, n)| n).sum()
    };
    let passed = count("wrong") == 0 && count("fallback") * 10 < count("");
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
