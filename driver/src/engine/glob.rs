//! Finds the files that a path or a glob of `workspace.toml` names.

use globset::{GlobBuilder, GlobMatcher};
use shadekiln_queries::{join, split};

use crate::files::Files;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

pub struct Pattern {
    pub text: String,
    /// Absent for a plain path.
    matcher: Option<GlobMatcher>,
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

    /// The files, sorted. A plain path is returned whether it exists or not.
    pub fn find(&self, files: &Files, skipped: &[String]) -> Vec<String> {
        let Some(base) = self.base() else { return vec![self.text.clone()] };
        let is_deep = self.text.contains("**");
        let depth = self.text[base.len()..].trim_start_matches('/').matches('/').count();
        let (mut found, mut folders) = (Vec::new(), vec![(base.to_owned(), 0)]);
        while let Some((folder, level)) = folders.pop() {
            files.will_list(&folder);
            // Editors keep their drafts and locks in names that start with a dot.
            for name in files.list(&folder).iter().filter(|name| !name.starts_with('.')) {
                let path = join(files, &folder, name);
                if !name.ends_with('/') {
                    found.extend(self.is_match(&path).then_some(path));
                } else if (is_deep || level < depth)
                    && !skipped.contains(&path)
                    && !files.loops(&path)
                {
                    folders.push((path, level + 1));
                }
            }
        }
        found.sort();
        found
    }
}
