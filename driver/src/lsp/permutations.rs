//! The active permutation: choosing it, dimming what it leaves out, and showing its output.

use std::path::Path;

use lsp_server::{ErrorCode, Response};
use lsp_types::request::{Request, SemanticTokensRefresh, ShowDocument, ShowMessageRequest};
use lsp_types::{
    ExecuteCommandParams, Position, Range, SemanticToken, SemanticTokens, SemanticTokensParams,
    SemanticTokensResult, Uri,
};
use serde_json::{Value, json};
use shadekiln_project::{Target, suggest};
use shadekiln_queries::Unit;

use super::failure::{Answer, Failure};
use super::root::{Queries, Step};
use super::server::{Cursor, Prompt, Server};
use super::transport::notify;
use super::uri;

const PERMUTATIONS: &str = "kiln.permutations";
pub const SELECT_PERMUTATION: &str = "kiln.selectPermutation";
const SHOW_OUTPUT: &str = "kiln.showOutput";
const CHECK: &str = "kiln.check";
pub const COMMANDS: [&str; 4] = [PERMUTATIONS, SELECT_PERMUTATION, SHOW_OUTPUT, CHECK];

const ACTIVE_PERMUTATION: &str = "kiln/activePermutation";

/// The first and the last line of a region.
type Lines = (u32, u32);

impl<'db> Queries<'db> {
    /// The active unit, or if that leaves out the cursor's line, the first that compiles it.
    pub fn unit_at(&self, cursor: &Cursor) -> Answer<Option<Unit<'db>>> {
        let compiles = |unit: &Unit| {
            let skipped = unit.inspect(self.db, |view| view.skipped(&cursor.identity)).flatten();
            skipped.is_some_and(|skipped| {
                !skipped
                    .iter()
                    .any(|region| region.start < cursor.offset && cursor.offset < region.end)
            })
        };
        let active = self.active(&cursor.name);
        if active.as_ref().is_none_or(compiles) {
            return Ok(active);
        }
        Ok(self.readers(&cursor.name)?.into_iter().find(compiles).or(active))
    }
}

impl Server {
    /// The name of a document's active permutation, and the regions that it leaves out.
    fn active_permutation(&mut self, start: &Cursor) -> Answer<(Option<String>, Vec<Lines>)> {
        let (name, skipped) = self.roots[start.root].query(|it| {
            let Some(unit) = it.active(&start.name) else { return Ok((None, None)) };
            Ok((
                Some(unit.variant(it.db).to_string()),
                unit.inspect(it.db, |view| view.skipped(&start.identity)).flatten(),
            ))
        })?;
        let mut lines = Vec::new();
        for region in skipped.unwrap_or_default() {
            let [first, end] =
                [region.start, region.end].map(|offset| start.text.position(offset).line);
            // The lines of the two directives around it are not a part of it.
            let ends_at_directive = start.text.as_str().as_bytes().get(region.end) == Some(&b'#');
            let last = end.saturating_sub(ends_at_directive.into());
            if first < last {
                lines.push((first + 1, last));
            }
        }
        Ok((name, lines))
    }

    /// Tells the editor of each document of a root whose active permutation or dim regions changed.
    pub fn announce_permutations(&mut self, root: usize) -> Answer<()> {
        let mut has_changed = false;
        for path in Vec::from_iter(self.documents.keys().cloned()) {
            let Some(start) = self.start_of(&path).ok().filter(|start| start.root == root) else {
                continue;
            };
            let (name, lines) = self.active_permutation(&start)?;
            let range = |&(first, last): &(u32, u32)| {
                Range::new(
                    Position::new(first, 0),
                    start.text.position(start.text.line_range(last).end),
                )
            };
            let params = json!({ "uri": self.documents[&path].uri, "name": name, "inactive": Vec::from_iter(lines.iter().map(range)) });
            if self.announced.get(&path) != Some(&params) {
                notify(ACTIVE_PERMUTATION, &params);
                has_changed |= self.announced.insert(path, params).is_some();
            }
        }
        if has_changed && self.client.refreshes_semantic_tokens && !self.client.has_own_interface {
            self.request(SemanticTokensRefresh::METHOD, ());
        }
        Ok(())
    }

    /// Each line that is left out is one token of the type `comment`, which every theme dims.
    pub fn semantic_tokens(
        &mut self,
        params: SemanticTokensParams,
    ) -> Answer<Option<SemanticTokensResult>> {
        let start = self.start_of(&uri::to_path(&params.text_document.uri))?;
        let (mut data, mut previous) = (Vec::new(), 0);
        for line in
            self.active_permutation(&start)?.1.into_iter().flat_map(|(first, last)| first..=last)
        {
            let length = start.text.position(start.text.line_range(line).end).character;
            if length > 0 {
                data.push(SemanticToken {
                    delta_line: line - previous,
                    length,
                    ..SemanticToken::default()
                });
                previous = line;
            }
        }
        Ok(Some(SemanticTokens { result_id: None, data }.into()))
    }

