//! Where a pointer points, in bytes, in memory that has an explicit layout.

use shadekiln_ir::{Decorations, Result, Type, TypeKind, layout};
use spirv::Decoration;

use super::{Emitter, Expr, Index, Language, Pointer, Step};

impl Pointer {
    /// The bytes that each step goes for each unit of its index, or in all for a member.
    pub fn distances(&self) -> impl Iterator<Item = (&Step, u32)> {
        let mut member = self.global().map_or(&Decorations::NONE, |global| &global.decorations);
        let mut is_column = false;
        self.steps.iter().map(move |step| {
            let scalar = layout::size(step.parent.scalar(), &Decorations::NONE);
            let line = member.word(Decoration::MatrixStride);
            let is_row_major = member.has(Decoration::RowMajor);
            let distance = match (&step.parent.kind, step.member()) {
                (_, Some(taken)) => {
                    member = &taken.decorations;
                    taken.offset().unwrap_or(0)
                }
                (TypeKind::Array { element, .. }, _) => {
                    step.parent.stride().unwrap_or_else(|| layout::size(element, member))
                }
                (TypeKind::Matrix { column, .. }, _) if !is_row_major => {
                    line.unwrap_or(scalar * column.lanes())
                }
                (TypeKind::Vector { .. }, _) if is_column && is_row_major => line.unwrap_or(scalar),
                _ => scalar,
            };
            is_column = step.parent.is_matrix();
            (step, distance)
        })
    }

    /// Whether it points to a column of a row-major matrix, whose lanes are apart.
    pub fn is_strided_column(&self) -> bool {
        self.steps.last().is_some_and(|step| step.parent.is_matrix())
            && self.member_decorations().has(Decoration::RowMajor)
    }
}

impl<L: Language> Emitter<'_, L> {
    /// The bytes that a pointer's steps go, after the first `skipped`, as an unsigned `ty`.
    pub fn byte_offset(&mut self, pointer: &Pointer, skipped: usize, ty: &Type) -> Result<Expr> {
        let (mut terms, mut fixed) = (Vec::new(), 0u64);
        for (step, distance) in pointer.distances().skip(skipped) {
            let distance = u64::from(distance);
            match &step.index {
                Index::Constant(_) if step.parent.is_struct() => {
                    fixed = fixed.wrapping_add(distance)
                }
                Index::Constant(index) => fixed = fixed.wrapping_add(u64::from(*index) * distance),
                Index::Dynamic { value, ty: from } => {
                    let index = self.convert(value.clone(), from, ty)?;
                    terms.push(Expr::binary(index, "*", self.splat(ty, distance)?));
                }
            }
        }
        if fixed != 0 || terms.is_empty() {
            terms.push(self.splat(ty, fixed)?);
        }
        Ok(terms
            .into_iter()
            .reduce(|sum, term| Expr::binary(sum, "+", term))
            .expect("it has a term"))
    }

    /// Loads a composite part by part, for a target that cannot name it whole.
    pub fn load_parts(&mut self, pointer: &Pointer) -> Result<Expr> {
        if pointer.ty.part_count().is_none() {
            return Err(self.unsupported("loading all of an array whose length is not fixed"));
        }
        self.by_parts(&pointer.ty, |e, index| L::load(e, &pointer.step(Index::Constant(index))))
    }

    /// Stores a composite part by part.
    pub fn store_parts(&mut self, pointer: &Pointer, value: Expr) -> Result<()> {
        let ty = &pointer.ty;
        // It may read what is about to be written.
        let value = if value.is_name() { value } else { self.temporary(ty, value)? };
        let pointer = self.pinned(pointer)?;
        let store = |e: &mut Self, index: Index| {
            let part = L::part(e, value.clone(), ty, &index)?;
            L::store(e, &pointer.step(index), part)
        };
        match (ty.part_count(), self.array_length(ty)?) {
            (None | Some(5..), Some(length)) => self
                .count_to(length, |e, value| store(e, Index::Dynamic { value, ty: Type::u32() })),
            (count, _) => {
                (0..count.unwrap_or(0)).try_for_each(|at| store(self, Index::Constant(at)))
            }
        }
    }

    /// The same pointer with its indices evaluated now, so that it can be used many times.
    pub fn pinned(&mut self, pointer: &Pointer) -> Result<Pointer> {
        let mut pointer = pointer.clone();
        for step in &mut pointer.steps {
            if let Index::Dynamic { value, ty } = &mut step.index
                && !value.is_name()
            {
                *value = self.temporary(ty, value.clone())?;
            }
        }
        Ok(pointer)
    }
}
