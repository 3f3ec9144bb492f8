//! Buffers that are declared as plain words, because the target cannot state their layout.

use shadekiln_ir::{Result, Type};

use super::{Emitter, Expr, Language, Pointer};

/// How such a buffer is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Words {
    /// An array of `uint`.
    Single,
    /// An array of `uvec4`, as a uniform buffer has to be.
    InRows,
}

/// A byte offset, folded where it is known.
enum Offset {
    Fixed(u32),
    Variable(Expr),
}

impl<L: Language> Emitter<'_, L> {
    fn offset_of(&mut self, pointer: &Pointer) -> Result<Offset> {
        let skipped = pointer.descriptor_steps();
        if let Some(fixed) = pointer.fixed_offset(skipped) {
            return Ok(Offset::Fixed(fixed));
        }
        let offset = self.byte_offset(pointer, skipped, &Type::u32())?;
        self.temporary(&Type::u32(), offset).map(Offset::Variable)
    }

    /// `(offset + more) / divisor % modulus`
    fn digit(
        &mut self,
        offset: &Offset,
        more: u32,
        divisor: u32,
        modulus: Option<u32>,
    ) -> Result<Expr> {
        let mut number = |number: u32| self.splat(&Type::u32(), number.into());
        let mut digit = match offset {
            Offset::Fixed(at) => {
                return number(at.wrapping_add(more) / divisor % modulus.unwrap_or(u32::MAX));
            }
            Offset::Variable(at) => at.clone(),
        };
        for (operator, operand, neutral) in
            [("+", more, 0), ("/", divisor, 1), ("%", modulus.unwrap_or(0), 0)]
        {
            if operand != neutral {
                digit = Expr::binary(digit, operator, number(operand)?);
            }
        }
        Ok(digit)
    }

    fn word(&mut self, array: &Expr, words: Words, offset: &Offset, more: u32) -> Result<Expr> {
        if words == Words::Single {
            return Ok(array.clone().index(self.digit(offset, more, 4, None)?));
        }
        let row = array.clone().index(self.digit(offset, more, 16, None)?);
        Ok(match offset {
            Offset::Fixed(at) => row.swizzle([at.wrapping_add(more) / 4 % 4]),
            Offset::Variable(_) => row.index(self.digit(offset, more, 4, Some(4))?),
        })
    }

    /// The word that holds the scalar that the pointer points to, for an atomic op.
    pub fn word_of(&mut self, array: &Expr, pointer: &Pointer) -> Result<Expr> {
        let offset = self.offset_of(pointer)?;
        self.word(array, Words::Single, &offset, 0)
    }

    /// Loads a scalar or a vector from `array`, which holds the buffer that the pointer is into.
    pub fn load_from_words(
        &mut self,
        array: &Expr,
        words: Words,
        pointer: &Pointer,
    ) -> Result<Expr> {
        let (ty, word) = (&pointer.ty, Type::u32());
        if !(ty.is_scalar() || ty.is_vector() || ty.class().is_some())
            || pointer.is_strided_column()
        {
            return self.load_parts(pointer);
        }
        let (offset, scalar) = (self.offset_of(pointer)?, ty.scalar());
        let bits = if ty.class().is_some() { 64 } else { ty.bits() };
        self.by_parts(ty, |e, lane| {
            let more = lane * bits / 8;
            let first = e.word(array, words, &offset, more)?;
            match bits {
                32 => L::bitcast(e, first, &word, scalar),
                64 => {
                    let halves = vec![first, e.word(array, words, &offset, more + 4)?];
                    let pair = L::construct(e, &word.vector(2), halves)?;
                    L::bitcast(e, pair, &word.vector(2), scalar)
                }
                8 | 16 => {
                    let shift =
                        Expr::binary(e.digit(&offset, more, 1, Some(4))?, "*", e.splat(&word, 8)?);
                    let narrow = Type::int(bits, false);
                    let value = e.convert(Expr::binary(first, ">>", shift), &word, &narrow)?;
                    L::bitcast(e, value, &narrow, scalar)
                }
                _ => Err(e.unsupported("this type in a buffer")),
            }
        })
    }

    pub fn store_to_words(&mut self, array: &Expr, pointer: &Pointer, value: Expr) -> Result<()> {
        let ty = &pointer.ty;
        let lanes = match ty.bits() {
            _ if ty.class().is_some() => 2,
            _ if !ty.is_scalar() => return self.store_parts(pointer, value),
            bits @ (32 | 64) => bits / 32,
            _ => {
                return Err(self.unsupported("storing less than a word in a buffer of this layout"));
            }
        };
        let (offset, carrier) = (self.offset_of(pointer)?, Type::u32().vector(lanes));
        let mut bits = L::bitcast(self, value, ty, &carrier)?;
        if lanes > 1 {
            bits = self.temporary(&carrier, bits)?;
        }
        for lane in 0..lanes {
            let target = self.word(array, Words::Single, &offset, lane * 4)?;
            self.assign(target, bits.lane(&carrier, lane));
        }
        Ok(())
    }
}
