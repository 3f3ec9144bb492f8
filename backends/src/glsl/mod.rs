//! GLSL for Vulkan, for desktop OpenGL, and for OpenGL ES and WebGL.

mod atomic;
mod block;
mod builtin;
mod call;
mod counters;
mod es100;
mod feature;
mod global;
mod image;
mod instruction;
mod language;
mod legacy;
mod link;
mod ray;
mod reserved;
mod slots;
mod stage;
mod subgroup;
mod types;
mod varying;
mod vendor;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Code, Declaration, Diagnostic, Fingerprint, FingerprintMap, Global, GlslVersion,
    Interface, Result, Root, Stage, Symbol, Type,
};
use spirv::{Capability, MemoryModel};

use self::legacy::FIRST_MODERN;
pub use self::slots::assign_slots;
use crate::legalize::{self, Pass, Step};
use crate::text::{self, Emitter, Needs};
use crate::{Backend, Entry, LinkInputs, Options, Subject, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Dialect {
    Vulkan,
    Desktop,
    Es,
    /// WebGL 1's, which is a much smaller language.
    Es100,
}

impl Dialect {
    /// Those that any source can be written in, lowest first.
    fn versions(self) -> &'static [u32] {
        match self {
            Dialect::Vulkan => &[450, 460],
            Dialect::Desktop => &[330, 400, 410, 420, 430, 440, 450, 460],
            Dialect::Es => &[300, 310, 320],
            Dialect::Es100 => &[100],
        }
    }
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Plan {
    dialect: Dialect,
    version: Option<u32>,
    stage: Stage,
    /// A control shader's barrier must be in `main` itself, so this function takes that name.
    control_entry: Option<Symbol>,
    drops_unused: bool,
    /// That of the source, if both it and the output are for OpenGL.
    source: Option<GlslVersion>,
    /// A variable that the host knows is called `texture`.
    hides_texture: bool,
    /// In ES 100, the location of each fragment output.
    colors: Vec<(Global, u32)>,
    /// Ray tracing is that of `GL_NV_ray_tracing`, which cannot be mixed with the later one.
    has_nv_rays: bool,
    /// The source says at each access who must see it. GLSL says so where it declares.
    is_all_coherent: bool,
    /// The textures whose use contradicts their type about being compared.
    mistyped_shadows: Vec<Global>,
    /// Without Vulkan a texture stands for its pair with its first sampler. These are its others.
    extra_pairs: Vec<(Global, Global)>,
    /// The view's index is that of `GL_OVR_multiview`.
    has_opengl_views: bool,
}

impl Plan {
    fn is_before(&self, version: u32) -> bool {
        self.dialect == Dialect::Desktop && self.version.is_some_and(|own| own < version)
    }

    /// Whether a whole array can be constructed, assigned and returned.
    fn has_array_values(&self) -> bool {
        self.dialect != Dialect::Es100 && !self.is_before(120)
    }

    fn lowest_version(&self) -> u32 {
        self.dialect.versions()[0].min(self.version.unwrap_or(u32::MAX))
    }

    /// The plan for the source's own version, if that is a [`legacy`] one and none is pinned.
    fn legacy(&self) -> Option<Plan> {
        let source = self.source.filter(|source| !source.es)?;
        let is_open = self.dialect == Dialect::Desktop && self.version.is_none();
        let is_legacy = [110, 120, 130, 140, 150].contains(&source.number);
        (is_open && is_legacy).then(|| Plan { version: Some(source.number), ..self.clone() })
    }
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Fragment {
    modern: text::Fragment,
    /// The same in the source's own version, if that is a [`legacy`] one and can express it.
    legacy: Option<text::Fragment>,
}

impl Fragment {
    fn new(
        plan: &Plan,
        modern: text::Fragment,
        write: impl FnOnce(&Plan) -> Result<text::Fragment>,
    ) -> Fragment {
        // A pinned version leaves out what it lacks, such as bindings. That must not happen here.
        let is_plain = modern.needs.version <= FIRST_MODERN && modern.needs.features.is_empty();
        let legacy = plan.legacy().filter(|_| is_plain).and_then(|plan| write(&plan).ok());
        Fragment { modern, legacy }
    }
}

pub struct Glsl<'p> {
    plan: &'p Plan,
    /// What is done through each parameter of the function.
    params: &'p [Access],
    /// A constant is being defined, where no function may be called.
    is_in_constant: bool,
    type_keys: FingerprintMap<Type, Fingerprint>,
}

type Writer<'f, 'p> = Emitter<'f, Glsl<'p>>;

impl<'p> Glsl<'p> {
    fn new(plan: &'p Plan, params: &'p [Access]) -> Self {
        Glsl { plan, params, is_in_constant: false, type_keys: FingerprintMap::default() }
    }
}

impl<'p> Writer<'_, 'p> {
    fn plan(&self) -> &'p Plan {
        self.language.plan
    }

    fn is_vulkan(&self) -> bool {
        self.plan().dialect == Dialect::Vulkan
    }

    fn is_es(&self) -> bool {
        matches!(self.plan().dialect, Dialect::Es | Dialect::Es100)
    }

    fn is_es100(&self) -> bool {
        self.plan().dialect == Dialect::Es100
    }
}

