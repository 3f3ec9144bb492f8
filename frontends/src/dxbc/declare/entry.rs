//! The entry point: its execution modes, and the function that runs the routines in their order.

use shadekiln_ir::dxsa::{Controls, File, Index, Instruction, Lanes, Opcode, Register, fields};
use shadekiln_ir::{
    Builder, Const, EntryPoint, Function, Inst, Op, Operand, Origin, Result, Stage, Symbol,
    SymbolData,
};
use spirv::{BuiltIn, ExecutionMode as Mode, ExecutionModel, StorageClass};

use super::Declarer;
use crate::dxbc::outline::Phase;
use crate::dxbc::scope::is_declaration;
use crate::dxbc::{RoutineData, invalid};

type Modes = Vec<(Mode, Vec<Operand>)>;

fn call(builder: &mut Builder, symbol: &Symbol, instance: Option<u32>) {
    let instance = instance.map(|instance| Const::u32(instance).into());
    let operands = [Operand::Callee(symbol.clone())].into_iter().chain(instance).collect();
    builder.insts.push(Inst::new(Op::Call, operands, builder.origin));
}

fn main_function(write: impl FnOnce(&mut Builder)) -> Function {
    let mut function = Function::new(Phase::Main.symbol(None));
    let mut builder = Builder::new(&mut function, Origin::default());
    write(&mut builder);
    builder.effect(Op::Return, &[]);
    builder.finish();
    function
}

