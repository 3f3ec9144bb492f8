//! The paths of outputs. Whatever text goes in, a plain relative path comes out.

use shadekiln_ir::Fingerprint;

use crate::Target;

/// File systems allow 255 bytes in a name, which a source, a permutation and an entry share.
const MAX_NAME: usize = 250;
const MAX_ENTRY: usize = 64;

/// Eight hex digits that stand for `text`.
pub fn digest(text: &str) -> String {
    Fingerprint::of_bytes(text.as_bytes()).to_string()[..8].to_owned()
}

/// `text` as part of a file name. If that loses anything, a digest keeps it distinct.
pub fn plain(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    if text.chars().all(is_plain) && !text.contains("..") {
        return text.to_owned();
    }
    let kept = text.replace(|c| !is_plain(c) || c == '.', "_");
    format!("{kept}~{}", digest(text))
}

fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}~{}", &text[..text.floor_char_boundary(limit - 9)], digest(text))
}

/// `<target>/<source path>[.<permutation>][.<entry>].<ext>`
pub fn output_path(target: Target, source: &str, permutation: &str, entry: Option<&str>) -> String {
    let (folder, name) = crate::paths::split(source);
    let mut path = format!("{target}/");
    for part in folder.split('/').filter(|part| !part.is_empty()) {
        // A source outside the root must not lead out of the output folder.
        path += &if part == ".." { "__".into() } else { part.replace(':', "_") };
        path.push('/');
    }
    let entry = entry.map(|entry| format!(".{}", shorten(&plain(entry), MAX_ENTRY)));
    let tail = format!("{}.{}", entry.unwrap_or_default(), target.extension());
    let dot = if permutation.is_empty() { "" } else { "." };
    path + &shorten(&format!("{name}{dot}{permutation}"), MAX_NAME - tail.len()) + &tail
}

/// Whether `path` has the form of an output's. A manifest can have been edited.
pub fn is_output_path(path: &str) -> bool {
    let Some((target, rest)) = path.split_once('/') else { return false };
    let is_plain = |part: &str| {
        !(matches!(part, "" | "." | "..") || cfg!(windows) && part.contains(['\\', ':']))
    };
    let is_ours = |target: Target| rest.ends_with(&format!(".{}", target.extension()));
    target.parse().is_ok_and(is_ours) && rest.split('/').all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_leads_out_of_the_folder() {
        let long = "é".repeat(400);
        let texts = ["../../x", "/etc/x", "..", "a\\..\\b", "C:", "a\nb", "a/b", "a_b", &long];
        let mut seen = std::collections::HashSet::new();
        for text in texts {
            let path = output_path(Target::Glsl, "../../up/a.frag", &plain(text), Some(text));
            let name = path.strip_prefix("glsl/__/__/up/").unwrap();
            assert!(is_output_path(&path) && !name.contains(['/', '\\']) && name.len() <= 255);
            assert!(seen.insert(path));
        }
    }
}
