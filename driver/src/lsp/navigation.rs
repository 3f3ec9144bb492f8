//! Definitions, references and symbols.

use lsp_types::{
    DocumentHighlight, DocumentHighlightParams, DocumentSymbol, DocumentSymbolParams,
    DocumentSymbolResponse, GotoDefinitionParams, GotoDefinitionResponse, Location,
    ReferenceParams, SymbolInformation, TextDocumentPositionParams, WorkspaceSymbolParams,
    WorkspaceSymbolResponse,
};
use rustc_hash::FxHashSet;
use shadekiln_ir::Span;
use shadekiln_project::config;
use shadekiln_queries::editor::{DeclaredSymbol, Mention, Role, SymbolKind};
use shadekiln_queries::{Unit, checked_units};

use super::failure::Answer;
use super::root::Queries;
use super::search::spot;
use super::server::{Cursor, Places, Server};
use super::text::is_word_character;
use super::uri;

/// An editor asks again as the user types, so a longer list helps nobody.
const MAX_SYMBOLS: usize = 1000;

fn symbol_kind(kind: SymbolKind) -> lsp_types::SymbolKind {
    use lsp_types::SymbolKind as Lsp;
    match kind {
        SymbolKind::Macro | SymbolKind::Constant => Lsp::CONSTANT,
        SymbolKind::Namespace => Lsp::NAMESPACE,
        SymbolKind::Struct => Lsp::STRUCT,
        SymbolKind::Enum => Lsp::ENUM,
        SymbolKind::Enumerator => Lsp::ENUM_MEMBER,
        SymbolKind::Type => Lsp::TYPE_PARAMETER,
        SymbolKind::Block => Lsp::INTERFACE,
        SymbolKind::Field => Lsp::FIELD,
        SymbolKind::Function => Lsp::FUNCTION,
        SymbolKind::Method => Lsp::METHOD,
        SymbolKind::Variable | SymbolKind::Parameter | SymbolKind::Keyword => Lsp::VARIABLE,
    }
}

impl<'db> Queries<'db> {
    /// All mentions in one unit of what the word at the cursor stands for.
    fn mentions_in(&self, unit: Unit<'db>, cursor: &Cursor, word: &str) -> Vec<Mention> {
        let here = (cursor.identity.clone(), cursor.offset as u32);
        let mut symbols = unit.inspect(self.db, |view| view.symbols(word)).unwrap_or_default();
        symbols.retain(|symbol| {
            symbol.kind.is_some()
                && symbol.mentions.iter().any(|it| spot(self.db, &it.span) == here)
        });
        symbols.into_iter().flat_map(|symbol| symbol.mentions).collect()
    }

