//! Turns the suggestion of a diagnostic into an edit.
//!
//! A suggestion is written for people, with its code in backticks. Each kind is known here by its
//! wording, and has a test that fails if the two part ways.

use std::ops::Range;

use shadekiln_ir::Code;
use shadekiln_project::nearest;

use super::text::is_word_character;
use crate::report::Diagnostic;

pub struct Fix {
    pub title: String,
    /// The file that is edited, which for a `#version` or an `#extension` may be the shader's own.
    pub file: String,
    pub bytes: Range<usize>,
    pub text: String,
}

/// The first code in backticks after `lead`.
fn quoted_after<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(lead)?;
    Some(rest.split_once('`')?.0)
}

/// `source` gives the text of a file.
pub fn fixes(diagnostic: &Diagnostic, source: &mut dyn FnMut(&str) -> String) -> Vec<Fix> {
    let Some(label) = diagnostic.labels.first().filter(|label| label.start.is_some()) else {
        return Vec::new();
    };
    let (at, whole) = (label.bytes.clone(), label.source());
    let (help, old) = (diagnostic.help.as_deref().unwrap_or_default(), &whole[at.clone()]);
    let mut fixes = Vec::new();
    let mut add = |title: String, bytes: Range<usize>, text: String| {
        fixes.push(Fix { title, file: label.file.clone(), bytes, text })
    };

    let other_case =
        help.strip_suffix(" differs only in letter case").map(|path| path.trim_matches('`'));
    // `mix` for `lerp`, and the other way round. A whole formula would need the arguments.
    let translated =
        quoted_after(help, "SL, write `").filter(|word| word.chars().all(is_word_character));
    if let Some(meant) = quoted_after(help, "did you mean `").or(other_case).or(translated) {
        let (within, meant) = misspelt(diagnostic, old, meant);
        add(format!("Change to `{meant}`"), at.start + within.start..at.start + within.end, meant);
    } else if let Some(swizzle) = quoted_after(help, "use `.") {
        let text =
            if is_postfix(old) { format!("{old}.{swizzle}") } else { format!("({old}).{swizzle}") };
        add(format!("Add `.{swizzle}`"), at.clone(), text);
    } else if let Some(call) = quoted_after(help, "convert it with `") {
        add(format!("Convert with `{call}`"), at.clone(), call.replacen('…', old, 1));
    } else if let Some(call) = quoted_after(help, "add the rest, as in `") {
        add(format!("Change to `{call}`"), at.clone(), call.replacen("value", old, 1));
    } else if let Some(token) =
        quoted_after(&label.text, "expected `").filter(|_| label.text.ends_with("` after this"))
    {
        add(format!("Insert `{token}`"), at.end..at.end, token.into());
    } else if help.contains("remove the backslash") {
        add("Remove the backslash".into(), at.clone(), String::new());
    } else if help.contains("write `static const`") {
        let statement = whole[..at.start].rfind([';', '}', '\n']).map_or(0, |end| end + 1);
        let start = at.start - whole[statement..at.start].trim_start().len();
        let is_const = whole[start..].starts_with("const ");
        add(
            "Make it `static const`".into(),
            start..start,
            if is_const { "static " } else { "static const " }.into(),
        );
    } else if help.contains("guard it with `#pragma once`") {
        add("Add `#pragma once`".into(), 0..0, format!("#pragma once{}", line_end(whole)));
    }

    // These lines go at the top of the shader, even where the error is in a header.
    let shader = diagnostic.included_from.last().map_or(&label.file, |line| &line.file);
    for line in help.split('`').skip(1).step_by(2) {
        if line.starts_with("#extension ") || line.starts_with("#version ") {
            fixes.push(directive(line, shader, &source(shader)));
        }
    }
    fixes
}

/// The part of a label's text that `meant` corrects, and what to put there.
fn misspelt(diagnostic: &Diagnostic, old: &str, meant: &str) -> (Range<usize>, String) {
    let is_quoted =
        old.len() >= 2 && old.starts_with(['"', '\'', '<']) && old.ends_with(['"', '\'', '>']);
    if is_quoted {
        let inner = 1..old.len() - 1;
        if diagnostic.code != Code::MissingInclude.name() {
            return (inner, meant.into());
        }
        // The suggestion starts at the workspace's root, and the directive at some folder below.
        let mut parts: Vec<&str> = old[inner.clone()].split(['/', '\\']).collect();
        for (part, right) in parts
            .iter_mut()
            .rev()
            .zip(meant.rsplit('/'))
            .take_while(|(part, _)| !matches!(**part, "." | ".."))
        {
            *part = right;
        }
        return (inner, parts.join("/"));
    }
    let words = old.split(|letter| !is_word_character(letter)).filter(|word| !word.is_empty());
    let word = nearest(meant, words.filter(|word| *word != meant))
        .filter(|_| old.contains(char::is_whitespace))
        .unwrap_or(old);
    let start = old.find(word).unwrap_or(0);
    (start..start + word.len(), meant.into())
}

/// Whether a `.` can follow the expression without brackets around it.
fn is_postfix(expression: &str) -> bool {
    let mut depth = 0;
    for letter in expression.chars() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ if depth == 0 && !is_word_character(letter) && letter != '.' => return false,
            _ => {}
        }
    }
    // It may be a cast.
    !expression.starts_with('(')
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Puts a `#version` in the place of the one that is there, or an `#extension` after it.
fn directive(line: &str, file: &str, text: &str) -> Fix {
    let (mut version, mut start) = (None, 0);
    for existing in text.split_inclusive('\n') {
        if existing
            .trim_start()
            .strip_prefix('#')
            .is_some_and(|rest| rest.trim_start().starts_with("version"))
        {
            version = Some(start..start + existing.trim_end().len());
            break;
        }
        start += existing.len();
    }
    let end = line_end(text);
    let (verb, bytes, text) = match version {
        Some(version) if line.starts_with("#version") => ("Change to", version, line.into()),
        Some(version) => ("Add", version.end..version.end, format!("{end}{line}")),
        None => ("Add", 0..0, format!("{line}{end}")),
    };
    Fix { title: format!("{verb} `{line}`"), file: file.into(), bytes, text }
}