impl Declarer<'_> {
    /// The mode that one of these values of a required declaration stands for.
    fn choice<T: Copy>(&self, opcode: Opcode, choices: &[(&str, T)]) -> Result<T> {
        let (inst, field) = (self.required(opcode)?, opcode.form().fields[0]);
        let found = choices.iter().find(|choice| inst.has(field, choice.0));
        let message = || format!("`{}` has a value that is not supported", inst.op.name());
        found.map(|choice| choice.1).ok_or_else(|| invalid(message()).or_at(inst.origin))
    }

    /// With the number of its vertices.
    pub(super) fn input_primitive(&self) -> Result<(Mode, u32)> {
        let primitives = [
            ("point", (Mode::InputPoints, 1)),
            ("line", (Mode::InputLines, 2)),
            ("triangle", (Mode::Triangles, 3)),
            ("lineadj", (Mode::InputLinesAdjacency, 4)),
            ("triangleadj", (Mode::InputTrianglesAdjacency, 6)),
        ];
        self.choice(Opcode::DclInputPrimitive, &primitives)
            .map_err(|error| error.help("only Direct3D lets a geometry shader take patches"))
    }

    fn is_ordered(&self) -> bool {
        self.module.code.iter().any(|inst| inst.has(fields::UAV_FLAGS, "rasterizerOrdered"))
    }

    fn modes(&self) -> Result<Modes> {
        let (mut plain, mut counted) = (Vec::new(), Vec::new());
        let domains = [
            ("domain_isoline", Mode::Isolines),
            ("domain_tri", Mode::Triangles),
            ("domain_quad", Mode::Quads),
        ];
        match self.scope.stage {
            Stage::Fragment => {
                let has = |file| self.scope.wires.iter().any(|wire| wire.bank == file);
                let is_early = |it: &Inst| it.has(fields::GLOBAL_FLAGS, "forceEarlyDepthStencil");
                let (at_least, at_most) = (has(File::DepthAtLeast), has(File::DepthAtMost));
                let modes = [
                    (Mode::OriginUpperLeft, true),
                    (Mode::EarlyFragmentTests, self.all(Opcode::DclGlobalFlags).any(is_early)),
                    (Mode::DepthReplacing, has(File::Depth) || at_least || at_most),
                    (Mode::DepthGreater, at_least && !at_most),
                    (Mode::DepthLess, at_most && !at_least),
                    (Mode::StencilRefReplacingEXT, has(File::StencilRef)),
                    (Mode::PixelInterlockOrderedEXT, self.is_ordered()),
                ];
                plain.extend(modes.iter().filter(|it| it.1).map(|it| it.0));
            }
            Stage::Geometry => {
                let topologies = [
                    ("pointlist", Mode::OutputPoints),
                    ("linestrip", Mode::OutputLineStrip),
                    ("trianglestrip", Mode::OutputTriangleStrip),
                ];
                plain.push(self.input_primitive()?.0);
                plain.push(self.choice(Opcode::DclOutputTopology, &topologies)?);
                let instances = self.all(Opcode::DclGsInstanceCount).next();
                counted.push((Mode::Invocations, instances.map_or(1, |it| it.number(0))));
                let most = self.required(Opcode::DclMaxOutputVertexCount)?;
                counted.push((Mode::OutputVertices, most.number(0)));
            }
            Stage::TessControl => {
                let spacings = [
                    ("partitioning_integer", Mode::SpacingEqual),
                    ("partitioning_pow2", Mode::SpacingEqual),
                    ("partitioning_fractional_odd", Mode::SpacingFractionalOdd),
                    ("partitioning_fractional_even", Mode::SpacingFractionalEven),
                ];
                let outputs = [
                    ("output_point", Some(Mode::PointMode)),
                    ("output_line", None),
                    ("output_triangle_cw", Some(Mode::VertexOrderCw)),
                    ("output_triangle_ccw", Some(Mode::VertexOrderCcw)),
                ];
                plain.push(self.choice(Opcode::DclTessellatorDomain, &domains)?);
                plain.push(self.choice(Opcode::DclTessellatorPartitioning, &spacings)?);
                plain.extend(self.choice(Opcode::DclTessellatorOutputPrimitive, &outputs)?);
                let points = self.required(Opcode::DclOutputControlPointCount)?;
                counted.push((Mode::OutputVertices, points.field(fields::POINTS)));
            }
            Stage::TessEval => plain.push(self.choice(Opcode::DclTessellatorDomain, &domains)?),
            _ => {}
        }
        let counted = counted.into_iter().map(|(mode, n)| (mode, vec![Operand::Imm(n.max(1))]));
        Ok(plain.into_iter().map(|mode| (mode, Vec::new())).chain(counted).collect())
    }

    /// Gives the entry point's function, unless that is the first routine.
    pub(super) fn entry_point(
        &mut self,
        routines: &mut Vec<RoutineData>,
    ) -> Result<Option<Function>> {
        let stage = self.scope.stage;
        let function = match stage {
            Stage::TessControl => Some(self.hull(routines)?),
            Stage::Fragment if self.is_ordered() => Some(interlocked(&mut routines[0])),
            _ => None,
        };
        let mut workgroup_size = None;
        if stage == Stage::Compute {
            let inst = self.required(Opcode::DclThreadGroup)?;
            if inst.numbers().any(|side| side == 0) {
                return Err(invalid("a thread group cannot be empty").or_at(inst.origin));
            }
            workgroup_size = Some([0, 1, 2].map(|side| Const::u32(inst.number(side))));
        }
        let model = match stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::TessControl => ExecutionModel::TessellationControl,
            Stage::TessEval => ExecutionModel::TessellationEvaluation,
            _ => ExecutionModel::GLCompute,
        };
        let globals = self.interface.globals.iter().map(|declaration| declaration.global.clone());
        self.interface.entry_points = vec![EntryPoint {
            name: "main".into(),
            model,
            function: Phase::Main.symbol(None),
            modes: self.modes()?,
            workgroup_size,
            globals: globals.collect(),
            root_signature: None,
        }];
        Ok(function)
    }

    /// Each invocation makes its control point, then the first makes all the patch constants.
    fn hull(&mut self, routines: &mut Vec<RoutineData>) -> Result<Function> {
        let declarations = routines.remove(0);
        if let Some(stray) = declarations.code.iter().find(|it| !is_declaration(it.opcode())) {
            return Err(invalid("a hull shader's code must be in a phase").or_at(stray.origin));
        }
        if self.passes_points_through() {
            routines.push(self.pass_through());
        }
        let mut calls = Vec::new();
        for section in
            self.sections.iter().filter(|it| it.phase.is_per_patch() && it.label.is_none())
        {
            use Opcode::{
                DclHsForkPhaseInstanceCount as Fork, DclHsJoinPhaseInstanceCount as Join,
            };
            let code = &self.module.code[section.code.clone()];
            let stated = code.iter().find(|inst| matches!(inst.opcode(), Fork | Join));
            // Each instance writes a component of its own.
            if let Some(inst) = stated.filter(|inst| inst.number(0) > 128) {
                return Err(invalid("a phase has at most 128 instances").or_at(inst.origin));
            }
            calls.push((section.phase.symbol(None), stated.map_or(1, |inst| inst.number(0))));
        }
        let invocation = self.builtin(BuiltIn::InvocationId, StorageClass::Input).into();
        Ok(main_function(|b| {
            call(b, &Phase::ControlPoint.symbol(None), None);
            let scopes = [spirv::Scope::Workgroup as u32, spirv::Scope::Invocation as u32, 0];
            b.effect(Op::ControlBarrier, &scopes.map(|it| Const::u32(it).into()).each_ref());
            let invocation = b.load(&invocation);
            let is_first = b.test(Op::IEqual, &[&invocation, &Const::i32(0).into()]);
            let phases = b.region(|b| {
                for (symbol, instances) in &calls {
                    (0..*instances).for_each(|instance| call(b, symbol, Some(instance)));
                }
                b.effect(Op::Yield, &[]);
            });
            let nothing = b.region(|b| b.effect(Op::Yield, &[]));
            b.construct(Op::If, vec![is_first, Operand::Imm(0)], vec![phases, nothing], &[]);
        }))
    }

    /// The control point phase of a shader that has none.
    fn pass_through(&self) -> RoutineData {
        let fixed = |number| Index { offset: Some(number), relative: None };
        let own = Some(Box::new(Register::new(File::ControlPointId, Lanes::One)));
        let operand = |file, lanes, indices| {
            Operand::Register(Box::new(Register { indices, ..Register::new(file, lanes) }))
        };
        let outputs = self.scope.wires.iter().filter(|wire| wire.bank == File::Output);
        let copies = outputs.map(|wire| {
            let mask = Lanes::Mask(wire.components.clone().map(|component| 1 << component).sum());
            let point = Index { offset: None, relative: own.clone() };
            let to = operand(File::Output, mask, vec![fixed(wire.register)]);
            let from = operand(File::Input, Lanes::ALL, vec![point, fixed(wire.register)]);
            Controls::default().instruction(Opcode::Mov, vec![to, from], Origin::default())
        });
        let (phase, code) = (Phase::ControlPoint, copies.collect::<Vec<_>>());
        RoutineData { symbol: phase.symbol(None), scope: self.scope.narrowed(phase, &code), code }
    }
}

/// The interlock must begin and end once on every path, so it goes around the whole program.
fn interlocked(program: &mut RoutineData) -> Function {
    program.symbol =
        Symbol::new(SymbolData { name: "ordered".into(), ..SymbolData::clone(&program.symbol) });
    main_function(|b| {
        b.effect(Op::BeginInvocationInterlockEXT, &[]);
        call(b, &program.symbol, None);
        b.effect(Op::EndInvocationInterlockEXT, &[]);
    })
}
