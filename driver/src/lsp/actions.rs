//! Code actions: the fixes of the diagnostics at a place, and a permutation that compiles it.

use std::collections::HashMap;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command, DocumentChanges,
    OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextEdit, WorkspaceEdit,
};
use serde_json::json;

use super::failure::Answer;
use super::fixes::fixes;
use super::permutations::SELECT_PERMUTATION;
use super::server::{Server, Shown};
use super::uri;

impl Server {
    pub fn workspace_edit(&self, files: Vec<(Shown, Vec<TextEdit>)>) -> WorkspaceEdit {
        if !self.client.takes_versioned_edits {
            return WorkspaceEdit::new(HashMap::from_iter(
                files.into_iter().map(|(file, edits)| (file.uri, edits)),
            ));
        }
        let mut changes = Vec::new();
        for (Shown { uri, version, .. }, edits) in files {
            let text_document = OptionalVersionedTextDocumentIdentifier { uri, version };
            changes.push(TextDocumentEdit {
                text_document,
                edits: edits.into_iter().map(OneOf::Left).collect(),
            });
        }
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(changes)),
            ..WorkspaceEdit::default()
        }
    }

    pub fn code_actions(
        &mut self,
        params: CodeActionParams,
    ) -> Answer<Option<Vec<CodeActionOrCommand>>> {
        let (document, asked) = (params.text_document.uri, params.range);
        let mut cursor = self.start_of(&uri::to_path(&document))?;
        cursor.offset = cursor.text.offset(asked.start);
        let mut actions = Vec::new();
        let mut places = self.places(cursor.root);
        for found in &self.roots[cursor.root].found {
            let Some((uri, shown)) = places.diagnostic(&found.diagnostic) else { continue };
            // Anywhere on its line will do.
            if uri != document
                || shown.range.end.line < asked.start.line
                || shown.range.start.line > asked.end.line
            {
                continue;
            }
            for fix in
                fixes(&found.diagnostic, &mut |name| places.file(name).text.as_str().to_owned())
            {
                let (file, label) = (places.file(&fix.file).clone(), &found.diagnostic.labels[0]);
                let bytes = if fix.file == label.file {
                    file.text.follow(label.source(), fix.bytes)
                } else {
                    Some(fix.bytes)
                };
                let Some(range) = bytes.map(|bytes| file.text.range(bytes)) else { continue };
                actions.push(CodeAction {
                    title: fix.title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![shown.clone()]),
                    edit: Some(
                        self.workspace_edit(vec![(file, vec![TextEdit::new(range, fix.text)])]),
                    ),
                    ..CodeAction::default()
                });
            }
        }

        let wants_others =
            params.context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::EMPTY));
        if wants_others {
            let other = self.roots[cursor.root].query(|it| {
                let unit =
                    it.unit_at(&cursor)?.filter(|unit| Some(*unit) != it.active(&cursor.name));
                Ok(unit.map(|unit| unit.variant(it.db).to_string()))
            })?;
            if let Some(name) = other {
                let title = format!("Switch to `{name}`, which compiles this line");
                let command = Command::new(
                    title.clone(),
                    SELECT_PERMUTATION.into(),
                    Some(vec![json!(document), json!(name)]),
                );
                actions.push(CodeAction { title, command: Some(command), ..CodeAction::default() });
            }
        }
        Ok(Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect()))
    }
}
