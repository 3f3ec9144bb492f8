//! The stated limits. Everything that recurses on its input does so within one of these.

use crate::{Code, Const, Diagnostic, FingerprintMap, Operand, Result, Type};

/// Regions inside regions. SPIR-V allows 1,023 constructs, and structuring may add to them.
pub const NESTING: usize = 2048;
/// Types inside types, and constants inside constants.
pub const TYPE_DEPTH: u32 = 512;
/// The parts of a type, counting a shared one once for each use, and an array's element once.
pub const TYPE_SIZE: u32 = 1 << 20;
/// The ids of a SPIR-V module: the specification's universal limit.
pub const ID_BOUND: u32 = 4_194_303;
/// The scalars that one constant may spell out, counting a shared part once for each use.
pub const CONSTANT_SIZE: u32 = 1 << 22;

/// The error for an input that passes `limit`.
pub fn exceeded(what: &str, limit: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("{what} is over the limit of {limit}"))
}

pub fn check_constant(constant: &Const) -> Result<()> {
    if constant.depth > TYPE_DEPTH {
        return Err(exceeded("the depth of a constant", TYPE_DEPTH));
    }
    if constant.size > CONSTANT_SIZE {
        return Err(exceeded("the size of a constant", CONSTANT_SIZE));
    }
    Ok(())
}

/// Holds the types of one unit to their limits.
#[derive(Default)]
pub struct Types(FingerprintMap<Type, u32>);

impl Types {
    pub fn check(&mut self, ty: &Type) -> Result<()> {
        if ty.depth > TYPE_DEPTH {
            return Err(exceeded("the depth of a type", TYPE_DEPTH));
        }
        if ty.is_struct() && self.size(ty) > TYPE_SIZE {
            return Err(exceeded("the size of a type", format_args!("{TYPE_SIZE} parts")));
        }
        Ok(())
    }

    /// What a walk over the type costs. No walk follows a buffer reference.
    fn size(&mut self, ty: &Type) -> u32 {
        if ty.depth <= 2 && !ty.is_struct() || ty.class().is_some() && !ty.is_logical_pointer() {
            return 1;
        }
        if let Some(size) = self.0.get(ty) {
            return *size;
        }
        let mut size = 1u32;
        ty.kind.for_each_part(&mut |part| {
            if let Operand::Type(part) = part {
                size = size.saturating_add(self.size(&part));
            }
        });
        self.0.insert(ty.clone(), size);
        size
    }
}
