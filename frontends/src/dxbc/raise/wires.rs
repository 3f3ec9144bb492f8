//! Reads inputs and writes outputs, through the variables that their components are wired to.

use std::collections::BTreeSet;

use shadekiln_ir::dxsa::{File, Index, Instruction, Kind, Opcode, Register};
use shadekiln_ir::{Const, Inst, Op, Operand, Result};
use spirv::{Decoration, StorageClass};

use super::lanes::{Lane, Lanes, kind_of, type_of};
use super::registers::{components, misused};
use super::{Raiser, uint};
use crate::dxbc::scope::{Correction, Wire};

/// An op that evaluates an input elsewhere in the pixel, with the operand that says where.
type Interpolation = (Op, Option<Operand>);

impl<'a> Raiser<'a> {
    fn wires(&self, bank: File, number: u32) -> impl Iterator<Item = &'a Wire> + use<'a> {
        self.scope.wires.iter().filter(move |wire| (wire.bank, wire.register) == (bank, number))
    }

    /// The registers that a computed index may select: those of the range that it starts in.
    fn candidates(&self, bank: File, index: &Index) -> BTreeSet<u32> {
        let ranges = self.scope.index_ranges.iter();
        let ranges = ranges.filter(|it| it.0 == bank && it.1.contains(&index.offset.unwrap_or(0)));
        let is_reached = |it: &u32| {
            ranges.clone().count() == 0 || ranges.clone().any(|range| range.1.contains(it))
        };
        self.scope
            .wires
            .iter()
            .filter(|wire| wire.bank == bank)
            .map(|wire| wire.register)
            .filter(is_reached)
            .collect()
    }

    fn place(
        &mut self,
        wire: &Wire,
        vertex: Option<&Operand>,
        register: &Register,
    ) -> Result<Operand> {
        let (global, count) = (wire.global.clone().into(), wire.global.content.part_count());
        let exists = |vertex: &&Operand| vertex.number().is_none_or(|it| Some(it as u32) < count);
        match wire.per_vertex {
            true => Ok(self
                .b
                .access(&global, &[vertex.filter(exists).ok_or_else(|| misused(register))?])),
            false => Ok(global),
        }
    }

    pub(super) fn read_wires(
        &mut self,
        register: &Register,
        wanted: &[usize],
        interpolation: Option<&Interpolation>,
    ) -> Result<Lanes> {
        let bank = self.scope.phase.bank(register.file);
        let (vertex, index) = match &register.indices[..] {
            _ if !register.file.name().starts_with('v') => return Err(misused(register)),
            [vertex, index] => (Some(self.index(vertex, 0)?), Some(index)),
            indices => (None, indices.first()),
        };
        let read = |this: &mut Self, number| {
            let mut lanes: Lanes = wanted.iter().map(|_| Lane::Bits(0)).collect();
            for wire in this.wires(bank, number) {
                if wanted.iter().any(|component| wire.components.contains(component)) {
                    let pointer = this.place(wire, vertex.as_ref(), register)?;
                    let own = this.read_wire(wire, &pointer, interpolation);
                    for (lane, component) in
                        lanes.iter_mut().zip(wanted).filter(|it| wire.components.contains(it.1))
                    {
                        *lane = own[component - wire.components.start].clone();
                    }
                }
            }
            Ok(lanes)
        };
        let Some(index) = index.filter(|index| index.relative.is_some()) else {
            let number = index.and_then(Index::fixed).unwrap_or(0);
            self.wires(bank, number).next().ok_or_else(|| misused(register))?;
            return read(self, number);
        };
        let candidates = self.candidates(bank, index);
        let mut wires = candidates.iter().flat_map(|number| self.wires(bank, *number));
        let kind = if wires.all(|it| it.global.content.innermost().is_float()) {
            Kind::Float
        } else {
            Kind::Uint
        };
        let (selector, ty) = (self.index(index, 0)?, type_of(kind, wanted.len()));
        let values =
            self.dispatch(selector, candidates, std::slice::from_ref(ty), |this, number| {
                read(this, number).map(|lanes| vec![this.gather(&lanes, kind)])
            })?;
        Ok(self.scatter(&values[0]))
    }

