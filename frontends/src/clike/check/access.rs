//! Selects fields, elements and lanes. The parts of a place are places, so nothing is read yet.

use shadekiln_ir::{Const, Op, Operand};
use smallvec::{SmallVec, smallvec};

use super::Checker;
use crate::clike::ast::{TokenRange, Word};
use crate::clike::problem::{Anchor, Outcome, Problem, Reported, did_you_mean};
use crate::clike::qualifiers::Flags;
use crate::clike::token::Token;
use crate::clike::typed::{Form, Lanes, Place, Typed, View};
use crate::clike::types::{Length, Scalar, Struct, Ty};

/// The lanes that a name such as `xyz` picks, where `sets` are the letters that go together.
pub fn parse_swizzle(name: &str, sets: &[&str]) -> Option<Lanes> {
    let lanes_in = |set: &&str| name.chars().map(|letter| Some(set.find(letter)? as u8)).collect();
    sets.iter().find_map(lanes_in).filter(|_| name.len() <= 4)
}

/// The fields that lead to the one of this name, through base classes.
pub fn field_path(definition: &Struct, name: Token) -> Option<SmallVec<[usize; 2]>> {
    if let Some(index) = definition.fields.iter().position(|field| field.name == name) {
        return Some(smallvec![index]);
    }
    let mut path = field_path(definition.base()?, name)?;
    path.insert(0, 0);
    Some(path)
}

impl Checker {
    pub fn has_field(ty: &Ty, name: Token) -> bool {
        matches!(ty, Ty::Struct(definition) if field_path(definition, name).is_some())
    }

    pub fn field_named(&mut self, base: Typed, name: Word) -> Outcome<Typed> {
        let path = if let Ty::Struct(definition) = &base.ty {
            field_path(definition, name.token)
        } else {
            None
        };
        let Some(path) = path else { return Err(self.no_such_field(&base.ty, name)) };
        Ok(path.into_iter().fold(base, |base, index| self.field(base, index)))
    }

    pub fn no_such_field(&mut self, ty: &Ty, name: Word) -> Reported {
        let mut problem = Problem::error(
            name.at,
            format!("`{}` has no field `{}`", self.type_name(ty), name.token),
        );
        if let Ty::Struct(definition) = ty {
            let names = || {
                definition
                    .fields
                    .iter()
                    .filter(|it| it.name != Token::NOTHING)
                    .map(|it| it.name.text())
            };
            let listed = || format!("it has: {}", names().take(12).collect::<Vec<_>>().join(", "));
            problem = problem.help(did_you_mean(name.text(), names()).unwrap_or_else(listed));
            problem = problem.label(Anchor::Declaration(definition.name), "declared here");
        }
        self.report(problem)
    }

    pub fn field(&mut self, base: Typed, index: usize) -> Typed {
        let field = &base.ty.fields()[index];
        let mut part = |whole: &Operand| {
            let member = self.code.extract(whole, field.member);
            match field.bits {
                Some((first, width)) => self.extract_bits(&member, &field.ty, first, width),
                None => member,
            }
        };
        let form = match base.form {
            Form::Value(whole) => Form::Value(part(&whole)),
            Form::Parameter(whole, local) => Form::Parameter(part(&whole), local),
            Form::Parts(mut parts) => return parts.swap_remove(index),
            Form::Place(place) => {
                let mut place = place.member(field.member);
                place.flags |= field.qualifiers.flags
                    & (Flags::READ_ONLY | Flags::WRITE_ONLY | Flags::PRECISE);
                if let Some((first, width)) = field.bits {
                    place.view = View::Bits(first, width);
                }
                Form::Place(Box::new(place))
            }
            _ => unreachable!("a struct has one of the forms above"),
        };
        Typed { ty: field.ty.clone(), form, precision: field.qualifiers.precision.of(&field.ty) }
    }

    /// The fields of a struct, or the elements of an array, a matrix or a vector.
    pub fn parts(&mut self, whole: &Typed, at: TokenRange) -> Outcome<Vec<Typed>> {
        match whole.ty.element() {
            None => Ok((0..whole.ty.fields().len())
                .map(|index| self.field(whole.clone(), index))
                .collect()),
            Some((_, Length::Fixed(count))) => {
                (0..count).map(|index| self.element_at(whole, index, at)).collect()
            }
            Some(_) => self.fail(at, "this needs an array whose size is fixed"),
        }
    }

    pub fn element_at(&mut self, whole: &Typed, index: u32, at: TokenRange) -> Outcome<Typed> {
        self.element(whole.clone(), &Typed::int(Scalar::I32, index.into()), at)
    }

