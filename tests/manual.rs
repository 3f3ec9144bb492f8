//! The manual's first page works as written, and its links lead somewhere.

use crate::support::{Folder, repository, walk};

#[test]
fn the_first_steps_build() {
    let page = std::fs::read_to_string(repository().join("docs/first-steps.md")).unwrap();
    let (folder, pieces) = (Folder::new(&[]), Vec::from_iter(page.split("```")));
    for pair in pieces.chunks_exact(2) {
        let (language, code) = pair[1].split_once('\n').unwrap();
        if language == "sh" {
            folder.kiln(code.strip_prefix("kiln ").unwrap()).expect(0);
            continue;
        }
        // The text before a block names its file, to which the block is added.
        let mut names = pair[0].rsplit('`');
        let name = names.find(|it| it.starts_with("sky.") || *it == "workspace.toml").unwrap();
        folder.write(name, if folder.has(name) { folder.read(name) + code } else { code.into() });
    }
    assert!(folder.has("build/spirv/sky.frag.FOG.spv") && folder.has("build/hlsl/sky.vert.hlsl"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let docs = walk(&repository().join("docs")).into_keys().map(|name| format!("docs/{name}"));
    let mut broken = Vec::new();
    for page in
        docs.filter(|it| it.ends_with(".md")).chain(["README.md".into(), "CHANGELOG.md".into()])
    {
        let path = repository().join(&page);
        let text = std::fs::read_to_string(&path).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_the_heading = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
                        == anchor
            };
            let has_heading =
                || std::fs::read_to_string(&target).unwrap().lines().any(is_the_heading);
            if !link.contains("://") && (!target.exists() || !anchor.is_empty() && !has_heading()) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
