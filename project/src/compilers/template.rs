//! The `command` of a table of `[compilers]`, and its placeholders.

use shadekiln_ir::{Result, Stage};

use crate::{Source, suggest};

/// The names of the files that a compiler writes in its scratch folder.
pub const OUTPUT: &str = "out.spv";
pub const DEPFILE: &str = "out.d";

const PLACEHOLDERS: &[&str] = &[
    "input",
    "output",
    "depfile",
    "entry",
    "stage",
    "stage_ext",
    "hlsl_profile",
    "env",
    "define",
    "include",
];

/// Cuts an argument into pieces of literal text, each with the placeholder that follows it.
fn pieces(mut argument: &str) -> Vec<(&str, Option<&str>)> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = argument.split_once('{')
        && let Some((name, rest)) = rest.split_once('}')
    {
        pieces.push((text, Some(name)));
        argument = rest;
    }
    pieces.push((argument, None));
    pieces
}

pub fn check(command: &[String]) -> Result<(), String> {
    let all = command.iter().flat_map(|argument| pieces(argument));
    let names: Vec<_> = all.filter_map(|(_, name)| name).collect();
    if let Some(name) = names.iter().find(|name| !PLACEHOLDERS.contains(name)) {
        let hint = suggest(name, PLACEHOLDERS);
        return Err(format!("`command` has the unknown placeholder `{{{name}}}`; {hint}"));
    }
    match ["input", "output"].into_iter().find(|wanted| !names.contains(wanted)) {
        Some(missing) => Err(format!("`command` must hold `{{{missing}}}`")),
        None => Ok(()),
    }
}

pub fn hlsl_profile(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vs",
        Stage::TessControl => "hs",
        Stage::TessEval => "ds",
        Stage::Geometry => "gs",
        Stage::Task => "as",
        Stage::Mesh => "ms",
        Stage::Fragment => "ps",
        Stage::Compute => "cs",
        _ => "lib",
    }
}

/// A path that starts with `-` would be read as a flag, and one with `@` as a file of flags.
pub fn path_argument(path: &str) -> String {
    if path.is_empty() || path.starts_with(['-', '@']) { format!("./{path}") } else { path.into() }
}

/// What a placeholder stands for. An argument is repeated for each value.
fn values(placeholder: &str, source: &Source, scratch: &str) -> Result<Vec<String>> {
    Ok(match placeholder {
        "define" => source.defines.iter().map(|(name, text)| format!("{name}={text}")).collect(),
        "include" => source.include.iter().map(|folder| path_argument(folder)).collect(),
        "input" => vec![path_argument(&source.path)],
        "output" => vec![format!("{scratch}/{OUTPUT}")],
        "depfile" => vec![format!("{scratch}/{DEPFILE}")],
        "entry" => vec![source.entry.as_deref().unwrap_or("main").into()],
        "stage" => vec![source.stage()?.name().into()],
        "stage_ext" => vec![source.stage()?.extension().into()],
        "hlsl_profile" => vec![hlsl_profile(source.stage()?).into()],
        "env" => vec![source.env.map_or("vulkan1.0".into(), |env| env.to_string())],
        _ => unreachable!("`check` has refused other placeholders"),
    })
}

/// Fills in the placeholders. `scratch` is the folder for what the compiler writes.
pub fn fill(command: &[String], source: &Source, scratch: &str) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for argument in command {
        let mut spellings = vec![String::new()];
        for (text, placeholder) in pieces(argument) {
            let values = match placeholder {
                Some(name) => values(name, source, scratch)?,
                None => vec![String::new()],
            };
            let mut longer = Vec::new();
            for start in &spellings {
                longer.extend(values.iter().map(|value| format!("{start}{text}{value}")));
            }
            spellings = longer;
        }
        arguments.extend(spellings);
    }
    Ok(arguments)
}

/// The arguments that may name a file which the compiler reads, such as a script or a file of flags.
pub fn possible_files(command: &[String]) -> Vec<&str> {
    let mut files = Vec::new();
    for argument in command.iter().skip(1).filter(|argument| !argument.contains('{')) {
        let value = argument.split_once('=').map_or(argument.as_str(), |(_, value)| value);
        if !value.starts_with('-') && value.contains(['.', '/', '@']) {
            files.push(value.trim_start_matches('@'));
        }
    }
    files
}

/// The folders that the command itself puts on the include path.
pub fn include_folders(command: &[String]) -> Vec<&str> {
    let mut folders = Vec::new();
    for (index, argument) in command.iter().enumerate() {
        match argument.strip_prefix("-I") {
            Some("") => folders.extend(command.get(index + 1).map(String::as_str)),
            folder => folders.extend(folder),
        }
    }
    folders.retain(|folder| !folder.contains('{'));
    folders
}
