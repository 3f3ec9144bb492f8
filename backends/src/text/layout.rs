//! Where a pointer points, in bytes, in memory that has an explicit layout.

use shadekiln_ir::{Decorations, Op, Result, Type, layout};
use spirv::{Decoration, StorageClass};

use super::{Emitter, Expr, Index, Language, Pointer, Site, Step};

impl Pointer {
    /// The bytes that each step goes for each unit of its index, or in all for a member.
    pub fn distances(&self) -> impl Iterator<Item = (&Step, u32)> {
        let mut member = self.global().map_or(&Decorations::NONE, |global| &global.decorations);
        let mut is_column = false;
        self.steps.iter().map(move |step| {
            let distance = match step.member() {
                Some(taken) => {
                    member = &taken.decorations;
                    taken.offset().unwrap_or(0)
                }
                None => layout::stride(&step.parent, member, is_column),
            };
            is_column = step.parent.is_matrix();
            (step, distance)
        })
    }

    /// How many of its steps choose among the descriptors of an array.
    pub fn descriptor_steps(&self) -> usize {
        let is_bound = self.global().is_some_and(|global| global.is_resource() && !global.loose);
        self.steps.iter().take_while(|step| is_bound && step.parent.is_array()).count()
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

    /// `PtrEqual`, `PtrNotEqual` and `PtrDiff` on pointers whose paths are known.
    pub(super) fn compare_pointers(&mut self, site: &Site) -> Result<Expr> {
        let (a, b) = (self.pointer(&site.operands[0])?, self.pointer(&site.operands[1])?);
        let is_laid_out =
            |it: &Pointer| it.class == StorageClass::StorageBuffer && it.descriptor_steps() == 0;
        if a.global().is_none() || b.global().is_none() {
            return Err(self.unsupported("comparing pointers that are parameters or addresses"));
        } else if a.base != b.base && site.op != Op::PtrDiff {
            return self.splat(site.ty, u64::from(site.op == Op::PtrNotEqual));
        } else if !is_laid_out(&a) {
            return Err(self.unsupported("comparing pointers outside one storage buffer"));
        }
        let (int, stride) = (Type::i32(), self.type_of(&site.operands[0]).stride());
        let (a, b) = (self.byte_offset(&a, 0, &int)?, self.byte_offset(&b, 0, &int)?);
        if site.op != Op::PtrDiff {
            return Ok(Expr::binary(a, if site.op == Op::PtrEqual { "==" } else { "!=" }, b));
        }
        let stride =
            stride.ok_or_else(|| self.unsupported("subtracting pointers that have no stride"))?;
        let elements =
            Expr::binary(Expr::binary(a, "-", b), "/", self.splat(&int, stride.max(1).into())?);
        self.convert(elements, &int, site.ty)
    }

    /// Loads a composite part by part, for a target that cannot name it whole.
    pub fn load_parts(&mut self, pointer: &Pointer) -> Result<Expr> {
        let ty = &pointer.ty;
        let pointer = self.settled(pointer)?;
        match (ty.part_count(), self.array_length(ty)?) {
            (None | Some(17..), Some(length)) => {
                let array = self.variable(ty, "", None)?;
                self.count_to(length, |e, value| {
                    let index = Index::Dynamic { value, ty: Type::u32() };
                    let element = L::load(e, &pointer.step(index.clone()))?;
                    L::part(e, array.clone(), ty, &index).map(|target| e.assign(target, element))
                })?;
                Ok(array)
            }
            (None, None) => Err(self.unsupported("loading all of an array that has no length")),
            _ => self.by_parts(ty, |e, index| L::load(e, &pointer.step(Index::Constant(index)))),
        }
    }

    /// The same pointer with indices that can be printed many times before the next store.
    pub fn settled(&mut self, pointer: &Pointer) -> Result<Pointer> {
        let mut pointer = pointer.clone();
        for step in &mut pointer.steps {
            if let Index::Dynamic { value, ty } = &mut step.index {
                *value = self.keep(ty, value.clone())?;
            }
        }
        Ok(pointer)
    }

    /// Stores a composite part by part.
    pub fn store_parts(&mut self, pointer: &Pointer, value: Expr) -> Result<()> {
        let ty = &pointer.ty;
        // It may read what is about to be written.
        let value = if value.is_name() || !self.language.can_assign(ty) {
            value
        } else {
            self.temporary(ty, value)?
        };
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
