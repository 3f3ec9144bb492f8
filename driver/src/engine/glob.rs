//! Finds the files that a path or a glob of `workspace.toml` names.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use shadekiln_queries::{join, split};

use crate::files::Files;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

pub struct Pattern {
    pub text: String,
    /// Absent for a plain path.
    matcher: Option<GlobMatcher>,
}

#[derive(Default, PartialEq)]
pub struct Found {
    /// Sorted.
    pub paths: Vec<String>,
    /// The folders that could not be listed, each with the reason. They are not known to be empty.
    pub closed: Vec<(String, String)>,
}

impl Found {
    pub fn hides(&self, path: &str) -> bool {
        self.closed.iter().any(|(folder, _)| Path::new(path).starts_with(folder))
    }
}

impl Pattern {
    pub fn new(files: &Files, text: &str) -> Result<Pattern, globset::Error> {
        let text = files.name(text);
        let (folder, name) = split(&text);
        let is_plain =
            !text.contains(SPECIAL) || files.list(folder).iter().any(|other| other == name);
        // A workspace finds the same files whether or not its file system ignores case.
        let glob =
            || GlobBuilder::new(&text).literal_separator(true).case_insensitive(true).build();
        let matcher = if is_plain { None } else { Some(glob()?.compile_matcher()) };
        Ok(Pattern { text, matcher })
    }

    pub fn is_glob(&self) -> bool {
        self.matcher.is_some()
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.matcher.as_ref().is_some_and(|matcher| matcher.is_match(path))
    }

    /// The folder in which a glob starts to look.
    pub fn base(&self) -> Option<&str> {
        let special = self.text.find(SPECIAL).filter(|_| self.is_glob())?;
        Some(split(&self.text[..special]).0)
    }

    /// A plain path is found whether it exists or not. A closed folder holds what it did `before`.
    pub fn find(&self, files: &Files, skipped: &[String], before: &Found) -> Found {
        let mut found = Found::default();
        let Some(base) = self.base() else {
            return Found { paths: vec![self.text.clone()], ..found };
        };
        let is_deep = self.text.contains("**");
        let depth = self.text[base.len()..].trim_start_matches('/').matches('/').count();
        let mut folders = vec![(base.to_owned(), 0)];
        while let Some((folder, level)) = folders.pop() {
            files.will_list(&folder);
            let names = files.try_list(&folder).unwrap_or_else(|error| {
                found.closed.push((folder.clone(), error.to_string()));
                Vec::new()
            });
            // Editors keep their drafts and locks in names that start with a dot.
            for name in names.iter().filter(|name| !name.starts_with('.')) {
                let path = join(files, &folder, name);
                if !name.ends_with('/') {
                    found.paths.extend(self.is_match(&path).then_some(path));
                } else if (is_deep || level < depth)
                    && !skipped.contains(&path)
                    && !files.loops(&path)
                {
                    folders.push((path, level + 1));
                }
            }
        }
        let hidden: Vec<_> = before.paths.iter().filter(|path| found.hides(path)).collect();
        found.paths.extend(hidden.into_iter().cloned());
        found.paths.sort();
        found
    }
}
