//! An editor, as far as the tests need one. It speaks to the real process.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Folder;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor<'a> {
    pub folder: &'a Folder,
    pub child: Child,
    stdin: ChildStdin,
    messages: Receiver<Value>,
    serial: i64,
    /// The text and the version of each open file.
    pub buffers: BTreeMap<String, (String, i64)>,
    /// The latest diagnostics of each file.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// All that the server has sent by itself.
    pub heard: Vec<Value>,
}

/// Where each line starts, whichever way lines end.
fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
    [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect()
}

pub fn position(text: &str, offset: usize) -> Value {
    let starts = line_starts(text);
    let line = starts.iter().rposition(|start| *start <= offset).unwrap();
    json!({ "line": line, "character": text[starts[line]..offset].encode_utf16().count() })
}

pub fn offset(text: &str, position: &Value) -> usize {
    let start = line_starts(text)[position["line"].as_u64().unwrap() as usize];
    let units: Vec<u16> = text[start..]
        .encode_utf16()
        .take(position["character"].as_u64().unwrap() as usize)
        .collect();
    start + String::from_utf16(&units).unwrap().len()
}

impl<'a> Editor<'a> {
    /// The server has not been initialized.
    pub fn spawn(folder: &'a Folder, mut command: std::process::Command) -> Editor<'a> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdin, mut stdout) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let mut line = String::new();
            while stdout.read_line(&mut line).unwrap() > 0 {
                let mut body =
                    vec![0; line.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap()];
                stdout.read_line(&mut line).unwrap();
                stdout.read_exact(&mut body).unwrap();
                _ = sender.send(serde_json::from_slice(&body).unwrap());
                line.clear();
            }
        });
        let (buffers, diagnostics, heard) = Default::default();
        Editor { folder, child, stdin, messages, serial: 0, buffers, diagnostics, heard }
    }

    pub fn start(folder: &'a Folder) -> Editor<'a> {
        Editor::spawn(folder, folder.command("lsp")).initialized()
    }

    pub fn initialized(mut self) -> Editor<'a> {
        let capabilities = json!({
            "workspace": { "workspaceEdit": { "documentChanges": true } },
            "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } },
            "window": { "showDocument": { "support": true } },
        });
        self.request(
            "initialize",
            json!({ "rootUri": self.uri(""), "capabilities": capabilities }),
        );
        self.notify("initialized", json!({}));
        self
    }

    pub fn uri(&self, path: &str) -> String {
        let whole = self.folder.path(path).to_str().unwrap().replace('\\', "/");
        let encode = |byte: u8| {
            if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        format!("file:///{}", whole.trim_start_matches('/').bytes().map(encode).collect::<String>())
    }

    fn path(&self, uri: &Value) -> String {
        let uri = uri.as_str().unwrap();
        let open = self.buffers.keys().find(|path| self.uri(path) == uri).cloned();
        open.unwrap_or_else(|| uri.strip_prefix(&self.uri("")).unwrap_or(uri).to_owned())
    }

    pub fn text(&self, path: &str) -> String {
        self.buffers.get(path).map_or_else(|| self.folder.read(path), |(text, _)| text.clone())
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.stdin.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Reads messages up to the first that `is_it`.
    #[track_caller]
    pub fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("the server has stopped");
            assert_ne!(message["method"], "window/logMessage", "{message}");
            if message["method"] == "textDocument/publishDiagnostics" {
                let list = message["params"]["diagnostics"].as_array().unwrap().clone();
                self.diagnostics.insert(self.path(&message["params"]["uri"]), list);
            }
            if message["method"].is_string() {
                self.heard.push(message.clone());
            }
            if is_it(&message) {
                return message;
            }
        }
    }

    /// Waits, with no request to prompt the server, until the diagnostics are these.
    #[track_caller]
    pub fn wait_for_diagnostics(&mut self, count: usize) {
        while self.diagnostics.values().flatten().count() != count {
            self.wait_for(|_| true);
        }
    }

    /// The result, or the error.
    #[track_caller]
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.serial += 1;
        let id = self.serial;
        self.send(json!({ "id": id, "method": method, "params": params }));
        let mut response =
            self.wait_for(|message| message["id"] == id && message["method"].is_null());
        if response["error"].is_null() {
            Ok(response["result"].take())
        } else {
            Err(response["error"].take())
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap()
    }

    #[track_caller]
    pub fn command(&mut self, command: &str, arguments: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({ "command": command, "arguments": arguments }),
        )
    }

    pub fn open(&mut self, path: &str) {
        self.open_with(path, &self.folder.read(path));
    }

    pub fn open_with(&mut self, path: &str, text: &str) {
        self.buffers.insert(path.into(), (text.into(), 1));
        let document =
            json!({ "uri": self.uri(path), "languageId": "plaintext", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, path: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(path) } }));
        self.buffers.remove(path);
    }

    /// Sends only the change, as editors do.
    pub fn splice(&mut self, path: &str, bytes: std::ops::Range<usize>, new: &str) {
        if !self.buffers.contains_key(path) {
            self.open(path);
        }
        let uri = self.uri(path);
        let (text, version) = self.buffers.get_mut(path).unwrap();
        let range =
            json!({ "start": position(text, bytes.start), "end": position(text, bytes.end) });
        text.replace_range(bytes, new);
        *version += 1;
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "range": range, "text": new }] });
        self.notify("textDocument/didChange", params);
    }

    #[track_caller]
    pub fn edit(&mut self, path: &str, old: &str, new: &str) {
        let start =
            self.text(path).find(old).unwrap_or_else(|| panic!("there is no {old:?} in {path}"));
        self.splice(path, start..start + old.len(), new);
    }

    pub fn save_all(&self) {
        for (path, (text, _)) in &self.buffers {
            self.folder.write(path, text);
        }
    }

    /// The place of the `|` in `marked`, which is otherwise a piece of the file.
    #[track_caller]
    pub fn at(&mut self, path: &str, marked: &str) -> Value {
        if !self.buffers.contains_key(path) {
            self.open(path);
        }
        let text = self.text(path);
        let start = text
            .find(&marked.replace('|', ""))
            .unwrap_or_else(|| panic!("there is no {marked:?} in {path}"));
        json!({ "textDocument": { "uri": self.uri(path) }, "position": position(&text, start + marked.find('|').unwrap()) })
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, path: &str, marked: &str) -> Value {
        let mut params = self.at(path, marked);
        params["context"] =
            json!({ "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn covered(&self, path: &str, range: &Value) -> String {
        let text = self.text(path);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }

    /// Each location as `path:line`, counted from 1.
    pub fn lines(&self, locations: &Value) -> Vec<String> {
        let line = |it: &Value| {
            format!(
                "{}:{}",
                self.path(&it["uri"]),
                it["range"]["start"]["line"].as_u64().unwrap() + 1
            )
        };
        locations.as_array().into_iter().flatten().map(line).collect()
    }

    /// Once all is checked: each diagnostic as `path: the text that it covers: message`.
    #[track_caller]
    pub fn settled(&mut self) -> Vec<String> {
        self.command("kiln.check", json!([]));
        let mut all = Vec::new();
        for (path, list) in &self.diagnostics {
            all.extend(list.iter().map(|it| {
                format!(
                    "{path}: {}: {}",
                    self.covered(path, &it["range"]),
                    it["message"].as_str().unwrap()
                )
            }));
        }
        all
    }

    #[track_caller]
    pub fn only_diagnostic(&mut self) -> String {
        let mut all = self.settled();
        assert_eq!(all.len(), 1, "{all:#?}");
        all.remove(0)
    }

    #[track_caller]
    pub fn assert_clean(&mut self) {
        assert_eq!(self.settled(), [""; 0]);
    }

    pub fn apply(&mut self, edit: &Value) {
        for change in edit["documentChanges"].as_array().unwrap() {
            let path = self.path(&change["textDocument"]["uri"]);
            assert_eq!(
                change["textDocument"]["version"],
                json!(self.buffers.get(&path).map(|it| it.1))
            );
            let text = self.text(&path);
            for edit in change["edits"].as_array().unwrap().iter().rev() {
                let bytes =
                    offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
                self.splice(&path, bytes, edit["newText"].as_str().unwrap());
            }
        }
    }

    /// Applies the rename, or gives the reason for its refusal.
    #[track_caller]
    pub fn rename(&mut self, path: &str, marked: &str, new: &str) -> Result<(), String> {
        let mut params = self.at(path, marked);
        params["newName"] = new.into();
        let edit = self
            .try_request("textDocument/rename", params)
            .map_err(|error| error["message"].as_str().unwrap().to_owned())?;
        self.apply(&edit);
        Ok(())
    }

    #[track_caller]
    pub fn hover(&mut self, path: &str, marked: &str) -> String {
        self.ask("hover", path, marked)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// What is offered at the `|` of `typed`, which for that moment stands in the place of `// here`.
    #[track_caller]
    pub fn while_typing(&mut self, method: &str, path: &str, typed: &str) -> Value {
        let (start, plain) = (self.text(path).find("// here").unwrap(), typed.replace('|', ""));
        self.edit(path, "// here", &plain);
        let at = position(&self.text(path), start + typed.find('|').unwrap());
        let result = self.request(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": self.uri(path) }, "position": at }),
        );
        self.splice(path, start..start + plain.len(), "// here");
        result
    }

    #[track_caller]
    pub fn offers(&mut self, path: &str, typed: &str) -> Vec<String> {
        let items = self.while_typing("completion", path, typed);
        items
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| item["label"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
