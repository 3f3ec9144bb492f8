//! The rules and the decorations of inputs and outputs, be they variables or members of blocks.

use shadekiln_ir::{Decorations, Operand, Stage};
use spirv::Decoration;

use super::extensions::{MODERN, NEVER, since};
use super::layout::round_up;
use super::stages::{self, FRAG, MESH, TESC, TESE, VERT, VERTICES};
use super::{facts, qualifiers, types};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::Checker;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::types::{Length, Scalar, Ty};

/// The value of `gl_MaxPatchVertices`.
const PATCH_VERTICES: u32 = 32;

pub fn direction(flags: Flags) -> &'static str {
    if flags.contains(Flags::IN) { "in" } else { "out" }
}

/// The qualifiers that an input or an output may have in this stage.
pub fn allowed_flags(checker: &Checker, flags: Flags) -> Flags {
    let (dialect, is_input) = (&checker.dialect, flags.contains(Flags::IN));
    let is_in = |inputs, outputs| stages::is_in(dialect, if is_input { inputs } else { outputs });
    let mut allowed =
        Flags::PRECISE | if is_input { Flags::IN | Flags::NON_UNIFORM } else { Flags::OUT };
    allowed.set(Flags::INTERPOLATION | Flags::SAMPLING, !is_in(VERT, FRAG));
    allowed.set(Flags::PATCH, is_in(TESE, TESC));
    allowed.set(Flags::PER_PRIMITIVE, is_in(FRAG, MESH));
    allowed.set(Flags::PER_VERTEX, is_in(FRAG, 0));
    // Only the early versions say it again on the receiving side.
    allowed
        .set(Flags::INVARIANT, !is_input || (!is_in(VERT, 0) && !since!(420, 300).holds(dialect)));
    allowed
}

/// The vertices of a primitive that the qualifiers name.
pub fn primitive_vertices(qualifiers: &Qualifiers) -> Option<u32> {
    let primitives = [
        ("points", 1),
        ("lines", 2),
        ("triangles", 3),
        ("lines_adjacency", 4),
        ("triangles_adjacency", 6),
    ];
    primitives.iter().find(|it| qualifiers.has(it.0)).map(|it| it.1)
}

/// If a varying must have an element for each vertex or primitive: how many, once that is known.
/// `word` is one of the item's, as [`facts::get`] takes it.
pub fn array_size(checker: &Checker, word: Token, flags: Flags) -> Option<Option<u32>> {
    let layout = || facts::get(checker, word, "layout", direction(flags));
    Some(match (stages::stage(&checker.dialect), flags.contains(Flags::IN)) {
        _ if flags.contains(Flags::PATCH) => return None,
        (Stage::TessControl | Stage::TessEval, true) => Some(PATCH_VERTICES),
        (Stage::TessControl, false) => layout().and_then(|it| it.number("vertices")),
        (Stage::Geometry, true) => layout().and_then(|it| primitive_vertices(&it)),
        (Stage::Mesh, false) => layout().and_then(|it| {
            it.number(if flags.contains(Flags::PER_PRIMITIVE) {
                "max_primitives"
            } else {
                "max_vertices"
            })
        }),
        (Stage::Fragment, true) if flags.contains(Flags::PER_VERTEX) => Some(3),
        _ => return None,
    })
}

/// Gives a varying the size that its stage or its indices imply.
pub fn sized(checker: &mut Checker, name: Word, ty: Ty, flags: Flags) -> Outcome<Ty> {
    let Some(size) = array_size(checker, Token::word(direction(flags)), flags) else {
        return types::with_implied_size(checker, name, ty);
    };
    let Some(array) = ty.as_array().filter(|array| !array.element.is_unsized()) else {
        let problem = Problem::error(
            name.at,
            format!("in this stage, `{}` has an element for each vertex", name.token),
        );
        return checker.refuse(problem.help(format!("declare it as `{}[]`", name.token)));
    };
    match (&array.length, size.map(|size| size.max(1))) {
        (Length::Fixed(stated), Some(size))
            if *stated != size && !flags.contains(Flags::PER_VERTEX) =>
        {
            checker.fail(
                name.at,
                format!(
                    "`{}` must have {size} elements in this shader, and not {stated}",
                    name.token
                ),
            )
        }
        // A layout that is missing is reported by the link.
        (Length::Unsized, size) => {
            Ok(Ty::array(array.element.clone(), Length::Fixed(size.unwrap_or(PATCH_VERTICES))))
        }
        _ => Ok(ty),
    }
}

