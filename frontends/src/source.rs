//! Turns the bytes of a source file into text.

use shadekiln_ir::Name;

/// Decodes UTF-8, or UTF-16 after a byte-order mark. Every line of the result ends in `\n`.
///
/// Bytes that are not valid become U+FFFD. That is harmless in a comment, and an error elsewhere.
pub fn decode(bytes: &[u8]) -> Name {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // A CRLF stays, so that offsets are those of the file.
    if text.match_indices('\r').all(|(at, _)| text.as_bytes().get(at + 1) == Some(&b'\n')) {
        return text.into();
    }
    text.split("\r\n").map(|line| line.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}
