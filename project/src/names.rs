//! The paths of outputs. Whatever text goes in, a plain relative path comes out.

use shadekiln_ir::Fingerprint;

use crate::Target;

/// Windows allows 259 characters in a whole path, and this leaves 58 for the output folder.
const MAX_PATH: usize = 200;
/// The most of that which a source's folders, or an entry point, may take.
const MAX_FOLDERS: usize = 96;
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

/// One part of a source's path, as a name that every system allows.
fn portable(name: &str) -> String {
    // Windows takes these for devices, whatever extension follows.
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_port =
        |port| stem.strip_prefix(port).is_some_and(|it| matches!(it.as_bytes(), [b'0'..=b'9']));
    if matches!(&*stem, "con" | "prn" | "aux" | "nul") || is_port("com") || is_port("lpt") {
        return portable(&format!("_{name}"));
    }
    let name = name.replace(|c: char| c.is_control() || "<>:\"|?*\\".contains(c), "_");
    // It also drops dots and spaces at the end, and `..` would lead out of the output folder.
    let kept = name.trim_end_matches(['.', ' ']);
    kept.to_owned() + &"_".repeat(name.len() - kept.len())
}

/// `<target>/<source path>[.<permutation>][.<entry>].<ext>`
pub fn output_path(target: Target, source: &str, permutation: &str, entry: Option<&str>) -> String {
    let (folder, name) = crate::paths::split(source);
    let parts = folder.split('/').filter(|part| !part.is_empty());
    let mut folders: String = parts.map(|part| portable(part) + "/").collect();
    let mut name = portable(name);
    if !permutation.is_empty() {
        name = format!("{name}.{permutation}");
    }
    let mut tail = format!(".{}", target.extension());
    if let Some(entry) = entry {
        tail = format!(".{}{tail}", shorten(&plain(entry), MAX_ENTRY));
    }

    let room = MAX_PATH - target.name().len() - 1 - tail.len();
    if folders.len() + name.len() > room && folders.len() > MAX_FOLDERS {
        folders = shorten(&folders, MAX_FOLDERS - 1) + "/";
    }
    format!("{target}/{folders}{}{tail}", shorten(&name, room - folders.len()))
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
    fn every_path_is_one_that_windows_allows() {
        let path =
            |source: &str| output_path(Target::Metallib, source, &"A+".repeat(99), Some("e"));
        assert!(
            path("aux/new. /a<b>/Com1.frag").starts_with("metallib/_aux/new__/a_b_/_Com1.frag.A+")
        );
        let deep = ["a", "b"].map(|last| path(&format!("{}{last}/x.frag", "folder/".repeat(40))));
        assert!(deep[0] != deep[1] && deep.iter().all(|path| path.len() <= MAX_PATH));
    }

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
