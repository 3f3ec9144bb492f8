//! Evaluates qualifiers, and checks that each stands where it may.

use spirv::{ImageFormat, StorageClass};

use super::extensions::{ALWAYS, Availability, IMAGES, NEVER, PACK_420, VULKAN, since};
use super::stages::{
    self, COMP, EVERY_STAGE, FRAG, GEOM, MESH, RAY_STAGES, Stages, TESC, TESE, VERT, VERTICES,
    WORKGROUPS,
};
use super::words::{self, Qualifier};
use crate::clike::ast::{Attribute, TypeExpr, Word};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::problem::{Outcome, Problem, did_you_mean};
use crate::clike::qualifiers::{Flags, Precision, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::typed::Form;

bitflags::bitflags! {
    /// What a layout qualifier can be given to.
    #[derive(Clone, Copy)]
    pub struct Sites: u16 {
        /// A variable, a block or a member.
        const INPUT = 1;
        const OUTPUT = 1 << 1;
        /// `layout(…) in;`
        const ALL_INPUTS = 1 << 2;
        const ALL_OUTPUTS = 1 << 3;
        /// A uniform or buffer block.
        const BLOCK = 1 << 4;
        const ALL_BLOCKS = 1 << 5;
        const MEMBER = 1 << 6;
        const RESOURCE = 1 << 7;
        const IMAGE = 1 << 8;
        const COUNTER = 1 << 9;
        /// A uniform outside any block.
        const LOOSE = 1 << 10;
        const CONSTANT = 1 << 11;
        const PAYLOAD = 1 << 12;
    }
}

/// Layout qualifiers that are alike: their names, with `=` after each that takes a value.
struct Layouts(&'static str, Sites, Stages, Availability);

const ENHANCED: Availability = since!(440, NEVER, "ARB_enhanced_layouts");
const BLOCKS: Sites = Sites::BLOCK.union(Sites::ALL_BLOCKS);
const VARYING: Sites = Sites::INPUT.union(Sites::OUTPUT);
const BOUND: Sites = Sites::BLOCK.union(Sites::RESOURCE);
const STAGE: Sites = Sites::ALL_INPUTS.union(Sites::ALL_OUTPUTS);

#[rustfmt::skip]
static LAYOUTS: &[Layouts] = &[
    Layouts("location=", VARYING.union(Sites::LOOSE).union(Sites::RESOURCE).union(Sites::PAYLOAD), EVERY_STAGE, ALWAYS),
    Layouts("binding=", BOUND.union(Sites::COUNTER), EVERY_STAGE, since!(420, 310, "ARB_shading_language_420pack ARB_shader_atomic_counters")),
    Layouts("set=", BOUND, EVERY_STAGE, VULKAN),
    Layouts("std140 std430 shared packed", BLOCKS, EVERY_STAGE, ALWAYS),
    Layouts("scalar", BLOCKS, EVERY_STAGE, since!("EXT_scalar_block_layout")),
    Layouts("row_major column_major", BLOCKS.union(Sites::MEMBER), EVERY_STAGE, ALWAYS),
    Layouts("push_constant", Sites::BLOCK, EVERY_STAGE, VULKAN),
    Layouts("offset=", Sites::MEMBER.union(Sites::COUNTER), EVERY_STAGE, VULKAN),
    Layouts("align=", Sites::MEMBER.union(Sites::BLOCK), EVERY_STAGE, VULKAN),
    Layouts("constant_id=", Sites::CONSTANT, EVERY_STAGE, VULKAN),
    Layouts("local_size_x= local_size_y= local_size_z= local_size_x_id= local_size_y_id= local_size_z_id=", Sites::ALL_INPUTS, WORKGROUPS, ALWAYS),
    Layouts("input_attachment_index=", Sites::RESOURCE, FRAG, VULKAN),
    Layouts("component=", VARYING, EVERY_STAGE, ENHANCED),
    Layouts("index=", Sites::OUTPUT, FRAG, since!(330, 310, "ARB_explicit_attrib_location EXT_blend_func_extended")),
    Layouts("buffer_reference buffer_reference_align=", Sites::BLOCK, EVERY_STAGE, since!("EXT_buffer_reference")),
    Layouts("shaderrecordext shaderrecordnv", Sites::BLOCK, RAY_STAGES, since!("EXT_ray_tracing NV_ray_tracing")),
    Layouts("descriptor_heap", BOUND, EVERY_STAGE, since!("EXT_descriptor_heap")),
    Layouts("xfb_buffer= xfb_stride=", Sites::OUTPUT.union(Sites::ALL_OUTPUTS), VERTICES, ENHANCED),
    Layouts("xfb_offset=", Sites::OUTPUT, VERTICES, ENHANCED),
    Layouts("stream=", Sites::OUTPUT.union(Sites::ALL_OUTPUTS), GEOM, since!(150, NEVER)),
    Layouts("num_views=", Sites::ALL_INPUTS, VERT, since!("OVR_multiview OVR_multiview2")),
    Layouts("vertices=", Sites::ALL_OUTPUTS, TESC, ALWAYS),
    Layouts("triangles quads isolines equal_spacing fractional_even_spacing fractional_odd_spacing cw ccw point_mode", Sites::ALL_INPUTS, TESE, ALWAYS),
    Layouts("points", STAGE, GEOM, ALWAYS),
    Layouts("lines lines_adjacency triangles triangles_adjacency invocations=", Sites::ALL_INPUTS, GEOM, ALWAYS),
    Layouts("line_strip triangle_strip max_vertices=", Sites::ALL_OUTPUTS, GEOM, ALWAYS),
    Layouts("passthrough", Sites::INPUT, GEOM, since!("NV_geometry_shader_passthrough")),
    Layouts("points lines triangles max_vertices= max_primitives=", Sites::ALL_OUTPUTS, MESH, ALWAYS),
    Layouts("early_fragment_tests", Sites::ALL_INPUTS, FRAG, IMAGES),
    Layouts("post_depth_coverage", Sites::ALL_INPUTS, FRAG, since!("EXT_post_depth_coverage ARB_post_depth_coverage")),
    Layouts("origin_upper_left pixel_center_integer", Sites::INPUT, FRAG, since!(150, NEVER, "ARB_fragment_coord_conventions")),
    Layouts("depth_any depth_greater depth_less depth_unchanged", Sites::OUTPUT, FRAG, since!(420, NEVER, "ARB_conservative_depth EXT_conservative_depth")),
    Layouts("pixel_interlock_ordered pixel_interlock_unordered sample_interlock_ordered sample_interlock_unordered", Sites::ALL_INPUTS, FRAG, since!("ARB_fragment_shader_interlock")),
    Layouts("blend_support_multiply blend_support_screen blend_support_overlay blend_support_darken blend_support_lighten \
        blend_support_colordodge blend_support_colorburn blend_support_hardlight blend_support_softlight \
        blend_support_difference blend_support_exclusion blend_support_hsl_hue blend_support_hsl_saturation \
        blend_support_hsl_color blend_support_hsl_luminosity blend_support_all_equations",
        Sites::ALL_OUTPUTS, FRAG, since!(NEVER, 320, "KHR_blend_equation_advanced")),
    Layouts("derivative_group_quadsnv derivative_group_linearnv", Sites::ALL_INPUTS, COMP, since!("NV_compute_shader_derivatives")),
    Layouts("derivative_group_quadskhr derivative_group_linearkhr", Sites::ALL_INPUTS, WORKGROUPS, since!("KHR_compute_shader_derivatives")),
    Layouts("quad_derivatives full_quads", Sites::ALL_INPUTS, FRAG, since!("EXT_shader_quad_control")),
    Layouts("primitive_culling", Sites::empty(), EVERY_STAGE, since!("EXT_ray_flags_primitive_culling")),
    Layouts(FORMATS, Sites::IMAGE, EVERY_STAGE, IMAGES),
];

/// In the order of SPIR-V's `ImageFormat`, from its first that is known.
const FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8 r16 r8 \
    rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i \
    rgba32ui rgba16ui rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui r64ui r64i";

/// The image format among the qualifiers, with its name.
pub fn format(qualifiers: &Qualifiers) -> Option<(ImageFormat, &'static str)> {
    qualifiers.attributes.iter().rev().find_map(|(name, _)| {
        let position = FORMATS.split_ascii_whitespace().position(|format| format == name.text())?;
        Some((ImageFormat::from_u32(position as u32 + 1)?, name.text()))
    })
}

/// The row of a layout qualifier, by preference one for this stage, and whether it takes a value.
fn find_layout(name: &str, dialect: &Dialect) -> Option<(&'static Layouts, &'static str, bool)> {
    let mut rows = LAYOUTS.iter().filter_map(|row| {
        let entry = row
            .0
            .split_ascii_whitespace()
            .find(|entry| entry.trim_end_matches('=').eq_ignore_ascii_case(name))?;
        Some((row, entry.trim_end_matches('='), entry.ends_with('=')))
    });
    let first = rows.next()?;
    let is_for_stage = |found: &(&Layouts, &str, bool)| stages::is_in(dialect, found.0.2);
    Some(if is_for_stage(&first) { first } else { rows.find(is_for_stage).unwrap_or(first) })
}

const STORAGE: Flags =
    Flags::IN.union(Flags::OUT).union(Flags::UNIFORM).union(Flags::BUFFER).union(Flags::SHARED);

/// Where a qualifier must stand among the others, in the versions that fix their order.
fn rank(qualifier: Qualifier, word: &str) -> Option<u8> {
    Some(match qualifier {
        Qualifier::Flag(Flags::PRECISE) => 0,
        Qualifier::Flag(Flags::INVARIANT) => 1,
        Qualifier::Flag(flag) if Flags::INTERPOLATION.contains(flag) => 2,
        Qualifier::Flag(Flags::CENTROID | Flags::SAMPLE | Flags::PATCH) => 3,
        Qualifier::Flag(Flags::CONST) => 4,
        Qualifier::Flag(flag) if STORAGE.contains(flag) => 5,
        Qualifier::Storage(_) => 5,
        Qualifier::Other if matches!(word, "attribute" | "varying") => 5,
        Qualifier::Precision(_) => 6,
        _ => return None,
    })
}

pub fn evaluate(checker: &mut Checker, syntax: &TypeExpr) -> Outcome<Qualifiers> {
    let mut qualifiers = Qualifiers::default();
    let mut earlier: Vec<(u8, Word)> = Vec::new();
    for &word in &syntax.qualifiers {
        let (qualifier, availability) = words::qualifier(word.text()).expect("the parser knew it");
        // Code for both OpenGL and WebGL states precisions in every version.
        if !matches!(qualifier, Qualifier::Precision(_)) {
            availability.require(checker, word.at, format_args!("`{}`", word.token))?;
        }
        if let Some(rank) = rank(qualifier, word.text()) {
            let is_in_out =
                |other: Word| matches!((other.text(), word.text()), ("in", "out") | ("out", "in"));
            if let Some((_, other)) =
                earlier.iter().find(|other| other.0 == rank && !is_in_out(other.1))
            {
                return checker
                    .fail(word.at, format!("`{}` cannot go with `{}`", word.token, other.token));
            }
            if let Some((_, other)) = earlier.iter().find(|other| other.0 > rank) {
                PACK_420.require(
                    checker,
                    word.at,
                    format_args!("`{}` after `{}`", word.token, other.token),
                )?;
            }
            earlier.push((rank, word));
        }
        match qualifier {
            Qualifier::Flag(flag) => qualifiers.flags |= flag,
            // Precisions mean nothing in desktop OpenGL.
            Qualifier::Precision(precision) => {
                qualifiers.precision =
                    if has_precisions(&checker.dialect) { precision } else { Precision::High }
            }
            Qualifier::Storage(class) => {
                qualifiers.set("storage", vec![Setting::Number(class as u32)])
            }
            Qualifier::Other if matches!(word.text(), "attribute" | "varying") => {
                qualifiers.flags |= old_storage(checker, word)?
            }
            Qualifier::Other if matches!(word.text(), "spirv_literal" | "spirv_by_reference") => {
                qualifiers.attributes.push((word.token, Vec::new()))
            }
            Qualifier::Other => {}
        }
    }
    if let Some(second) = syntax.qualifiers.iter().filter(|word| word.text() == "layout").nth(1) {
        PACK_420.require(checker, second.at, "a second `layout`")?;
    }
    for attribute in &syntax.attributes {
        if attribute.namespace.is_some() {
            inline_spirv(checker, attribute, &mut qualifiers)?
        } else {
            layout(checker, attribute, &mut qualifiers)?
        }
    }
    Ok(qualifiers)
}

pub fn has_precisions(dialect: &Dialect) -> bool {
    dialect.is_es || VULKAN.holds(dialect)
}

/// What `attribute` or `varying` stands for in this stage.
fn old_storage(checker: &mut Checker, word: Word) -> Outcome<Flags> {
    let is_attribute = word.text() == "attribute";
    stages::require(
        checker,
        if is_attribute { VERT } else { VERT | FRAG },
        word.at,
        format_args!("`{}`", word.token),
    )?;
    let is_input = is_attribute || stages::is_in(&checker.dialect, FRAG);
    let dialect = &checker.dialect;
    if (dialect.is_es && dialect.version >= 300) || !dialect.is_relaxed {
        let problem =
            Problem::error(word.at, format!("`{}` was removed from this version", word.token));
        return checker
            .refuse(problem.help(format!("write `{}`", if is_input { "in" } else { "out" })));
    }
    Ok(if is_input { Flags::IN } else { Flags::OUT })
}

fn layout(
    checker: &mut Checker,
    attribute: &Attribute,
    qualifiers: &mut Qualifiers,
) -> Outcome<()> {
    let word = attribute.name;
    let Some((Layouts(_, _, in_stages, availability), name, takes_value)) =
        find_layout(word.text(), &checker.dialect)
    else {
        let names = LAYOUTS
            .iter()
            .flat_map(|row| row.0.split_ascii_whitespace())
            .map(|name| name.trim_end_matches('='));
        let help = did_you_mean(word.text(), names)
            .unwrap_or(format!("if an extension brings it: {}", super::extensions::USE_GLSLANG));
        return checker.refuse(
            Problem::error(word.at, format!("`{}` is no layout qualifier", word.token)).help(help),
        );
    };
    stages::require(checker, *in_stages, word.at, format_args!("`{}`", word.token))?;
    availability.require(checker, word.at, format_args!("`{}`", word.token))?;
    let arguments = match &attribute.arguments[..] {
        [] if !takes_value => Vec::new(),
        [value] if takes_value => {
            match u32::try_from(checker.integer(value, &format!("`{name}`"))?) {
                Ok(number) if number <= i32::MAX as u32 => vec![Setting::Number(number)],
                _ => {
                    return checker
                        .fail(value.at, format!("`{name}` must be from 0 to {}", i32::MAX));
                }
            }
        }
        _ => {
            return checker.fail(
                word.at,
                format!("`{name}` takes {} value", if takes_value { "a" } else { "no" }),
            );
        }
    };
    match name {
        "row_major" => qualifiers.flags = (qualifiers.flags - Flags::ORDER) | Flags::ROW_MAJOR,
        "column_major" => {
            qualifiers.flags = (qualifiers.flags - Flags::ORDER) | Flags::COLUMN_MAJOR
        }
        _ => qualifiers
            .attributes
            .push((if name == word.text() { word.token } else { Token::word(name) }, arguments)),
    }
    Ok(())
}

/// An entry of `spirv_instruction(…)` or its like. Those with no name are kept under that keyword.
fn inline_spirv(
    checker: &mut Checker,
    attribute: &Attribute,
    qualifiers: &mut Qualifiers,
) -> Outcome<()> {
    let mut settings = Vec::new();
    for argument in &attribute.arguments {
        let value = checker.unevaluated(|checker| checker.value(argument))?;
        settings.push(match (&value.form, value.constant().and_then(|constant| constant.bits())) {
            (Form::Text(text), _) => Setting::Text(text.clone()),
            (_, Some(bits)) => Setting::Number(bits as u32),
            _ => return checker.fail(argument.at, "this must be a constant scalar or a string"),
        });
    }
    let name = if attribute.namespace == Some(attribute.name.token) {
        attribute.name.token
    } else {
        Token::word(&format!("spirv_{}", attribute.name.token))
    };
    match qualifiers.attributes.iter_mut().find(|known| known.0 == name) {
        Some(known) => known.1.extend(settings),
        None => qualifiers.attributes.push((name, settings)),
    }
    Ok(())
}

/// Fails at the first qualifier that `what` cannot have. A precision is always allowed.
pub fn allow(
    checker: &mut Checker,
    syntax: &TypeExpr,
    flags: Flags,
    sites: Sites,
    what: &str,
) -> Outcome<()> {
    let is_allowed = |word: &&Word| match words::qualifier(word.text()).map(|it| it.0) {
        Some(Qualifier::Flag(flag)) => flags.contains(flag),
        Some(Qualifier::Storage(_)) => sites.contains(Sites::PAYLOAD),
        _ if matches!(word.text(), "attribute" | "varying") => sites.intersects(VARYING),
        _ => true,
    };
    let fits = |name: &Word| {
        find_layout(name.text(), &checker.dialect)
            .is_some_and(|(row, ..)| row.1.intersects(sites) || row.1.is_empty())
    };
    let mut layouts = syntax
        .attributes
        .iter()
        .filter(|attribute| attribute.namespace.is_none())
        .map(|attribute| attribute.name);
    match syntax
        .qualifiers
        .iter()
        .find(|word| !is_allowed(word))
        .copied()
        .or_else(|| layouts.find(|name| !fits(name)))
    {
        Some(word) => {
            checker.fail(word.at, format!("{what} cannot have the qualifier `{}`", word.token))
        }
        None => Ok(()),
    }
}

/// Where a global with these qualifiers lives.
pub fn storage(qualifiers: &Qualifiers) -> StorageClass {
    match qualifiers.flags & STORAGE {
        Flags::IN => StorageClass::Input,
        Flags::OUT => StorageClass::Output,
        Flags::UNIFORM if qualifiers.has("push_constant") => StorageClass::PushConstant,
        Flags::UNIFORM => StorageClass::Uniform,
        Flags::BUFFER if qualifiers.has("shaderrecordext") || qualifiers.has("shaderrecordnv") => {
            StorageClass::ShaderRecordBufferKHR
        }
        Flags::BUFFER if qualifiers.has("buffer_reference") => StorageClass::PhysicalStorageBuffer,
        Flags::BUFFER => StorageClass::StorageBuffer,
        Flags::SHARED => StorageClass::Workgroup,
        _ => qualifiers
            .number("storage")
            .and_then(StorageClass::from_u32)
            .unwrap_or(StorageClass::Private),
    }
}

/// What `layout(…) uniform;` and its like have set for the declarations with this keyword.
pub fn defaults(dialect: &Dialect, keyword: &str) -> Qualifiers {
    dialect
        .defaults
        .iter()
        .find(|it| it.0.text() == keyword)
        .map(|it| it.1.clone())
        .unwrap_or_default()
}

/// `outer`, with what `inner` says on top of it.
pub fn inherit(mut outer: Qualifiers, inner: &Qualifiers) -> Qualifiers {
    for exclusive in [Flags::ORDER, Flags::INTERPOLATION] {
        if inner.is(exclusive) {
            outer.flags -= exclusive;
        }
    }
    outer.flags |= inner.flags;
    outer.precision = inner.precision;
    outer.attributes.extend(inner.attributes.iter().cloned());
    outer
}
