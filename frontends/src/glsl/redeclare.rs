//! Declarations that only add to what exists: `layout(…) in;`, `invariant color;`, and built-in
//! variables and blocks that are declared again.

use shadekiln_ir::{Declaration, Placement};
use spirv::Capability;

use super::qualifiers::{self, Sites};
use super::{facts, types, variables, varyings};
use crate::clike::ast::{BlockDecl, TypeExpr, Word};
use crate::clike::check::Checker;
use crate::clike::entity::Meaning;
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::types::{Length, Ty};

/// The most clip and cull distances that a shader may have.
pub const DISTANCES: u32 = 8;

pub fn set_defaults(checker: &mut Checker, keyword: &str, added: &Qualifiers) {
    let all = qualifiers::inherit(qualifiers::defaults(&checker.dialect, keyword), added);
    checker.change_dialect(|dialect| {
        dialect.defaults.retain(|it| it.0.text() != keyword);
        dialect.defaults.push((Token::word(keyword), all));
    });
}

/// Qualifiers with nothing after them.
pub fn defaults(checker: &mut Checker, syntax: &TypeExpr, qualifiers: &Qualifiers) -> Outcome<()> {
    let what = "a declaration with no name";
    let storage = qualifiers.flags - Flags::ORDER;
    let only = |keep: &dyn Fn(&str) -> bool| Qualifiers {
        attributes: qualifiers.attributes.iter().filter(|it| keep(it.0.text())).cloned().collect(),
        ..Qualifiers::default()
    };
    match storage {
        Flags::UNIFORM | Flags::BUFFER | Flags::SHARED => {
            qualifiers::allow(checker, syntax, storage, Sites::ALL_BLOCKS, what)?;
            check_packing(checker, syntax, qualifiers)?;
            let keyword = match storage {
                Flags::UNIFORM => "uniform",
                Flags::BUFFER => "buffer",
                _ => "shared",
            };
            set_defaults(checker, keyword, qualifiers);
        }
        Flags::IN => {
            qualifiers::allow(checker, syntax, storage, Sites::ALL_INPUTS, what)?;
            let derivatives = only(&|name| name.starts_with("derivative_group"));
            if !derivatives.attributes.is_empty() {
                set_defaults(checker, "in", &derivatives);
            }
            facts::note(checker, "layout", "in", qualifiers.clone());
        }
        Flags::OUT => {
            qualifiers::allow(checker, syntax, storage, Sites::ALL_OUTPUTS, what)?;
            let lasting = only(&|name| matches!(name, "stream" | "xfb_buffer"));
            if !lasting.attributes.is_empty() {
                set_defaults(checker, "out", &lasting);
            }
            varyings::note_capture(
                checker,
                &Ty::Void,
                &varyings::with_defaults(checker, qualifiers),
                syntax.at,
            )?;
            facts::note(checker, "layout", "out", qualifiers.clone());
        }
        _ if qualifiers.has("primitive_culling") => {
            _ = checker
                .declared
                .needs
                .features
                .capabilities
                .insert(Capability::RayTraversalPrimitiveCullingKHR)
        }
        _ if let Some(mode) = qualifiers.get("spirv_execution_mode") => {
            super::builtins::inline::declare_features(checker, qualifiers, syntax.at)?;
            facts::note(
                checker,
                "entry",
                "modes",
                Qualifiers {
                    attributes: vec![(Token::word("spirv_execution_mode"), mode.to_vec())],
                    ..Qualifiers::default()
                },
            );
        }
        _ => {
            return checker.fail(
                syntax.at,
                "qualifiers that stand alone need `uniform`, `buffer`, `in` or `out`",
            );
        }
    }
    if qualifiers.attributes.iter().any(|it| {
        matches!(
            it.0.text(),
            "local_size_x" | "local_size_y" | "local_size_z" | "vertices" | "invocations"
        ) && qualifiers.number(it.0.text()) == Some(0)
    }) {
        return checker.fail(syntax.at, "this count must be at least 1");
    }
    Ok(())
}

/// Checks the packing of a block, or of all later ones.
pub fn check_packing(
    checker: &mut Checker,
    syntax: &TypeExpr,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    if qualifiers.is(Flags::UNIFORM) && qualifiers.has("std430") && !qualifiers.has("push_constant")
    {
        super::extensions::since!("EXT_scalar_block_layout").require(
            checker,
            syntax.at,
            "`std430` in a uniform block",
        )?;
    }
    if !checker.dialect.is_relaxed && (qualifiers.has("shared") || qualifiers.has("packed")) {
        return checker.refuse(
            Problem::error(syntax.at, "Vulkan has no `shared` or `packed` layout")
                .help("use `std140`"),
        );
    }
    Ok(())
}

