//! Turns the bytes of a source file into text.

use shadekiln_ir::Name;

/// Decodes UTF-8, or UTF-16 after a byte-order mark.
///
/// Bytes that are not valid become U+FFFD. That is harmless in a comment, and an error elsewhere.
pub fn decode(bytes: &[u8]) -> Name {
    encoding_rs::UTF_8.decode(bytes).0.as_ref().into()
}
