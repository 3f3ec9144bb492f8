//! What the front ends and the back ends are told about a unit.

use std::time::Duration;

use shadekiln_backends::Options;
use shadekiln_ir::{Env, Name, Shared, Stage};

use crate::{Language, Target};

/// All that a front end is told, apart from the contents of files.
#[derive(Clone, Debug, Default, Hash)]
pub struct Source {
    pub path: Name,
    /// When it is not given, the file's first bytes or its name tell.
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    /// The one entry point to keep, or for HLSL the function to start from.
    pub entry: Option<Name>,
    pub env: Option<Env>,
    pub defines: Vec<(Name, Name)>,
    /// Values for specialization constants, by name or by id.
    pub specialize: Vec<(Name, Name)>,
    pub include: Vec<Name>,
    pub relaxed: bool,
    /// HLSL: `half` and the `min16` types have 16 bits, as with DXC's `-enable-16bit-types`.
    pub native_16bit: bool,
    /// HLSL: a matrix with no qualifier is `row_major`, as with `-Zpr`.
    pub row_major: bool,
    /// HLSL: 2018 or 2021, which is the default.
    pub hlsl_version: Option<u32>,
    /// The names of the warnings that are not reported.
    pub silence: Vec<Name>,
    /// Compile GLSL as one piece, not in slices.
    pub whole_units: bool,
    pub compiler: Option<Shared<Compiler>>,
    pub forms: Forms,
}

impl Source {
    /// Gives a macro a new value, or with `None` leaves it undefined.
    pub fn define(&mut self, name: &Name, value: Option<Name>) {
        self.defines.retain(|(other, _)| other != name);
        self.defines.extend(value.map(|value| (name.clone(), value)));
    }
}

/// Which forms of a binary input are wanted. This is all that a front end learns of the targets.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Forms {
    /// Direct3D bytecode as it was read.
    pub bytecode: bool,
    /// Nothing but that, so it need not be raised to IR.
    pub only_bytecode: bool,
    /// OpenCL kernels as they are, not turned into compute shaders.
    pub kernels: bool,
    /// Texel offsets must be constants, as in Vulkan.
    pub constant_offsets: bool,
}

/// All that the back ends are told.
#[derive(Clone, Debug, Default, Hash)]
pub struct Request {
    pub targets: Vec<Options>,
    pub optimize: bool,
}

impl Request {
    pub fn new(mut targets: Vec<Options>, env: Option<Env>, optimize: bool) -> Request {
        for options in &mut targets {
            (options.env, options.optimize) = (options.env.or(env), optimize);
        }
        let code: Vec<_> = targets.iter().filter(|it| !it.target.describes()).cloned().collect();
        for options in targets.iter_mut().filter(|it| it.target.describes()) {
            options.siblings = code.clone();
        }
        Request { targets, optimize }
    }

    pub fn forms(&self) -> Forms {
        let is_bytecode = |options: &Options| options.target.writes_dialect();
        let holds_kernels = |options: &Options| {
            Target::of(options.target).holds_kernels()
                && !matches!(options.env, Some(Env::Vulkan(_)))
        };
        let bytecode = self.targets.iter().any(is_bytecode);
        Forms {
            bytecode,
            only_bytecode: bytecode && self.targets.iter().all(is_bytecode),
            constant_offsets: self.targets.iter().any(|it| Target::of(it.target) == Target::Spirv),
            kernels: self.targets.iter().all(holds_kernels),
        }
    }
}

/// An outside program that turns a source into SPIR-V.
#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    pub name: Name,
    /// The program and its arguments, with placeholders.
    pub command: Vec<String>,
    /// A command that prints its version, so that an upgrade misses the cache.
    pub version: Vec<String>,
    pub timeout: Duration,
}
