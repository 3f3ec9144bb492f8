//! What raising one routine has to know of the declarations around it.

use std::collections::BTreeSet;
use std::ops::Range;

use shadekiln_ir::dxsa::{File, Instruction, Opcode};
use shadekiln_ir::{Const, ConstKind, Decorations, Global, Inst, Stage, Type};

use super::outline::Phase;

#[derive(Clone, Debug, Hash)]
pub struct Scope {
    pub stage: Stage,
    pub phase: Phase,
    /// From shader model 5.1 on, a resource's first index names a range and its second a register.
    pub has_ranges: bool,
    /// No arithmetic may be fused or reordered.
    pub is_precise: bool,
    /// A discarded pixel must go on for the sake of its neighbours' derivatives.
    pub demotes: bool,
    pub has_streams: bool,
    /// The bits of the largest tessellation factor.
    pub max_factor: Option<u32>,
    pub wires: Vec<Wire>,
    pub index_ranges: Vec<(File, Range<u32>)>,
    pub resources: Vec<Resource>,
    pub interfaces: Vec<ClassInterface>,
}

/// Connects some components of an input or output register to a variable.
#[derive(Clone, Debug, Hash)]
pub struct Wire {
    /// As [`Phase::bank`] gives it.
    pub bank: File,
    pub register: u32,
    pub components: Range<usize>,
    pub global: Global,
    /// The part of the variable that the first component is.
    pub first: u32,
    /// The variable is an array with an element for each vertex.
    pub per_vertex: bool,
    pub correction: Option<Correction>,
}

/// Where a system value is not quite the built-in of the same purpose.
#[derive(Clone, Debug, Hash)]
pub enum Correction {
    ReciprocalW,
    /// Direct3D counts from the start of the draw.
    Minus(Global),
    /// True is one, not all ones.
    LowBit,
    Factor,
}

/// Whatever an operand names that lives in memory, registers that routines share included.
#[derive(Clone, Debug, Hash)]
pub struct Resource {
    pub file: File,
    pub id: u32,
    pub global: Global,
    /// The register of the first, if it is an array of descriptors.
    pub first: Option<u32>,
    /// The words in an element of a structured buffer.
    pub stride: Option<u32>,
    pub counter: Option<Global>,
}

#[derive(Clone, Debug, Hash)]
pub struct ClassInterface {
    pub id: u32,
    /// The number of each table that it may have, with that table's bodies.
    pub tables: Vec<(u32, Vec<u32>)>,
}

impl Phase {
    /// Gives one name to the registers that go by several in tessellation.
    pub fn bank(self, file: File) -> File {
        match file {
            File::InputControlPoint => File::Input,
            File::OutputControlPoint => File::Output,
            File::Output if self.is_per_patch() => File::PatchConstant,
            _ => file,
        }
    }
}

impl Scope {
    /// Leaves out all that `code` does not mention, so that other declarations may change freely.
    pub fn narrowed(&self, phase: Phase, code: &[Inst]) -> Scope {
        // A register whose number is computed may be any of its kind.
        let mut mentioned = BTreeSet::from([(File::ControlPointId, Some(0))]);
        for inst in code.iter().filter(|inst| !is_declaration(inst.opcode())) {
            for register in inst.registers() {
                register.walk(&mut |it| {
                    let bank = phase.bank(it.file);
                    let index = match bank {
                        File::Input | File::Output => it.indices.last(),
                        File::ImmediateBuffer | File::This => None,
                        _ => it.indices.first(),
                    };
                    mentioned.insert((bank, index.map_or(Some(0), |index| index.fixed())));
                });
            }
            match inst.opcode() {
                Opcode::Fcall => _ = mentioned.insert((File::This, None)),
                Opcode::Samplepos => _ = mentioned.insert((File::Rasterizer, None)),
                _ => {}
            }
        }
        let has =
            |file, id| mentioned.contains(&(file, Some(id))) || mentioned.contains(&(file, None));
        Scope {
            phase,
            wires: self.wires.iter().filter(|it| has(it.bank, it.register)).cloned().collect(),
            resources: self.resources.iter().filter(|it| has(it.file, it.id)).cloned().collect(),
            interfaces: self
                .interfaces
                .iter()
                .filter(|it| has(File::Interface, it.id))
                .cloned()
                .collect(),
            index_ranges: Vec::new(),
            ..*self
        }
    }
}

/// Whether it does nothing when it is reached.
pub fn is_declaration(opcode: Opcode) -> bool {
    use Opcode::{CustomData, HsControlPointPhase, HsDecls, HsForkPhase, HsJoinPhase, Label};
    opcode.row().name.starts_with("dxsa.dcl_")
        || matches!(
            opcode,
            CustomData | Label | HsDecls | HsControlPointPhase | HsForkPhase | HsJoinPhase
        )
}

/// Only the host knows how many samples the render target has.
pub fn rasterizer_samples() -> Const {
    let kind = ConstKind::Spec { id: 0, default: 1 };
    Const::named(Type::u32(), kind, Some("rasterizer_samples".into()), Decorations::NONE)
}
