//! Makes variables and signatures, once a language has read their declarations.

use std::sync::Arc;

use shadekiln_ir::{
    Const, Declaration, Fingerprint, Global, GlobalData, Name, Operand, Placement, Shared,
    SymbolData, Type,
};
use spirv::{Decoration, StorageClass};

use super::{Checker, void_symbol};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::emit::Emitter;
use crate::clike::entity::{Definition, Meaning, Overload, Param, Passing, Signature};
use crate::clike::lowered::Lowered;
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::scope::qualify;
use crate::clike::token::Token;
use crate::clike::typed::{LocalId, Place, Typed};
use crate::clike::types::{ObjectKind, Ty};

impl Checker {
    /// Makes a variable of the function, or a constant where it is one.
    pub fn local_variable(
        &mut self,
        name: Word,
        ty: Ty,
        qualifiers: &Qualifiers,
        value: Option<Typed>,
    ) -> Outcome<Typed> {
        let precision = qualifiers.precision.of(&ty);
        if let Some(constant) = value.as_ref().and_then(Typed::constant) {
            // On a second walk for a constant offset, a variable that never changes is a constant.
            let earlier =
                self.earlier.as_ref().filter(|earlier| !earlier.variable_offsets.is_empty());
            let never_changes = earlier
                .is_some_and(|earlier| earlier.writes.iter().all(|it| it.0 != name.at.start));
            if qualifiers.is(Flags::CONST) || never_changes {
                return Ok(Typed::value(ty, constant.clone()).with_precision(precision));
            }
        }
        if ty
            .innermost()
            .as_object()
            .is_some_and(|object| matches!(object.kind, ObjectKind::RayQuery { .. }))
        {
            // A ray query is passed by pointer, so all of them are of one storage class.
            let global = Global::new(self.private_global(name, &ty, qualifiers));
            self.count_static(name);
            return Ok(Typed::place(ty, Place::of_global(&global, Flags::empty())));
        }
        let value = value.map(|value| self.operand(&value, name.at)).transpose()?;
        self.locate(name.at);
        Ok(self.variable(name, name.at.start, ty, qualifiers, value))
    }

    pub(super) fn variable(
        &mut self,
        name: Word,
        id: LocalId,
        ty: Ty,
        qualifiers: &Qualifiers,
        value: Option<Operand>,
    ) -> Typed {
        let content = ty.ir();
        let pointer = self.code.variable(&content);
        if let Some(value) = value {
            self.code.store(&pointer, &value);
        }
        self.named_place(name, id, ty, qualifiers, pointer)
    }

    /// The place that a variable or a pointer parameter is.
    pub(super) fn named_place(
        &mut self,
        name: Word,
        id: LocalId,
        ty: Ty,
        qualifiers: &Qualifiers,
        pointer: Operand,
    ) -> Typed {
        let precision = qualifiers.precision.of(&ty);
        if name.token != Token::NOTHING {
            self.code.name(&pointer, name.text());
        }
        self.relax(&pointer, precision);
        if qualifiers.is(Flags::PRECISE) {
            self.usage.precise.push(pointer.clone());
        }
        let content = self.code.type_of(&pointer).pointee().expect("it is a pointer");
        let flags = qualifiers.flags
            & (Flags::CONST | Flags::NON_UNIFORM | Flags::READ_ONLY | Flags::WRITE_ONLY);
        Typed::place(ty, Place { flags, local: Some(id), ..Place::new(pointer, content) })
            .with_precision(precision)
    }

    /// Makes later arithmetic that reaches this variable precise.
    pub fn mark_precise(&mut self, place: &Place) {
        self.usage.precise.push(place.root.clone());
    }

    /// A variable of the invocation. One that a function declares is told apart from its namesakes.
    pub fn private_global(&self, name: Word, ty: &Ty, qualifiers: &Qualifiers) -> GlobalData {
        let scope = if self.declares_locals() { "" } else { &self.context.scope };
        let mut data = GlobalData::new(qualify(scope, name.text()), StorageClass::Private, ty.ir());
        data.decorations = qualifiers.precision.of(ty).decorations();
        if matches!(ty.innermost(), Ty::Reference(reference) if reference.target.is_some()) {
            data.decorations = data.decorations.with(Decoration::AliasedPointer, &[]);
        }
        if let Some(frame) = &self.frame {
            let namesakes = self.usage.statics.iter().filter(|other| **other == name.token).count();
            data.twin =
                Fingerprint::of(&(&frame.signature.symbol.name, namesakes)).to_u128() as u32;
        }
        data
    }

    /// Notes that the function has declared a global of this name.
    pub fn count_static(&mut self, name: Word) {
        self.usage.statics.push(name.token);
    }

    pub fn add_global(&mut self, data: GlobalData, placement: Placement) -> Global {
        let global = Global::new(data);
        self.declared.globals.push(Declaration { global: global.clone(), placement });
        global
    }

    /// Starts the function that would give a global its first value, if that is not constant.
    pub fn start_initializer(&mut self, name: Word) -> Emitter {
        let symbol = void_symbol(
            format!("initialize_{}(", qualify(&self.context.scope, name.text())),
            Vec::new(),
        );
        std::mem::replace(&mut self.code, Emitter::new(symbol))
    }

