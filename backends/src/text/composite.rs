//! Takes composites apart and puts them together.

use shadekiln_ir::{Const, Inst, Op, Operand, Result, Type};
use smallvec::{SmallVec, smallvec};
use spirv::StorageClass;

use super::survey::Definitions;
use super::{Base, Emitter, Expr, Index, Language, Pointer, Site};

/// Neighbouring lanes of a new vector that come from one place.
pub(super) struct Run<'a> {
    pub source: &'a Operand,
    /// The indices from the source to the vector.
    path: &'a [Operand],
    /// Empty for the whole source.
    lanes: SmallVec<[u32; 4]>,
}

/// What a shuffle or the construction of a vector is printed from. SPIR-V spells `vec4(v, 1.0)`
/// with three extractions, which would make `v` look used three times.
pub(super) fn lane_runs<'a>(definitions: &Definitions<'a>, inst: &'a Inst) -> Option<Vec<Run<'a>>> {
    let function = definitions.function;
    let mut runs: Vec<Run> = Vec::new();
    let mut push = |run: Run<'a>| match runs.last_mut() {
        Some(last)
            if (last.source, last.path) == (run.source, run.path)
                && !last.lanes.is_empty()
                && !run.lanes.is_empty() =>
        {
            last.lanes.extend(run.lanes)
        }
        _ => runs.push(run),
    };
    let whole = |source| Run { source, path: &[], lanes: SmallVec::new() };
    match (inst.op, &inst.operands[..]) {
        (Op::VectorShuffle, [first, second, lanes @ ..]) => {
            let count = function.type_of(first).lanes();
            for lane in lanes.iter().filter_map(Operand::imm) {
                let (source, lane) = match lane {
                    u32::MAX => (first, 0),
                    _ if lane < count => (first, lane),
                    _ => (second, lane - count),
                };
                push(Run { source, path: &[], lanes: smallvec![lane] });
            }
        }
        (Op::CompositeConstruct, parts @ [first, ..])
            if function.ty(inst.result()?).is_vector() =>
        {
            if function.type_of(first).is_scalar() && parts.iter().all(|part| part == first) {
                return Some(vec![whole(first)]);
            }
            for part in parts {
                push(extracted_lane(definitions, part).unwrap_or_else(|| whole(part)));
            }
        }
        _ => return None,
    }
    Some(runs)
}

fn extracted_lane<'a>(definitions: &Definitions<'a>, part: &Operand) -> Option<Run<'a>> {
    let value = part.value().filter(|value| !definitions.function.names.contains_key(value))?;
    let inst = definitions.of(value).filter(|inst| inst.op == Op::CompositeExtract)?;
    let [source, path @ .., lane] = &inst.operands[..] else { return None };
    let ty =
        path.iter().try_fold(definitions.function.type_of(source), |ty, index| ty.index(index))?;
    ty.is_vector().then(|| Some(Run { source, path, lanes: smallvec![lane.imm()?] }))?
}

