//! Reads types.

use shadekiln_ir::{Const, Image, Member, Operand, Pointee, Result, Type, TypeKind};
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use crate::spirv::binary::Instruction;
use crate::spirv::module::Module;
use crate::spirv::targets::Target;

impl Module<'_> {
    pub(super) fn read_type(
        &mut self,
        inst: &Instruction,
        id: u32,
        operands: Vec<Operand>,
    ) -> Result<Type> {
        use Operand::{Const as C, Imm, Type as T};
        let target = match inst.op {
            Op::TypeStruct => Target::Struct,
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Target::Strided
            }
            _ => Target::OtherType,
        };
        let mut decorations = self.decorations(id, target)?;
        let is_element = |ty: &Type| !ty.is_void();
        let is_count = |c: &Const| {
            c.ty.is_scalar()
                && c.ty.is_int()
                && c.bits().is_none_or(|n| (1..=u64::from(u32::MAX)).contains(&n))
                && !c.is_undef()
        };
        let mut kind = match (inst.op, &operands[..]) {
            (Op::TypeVoid, _) => TypeKind::Void,
            (Op::TypeBool, _) => TypeKind::Bool,
            (Op::TypeInt, [Imm(bits), Imm(signed @ (0 | 1))]) => {
                self.capabilities.require_width(inst, *bits)?;
                if *signed == 1 && self.capabilities.has(spirv::Capability::Kernel) {
                    return Err(inst.error("cannot be signed under the capability `Kernel`"));
                }
                TypeKind::Int { bits: *bits, signed: *signed == 1 }
            }
            (Op::TypeFloat, [Imm(bits)]) => {
                self.capabilities.require_width(inst, *bits)?;
                TypeKind::Float { bits: *bits }
            }
            (Op::TypeVector, [T(element), Imm(count @ (2..=4 | 8 | 16))])
                if element.is_scalar() || element.is_opaque() =>
            {
                use spirv::Capability::{LongVectorEXT, Vector16};
                self.capabilities
                    .require(inst, if *count > 4 { &[Vector16, LongVectorEXT] } else { &[] })?;
                TypeKind::Vector { element: element.clone(), count: *count }
            }
            (Op::TypeMatrix, [T(column), Imm(count @ 2..=4)])
                if column.is_vector() && column.is_float() =>
            {
                TypeKind::Matrix { column: column.clone(), count: *count }
            }
            (Op::TypeArray, [T(element), C(length)]) if is_element(element) && is_count(length) => {
                // Whether a plain length is signed makes no other type.
                let length = length.bits().map_or_else(|| length.clone(), |n| Const::u32(n as u32));
                TypeKind::Array { element: element.clone(), length: Some(length) }
            }
            (Op::TypeRuntimeArray, [T(element)]) if is_element(element) => {
                TypeKind::Array { element: element.clone(), length: None }
            }
            (Op::TypeStruct, _) => self.read_struct(inst, id)?,
            (Op::TypePointer, [_, T(target)]) => {
                let class = match inst.enumerant(1, StorageClass::from_u32)? {
                    StorageClass::Uniform if self.buffer_blocks.contains(&inst.operands[2]) => {
                        StorageClass::StorageBuffer
                    }
                    class => class,
                };
                TypeKind::Pointer { class, target: Pointee::Direct(target.clone()) }
            }
            (
                Op::TypeImage,
                [
                    T(texel),
                    _,
                    Imm(depth @ 0..=2),
                    Imm(arrayed @ 0..=1),
                    Imm(ms @ 0..=1),
                    Imm(sampled @ 0..=2),
                    _,
                    access @ ..,
                ],
            ) if texel.is_void() || (texel.is_scalar() && !texel.is_bool()) => {
                TypeKind::Image(Image {
                    texel: texel.clone(),
                    dim: inst.enumerant(2, Dim::from_u32)?,
                    depth: *depth,
                    arrayed: *arrayed == 1,
                    multisampled: *ms == 1,
                    sampled: *sampled,
                    format: inst.enumerant(7, ImageFormat::from_u32)?,
                    access: access.first().and_then(Operand::imm),
                })
            }
            (Op::TypeSampler, _) => TypeKind::Sampler,
            (Op::TypeSampledImage, [T(image)]) if matches!(image.kind, TypeKind::Image(_)) => {
                TypeKind::SampledImage(image.clone())
            }
            (Op::TypeAccelerationStructureKHR, _) => TypeKind::AccelerationStructure,
            (Op::TypeRayQueryKHR, _) => TypeKind::RayQuery,
            (
                Op::TypeCooperativeMatrixKHR,
                [T(element), C(scope), C(rows), C(columns), C(usage)],
            ) if element.is_scalar() || element.is_opaque() => {
                let [scope, rows, columns, usage] = [scope, rows, columns, usage].map(Const::clone);
                TypeKind::CooperativeMatrix {
                    element: element.clone(),
                    scope,
                    rows,
                    columns,
                    usage,
                }
            }
            (Op::TypeVector, [T(_), Imm(5..)])
                if self.capabilities.has(spirv::Capability::LongVectorEXT) =>
            {
                TypeKind::Opaque { opcode: inst.op, operands }
            }
            (
                Op::TypeInt
                | Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypePointer
                | Op::TypeImage
                | Op::TypeSampledImage
                | Op::TypeCooperativeMatrixKHR,
                _,
            ) => return Err(inst.error("has an operand that such a type cannot have")),
            (opcode, _) => TypeKind::Opaque { opcode, operands },
        };
        match (&mut self.depth_images, &mut kind) {
            (Some(stated), TypeKind::Image(image)) if image.depth == 1 => {
                stated.insert(id, Type::new(TypeKind::Image(image.clone())));
                image.depth = 0;
            }
            (Some(stated), TypeKind::SampledImage(image)) => {
                stated.get(&inst.operands[1]).inspect(|stated| image.clone_from(stated));
            }
            _ => {}
        }
        let is_array = matches!(kind, TypeKind::Array { .. });
        if decorations.has(Decoration::BufferBlock)
            || (is_array && self.buffer_blocks.contains(&inst.operands[1]))
        {
            self.buffer_blocks.insert(id);
        }
        if decorations.has(Decoration::BufferBlock) {
            decorations = decorations
                .retain(|kind| kind != Decoration::BufferBlock)
                .with(Decoration::Block, &[]);
        }
        let ty = Type::decorated(kind, decorations);
        self.type_limits.check(&ty).map_err(|error| error.or_at(inst.place()))?;
        Ok(ty)
    }

    fn read_struct(&self, inst: &Instruction, id: u32) -> Result<TypeKind> {
        let members = (0..).zip(inst.rest(1)).map(|(index, ty)| {
            let ty = Some(self.ty(inst, *ty)?).filter(|ty| !ty.is_void());
            Ok(Member {
                name: self.annotations.name(id, Some(index)).unwrap_or_default(),
                ty: ty.ok_or_else(|| inst.error("cannot have a void member"))?,
                decorations: self.member_decorations(id, index)?,
            })
        });
        let name = self.annotations.name(id, None).unwrap_or_default();
        let members: Vec<Member> = members.collect::<Result<_>>()?;
        let builtins = members.iter().filter(|member| member.decorations.has(Decoration::BuiltIn));
        if (1..members.len()).contains(&builtins.count()) {
            return Err(inst.error("mixes built-ins with other members"));
        }
        Ok(TypeKind::Struct { name, members })
    }
}
