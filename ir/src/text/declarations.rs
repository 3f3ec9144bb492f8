//! Parses types, constants, globals and the operands that name them.

use spirv::{BuiltIn, Decoration, StorageClass};

use super::parse::Parser;
use crate::{
    Cases, Const, ConstKind, Declaration, Decorations, Global, GlobalData, Image, Member, Op,
    Operand, Placement, Pointee, Register, Result, Shared, Type, TypeKind, limits, verify_constant,
};

impl Parser<'_> {
    /// Items between commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.tokens.expect("(")?;
        self.list(")", item)
    }

    fn after_comma<T>(&mut self, item: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.tokens.expect(",")?;
        item(self)
    }

    pub fn decorations(&mut self) -> Result<Decorations> {
        if !self.tokens.eat("[") {
            return Ok(Decorations::NONE);
        }
        let entries = self.list("]", |parser| {
            let (kind, mut operands) = (parser.tokens.parse("a decoration")?, Vec::new());
            if kind == Decoration::BuiltIn {
                operands.push(Operand::Imm(parser.tokens.parse::<BuiltIn>("a built-in")? as u32));
            }
            while !matches!(parser.tokens.peek(), "," | "]") {
                operands.push(parser.outer_operand()?);
            }
            Ok((kind, operands))
        });
        Ok(entries?.into_iter().collect())
    }

    pub fn ty(&mut self) -> Result<Type> {
        let ty = match self.tokens.peek().starts_with('%') {
            true => {
                self.named(
                    |named| if let Operand::Type(ty) = named { Some(ty.clone()) } else { None },
                )?
            }
            false => Type::new(self.nested(Self::type_kind)?),
        };
        self.type_limits.check(&ty).map(|()| ty).map_err(|error| error.or_at(self.here()))
    }

    /// A type that is no `void`.
    pub fn data_type(&mut self) -> Result<Type> {
        self.type_that(|ty| !ty.is_void(), "a type that has values")
    }

    fn type_that(&mut self, fits: impl Fn(&Type) -> bool, what: &str) -> Result<Type> {
        Some(self.ty()?).filter(fits).ok_or_else(|| self.tokens.expected(what))
    }

    fn number_in(&mut self, allowed: &[u32]) -> Result<u32> {
        let number = self.after_comma(|parser| parser.tokens.number())?;
        Some(number)
            .filter(|n| allowed.contains(n))
            .ok_or_else(|| self.tokens.expected(&format!("one of {allowed:?}")))
    }

    pub fn type_kind(&mut self) -> Result<TypeKind> {
        let word = self.tokens.take();
        if let Some((kind @ ("i" | "u" | "f"), bits)) = word.split_at_checked(1)
            && let Ok(bits @ (8 | 16 | 32 | 64)) = bits.parse()
            && word != "f8"
        {
            return Ok(if kind == "f" {
                TypeKind::Float { bits }
            } else {
                TypeKind::Int { bits, signed: kind == "i" }
            });
        }
        Ok(match word {
            "void" => TypeKind::Void,
            "bool" => TypeKind::Bool,
            "sampler" => TypeKind::Sampler,
            "acceleration_structure" => TypeKind::AccelerationStructure,
            "ray_query" => TypeKind::RayQuery,
            "opaque" => TypeKind::Opaque {
                opcode: self.opcode()?,
                operands: self.parenthesized(Self::outer_operand)?,
            },
            "struct" => {
                let (name, mut members) = (self.tokens.string()?.into(), Vec::new());
                self.tokens.expect("{")?;
                while !self.tokens.eat("}") {
                    let name = self.tokens.string()?.into();
                    self.tokens.expect(":")?;
                    members.push(Member {
                        name,
                        ty: self.data_type()?,
                        decorations: self.decorations()?,
                    });
                }
                TypeKind::Struct { name, members }
            }
            "vec" | "mat" | "array" | "ptr" | "image" | "sampled" | "coopmat" => {
                self.tokens.expect("<")?;
                let kind = self.type_arguments(word)?;
                self.tokens.expect(">").map(|()| kind)?
            }
            _ => return Err(self.tokens.expected("a type")),
        })
    }

    fn type_arguments(&mut self, word: &str) -> Result<TypeKind> {
        let is_element = |ty: &Type| ty.is_scalar() || ty.is_opaque();
        Ok(match word {
            "vec" => TypeKind::Vector {
                element: self.type_that(is_element, "a scalar")?,
                count: self.number_in(&[2, 3, 4, 8, 16])?,
            },
            "mat" => {
                let column =
                    self.type_that(|ty| ty.is_vector() && ty.is_float(), "a vector of floats")?;
                TypeKind::Matrix { column, count: self.number_in(&[2, 3, 4])? }
            }
            "array" => TypeKind::Array {
                element: self.data_type()?,
                length: self.tokens.eat(",").then(|| self.length()).transpose()?,
            },
            "ptr" => TypeKind::Pointer {
                class: self.tokens.parse("a storage class")?,
                target: self.after_comma(Self::pointee)?,
            },
            "sampled" => TypeKind::SampledImage(
                self.type_that(|ty| matches!(ty.kind, TypeKind::Image(_)), "an image")?,
            ),
            "image" => TypeKind::Image(Image {
                texel: self.type_that(
                    |ty| ty.is_void() || (ty.is_scalar() && !ty.is_bool()),
                    "a number's type",
                )?,
                dim: self
                    .after_comma(|parser| parser.tokens.parse("a dimension, such as `Dim2D`"))?,
                depth: self.number_in(&[0, 1, 2])?,
                arrayed: self.number_in(&[0, 1])? == 1,
                multisampled: self.number_in(&[0, 1])? == 1,
                sampled: self.number_in(&[0, 1, 2])?,
                format: self.after_comma(|parser| parser.tokens.parse("an image format"))?,
                access: self.tokens.eat(",").then(|| self.tokens.number()).transpose()?,
            }),
            _ => TypeKind::CooperativeMatrix {
                element: self.type_that(is_element, "a scalar")?,
                scope: self.after_comma(Self::constant)?,
                rows: self.after_comma(Self::constant)?,
                columns: self.after_comma(Self::constant)?,
                usage: self.after_comma(Self::constant)?,
            },
        })
    }

    fn length(&mut self) -> Result<Const> {
        let length = if self.tokens.peek().starts_with('$') {
            self.constant()?
        } else {
            Const::u32(self.tokens.number()?)
        };
        let is_count = length.ty.is_scalar()
            && length.ty.is_int()
            && (length.is_spec || length.bits() > Some(0));
        is_count.then_some(length).ok_or_else(|| self.tokens.expected("a length of at least one"))
    }

    fn pointee(&mut self) -> Result<Pointee> {
        if self.tokens.eat("sibling") {
            return Ok(Pointee::Sibling(self.tokens.number()?));
        }
        if !self.tokens.peek().starts_with('&') {
            return self.ty().map(Pointee::Direct);
        }
        let group = self
            .groups
            .get(self.tokens.take())
            .cloned()
            .ok_or_else(|| self.tokens.expected("a declared group"))?;
        let index = Some(self.tokens.number()?).filter(|index| (*index as usize) < group.len());
        Ok(Pointee::InGroup(
            group,
            index.ok_or_else(|| self.tokens.expected("a position in the group"))?,
        ))
    }

    fn opcode(&mut self) -> Result<spirv::Op> {
        spirv::Op::from_u32(self.tokens.number()?)
            .ok_or_else(|| self.tokens.expected("a SPIR-V opcode"))
    }

    pub fn op(&mut self) -> Result<Op> {
        self.ops.get(self.tokens.take()).copied().ok_or_else(|| self.tokens.expected("an op"))
    }

    pub fn constant(&mut self) -> Result<Const> {
        if self.tokens.peek().starts_with('$') {
            return self.named(|named| named.constant().cloned());
        }
        let ty = self.data_type()?;
        let constant = Const::new(ty.clone(), self.nested(|parser| parser.literal(&ty))?);
        limits::check_constant(&constant)
            .map(|()| constant)
            .map_err(|error| error.or_at(self.here()))
    }

    fn literal(&mut self, ty: &Type) -> Result<ConstKind> {
        if self.tokens.eat("null") {
            Ok(Const::zero(ty).kind.clone())
        } else if self.tokens.eat("undef") {
            Ok(ConstKind::Undef)
        } else if self.tokens.eat("spec") {
            Ok(ConstKind::Spec { id: self.tokens.number()?, default: self.scalar(ty)? })
        } else if self.tokens.eat("opaque") {
            Ok(ConstKind::Opaque {
                opcode: self.opcode()?,
                operands: self.parenthesized(Self::outer_operand)?,
            })
        } else if self.tokens.eat("op") {
            let (op, operands) = (self.op()?, self.parenthesized(Self::outer_operand)?);
            verify_constant(op, &operands, ty)
                .map_err(|rule| self.tokens.error(format!("this constant {rule}")))?;
            Ok(ConstKind::Op { op, operands })
        } else if self.tokens.peek() == "(" {
            self.composite(ty)
        } else {
            self.scalar(ty).map(ConstKind::Scalar)
        }
    }

    fn composite(&mut self, ty: &Type) -> Result<ConstKind> {
        let mut indices = 0..;
        let parts = self.parenthesized(|parser| {
            let (wanted, next) =
                (indices.next().and_then(|index| ty.part(index)), parser.tokens.peek());
            let is_bare = matches!(next, "true" | "false")
                || next.starts_with(|c: char| c.is_ascii_digit() || c == '-');
            let part = match wanted.filter(|_| is_bare) {
                Some(wanted) => Const::splat(wanted, parser.scalar(wanted)?),
                None => parser.constant()?,
            };
            (ty.is_opaque() || wanted == Some(&part.ty))
                .then_some(part)
                .ok_or_else(|| parser.tokens.expected(&format!("a part of `{ty}`")))
        })?;
        let is_whole =
            ty.part_count().map_or(!parts.is_empty(), |count| count as usize == parts.len());
        is_whole
            .then_some(ConstKind::Composite(parts))
            .ok_or_else(|| self.tokens.expected(&format!("each part of `{ty}`")))
    }

    fn scalar(&mut self, ty: &Type) -> Result<u64> {
        let (text, width) = (self.tokens.take(), ty.bits());
        let bits = match (&ty.kind, text.strip_prefix("0x")) {
            (TypeKind::Bool, _) => text.parse::<bool>().ok().map(u64::from),
            (TypeKind::Int { .. } | TypeKind::Float { .. }, Some(digits)) => {
                u64::from_str_radix(digits, 16).ok()
            }
            (TypeKind::Float { bits: 32 }, _) => {
                text.parse::<f32>().ok().map(|value| value.to_bits().into())
            }
            (TypeKind::Float { .. }, _) => {
                text.parse().ok().map(|value| crate::float::to_bits(value, width))
            }
            (TypeKind::Int { signed: true, .. }, _) => {
                let fitting =
                    text.parse::<i64>().ok().filter(|n| crate::sign_extend(*n as u64, width) == *n);
                fitting.map(|number| number as u64 & u64::MAX >> (64 - width))
            }
            (TypeKind::Int { .. }, _) => text.parse().ok(),
            _ => None,
        };
        bits.filter(|bits| bits.unbounded_shr(width.max(1)) == 0)
            .ok_or_else(|| self.tokens.expected(&format!("a `{ty}`")))
    }

    /// An operand that names nothing inside a function, and no function.
    pub fn outer_operand(&mut self) -> Result<Operand> {
        match self.tokens.peek().chars().next() {
            Some('@') => self.named(|named| named.global().cloned()).map(Operand::Global),
            Some('"') => Ok(Operand::Str(Shared::new(self.tokens.string()?))),
            Some('0'..='9') => self.tokens.number().map(Operand::Imm),
            _ if self.tokens.eat("text") => Ok(Operand::Text(Shared::new(self.tokens.string()?))),
            _ if self.tokens.eat("type") => self.ty().map(Operand::Type),
            _ => self.nested(Self::constant).map(Operand::Const),
        }
    }

    pub fn cases(&mut self) -> Result<Cases> {
        let labels = self.parenthesized(|p| {
            (!p.tokens.eat("default")).then(|| p.tokens.parse("a label")).transpose()
        })?;
        Ok(Cases {
            default: labels.contains(&None),
            values: labels.into_iter().flatten().collect(),
        })
    }

    fn register(&mut self) -> Result<Register> {
        let letter = self.tokens.parse("a register's letter")?;
        if !matches!(letter, 't' | 's' | 'b' | 'u') {
            return Err(self.tokens.expected("`t`, `s`, `b` or `u`"));
        }
        Ok(Register { letter, index: self.tokens.number()?, space: self.tokens.number()? })
    }

    pub fn global(&mut self) -> Result<Declaration> {
        let name = self.tokens.string()?;
        let is_outer = |ty: &Type| ty.class().is_some_and(|class| class != StorageClass::Function);
        let pointer = self.type_that(is_outer, "a pointer of another class than `Function`")?;
        let content = match pointer.pointee().filter(|content| !content.is_void()) {
            None if pointer.is_opaque() => self.tokens.expect("holds").and_then(|()| self.ty())?,
            content => content.ok_or_else(|| self.tokens.expected("a pointer to data"))?,
        };
        let class = pointer.class().expect("it was seen to be a pointer");
        let (mut data, mut placement) =
            (GlobalData { pointer, ..GlobalData::new(name, class, content) }, Placement::default());
        while !self.tokens.is_on_new_line() && !matches!(self.tokens.peek(), "" | "[") {
            match self.tokens.take() {
                "twin" => data.twin = self.tokens.number()?,
                "set" => placement.set = Some(self.tokens.number()?),
                "binding" => placement.binding = Some(self.tokens.number()?),
                "location" => placement.location = Some(self.tokens.number()?),
                "offset" => placement.offset = Some(self.tokens.number()?),
                "register" => placement.register = Some(self.register()?),
                "loose" if class == StorageClass::Uniform => data.loose = true,
                "automatic" => placement.automatic = true,
                "init" => {
                    let value = self.outer_operand()?;
                    let plain = value.global().filter(|global| global.initializer.is_none());
                    if value.constant().map(|it| &it.ty).or(plain.map(|it| &it.pointer))
                        != Some(&data.content)
                    {
                        return Err(self.tokens.expected(&format!("a `{}`", data.content)));
                    }
                    data.initializer = Some(value);
                }
                _ => return Err(self.tokens.expected("a property of a global, such as `binding`")),
            }
        }
        data.decorations = self.decorations()?;
        Ok(Declaration { global: Global::new(data), placement })
    }
}