/// Checks what is declared as a whole: a variable or a block.
pub fn check_declaration(
    checker: &mut Checker,
    qualifiers: &Qualifiers,
    at: TokenRange,
) -> Outcome<()> {
    let is_input = qualifiers.is(Flags::IN);
    stages::require(
        checker,
        VERTICES | FRAG | if is_input { 0 } else { MESH },
        at,
        if is_input { "inputs of its own" } else { "outputs" },
    )?;
    if !qualifiers.has("location") {
        return Ok(());
    }
    let faces_host = stages::is_in(&checker.dialect, if is_input { VERT } else { FRAG });
    let availability = if faces_host {
        since!(330, 300, "ARB_explicit_attrib_location ARB_separate_shader_objects")
    } else {
        since!(410, 310, "ARB_separate_shader_objects")
    };
    availability.require(checker, at, "`location` on this")
}

/// Checks the type of a variable, or of a member of a block.
pub fn check_type(
    checker: &mut Checker,
    name: Word,
    ty: &Ty,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let (is_input, is_es) = (qualifiers.is(Flags::IN), checker.dialect.is_es);
    let (is_vertex, is_fragment) =
        (stages::is_in(&checker.dialect, VERT), stages::is_in(&checker.dialect, FRAG));
    let is_whole =
        |ty: &Ty| ty.is_int() || ty.scalar() == Some(Scalar::F64) || matches!(ty, Ty::Reference(_));
    let is_struct = matches!(ty.innermost(), Ty::Struct(_));
    let is_nested = ty.as_array().is_some_and(|array| {
        array.element.element().is_some_and(|_| !array.element.is_numeric()) || is_struct
    }) || ty.fields().iter().any(|field| !field.ty.is_numeric());
    let is_forbidden = ty.has_objects()
        || ty.contains(&|part| {
            part.scalar().is_some_and(|it| it == Scalar::Bool || it.encoding().is_some())
        })
        || (is_vertex
            && is_input
            && (is_struct
                || (ty.as_array().is_some() && !since!(150, NEVER).holds(&checker.dialect))))
        || (is_fragment
            && !is_input
            && (is_struct
                || ty.innermost().is_matrix()
                || ty.innermost().scalar().is_some_and(|it| it.bits() == 64)))
        || (is_es && (is_vertex || is_fragment) && is_nested && !qualifiers.is(Flags::PER_VERTEX));
    if is_forbidden {
        let what = if is_input { "an input" } else { "an output" };
        return checker.fail(
            name.at,
            format!("{what} of this stage cannot be a `{}`", checker.type_name(ty)),
        );
    }
    if is_struct {
        since!(150, 300).require(checker, name.at, "a struct between stages")?;
    }
    if ty.contains(&is_whole) {
        MODERN.require(checker, name.at, "an integer as an input or an output")?;
        let is_interpolated = if is_input {
            is_fragment
        } else {
            is_vertex && is_es && checker.dialect.version == 300
        };
        if is_interpolated && !qualifiers.is(Flags::FLAT | Flags::PER_VERTEX | Flags::PER_PRIMITIVE)
        {
            let problem = Problem::error(
                name.at,
                format!("a `{}` cannot be interpolated", checker.type_name(ty)),
            );
            return checker.refuse(problem.help("declare it `flat`"));
        }
    }
    if let Some(component) = qualifiers.number("component") {
        let lanes = ty.innermost();
        let width =
            lanes.scalar().filter(|_| !lanes.is_matrix()).map(|scalar| scalar.bits().div_ceil(32));
        if !qualifiers.has("location")
            || width.is_none_or(|width| {
                component % width != 0 || component + width * u32::from(lanes.components()) > 4
            })
        {
            return checker.fail(name.at, "`component` needs a `location`, and a scalar or a vector that fits in it from there");
        }
    }
    if qualifiers.number("index").is_some_and(|index| index > 1 || !qualifiers.has("location")) {
        return checker.fail(name.at, "`index` must be 0 or 1, and needs a `location`");
    }
    Ok(())
}

/// What an output starts from: the `stream` and the `xfb_buffer` that are current.
pub fn with_defaults(checker: &Checker, qualifiers: &Qualifiers) -> Qualifiers {
    if qualifiers.is(Flags::OUT) {
        qualifiers::inherit(qualifiers::defaults(&checker.dialect, "out"), qualifiers)
    } else {
        qualifiers.clone()
    }
}

