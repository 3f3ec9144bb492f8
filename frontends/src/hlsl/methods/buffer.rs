//! Structured buffers with their counters, and byte buffers.

use shadekiln_ir::{Const, Op, Operand, Type};
use spirv::{Scope, StorageClass};

use super::Method;
use crate::clike::ast::TokenRange;
use crate::clike::check::Checker;
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::resources::{self, Part};
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Object, ObjectKind, Scalar, Ty};
use crate::hlsl::layout::Packing;
use crate::hlsl::{convert, intrinsics, types};

const ATOMICS: [&str; 21] = [
    "InterlockedAdd",
    "InterlockedAnd",
    "InterlockedOr",
    "InterlockedXor",
    "InterlockedMin",
    "InterlockedMax",
    "InterlockedExchange",
    "InterlockedCompareExchange",
    "InterlockedCompareStore",
    "InterlockedExchangeFloat",
    "InterlockedCompareExchangeFloatBitwise",
    "InterlockedCompareStoreFloatBitwise",
    "InterlockedAdd64",
    "InterlockedAnd64",
    "InterlockedOr64",
    "InterlockedXor64",
    "InterlockedMin64",
    "InterlockedMax64",
    "InterlockedExchange64",
    "InterlockedCompareExchange64",
    "InterlockedCompareStore64",
];

pub fn names(object: &Object) -> Vec<&'static str> {
    let mut names = vec!["GetDimensions"];
    match object.kind {
        ObjectKind::StructuredBuffer if object.is_writable => {
            names.extend(["Load", "IncrementCounter", "DecrementCounter"])
        }
        ObjectKind::StructuredBuffer => names.push("Load"),
        ObjectKind::AppendBuffer => names.push("Append"),
        ObjectKind::ConsumeBuffer => names.push("Consume"),
        ObjectKind::ByteBuffer => names.extend(["Load", "Load2", "Load3", "Load4"]),
        _ => names.clear(),
    }
    if object.kind == ObjectKind::ByteBuffer && object.is_writable {
        names.extend(["Store", "Store2", "Store3", "Store4"].into_iter().chain(ATOMICS));
    }
    names
}

fn word(value: u32) -> Operand {
    Const::u32(value).into()
}

/// An element of a structured buffer, or a word of a byte buffer.
pub fn element(
    checker: &mut Checker,
    buffer: &Typed,
    index: Operand,
    at: TokenRange,
) -> Outcome<Typed> {
    let object = buffer.ty.as_object().expect("it is a buffer");
    let flags = if object.is_writable { Flags::empty() } else { Flags::READ_ONLY };
    let whole =
        Place { flags, ..Place::new(checker.object_pointer(buffer, at)?, object.content.clone()) };
    Ok(Typed::place(object.element.clone(), whole.member(0).step(index)))
}

pub fn call(method: &mut Method) -> Outcome<Typed> {
    let (name, at) = (method.text(), method.at);
    let is_bytes = method.object.kind == ObjectKind::ByteBuffer;
    if name.starts_with("Load") && method.arguments.len() == 2 {
        return method.only_in_direct3d("the residency of a buffer");
    }
    match name {
        "GetDimensions" => dimensions(method, is_bytes),
        _ if name.starts_with("Interlocked") => interlocked(method),
        _ if is_bytes => bytes(method),
        "Load" => {
            method.expect(1, 0, 0)?;
            let index = method.input(0, &Ty::INT)?;
            let place = element(method.checker, method.receiver, index, at)?;
            method.checker.read(place, at)
        }
        "Append" => {
            method.expect(1, 0, 0)?;
            let value = method.checker.input(&method.arguments[0], &method.object.element)?;
            let index = count(method, 1)?;
            let place = element(method.checker, method.receiver, index, at)?;
            method.checker.store(&place, &value, at).map(|()| Typed::VOID)
        }
        _ => {
            method.expect(0, 0, 0)?;
            let index = count(method, if name == "IncrementCounter" { 1 } else { -1 })?;
            if name != "Consume" {
                return Ok(Typed::value(Ty::UINT, index));
            }
            let place = element(method.checker, method.receiver, index, at)?;
            method.checker.read(place, at)
        }
    }
}

