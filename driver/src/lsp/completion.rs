//! Completion and signature help.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, CompletionTextEdit,
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureHelpParams,
    SignatureInformation, TextEdit,
};
use shadekiln_project::glob::EntryKind;
use shadekiln_project::paths::{extension, join, normalize, split};
use shadekiln_queries::editor::{Description, SymbolKind};
use shadekiln_queries::{Db, Unit};

use super::failure::Answer;
use super::hover::comment;
use super::server::{Cursor, Server};

const DIRECTIVES: [&str; 14] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "include",
    "pragma",
    "error",
    "line",
    "version",
    "extension",
];

/// Files that no shader includes.
const NOT_TEXT: [&str; 8] = ["toml", "json", "png", "jpg", "dds", "ktx", "spv", "md"];

fn item_kind(kind: SymbolKind) -> CompletionItemKind {
    use CompletionItemKind as Lsp;
    match kind {
        SymbolKind::Macro | SymbolKind::Constant => Lsp::CONSTANT,
        SymbolKind::Namespace => Lsp::MODULE,
        SymbolKind::Struct | SymbolKind::Block => Lsp::STRUCT,
        SymbolKind::Enum => Lsp::ENUM,
        SymbolKind::Enumerator => Lsp::ENUM_MEMBER,
        SymbolKind::Type => Lsp::CLASS,
        SymbolKind::Field => Lsp::FIELD,
        SymbolKind::Function => Lsp::FUNCTION,
        SymbolKind::Method => Lsp::METHOD,
        SymbolKind::Variable | SymbolKind::Parameter => Lsp::VARIABLE,
        SymbolKind::Keyword => Lsp::KEYWORD,
    }
}

fn plain_item(label: &str, kind: CompletionItemKind) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(kind), ..CompletionItem::default() }
}

fn item(description: Description) -> CompletionItem {
    // Locals sort first, and built-ins last.
    let rank = if description.is_local { 0 } else { 1 + u8::from(description.code.is_empty()) };
    CompletionItem {
        sort_text: Some(format!("{rank}{}", description.name)),
        detail: Some(description.code).filter(|code| !code.is_empty()),
        ..plain_item(description.name, item_kind(description.kind))
    }
}

fn is_in_comment(before: &str) -> bool {
    let mut rest = before;
    while let Some(start) = rest.find('/') {
        rest = &rest[start + 1..];
        let end = match rest.as_bytes().first() {
            Some(b'/') => rest.find(['\n', '\r']),
            Some(b'*') => rest[1..].find("*/").map(|end| end + 3),
            _ => Some(0),
        };
        let Some(end) = end else { return true };
        rest = &rest[end..];
    }
    false
}

/// The files and folders that can follow `typed`, in each folder that `#include` searches.
fn include_paths(
    db: &dyn Db,
    unit: Option<Unit>,
    cursor: &Cursor,
    typed: &str,
) -> Vec<CompletionItem> {
    let (typed_folder, typed_name) = typed.rsplit_once('/').unwrap_or(("", typed));
    let range = cursor.text.range(cursor.offset - typed_name.len()..cursor.offset);
    let mut folders = vec![split(&cursor.name).0];
    if let Some(source) = unit.map(|unit| &unit.shader(db).source) {
        folders.push(split(&source.path).0);
        folders.extend(source.include.iter().map(|folder| &**folder));
    }
    let mut items: Vec<CompletionItem> = Vec::new();
    for folder in folders {
        let folder = normalize(&join(folder, typed_folder), |_| false);
        for (name, kind) in db.listing(&folder).entries() {
            let is_foreign =
                extension(name).is_some_and(|extension| NOT_TEXT.contains(&&*extension));
            if name.starts_with('.')
                || is_foreign
                || join(&folder, name) == cursor.name
                || items.iter().any(|item| item.label == *name)
            {
                continue;
            }
            let (text, kind) = match kind {
                EntryKind::Folder => (format!("{name}/"), CompletionItemKind::FOLDER),
                _ => (name.clone(), CompletionItemKind::FILE),
            };
            items.push(CompletionItem {
                text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, text))),
                ..plain_item(name, kind)
            });
        }
    }
    items
}

/// The macros, and the axes that this permutation leaves undefined.
fn macros(db: &dyn Db, unit: Unit) -> Vec<CompletionItem> {
    let mut items: Vec<_> =
        unit.inspect(db, |view| view.macros()).unwrap_or_default().into_iter().map(item).collect();
    items.extend(
        unit.shader(db)
            .permutations
            .axes
            .iter()
            .map(|axis| plain_item(&axis.name, CompletionItemKind::CONSTANT)),
    );
    items.sort_by(|a, b| a.label.cmp(&b.label));
    items.dedup_by(|a, b| a.label == b.label);
    items
}

