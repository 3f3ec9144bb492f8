//! Renames, which are tried out before they are offered.
//!
//! The edited files are laid over the real ones, and every unit that reads them must then mean
//! what it did: the same tokens, each name bound as before, and no new error.

use std::collections::BTreeMap;

use lsp_types::{
    PrepareRenameResponse, RenameParams, TextDocumentPositionParams, TextEdit, WorkspaceEdit,
};
use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Span};
use shadekiln_project::Variant;
use shadekiln_queries::editor::{Doubt, Role, SymbolKind};
use shadekiln_queries::{Db, Unit, checked_units, project};

use super::failure::{Answer, Failure};
use super::root::{Queries, Root};
use super::search::{Found, spot};
use super::server::{Cursor, Server};
use super::text::is_word_character;
use crate::change::{Buffer, Change};
use crate::report;

/// The words to replace, by file, and the units that must keep their meaning.
struct Plan {
    files: BTreeMap<Name, Vec<Span>>,
    sources: Vec<Name>,
    uncompiled: Vec<Span>,
}

/// `file:line:column`.
fn place(db: &dyn Db, span: &Span) -> String {
    report::Diagnostic::resolve(db, &Diagnostic::error(Code::Source, "").label(span.clone(), ""))
        .labels[0]
        .to_string()
}

impl<'db> Queries<'db> {
    /// The reason why what was found cannot take another name, if there is one.
    fn obstacle(&self, found: &Found<'db>, old: &str) -> Option<String> {
        let db = self.db;
        let mentions = || found.symbols.iter().flat_map(|(_, symbol)| &symbol.mentions);
        for (unit, symbol) in &found.symbols {
            let shader = unit.shader(db);
            let (source, is_macro) = (&shader.source, symbol.kind == Some(SymbolKind::Macro));
            let is_in = |list: &[(Name, Name)]| list.iter().any(|(name, _)| **name == *old);
            let programs = shader
                .group
                .and_then(|group| Some(&project(db).as_ref().ok()?.groups[group].programs));
            let is_pinned = programs
                .into_iter()
                .flatten()
                .any(|(_, pins)| pins.names().any(|name| **name == *old));
            if is_macro && (shader.permutations.axis(old).is_some() || is_in(&source.defines)) {
                return Some("workspace.toml defines it".into());
            }
            if symbol.key.is_some() && (is_pinned || is_in(&source.specialize)) {
                return Some("workspace.toml names it".into());
            }
            if symbol.kind == Some(SymbolKind::Function)
                && source.entry.as_deref().unwrap_or("main") == old
            {
                return Some(format!("it is the entry point of `{}`", source.path));
            }
        }
        if mentions().all(|mention| mention.role == Role::Use) {
            return Some(match found.uncompiled.is_empty() {
                true => "it is built in, a part of a name that `##` makes, or not declared".into(),
                false => "no code that some permutation compiles declares it here".into(),
            });
        }
        if let Some(pasted) = mentions().find(|mention| mention.doubt == Some(Doubt::Pasted)) {
            return Some(format!(
                "the macro at {} makes this name, as by pasting with `##`",
                place(db, &pasted.span)
            ));
        }
        if let Some(guess) = mentions().find(|mention| mention.doubt == Some(Doubt::Unchecked)) {
            let why = "that code has an error, or is in an unused template or a local struct";
            return Some(format!(
                "what it means at {} is not known, as {why}",
                place(db, &guess.span)
            ));
        }
        if let Some(span) = &found.also_built_in {
            return Some(format!(
                "the word at {} also stands for something that is built in",
                place(db, span)
            ));
        }
        let is_cut_short = |unit: &&Unit| {
            unit.module(db).is_none() && unit.inspect(db, |view| !view.is_whole()).unwrap_or(false)
        };
        let unit = found.units.iter().find(is_cut_short)?;
        Some(format!("an error in a directive hides the rest of `{}`", unit.variant(db)))
    }

    fn plan(&self, cursor: &Cursor, old: &str, new: Option<&str>) -> Answer<Plan> {
        let found = self.search(cursor, old)?;
        if let Some(reason) = self.obstacle(&found, old) {
            return Err(Failure::refusal(format!("`{old}` cannot be renamed: {reason}")));
        }
        if let (Some(new), Some((unit, _))) = (new, found.symbols.first())
            && unit.inspect(self.db, |view| view.is_reserved(new)) == Some(true)
        {
            return Err(Failure::refusal(format!(
                "`{old}` cannot be renamed to `{new}`, which is a reserved word"
            )));
        }
        let mut files: BTreeMap<Name, Vec<Span>> = BTreeMap::new();
        for mention in found.mentions(self.db) {
            files.entry(spot(self.db, &mention.span).0).or_default().push(mention.span);
        }
        let mut sources: Vec<Name> =
            found.units.iter().map(|unit| unit.name(self.db).clone()).collect();
        sources.dedup();
        Ok(Plan { files, sources, uncompiled: found.uncompiled })
    }
}

