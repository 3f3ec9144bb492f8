//! One call of glslang, as a plain function from a request to a response.
//!
//! Both are serializable, so a call can be memoized, cached on disk or made in another process.

mod bindings;
mod ffi;
mod handles;
mod log;
mod repairs;
mod resources;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Env, Name, Severity, Stage};

use super::{Dialect, Options};

/// For cache keys. The library itself reports a wrong number.
pub const VERSION: &str = "glslang-sys 0.9.2+e1b562a";

/// The options that still matter after preprocessing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    pub dialect: Dialect,
    pub stage: Stage,
    pub env: Env,
    pub relaxed: bool,
    pub entry: Name,
}

impl Settings {
    pub(super) fn of(options: &Options) -> Settings {
        let Options { dialect, stage, env, relaxed, .. } = *options;
        let entry = options.entry.clone().unwrap_or_else(|| "main".into());
        Settings { dialect, stage, env, relaxed, entry }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    pub settings: Settings,
    /// Preprocessed source.
    pub text: String,
    /// The resources whose binding the author chose.
    pub bound: Vec<Name>,
    pub keep_uncalled: bool,
    /// Asks for `OpLine`.
    pub lines: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Response {
    /// Absent after an error. Bindings and locations that the author left open are not in it.
    pub words: Option<Vec<u32>>,
    pub messages: Vec<Message>,
}

/// A message as glslang worded it. A [`SourceMap`](super::SourceMap) makes a diagnostic of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Message {
    /// The line of the request's text, counted from 1.
    pub line: Option<u32>,
    pub severity: Severity,
    /// The token or construct that glslang names, if any.
    pub subject: String,
    pub text: String,
}

impl Message {
    pub(super) fn is_syntax_error(&self) -> bool {
        self.text.starts_with("syntax error")
    }

    /// Whether the subject is a variable or function that was not found.
    pub(super) fn is_unknown_name(&self) -> bool {
        self.text == "undeclared identifier" || self.text.starts_with("no matching overloaded")
    }
}

/// Compiles in this thread, which needs a large stack.
///
/// The first call for each language version builds glslang's tables of built-ins, under a lock.
pub fn run(request: &Request) -> Response {
    let (words, log) = ffi::compile(request);
    let mut messages = log::parse(&log);
    // glslang only warns, and goes on to write an empty entry point.
    for message in messages.iter_mut().filter(|it| it.text.contains("Entry point not found")) {
        message.severity = Severity::Error;
        message.text = format!("the entry function `{}` is not defined", request.settings.entry);
    }
    let failed = messages.iter().any(|message| message.severity == Severity::Error);
    if words.is_none() && !failed {
        let text = format!("glslang failed without naming an error: {}", log.trim());
        let subject = String::new();
        messages.push(Message { line: None, severity: Severity::Error, subject, text });
    }
    let words = words.filter(|_| !failed).map(|words| bindings::reopen(&words, &request.bound));
    let words = match words {
        Some(words) if request.settings.dialect == Dialect::Hlsl => handles::remove_copies(&words)
            .map(|words| repairs::apply(&words, &request.text))
            .map_err(|subject| {
                let text = "the built-in HLSL reader can keep a texture or sampler only in a \
                    parameter, or in a local variable that is assigned once, and a buffer only in a global";
                messages.push(Message {
                    line: None,
                    severity: Severity::Error,
                    subject,
                    text: text.into(),
                });
            })
            .ok(),
        words => words,
    };
    Response { words, messages }
}

/// glslang's own preprocessor, which is the oracle for ours.
pub fn preprocess(settings: &Settings, text: &str) -> Option<String> {
    ffi::preprocess(settings, text)
}
