//! WGSL, through naga's parser, validator and SPIR-V writer.

mod limits;
mod locate;
mod overrides;
mod repairs;
#[cfg(test)]
mod tests;

use std::error::Error;

use naga::back::{pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use shadekiln_ir::{Code, Diagnostic, Env, Name, Result, Span};

#[cfg(feature = "wesl")]
pub(crate) use limits::check as check_limits;
pub use locate::locate;

/// A WGSL file, and how it is to be compiled.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Only names the file in diagnostics.
    pub path: &'a str,
    pub text: &'a str,
    pub env: Env,
    /// Values for overrides, by name or by id. Only those that cannot stay open are set here.
    pub specialize: &'a [(Name, Name)],
}

/// Writes one module with all the entry points.
pub fn compile(source: Source) -> Result<Vec<u32>> {
    source.compile(None)
}

/// The same, with the text and the line of each instruction.
pub fn compile_with_lines(source: Source) -> Result<Vec<u32>> {
    let language = spv::SourceLanguage::WGSL;
    source.compile(Some(spv::DebugInfo {
        source_code: source.text,
        file_name: source.path,
        language,
    }))
}

/// With 8-bit integers, naga would pack and unpack bytes through them, which few targets have.
fn capabilities() -> naga::FastHashSet<spirv::Capability> {
    let all = (0..8192).filter_map(spirv::Capability::from_u32);
    all.filter(|it| *it != spirv::Capability::Int8).collect()
}

impl Source<'_> {
    fn compile(&self, debug_info: Option<spv::DebugInfo>) -> Result<Vec<u32>> {
        limits::check(self.path, self.text)?;
        let (mut module, mut info) = self.parse(self.text)?;
        let (constants, mut values) = overrides::specializable(&module, self)?;
        let parsed = overrides::as_variables(self.text, &constants);
        if !constants.is_empty() {
            (module, info) = self.parse(&parsed)?;
        }
        values.extend(constants.iter().map(|constant| (constant.key(), 0.0)));
        let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &values)
            .map_err(|error| self.error(Code::Source, &error))?;
        let options = spv::Options {
            lang_version: (1, self.env.spirv().0),
            capabilities: Some(capabilities()),
            flags: spv::WriterFlags::DEBUG
                | spv::WriterFlags::LABEL_VARYINGS
                | spv::WriterFlags::CLAMP_FRAG_DEPTH,
            // WGSL keeps every access within its variable, which no other target promises.
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                buffer: BoundsCheckPolicy::Restrict,
                image_load: BoundsCheckPolicy::Restrict,
                binding_array: BoundsCheckPolicy::Restrict,
            },
            force_loop_bounding: false,
            // The spans are offsets into what was parsed.
            debug_info: debug_info.map(|it| spv::DebugInfo { source_code: &parsed, ..it }),
            ..spv::Options::default()
        };
        let words = spv::write_vec(&module, &info, &options, None)
            .map_err(|error| self.error(Code::Unsupported, &error))?;
        Ok(repairs::repair(&overrides::specialize(words, &constants)))
    }

    fn parse(&self, text: &str) -> Result<(naga::Module, ModuleInfo)> {
        let module = naga::front::wgsl::parse_str(text).map_err(|error| {
            let mut diagnostic = Diagnostic::error(Code::Source, error.message());
            let notes: Vec<_> = error.notes().collect();
            if notes.iter().any(|note| note.contains("recursion limit")) {
                let message = "this nests deeper than naga's parser can follow";
                return self.label(Diagnostic::error(Code::Limit, message), None);
            }
            diagnostic.help = (!notes.is_empty()).then(|| notes.join("\n"));
            self.label(diagnostic, error.labels())
        })?;
        let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
        let info = validator.validate(&module).map_err(|error| {
            let diagnostic = Diagnostic::error(Code::Source, with_causes(error.as_inner()));
            // naga lists the enclosing function first and the culprit last.
            let spans: Vec<_> = error.spans().map(|(span, _)| (*span, "")).collect();
            self.label(diagnostic, spans.last().copied())
        })?;
        Ok((module, info))
    }

    fn label<'t>(
        &self,
        mut diagnostic: Diagnostic,
        labels: impl IntoIterator<Item = (naga::Span, &'t str)>,
    ) -> Diagnostic {
        for (span, text) in labels {
            if let Some(range) = span.to_range().filter(|range| range.end <= self.text.len()) {
                let text = if text.is_empty() { "here" } else { text };
                diagnostic = diagnostic.label(Span::new(self.path, range), text);
            }
        }
        diagnostic.or_at(Span::new(self.path, 0..0))
    }

    fn error(&self, code: Code, error: &dyn Error) -> Diagnostic {
        self.label(Diagnostic::error(code, with_causes(error)), None)
    }
}

fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
