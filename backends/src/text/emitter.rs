//! What targets ask of the emitter: operands, temporaries and statements.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::LazyLock;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Callees, Code, Const, Decorations, Diagnostic, FingerprintMap, Function, Operand, Result,
    Roots, Shared, SymbolData, Type, Value,
};

use super::schedule::Schedule;
use super::statement::Statement;
use super::survey::Definitions;
use super::{Base, Declared, Emitter, Expr, Fragment, Ident, Language, Lowered, Writer};
use crate::Subject;

impl<L: Language> Emitter<'static, L> {
    /// For what is outside functions: declarations, and the wrapper of an entry point.
    pub fn for_interface(language: L) -> Self {
        static NOTHING: LazyLock<(Function, Callees)> = LazyLock::new(|| {
            let (name, result) = ("".into(), Type::void());
            let symbol = Shared::new(SymbolData { name, twin: 0, params: Vec::new(), result });
            (Function::new(symbol), Callees::default())
        });
        Emitter::new(language, &NOTHING.0, &NOTHING.1)
    }
}

impl<'f, L: Language> Emitter<'f, L> {
    /// Takes a verified, structured function.
    pub fn new(language: L, function: &'f Function, callees: &'f Callees) -> Self {
        let definitions = Definitions::new(function);
        let schedule = Cow::Owned(Schedule::new(&definitions, callees));
        Emitter::scheduled(language, definitions, callees, schedule)
    }

    /// As `new`, with the schedule that the subject shares between targets.
    pub fn sharing(language: L, subject: Subject<'f>) -> Self {
        let definitions = Definitions::new(subject.function);
        let schedule =
            subject.schedule.get_or_init(|| Schedule::new(&definitions, subject.callees));
        let emitter =
            Emitter::scheduled(language, definitions, subject.callees, Cow::Borrowed(schedule));
        Emitter { lines: subject.lines, ..emitter }
    }

    fn scheduled(
        language: L,
        definitions: Definitions<'f>,
        callees: &'f Callees,
        schedule: Cow<'f, Schedule>,
    ) -> Self {
        let function = definitions.function;
        Emitter {
            language,
            writer: Writer::new(L::reserved()),
            function,
            callees,
            definitions,
            schedule,
            roots: OnceCell::new(),
            lowered: function.side_table(Lowered::Nothing),
            homes: FxHashMap::default(),
            last_uses: FxHashMap::default(),
            position: 0,
            chosen: None,
            lines: None,
            frames: Vec::new(),
            statements: Vec::new(),
            held: Vec::new(),
            member_names: FingerprintMap::default(),
        }
    }

    pub fn finish(self) -> Result<Fragment> {
        self.writer.finish()
    }

