//! Reads and writes OpenCL's global memory as words of storage buffers.

use shadekiln_ir::{
    Builder, Cases, Const, Declaration, Decorations, Function, Global, GlobalData, Member, Name,
    Op, Operand, Origin, Placement, Result, Shared, Symbol, SymbolData, Type, TypeKind,
};
use spirv::{Decoration, Scope, StorageClass};

use super::{Converter, unsupported};

/// The most bytes that one load or store may move, since each word is spelled out.
const LARGEST: u32 = 4096;

/// A byte offset, and one more than the buffer's binding. So zero is the null pointer.
pub fn address_type() -> Type {
    Type::u32().vector(2)
}

pub fn number(value: u32) -> Operand {
    Const::u32(value).into()
}

/// Where OpenCL puts the parts of a type.
pub struct Layout {
    pub size: u32,
    pub alignment: u32,
    /// For a struct.
    pub offsets: Vec<u32>,
}

pub fn layout(ty: &Type) -> Result<Layout> {
    layout_within(ty, &mut LARGEST.clone())
}

fn layout_within(ty: &Type, budget: &mut u32) -> Result<Layout> {
    let refused = || unsupported(format_args!("`{ty}` in a buffer"));
    *budget = budget.checked_sub(1).ok_or_else(refused)?;
    let plain = |size, alignment| Ok(Layout { size, alignment, offsets: Vec::new() });
    match &ty.kind {
        TypeKind::Int { bits, .. } | TypeKind::Float { bits } => plain(bits / 8, bits / 8),
        TypeKind::Vector { element, count } => {
            let size = layout_within(element, budget)?.size * count.next_power_of_two();
            plain(size, size)
        }
        TypeKind::Array { element, .. } => {
            let element = layout_within(element, budget)?;
            plain(
                ty.part_count().and_then(|n| n.checked_mul(element.size)).ok_or_else(refused)?,
                element.alignment,
            )
        }
        TypeKind::Struct { members, .. } if !ty.decorations.has(Decoration::CPacked) => {
            let mut whole = Layout { size: 0, alignment: 1, offsets: Vec::new() };
            for member in members {
                let part = layout_within(&member.ty, budget)?;
                let offset =
                    whole.size.checked_next_multiple_of(part.alignment).ok_or_else(refused)?;
                whole.offsets.push(offset);
                whole.size = offset.checked_add(part.size).ok_or_else(refused)?;
                whole.alignment = whole.alignment.max(part.alignment);
            }
            whole.size =
                whole.size.checked_next_multiple_of(whole.alignment).ok_or_else(refused)?;
            Ok(whole)
        }
        _ => Err(refused()),
    }
}

/// The type and the offset of each part of a composite.
fn parts(ty: &Type) -> Result<Vec<(&Type, u32)>> {
    let whole = layout(ty)?;
    if whole.size > LARGEST {
        return Err(unsupported(format_args!("moving more than {LARGEST} bytes at once")));
    }
    let parts =
        (0..ty.part_count().unwrap_or(0)).filter_map(|index| Some((index, ty.part(index)?)));
    let placed = parts.map(|(index, part)| {
        Ok((part, whole.offsets.get(index as usize).copied().unwrap_or(index * layout(part)?.size)))
    });
    placed.collect()
}

/// Builds a value from the words that `word` gives for byte offsets from its start. `word` shifts
/// a scalar that is narrower than a word down to the low bits.
pub fn assemble(
    b: &mut Builder,
    ty: &Type,
    at: u32,
    word: &mut dyn FnMut(&mut Builder, u32, u32) -> Operand,
) -> Result<Operand> {
    if !ty.is_scalar() {
        let values =
            parts(ty)?.into_iter().map(|(part, offset)| assemble(b, part, at + offset, word));
        let values = values.collect::<Result<_>>()?;
        return Ok(b.op_with(Op::CompositeConstruct, ty, values));
    }
    let size = layout(ty)?.size;
    let mut bits = word(b, at, size);
    if size == 8 {
        let high = word(b, at + 4, size);
        bits = b.op(Op::CompositeConstruct, &Type::u32().vector(2), &[&bits, &high]);
    } else {
        bits = b.resize(&bits, &Type::int(ty.bits(), false), false);
    }
    Ok(b.bitcast(&bits, ty))
}

/// Moves an address on by some bytes.
pub fn advance(b: &mut Builder, address: &Operand, bytes: &Operand) -> Operand {
    if bytes.number() == Some(0) {
        return address.clone();
    }
    let step = b.op(Op::CompositeConstruct, &address_type(), &[bytes, &number(0)]);
    b.same(Op::IAdd, &[address, &step])
}

/// How many bits into its word an address is.
fn bit_offset(b: &mut Builder, address: &Operand) -> Operand {
    let offset = b.extract(address, 0);
    let byte = b.with_bits(Op::BitwiseAnd, &offset, 3);
    b.with_bits(Op::IMul, &byte, 8)
}

#[derive(Default)]
pub struct Buffers {
    pub declarations: Vec<Declaration>,
    /// For each op that is used, a function that does it to the word at an address.
    pub helpers: Vec<Function>,
}