    fn declared_symbols(&self, units: &[Unit<'db>]) -> Answer<Vec<DeclaredSymbol>> {
        let lists = self.map(&self.covering(units)?, |db, unit| {
            unit.inspect(db, |view| view.declared_symbols()).unwrap_or_default()
        })?;
        let mut seen = FxHashSet::default();
        let mut entries: Vec<_> = lists
            .into_iter()
            .flatten()
            .filter(|entry| seen.insert((spot(self.db, &entry.span), entry.name)))
            .collect();
        entries.sort_by_key(|entry| {
            (entry.extent.file.clone(), entry.extent.start, std::cmp::Reverse(entry.extent.end))
        });
        Ok(entries)
    }
}

/// The mentions of the first of `roles` that any has.
fn with_role(mentions: &[Mention], roles: [Role; 2]) -> Vec<Span> {
    let of_role = |role| {
        Vec::from_iter(mentions.iter().filter(|it| it.role == role).map(|it| it.span.clone()))
    };
    let mut spans =
        roles.into_iter().map(of_role).find(|spans| !spans.is_empty()).unwrap_or_default();
    spans.dedup();
    spans
}

#[expect(deprecated, reason = "the field has no default")]
fn flat_symbol(places: &mut Places, entry: &DeclaredSymbol) -> SymbolInformation {
    let (name, kind, location) =
        (entry.name.into(), symbol_kind(entry.kind), places.location(&entry.span));
    SymbolInformation { name, kind, tags: None, deprecated: None, location, container_name: None }
}

/// Makes each entry a child of the nearest one before it that holds it.
#[expect(deprecated, reason = "the field has no default")]
fn nested_symbols(places: &mut Places, mut entries: &[DeclaredSymbol]) -> Vec<DocumentSymbol> {
    let mut symbols = Vec::new();
    while let [entry, rest @ ..] = entries {
        let has_members = matches!(
            entry.kind,
            SymbolKind::Struct | SymbolKind::Block | SymbolKind::Enum | SymbolKind::Namespace
        );
        let count = rest
            .iter()
            .take_while(|inner| {
                has_members && inner.extent.end <= entry.extent.end && inner.extent != entry.extent
            })
            .count();
        symbols.push(DocumentSymbol {
            name: entry.name.into(),
            detail: Some(entry.code.clone()),
            kind: symbol_kind(entry.kind),
            tags: None,
            deprecated: None,
            range: places.location(&entry.extent).range,
            selection_range: places.location(&entry.span).range,
            children: Some(nested_symbols(places, &rest[..count]))
                .filter(|children| !children.is_empty()),
        });
        entries = &rest[count..];
    }
    symbols
}

impl Server {
    /// A cursor at the start of the word that `at` touches, and that word.
    pub fn word_cursor(
        &mut self,
        at: &TextDocumentPositionParams,
    ) -> Answer<Option<(Cursor, String)>> {
        let cursor = self.cursor(at)?;
        let Some((word, range)) = cursor.word() else { return Ok(None) };
        let word = word.to_owned();
        Ok(Some((Cursor { offset: range.start, ..cursor }, word)))
    }

    pub fn definition(
        &mut self,
        params: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        self.go_to(&params.text_document_position_params, [Role::Definition, Role::Declaration])
    }

    pub fn declaration(
        &mut self,
        params: GotoDefinitionParams,
    ) -> Answer<Option<GotoDefinitionResponse>> {
        self.go_to(&params.text_document_position_params, [Role::Declaration, Role::Definition])
    }

    /// What the active permutation takes comes first, and then what the others take in its place.
    fn go_to(
        &mut self,
        at: &TextDocumentPositionParams,
        roles: [Role; 2],
    ) -> Answer<Option<GotoDefinitionResponse>> {
        let cursor = self.cursor(at)?;
        let word = self.word_cursor(at)?;
        let spans = self.roots[cursor.root].query(|it| {
            let Some(unit) = it.unit_at(&cursor)? else { return Ok(Vec::new()) };
            if let Some(file) = unit
                .inspect(it.db, |view| view.included_at(&cursor.identity, cursor.offset))
                .flatten()
            {
                return Ok(vec![Span::new(file, 0..0)]);
            }
            let Some((start, word)) = &word else { return Ok(Vec::new()) };
            let mut spans = with_role(&it.mentions_in(unit, start, word), roles);
            for other in
                it.covering(&it.readers(&cursor.name)?)?.into_iter().filter(|other| *other != unit)
            {
                for span in with_role(&it.mentions_in(other, start, word), roles) {
                    if spans.iter().all(|known| spot(it.db, known) != spot(it.db, &span)) {
                        spans.push(span);
                    }
                }
            }
            let shader = unit.shader(it.db);
            let is_of_build = shader.permutations.axis(word).is_some()
                || shader.source.defines.iter().any(|(name, _)| **name == **word);
            if is_of_build {
                spans.extend(key_in_config(it, word));
            }
            Ok(spans)
        })?;
        let mut places = self.places(cursor.root);
        let locations: Vec<_> = spans.iter().map(|span| places.location(span)).collect();
        Ok(Some(locations).filter(|it| !it.is_empty()).map(GotoDefinitionResponse::Array))
    }

