mod diagnostics;
mod generated;
mod passages;
mod preprocess;
mod slice;

use shadekiln_ir::{Diagnostic, Env, Name, Place, Span, Stage};

use super::*;

/// Files in memory. The first is the shader.
struct Project {
    files: Vec<(String, String)>,
    options: Options,
}

impl Files for Project {
    fn open(&self, path: &str) -> Option<(Name, Lexed)> {
        let (name, text) = self.files.iter().find(|(name, _)| name == path)?;
        Some((name.as_str().into(), lex(text)))
    }

    fn text(&self, wanted: &str) -> Name {
        self.files.iter().find(|(name, _)| name == wanted).unwrap().1.as_str().into()
    }

    fn other_case(&self, path: &str) -> Option<Name> {
        let (name, _) = self.files.iter().find(|(name, _)| name.eq_ignore_ascii_case(path))?;
        Some(name.as_str().into())
    }
}

impl Project {
    fn raw(text: &str) -> Project {
        let options = Options {
            dialect: Dialect::Glsl,
            stage: Stage::Fragment,
            env: Env::Vulkan(1),
            relaxed: true,
            entry: None,
            defines: Vec::new(),
            include: Vec::new(),
        };
        Project { files: vec![("a.frag".into(), text.into())], options }
    }

    fn new(text: &str) -> Project {
        Project::raw(&format!("#version 450\n{text}"))
    }

    fn with(mut self, name: &str, text: &str) -> Project {
        self.files.push((name.into(), text.into()));
        self
    }

    fn preprocess(&self) -> Preprocessed {
        preprocess(self, "a.frag", &self.options)
    }

    fn unit(&self) -> Unit {
        let Preprocessed { unit, diagnostics } = self.preprocess();
        unit.unwrap_or_else(|| panic!("{diagnostics:?}"))
    }

    /// The tokens after the `#version` line.
    fn expanded(&self) -> String {
        self.unit().request().text.lines().skip(1).collect::<Vec<_>>().join(" ")
    }

    fn map(&self) -> SourceMap<'_> {
        SourceMap::new(self, "a.frag", &self.options)
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let Preprocessed { unit, mut diagnostics } = self.preprocess();
        if let Some(unit) = unit {
            diagnostics.extend(self.map().diagnostics(&glslang::run(&unit.request()).messages));
        }
        diagnostics
    }

    fn only_error(&self) -> Diagnostic {
        let mut diagnostics = self.diagnostics();
        assert_eq!(diagnostics.len(), 1, "{diagnostics:#?}");
        diagnostics.remove(0)
    }

    /// `file:line text`
    fn show(&self, span: &Span) -> String {
        let text = self.text(&span.file);
        let line = text[..span.start as usize].matches('\n').count() + 1;
        format!("{}:{line} {}", span.file, &text[span.start as usize..span.end as usize])
    }

    fn labels(&self, diagnostic: &Diagnostic) -> Vec<String> {
        let show = |place: &Place| match place {
            Place::Source(span) => self.show(span),
            other => format!("{other:?}"),
        };
        diagnostic.labels.iter().map(|label| show(&label.place)).collect()
    }
}
