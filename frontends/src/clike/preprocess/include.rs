//! Finds included files and starts reading them.

use shadekiln_ir::{Code, Diagnostic, Name, Result};

use super::{Placed, Preprocessor, Reader};
use crate::clike::sites::{Provenance, Site};
use crate::clike::token::Kind;
use crate::clike::{Lexed, limits};

impl Preprocessor<'_, '_> {
    pub(super) fn include(&mut self, directive: Placed, rest: &[Placed]) -> Result<()> {
        // C lets a macro give the name.
        let expanded;
        let mut rest = rest;
        if rest.first().is_some_and(|first| first.token.is_word()) {
            expanded = self.expand_condition(rest)?;
            rest = &expanded;
        }
        let Some(header) = rest.first().filter(|header| header.token.is(Kind::Quoted)) else {
            return Err(self.error(directive.site, "`#include` needs a \"name\" or a <name>"));
        };
        self.expect_end(directive, &rest[1..])?;
        let quoted = header.token.text();
        let wanted = quoted[1..quoted.len() - 1].replace('\\', "/");
        let candidates = || self.candidates(&wanted, quoted.starts_with('<'));
        let Some((name, lexed)) = candidates().find_map(|path| self.files.open(&path)) else {
            let help = match candidates().find_map(|path| self.files.other_case(&path)) {
                Some(found) => format!("`{found}` differs only in letter case"),
                None => {
                    let mut tried: Vec<_> = candidates().map(|path| format!("`{path}`")).collect();
                    tried.dedup();
                    format!("looked for {}", tried.join(", "))
                }
            };
            let error =
                Diagnostic::error(Code::MissingInclude, format!("`{wanted}` was not found"));
            let place = Provenance::direct(header.site);
            return Err(self.sites.point(error.help(help), place, "included here"));
        };
        if !self.once.is_empty() && self.once.contains(&self.files.identity(&name)) {
            return Ok(());
        }
        if self.readers.len() > limits::INCLUDE_DEPTH {
            return Err(self.too_deep(&name, header.site));
        }
        if self.sites.inclusions() > limits::INCLUDES {
            let message = format!("the unit includes files over {} times", limits::INCLUDES);
            return Err(self.limit(header.site, message));
        }
        self.enter(name, lexed, header.site)
    }

    /// Answers `__has_include`.
    pub(super) fn can_include(&self, quoted: &str) -> bool {
        let wanted = quoted[1..quoted.len() - 1].replace('\\', "/");
        let mut candidates = self.candidates(&wanted, quoted.starts_with('<'));
        candidates.any(|path| self.files.open(&path).is_some())
    }

    /// A quoted name is looked for beside each open file first, innermost first. A name in
    /// angle brackets is looked for on the include path first.
    fn candidates(&self, wanted: &str, angled: bool) -> impl Iterator<Item = String> {
        let folders = || {
            let files = self.readers.iter().rev();
            files.map(|file| &file.name[..file.name.rfind(['/', '\\']).map_or(0, |end| end + 1)])
        };
        let absolute = wanted.starts_with('/') || wanted.get(1..3) == Some(":/");
        let before = folders().filter(move |_| !angled);
        let after = folders().filter(move |_| angled);
        let all = before.chain(self.options.include.iter().map(|folder| &**folder)).chain(after);
        all.take(if absolute { 1 } else { usize::MAX }).map(move |folder| match folder {
            _ if absolute || folder.is_empty() => wanted.to_owned(),
            _ if folder.ends_with(['/', '\\']) => [folder, wanted].concat(),
            _ => [folder, "/", wanted].concat(),
        })
    }

    /// A file may include itself behind a guard, so a cycle is an error only at the limit.
    fn too_deep(&self, name: &Name, site: Site) -> Diagnostic {
        let open = self.readers.iter().filter(|reader| reader.name == *name).count();
        if open < 2 {
            let message = format!("includes nest more than {} deep", limits::INCLUDE_DEPTH);
            return self.limit(site, message);
        }
        let mut error = self.limit(site, format!("`{name}` includes itself without end"));
        let mut seen = Vec::new();
        error.included_from.retain(|span| {
            let is_new = !seen.contains(span);
            seen.push(span.clone());
            is_new
        });
        error.help("guard it with `#pragma once` or `#ifndef`")
    }

    pub(super) fn enter(&mut self, name: Name, lexed: Lexed, from: Site) -> Result<()> {
        self.spend(lexed.0.len(), from)?;
        let first_site = self.sites.add(name.clone(), lexed.0.len(), from);
        let reader =
            Reader { name, lexed, first_site, next: 0, renumbered: None, string_number: 0 };
        self.readers.push(reader);
        Ok(())
    }
}
