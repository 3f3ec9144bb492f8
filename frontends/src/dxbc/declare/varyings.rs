//! Makes a variable for each element of a signature, and wires the registers to it.

use std::ops::Range;

use shadekiln_ir::dxsa::signature::{self, Element};
use shadekiln_ir::dxsa::{File, Instruction, Opcode, fields};
use shadekiln_ir::{Decorations, Inst, Placement, Result, Stage, Type};
use spirv::{Decoration, StorageClass};

use super::bank::{Bank, Varying};
use super::{Declarer, system};
use crate::dxbc::invalid;
use crate::dxbc::outline::Phase;
use crate::dxbc::scope::Wire;

/// In each of inputs, outputs and patch constants.
const REGISTERS: u32 = 32;

fn last_index(inst: &Inst) -> u32 {
    inst.register(0).indices.last().and_then(|index| index.fixed()).unwrap_or(0)
}

pub fn index_range(phase: Phase, inst: &Inst) -> (File, Range<u32>) {
    let first = last_index(inst);
    (phase.bank(inst.register(0).file), first..first.saturating_add(inst.number(1)))
}

fn register_count<'a>(list: impl IntoIterator<Item = &'a Varying>) -> u32 {
    list.into_iter().map(|it| it.element.register + 1).max().unwrap_or(0)
}

impl Declarer<'_> {
    pub(super) fn varyings(&mut self) -> Result<()> {
        use StorageClass::{Input, Output};
        let stage = self.scope.stage;
        let points = |opcode| self.required(opcode).map(|it| it.field(fields::POINTS).max(1));
        let (before, after) = match stage {
            Stage::Geometry => (Some(self.input_primitive()?.1), None),
            Stage::TessControl => (
                Some(points(Opcode::DclInputControlPointCount)?),
                Some(points(Opcode::DclOutputControlPointCount)?),
            ),
            Stage::TessEval => {
                (Some(points(Opcode::DclInputControlPointCount).unwrap_or(32)), None)
            }
            _ => (None, None),
        };
        let mut inputs = self.elements(File::Input, signature::INPUTS)?;
        let mut outputs = self.elements(File::Output, signature::OUTPUTS)?;
        let constants = self.elements(File::PatchConstant, signature::PATCH_CONSTANTS)?;
        if self.passes_points_through() {
            inputs.iter_mut().for_each(|it| it.is_declared = true);
            outputs.clone_from(&inputs);
        }
        if stage == Stage::Compute && !(inputs.is_empty() && outputs.is_empty()) {
            return Err(invalid("a compute shader has no `v` or `o` registers"));
        }
        self.bank(Bank { file: File::Input, class: Input, vertices: before }, &inputs, 0);
        self.bank(Bank { file: File::Output, class: Output, vertices: after }, &outputs, 0);
        // Both stages know the control points between them, so both can count on from there.
        let (class, points) = match stage {
            Stage::TessControl => (Output, &outputs),
            Stage::TessEval => (Input, &inputs),
            _ => return self.system_registers(),
        };
        let bank = Bank { file: File::PatchConstant, class, vertices: None };
        self.bank(bank, &constants, register_count(points));
        self.system_registers()
    }

    pub(super) fn passes_points_through(&self) -> bool {
        self.scope.stage == Stage::TessControl && self.all(Opcode::HsControlPointPhase).count() == 0
    }

    /// Those of the signature, and more for the components that are only declared.
    fn elements(&self, bank: File, tags: &[[u8; 4]]) -> Result<Vec<Varying>> {
        let chunk = tags.iter().find_map(|tag| self.module.chunk(tag));
        let elements = chunk.map_or(Some(Vec::new()), signature::read);
        let elements = elements.ok_or_else(|| invalid("a signature is damaged"))?;
        let mut list: Vec<Varying> = Vec::new();
        for element in elements.into_iter().filter(|it| it.register < REGISTERS && it.mask != 0) {
            let varying = Varying { element, is_declared: false, interpolation: "" };
            let (own, range) = (&varying.element, varying.components());
            let overlaps = |it: &Varying| {
                (it.element.stream, it.element.register) == (own.stream, own.register)
                    && it.components().any(|component| range.contains(&component))
            };
            if own.stream > 3 || list.iter().any(overlaps) {
                return Err(invalid(format!("`{}` has no room in its signature", own.semantic)));
            }
            list.push(varying);
        }
        let mut stream = 0;
        for (phase, inst) in self.phased() {
            let opcode = inst.opcode();
            if opcode == Opcode::DclStream && bank == File::Output {
                stream = last_index(inst);
            } else if (Opcode::DclInput..=Opcode::DclOutputSiv).contains(&opcode)
                && phase.bank(inst.register(0).file) == bank
            {
                if last_index(inst) >= REGISTERS || stream > 3 {
                    let message = "a stage has 32 registers of each kind, and four streams";
                    return Err(invalid(message).or_at(inst.origin));
                }
                apply(&mut list, inst, stream);
            }
        }
        list.sort_by_key(|it| (it.element.stream, it.element.register, it.components().start));
        Ok(list)
    }

    fn bank(&mut self, bank: Bank, list: &[Varying], mut first_location: u32) {
        // A built-in exists once, so it goes to the stream that is likely to be rasterized.
        let position = list.iter().find(|it| it.element.system == system::POSITION);
        let rasterized = position.or(list.first()).map(|it| it.element.stream);
        for stream in list.chunk_by(|a, b| a.element.stream == b.element.stream) {
            let mut decorations = Decorations::NONE;
            if self.scope.has_streams && bank.file == File::Output {
                decorations = decorations.with(Decoration::Stream, &[stream[0].element.stream]);
            }
            let stage = self.scope.stage;
            let builtin = |it: &Varying| {
                system::builtin(stage, bank.file, it.element.system)
                    .filter(|_| Some(it.element.stream) == rasterized)
            };
            for varying in stream {
                if bank.class == StorageClass::Input && !varying.is_declared {
                    continue;
                }
                if let Some(builtin) = builtin(varying) {
                    self.system_value(bank, builtin, varying, stream, &decorations);
                    let is_last = matches!(stage, Stage::Geometry | Stage::Fragment);
                    if is_last || !system::is_routing(varying.element.system) {
                        continue;
                    }
                }
                // All that share a location must have one type.
                let own = &varying.element;
                let is_plain =
                    |it: &&Varying| builtin(it).is_none() || system::is_routing(it.element.system);
                let is_mixed = stream.iter().filter(is_plain).any(|it| {
                    it.element.register == own.register
                        && it.element.component_type != own.component_type
                });
                let scalar = match fields::name_of(fields::COMPONENT_TYPES, own.component_type) {
                    Some("int") if !is_mixed => Type::i32(),
                    Some("float") if !is_mixed => Type::f32(),
                    _ => Type::u32(),
                };
                self.plain(bank, varying, &scalar, first_location, decorations.clone());
            }
            first_location += register_count(stream);
        }
    }

    fn plain(
        &mut self,
        bank: Bank,
        varying: &Varying,
        scalar: &Type,
        first_location: u32,
        mut decorations: Decorations,
    ) {
        let (Element { semantic, index, register, .. }, components) =
            (&varying.element, varying.components());
        if components.start != 0 {
            decorations = decorations.with(Decoration::Component, &[components.start as u32]);
        }
        if (self.scope.stage, bank.file) == (Stage::Fragment, File::Input) {
            let mode = if scalar.is_float() { varying.interpolation } else { "constant" };
            let qualifiers = [
                ("constant", Decoration::Flat),
                ("NoPerspective", Decoration::NoPerspective),
                ("Centroid", Decoration::Centroid),
                ("Sample", Decoration::Sample),
            ];
            for (_, qualifier) in qualifiers.iter().filter(|it| mode.contains(it.0)) {
                decorations = decorations.with(*qualifier, &[]);
            }
        }
        let ty = scalar.vector(components.len() as u32);
        let data = bank.variable(&format!("{semantic}{index}"), ty, decorations);
        let placement =
            Placement { location: Some(first_location + register), ..Placement::default() };
        let global = self.declare(data, placement);
        self.scope.wires.push(Wire {
            bank: bank.file,
            register: *register,
            components,
            global,
            first: 0,
            per_vertex: bank.vertices.is_some(),
            correction: None,
        });
    }
}