/// What a rename must not change.
struct State {
    meanings: FxHashMap<Variant, Option<Fingerprint>>,
    errors: Vec<report::Diagnostic>,
}

impl Root {
    fn state(&mut self, plan: &Plan, names: [&str; 2]) -> Answer<State> {
        let (meanings, mut open) = self.query(|it| {
            // Without a workspace, shaders that are not open may include the header too.
            let open: Vec<_> = plan.sources.iter().map(|source| it.file(source)).collect();
            let mut units = checked_units(it.db, &open);
            units.retain(|unit| plan.sources.contains(unit.name(it.db)));
            let meanings =
                it.map(&units, |db, unit| unit.inspect(db, |view| view.meaning(names)))?;
            Ok((units.iter().map(|unit| unit.variant(it.db).clone()).zip(meanings).collect(), open))
        })?;
        open.extend_from_slice(&self.open);
        let mut errors = self.session.check_all(&open)?;
        errors.retain(report::Diagnostic::is_error);
        Ok(State { meanings, errors })
    }

    /// Gives the reason why the rename is not safe, if there is one.
    fn try_out(&mut self, plan: &Plan, old: &str, new: &str) -> Answer<Option<String>> {
        let before = self.state(plan, [old, new])?;
        let mut changes = Vec::new();
        for spans in plan.files.values() {
            let mut text = self.session.text(&spans[0].file).to_string();
            for span in spans.iter().rev() {
                text.replace_range(span.start as usize..span.end as usize, new);
            }
            changes.push((spans[0].file.to_string(), Buffer::Bytes(text.into_bytes().into())));
        }
        let kept: Vec<_> = changes
            .iter()
            .map(|(name, _)| Change::Buffer(name.clone(), self.files.own_buffer(name)))
            .collect();
        self.session.refresh(
            changes.into_iter().map(|(name, buffer)| Change::Buffer(name, Some(buffer))).collect(),
        );
        let after = self.state(plan, [old, new]);
        self.session.refresh(kept);
        let after = after?;

        if after.errors.len() > before.errors.len() {
            let is_new = |error: &&report::Diagnostic| {
                before.errors.iter().all(|known| known.message != error.message)
            };
            let error = after.errors.iter().find(is_new).unwrap_or(&after.errors[0]);
            return Ok(Some(format!("that would give an error: {}", error.message)));
        }
        let changed = before
            .meanings
            .iter()
            .filter(|(variant, meaning)| after.meanings.get(variant) != Some(meaning));
        let first = changed.map(|(variant, _)| variant.to_string()).min();
        Ok(first.map(|variant| format!("in `{variant}` a name would then stand for something else, or a macro would paste or quote other text")))
    }
}

impl Server {
    pub fn prepare_rename(
        &mut self,
        at: TextDocumentPositionParams,
    ) -> Answer<Option<PrepareRenameResponse>> {
        let Some((cursor, word)) = self.word_cursor(&at)? else { return Ok(None) };
        self.roots[cursor.root].query(|it| it.plan(&cursor, &word, None))?;
        Ok(Some(PrepareRenameResponse::Range(
            cursor.text.range(cursor.offset..cursor.offset + word.len()),
        )))
    }

    pub fn rename(&mut self, params: RenameParams) -> Answer<Option<WorkspaceEdit>> {
        let new = params.new_name.as_str();
        let (cursor, old) = self
            .word_cursor(&params.text_document_position)?
            .ok_or_else(|| Failure::refusal("there is no name here"))?;
        if !new.chars().all(is_word_character)
            || !new.starts_with(|first: char| !first.is_ascii_digit())
        {
            return Err(Failure::refusal(format!(
                "`{new}` is no name: use letters, digits and `_`, and no digit first"
            )));
        }
        let root = &mut self.roots[cursor.root];
        let plan = root.query(|it| it.plan(&cursor, &old, Some(new)))?;
        if new != old
            && let Some(reason) = root.try_out(&plan, &old, new)?
        {
            return Err(Failure::refusal(format!(
                "`{old}` cannot be renamed to `{new}`: {reason}"
            )));
        }
        if let Some(first) = plan.uncompiled.first() {
            let first = root.query(|it| Ok(place(it.db, first)))?;
            let others = match plan.uncompiled.len() {
                1 => String::new(),
                count => format!(" and in {} more places", count - 1),
            };
            self.say(format!(
                "`{old}` was left as it is at {first}{others}, which no permutation compiles."
            ));
        }

        let (mut places, mut files) = (self.places(cursor.root), Vec::new());
        for spans in plan.files.values() {
            let edits = spans
                .iter()
                .map(|span| TextEdit::new(places.location(span).range, new.into()))
                .collect();
            files.push((places.file(&spans[0].file).clone(), edits));
        }
        Ok(Some(self.workspace_edit(files)))
    }
}