impl Buffers {
    pub fn new<'a>(kernels: impl Iterator<Item = &'a Function>, converter: &Converter) -> Buffers {
        let mut names: Vec<Option<Name>> = Vec::new();
        for kernel in kernels {
            let buffers =
                kernel.params().iter().filter(|param| converter.is_address(kernel.ty(**param)));
            names.extend(buffers.skip(names.len()).map(|param| kernel.names.get(param).cloned()));
        }
        let array = TypeKind::Array { element: Type::u32(), length: None };
        let ty = Type::decorated(array, Decorations::NONE.with(Decoration::ArrayStride, &[4]));
        let words = Member {
            name: "words".into(),
            ty,
            decorations: Decorations::NONE.with(Decoration::Offset, &[0]),
        };
        let declarations = (0..).zip(names).map(|(binding, name)| {
            let kind = TypeKind::Struct {
                name: format!("Buffer{binding}").into(),
                members: vec![words.clone()],
            };
            let block = Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]));
            let name = name.unwrap_or_else(|| format!("buffer{binding}").into());
            let placement =
                Placement { set: Some(0), binding: Some(binding), ..Placement::default() };
            Declaration {
                global: Global::new(GlobalData::new(name, StorageClass::StorageBuffer, block)),
                placement,
            }
        });
        Buffers { declarations: declarations.collect(), helpers: Vec::new() }
    }

    /// Does a load, a store or an atomic to the word at `address`.
    pub fn word(
        &mut self,
        b: &mut Builder,
        op: Op,
        address: &Operand,
        values: &[&Operand],
    ) -> Operand {
        let callee = Operand::Callee(self.helper(op, values.len()));
        b.op(Op::Call, &Type::u32(), &[&[&callee, address], values].concat())
    }

    fn helper(&mut self, op: Op, values: usize) -> Symbol {
        let params = [address_type()].into_iter().chain(vec![Type::u32(); values]).collect();
        let name = format!("buffer{}", op.name()).into();
        let symbol = Shared::new(SymbolData { name, twin: 0, params, result: Type::u32() });
        if self.helpers.iter().any(|helper| helper.symbol == symbol) {
            return symbol;
        }
        let mut function = Function::new(symbol.clone());
        let params = shadekiln_ir::rewrite::operands(function.params());
        function.names.insert(function.params()[0], "address".into());
        let mut b = Builder::new(&mut function, Origin::default());
        let (offset, buffer) = (b.extract(&params[0], 0), b.extract(&params[0], 1));
        let index = b.with_bits(Op::ShiftRightLogical, &offset, 2);
        // OpenCL 1.2's atomics are relaxed.
        let ordering = match op {
            Op::Load | Op::Store => Vec::new(),
            Op::AtomicCompareExchange => vec![number(Scope::Device as u32), number(0), number(0)],
            _ => vec![number(Scope::Device as u32), number(0)],
        };
        let (mut operands, mut regions) = (vec![buffer, Operand::Imm(0)], Vec::new());
        for (id, declaration) in (1..).zip(&self.declarations) {
            operands.push(Cases { values: vec![id], default: false }.into());
            regions.push(b.region(|b| {
                let word = b.access(&declaration.global.clone().into(), &[&number(0), &index]);
                let operands: Vec<_> =
                    [&word].into_iter().chain(&ordering).chain(&params[1..]).collect();
                let result = match op {
                    Op::Store | Op::AtomicStore => {
                        b.effect(op, &operands);
                        number(0)
                    }
                    _ => b.op(op, &Type::u32(), &operands),
                };
                b.effect(Op::Break, &[&result]);
            }));
        }
        operands.push(Cases { values: Vec::new(), default: true }.into());
        regions.push(b.region(|b| b.effect(Op::Break, &[&number(0)])));
        let result = b.construct(Op::Switch, operands, regions, &[Type::u32()]);
        b.effect(Op::Return, &[&result[0]]);
        b.finish();
        self.helpers.push(function);
        symbol
    }

    pub fn load(&mut self, b: &mut Builder, address: &Operand, ty: &Type) -> Result<Operand> {
        assemble(b, ty, 0, &mut |b, offset, size| {
            let address = advance(b, address, &number(offset));
            let word = self.word(b, Op::Load, &address, &[]);
            if size >= 4 {
                return word;
            }
            let shift = bit_offset(b, &address);
            b.same(Op::ShiftRightLogical, &[&word, &shift])
        })
    }

    pub fn store(&mut self, b: &mut Builder, address: &Operand, value: &Operand) -> Result<()> {
        let ty = b.type_of(value);
        if !ty.is_scalar() {
            for (index, (_, offset)) in (0..).zip(parts(&ty)?) {
                let (address, part) =
                    (advance(b, address, &number(offset)), b.extract(value, index));
                self.store(b, &address, &part)?;
            }
            return Ok(());
        }
        let size = layout(&ty)?.size;
        if size == 8 {
            let halves = b.bitcast(value, &Type::u32().vector(2));
            return self.store(b, address, &halves);
        }
        let bits = b.bitcast(value, &Type::int(ty.bits(), false));
        if size == 4 {
            self.word(b, Op::Store, address, &[&bits]);
            return Ok(());
        }
        // The rest of the word may be another invocation's to write.
        let (shift, wide) = (bit_offset(b, address), b.resize(&bits, &Type::u32(), false));
        let mask = b.same(Op::ShiftLeftLogical, &[&number((1 << ty.bits()) - 1), &shift]);
        let (others, placed) =
            (b.same(Op::Not, &[&mask]), b.same(Op::ShiftLeftLogical, &[&wide, &shift]));
        self.word(b, Op::AtomicAnd, address, &[&others]);
        self.word(b, Op::AtomicOr, address, &[&placed]);
        Ok(())
    }
}