    /// `base[index]`, where the index is an integer scalar and `at` is its place.
    pub fn element(&mut self, base: Typed, index: &Typed, at: TokenRange) -> Outcome<Typed> {
        let Some((ty, length)) = base.ty.element() else {
            return self.fail(at, format!("`{}` cannot be indexed", self.type_name(&base.ty)));
        };
        let known = index.integer();
        if let Some(known) = known.filter(|known| {
            *known < 0 || matches!(length, Length::Fixed(count) if *known >= count.into())
        }) {
            return self
                .fail(at, format!("the index {known} is outside `{}`", self.type_name(&base.ty)));
        }
        // The IR has no vectors of one lane, and no matrices of one row.
        if matches!(base.ty, Ty::Vector(_, 1) | Ty::Matrix(_, 1, _)) {
            return Ok(base.retyped(ty));
        }
        let is_lane = ty.components() == 1 && base.ty.is_numeric();
        if let Some(lane) = known.filter(|_| is_lane) {
            return Ok(self.swizzle(base, &[lane as u8], at)?.retyped(ty));
        }
        let (index, precision) = (self.operand(index, at)?, base.precision);
        let form = match (base.form, known) {
            (Form::Place(place), _) => {
                Form::Place(Box::new(self.element_place(*place, &base.ty, index)))
            }
            (Form::Resource(global, first), _) => {
                Form::Resource(global, Some(self.flat_index(first, &index, &ty)))
            }
            (Form::Parts(mut parts), Some(known)) => return Ok(parts.swap_remove(known as usize)),
            (Form::Columns(columns), _) => {
                let index = Typed::value(Ty::UINT, index);
                Form::Parts(
                    columns
                        .into_iter()
                        .map(|column| self.element(column, &index, at))
                        .collect::<Outcome<_>>()?,
                )
            }
            (Form::Parameter(whole, local), Some(known)) if matches!(length, Length::Fixed(_)) => {
                Form::Parameter(self.code.extract(&whole, known as u32), local)
            }
            (form, _) => {
                let parameter =
                    if let Form::Parameter(_, local) = form { Some(local) } else { None };
                let whole = self.operand(&Typed::new(base.ty.clone(), form), at)?;
                let value = self.element_value(&whole, &base.ty, &index);
                // With a variable, an array is not copied for each index.
                if let Some(local) = parameter.filter(|_| !is_lane) {
                    self.note_write(local, at);
                }
                parameter.map_or(Form::Value(value.clone()), |local| Form::Parameter(value, local))
            }
        };
        Ok(Typed { ty, form, precision })
    }

    fn element_value(&mut self, whole: &Operand, ty: &Ty, index: &Operand) -> Operand {
        let ir = self.code.type_of(whole);
        let part = ir.part(0).expect("it has elements");
        match index.number() {
            _ if ty.is_resource() && ty.is_unsized() => {
                let first = self.code.extract(whole, 1);
                let index = self.flat_index(Some(first), index, &Ty::Void);
                self.code.op(Op::CompositeInsert, &ir, &[&index, whole, &Operand::Imm(1)])
            }
            Some(known) if ir.part_count().is_some() => self.code.extract(whole, known as u32),
            _ if ir.is_vector() => self.code.op(Op::VectorExtractDynamic, part, &[whole, index]),
            _ => {
                let variable = self.code.spill_for_reading(whole);
                let pointer = self.code.access(&variable, std::slice::from_ref(index), part);
                self.code.load(&pointer)
            }
        }
    }

    /// Vulkan has no arrays of arrays of resources, so those are laid out in one.
    fn flat_index(&mut self, first: Option<Operand>, index: &Operand, element: &Ty) -> Operand {
        let from = self.code.type_of(index);
        let mut index = self.convert_lanes(
            index.clone(),
            Scalar::int(from.bits(), from.is_signed()),
            Scalar::U32,
        );
        if element.scalar_count() > 1 {
            index = self
                .code
                .same(Op::IMul, &[&index, &Const::u32(element.scalar_count() as u32).into()]);
        }
        match first {
            Some(first) => self.code.same(Op::IAdd, &[&first, &index]),
            None => index,
        }
    }

