//! `manifest.json`: the list of what we wrote, and so of what we may remove.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::is_output_path;

pub const NAME: &str = "manifest.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub path: String,
    pub target: String,
    pub source: String,
    pub permutation: String,
    pub defines: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
}

/// One entry a line, sorted by path, so that the file diffs well.
pub fn print<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    let mut text = format!("{{\n  \"version\": {VERSION},\n  \"outputs\": [").into_bytes();
    for (index, entry) in entries.enumerate() {
        text.extend(if index == 0 { &b"\n    "[..] } else { b",\n    " });
        serde_json::to_writer(&mut text, entry).expect("strings always serialize");
    }
    text.extend(b"\n  ]\n}\n");
    text
}

/// The entries that can be ours, or `None` for the JSON of some other program.
pub fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(rename = "version")]
        _version: u32,
        outputs: Vec<Entry>,
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let Ok(Manifest { outputs: mut entries, .. }) = serde_json::from_str(&text) else {
        // What is no JSON at all is damaged, and is replaced. Nothing is removed on its word.
        return serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err().then(Vec::new);
    };
    entries.retain(|entry| is_output_path(&entry.path));
    Some(entries)
}