impl Backend for Glsl<'_> {
    type Plan = Plan;
    type Fragment = Fragment;

    const PASSES: &'static [Step] = &[
        |_| Ok(Some(Pass::ExactConversions)),
        |_| Ok(Some(Pass::SplitFloats)),
        legalize::program_forms,
        legalize::missing_builtins,
        legalize::adjust_position,
        |context| match context.options.target {
            Target::Glsl => Ok(None),
            _ => legalize::discard_at_the_end(context),
        },
        block::buffers_as_words,
        |context| Ok(es100::is_wanted(context).then_some(Pass::CountedLoops)),
        |context| Ok(es100::is_wanted(context).then_some(Pass::SignedIndices)),
        |context| match context.options.target {
            Target::Glsl => Ok(None),
            _ => legalize::uniforms_as_declared(context),
        },
    ];

    fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Plan> {
        let entry = text::only_entry(options.target, entries)?;
        text::require_defaults(interface, options.target)?;
        let dialect = match options.target {
            Target::Gl => Dialect::Desktop,
            Target::Essl if options.version == Some(100) => Dialect::Es100,
            Target::Essl => Dialect::Es,
            _ => Dialect::Vulkan,
        };
        if let Some(version) = options.version.filter(|it| !dialect.versions().contains(it)) {
            let message = format!("`{}` has no version {version}", options.target);
            let known = format!("its versions are {}", text::list(dialect.versions()));
            return Err(Diagnostic::error(Code::Config, message).help(known));
        }
        let mistyped_shadows = entry.summary.globals.iter().filter(|used| {
            let image = used.global.content.innermost().image();
            image.is_some_and(|image| call::is_shadow(image, used.access) != (image.depth == 1))
        });
        let mut pairs: Vec<(Global, Global)> = Vec::new();
        let mut extra_pairs = Vec::new();
        for pair in entry.summary.pairs.iter().filter(|_| dialect != Dialect::Vulkan) {
            if let (Root::Global(image), Root::Global(sampler)) = pair {
                let is_extra = pairs.iter().any(|(earlier, _)| earlier == image);
                if is_extra { &mut extra_pairs } else { &mut pairs }
                    .push((image.clone(), sampler.clone()));
            }
        }
        let has = |capability| interface.features.capabilities.contains(&capability);
        let source = interface.glsl_version.filter(|_| dialect != Dialect::Vulkan);
        let is_texture = |it: &Declaration| &*it.global.name == "texture";
        Ok(Plan {
            source,
            hides_texture: source.is_some()
                && dialect == Dialect::Desktop
                && interface.globals.iter().any(is_texture),
            colors: if dialect == Dialect::Es100 {
                es100::colors(interface, entry.point)
            } else {
                Vec::new()
            },
            dialect,
            version: options.version,
            stage: entry.point.stage(),
            control_entry: (entry.point.stage() == Stage::TessControl)
                .then(|| entry.point.function.clone()),
            drops_unused: options.optimize,
            has_nv_rays: has(Capability::RayTracingNV) && !has(Capability::RayTracingKHR),
            is_all_coherent: interface.features.memory == MemoryModel::Vulkan,
            mistyped_shadows: mistyped_shadows.map(|used| used.global.clone()).collect(),
            extra_pairs,
            has_opengl_views: dialect != Dialect::Vulkan
                && interface.opengl_modes.multiview.is_some(),
        })
    }

    fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
        Ok(Fragment::new(plan, function(plan, subject)?, |plan| function(plan, subject)))
    }

    fn needs(fragment: &Fragment) -> Option<&Needs> {
        Some(&fragment.legacy.as_ref().unwrap_or(&fragment.modern).needs)
    }

    fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Option<Fragment>> {
        let mut modern_needs = needs.clone();
        modern_needs.features.retain(|name| !legacy::EXTENSIONS.contains(&&**name));
        let modern = link::declare(plan, inputs, modern_needs)?;
        if needs.version.max(inputs.layout.version) >= FIRST_MODERN {
            return Ok(Some(Fragment { modern, legacy: None }));
        }
        Ok(Some(Fragment::new(plan, modern, |plan| link::declare(plan, inputs, needs))))
    }

    fn link(_: &Plan, _: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        let legacy: Option<Vec<_>> = fragments.iter().map(|it| it.legacy.as_ref()).collect();
        let modern = || fragments.iter().map(|it| &it.modern).collect();
        Ok(text::link(&legacy.unwrap_or_else(modern)))
    }
}

fn function(plan: &Plan, subject: Subject) -> Result<text::Fragment> {
    let summary = subject.summary;
    let mut e = Emitter::sharing(Glsl::new(plan, &summary.params), subject);
    if e.is_es100() {
        e.check_es100_ops()?;
        e.repeat_counter_expressions();
    } else if e.is_before(FIRST_MODERN) {
        e.check_legacy_ops()?;
    }
    // The other stages of its program must not take a lower version.
    e.writer.needs.version = plan.lowest_version();
    let params = e.parameters(&summary.params);
    e.define_function(|e, name| e.function_head(name, &params, summary))?;
    e.finish()
}
