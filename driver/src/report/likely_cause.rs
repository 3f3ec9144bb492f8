//! Names what happened to a file on its way here, where its reader could only report a symptom.

use shadekiln_ir::{Code, Diagnostic, Place};
use shadekiln_project::language::{LFS_POINTER, is_binary};
use shadekiln_queries::Db;

/// Characters that come with text from a web page or a word processor.
const PASTED: [(&str, &str); 5] = [
    ("\u{a0}\u{2007}\u{202f}", "a no-break space"),
    ("\u{2002}\u{2003}\u{2009}\u{3000}", "a wide or narrow space"),
    ("\u{ad}\u{200b}\u{200c}\u{200d}\u{2060}\u{feff}", "an invisible character"),
    ("“”„‘’", "a curly quote"),
    ("–—−", "a typographic dash"),
];

/// What is the matter with the file that `error` points at, and what to do about it.
pub fn find(db: &dyn Db, error: &Diagnostic) -> Option<(String, &'static str)> {
    use Code::{Config, InvalidIr, InvalidSpirv, Preprocess, Source};
    let is_misread = matches!(error.code, Config | Preprocess | Source | InvalidSpirv | InvalidIr);
    let Place::Source(span) = &error.labels.first()?.place else { return None };
    let data = db.file(&span.file).data(db).ok();
    let text = data.filter(|it| is_misread && error.is_error() && !is_binary(&it.bytes))?.text();
    let (before, after) = text.split_at(text.floor_char_boundary(span.start as usize));
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or(after);
    of_file(text, line).map(|(what, help)| (what.into(), help)).or_else(|| of_line(line))
}

fn of_file(text: &str, line: &str) -> Option<(&'static str, &'static str)> {
    let starts = |mark: &str| {
        text.trim_start().get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark))
    };
    let has_line = |mark: &str| text.lines().any(|line| line.starts_with(mark));
    Some(if starts(LFS_POINTER) {
        ("the file is a Git LFS pointer", "run `git lfs pull`")
    } else if starts("<!doctype html") || starts("<html") {
        ("the file is a web page", "download the raw file")
    } else if starts("```") || line.starts_with("```") {
        ("the file holds a Markdown code fence", "remove the lines that start with ```")
    } else if has_line("<<<<<<< ") && has_line(">>>>>>> ") {
        ("the file holds a merge conflict", "resolve it, and remove its markers")
    } else if line.contains('\0') {
        ("the file is binary, or UTF-16 with no byte-order mark", "save it as UTF-8")
    } else {
        return None;
    })
}

fn of_line(line: &str) -> Option<(String, &'static str)> {
    let comment = ["//", "/*", " # ", " ; "].iter().filter_map(|mark| line.find(mark)).min();
    line[..comment.unwrap_or(line.len())].chars().find_map(|found| {
        let (_, what) = PASTED.iter().find(|(all, _)| all.contains(found))?;
        let code = u32::from(found);
        Some((format!("the line holds {what}, U+{code:04X}"), "type that part of it again"))
    })
}
