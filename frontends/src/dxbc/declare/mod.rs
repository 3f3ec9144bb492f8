//! From a module's declarations to an interface, and a routine for each function.

mod bank;
mod buffer;
mod entry;
mod features;
mod resources;
mod system;
mod varyings;

use shadekiln_ir::dxsa::{Instruction, Module, Opcode, fields};
use shadekiln_ir::{
    Code, Declaration, Diagnostic, FingerprintSet, Function, Global, GlobalData, Inst, Interface,
    Origin, Placement, Result, Shared, Stage,
};

use super::outline::{self, Phase, Section};
use super::scope::Scope;
use super::{Routine, RoutineData, invalid};

/// A module in pieces that are raised one by one.
pub struct Split {
    pub interface: Interface,
    pub routines: Vec<Routine>,
    /// The entry point, if it is none of the routines and only calls them.
    pub entry: Option<Function>,
}

struct Declarer<'m> {
    module: &'m Module,
    sections: &'m [Section],
    interface: Interface,
    declared: FingerprintSet<Global>,
    /// For the whole module.
    scope: Scope,
}

/// `stage` is for a module with no header. Errors count instructions from the module's start.
pub fn split(module: &Module, stage: Option<Stage>) -> Result<Split> {
    if let Some(unknown) = module.code.iter().find(|inst| inst.opcode() == Opcode::Unknown) {
        let message = "`dxsa.unknown` cannot be translated, since its meaning is not known";
        let error = Diagnostic::error(Code::Unsupported, message).or_at(unknown.origin);
        return Err(error.help("the targets `dxsa` and `dxbc` keep it as it is"));
    }
    let sections = outline::sections(&module.code);
    let mut declarer = Declarer {
        module,
        sections: &sections,
        interface: Interface::default(),
        declared: FingerprintSet::default(),
        scope: empty_scope(module, stage, &sections)?,
    };
    declarer.varyings()?;
    declarer.resources()?;
    let mut routines = declarer.routines()?;
    let entry = declarer.entry_point(&mut routines)?;
    declarer.features();
    let routines = routines.into_iter().map(Shared::new).collect();
    Ok(Split { interface: declarer.interface, routines, entry })
}

fn empty_scope(module: &Module, stage: Option<Stage>, sections: &[Section]) -> Result<Scope> {
    use Stage::{Compute, Fragment, Geometry, TessControl, TessEval, Vertex};
    let stages = [Fragment, Vertex, Geometry, TessControl, TessEval, Compute];
    let stated = module.header.map(|header| stages[header.program as usize]);
    let stage = stated.or(stage).filter(|stage| stages.contains(stage)).ok_or_else(|| {
        Diagnostic::error(Code::WrongFile, "this bytecode has no header to tell its stage")
            .help("set `--stage` or `stage` to one of Direct3D's six")
    })?;
    let all = |opcode| module.code.iter().filter(move |inst| inst.opcode() == opcode);
    let version = module.header.map(|header| (header.major, header.minor));
    let refactors = |it: &Inst| it.has(fields::GLOBAL_FLAGS, "refactoringAllowed");
    let is_range =
        |it: &Inst| resources::file_of(it.opcode()).is_some() && it.register(0).indices.len() == 3;
    Ok(Scope {
        stage,
        phase: Phase::Main,
        has_ranges: version == Some((5, 1)) || module.code.iter().any(is_range),
        // Compilers leave the flag out of shader model 4.0, whatever they were asked.
        is_precise: version != Some((4, 0)) && !all(Opcode::DclGlobalFlags).any(refactors),
        demotes: derives_after_discard(&module.code, sections),
        has_streams: all(Opcode::DclStream).any(|it| it.register(0).fixed(0) != Some(0)),
        max_factor: all(Opcode::DclHsMaxTessfactor).next().map(|it| it.number(0)),
        wires: Vec::new(),
        index_ranges: Vec::new(),
        resources: Vec::new(),
        interfaces: Vec::new(),
    })
}

/// Where no derivative can follow, ending the pixel is the same, and every target can do that.
fn derives_after_discard(code: &[Inst], sections: &[Section]) -> bool {
    let position = |opcode| code.iter().position(|inst| inst.opcode() == opcode);
    position(Opcode::Discard).is_some_and(|first| {
        let earliest = if sections.len() > 1 { 0 } else { first };
        let earliest = position(Opcode::Loop).map_or(earliest, |at| at.min(earliest));
        code[earliest..].iter().any(|inst| inst.opcode().takes_derivatives())
    })
}

impl<'m> Declarer<'m> {
    fn all(&self, opcode: Opcode) -> impl Iterator<Item = &'m Inst> + use<'m> {
        self.module.code.iter().filter(move |inst| inst.opcode() == opcode)
    }

    /// A declaration that the stage cannot do without.
    fn required(&self, opcode: Opcode) -> Result<&'m Inst> {
        self.all(opcode).next().ok_or_else(|| {
            invalid(format!("a {} shader needs `{}`", self.scope.stage, opcode.row().name))
        })
    }

    /// Each instruction, with the phase that it is in.
    fn phased(&self) -> impl Iterator<Item = (Phase, &'m Inst)> + use<'m> {
        let code = &self.module.code;
        self.sections
            .iter()
            .flat_map(|it| code[it.code.clone()].iter().map(|inst| (it.phase, inst)))
    }

    /// Adds a variable. Only a built-in is the same one when it is declared again.
    fn declare(&mut self, mut data: GlobalData, placement: Placement) -> Global {
        loop {
            let global = Global::new(data.clone());
            if self.declared.insert(global.clone()) {
                self.interface.globals.push(Declaration { global: global.clone(), placement });
                return global;
            } else if global.is_builtin() {
                return global;
            }
            data.twin = self.interface.globals.len().max(data.twin as usize + 1) as u32;
        }
    }

    fn routines(&mut self) -> Result<Vec<RoutineData>> {
        let (mut routines, mut symbols) = (Vec::new(), FingerprintSet::default());
        let is_hull = self.scope.stage == Stage::TessControl;
        for group in self.sections.chunk_by(|a, b| a.phase == b.phase && b.label.is_some()) {
            let (phase, start) = (group[0].phase, group[0].code.start);
            let whole = &self.module.code[start..group[group.len() - 1].code.end];
            if phase != Phase::Main && !is_hull {
                return Err(invalid("only a hull shader has phases").or_at(whole[0].origin));
            }
            let outer = self.scope.resources.len();
            self.phase_registers(whole, group.len() > 1)?;
            let ranges = whole.iter().filter(|inst| inst.opcode() == Opcode::DclIndexRange);
            let ranges: Vec<_> =
                ranges.take(128).map(|it| varyings::index_range(phase, it)).collect();
            for section in group {
                let symbol = phase.symbol(section.label);
                let mut code = self.module.code[section.code.clone()].to_vec();
                if !symbols.insert(symbol.clone()) {
                    let message = format!("`{}` is defined twice", symbol.name);
                    return Err(invalid(message).or_at(code[0].origin));
                }
                (0..).zip(&mut code).for_each(|(at, inst)| inst.origin = Origin(at));
                let scope =
                    Scope { index_ranges: ranges.clone(), ..self.scope.narrowed(phase, &code) };
                routines.push(RoutineData { symbol, code, scope });
            }
            self.scope.resources.truncate(outer);
        }
        Ok(routines)
    }
}
