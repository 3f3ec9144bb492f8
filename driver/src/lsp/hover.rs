//! Hovers: a declaration with its comment, its value, and where the host finds it.

use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};
use shadekiln_project::Target;
use shadekiln_queries::editor::Description;
use shadekiln_queries::{Db, Unit};

use super::failure::Answer;
use super::server::Server;
use crate::reflect::{Member, Reflection, Resource};

/// A built-in function may have a hundred.
const SHOWN_OVERLOADS: usize = 12;

/// The comment that ends on the line above a declaration, or else the one after it on its line.
pub fn comment(db: &dyn Db, description: &Description) -> Option<String> {
    let span = description.declared.as_ref()?;
    let text = db.file(&span.file).data(db).ok()?.text();
    let (before, after) = text.split_at_checked(span.start as usize)?;
    let (mut above, own_line) = before.rsplit_once('\n').unwrap_or(("", before));
    let mut lines = Vec::new();
    if own_line.trim().is_empty() {
        // `template <…>` is a part of the declaration.
        if let Some((rest, _)) =
            above.rsplit_once('\n').filter(|(_, line)| line.trim_start().starts_with("template"))
        {
            above = rest;
        }
        let last = above.rsplit('\n').next().unwrap_or_default().trim_end();
        match above.rfind("/*").filter(|_| last.ends_with("*/")) {
            Some(start)
                if above[..start]
                    .rsplit('\n')
                    .next()
                    .is_some_and(|code| code.trim().is_empty()) =>
            {
                lines.extend(
                    above[start + 2..]
                        .trim_end()
                        .trim_end_matches("*/")
                        .lines()
                        .map(|line| line.trim().trim_start_matches(['*', '!'])),
                );
            }
            _ => {
                lines.extend(
                    above
                        .rsplit('\n')
                        .map_while(|line| line.trim().strip_prefix("//"))
                        .map(|line| line.trim_start_matches(['/', '!'])),
                );
                lines.reverse();
            }
        }
    }
    if lines.is_empty() {
        lines.extend(
            after
                .lines()
                .next()?
                .split_once("//")
                .map(|(_, rest)| rest.trim_start_matches(['/', '!', '<'])),
        );
    }
    // A rule of dashes would make a heading of the line above it.
    lines.retain(|line| line.trim().is_empty() || line.contains(char::is_alphanumeric));
    let lines: Vec<_> =
        lines.into_iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
    Some(lines.join("\n").trim().to_owned()).filter(|comment| !comment.is_empty())
}

/// Text from a shader, shown as it is and not as Markdown.
fn escaped(text: &str) -> String {
    let mut markdown = String::new();
    for letter in text.chars() {
        match letter {
            '\\' | '*' | '<' | '[' | '#' | '&' => markdown.extend(['\\', letter]),
            '\n' => markdown += "  \n",
            _ => markdown.push(letter),
        }
    }
    markdown
}

fn slots(resource: &Resource) -> String {
    let mut parts = Vec::from_iter(
        resource
            .set
            .zip(resource.binding)
            .map(|(set, binding)| format!("set {set}, binding {binding}")),
    );
    for slot in &resource.slots {
        let set = slot.set.map(|set| format!(" in set {set}")).unwrap_or_default();
        parts.push(format!("{}: {} {}{set}", slot.target, slot.kind, slot.index));
    }
    parts.dedup();
    parts.join("; ")
}

/// Says where each member of this name lies in a struct or a block called `owner`.
fn offsets(
    members: &[Member],
    type_name: &str,
    wanted: (&str, &str),
    buffer: &str,
    lines: &mut Vec<String>,
) {
    let (owner, name) = wanted;
    for member in members {
        if member.name == name && type_name == owner {
            let within = if owner == buffer {
                format!("`{buffer}`")
            } else {
                format!("`{owner}`, in `{buffer}`")
            };
            lines.push(format!("offset {}, size {} in {within}", member.offset, member.size));
        }
        offsets(&member.members, &member.type_name, wanted, buffer, lines);
    }
}

