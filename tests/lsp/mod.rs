//! The language server, through its protocol.

mod assistance;
mod client;
mod diagnostics;
mod keystrokes;
mod navigation;
mod permutations;
mod protocol;
mod rename;
mod samples;

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "there is no {part:?} in {text:?}");
    }
}
