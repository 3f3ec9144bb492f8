//! `initialize`: what the editor can do, and what the server can.

use serde_json::{Value, json};

use super::permutations::COMMANDS;
use super::server::{Client, Server};
use super::uri;

impl Server {
    /// The parameters are read as plain JSON, so that a capability which we do not know or need
    /// cannot keep the server from starting.
    pub fn initialize(&mut self, params: &Value) -> Value {
        let has = |pointer: &str| params.pointer(pointer) == Some(&Value::Bool(true));
        self.client = Client {
            takes_versioned_edits: has("/capabilities/workspace/workspaceEdit/documentChanges"),
            takes_nested_symbols: has(
                "/capabilities/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            refreshes_semantic_tokens: has("/capabilities/workspace/semanticTokens/refreshSupport"),
            shows_documents: has("/capabilities/window/showDocument/support"),
            has_own_interface: has("/initializationOptions/ownInterface"),
        };
        let folders = params["workspaceFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|folder| &folder["uri"]);
        for folder in folders.chain([&params["rootUri"]]) {
            if let Some(path) =
                folder.as_str().and_then(|text| text.parse().ok()).map(|it| uri::to_path(&it))
                && !self.folders.contains(&path)
            {
                self.folders.push(path);
            }
        }

        let mut capabilities = json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": false } },
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": [".", ":", "#", "\"", "<", "/"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "definitionProvider": true,
            "declarationProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "codeActionProvider": true,
            "renameProvider": { "prepareProvider": true },
            "executeCommandProvider": { "commands": COMMANDS },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        if !self.client.has_own_interface {
            capabilities["semanticTokensProvider"] = json!({ "legend": { "tokenTypes": ["comment"], "tokenModifiers": [] }, "full": true });
        }
        json!({ "capabilities": capabilities, "serverInfo": { "name": "kiln", "version": env!("CARGO_PKG_VERSION") } })
    }
}