    pub fn roots(&self) -> &Roots<'f> {
        self.roots.get_or_init(|| Roots::new(self.function))
    }

    /// The error for a feature that the target lacks. The caller's caller adds the place.
    pub fn unsupported(&self, feature: impl Display) -> Diagnostic {
        let message = format!("{} cannot express {feature}", self.language.name(None));
        Diagnostic::error(Code::Unsupported, message)
    }

    /// Raises the version of the output, or refuses if a lower one is pinned.
    pub fn require(&mut self, version: u32, feature: impl Display) -> Result<()> {
        if let Some(pinned) = self.language.pinned_version().filter(|pinned| *pinned < version) {
            let [pinned, needed] = [pinned, version].map(|it| self.language.name(Some(it)));
            let message = format!("{pinned} cannot express {feature}");
            return Err(Diagnostic::error(Code::Unsupported, message)
                .help(format!("{needed} can: raise the target's `version`, or leave it out")));
        }
        self.writer.needs.version = self.writer.needs.version.max(version);
        Ok(())
    }

    pub fn type_of(&self, operand: &Operand) -> Type {
        self.function.type_of(operand).clone()
    }

    pub fn type_name(&mut self, ty: &Type) -> Result<String> {
        L::type_name(self, ty)
    }

    /// The distinct legal names of a struct's members.
    pub fn member_names(&mut self, ty: &Type) -> Rc<[CompactString]> {
        let reserved = self.language.reserved_in_members();
        let names = || reserved.members(ty.members().iter().map(|m| &*m.name)).into();
        self.member_names.entry(ty.clone()).or_insert_with(names).clone()
    }

    /// The text of an operand, to be printed at most once.
    pub fn value(&mut self, operand: &Operand) -> Result<Expr> {
        if let Some((_, variable)) = self.held.iter().find(|it| it.0 == *operand) {
            return Ok(variable.clone());
        }
        let lowered = match operand {
            Operand::Const(constant) => return self.constant(constant),
            Operand::Value(value) => self.lowered[*value].clone(),
            _ => Lowered::Pointer(self.pointer(operand)?),
        };
        match lowered {
            Lowered::Expr(expr) => Ok(expr),
            Lowered::Pointer(pointer) => match &pointer.base {
                Base::Address(address) if pointer.steps.is_empty() => Ok(address.clone()),
                _ => L::address(self, &pointer, &self.type_of(operand)),
            },
            Lowered::Handle(_) => {
                Err(self.unsupported("an image or sampler that is used as a value"))
            }
            Lowered::Nothing => {
                Err(Diagnostic::error(Code::Bug, "a value is used but not lowered"))
            }
        }
    }

    pub fn values<'o>(&mut self, all: impl IntoIterator<Item = &'o Operand>) -> Result<Vec<Expr>> {
        all.into_iter().map(|operand| self.value(operand)).collect()
    }

    /// An operand converted by value to another type of number. Constants are converted here.
    pub fn value_as(&mut self, operand: &Operand, ty: &Type) -> Result<Expr> {
        let from = self.type_of(operand);
        let constant = operand.constant().filter(|_| self.held.iter().all(|it| it.0 != *operand));
        if let Some(converted) = constant.and_then(|c| retyped(c, ty)) {
            return self.constant(&converted);
        }
        let value = self.value(operand)?;
        self.convert(value, &from, ty)
    }

    /// An integer operand with the given signedness, whatever its type has.
    pub fn value_signed(&mut self, operand: &Operand, signed: bool) -> Result<Expr> {
        self.value_as(operand, &self.type_of(operand).with_sign(signed))
    }

    pub fn convert(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        if from == to { Ok(value) } else { L::convert(self, value, from, to) }
    }

    /// The text of an operand, to be printed any number of times before the next store.
    pub fn stable(&mut self, operand: &Operand) -> Result<Expr> {
        let value = self.value(operand)?;
        if operand.constant().is_some() {
            Ok(value)
        } else {
            self.keep(&self.type_of(operand), value)
        }
    }

    /// Runs `lower` with a value held in a temporary that has none of the value's decorations.
    pub fn with_plain_copy<T>(
        &mut self,
        value: Value,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let text = self.value(&value.into())?;
        let copy = Lowered::Expr(self.temporary(self.function.ty(value), text)?);
        let original = std::mem::replace(&mut self.lowered[value], copy);
        let result = lower(self);
        self.lowered[value] = original;
        result
    }

    /// Runs `lower` with these operands in variables, so that no compiler takes them for constants.
    pub fn holding<T>(
        &mut self,
        operands: &[&Operand],
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.held.len();
        for &operand in operands {
            let value = self.value(operand)?;
            let variable = self.variable(&self.type_of(operand), "", Some(value))?;
            self.held.push((operand.clone(), variable));
        }
        let result = lower(self);
        self.held.truncate(outer);
        result
    }

    /// As `stable`, for any expression.
    pub fn keep(&mut self, ty: &Type, value: Expr) -> Result<Expr> {
        if value.is_simple() { Ok(value) } else { self.temporary(ty, value) }
    }

    /// Evaluates `value` now, into a new local that is never assigned again.
    pub fn temporary(&mut self, ty: &Type, value: Expr) -> Result<Expr> {
        Ok(self.declare(Declared::Value, ty, "", &Decorations::NONE, Some(value))?.expr())
    }

    /// A new local that can be assigned. `name` may be empty.
    pub fn variable(&mut self, ty: &Type, name: &str, value: Option<Expr>) -> Result<Expr> {
        Ok(self.declare(Declared::Variable, ty, name, &Decorations::NONE, value)?.expr())
    }

    pub(super) fn declare(
        &mut self,
        kind: Declared,
        ty: &Type,
        name: &str,
        decorations: &Decorations,
        mut value: Option<Expr>,
    ) -> Result<Ident> {
        if ty.is_logical_pointer() {
            return Err(self.unsupported("a variable pointer"));
        } else if ty.is_handle() {
            return Err(self.unsupported("an image or sampler that is chosen at run time"));
        }
        let name = self.writer.local(name);
        let head = L::declaration(self, kind, ty, &name, decorations)?;
        if let Some(value) = value.take_if(|_| !self.language.can_assign(ty)) {
            self.statements.push(Statement::Declare { name, head, value: None, otherwise: None });
            return self.assign_local(name, ty.clone(), value).map(|()| name);
        }
        self.statements.push(Statement::Declare { name, head, value, otherwise: None });
        Ok(name)
    }

    /// Follows the declaration of a variable that might be read before it is written.
    pub(super) fn start_defined(&mut self, ty: &Type) -> Result<()> {
        if let Some(Statement::Declare { value: None, .. }) = self.statements.last()
            && let Some(first) = L::first_value(self, ty)?
            && let Some(Statement::Declare { otherwise, .. }) = self.statements.last_mut()
        {
            *otherwise = Some(first);
        }
        Ok(())
    }

    /// Emits `text;`.
    pub fn line(&mut self, text: impl Display) {
        self.statements.push(Statement::Line(text.to_string()));
    }

    /// Emits `text;`, after which control does not go on.
    pub fn exit(&mut self, text: impl Display) {
        self.statements.push(Statement::Exit(text.to_string()));
    }

    pub fn assign(&mut self, target: Expr, value: Expr) {
        match self.statements.last_mut() {
            _ if target.is_name() && target == value => {}
            Some(Statement::Declare { name, value: first @ None, .. })
                if name.is(&target) && !name.is_in(&value) =>
            {
                *first = Some(value);
            }
            _ => self.statements.push(Statement::Assign { target, value }),
        }
    }

    /// Emits `if (condition) { … }` around what `then` emits.
    pub fn when(
        &mut self,
        condition: Expr,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (then, ()) = self.collect(then)?;
        self.statements.push(Statement::when(condition, then));
        Ok(())
    }

    /// Takes what `emit` emits, instead of adding it to the current block.
    pub(super) fn collect<T>(
        &mut self,
        emit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<Statement>, T)> {
        let outer = std::mem::take(&mut self.statements);
        let result = emit(self);
        let inner = std::mem::replace(&mut self.statements, outer);
        Ok((inner, result?))
    }
}

/// An integer constant as another integer type with the same lanes.
fn retyped(constant: &Const, ty: &Type) -> Option<Const> {
    if !constant.ty.is_int()
        || !ty.is_int()
        || constant.is_spec
        || !(ty.is_scalar() || ty.is_vector())
    {
        return None;
    }
    if ty.is_vector() {
        let lanes = (0..ty.lanes()).map(|lane| retyped(&constant.part(lane)?, ty.scalar()));
        return Some(Const::composite(ty, lanes.collect::<Option<_>>()?));
    }
    let bits = if constant.ty.is_signed() { constant.signed()? as u64 } else { constant.bits()? };
    Some(Const::splat(ty, bits))
}
