//! Signatures, calls and helper functions.

use std::hash::Hash;
use std::rc::Rc;

use shadekiln_ir::{
    Access, Code, Const, Decorations, Diagnostic, Effects, Op, Place, Result, Symbol, Type,
};
use spirv::StorageClass;

use crate::{Entry, Target};

use super::Lowered;
use super::statement::{Statement, ends_in_jump, nesting, print};
use super::{Base, Declared, Emitter, Expr, Handle, Ident, Language, Pointer, Section, Site, list};

/// How a parameter is passed. Callers and the callee agree, as both ask the callee's summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// An image, a sampler or an acceleration structure, or a pointer to one.
    Handle,
    /// A pointer to a variable that is only read, so its value is passed.
    In,
    Reference,
}

impl Passing {
    pub fn of(ty: &Type, access: Access) -> Passing {
        let target = ty.pointee().filter(|_| ty.is_logical_pointer());
        let is_own = matches!(ty.class(), Some(StorageClass::Function | StorageClass::Private));
        let is_query = |ty: &Type| matches!(ty.innermost().kind, shadekiln_ir::TypeKind::RayQuery);
        match target {
            _ if target.as_ref().unwrap_or(ty).is_handle() => Passing::Handle,
            None => Passing::Value,
            Some(target) if is_own && Access::READ.contains(access) && !is_query(&target) => {
                Passing::In
            }
            Some(_) => Passing::Reference,
        }
    }
}

pub struct Parameter {
    pub name: Ident,
    pub passing: Passing,
    /// That of the value, the handle or the target: never a logical pointer.
    pub ty: Type,
    /// Of a pointer.
    pub class: Option<StorageClass>,
    pub access: Access,
    pub decorations: Decorations,
    /// Whether it is always overwritten whole before it is read, so that it can be `out`.
    pub is_output: bool,
}

pub enum Argument {
    Value(Expr),
    Handle(Rc<Handle>),
    Reference(Rc<Pointer>),
}