fn signature(db: &dyn Db, overload: Description) -> SignatureInformation {
    let documentation = comment(db, &overload).map(Documentation::String);
    let (label, mut parameters) = (overload.code, Vec::new());
    let mut from =
        label.find(&format!("{}(", overload.name)).map_or(0, |at| at + overload.name.len());
    // Offsets, since two parameters of a built-in may have the same text.
    for parameter in overload.parameters.unwrap_or_default() {
        let Some(start) = label[from..].find(&parameter).map(|at| from + at) else { continue };
        from = start + parameter.len();
        let offsets = [start, from].map(|at| label[..at].encode_utf16().count() as u32);
        parameters.push(ParameterInformation {
            label: ParameterLabel::LabelOffsets(offsets),
            documentation: None,
        });
    }
    SignatureInformation {
        label,
        documentation,
        parameters: Some(parameters),
        active_parameter: None,
    }
}

impl Server {
    pub fn completion(&mut self, params: CompletionParams) -> Answer<Option<CompletionResponse>> {
        let cursor = self.cursor(&params.text_document_position)?;
        let start = cursor.text.word_at(cursor.offset).start;
        let (text, line) = (cursor.text.as_str(), cursor.text.line_before(cursor.offset));
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        let include = directive
            .and_then(|it| it.strip_prefix("include")?.trim_start().strip_prefix(['"', '<']));
        let trigger = params.context.and_then(|context| context.trigger_character);
        // These start a completion only where they start a path or end a `::`.
        let is_stray = match trigger.as_deref() {
            Some("\"" | "<" | "/") => include.is_none(),
            Some(":") => !line.ends_with("::"),
            _ => false,
        };
        // The `.` of `1.` selects nothing.
        let first_word = text[..start]
            .strip_suffix('.')
            .map_or(start, |before| cursor.text.word_at(before.len()).start);
        let is_number =
            text[first_word..cursor.offset].starts_with(|first: char| first.is_ascii_digit());
        if is_stray
            || include.is_some_and(|typed| typed.contains(['"', '>']))
            || include.is_none() && (is_number || is_in_comment(&text[..cursor.offset]))
        {
            return Ok(None);
        }
        let items = self.roots[cursor.root].query(|it| {
            let unit = it.unit_at(&cursor)?;
            if let Some(typed) = include {
                return Ok(include_paths(it.db, unit, &cursor, typed));
            }
            let Some(unit) =
                unit.filter(|unit| unit.inspect(it.db, |_| ()).is_some() || directive.is_none())
            else {
                return Ok(Vec::new());
            };
            Ok(match directive.map(|rest| rest.split_once([' ', '\t']).map(|(word, _)| word)) {
                Some(None) => DIRECTIVES
                    .iter()
                    .map(|name| plain_item(name, CompletionItemKind::KEYWORD))
                    .collect(),
                Some(Some("if" | "ifdef" | "ifndef" | "elif" | "undef")) => macros(it.db, unit),
                Some(Some("define")) | None => {
                    let found =
                        unit.inspect(it.db, |view| view.completions(&cursor.identity, start));
                    found.unwrap_or_default().into_iter().map(item).collect()
                }
                Some(Some(_)) => Vec::new(),
            })
        })?;
        Ok(Some(CompletionResponse::Array(items)))
    }

    pub fn signature_help(&mut self, params: SignatureHelpParams) -> Answer<Option<SignatureHelp>> {
        let cursor = self.cursor(&params.text_document_position_params)?;
        self.roots[cursor.root].query(|it| {
            let call = it.unit_at(&cursor)?.and_then(|unit| unit.inspect(it.db, |view| view.call_site(&cursor.identity, cursor.offset))?);
            let Some(call) = call.filter(|call| !call.overloads.is_empty()) else { return Ok(None) };
            let has_room = |overload: &Description| overload.parameters.as_ref().is_some_and(|list| list.len() > call.argument);
            Ok(Some(SignatureHelp {
                active_signature: Some(call.overloads.iter().position(has_room).unwrap_or(0) as u32),
                active_parameter: Some(call.argument as u32),
                signatures: call.overloads.into_iter().map(|overload| signature(it.db, overload)).collect(),
            }))
        })
    }
}