/// Notes a declaration on the elements that it touches, and adds any that are missing.
fn apply(list: &mut Vec<Varying>, inst: &Inst, stream: u32) {
    let (declared, register) = (inst.register(0), last_index(inst));
    let mut mask = match declared.lanes {
        shadekiln_ir::dxsa::Lanes::None => 0xf,
        lanes => lanes.mask(),
    };
    let (system, index) = system::of_declaration(inst.number(1));
    let interpolation = fields::INTERPOLATION.name(inst.field(fields::INTERPOLATION)).unwrap_or("");
    for it in list.iter_mut() {
        let own: u8 = it.components().map(|component| 1 << component).sum();
        if (it.element.stream, it.element.register) == (stream, register) && own & mask != 0 {
            (it.is_declared, it.interpolation) = (true, interpolation);
            if system != 0 {
                (it.element.system, it.element.index) = (system, index);
            }
            mask &= !own;
        }
    }
    while mask != 0 {
        // The lowest run of components.
        let run = mask & !(mask + (mask & mask.wrapping_neg()));
        mask &= !run;
        let type_name = if system::is_integer(system) { "uint" } else { "float" };
        let element = Element {
            semantic: declared.file.name().into(),
            index: if system == 0 { register } else { index },
            system,
            component_type: fields::number_of(fields::COMPONENT_TYPES, type_name).unwrap_or(0),
            register,
            mask: run,
            stream,
            ..Element::default()
        };
        list.push(Varying { element, is_declared: true, interpolation });
    }
}