    /// Makes a variable of the invocation with its first value. [`Checker::start_initializer`] gave
    /// `outer`, before that value was evaluated.
    pub fn finish_initializer(
        &mut self,
        outer: Emitter,
        mut data: GlobalData,
        value: Option<Operand>,
    ) -> Global {
        let is_constant = value.as_ref().is_none_or(|value| value.constant().is_some())
            && self.code.position() == 0;
        if is_constant {
            data.initializer = value.clone();
        }
        let global = self.add_global(data, Placement::default());
        if let Some(value) = value.filter(|_| !is_constant) {
            self.code.store(&global.clone().into(), &value);
        }
        let function = std::mem::replace(&mut self.code, outer).finish();
        if !is_constant {
            self.declared.initializers.push((global.clone(), Arc::new(Lowered::new(function))));
        }
        global
    }

    /// A constant that the host can set, with `value` as its default.
    pub fn specialization_constant(
        &mut self,
        name: Word,
        id: u32,
        value: &Typed,
    ) -> Outcome<Const> {
        let Some(default) = value.constant().and_then(Const::bits).filter(|_| value.ty.is_scalar())
        else {
            return self
                .fail(name.at, "a specialization constant must be a scalar with a constant value");
        };
        let kind = shadekiln_ir::ConstKind::Spec { id, default };
        let constant =
            Const::named(value.ty.ir(), kind, Some(name.text().into()), Default::default());
        self.declared.constants.push(constant.clone());
        Ok(constant)
    }

    /// `path` is the function's name with its scope and its template arguments.
    pub fn signature(
        &self,
        name: Token,
        path: &str,
        receiver: Option<Ty>,
        parameters: Vec<Param>,
        result: Ty,
        qualifiers: Qualifiers,
    ) -> Signature {
        let mut params: Vec<Type> =
            receiver.iter().map(|ty| ty.ir().pointer(StorageClass::Function)).collect();
        for parameter in &parameters {
            params.push(match (&parameter.passing, parameter.ty.innermost().as_object()) {
                (Passing::Global(_), _) => continue,
                (Passing::Pointer, Some(object)) => {
                    object_array(&parameter.ty, &object.content).pointer(object.class)
                }
                _ if parameter.is_output() => parameter.ty.ir().pointer(StorageClass::Function),
                _ => parameter.ty.ir(),
            });
        }
        // Overloads may differ only in types that the IR does not tell apart, so the name has them.
        let full: Name =
            format!("{path}({}", self.type_names(parameters.iter().map(|it| &it.ty))).into();
        let symbol = Shared::new(SymbolData { name: full, twin: 0, params, result: result.ir() });
        let is_const = qualifiers.has("const method");
        Signature { name, symbol, receiver, is_const, parameters, result, qualifiers }
    }

    /// The earlier declaration of this very function among `found`, after checking that both agree.
    pub fn earlier_declaration(
        &mut self,
        name: Word,
        found: &[Meaning],
        new: &Signature,
    ) -> Outcome<Option<Shared<Signature>>> {
        for meaning in found.iter().rev() {
            let earlier = match meaning {
                Meaning::Function(overload) => &overload.signature,
                Meaning::Template(_) | Meaning::Broken => continue,
                _ => {
                    let problem =
                        Problem::error(name.at, format!("`{}` is declared twice", name.token));
                    return self.refuse(
                        problem.label(Anchor::Declaration(name.token), "first declared here"),
                    );
                }
            };
            let pairs = || earlier.parameters.iter().zip(&new.parameters);
            if earlier.name != new.name
                || earlier.parameters.len() != new.parameters.len()
                || pairs().any(|(a, b)| a.ty != b.ty)
            {
                continue;
            }
            let difference = if earlier.result != new.result {
                "its result"
            } else if pairs()
                .any(|(a, b)| (a.is_input(), a.is_output()) != (b.is_input(), b.is_output()))
            {
                "`in` and `out`"
            } else {
                return Ok(Some(earlier.clone()));
            };
            let problem = Problem::error(
                name.at,
                format!(
                    "this overload of `{}` differs from another only in {difference}",
                    name.token
                ),
            );
            return self.refuse(
                problem.label(Anchor::Declaration(name.token), "the other is declared here"),
            );
        }
        Ok(None)
    }

    pub fn definition(
        &self,
        signature: &Shared<Signature>,
        parameter_names: Vec<Token>,
        body: u32,
    ) -> Shared<Definition> {
        let (signature, context) = (signature.clone(), self.context.clone());
        let (body, local_start) = match self.enclosing() {
            Some(outer) => (outer.body, Some(outer.local_start.unwrap_or(0) + body)),
            None => ((self.item, body), None),
        };
        let local_members = Vec::new();
        Shared::new(Definition {
            signature,
            parameter_names,
            body,
            context,
            local_start,
            local_members,
            this: None,
        })
    }

    /// Declares a function that is no template, and notes its body for the unit to check.
    pub fn define(&mut self, definition: Shared<Definition>, at: TokenRange) {
        self.declared.definitions.push((definition, at));
    }
}

impl Overload {
    pub fn plain(signature: &Shared<Signature>) -> Meaning {
        Meaning::Function(Overload { signature: signature.clone(), instance: None })
    }
}

/// The arrays of `ty` around the IR type of its objects.
pub fn object_array(ty: &Ty, content: &Type) -> Type {
    match ty.as_array() {
        Some(array) => Type::new(shadekiln_ir::TypeKind::Array {
            element: object_array(&array.element, content),
            length: array.length.ir(),
        }),
        None => content.clone(),
    }
}