    /// A lane for each of its components.
    fn read_wire(
        &mut self,
        wire: &Wire,
        pointer: &Operand,
        interpolation: Option<&Interpolation>,
    ) -> Lanes {
        let ty = self.b.type_of(pointer).pointee().expect("a wire leads to a variable");
        let parts = wire.first..wire.first + wire.components.len() as u32;
        if ty.is_array() {
            let load = |part| {
                let element = self.b.access(pointer, &[&uint(part)]);
                Lane::Of(self.b.load(&element), 0)
            };
            return parts.map(load).collect();
        }
        let varies = wire.global.is_varying() && !wire.global.decorations.has(Decoration::Flat);
        let mut value = match interpolation.filter(|_| varies) {
            Some((op, at)) => {
                self.b.op_with(*op, &ty, [pointer].into_iter().chain(at).cloned().collect())
            }
            None => self.b.load(pointer),
        };
        match &wire.correction {
            Some(Correction::Minus(base)) => {
                let base = self.b.load(&base.clone().into());
                value = self.b.same(Op::ISub, &[&value, &base]);
            }
            Some(Correction::LowBit) => value = self.b.select(&value, &uint(1), &uint(0)),
            _ => {}
        }
        let lane = |part| match (&wire.correction, part) {
            (Some(Correction::ReciprocalW), 3) => {
                let w = self.pick(&value, &[3]);
                Lane::Of(self.b.same(Op::FDiv, &[&Const::f32(1.0).into(), &w]), 0)
            }
            _ => Lane::Of(value.clone(), part),
        };
        parts.map(lane).collect()
    }

    /// With several streams, a register is wired to a variable in each, and all are written.
    pub(super) fn write_wires(
        &mut self,
        register: &Register,
        written: &[(usize, Lane)],
    ) -> Result<()> {
        let bank = self.scope.phase.bank(register.file);
        let vertex = self
            .wires(File::ControlPointId, 0)
            .next()
            .map(|it| self.b.load(&it.global.clone().into()));
        let write = |this: &mut Self, number| {
            for wire in
                this.wires(bank, number).filter(|it| it.global.class == StorageClass::Output)
            {
                let mut parts = Vec::new();
                for (component, lane) in written.iter().filter(|it| wire.components.contains(&it.0))
                {
                    let part = wire.first as usize + component - wire.components.start;
                    parts.push((part, this.limited(wire, lane)));
                }
                let pointer = this.place(wire, vertex.as_ref(), register)?;
                this.store(&pointer, &parts);
            }
            Ok(Vec::new())
        };
        match register.indices.first() {
            _ if !register.file.name().starts_with('o') => return Err(misused(register)),
            Some(index) if index.relative.is_some() => {
                let selector = self.index(index, 0)?;
                self.dispatch(selector, self.candidates(bank, index), &[], write)?
            }
            _ => {
                let number = register.fixed(0).unwrap_or(0);
                self.wires(bank, number).next().ok_or_else(|| misused(register))?;
                write(self, number)?
            }
        };
        Ok(())
    }

    /// Holds a tessellation factor to the declared maximum. NaN stays, since it culls the patch.
    fn limited(&mut self, wire: &Wire, lane: &Lane) -> Lane {
        let (Some(Correction::Factor), Some(most)) = (&wire.correction, self.scope.max_factor)
        else {
            return lane.clone();
        };
        let factor =
            self.gather(std::slice::from_ref(lane), kind_of(wire.global.content.innermost()));
        let is_over = self.compare(Op::FOrdGreaterThan, &factor, most);
        Lane::Of(self.b.select(&is_over, &self.bits_like(&factor, most), &factor), 0)
    }

    pub(super) fn interpolate(&mut self, inst: &Inst) -> Result<()> {
        let interpolation = match inst.opcode() {
            Opcode::EvalCentroid => (Op::InterpolateAtCentroid, None),
            Opcode::EvalSampleIndex => {
                (Op::InterpolateAtSample, Some(self.operand(inst, 2, 1, Kind::Int)?))
            }
            _ => {
                // Four signed bits count sixteenths of a pixel.
                let offset = self.operand(inst, 2, 2, Kind::Int)?;
                let offset = self.sign_extend(&offset, 4);
                let offset = self.op_as(Op::ConvertSToF, Kind::Float, &[&offset]);
                let offset =
                    self.b.same(Op::FMul, &[&offset, &self.float_like(&offset, 1.0 / 16.0)]);
                (Op::InterpolateAtOffset, Some(offset))
            }
        };
        let (input, mut wanted) = (inst.register(1), components(inst.register(0)));
        if wanted.is_empty() {
            return Ok(());
        }
        wanted.iter_mut().for_each(|component| *component = input.lanes.source(*component));
        let lanes = self.read_wires(input, &wanted, Some(&interpolation))?;
        let lanes = self.modify(lanes, input, Kind::Float)?;
        self.result(inst, 0, lanes)
    }
}