    fn element_place(&mut self, mut place: Place, ty: &Ty, index: Operand) -> Place {
        let paths = match std::mem::replace(&mut place.view, View::Whole) {
            View::Swizzle(lanes) => {
                lanes.iter().map(|lane| smallvec![Const::u32((*lane).into()).into()]).collect()
            }
            View::Scattered(paths) => paths,
            // Stored as arrays of scalars, a matrix has its two indices swapped.
            _ if matches!(ty, Ty::Matrix(_, 2.., 2..))
                && place.stored.part(0).is_some_and(|it| it.is_array()) =>
            {
                let lanes = 0..place.stored.part_count().unwrap_or(0);
                place.view = View::Scattered(
                    lanes.map(|lane| smallvec![Const::u32(lane).into(), index.clone()]).collect(),
                );
                return place;
            }
            _ => return place.step(index),
        };
        // The index picks one of the lanes, and so picks each step of the path to it.
        let index_type = self.code.type_of(&index);
        for step in 0..paths[0].len() {
            let mut picked = paths[0][step].clone();
            for (lane, path) in paths.iter().enumerate().skip(1) {
                let is_lane = self
                    .code
                    .test(Op::IEqual, &[&index, &Const::splat(&index_type, lane as u64).into()]);
                let ty = self.code.type_of(&picked);
                let candidate = self.code.bitcast(&path[step], &ty);
                picked = self.code.select(&is_lane, &candidate, &picked);
            }
            place = place.step(picked);
        }
        place
    }

    /// Picks lanes of a scalar or a vector that has them all.
    pub fn swizzle(&mut self, base: Typed, lanes: &[u8], at: TokenRange) -> Outcome<Typed> {
        let scalar = base.ty.scalar().expect("only numbers have lanes");
        let (ty, precision) = (Ty::lanes_of(scalar, lanes.len() as u8), base.precision);
        if lanes.iter().copied().eq(0..base.ty.components()) {
            return Ok(base.retyped(ty));
        }
        let through = |outer: &[u8]| -> Lanes {
            lanes.iter().map(|lane| outer[usize::from(*lane)]).collect()
        };
        let form = match base.form {
            Form::Place(mut place) if base.ty.components() > 1 => {
                place.view = match &place.view {
                    View::Swizzle(outer) => View::Swizzle(through(outer)),
                    View::Scattered(paths) => View::Scattered(
                        lanes.iter().map(|lane| paths[usize::from(*lane)].clone()).collect(),
                    ),
                    _ => View::Swizzle(lanes.into()),
                };
                if lanes.len() == 1 {
                    *place = match std::mem::replace(&mut place.view, View::Whole) {
                        View::Swizzle(lanes) => place.step(Const::u32(lanes[0].into()).into()),
                        View::Scattered(mut paths) => {
                            paths.remove(0).into_iter().fold(*place, Place::step)
                        }
                        _ => unreachable!("the view was just set"),
                    };
                }
                Form::Place(place)
            }
            Form::Texel(mut texel) => {
                texel.lanes = Some(texel.lanes.as_deref().map_or(lanes.into(), through));
                Form::Texel(texel)
            }
            Form::Parameter(whole, local) => {
                Form::Parameter(self.code.swizzle(&whole, lanes), local)
            }
            Form::Choice(choice) => {
                let (yes, no) =
                    (self.swizzle(choice.1, lanes, at)?, self.swizzle(choice.2, lanes, at)?);
                let mut condition = choice.0;
                if self.code.type_of(&condition).is_vector() {
                    condition = self.code.swizzle(&condition, lanes);
                }
                Form::Choice(Box::new((condition, yes, no)))
            }
            form => {
                let whole = self.operand(&Typed { ty: base.ty, form, precision }, at)?;
                Form::Value(self.code.swizzle(&whole, lanes))
            }
        };
        Ok(Typed { ty, form, precision })
    }

    /// A vector of these elements of a matrix, each given by its two indices.
    pub fn matrix_elements(
        &mut self,
        matrix: &Typed,
        elements: &[(u8, u8)],
        at: TokenRange,
    ) -> Outcome<Typed> {
        let mut lanes = Vec::new();
        for &(outer, inner) in elements {
            let line = self.element_at(matrix, outer.into(), at)?;
            lanes.push(self.element_at(&line, inner.into(), at)?);
        }
        if lanes.len() == 1 {
            return Ok(lanes.remove(0));
        }
        let ty = Ty::Vector(matrix.ty.scalar().expect("it is a matrix"), lanes.len() as u8);
        if let Form::Place(place) = &matrix.form {
            let rest = |lane: &Typed| {
                lane.as_place().map_or(SmallVec::new(), |lane| lane.path[place.path.len()..].into())
            };
            let mut place = Place {
                view: View::Scattered(lanes.iter().map(rest).collect()),
                ..Place::clone(place)
            };
            if (1..elements.len()).any(|end| elements[..end].contains(&elements[end])) {
                place.flags |= Flags::READ_ONLY;
            }
            return Ok(Typed::place(ty, place));
        }
        let lanes = lanes.iter().map(|lane| self.operand(lane, at)).collect::<Outcome<_>>()?;
        let vector = self.code.construct(&ty.ir(), lanes);
        Ok(match matrix.form {
            Form::Parameter(_, local) => Typed::new(ty, Form::Parameter(vector, local)),
            _ => Typed::value(ty, vector),
        })
    }
}