    /// The arguments are a document and a name. Some editors can pass none, so the first defaults
    /// to the document that was touched last, and the user is asked for the second.
    pub fn execute(&mut self, params: ExecuteCommandParams) -> Answer<Option<Value>> {
        let Some(command) = COMMANDS.into_iter().find(|command| *command == params.command) else {
            let message = format!(
                "there is no command `{}`; {}",
                params.command,
                suggest(&params.command, &COMMANDS)
            );
            return Err(Failure::new(ErrorCode::InvalidParams, message));
        };
        if command == CHECK {
            return self.check(Step::Targets).map(|()| None);
        }
        let path = match params.arguments.first() {
            Some(document) => uri::to_path(&serde_json::from_value(document.clone())?),
            None => self.focus.clone().ok_or_else(|| Failure::refusal("open a shader first"))?,
        };
        let start = self.start_of(&path)?;
        let name: Option<String> =
            serde_json::from_value(params.arguments.get(1).cloned().unwrap_or_default())?;
        let variants = self.roots[start.root].query(|it| {
            Ok(Vec::from_iter(
                it.readers(&start.name)?.iter().map(|unit| unit.variant(it.db).clone()),
            ))
        })?;
        let mut names: Vec<String> = variants.iter().map(ToString::to_string).collect();
        let active = names.first().cloned();
        names.sort();
        let targets: Vec<String> = Target::ALL.iter().map(Target::to_string).collect();
        match (command, name) {
            (PERMUTATIONS, _) => {
                return Ok(Some(json!({ "active": active, "names": names, "targets": targets })));
            }
            (SHOW_OUTPUT, Some(target)) => return self.output(&start, &target).map(Some),
            (SHOW_OUTPUT, None) => {
                self.ask(SHOW_OUTPUT, &path, "Show the output for which target?", targets)
            }
            (_, None) => {
                self.ask(SELECT_PERMUTATION, &path, "Make which permutation active?", names)
            }
            (_, Some(name)) => {
                // A permutation alone will do, as in `FOG+LEVEL-2`.
                let by_name = variants.iter().find(|variant| variant.to_string() == name);
                let Some(variant) = by_name
                    .or_else(|| variants.iter().find(|variant| variant.permutation() == name))
                else {
                    let hint = shadekiln_project::nearest(&name, names.iter().map(String::as_str))
                        .map(|it| format!("; did you mean `{it}`?"));
                    return Err(Failure::refusal(format!(
                        "no permutation `{name}` reads `{}`{}",
                        start.name,
                        hint.unwrap_or_default()
                    )));
                };
                let chosen = &mut self.roots[start.root].chosen;
                chosen.retain(|other| {
                    (other.source(), other.entry()) != (variant.source(), variant.entry())
                });
                chosen.insert(0, variant.clone());
                self.announce_permutations(start.root)?;
            }
        }
        Ok(None)
    }

    fn ask(&mut self, command: &'static str, path: &Path, question: &str, choices: Vec<String>) {
        let actions: Vec<_> = choices.into_iter().map(|title| json!({ "title": title })).collect();
        let id = self.request(
            ShowMessageRequest::METHOD,
            json!({ "type": 3, "message": question, "actions": actions }),
        );
        self.prompt = Some(Prompt { id, command, uri: self.documents[path].uri.clone() });
    }

    /// Goes on with the command that asked, if this is the user's answer.
    pub fn answered(&mut self, response: Response) -> Answer<()> {
        let Some(Prompt { command, uri, .. }) =
            self.prompt.take_if(|prompt| prompt.id == response.id)
        else {
            return Ok(());
        };
        let Some(choice) = response
            .response_result
            .ok()
            .and_then(|mut result| result.get_mut("title").map(Value::take))
        else {
            return Ok(());
        };
        let arguments = vec![json!(uri), choice];
        match self.execute(ExecuteCommandParams {
            command: command.into(),
            arguments,
            ..Default::default()
        })? {
            Some(output) => self.show(&output),
            None => Ok(()),
        }
    }

    /// The active permutation's output, as text.
    fn output(&mut self, start: &Cursor, target: &str) -> Answer<Value> {
        let target: Target =
            target.parse().map_err(|reason| Failure::new(ErrorCode::InvalidParams, reason))?;
        let target = target.as_text();
        self.roots[start.root].query(|it| {
            let unit = it.active(&start.name).ok_or_else(|| Failure::refusal(format!("no shader reads `{}`", start.name)))?;
            let variant = unit.variant(it.db);
            let outputs = unit.preview(it.db, target).map_err(|error| {
                Failure::refusal(format!("`{variant}` has no `{target}` output: {}", crate::report::Diagnostic::resolve(it.db, &error)))
            })?;
            let mut texts = Vec::new();
            for bytes in outputs {
                texts.push(if target.is_binary() { disassemble(&bytes)? } else { String::from_utf8_lossy(&bytes).into_owned() });
            }
            let extension = if target.is_binary() { "spvasm" } else { target.extension() };
            let name = format!("{}.{extension}", shadekiln_project::paths::split(start.name.as_str()).1);
            Ok(json!({ "name": name, "permutation": variant.to_string(), "text": texts.join("\n") }))
        })
    }

    /// Opens an output in an editor that can only show files.
    fn show(&mut self, output: &Value) -> Answer<()> {
        let (name, text) = (
            output["name"].as_str().unwrap_or_default(),
            output["text"].as_str().unwrap_or_default(),
        );
        let folder = match self.scratch.take() {
            Some(folder) => folder,
            None => tempfile::Builder::new().prefix("kiln-output-").tempdir()?,
        };
        let path = self.scratch.insert(folder).path().join(name);
        std::fs::write(&path, text)?;
        if !self.client.shows_documents {
            self.say(format!("The output is in {}", path.display()));
            return Ok(());
        }
        let uri: Uri = uri::from_path(&path);
        self.request(ShowDocument::METHOD, json!({ "uri": uri, "takeFocus": true }));
        Ok(())
    }

    pub fn say(&self, message: String) {
        notify("window/showMessage", json!({ "type": 3, "message": message }));
    }
}

fn disassemble(spirv: &[u8]) -> Answer<String> {
    use rspirv::binary::Disassemble;
    match rspirv::dr::load_bytes(spirv) {
        Ok(module) => Ok(module.disassemble() + "\n"),
        Err(error) => {
            Err(Failure::refusal(format!("this SPIR-V cannot be shown as text: {error}")))
        }
    }
}