/// What a host has to know of it.
fn placement(reflection: &Reflection, description: &Description) -> Vec<String> {
    let name = description.name;
    let global = description.global.as_deref();
    let mut lines = Vec::new();
    for resource in reflection.resources.iter().chain(&reflection.push_constants) {
        let is_block = description.kind == shadekiln_queries::editor::SymbolKind::Block
            && resource.type_name == name;
        let owner = description.member_of.as_deref();
        // A uniform outside any block is a member of one that has no name in the source.
        let is_loose = owner.is_none()
            && global.is_some()
            && resource.name != name
            && !reflection.resources.iter().any(|it| it.name == name);
        let known = lines.len();
        if let Some(owner) = owner.or(is_loose.then_some(&*resource.type_name)) {
            offsets(
                &resource.members,
                &resource.type_name,
                (owner, name),
                &resource.type_name,
                &mut lines,
            );
        }
        let is_own_member = lines.len() > known && global.is_some();
        if is_block || is_own_member || global.is_some() && resource.name == name {
            lines.push(slots(resource));
        }
    }
    for entry in reflection.entry_points.iter().filter(|_| global.is_some()) {
        let varyings =
            entry.inputs.iter().chain(&entry.outputs).filter(|varying| varying.name == name);
        lines.extend(varyings.map(|varying| format!("location {}", varying.location)));
    }
    lines.retain(|line| !line.is_empty());
    lines.dedup();
    lines
}

fn markdown(db: &dyn Db, unit: Unit, descriptions: &[Description]) -> String {
    let language = unit.shader(db).source.named_language().map_or("", |language| language.name());
    let first = &descriptions[0];
    let mut code: Vec<String> =
        descriptions.iter().take(SHOWN_OVERLOADS).map(|it| it.code.clone()).collect();
    if let Some(value) = &first.value {
        code[0] += &format!(" = {value}");
    }
    if descriptions.len() > SHOWN_OVERLOADS {
        code.push(format!("// and {} more", descriptions.len() - SHOWN_OVERLOADS));
    }
    let mut parts = vec![format!("```{language}\n{}\n```", code.join("\n"))];
    parts.extend(comment(db, first).map(|comment| escaped(&comment)));

    let may_be_placed = first.global.is_some()
        || first.member_of.is_some()
        || first.kind == shadekiln_queries::editor::SymbolKind::Block;
    if may_be_placed
        && let Ok(outputs) = unit.preview(db, Target::Reflect)
        && let Some(Ok(reflection)) = outputs.first().map(|json| serde_json::from_slice(json))
    {
        parts.extend(placement(&reflection, first));
    }
    parts.join("\n\n")
}

impl Server {
    pub fn hover(&mut self, params: HoverParams) -> Answer<Option<Hover>> {
        let Some((cursor, word)) = self.word_cursor(&params.text_document_position_params)? else {
            return Ok(None);
        };
        let value = self.roots[cursor.root].query(|it| {
            let Some(unit) = it.unit_at(&cursor)? else { return Ok(None) };
            let descriptions = unit
                .inspect(it.db, |view| view.describe_word(&cursor.identity, cursor.offset))
                .unwrap_or_default();
            let mut text = if descriptions.is_empty() {
                String::new()
            } else {
                markdown(it.db, unit, &descriptions)
            };
            if unit.shader(it.db).permutations.axis(&word).is_some() {
                let state =
                    if descriptions.is_empty() { "is not defined" } else { "has this value" };
                text += &format!(
                    "\n\nAn axis of workspace.toml, which {state} in `{}`.",
                    unit.variant(it.db)
                );
            }
            Ok(Some(text.trim_start().to_owned()).filter(|text| !text.is_empty()))
        })?;
        let range = Some(cursor.text.range(cursor.offset..cursor.offset + word.len()));
        Ok(value.map(|value| Hover {
            contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
            range,
        }))
    }
}