impl<L: Language> Emitter<'_, L> {
    pub fn function_name(&mut self, symbol: &Symbol) -> Ident {
        match symbol.display_name() {
            _ if self.language.is_main(symbol) => {
                self.writer.spelled(symbol, || L::SYNTAX.main.into())
            }
            "" => self.writer.global(symbol, "function"),
            name => self.writer.global(symbol, name),
        }
    }

    /// A name of ours that is the same in every fragment.
    pub fn linked(&mut self, name: &str) -> Ident {
        self.writer.global(&("linked", name), name)
    }

    /// The sampler of the combined parameter at this position, where that is two parameters.
    pub fn sampler_parameter(&mut self, index: u32) -> Ident {
        let name = format!("{}_sampler", self.name_of(self.function.params()[index as usize]));
        // Named as a global is, so that it needs no table and no local can hide it.
        self.writer.global(&("sampler", &self.function.symbol, index), &name)
    }

    /// Names the function's parameters. `accesses` is from its summary.
    pub fn parameters(&mut self, accesses: &[Access]) -> Vec<Parameter> {
        let function = self.function;
        let parameters = function.params().iter().zip(accesses).enumerate();
        let parameters = parameters.map(|(index, (&value, &access))| {
            let (pointer, name) = (function.ty(value), self.writer.local(self.name_of(value)));
            let passing = Passing::of(pointer, access);
            let ty =
                pointer.pointee().filter(|_| passing != Passing::Value).unwrap_or(pointer.clone());
            let class = pointer.class();
            let place = |base| {
                let class = class.unwrap_or(StorageClass::UniformConstant);
                Lowered::Pointer(Rc::new(Pointer::new(base, class, ty.clone())))
            };
            self.lowered[value] = match passing {
                Passing::Value => Lowered::Expr(name.expr()),
                Passing::Handle | Passing::In => place(Base::Value(index as u32, name)),
                Passing::Reference => place(Base::Reference(index as u32, name)),
            };
            let is_output =
                self.schedule.variables.get(value).is_some_and(|it| it.always_overwritten);
            let decorations = function.values[value].decorations.clone();
            Parameter { name, passing, ty, class, access, decorations, is_output }
        });
        parameters.collect()
    }

    /// Lowers the body, after any statements already emitted, and defines the function.
    /// Call [`Emitter::parameters`] first.
    pub fn define_function(
        &mut self,
        signature: impl FnOnce(&mut Self, Ident) -> Result<String>,
    ) -> Result<()> {
        let function = self.function;
        let here =
            |error: Diagnostic| error.or_at(Place::Declaration(function.symbol.name.clone()));
        if function.is_import() {
            let message =
                format!("`{}` is imported and has no body", function.symbol.display_name());
            return Err(here(Diagnostic::error(Code::Unresolved, message)));
        }
        for inst in &function.body().insts {
            if let Some(value) = inst.result().filter(|_| inst.op == Op::Variable)
                && let Some(uses) = self.schedule.variables.get(value)
                && !uses.forwarded
            {
                self.homes.entry(uses.home).or_default().push(value);
            }
        }
        let name = self.function_name(&function.symbol);
        self.block(function.body())?;
        if !ends_in_jump(&self.statements) {
            // Compilers do not know that the end cannot be reached.
            self.return_anything().map_err(here)?;
        }
        self.statements.pop_if(|last| matches!(last, Statement::Exit(text) if text == "return"));
        let statements = std::mem::take(&mut self.statements);
        let signature = signature(self, name).map_err(here)?;
        let text = print::<L>(&signature, &statements);
        if let Some(limit) = L::MAX_NESTING.filter(|limit| nesting(&statements) > *limit) {
            let what = format!("the nesting of statements in {}", self.language.name(None));
            return Err(here(shadekiln_ir::limits::exceeded(&what, limit)));
        }
        // In a huge function these are as large as the text, which is about to be copied.
        drop(statements);
        self.writer.define(name, Section::Functions, &text);
        Ok(())
    }

    /// `inout `, `out ` or nothing, for a reference in a language that copies its arguments.
    pub fn copy_direction(
        &self,
        param: &Parameter,
        summary: &shadekiln_ir::Summary,
    ) -> Result<&'static str> {
        if matches!(param.class, Some(StorageClass::Function | StorageClass::Private)) {
            return Ok(if param.is_output { "out " } else { "inout " });
        }
        // A copy would miss what others write meanwhile, and copying it back would undo that.
        let is_small = param.ty.is_scalar() || param.ty.is_vector();
        if Access::READ.contains(param.access)
            && !summary.effects.clobbers()
            && !param.ty.innermost().is_block()
        {
            Ok("")
        } else if param.is_output
            && is_small
            && param.access == Access::WRITE
            && (Effects::READS | Effects::WRITES).contains(summary.effects)
        {
            Ok("out ")
        } else {
            Err(self.unsupported("a parameter that points into memory which invocations share"))
        }
    }

    /// For a language whose `discard` only demotes, so that a loop around it might never end.
    pub fn discard_and_return(&mut self, discard: &str) -> Result<()> {
        self.line(discard);
        self.return_anything()
    }

    /// Emits a `return` whose value does not matter.
    pub fn return_anything(&mut self) -> Result<()> {
        let ty = &self.function.symbol.result;
        if ty.is_void() {
            self.exit("return");
        } else {
            let zero = self.constant(&Const::zero(ty))?;
            self.exit(format!("return {zero}"));
        }
        Ok(())
    }

    /// The name of the callee, and the arguments as it takes them.
    pub fn callee(&mut self, site: &Site) -> Result<(Ident, Vec<Argument>)> {
        let known = site.callee().and_then(|symbol| Some((symbol, self.callees.get(symbol)?)));
        let (symbol, summary) =
            known.ok_or_else(|| Diagnostic::error(Code::Bug, "a callee has no summary"))?;
        let mut arguments = Vec::new();
        let mut places: Vec<(Rc<Pointer>, Access)> = Vec::new();
        for (operand, access) in site.operands[1..].iter().zip(&summary.params) {
            let passing = Passing::of(self.function.type_of(operand), *access);
            arguments.push(match passing {
                Passing::Handle => Argument::Handle(self.handle(operand)?),
                Passing::Value => Argument::Value(self.value(operand)?),
                _ if self.schedule.variables.forwarded(operand).is_some() => {
                    Argument::Value(self.value(operand)?)
                }
                _ => {
                    let pointer = self.pointer(operand)?;
                    let clash = |other: Access| {
                        !other.is_empty() && (other | *access).contains(Access::WRITE)
                    };
                    let aliases =
                        places.iter().any(|(it, other)| clash(*other) && it.overlaps(&pointer))
                            || pointer.global().is_some_and(|global| clash(summary.access(global)));
                    if aliases && (L::SYNTAX.copies_arguments || passing == Passing::In) {
                        return Err(
                            self.unsupported("a call that reaches one variable by two names")
                        );
                    }
                    places.push((pointer.clone(), *access));
                    match passing {
                        Passing::In => Argument::Value(L::load(self, &pointer)?),
                        _ => Argument::Reference(pointer),
                    }
                }
            });
        }
        Ok((self.function_name(symbol), arguments))
    }

    /// `head { … }` around what `body` emits, for a wrapper or a helper with a head of its own.
    pub fn function_text(
        &mut self,
        head: &str,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<String> {
        Ok(print::<L>(head, &self.collect(body)?.0))
    }

    /// A helper function that is defined on first use. `body` gets the parameters, which it may
    /// print many times, and gives the result unless that is void. Helpers of one name and
    /// signature must be equal, or differ in `key`.
    pub fn helper(
        &mut self,
        name: &str,
        key: impl Hash,
        params: &[(&str, &Type)],
        result: &Type,
        body: impl FnOnce(&mut Self, &[Expr]) -> Result<Option<Expr>>,
    ) -> Result<Ident> {
        let helper = self.writer.global(&("helper", name, key, params, result), name);
        if !self.writer.is_new(helper) {
            return Ok(helper);
        }
        let (mut names, mut declarations) = (Vec::new(), Vec::new());
        for (name, ty) in params {
            let name = self.writer.local(name);
            declarations.push(L::declaration(
                self,
                Declared::Parameter,
                ty,
                &name,
                &Decorations::NONE,
            )?);
            names.push(name.expr());
        }
        let head = L::signature(self, helper, &list(declarations), result)?;
        let text = self.function_text(&head, |e| {
            body(e, &names)?.inspect(|result| e.exit(format!("return {result}")));
            Ok(())
        })?;
        self.writer.define(helper, Section::Helpers, &text);
        Ok(helper)
    }

    /// Calls a helper that takes all of the instruction's operands and gives its result.
    pub fn through_helper(
        &mut self,
        name: &str,
        site: &Site,
        body: impl FnOnce(&mut Self, &[Expr]) -> Result<Expr>,
    ) -> Result<Expr> {
        let operands = || site.operands.iter().filter(|operand| operand.is_value());
        let types: Vec<Type> = operands().map(|operand| self.type_of(operand)).collect();
        let params: Vec<_> = ["a", "b", "c", "d"].into_iter().cycle().zip(&types).collect();
        let helper = self.helper(name, site.op, &params, site.ty, |e, p| body(e, p).map(Some))?;
        Ok(Expr::call(helper, self.values(operands())?))
    }
}

/// The entry point of an output that holds exactly one.
pub fn only_entry<'a>(target: Target, entries: &[Entry<'a>]) -> Result<Entry<'a>> {
    let message = match entries {
        [entry] => return Ok(*entry),
        [] => format!("`{target}` cannot express a module with no entry point"),
        _ => format!("a `{target}` output holds one entry point: choose it with `--entry`"),
    };
    Err(Diagnostic::error(Code::Unsupported, message))
}
