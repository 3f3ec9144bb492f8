//! Calls: chooses between the author's functions and the built-in ones.

use shadekiln_ir::{Op, Operand};
use smallvec::SmallVec;
use spirv::Decoration;

use super::extensions::since;
use super::overloads::{self, Choice};
use super::{builtins, fixed_function, types};
use crate::clike::ast::{Expr, TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::entity::{Meaning, Overload};
use crate::clike::problem::{Anchor, Outcome, Problem, Reported};
use crate::clike::qualifiers::Flags;
use crate::clike::token::Token;
use crate::clike::typed::{Form, Typed};

pub fn call(
    checker: &mut Checker,
    name: Word,
    expressions: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let mut own: SmallVec<[Overload; 2]> = SmallVec::new();
    for meaning in checker.find(name.token) {
        match meaning {
            Meaning::Function(overload) => own.push(overload),
            Meaning::Broken => return Err(Reported),
            _ => {
                let problem =
                    Problem::error(name.at, format!("`{}` is not a function", name.token));
                return checker.refuse(
                    problem.maybe_help(
                        builtins::exists(name.text())
                            .then(|| "a variable hides the built-in function of this name".into()),
                    ),
                );
            }
        }
    }
    if own.is_empty() && name.text() == "ftransform" && expressions.is_empty() {
        return transformed_vertex(checker, name.at);
    }
    let is_builtin = builtins::exists(name.text());
    if own.is_empty() && !is_builtin && name.text() != "nonuniformEXT" {
        return Err(types::unknown_name(checker, name, "function "));
    }
    let arguments = checker.arguments(expressions)?;
    checker.locate(at);
    if let Some(exact) =
        own.iter().find(|overload| overloads::is_exact(&arguments, &overload.signature.parameters))
    {
        return call_own(checker, exact, arguments, at);
    }
    if own.is_empty() {
        return if is_builtin {
            builtins::call(checker, name, arguments, at)
        } else {
            nonuniform(checker, arguments, at)
        };
    }
    let candidates = own.iter().map(|overload| &overload.signature.parameters[..]);
    let dialect = checker.dialect.clone();
    let is_taken =
        |test: &dyn Fn(&[_]) -> bool| is_builtin && builtins::is_taken(name.text(), &dialect, test);
    match overloads::choose(&dialect, &arguments, candidates.clone().enumerate()) {
        _ if is_taken(&|parameters| overloads::is_exact(&arguments, parameters)) => {
            builtins::call(checker, name, arguments, at)
        }
        Choice::Best(index) => call_own(checker, &own[index], arguments, at),
        Choice::Ambiguous(first, second) => {
            let [first, second] =
                [first, second].map(|index| format!("{})", own[index].signature.symbol.name));
            let problem =
                Problem::error(name.at, format!("this call fits `{first}` as well as `{second}`"));
            checker.refuse(
                problem
                    .label(Anchor::Declaration(name.token), "declared here")
                    .help("convert the arguments to the types of one"),
            )
        }
        Choice::None if is_taken(&|_| true) => builtins::call(checker, name, arguments, at),
        Choice::None => {
            let candidates: Vec<_> = candidates.map(<[_]>::to_vec).collect();
            Err(checker.no_overload(name, &arguments, &candidates, &|ty, parameter| {
                overloads::fits(&dialect, ty, parameter)
            }))
        }
    }
}

/// `ftransform()`.
fn transformed_vertex(checker: &mut Checker, at: TokenRange) -> Outcome<Typed> {
    let mut find = |name| {
        fixed_function::find(checker, Word { token: Token::word(name), at })
            .map(|it| it.expect("it is in the table"))
    };
    let (vertex, matrix) = (find("gl_Vertex")?, find("gl_ModelViewProjectionMatrix")?);
    checker.apply(Op::MatrixTimesVector, vertex.ty.clone(), &[&matrix, &vertex], at)
}

fn call_own(
    checker: &mut Checker,
    overload: &Overload,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    if overload.signature.qualifiers.has("spirv_id") {
        return builtins::inline::call(checker, &overload.signature, arguments, at);
    }
    for (argument, parameter) in arguments.iter().zip(&overload.signature.parameters) {
        if matches!(&argument.value.form, Form::Value(value) if checker.code.type_of(value).is_handle())
        {
            return checker.fail(
                argument.at,
                "only a resource that is a variable can be passed to a function",
            );
        }
        if argument.value.as_place().is_some_and(|place| {
            !place.path.is_empty()
                && place.stored.innermost().kind == shadekiln_ir::TypeKind::RayQuery
        }) {
            return checker.refuse(Problem::unsupported(
                argument.at,
                "a ray query in an array cannot be passed to a function",
            ));
        }
        let Form::Resource(global, _) = &argument.value.form else { continue };
        for (decoration, flag, word) in [
            (Decoration::NonWritable, Flags::READ_ONLY, "readonly"),
            (Decoration::NonReadable, Flags::WRITE_ONLY, "writeonly"),
        ] {
            if global.decorations.has(decoration) && !parameter.qualifiers.is(flag) {
                return checker.fail(
                    argument.at,
                    format!("this image is `{word}`, so the parameter must be too"),
                );
            }
        }
    }
    checker.call(overload, None, arguments, at)
}

/// `nonuniformEXT(x)`, which marks an index, or the resource that one has selected.
fn nonuniform(
    checker: &mut Checker,
    mut arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    since!("EXT_nonuniform_qualifier").require(checker, at, "`nonuniformEXT`")?;
    let (Some(Argument { mut value, .. }), true) = (arguments.pop(), arguments.is_empty()) else {
        return checker.fail(at, "`nonuniformEXT` takes one argument");
    };
    let is_block =
        value.as_place().is_some_and(|place| place.stored.is_block() || place.stored.is_handle());
    match &mut value.form {
        Form::Resource(_, index) => {
            *index = index.as_ref().map(|index| checker.code.nonuniform(index))
        }
        Form::Place(place) if is_block => {
            place.path.iter_mut().take(1).for_each(|index| *index = checker.code.nonuniform(index))
        }
        Form::Value(handle @ Operand::Value(_)) if value.ty.is_resource() => {
            checker.code.decorate(handle, Decoration::NonUniform)
        }
        _ => {
            let operand = checker.operand(&value, at)?;
            value.form = Form::Value(checker.code.nonuniform(&operand));
        }
    }
    Ok(value)
}
