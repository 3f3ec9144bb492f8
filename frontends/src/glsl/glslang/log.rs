//! Reads glslang's log, whose lines look like `ERROR: 0:12: 'x' : undeclared identifier`.

use shadekiln_ir::Severity;

use super::Message;

const PREFIXES: &[(&str, Severity)] = &[
    ("ERROR: ", Severity::Error),
    ("WARNING: ", Severity::Warning),
    ("INTERNAL ERROR: ", Severity::Error),
    ("UNIMPLEMENTED: ", Severity::Error),
    // These come from the SPIR-V writer.
    ("error: ", Severity::Error),
    ("warning: ", Severity::Warning),
    ("Missing functionality: ", Severity::Error),
];

pub(super) fn parse(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let prefixed = |&(prefix, severity)| Some((line.strip_prefix::<&str>(prefix)?, severity));
        if let Some((rest, severity)) = PREFIXES.iter().find_map(prefixed) {
            messages.push(message(rest, severity));
        } else if let Some((number, text)) = hlsl_syntax_error(line) {
            let (line, text) = (Some(number), text.to_owned());
            messages.push(Message {
                line,
                severity: Severity::Error,
                subject: String::new(),
                text,
            });
        } else if let Some(last) = messages.last_mut() {
            last.text.extend([" ", line]);
        }
    }
    let is_summary = |message: &Message| {
        ["compilation terminated", "No code generated", "HLSL parsing failed"]
            .iter()
            .any(|ending| message.text.contains(ending))
    };
    if messages.iter().any(|message| message.severity == Severity::Error && !is_summary(message)) {
        messages.retain(|message| !is_summary(message));
    }
    messages
}

fn message(text: &str, severity: Severity) -> Message {
    let located = || {
        let (string, rest) = text.split_once(':')?;
        let (line, rest) = rest.split_once(": ")?;
        string.parse::<i32>().and(line.parse()).ok().map(|line| (Some(line), rest))
    };
    let (line, text) = located().unwrap_or((None, text));
    let quoted = text.strip_prefix('\'').and_then(|rest| rest.split_once("' :"));
    let (subject, text) = quoted.unwrap_or(("", text));
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    Message { line, severity, subject: subject.to_owned(), text }
}

/// `(12): error at column 1, HLSL parsing failed.`
fn hlsl_syntax_error(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = line.split_once('(')?.1.split_once("): error at column ")?;
    Some((number.parse().ok()?, rest.split_once(", ")?.1))
}
