//! What a target has to say for itself.

use std::fmt::Display;

use shadekiln_ir::{Const, Decorations, Global, Result, Symbol, Type};

use super::{Emitter, Expr, Ident, Index, Pointer, Reserved, Site, call};

/// The statements and operators that a language has.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// What a `void main()` of the source is called.
    pub main: &'static str,
    /// `loop`, `continuing`, `break if` and `case a, b:`, with no `do`, no comma and no `?:`.
    pub wgsl_statements: bool,
    /// Without it, arms that fall through are joined into one, and none is duplicated.
    pub fallthrough: bool,
    /// Without it, a flag carries the `continue` out of the switch.
    pub continue_in_switch: bool,
    /// Whether `&&`, `||` and `?:` are sure to skip the operand that they do not need.
    pub short_circuits: bool,
    /// Whether arithmetic on a narrow scalar gives an `int`, as in C++.
    pub promotes_integers: bool,
    /// Whether pointer arguments are copied in and out, so that they must not alias.
    pub copies_arguments: bool,
    /// Whether its compilers may take it that no float is infinite or NaN.
    pub assumes_finite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Flatten,
    DontFlatten,
    Unroll,
    DontUnroll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// It may be assigned later.
    Variable,
    /// It gets its only value at once.
    Value,
    /// A parameter of a helper.
    Parameter,
}

/// A target. The defaults are those of C with constructors, and the value itself holds whatever
/// the target wants to know while it emits, such as its plan.
pub trait Language: Sized {
    const SYNTAX: Syntax;

    /// The `#line` for a position, if the language has one. `file` is its file's name as a string literal.
    fn line_directive(
        &self,
        position: &shadekiln_ir::debug::Position,
        file: &str,
    ) -> Option<String> {
        Some(format!("#line {} {file}", position.line))
    }

    /// Whether the variable of a `for` stays in scope after the loop.
    const LEAKS_COUNTERS: bool = false;

    /// Whether its compilers reject a loop that they cannot see the end of, or cannot unroll.
    const ANALYZES_LOOPS: bool = false;

    /// Whether `!=` may be false for a NaN. It is where DXC writes SPIR-V.
    const HAS_ORDERED_NOT_EQUAL: bool = false;

    /// How deeply the statements of a function may nest, if the language sets a limit.
    const MAX_NESTING: Option<usize> = None;

    /// Whether the function takes the name of the language's entry point.
    fn is_main(&self, function: &Symbol) -> bool {
        function.display_name() == "main"
    }

    fn reserved() -> &'static Reserved;