/// Changes the hidden counter. Gives its value before a step up, or after a step down.
fn count(method: &mut Method, step: i32) -> Outcome<Operand> {
    let block = resources::counter_block();
    let counter = match &method.receiver.form {
        Form::Resource(global, index) => method.checker.code.access(
            &resources::counter_of(global).into(),
            index.as_slice(),
            &block,
        ),
        _ => {
            let handle = method.checker.operand(method.receiver, method.at)?;
            method.checker.code.op_with(
                Op::OpaqueExt,
                &block.pointer(StorageClass::StorageBuffer),
                resources::resolve(handle, Part::Counter),
            )
        }
    };
    let (code, amount) = (&mut method.checker.code, Const::i32(step).into());
    let pointer = code.access(&counter, &[Const::i32(0).into()], &Type::i32());
    let mut value = code.op(
        Op::AtomicIAdd,
        &Type::i32(),
        &[&pointer, &word(Scope::Device as u32), &word(0), &amount],
    );
    if step < 0 {
        value = code.same(Op::IAdd, &[&value, &amount]);
    }
    Ok(code.bitcast(&value, &Type::u32()))
}

fn dimensions(method: &mut Method, is_bytes: bool) -> Outcome<Typed> {
    let count = if is_bytes { 1 } else { 2 };
    method.expect_count(count, count)?;
    let pointer = method.pointer()?;
    let length =
        method.checker.code.op(Op::ArrayLength, &Type::u32(), &[&pointer, &Operand::Imm(0)]);
    let stride =
        word(method.object.content.members()[0].ty.stride().expect("the elements are laid out"));
    if is_bytes {
        let size = method.checker.code.same(Op::IMul, &[&length, &stride]);
        method.output(0, size)?;
    } else {
        method.output(0, length)?;
        method.output(1, stride)?;
    }
    Ok(Typed::VOID)
}

fn interlocked(method: &mut Method) -> Outcome<Typed> {
    let name = method.text();
    if name.ends_with("64") {
        return method.only_in_direct3d("a 64-bit atomic on a byte buffer");
    }
    let inputs = if name.contains("Compare") { 3 } else { 2 };
    let least = inputs + usize::from(name.contains("Exchange"));
    method.expect_count(least, inputs + usize::from(!name.contains("Store")))?;
    method.expect(inputs, 0, 1)?;
    // The bytes have no type, so the value says whether a minimum is signed.
    let is_signed = matches!(method.arguments[1].ty().scalar(), Some(scalar) if scalar.is_signed());
    let scalar = if name.contains("Float") { Scalar::F32 } else { Scalar::int(32, is_signed) };
    let mut bytes = Bytes::new(method)?;
    let pointer = bytes.word_pointer(0, 4);
    intrinsics::atomic_update(
        method.checker,
        method.name.word,
        pointer,
        scalar,
        &method.arguments[1..],
    )
}

/// `Load`, `Store` and their forms with a count or a type.
fn bytes(method: &mut Method) -> Outcome<Typed> {
    let (name, at) = (method.text(), method.at);
    let is_store = name.starts_with("Store");
    method.expect(1 + usize::from(is_store), 0, 0)?;
    let (ty, mut qualifiers) = match (method.name.arguments.as_deref(), name.bytes().last()) {
        (None, Some(lanes @ b'2'..=b'4')) => {
            (Ty::Vector(Scalar::U32, lanes - b'0'), Default::default())
        }
        (Some([ty]), Some(b'd' | b'e')) => types::type_argument(method.checker, ty)?,
        (Some(_), _) => {
            return method
                .checker
                .fail(method.word().at, "only `Load` and `Store` take a type, and just one");
        }
        (None, _) if is_store => {
            let value = convert::concrete(method.checker, method.arguments[1].input(), at)?;
            (convert::decayed_type(&value.ty), Default::default())
        }
        (None, _) => (Ty::UINT, Default::default()),
    };
    if ty.has_objects() || ty.is_unsized() || matches!(ty, Ty::Void | Ty::Text) {
        return method
            .checker
            .fail(at, format!("a byte buffer cannot hold `{}`", method.checker.type_name(&ty)));
    }
    method.checker.check_flattenable(&ty, at)?;
    types::settle_order(method.checker, &ty, &mut qualifiers);
    let value = is_store.then(|| method.input(1, &ty)).transpose()?;
    let mut bytes = Bytes::new(method)?;
    match value {
        Some(value) => bytes.store(&ty, qualifiers.flags, 0, &value),
        None => return Ok(Typed::value(ty.clone(), bytes.load(&ty, qualifiers.flags, 0))),
    }
    Ok(Typed::VOID)
}