/// The decorations of `spirv_decorate(…)`.
pub fn inline_decorations(qualifiers: &Qualifiers) -> Decorations {
    let Some([Setting::Number(number), rest @ ..]) = qualifiers.get("spirv_decorate") else {
        return Decorations::NONE;
    };
    let operands = rest.iter().filter_map(|it| {
        if let Setting::Number(word) = it { Some(Operand::Imm(*word)) } else { None }
    });
    Decoration::from_u32(*number).map(|kind| (kind, operands.collect())).into_iter().collect()
}

/// Those of a variable or a member, but for its location and its transform feedback buffer.
pub fn decorations(ty: &Ty, qualifiers: &Qualifiers) -> Decorations {
    let mut decorations =
        qualifiers.flags.decorations().union(&qualifiers.precision.of(ty).decorations());
    for (name, kind) in [
        ("component", Decoration::Component),
        ("index", Decoration::Index),
        ("xfb_offset", Decoration::Offset),
    ] {
        if let Some(number) = qualifiers.number(name) {
            decorations = decorations.with(kind, &[number]);
        }
    }
    if qualifiers.has("passthrough") {
        decorations = decorations.with(Decoration::PassthroughNV, &[]);
    }
    decorations.union(&inline_decorations(qualifiers))
}

/// The bytes that transform feedback writes of a value, and their alignment.
pub fn captured_size(ty: &Ty) -> (u32, u32) {
    if let Some(scalar) = ty.scalar() {
        return (scalar.bits() / 8 * u32::from(ty.components()), scalar.bits() / 8);
    }
    if let Some(array) = ty.as_array() {
        let (size, alignment) = captured_size(&array.element);
        return (size.saturating_mul(array.length.count()), alignment);
    }
    let (mut end, mut largest) = (0, 1);
    for (size, alignment) in ty.fields().iter().map(|field| captured_size(&field.ty)) {
        (end, largest) = (round_up(end, alignment).saturating_add(size), largest.max(alignment));
    }
    (round_up(end, largest), largest)
}

/// Notes how much room an output takes in its transform feedback buffer.
pub fn note_capture(
    checker: &mut Checker,
    ty: &Ty,
    qualifiers: &Qualifiers,
    at: TokenRange,
) -> Outcome<()> {
    if !["xfb_buffer", "xfb_offset", "xfb_stride"].iter().any(|name| qualifiers.has(name)) {
        return Ok(());
    }
    let mut fact = Qualifiers::default();
    if let Some(stride) = qualifiers.number("xfb_stride") {
        fact.set("xfb_stride", vec![Setting::Number(stride)]);
    }
    if let Some(offset) = qualifiers.number("xfb_offset") {
        let (size, alignment) = captured_size(ty);
        if offset % alignment != 0 {
            return checker
                .fail(at, format!("the `xfb_offset` of this must be a multiple of {alignment}"));
        }
        if alignment == 8 {
            fact.set("holds doubles", Vec::new());
        }
        fact = facts::with_size(fact, offset.saturating_add(size));
    }
    facts::note(checker, "xfb", &qualifiers.number("xfb_buffer").unwrap_or(0).to_string(), fact);
    Ok(())
}

/// The stream of an output variable or block, and its buffer if any of it is captured.
pub fn destination(
    checker: &Checker,
    word: Token,
    qualifiers: &Qualifiers,
    is_captured: bool,
) -> Decorations {
    let mut decorations = Decorations::NONE;
    if let Some(stream) = qualifiers.number("stream") {
        decorations = decorations.with(Decoration::Stream, &[stream]);
    }
    if is_captured || qualifiers.has("xfb_buffer") {
        let buffer = qualifiers.number("xfb_buffer").unwrap_or(0);
        let fact = facts::get(checker, word, "xfb", &buffer.to_string()).unwrap_or_default();
        let implied = round_up(
            fact.number("size").unwrap_or(0),
            if fact.has("holds doubles") { 8 } else { 4 },
        );
        decorations = decorations
            .with(Decoration::XfbBuffer, &[buffer])
            .with(Decoration::XfbStride, &[fact.number("xfb_stride").unwrap_or(implied)]);
    }
    decorations
}

/// Gives a member its `xfb_offset`, in a block that has one. `next` is where the last member ended.
pub fn place_capture(ty: &Ty, qualifiers: &mut Qualifiers, next: &mut Option<u32>) {
    let Some(end) = next else { return };
    let (size, alignment) = captured_size(ty);
    let offset = qualifiers.number("xfb_offset").unwrap_or(round_up(*end, alignment));
    qualifiers.set("xfb_offset", vec![Setting::Number(offset)]);
    *end = offset.saturating_add(size);
}
