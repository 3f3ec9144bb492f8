//! A shader: one source, or one named entry point of it, with all its permutations.

use std::ops::Range;

use shadekiln_backends::Options;
use shadekiln_ir::{Code, Diagnostic, Name, Result, Shared};

use crate::config::permutations::{MAX_LISTED, Permutations, Point};
use crate::config::reader::span;
use crate::{Request, Source, Target, Variant, suggest};

#[derive(Clone, Hash)]
pub struct Shader {
    /// Without the defines of a permutation.
    pub source: Source,
    /// Its key in `[shader.entries]`.
    pub entry: Option<Name>,
    pub request: Shared<Request>,
    /// What takes its place if the source turns out to be Direct3D bytecode.
    pub request_for_bytecode: Shared<Request>,
    pub permutations: Permutations,
    /// The position of its programs among [`Project::groups`](crate::Project::groups).
    pub group: Option<usize>,
    /// Where `workspace.toml` names it.
    pub listed_at: Option<Range<usize>>,
    /// Why it cannot be built.
    pub error: Option<Diagnostic>,
    pub lacks: Lack,
    /// The tables of targets, among them those that it is not built for.
    pub options: Vec<Options>,
}

/// What keeps a file that is checked by itself from being a whole shader.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Lack {
    Nothing,
    /// So that it has none is no error.
    EntryPoint,
    /// It is GLSL whose meaning depends on a `#version` in some other file, so nothing is reported.
    Version,
}

impl Shader {
    pub fn new(source: Source, request: Request) -> Shader {
        Shader {
            source: Source { forms: request.forms(), ..source },
            entry: None,
            request_for_bytecode: Shared::new(request.for_bytecode()),
            request: Shared::new(request),
            permutations: Permutations::default(),
            group: None,
            listed_at: None,
            error: None,
            lacks: Lack::Nothing,
            options: Vec::new(),
        }
    }

    /// A request for one target, which need not be among its own. Reflection tells of those.
    pub fn request_for(&self, target: Target) -> Request {
        let mut wanted = vec![target];
        wanted.extend(self.request.wanted.iter().map(|&(target, _)| target));
        let mut request =
            Request::new(&wanted, &self.options, self.source.env, self.request.optimize);
        request.wanted.truncate(1);
        request.targets.truncate(1);
        request
    }

    /// The variants that a build makes.
    pub fn listed_variants(&self) -> Result<Vec<Variant>> {
        let Ok(points) = self.permutations.list() else {
            let path = &self.source.path;
            let message = format!("`{path}` has more permutations than the limit of {MAX_LISTED}");
            let error = Diagnostic::error(Code::Limit, message)
                .label(span(self.listed_at.clone().unwrap_or_default()), "this shader");
            return Err(error.help("list those that you need in `variants`, or `exclude` some"));
        };
        Ok(points.iter().map(|point| self.variant(point)).collect())
    }

    /// The variant with these values, and whether a build makes it. An axis that is left out
    /// takes its first value.
    pub fn find_variant(&self, values: &[(String, String)]) -> Result<(Variant, bool)> {
        let axes = &self.permutations.axes;
        let mut point = vec![0; axes.len()];
        for (name, value) in values {
            let Some(axis) = self.permutations.axis(name) else {
                let names: Vec<_> = axes.iter().map(|axis| &*axis.name).collect();
                let message = format!("`{}` has no axis `{name}`", self.source.path);
                return Err(Diagnostic::error(Code::Config, message).help(suggest(name, &names)));
            };
            let Some(index) = axes[axis].find(value) else {
                let (message, help) = axes[axis].lacks(value);
                return Err(Diagnostic::error(Code::Config, message).help(help));
            };
            point[axis] = index;
        }
        Ok((self.variant(&point), self.permutations.lists(&point)))
    }

    fn variant(&self, point: &Point) -> Variant {
        let choices =
            self.permutations.values(point).map(|(name, value)| (name.clone(), value.clone()));
        let name = self.permutations.name(point);
        Variant::new(self.source.path.clone(), self.entry.clone(), name, choices.collect())
    }

    /// What the front end is told about one of its variants.
    pub fn source_of(&self, variant: &Variant) -> Shared<Source> {
        let mut source = self.source.clone();
        for (name, value) in variant.choices() {
            source.define(name, value.definition());
            // One with parameters, such as `F(x)`, is not the word that a unit would ask for.
            if !name.contains('(') {
                source.axes.push(name.clone());
            }
        }
        Shared::new(source)
    }
}