/// The bytes of a buffer from an address on.
struct Bytes<'a> {
    checker: &'a mut Checker,
    buffer: Operand,
    address: Operand,
    /// The index of the word that the address lies in.
    first_word: Operand,
}

/// The type, the matrix order and the offset of each part of a value. A scalar has none.
fn parts_of(ty: &Ty, order: Flags) -> Vec<(Ty, Flags, u32)> {
    let stored = Packing::Tight.lay_out(ty, order).ty;
    match *ty {
        Ty::Struct(ref definition) => {
            let offsets = stored.members().iter().map(|member| member.offset().unwrap_or(0));
            definition
                .members()
                .zip(offsets)
                .map(|(field, offset)| (field.ty.clone(), field.qualifiers.flags, offset))
                .collect()
        }
        Ty::Array(ref array) => (0..array.length.count())
            .map(|index| (array.element.clone(), order, index * stored.stride().unwrap_or(0)))
            .collect(),
        _ => Vec::new(),
    }
}

/// The offset of each scalar of a number, row by row.
fn scalar_offsets(ty: &Ty, order: Flags) -> Vec<u32> {
    let size = Bytes::scalar_of(ty).bits() / 8;
    let position = |index: u8| match *ty {
        Ty::Matrix(_, rows, columns) if !order.contains(Flags::ROW_MAJOR) => {
            index % columns * rows + index / columns
        }
        _ => index,
    };
    (0..ty.components()).map(|index| u32::from(position(index)) * size).collect()
}

impl<'a> Bytes<'a> {
    fn new(method: &'a mut Method) -> Outcome<Self> {
        let (address, buffer) = (method.input(0, &Ty::UINT)?, method.pointer()?);
        let first_word = method.checker.code.same(Op::ShiftRightLogical, &[&address, &word(2)]);
        Ok(Bytes { checker: method.checker, buffer, address, first_word })
    }

    fn scalar_of(ty: &Ty) -> Scalar {
        if let Ty::Enum(definition) = ty {
            definition.underlying
        } else {
            ty.scalar().expect("it is a number")
        }
    }

    fn plus(&mut self, value: Operand, amount: u32) -> Operand {
        if amount == 0 { value } else { self.checker.code.same(Op::IAdd, &[&value, &word(amount)]) }
    }

    /// The word that holds a scalar of `size` bytes at `offset`.
    fn word_pointer(&mut self, offset: u32, size: u32) -> Operand {
        let index = if size >= 4 {
            self.plus(self.first_word.clone(), offset / 4)
        } else {
            let address = self.plus(self.address.clone(), offset);
            self.checker.code.same(Op::ShiftRightLogical, &[&address, &word(2)])
        };
        self.checker.code.access(&self.buffer, &[Const::i32(0).into(), index], &Type::u32())
    }

    /// The first bit of a 16-bit scalar in its word.
    fn shift(&mut self, offset: u32) -> Operand {
        let address = self.plus(self.address.clone(), offset);
        let byte = self.checker.code.same(Op::BitwiseAnd, &[&address, &word(2)]);
        self.checker.code.same(Op::ShiftLeftLogical, &[&byte, &word(3)])
    }

