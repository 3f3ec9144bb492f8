//! The methods and the subscripts of the built-in objects.

mod buffer;
mod ray_query;
mod signatures;
mod texture;

use shadekiln_ir::{Op, Operand, Symbol, Type};

pub use signatures::signature;
pub use texture::texel;

use super::{convert, expression};
use crate::clike::ast::{Segment, TokenRange, Word};
use crate::clike::check::{Argument, Checker, void_symbol};
use crate::clike::problem::{Outcome, Problem, did_you_mean};
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Object, ObjectKind, Ty};

/// A call of a method.
struct Method<'a> {
    checker: &'a mut Checker,
    receiver: &'a Typed,
    object: &'a Object,
    name: &'a Segment,
    arguments: Vec<Argument>,
    at: TokenRange,
}

pub fn names(object: &Object) -> Vec<&'static str> {
    match object.kind {
        ObjectKind::Image { .. } => texture::names(object),
        ObjectKind::RayQuery { .. } => ray_query::names(),
        ObjectKind::Stream { .. } => vec!["Append", "RestartStrip"],
        _ => buffer::names(object),
    }
}

pub fn call(
    checker: &mut Checker,
    receiver: Typed,
    name: &Segment,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let object = receiver.ty.as_object().expect("the caller saw an object");
    let names = names(object);
    if !names.contains(&name.word.text()) {
        let problem = Problem::error(
            name.word.at,
            format!("`{}` has no method `{}`", object.name, name.word.token),
        );
        return checker.refuse(problem.maybe_help(did_you_mean(name.word.text(), names)));
    }
    checker.locate(at);
    let method = &mut Method { checker, receiver: &receiver, object, name, arguments, at };
    match object.kind {
        ObjectKind::Image { .. } => texture::call(method),
        ObjectKind::RayQuery { flags } => ray_query::call(method, flags),
        ObjectKind::Stream { .. } => stream(method),
        _ => buffer::call(method),
    }
}

/// `object[index]`
pub fn subscript(
    checker: &mut Checker,
    base: Typed,
    index: Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    let object = base.ty.as_object().expect("the caller saw an object");
    match object.kind {
        ObjectKind::Image { .. } => texel(checker, base, index, None, at),
        ObjectKind::StructuredBuffer => {
            let index = expression::array_index(checker, index, at)?;
            let index = checker.operand(&index, at)?;
            buffer::element(checker, &base, index, at)
        }
        ObjectKind::Heap { .. } if matches!(base.form, Form::Nothing) => {
            let index = convert::implicit(checker, index, &Ty::UINT, at)?;
            Ok(Typed::value(base.ty, checker.operand(&index, at)?))
        }
        _ => checker.fail(at, format!("`{}` cannot be indexed", object.name)),
    }
}

/// The function that does a stream's `Append`, or with no `vertex` its `RestartStrip`. It takes
/// the stream's number first. The entry point defines it, since only that knows the outputs.
pub fn stream_function(checker: &Checker, vertex: Option<&Ty>) -> Symbol {
    match vertex {
        Some(vertex) => void_symbol(
            format!("Append({}", checker.type_name(vertex)),
            vec![Type::u32(), vertex.ir()],
        ),
        None => void_symbol("RestartStrip(", vec![Type::u32()]),
    }
}

fn stream(method: &mut Method) -> Outcome<Typed> {
    let vertex = Some(&method.object.element).filter(|_| method.text() == "Append");
    method.expect(usize::from(vertex.is_some()), 0, 0)?;
    let mut operands = vec![
        Operand::Callee(stream_function(method.checker, vertex)),
        method.checker.operand(method.receiver, method.at)?,
    ];
    if let Some(vertex) = vertex {
        operands.push(method.input(0, vertex)?);
    }
    method.checker.code.effect(Op::Call, operands);
    Ok(Typed::VOID)
}

impl Method<'_> {
    fn text(&self) -> &'static str {
        self.name.word.text()
    }

    fn word(&self) -> Word {
        self.name.word
    }

    /// Checks the number of arguments, and reads the inputs. After the `required` inputs may come
    /// `optional` ones, and then `outputs`.
    fn expect(&mut self, required: usize, optional: usize, outputs: usize) -> Outcome<()> {
        self.expect_count(required, required + optional + outputs)?;
        self.checker.read_in_order(&mut self.arguments, |index| index < required + optional)
    }

    fn expect_count(&mut self, least: usize, most: usize) -> Outcome<()> {
        let given = self.arguments.len();
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let counts = match (least, most) {
            (1, 1) => "1 argument".into(),
            _ if least == most => format!("{least} arguments"),
            _ => format!("{least} to {most} arguments"),
        };
        self.checker.fail(
            self.name.word.at,
            format!("`{}` of `{}` takes {counts}, and not {given}", self.text(), self.object.name),
        )
    }

    fn input(&mut self, index: usize, ty: &Ty) -> Outcome<Operand> {
        self.checker.input_operand(&self.arguments[index], ty)
    }

    fn output(&mut self, index: usize, value: Operand) -> Outcome<()> {
        self.checker.output(&self.arguments[index], Typed::value(Ty::UINT, value))
    }

    fn pointer(&mut self) -> Outcome<Operand> {
        self.checker.object_pointer(self.receiver, self.at)
    }

    fn only_in_direct3d<T>(&mut self, what: &str) -> Outcome<T> {
        self.checker.refuse(Problem::unsupported(
            self.name.word.at,
            format!("{what} is not supported: only Direct3D has it"),
        ))
    }
}