impl<L: Language> Emitter<'_, L> {
    pub(super) fn composite(&mut self, site: &Site) -> Result<Option<Expr>> {
        let operands = &site.operands[..];
        if let Some(runs) = lane_runs(&self.definitions, site) {
            let mut parts = runs.iter().map(|run| self.run(run)).collect::<Result<Vec<_>>>()?;
            if matches!(&runs[..], [only] if !only.lanes.is_empty()) {
                return Ok(parts.pop());
            }
            return L::construct(self, site.ty, parts).map(Some);
        }
        Ok(Some(match site.op {
            Op::CopyObject => self.value(&operands[0])?,
            Op::CopyLogical => {
                let value = self.value(&operands[0])?;
                self.copy_logical(value, &self.type_of(&operands[0]), site.ty)?
            }
            Op::CompositeConstruct => {
                let parts = self.values(operands)?;
                L::construct(self, site.ty, parts)?
            }
            Op::CompositeExtract | Op::VectorExtractDynamic => {
                self.extract(&operands[0], &operands[1..])?.0
            }
            Op::CompositeInsert => self.insert(site, &operands[1], &operands[0])?,
            Op::VectorInsertDynamic => self.insert(site, &operands[0], &operands[1])?,
            _ => return Ok(None),
        }))
    }

    fn run(&mut self, run: &Run) -> Result<Expr> {
        let (vector, ty) = self.extract(run.source, run.path)?;
        let is_whole = run.lanes.is_empty() || run.lanes.iter().copied().eq(0..ty.lanes());
        Ok(if is_whole { vector } else { vector.swizzle(run.lanes.iter().copied()) })
    }

    fn extract(&mut self, source: &Operand, mut path: &[Operand]) -> Result<(Expr, Type)> {
        let mut source = source.clone();
        while let Some(part) = path.first().and_then(|index| source.constant()?.part(index.imm()?))
        {
            (source, path) = (part.into(), &path[1..]);
        }
        let whole = self.value(&source)?;
        self.descend(whole, self.type_of(&source), path)
    }

    fn descend(&mut self, mut value: Expr, mut ty: Type, path: &[Operand]) -> Result<(Expr, Type)> {
        for operand in path {
            let index = self.index(&ty, operand)?;
            value = L::part(self, value, &ty, &index)?;
            ty = ty
                .index(operand)
                .ok_or_else(|| self.unsupported("a part of an opaque type"))?
                .clone();
        }
        Ok((value, ty))
    }

    fn insert(&mut self, site: &Site, whole: &Operand, part: &Operand) -> Result<Expr> {
        let path = &site.operands[2..];

        let is_undefined = whole.constant().is_some_and(Const::is_undef) && !site.ty.is_vector();
        let first = if is_undefined { None } else { Some(self.value(whole)?) };
        let copy = self.variable(site.ty, "", first)?;
        if let Expr::Name(name) = copy
            && !self.language.can_assign(&self.type_of(part))
        {
            let mut target =
                Pointer::new(Base::Local(name), StorageClass::Function, site.ty.clone());
            for index in path.iter().filter_map(Operand::imm) {
                target = target.step(Index::Constant(index));
            }
            let part = self.value(part)?;
            return L::store(self, &target, part).map(|()| copy);
        }
        let (target, _) = self.descend(copy.clone(), site.ty.clone(), path)?;
        let part = self.value(part)?;
        self.assign(target, part);
        Ok(copy)
    }

    /// Converts between arrays or structs that differ only in their layout or their names.
    pub fn copy_logical(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        if from == to || self.type_name(from)? == self.type_name(to)? {
            return Ok(value);
        }
        let value = self.keep(from, value)?;
        let copy = self.variable(to, "", None)?;
        let copy_part = |e: &mut Self, index: Index| {
            let at = index.constant().unwrap_or(0);
            let Some((from_part, to_part)) = from.part(at).zip(to.part(at)) else {
                return Err(e.unsupported("a copy between types of different shapes"));
            };
            let part = L::part(e, value.clone(), from, &index)?;
            let part = e.copy_logical(part, from_part, to_part)?;
            L::part(e, copy.clone(), to, &index).map(|target| e.assign(target, part))
        };
        if let Some(length) = self.array_length(to)? {
            self.count_to(length, |e, value| {
                copy_part(e, Index::Dynamic { value, ty: Type::u32() })
            })?;
        } else {
            (0..to.part_count().unwrap_or(1))
                .try_for_each(|at| copy_part(self, Index::Constant(at)))?;
        }
        Ok(copy)
    }

    /// The length of an array that has one, as an unsigned number.
    pub fn array_length(&mut self, ty: &Type) -> Result<Option<Expr>> {
        let shadekiln_ir::TypeKind::Array { length: Some(length), .. } = &ty.kind else {
            return Ok(None);
        };
        self.value_as(&length.clone().into(), &Type::u32()).map(Some)
    }

    /// Builds a vector or a matrix of type `ty` from what `part` makes of each index. A scalar is
    /// its own only part.
    pub fn by_parts(
        &mut self,
        ty: &Type,
        mut part: impl FnMut(&mut Self, u32) -> Result<Expr>,
    ) -> Result<Expr> {
        let Some(count) = ty.part_count() else { return part(self, 0) };
        let parts = (0..count).map(|index| part(self, index)).collect::<Result<_>>()?;
        L::construct(self, ty, parts)
    }

    /// A scalar in each lane of `ty`.
    pub fn spread(&mut self, scalar: Expr, ty: &Type) -> Result<Expr> {
        if ty.is_vector() { L::construct(self, ty, vec![scalar]) } else { Ok(scalar) }
    }
}

impl Expr {
    /// One lane of a value of type `ty`, which may be a scalar.
    #[must_use]
    pub fn lane(&self, ty: &Type, lane: u32) -> Expr {
        if ty.is_vector() { self.clone().swizzle([lane]) } else { self.clone() }
    }
}
