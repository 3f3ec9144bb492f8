//! The text of `manifest.json`, and of the ledger, which has the same form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadekiln_project::names::is_output_path;

pub const NAME: &str = "manifest.json";
/// How every manifest starts.
const START: &str = "{\n  \"version\": 1,\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    #[serde(default)]
    pub target: String,
    #[serde(default)]
    pub source: String,
    #[serde(default)]
    pub permutation: String,
    #[serde(default)]
    pub defines: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
}

#[derive(Deserialize)]
pub struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    /// Only the ledger has it.
    pub workspace: Option<String>,
    pub outputs: Vec<Entry>,
}

/// The manifest. It has one entry a line, sorted by path, so that it diffs well.
pub fn print<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    let mut text = format!("{START}  \"outputs\": [").into_bytes();
    for (index, entry) in entries.enumerate() {
        text.extend(if index == 0 { &b"\n    "[..] } else { b",\n    " });
        serde_json::to_writer(&mut text, entry).expect("strings always serialize");
    }
    text.extend(b"\n  ]\n}\n");
    text
}

/// A printed manifest with the key `workspace` added.
pub fn with_workspace(manifest: &[u8], workspace: &str) -> Vec<u8> {
    let line = format!("{START}  \"workspace\": {},\n", serde_json::Value::from(workspace));
    [line.as_bytes(), &manifest[START.len()..]].concat()
}

/// Entries whose paths no output can have are left out, since the file can have been edited.
pub fn parse(bytes: &[u8]) -> Option<Manifest> {
    let mut manifest: Manifest = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).ok()?;
    manifest.outputs.retain(|entry| is_output_path(&entry.path));
    Some(manifest)
}

/// Whether these bytes are what is left of a manifest that was cut short.
pub fn is_truncated(bytes: &[u8]) -> bool {
    let start = format!("{START}  \"outputs\": [");
    bytes.iter().zip(start.as_bytes()).all(|(a, b)| a == b)
}