    fn reserved_in_members(&self) -> &'static Reserved {
        Self::reserved()
    }

    /// For messages: the language, or one version of it, as in `GLSL` and `GLSL 450`.
    fn name(&self, version: Option<u32>) -> String;

    /// The version that the user has pinned. [`Emitter::require`] refuses what needs a later one.
    fn pinned_version(&self) -> Option<u32>;

    /// The type as a constructor or a result names it. Defines structs on first use.
    fn type_name(e: &mut Emitter<Self>, ty: &Type) -> Result<String>;

    /// Such as `float x[3]` or `let x: f32`, with no value and no semicolon.
    fn declaration(
        e: &mut Emitter<Self>,
        kind: Declared,
        ty: &Type,
        name: &dyn Display,
        decorations: &Decorations,
    ) -> Result<String>;

    /// The head of a helper function, whose parameters are already joined.
    fn signature(
        e: &mut Emitter<Self>,
        name: Ident,
        params: &str,
        result: &Type,
    ) -> Result<String> {
        Ok(format!("{} {name}({params})", Self::type_name(e, result)?))
    }

    /// A literal. The bits are zero-extended.
    fn scalar(e: &mut Emitter<Self>, ty: &Type, bits: u64) -> Result<Expr>;

    /// The whole definition of a constant that has a name: an array, a struct, or one that depends
    /// on specialization. [`Emitter::initializer`] gives its value.
    fn define_constant(e: &mut Emitter<Self>, constant: &Const, name: Ident) -> Result<String>;

    /// Whether a constant can be defined at file scope. If not, it is spelled out at each use.
    fn can_name(&self, _: &Const) -> bool {
        true
    }

    /// All zeros of a type that is no scalar, where there is a way shorter than spelling it out.
    fn zero(_: &mut Emitter<Self>, _: &Type) -> Result<Option<Expr>> {
        Ok(None)
    }

    /// What a variable starts with, where reading an undefined one would be an error.
    fn first_value(_: &mut Emitter<Self>, _: &Type) -> Result<Option<Expr>> {
        Ok(None)
    }

    /// A composite. The parts of a vector may be vectors, or one scalar for all of its lanes.
    fn construct(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        Ok(Expr::call(Self::type_name(e, ty)?, parts))
    }

    /// As `construct`, in the definition of a constant.
    fn construct_constant(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        Self::construct(e, ty, parts)
    }

    /// Whether `=` works on whole values of this type. If not, [`Language::store`] must not use it.
    fn can_assign(&self, _: &Type) -> bool {
        true
    }

    /// One member, element, column or lane of a value or of a variable.
    fn part(e: &mut Emitter<Self>, whole: Expr, ty: &Type, index: &Index) -> Result<Expr> {
        Ok(e.plain_part(whole, ty, index))
    }

    /// Converts numbers by value. Between integers of one width it must keep the bits.
    fn convert(e: &mut Emitter<Self>, value: Expr, _from: &Type, to: &Type) -> Result<Expr> {
        Ok(call!(Self::type_name(e, to)?, value))
    }

    /// Compares lane by lane. `ty` is that of the operands.
    fn compare(_: &mut Emitter<Self>, a: Expr, operator: &str, b: Expr, ty: &Type) -> Result<Expr> {
        let has_opposite = matches!(operator, "==" | "!=") && !Self::HAS_ORDERED_NOT_EQUAL;
        Ok(Expr::comparison(a, operator, b, !ty.is_float() || has_opposite))
    }

    /// `value >> count`, where the value has the type `ty` and the count is unsigned.
    fn shift_right(_: &mut Emitter<Self>, value: Expr, count: Expr, _ty: &Type) -> Result<Expr> {
        Ok(Expr::binary(value, ">>", count))
    }

    /// Negates a vector of booleans.
    fn not(_: &mut Emitter<Self>, lanes: Expr) -> Expr {
        Expr::prefix("!", lanes)
    }

    /// The same bits as another type.
    fn bitcast(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr>;

    /// Chooses between values of type `ty`, lane by lane if `by`, the condition's type, has lanes.
    fn select(e: &mut Emitter<Self>, operands: [Expr; 3], by: &Type, ty: &Type) -> Result<Expr>;

    /// The variable that a pointer starts from, and how many of its steps that has taken.
    fn global(e: &mut Emitter<Self>, global: &Global, pointer: &Pointer) -> Result<(Expr, usize)>;

    /// The variable behind a pointer that starts from an address or from a parameter that is
    /// passed by reference, and how many of its steps that has taken.
    fn dereference(_: &mut Emitter<Self>, base: Expr, _: &Pointer) -> Result<(Expr, usize)> {
        Ok((base, 0))
    }

    fn load(e: &mut Emitter<Self>, pointer: &Pointer) -> Result<Expr> {
        e.path(pointer)
    }

    fn store(e: &mut Emitter<Self>, pointer: &Pointer, value: Expr) -> Result<()> {
        let target = e.path(pointer)?;
        e.assign(target, value);
        Ok(())
    }

    /// A pointer with steps as a value of type `ty`, such as a buffer reference to a member.
    fn address(e: &mut Emitter<Self>, _: &Pointer, _ty: &Type) -> Result<Expr> {
        Err(e.unsupported("a pointer that is used as a value"))
    }

    /// The attribute to print before an `if`, a `switch` or a loop.
    fn hint(_: &mut Emitter<Self>, _: Hint) -> Option<&'static str> {
        None
    }

    /// Lowers an instruction that is no control flow, load, store or access chain, and returns its
    /// result if it has one. It may emit statements first. [`Emitter::common`] knows many ops.
    ///
    /// Each operand may be printed once; to print one twice, get it with [`Emitter::stable`].
    fn instruction(e: &mut Emitter<Self>, site: &Site) -> Result<Option<Expr>>;
}