    fn load(&mut self, ty: &Ty, order: Flags, offset: u32) -> Operand {
        let mut parts = Vec::new();
        if matches!(ty, Ty::Struct(_) | Ty::Array(_)) {
            for (part, order, start) in parts_of(ty, order) {
                parts.push(self.load(&part, order, offset + start));
            }
            return self.checker.code.op_with(Op::CompositeConstruct, &ty.ir(), parts);
        }
        let scalar = Bytes::scalar_of(ty);
        for start in scalar_offsets(ty, order) {
            parts.push(self.load_scalar(scalar, offset + start));
        }
        if let Ty::Matrix(_, 2.., columns @ 2..) = *ty {
            parts = parts
                .chunks(columns.into())
                .map(|row| self.checker.code.construct(&scalar.ir(columns), row.to_vec()))
                .collect();
        }
        self.checker.code.construct(&ty.ir(), parts)
    }

    fn load_scalar(&mut self, scalar: Scalar, offset: u32) -> Operand {
        let pointer = self.word_pointer(offset, scalar.bits() / 8);
        let mut bits = self.checker.code.load(&pointer);
        match scalar.bits() {
            _ if scalar == Scalar::Bool => {
                return self.checker.convert_lanes(bits, Scalar::U32, scalar);
            }
            16 => {
                let shift = self.shift(offset);
                let moved = self.checker.code.same(Op::ShiftRightLogical, &[&bits, &shift]);
                bits = self.checker.convert_lanes(moved, Scalar::U32, Scalar::U16);
            }
            64 => {
                let high = self.load_scalar(Scalar::U32, offset + 4);
                bits = self.checker.code.construct(&Scalar::U32.ir(2), vec![bits, high]);
            }
            _ => {}
        }
        self.checker.code.bitcast(&bits, &scalar.ir(1))
    }

    fn store(&mut self, ty: &Ty, order: Flags, offset: u32, value: &Operand) {
        if matches!(ty, Ty::Struct(_) | Ty::Array(_)) {
            for (index, (part, order, start)) in (0..).zip(parts_of(ty, order)) {
                let value = self.checker.code.extract(value, index);
                self.store(&part, order, offset + start, &value);
            }
            return;
        }
        for (index, start) in (0..).zip(scalar_offsets(ty, order)) {
            let lane = match *ty {
                Ty::Matrix(_, 2.., columns @ 2..) => {
                    let row = self.checker.code.extract(value, (index / columns).into());
                    self.checker.code.extract(&row, (index % columns).into())
                }
                _ => self.checker.code.swizzle(value, &[index]),
            };
            self.store_scalar(Bytes::scalar_of(ty), offset + start, lane);
        }
    }

    fn store_scalar(&mut self, scalar: Scalar, offset: u32, value: Operand) {
        if scalar.bits() == 64 {
            let both = self.checker.code.bitcast(&value, &Scalar::U32.ir(2));
            return self.store(&Ty::Vector(Scalar::U32, 2), Flags::empty(), offset, &both);
        }
        let bits = match scalar {
            Scalar::Bool => self.checker.convert_lanes(value, scalar, Scalar::U32),
            _ => self.checker.code.bitcast(&value, &Scalar::int(scalar.bits(), false).ir(1)),
        };
        let pointer = self.word_pointer(offset, scalar.bits() / 8);
        if scalar.bits() == 32 {
            return self.checker.code.store(&pointer, &bits);
        }
        // Another invocation may be writing the other half of the word.
        let (shift, wide) =
            (self.shift(offset), self.checker.convert_lanes(bits, Scalar::U16, Scalar::U32));
        let code = &mut self.checker.code;
        let (kept, new) = (
            code.same(Op::ShiftRightLogical, &[&word(0xffff_0000), &shift]),
            code.same(Op::ShiftLeftLogical, &[&wide, &shift]),
        );
        for (op, operand) in [(Op::AtomicAnd, kept), (Op::AtomicOr, new)] {
            code.op(op, &Type::u32(), &[&pointer, &word(Scope::Device as u32), &word(0), &operand]);
        }
    }
}