    pub fn references(&mut self, params: ReferenceParams) -> Answer<Option<Vec<Location>>> {
        let Some((cursor, word)) = self.word_cursor(&params.text_document_position)? else {
            return Ok(None);
        };
        let mut mentions =
            self.roots[cursor.root].query(|it| Ok(it.search(&cursor, &word)?.mentions(it.db)))?;
        mentions.retain(|mention| params.context.include_declaration || mention.role == Role::Use);
        let mut places = self.places(cursor.root);
        Ok(Some(mentions.iter().map(|mention| places.location(&mention.span)).collect()))
    }

    /// An editor asks whenever the cursor rests, so one permutation answers.
    pub fn highlights(
        &mut self,
        params: DocumentHighlightParams,
    ) -> Answer<Option<Vec<DocumentHighlight>>> {
        let Some((cursor, word)) = self.word_cursor(&params.text_document_position_params)? else {
            return Ok(None);
        };
        let mut spans = self.roots[cursor.root].query(|it| {
            let mentions = it
                .unit_at(&cursor)?
                .map(|unit| it.mentions_in(unit, &cursor, &word))
                .unwrap_or_default();
            let spans = mentions
                .into_iter()
                .map(|mention| mention.span)
                .filter(|span| spot(it.db, span).0 == cursor.identity);
            Ok(Vec::from_iter(spans.map(|span| (span.start as usize, span.end as usize))))
        })?;
        spans.sort();
        spans.dedup();
        Ok(Some(
            spans
                .into_iter()
                .map(|(start, end)| DocumentHighlight {
                    range: cursor.text.range(start..end),
                    kind: None,
                })
                .collect(),
        ))
    }

    pub fn document_symbols(
        &mut self,
        params: DocumentSymbolParams,
    ) -> Answer<Option<DocumentSymbolResponse>> {
        let start = self.start_of(&uri::to_path(&params.text_document.uri))?;
        let entries = self.roots[start.root].query(|it| {
            let mut entries = it.declared_symbols(&it.readers(&start.name)?)?;
            entries.retain(|entry| spot(it.db, &entry.span).0 == start.identity);
            Ok(entries)
        })?;
        let mut places = self.places(start.root);
        if self.client.takes_nested_symbols {
            return Ok(Some(DocumentSymbolResponse::Nested(nested_symbols(&mut places, &entries))));
        }
        Ok(Some(DocumentSymbolResponse::Flat(
            entries.iter().map(|entry| flat_symbol(&mut places, entry)).collect(),
        )))
    }

    /// A name matches if it holds the letters of the query in order, in any case.
    pub fn workspace_symbols(
        &mut self,
        params: WorkspaceSymbolParams,
    ) -> Answer<Option<WorkspaceSymbolResponse>> {
        let matches = |name: &str| {
            let mut letters = name.chars();
            params
                .query
                .chars()
                .all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
        };
        let mut symbols = Vec::new();
        for index in 0..self.roots.len() {
            let entries = self.roots[index]
                .query(|it| it.declared_symbols(&checked_units(it.db, it.open)))?;
            let mut places = self.places(index);
            symbols.extend(
                entries
                    .iter()
                    .filter(|entry| matches(entry.name))
                    .map(|entry| flat_symbol(&mut places, entry)),
            );
        }
        symbols.sort_by_key(|symbol| symbol.name.len());
        symbols.truncate(MAX_SYMBOLS);
        Ok(Some(WorkspaceSymbolResponse::Flat(symbols)))
    }
}

/// Where `workspace.toml` first has this name as a key.
fn key_in_config(queries: &Queries, name: &str) -> Option<Span> {
    let db: &dyn shadekiln_queries::Db = queries.db;
    let text = db.file(config::FILE).data(db).ok()?.text();
    let is_key = |at: &usize| {
        !text[..*at].ends_with(is_word_character)
            && text[at + name.len()..].trim_start_matches([' ', '"', '\'']).starts_with('=')
    };
    let start = text.match_indices(name).map(|(at, _)| at).find(is_key)?;
    Some(Span::new(config::FILE, start..start + name.len()))
}
