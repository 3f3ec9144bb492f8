//! Divides a module into its routines: the main program, the hull phases and the subroutines.

use std::ops::Range;

use shadekiln_ir::dxsa::{File, Instruction, Opcode, Register};
use shadekiln_ir::{Inst, Name, Symbol, SymbolData, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// All of a shader that has no phases, and the declarations of one that has.
    Main,
    ControlPoint,
    /// These count the phases of their kind.
    Fork(u32),
    Join(u32),
}

impl Phase {
    /// Whether it computes patch constants, and so is told which instance it is.
    pub fn is_per_patch(self) -> bool {
        matches!(self, Phase::Fork(_) | Phase::Join(_))
    }

    /// That of the phase itself, or of one of its subroutines.
    pub fn symbol(self, label: Option<(File, u32)>) -> Symbol {
        let own = match self {
            Phase::Main => "main".into(),
            Phase::ControlPoint => "control_point".into(),
            Phase::Fork(number) => format!("fork{number}"),
            Phase::Join(number) => format!("join{number}"),
        };
        let name = match label {
            Some((file, number)) if self == Phase::Main => format!("{}{number}", file.name()),
            Some((file, number)) => format!("{own}_{}{number}", file.name()),
            None => own,
        };
        let params = Vec::from_iter(self.is_per_patch().then(Type::u32));
        Symbol::new(SymbolData { name: name.into(), twin: 0, params, result: Type::void() })
    }
}

pub fn label(register: &Register) -> (File, u32) {
    (register.file, register.fixed(0).unwrap_or(0))
}

pub struct Section {
    pub phase: Phase,
    pub label: Option<(File, u32)>,
    /// Positions in the module's code.
    pub code: Range<usize>,
}

pub fn sections(code: &[Inst]) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut open = Section { phase: Phase::Main, label: None, code: 0..code.len() };
    let (mut forks, mut joins) = (0.., 0..);
    for (at, inst) in code.iter().enumerate() {
        let (phase, label) = match inst.opcode() {
            Opcode::HsControlPointPhase => (Phase::ControlPoint, None),
            Opcode::HsForkPhase => (Phase::Fork(forks.next().unwrap_or(0)), None),
            Opcode::HsJoinPhase => (Phase::Join(joins.next().unwrap_or(0)), None),
            Opcode::Label => (open.phase, Some(label(inst.register(0)))),
            _ => continue,
        };
        open.code.end = at;
        sections.push(std::mem::replace(&mut open, Section { phase, label, code: at..code.len() }));
    }
    sections.push(open);
    sections
}

/// Where the origins of the function with this name count from.
pub fn start_of(code: &[Inst], function: &Name) -> usize {
    let is_named = |it: &Section| it.phase.symbol(it.label).name == *function;
    sections(code).into_iter().find(is_named).map_or(0, |section| section.code.start)
}