/// `invariant name;` or `precise name;`.
pub fn requalify(
    checker: &mut Checker,
    syntax: &TypeExpr,
    name: Word,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let allowed =
        if checker.declares_locals() { Flags::PRECISE } else { Flags::PRECISE | Flags::INVARIANT };
    if !allowed.contains(qualifiers.flags)
        || qualifiers.flags.is_empty()
        || !qualifiers.attributes.is_empty()
    {
        checker.declare_broken(name);
        return checker.fail(name.at, format!("`{}` needs a type", name.token));
    }
    let variable = match checker.find(name.token).pop() {
        Some(Meaning::Value(variable)) => variable,
        Some(Meaning::Broken) => return Err(Reported),
        _ => variables::find(checker, name)?.ok_or_else(|| checker.unknown(name, ""))?,
    };
    let Some(place) = variable.as_place() else { return Ok(()) };
    if checker.declares_locals() {
        checker.mark_precise(place);
        return Ok(());
    }
    let direction = match place.root.global().map(|global| global.class) {
        Some(spirv::StorageClass::Input) => Flags::IN,
        Some(spirv::StorageClass::Output) => Flags::OUT,
        _ if qualifiers.is(Flags::INVARIANT) => {
            return checker.fail(name.at, "only an output can be `invariant`");
        }
        _ => Flags::OUT,
    };
    qualifiers::allow(
        checker,
        syntax,
        varyings::allowed_flags(checker, direction),
        Sites::empty(),
        "an input",
    )?;
    facts::note(
        checker,
        if name.text().starts_with("gl_") { varyings::direction(direction) } else { "var" },
        name.text(),
        qualifiers.clone(),
    );
    Ok(())
}

/// Notes the size and the qualifiers that a built-in variable is declared again with.
pub fn variable(
    checker: &mut Checker,
    name: Word,
    row: &variables::Row,
    ty: &Ty,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let own = row.ty();
    if ty.innermost() != own.innermost() || ty.as_array().is_some() != own.as_array().is_some() {
        return checker
            .fail(name.at, format!("`{}` is a `{}`", name.token, checker.type_name(&own)));
    }
    let mut fact =
        Qualifiers { flags: qualifiers.flags - Flags::IN - Flags::OUT, ..qualifiers.clone() };
    if let Some(length) =
        ty.as_array().map(|array| &array.length).filter(|length| **length != Length::Unsized)
    {
        if name.text().ends_with("Distance") && length.count() > DISTANCES {
            return checker.refuse(Problem::limit(name.at, "the number of distances", DISTANCES));
        }
        fact = facts::with_size(fact, length.count());
    }
    varyings::note_capture(checker, ty, qualifiers, name.at)?;
    facts::note(checker, varyings::direction(qualifiers.flags), row.name(), fact);
    Ok(())
}

/// A block such as `gl_PerVertex`, which then has only the members that are listed.
pub fn block(checker: &mut Checker, syntax: &BlockDecl, head: &Qualifiers) -> Outcome<()> {
    let instance = syntax.instance.as_ref().map_or("", |it| it.name.word().text());
    let direction = head.flags & (Flags::IN | Flags::OUT);
    let is_it = |block: &&variables::Block| {
        block.name == syntax.name.text()
            && block.instance == instance
            && block.flags & (Flags::IN | Flags::OUT) == direction
    };
    let Some(block) = variables::blocks(&checker.dialect).find(is_it) else {
        return checker.fail(
            syntax.name.at,
            "this stage has no such built-in block, and names that start with `gl_` are reserved",
        );
    };
    let mut fact = head.clone();
    let mut shared = head.clone();
    shared.attributes.retain(|it| it.0.text() == "xfb_buffer");
    let mut next = head.number("xfb_offset");
    types::fields(
        checker,
        syntax.members.as_deref().unwrap_or_default(),
        &mut |checker, _, name, field| {
            let Some(row) = variables::row(name.text(), &checker.dialect)
                .filter(|_| block.members.contains(&name.text()))
            else {
                return checker
                    .fail(name.at, format!("`{}` has no member `{}`", block.name, name.token));
            };
            fact.attributes.push((name.token, Vec::new()));
            let mut qualifiers = qualifiers::inherit(shared.clone(), &field.qualifiers);
            varyings::place_capture(&field.ty, &mut qualifiers, &mut next);
            variable(checker, name, row, &field.ty, &qualifiers)
        },
    )?;
    varyings::note_capture(
        checker,
        &Ty::Void,
        &Qualifiers {
            attributes: head
                .attributes
                .iter()
                .filter(|it| it.0.text() != "xfb_offset")
                .cloned()
                .collect(),
            ..Qualifiers::default()
        },
        syntax.name.at,
    )?;
    facts::note(checker, varyings::direction(direction), block.name, fact);
    // It is part of the stage's interface, even if no code uses it.
    let global = block
        .variable(checker, syntax.name.token)
        .as_place()
        .and_then(|place| place.root.global().cloned());
    checker
        .declared
        .globals
        .extend(global.map(|global| Declaration { global, placement: Placement::default() }));
    Ok(())
}
