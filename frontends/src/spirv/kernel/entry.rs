//! The compute shader's entry point, which gathers a kernel's arguments and calls it.

use shadekiln_ir::{
    Builder, Const, ConstKind, Decorations, EntryPoint, Function, Global, GlobalData, Member, Op,
    Operand, Origin, Placement, Result, Shared, SymbolData, Type, TypeKind,
};
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::buffers::{self, number};
use super::{Converter, unsupported};

/// The bytes of push constants that a kernel may take: more than any device has.
const PUSH_CONSTANTS: u32 = 4096;

impl Converter {
    pub fn entry_point(
        &mut self,
        kernel: &EntryPoint,
        body: &Function,
        twin: u32,
    ) -> Result<Function> {
        let symbol = Shared::new(SymbolData {
            name: "main".into(),
            twin,
            params: Vec::new(),
            result: Type::void(),
        });
        let size = kernel.workgroup_size.clone().unwrap_or_else(|| self.open_workgroup_size());
        let mut function = Function::new(symbol.clone());
        let (mut b, mut globals) = (Builder::new(&mut function, Origin::default()), Vec::new());
        for (builtin, variable) in self.builtins.clone() {
            let value = self.builtin(&mut b, builtin, &size, &mut globals)?;
            if !variable.content.is_int() || variable.content.lanes() != b.type_of(&value).lanes() {
                return Err(unsupported(format_args!("`{builtin:?}` as a `{}`", variable.content)));
            }
            let value = b.resize(&value, &variable.content, false);
            b.effect(Op::Store, &[&variable.into(), &value]);
        }
        let mut call = vec![Operand::Callee(self.symbol(&body.symbol)?)];
        call.extend(self.arguments(&mut b, body)?);
        b.effect(Op::Call, &call.iter().collect::<Vec<_>>());
        b.effect(Op::Return, &[]);
        b.finish();
        self.interface.entry_points.push(EntryPoint {
            name: kernel.name.clone(),
            model: ExecutionModel::GLCompute,
            function: symbol,
            modes: Vec::new(),
            workgroup_size: Some(size),
            globals,
            root_signature: None,
        });
        Ok(function)
    }

    /// OpenCL's host chooses the size when it enqueues. Here it does so by specialization.
    fn open_workgroup_size(&mut self) -> [Const; 3] {
        let size = [(0, 'x'), (1, 'y'), (2, 'z')].map(|(id, axis)| {
            let name = Some(format!("local_size_{axis}").into());
            Const::named(Type::u32(), ConstKind::Spec { id, default: 1 }, name, Decorations::NONE)
        });
        self.interface.constants = size.to_vec();
        size
    }

    fn builtin(
        &mut self,
        b: &mut Builder,
        builtin: BuiltIn,
        size: &[Const; 3],
        listed: &mut Vec<Global>,
    ) -> Result<Operand> {
        let triple = Type::u32().vector(3);
        let size = Operand::Const(Const::composite(&triple, size.to_vec()));
        let mut input = |builtin: BuiltIn, ty: &Type| {
            let mut data = GlobalData::new(format!("{builtin:?}"), StorageClass::Input, ty.clone());
            data.decorations = Decorations::NONE.with(Decoration::BuiltIn, &[builtin as u32]);
            let global = self.declare(data, Placement::default());
            listed.extend((!listed.contains(&global)).then(|| global.clone()));
            b.load(&global.into())
        };
        Ok(match builtin {
            BuiltIn::GlobalInvocationId
            | BuiltIn::LocalInvocationId
            | BuiltIn::WorkgroupId
            | BuiltIn::NumWorkgroups => input(builtin, &triple),
            BuiltIn::LocalInvocationIndex => input(builtin, &Type::u32()),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size,
            BuiltIn::GlobalSize => {
                let groups = input(BuiltIn::NumWorkgroups, &triple);
                b.same(Op::IMul, &[&groups, &size])
            }
            BuiltIn::GlobalOffset => Const::splat(&triple, 0).into(),
            _ => return Err(unsupported(format_args!("the built-in `{builtin:?}`"))),
        })
    }

    /// Values are pushed as words, laid out as an OpenCL struct of them would be.
    fn arguments(&mut self, b: &mut Builder, kernel: &Function) -> Result<Vec<Operand>> {
        let (mut offsets, mut members, mut end) = (Vec::new(), Vec::<Member>::new(), 0u32);
        for (index, param) in
            kernel.params().iter().enumerate().filter(|p| !self.is_address(kernel.ty(*p.1)))
        {
            let ty = kernel.ty(*param);
            if let Some(class) = ty.class() {
                return Err(unsupported(format_args!(
                    "a kernel argument that points to `{class:?}` memory"
                )));
            }
            let layout = buffers::layout(ty)?;
            offsets.push(end.next_multiple_of(layout.alignment));
            end = end.next_multiple_of(layout.alignment).saturating_add(layout.size);
            if end > PUSH_CONSTANTS {
                return Err(shadekiln_ir::limits::exceeded(
                    "the size of a kernel's arguments",
                    PUSH_CONSTANTS,
                ));
            }
            let name = kernel
                .names
                .get(param)
                .map_or_else(|| format!("argument{index}"), ToString::to_string);
            for (part, word) in (members.len() as u32..end.div_ceil(4)).enumerate() {
                let name = if part == 0 { name.clone() } else { format!("{name}_{part}") };
                let decorations = Decorations::NONE.with(Decoration::Offset, &[word * 4]);
                members.push(Member { name: name.into(), ty: Type::u32(), decorations });
            }
        }
        let kind = TypeKind::Struct { name: "Arguments".into(), members };
        let block = Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]));
        let block = GlobalData::new("arguments", StorageClass::PushConstant, block);
        let (mut offsets, mut buffers) = (offsets.into_iter(), 1..);
        let arguments = kernel.symbol.params.iter().map(|ty| {
            if self.is_address(ty) {
                let parts = [0, buffers.next().unwrap_or(0)].map(Const::u32);
                return Ok(Const::composite(&buffers::address_type(), parts.into()).into());
            }
            let (ty, block) =
                (self.ty(ty)?, self.declare(block.clone(), Placement::default()).into());
            buffers::assemble(b, &ty, offsets.next().unwrap_or(0), &mut |b, offset, _| {
                let pointer = b.access(&block, &[&number(offset / 4)]);
                let word = b.load(&pointer);
                if offset % 4 == 0 {
                    word
                } else {
                    b.with_bits(Op::ShiftRightLogical, &word, (offset % 4 * 8).into())
                }
            })
        });
        arguments.collect()
    }
}
