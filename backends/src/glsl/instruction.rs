//! The ops that GLSL spells in its own way.

use shadekiln_ir::{Access, Op, Operand, Result, Type, TypeKind};
use spirv::Scope;

use super::feature::{self, Feature};
use super::{Glsl, Writer};
use crate::text::{Expr, Index, Language, Site, Subgroup, call};

/// The ops that are one call with the same operands.
fn function(op: Op) -> Option<(&'static str, &'static Feature)> {
    macro_rules! rows {
        ($($feature:ident: $($op:ident $name:literal)*;)*) => {
            match op { $($(Op::$op => Some(($name, feature::$feature)),)*)* _ => None }
        };
    }
    rows! {
        ALWAYS: RoundEven "roundEven" Fract "fract" Radians "radians" Degrees "degrees" Asinh "asinh"
            Acosh "acosh" Atanh "atanh" InverseSqrt "inversesqrt" Atan2 "atan" FMix "mix" FMod "mod"
            FaceForward "faceforward" MatrixInverse "inverse" OuterProduct "outerProduct"
            IsNan "isnan" IsInf "isinf" DPdx "dFdx" DPdy "dFdy";
        FINE_DERIVATIVES: DPdxFine "dFdxFine" DPdyFine "dFdyFine" FwidthFine "fwidthFine"
            DPdxCoarse "dFdxCoarse" DPdyCoarse "dFdyCoarse" FwidthCoarse "fwidthCoarse";
        PRECISE: FmaKHR "fma";
        GEOMETRY: EndPrimitive "EndPrimitive";
        DEMOTE: IsHelperInvocationEXT "helperInvocationEXT";
    }
}

/// The functions between packed words and vectors, and the ops that they are.
fn packing(op: Op) -> Option<&'static Feature> {
    Some(match op {
        Op::PackSnorm4x8 | Op::PackUnorm4x8 | Op::UnpackSnorm4x8 | Op::UnpackUnorm4x8 => {
            feature::BITS
        }
        Op::PackUnorm2x16 | Op::UnpackUnorm2x16 => feature::PACK_UNORM,
        Op::PackSnorm2x16 | Op::UnpackSnorm2x16 | Op::PackHalf2x16 | Op::UnpackHalf2x16 => {
            feature::PACK_HALF
        }
        Op::PackDouble2x32 | Op::UnpackDouble2x32 => feature::DOUBLE,
        _ => return None,
    })
}

