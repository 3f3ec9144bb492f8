//! Outside compilers.

/// The name under which a shader asks for our own front end.
pub const BUILT_IN: &str = "built-in";
const PLACEHOLDERS: &[&str] = &[
    "input",
    "output",
    "depfile",
    "entry",
    "stage",
    "stage_ext",
    "hlsl_profile",
    "env",
    "define",
    "include",
];

/// The literal text and the placeholder that follows it, piece by piece.
pub fn pieces(mut argument: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        let placeholder = argument.split_once('{').and_then(|(text, rest)| {
            rest.split_once('}').map(|(name, rest)| ((text, Some(name)), rest))
        });
        let (piece, rest) = placeholder.unwrap_or(((argument, None), ""));
        (!std::mem::replace(&mut argument, rest).is_empty()).then_some(piece)
    })
}

pub fn check_command(command: &[String]) -> Result<(), String> {
    let names = || command.iter().flat_map(|argument| pieces(argument)).filter_map(|piece| piece.1);
    if let Some(name) = names().find(|name| !PLACEHOLDERS.contains(name)) {
        let hint = crate::suggest(name, PLACEHOLDERS);
        return Err(format!("`command` has the unknown placeholder `{{{name}}}`; {hint}"));
    }
    match ["input", "output"].into_iter().find(|wanted| !names().any(|name| name == *wanted)) {
        Some(missing) => Err(format!("`command` must hold `{{{missing}}}`")),
        None => Ok(()),
    }
}