impl Writer<'_, '_> {
    pub(super) fn lower(&mut self, site: &Site) -> Result<Option<Expr>> {
        let operands = &site.operands[..];
        if let Some(image) = self.image_of(site) {
            return self.image_instruction(site, &image);
        } else if site.op.access(0).contains(Access::ATOMIC) {
            return self.atomic(site);
        }
        if !site.ty.is_void() && site.ty.bits() != 32 && site.ty.bits() != 0 {
            // The type may never be named, and still has to be enabled.
            self.scalar_names(site.ty.scalar())?;
        }
        match site.op {
            Op::Opaque | Op::OpaqueExt => return self.vendor_instruction(site),
            Op::Kill => self.exit("discard"),
            Op::TerminateInvocation if self.try_need(feature::TERMINATE) => {
                self.exit("terminateInvocation")
            }
            Op::TerminateInvocation => self.exit("discard"),
            Op::DemoteToHelperInvocation => {
                self.need(feature::DEMOTE).map(|()| self.line("demote"))?
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(site)?,
            Op::EmitVertex | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                self.need(if operands.is_empty() { feature::GEOMETRY } else { feature::STREAMS })?;
                let stream =
                    operands.first().map(|it| self.value_as(it, &Type::i32())).transpose()?;
                self.line(Expr::call(site.op.name(), stream));
            }
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
                self.interlock(site)?
            }
            Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT => {
                let counts = operands.iter().take(3).map(|it| self.value_as(it, &Type::u32()));
                let call = Expr::call(site.op.name(), counts.collect::<Result<Vec<_>>>()?);
                if site.op.ends_block() { self.exit(call) } else { self.line(call) }
            }
            Op::CooperativeMatrixStoreKHR => self.cooperative_access(site).map(drop)?,
            _ => {
                return match self.ray_instruction(site)? {
                    Some(lowered) => Ok(lowered),
                    None => self.expression(site).map(Some),
                };
            }
        }
        Ok(None)
    }

    fn expression(&mut self, site: &Site) -> Result<Expr> {
        let operands = &site.operands[..];
        if let Some((name, feature)) = function(site.op) {
            self.need_for(feature, &format!("`{name}`"))?;
            return self.intrinsic(name, site);
        } else if let Some(feature) = packing(site.op) {
            let name = site.op.name()[..1].to_lowercase() + &site.op.name()[1..];
            self.need_for(feature, &format!("`{name}`"))?;
            let unsigned = |ty: &Type| if ty.is_int() { ty.with_sign(false) } else { ty.clone() };
            let argument = self.value_as(&operands[0], &unsigned(&self.type_of(&operands[0])))?;
            return self.convert(call!(name, argument), &unsigned(site.ty), site.ty);
        } else if let Some(group) = Subgroup::of(site) {
            return self.subgroup_instruction(site, group);
        }
        let is_word = operands
            .first()
            .and_then(|it| self.function.try_type_of(it))
            .is_some_and(|ty| ty.bits() == 32);
        match site.op {
            Op::Call => self.call(site),
            // For Vulkan this is how glslang spells it. OpenGL leaves negative operands undefined.
            Op::SMod if self.is_vulkan() => self.integer_operator(site, "%", true),
            Op::Fma
                if self.is_free(feature::PRECISE)
                    || site.decorations.has(spirv::Decoration::NoContraction) =>
            {
                self.need(feature::PRECISE).and_then(|()| self.intrinsic("fma", site))
            }
            Op::Fma => Ok(Expr::binary(self.operator(site, "*")?, "+", self.value(&operands[2])?)),
            Op::LogicalNot if self.language.is_in_constant => {
                let value = self.value(&operands[0])?;
                self.by_parts(site.ty, |_, at| Ok(value.lane(site.ty, at).negated()))
            }
            _ if site
                .decorations
                .has(spirv::Decoration::SaturatedToLargestFloat8NormalConversionEXT) =>
            {
                let (value, result) =
                    (self.value(&operands[0])?, self.variable(site.ty, "", None)?);
                self.line(call!("saturatedConvertEXT", result, value));
                Ok(result)
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let address = self.value_as(&operands[0], &Type::int(64, false))?;
                self.convert(address, &Type::int(64, false), site.ty)
            }
            Op::QuantizeToF16 if !self.language.is_in_constant => {
                self.need_for(feature::PACK_HALF, "QuantizeToF16")?;
                self.through_helper("quantize_to_half", site, |e, p| {
                    e.by_parts(site.ty, |_, at| {
                        let packed = call!("packHalf2x16", call!("vec2", p[0].lane(site.ty, at)));
                        Ok(call!("unpackHalf2x16", packed).dot("x"))
                    })
                })
            }
            Op::ArrayLength => {
                let block = self.pointer(&operands[0])?;
                let array = block.step(Index::Constant(operands[1].imm().unwrap_or(0)));
                let length = call!(self.path(&array)?.dot("length"));
                self.convert(length, &Type::i32(), site.ty)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                if !is_word || !self.is_free(feature::BITS) {
                    return self.bit_field(site);
                }
                let inserts = site.op == Op::BitFieldInsert;
                let ty = if inserts {
                    site.ty.clone()
                } else {
                    site.ty.with_sign(site.op == Op::BitFieldSExtract)
                };
                let (values, numbers) = operands.split_at(operands.len() - 2);
                let mut arguments =
                    values.iter().map(|it| self.value_as(it, &ty)).collect::<Result<Vec<_>>>()?;
                for number in numbers {
                    arguments.push(self.value_as(number, &Type::i32())?);
                }
                self.convert(
                    Expr::call(
                        if inserts { "bitfieldInsert" } else { "bitfieldExtract" },
                        arguments,
                    ),
                    &ty,
                    site.ty,
                )
            }
            Op::BitReverse if is_word => {
                self.need_for(feature::BITS, "`bitfieldReverse`")?;
                self.intrinsic("bitfieldReverse", site)
            }
            Op::BitCount | Op::FindILsb | Op::FindSMsb | Op::FindUMsb => self.count_bits(site),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                if is_word && self.is_free(feature::BITS) {
                    self.two_results(site)
                } else {
                    self.extended_arithmetic(site)
                }
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(site)
            }
            Op::Modf => self.split_float("modf", site),
            Op::Frexp => self
                .need_for(feature::BITS, "`frexp`")
                .and_then(|()| self.split_float("frexp", site)),
            Op::Ldexp => {
                self.need_for(feature::BITS, "`ldexp`")?;
                let exponent = self.value_as(&operands[1], &site.ty.with_scalar(&Type::i32()))?;
                Ok(call!("ldexp", self.value(&operands[0])?, exponent))
            }
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                self.interpolate(site)
            }
            Op::ImageSparseTexelsResident => {
                self.need(feature::SPARSE)?;
                Ok(call!("sparseTexelsResidentARB", self.value_as(&operands[0], &Type::i32())?))
            }
            Op::ReadClockKHR => {
                let is_subgroup = operands[0].number() == Some(Scope::Subgroup as u64);
                self.need(if is_subgroup { feature::CLOCK } else { feature::REALTIME })?;
                let clock =
                    call!(if is_subgroup { "clock2x32ARB" } else { "clockRealtime2x32EXT" });
                self.bitcast(clock, &Type::u32().vector(2), site.ty)
            }
            Op::CooperativeMatrixLoadKHR => self.cooperative_access(site),
            Op::CooperativeMatrixMulAddKHR => {
                let mut arguments = self.values(&operands[..3])?;
                // The other bits are the signedness of the operands, which GLSL takes from types.
                let saturates =
                    operands.get(3).and_then(Operand::imm).is_some_and(|mask| mask & 16 != 0);
                arguments.extend(
                    saturates.then(|| Expr::atom("gl_MatrixOperandsSaturatingAccumulation")),
                );
                Ok(Expr::call("coopMatMulAdd", arguments))
            }
            Op::CooperativeMatrixLengthKHR => {
                let Some(Operand::Type(ty)) = operands.first() else {
                    return Err(self.unsupported(site.name()));
                };
                let matrix = self.constant(&shadekiln_ir::Const::zero(ty))?;
                self.convert(call!(matrix.dot("length")), &Type::i32(), site.ty)
            }
            _ => self.common(site),
        }
    }

    pub(super) fn bitcast(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        if from.class().is_some() || to.class().is_some() {
            let number = [from, to].into_iter().find(|ty| ty.class().is_none());
            let Some(number) = number else { return Ok(call!(self.type_name(to)?, value)) };
            let carrier =
                if number.is_vector() { Type::u32().vector(2) } else { Type::int(64, false) };
            self.need(if number.is_vector() { feature::REFERENCE_PAIRS } else { feature::INT64 })?;
            return match number == to {
                true => self
                    .convert(value, from, &carrier)
                    .and_then(|it| self.bitcast(it, &carrier, to)),
                false => self
                    .bitcast(value, from, &carrier)
                    .and_then(|it| self.convert(it, &carrier, to)),
            };
        } else if let Some(value) = self.vendor_bitcast(&value, from, to)? {
            return Ok(value);
        } else if from == to || from.is_int() && to.is_int() && from.bits() == to.bits() {
            return self.convert(value, from, to);
        } else if matches!(to.kind, TypeKind::CooperativeMatrix { .. }) {
            return Err(self.unsupported("a cast of a cooperative matrix's bits"));
        }
        self.need(feature::FLOAT_BITS)?;
        self.scalar_names(from.scalar())?;
        let integer = |ty: &Type, signed| ty.with_scalar(&Type::int(ty.bits(), signed));
        let (float, width) = match from.bits() {
            16 => ("Float16", "16"),
            32 => ("Float", ""),
            _ => ("Double", "64"),
        };
        let sign = |ty: &Type| if ty.is_signed() { "Int" } else { "Uint" };
        if from.is_float() {
            let bits = integer(from, to.is_signed());
            self.scalar_names(bits.scalar())?;
            let name = format!("{}BitsTo{}{width}", float.to_lowercase(), sign(&bits));
            return self.bitcast(call!(name, value), &bits, to);
        } else if to.is_float() && from.bits() == to.bits() {
            return Ok(call!(format!("{}{width}BitsTo{float}", sign(from).to_lowercase()), value));
        }
        let bits = integer(to, from.is_signed());
        self.scalar_names(bits.scalar())?;
        let repacked = self.repack(value, from, &bits)?;
        self.bitcast(repacked, &bits, to)
    }

    /// Between integers of one signedness and different widths.
    fn repack(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let sign = if from.is_signed() { "Int" } else { "Uint" };
        let name = match (from.bits(), to.bits()) {
            (32, 64) => format!("pack{sign}2x32"),
            (64, 32) => format!("unpack{sign}2x32"),
            (narrow, wide) if narrow < wide => {
                self.need(feature::REPACKING).map(|()| format!("pack{wide}"))?
            }
            (_, narrow) => self.need(feature::REPACKING).map(|()| format!("unpack{narrow}"))?,
        };
        if from.is_scalar() || to.is_scalar() {
            return Ok(call!(name, value));
        }
        let value = self.keep(from, value)?;
        let each = from.lanes() / 2;
        let halves =
            [0, each].map(|first| call!(&name, value.clone().swizzle(first..first + each)));
        Glsl::construct(self, to, halves.into())
    }

    fn count_bits(&mut self, site: &Site) -> Result<Expr> {
        let name = match site.op {
            Op::BitCount => "bitCount",
            Op::FindILsb => "findLSB",
            _ => "findMSB",
        };
        self.need_for(feature::BITS, &format!("`{name}`"))?;
        let from = self.type_of(&site.operands[0]);
        let signed = if from.bits() == 32 && name != "findMSB" {
            from.is_signed()
        } else {
            site.op == Op::FindSMsb
        };
        let value = self.value_signed(&site.operands[0], signed)?;
        let wide = from.with_scalar(&Type::int(from.bits().max(32), signed));
        let value = self.convert(value, &from.with_sign(signed), &wide)?;
        self.convert(call!(name, value), &wide.with_sign(true), site.ty)
    }

    /// A carry, a borrow or the high half of a product, which GLSL gives through `out` arguments.
    fn two_results(&mut self, site: &Site) -> Result<Expr> {
        let given = self.type_of(&site.operands[0]);
        let ty = given.with_sign(site.op == Op::SMulExtended);
        let [a, b] =
            [self.value_as(&site.operands[0], &ty)?, self.value_as(&site.operands[1], &ty)?];
        let (high, low) = (self.variable(&ty, "", None)?, self.variable(&ty, "", None)?);
        match site.op {
            Op::IAddCarry => self.assign(low.clone(), call!("uaddCarry", a, b, high)),
            Op::ISubBorrow => self.assign(low.clone(), call!("usubBorrow", a, b, high)),
            Op::UMulExtended => self.line(call!("umulExtended", a, b, high, low)),
            _ => self.line(call!("imulExtended", a, b, high, low)),
        }
        let parts = vec![self.convert(low, &ty, &given)?, self.convert(high, &ty, &given)?];
        Glsl::construct(self, site.ty, parts)
    }

    fn interpolate(&mut self, site: &Site) -> Result<Expr> {
        self.need(feature::SAMPLES)?;
        // GLSL interpolates whole vectors.
        let mut input = (*self.pointer(&site.operands[0])?).clone();
        let lane = input.steps.pop_if(|step| step.parent.is_vector());
        let mut arguments = vec![self.path(&input)?];
        match site.op {
            Op::InterpolateAtSample => {
                arguments.push(self.value_as(&site.operands[1], &Type::i32())?)
            }
            Op::InterpolateAtOffset => arguments.push(self.value(&site.operands[1])?),
            _ => {}
        }
        let value = Expr::call(site.op.name().replacen('I', "i", 1), arguments);
        Ok(match lane {
            Some(lane) => self.plain_part(value, &lane.parent, &lane.index),
            None => value,
        })
    }

    /// GLSL allows it only directly in `main`. Otherwise the link puts one around everything.
    fn interlock(&mut self, site: &Site) -> Result<()> {
        let edges = [Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT];
        if edges.iter().all(|edge| self.directly_in_main().any(|inst| inst.op == *edge)) {
            self.need(feature::INTERLOCK)?;
            let edge = if site.op == edges[0] { "begin" } else { "end" };
            self.line(format!("{edge}InvocationInterlockARB()"));
        }
        Ok(())
    }

    /// The instructions that are in `main`, under no control flow and after no return.
    pub(super) fn directly_in_main(&self) -> impl Iterator<Item = &shadekiln_ir::Inst> {
        let is_main = self.language.is_main(&self.function.symbol);
        self.function.body().insts.iter().take_while(move |inst| {
            let mut returns = false;
            inst.regions
                .iter()
                .for_each(|it| it.walk(&mut |inst| returns |= inst.op == Op::Return));
            is_main && !returns
        })
    }

    /// The array that a pointer points into, and the index of the element.
    pub(super) fn array_and_element(&mut self, operand: &Operand) -> Result<[Expr; 2]> {
        let mut array = (*self.pointer(operand)?).clone();
        let Some(element) = array.steps.pop_if(|step| step.parent.is_array()) else {
            return Err(self.unsupported("a cooperative access to anything but an array"));
        };
        Ok([
            self.path(&array)?,
            self.convert(element.index.expr(), &element.index.ty(), &Type::u32())?,
        ])
    }

    fn cooperative_access(&mut self, site: &Site) -> Result<Expr> {
        let [array, element] = self.array_and_element(&site.operands[0])?;
        let (name, matrix, rest) = match site.op {
            Op::CooperativeMatrixLoadKHR => {
                ("coopMatLoad", self.variable(site.ty, "", None)?, &site.operands[1..])
            }
            _ => ("coopMatStore", self.value(&site.operands[1])?, &site.operands[2..]),
        };
        let order = self.value_as(&rest[0], &Type::i32())?;
        let stride = rest.get(1).filter(|it| it.is_value());
        let stride = stride.map_or(Ok(Expr::atom("0u")), |it| self.value_as(it, &Type::u32()))?;
        self.line(call!(name, matrix, array, element, stride, order));
        Ok(matrix)
    }
}
