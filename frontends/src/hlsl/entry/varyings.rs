//! Takes an entry function's parameters and result apart into inputs and outputs, one for each semantic.

use shadekiln_ir::{Const, Declaration, Global, GlobalData, Op, Operand, Placement, Stage, Type};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::semantics::{self, Role, Semantic};
use crate::clike::ast::{BinaryOp, TokenRange};
use crate::clike::check::Checker;
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Length, Scalar, Ty};
use crate::hlsl::convert;
use crate::hlsl::intrinsics::named_type;

/// The wrapper of an entry point has no tokens of its own.
pub const NOWHERE: TokenRange = TokenRange { start: 0, end: 0 };

/// More would not fit any device, and a large array of structs would take long to take apart.
const MOST_LEAVES: usize = 1024;

/// Where a parameter or a result goes to or comes from.
#[derive(Clone, Copy, Default)]
pub struct Port {
    pub is_output: bool,
    /// Each variable is an array with an element for each of so many vertices or primitives.
    pub count: Option<u32>,
    /// `PATCH` or `PER_PRIMITIVE`.
    pub flags: Flags,
    pub stream: Option<u32>,
}

/// A part that has one semantic, and holds no struct.
struct Leaf {
    name: String,
    /// The field or the parameter, for diagnostics.
    word: Token,
    ty: Ty,
    qualifiers: Qualifiers,
    semantic: Option<Semantic>,
    port: Port,
    role: Role,
    /// Its variable, once all leaves are known.
    global: Option<Global>,
    /// Its first element in a built-in array.
    first: u32,
}

/// The leaves of one parameter or result.
#[derive(Clone)]
pub struct Varying {
    /// For one vertex.
    pub ty: Ty,
    first_leaf: usize,
    pub port: Port,
}

pub struct Varyings {
    stage: Stage,
    /// Tells them from those of other entry points.
    twin: u32,
    leaves: Vec<Leaf>,
    pub declarations: Vec<Declaration>,
    /// The names of the inputs of a pixel shader that are read at single vertices.
    pub per_vertex: Vec<shadekiln_ir::Name>,
}

fn refuse<T>(
    checker: &mut Checker,
    word: Token,
    message: String,
    help: Option<String>,
) -> Outcome<T> {
    checker.refuse(Problem::error(Anchor::Declaration(word), message).maybe_help(help))
}

/// The registers that a leaf takes, and so the indices of its semantic.
fn registers(ty: &Ty, qualifiers: &Qualifiers) -> u32 {
    match *ty {
        Ty::Array(ref array) => {
            array.length.count().saturating_mul(registers(&array.element, qualifiers))
        }
        Ty::Matrix(_, rows, _) if qualifiers.is(Flags::ROW_MAJOR) => rows.into(),
        Ty::Matrix(_, _, columns) => columns.into(),
        _ => 1,
    }
}

impl Varyings {
    pub fn new(stage: Stage, twin: u32) -> Varyings {
        Varyings {
            stage,
            twin,
            leaves: Vec::new(),
            declarations: Vec::new(),
            per_vertex: Vec::new(),
        }
    }

    /// Adds a parameter or a result. `word` is its name, or that of its function.
    pub fn add(
        &mut self,
        checker: &mut Checker,
        name: &str,
        word: Token,
        ty: &Ty,
        qualifiers: &Qualifiers,
        port: Port,
    ) -> Outcome<Varying> {
        let first_leaf = self.leaves.len();
        self.walk(checker, (name, word), ty, qualifiers, &mut None, port)?;
        if let (Some(location), [first, _, ..]) =
            (qualifiers.number("vk::location"), &self.leaves[first_leaf..])
        {
            // The location of a struct is that of its first field, and the others follow.
            let mut next = first.qualifiers.number("vk::location").unwrap_or(location);
            for leaf in &mut self.leaves[first_leaf..] {
                leaf.qualifiers
                    .set("vk::location", vec![crate::clike::qualifiers::Setting::Number(next)]);
                next = next.saturating_add(shadekiln_ir::layout::locations(&leaf.ty.ir()));
            }
        }
        Ok(Varying { ty: ty.clone(), first_leaf, port })
    }

    /// A semantic on a struct is that of all its fields, with an index that counts up.
    fn walk(
        &mut self,
        checker: &mut Checker,
        (name, word): (&str, Token),
        ty: &Ty,
        qualifiers: &Qualifiers,
        inherited: &mut Option<Semantic>,
        port: Port,
    ) -> Outcome<()> {
        let mut own = qualifiers.text("semantic").map(|text| Semantic::parse(text));
        let semantic = if inherited.is_some() { inherited } else { &mut own };
        if self.leaves.len() > MOST_LEAVES
            || ty.as_array().is_some_and(|array| array.length.count() as usize > MOST_LEAVES)
        {
            return checker.refuse(Problem::limit(
                Anchor::Declaration(word),
                "the number of inputs and outputs",
                MOST_LEAVES,
            ));
        }
        match ty {
            Ty::Struct(definition) => {
                for field in &definition.fields {
                    if field.bits.is_some() {
                        return refuse(
                            checker,
                            field.name,
                            "a bit field cannot be an input or an output".into(),
                            None,
                        );
                    }
                    let mut inner = field.qualifiers.clone();
                    if !inner.is(Flags::INTERPOLATION | Flags::SAMPLING) {
                        inner.flags |= qualifiers.flags & (Flags::INTERPOLATION | Flags::SAMPLING);
                    }
                    inner.flags |= qualifiers.flags & Flags::PRECISE;
                    let (name, word) = if field.name == Token::NOTHING {
                        (name.into(), word)
                    } else {
                        (format!("{name}.{}", field.name), field.name)
                    };
                    self.walk(checker, (&name, word), &field.ty, &inner, semantic, port)?;
                }
            }
            Ty::Array(array) if matches!(ty.innermost(), Ty::Struct(_)) => {
                for index in 0..array.length.count() {
                    self.walk(
                        checker,
                        (&format!("{name}[{index}]"), word),
                        &array.element,
                        qualifiers,
                        semantic,
                        port,
                    )?;
                }
            }
            _ => {
                let role = self.role(checker, word, ty, qualifiers, semantic.as_ref(), port)?;
                let (name, ty, qualifiers) = (name.into(), ty.clone(), qualifiers.clone());
                let taken = registers(&ty, &qualifiers);
                self.leaves.push(Leaf {
                    name,
                    word,
                    ty,
                    qualifiers,
                    semantic: semantic.clone(),
                    port,
                    role,
                    global: None,
                    first: 0,
                });
                if let Some(semantic) = semantic {
                    semantic.index = Some(semantic.number().saturating_add(taken));
                }
            }
        }
        Ok(())
    }

    fn role(
        &self,
        checker: &mut Checker,
        word: Token,
        ty: &Ty,
        qualifiers: &Qualifiers,
        semantic: Option<&Semantic>,
        port: Port,
    ) -> Outcome<Role> {
        if !ty.innermost().is_numeric() && !matches!(ty, Ty::Enum(_)) {
            return refuse(
                checker,
                word,
                format!("`{}` cannot be an input or an output", checker.type_name(ty)),
                None,
            );
        }
        let role = match (qualifiers.text("vk::builtin"), semantic) {
            _ if port.is_output && matches!(self.stage, Stage::Compute | Stage::Task) => {
                Err((format!("`{word}` is an output, and this stage has none"), None))
            }
            (Some(name), _) if port.is_output && &**name != "PointSize" => {
                Err((format!("the built-in `{name}` cannot be an output"), None))
            }
            (Some(name), _) => semantics::named_builtin(name).ok_or_else(|| {
                (format!("`{name}` is no built-in that `vk::builtin` can name"), None)
            }),
            (None, Some(semantic)) => semantics::role(
                semantic,
                self.stage,
                port.is_output,
                port.flags.contains(Flags::PATCH),
            ),
            (None, None) if matches!(self.stage, Stage::Compute | Stage::Task) => {
                Err((format!("`{word}` needs a semantic"), None))
            }
            (None, None) => {
                let problem = Problem::warning(
                    "missing-semantic",
                    Anchor::Declaration(word),
                    format!("`{word}` has no semantic, which Direct3D needs"),
                );
                if !qualifiers.has("vk::location") {
                    checker.report(problem);
                }
                Ok(Role::Varying)
            }
        };
        let role = role.or_else(|(message, help)| refuse(checker, word, message, help))?;
        if let Role::BuiltIn(builtin, own, length) = role {
            let (own, ty) = (named_type(own), convert::decayed_type(ty));
            let (count, scalar) =
                (ty.scalar_count(), ty.innermost().scalar().unwrap_or(Scalar::U32));
            let fits = match builtin {
                BuiltIn::ClipDistance | BuiltIn::CullDistance => scalar.is_float(),
                _ if length > 0 => count <= length.into(),
                _ => {
                    ty.is_numeric()
                        && (count == own.scalar_count()
                            || (!port.is_output && count < own.scalar_count()))
                }
            };
            if !fits || (own.is_float() && !scalar.is_float()) {
                let message = format!(
                    "this system value is made of `{}`, so it cannot be `{}`",
                    checker.type_name(&own),
                    checker.type_name(&ty)
                );
                return refuse(checker, word, message, None);
            }
        }
        Ok(role)
    }

    pub fn has_output(&self, semantic: &str) -> bool {
        self.leaves.iter().any(|leaf| {
            leaf.port.is_output && leaf.semantic.as_ref().is_some_and(|it| it.is(semantic))
        })
    }

    /// Makes the variables. Those of a patch come last, so that a hull and a domain shader agree
    /// on the locations in whatever order they name them.
    pub fn declare(&mut self, checker: &mut Checker) -> Outcome<()> {
        let mut order: Vec<usize> = (0..self.leaves.len()).collect();
        order.sort_by_key(|index| self.leaves[*index].port.flags.contains(Flags::PATCH));
        for index in order {
            let same = self
                .leaves
                .iter()
                .find(|other| other.global.is_some() && other.is_same_as(&self.leaves[index]));
            // The two functions of a hull shader may both name an input.
            if let Some(other) = same
                .filter(|_| !self.leaves[index].port.is_output && self.stage == Stage::TessControl)
            {
                (self.leaves[index].global, self.leaves[index].first) =
                    (other.global.clone(), other.first);
                continue;
            }
            let leaf = &self.leaves[index];
            if let (Some(_), Some(semantic)) = (same, &leaf.semantic) {
                return refuse(
                    checker,
                    leaf.word,
                    format!("the semantic `{}` is used twice", semantic.text()),
                    None,
                );
            }
            let (first, length) = self.place_in_array(leaf);
            let declaration = self.declaration(leaf, length);
            // Each built-in has one variable, whichever semantics lie in it.
            let builtin = declaration.global.builtin();
            let earlier = self.declarations.iter().find(|it| {
                builtin.is_some()
                    && it.global.builtin() == builtin
                    && it.global.class == declaration.global.class
            });
            let global = earlier.map_or(&declaration.global, |earlier| &earlier.global).clone();
            if earlier.is_none() {
                self.declarations.push(declaration);
            }
            (self.leaves[index].global, self.leaves[index].first) = (Some(global), first);
        }
        Ok(())
    }

    /// Clip distances lie in one array, in the order of their indices. So do cull distances.
    fn place_in_array(&self, leaf: &Leaf) -> (u32, Option<u32>) {
        let Role::BuiltIn(builtin @ (BuiltIn::ClipDistance | BuiltIn::CullDistance), ..) =
            leaf.role
        else {
            return (0, None);
        };
        let number = |leaf: &Leaf| leaf.semantic.as_ref().map_or(0, Semantic::number);
        let mut sizes = std::collections::BTreeMap::new();
        for other in &self.leaves {
            if matches!(other.role, Role::BuiltIn(same, ..) if same == builtin)
                && other.port.is_output == leaf.port.is_output
            {
                sizes.insert(number(other), other.ty.scalar_count() as u32);
            }
        }
        (sizes.range(..number(leaf)).map(|(_, size)| size).sum(), Some(sizes.values().sum()))
    }

    /// A vertex buffer gives one register for each column of a `column_major` matrix.
    fn is_transposed(&self, leaf: &Leaf) -> bool {
        self.stage == Stage::Vertex
            && !leaf.port.is_output
            && matches!(leaf.ty, Ty::Matrix(_, 2.., 2..))
            && !leaf.qualifiers.is(Flags::ROW_MAJOR)
    }

    /// The source type of what a leaf's variable holds for one vertex.
    fn stored_type(&self, leaf: &Leaf) -> Ty {
        match (&leaf.role, &leaf.ty) {
            (Role::BuiltIn(_, own, _), _) => named_type(own),
            (_, &Ty::Matrix(scalar, rows, columns)) if self.is_transposed(leaf) => {
                Ty::Matrix(scalar, columns, rows)
            }
            _ => leaf.ty.clone(),
        }
    }

    fn count(&self, leaf: &Leaf) -> Option<u32> {
        match leaf.role {
            _ if !leaf.port.is_output
                && self.per_vertex.iter().any(|name| **name == *leaf.name) =>
            {
                Some(3)
            }
            Role::BuiltIn(
                BuiltIn::PrimitiveId | BuiltIn::InvocationId | BuiltIn::ViewIndex,
                ..,
            ) if !leaf.port.is_output => None,
            _ => leaf.port.count,
        }
    }

    fn declaration(&self, leaf: &Leaf, length: Option<u32>) -> Declaration {
        let (port, stored) = (leaf.port, self.stored_type(leaf));
        let mut content = stored.ir();
        let mut flags =
            port.flags | (leaf.qualifiers.flags & (Flags::INTERPOLATION | Flags::SAMPLING));
        let mut placement =
            Placement { location: leaf.qualifiers.number("vk::location"), ..Placement::default() };
        let mut builtin = None;
        match leaf.role {
            Role::BuiltIn(own, _, own_length) => {
                let is_linear =
                    own == BuiltIn::BaryCoordKHR && flags.contains(Flags::NO_PERSPECTIVE);
                builtin = Some(if is_linear { BuiltIn::BaryCoordNoPerspKHR } else { own });
                flags &= if own == BuiltIn::BaryCoordKHR {
                    Flags::SAMPLING
                } else {
                    Flags::PER_PRIMITIVE
                };
                flags.set(
                    Flags::PATCH,
                    matches!(own, BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner),
                );
                flags.set(
                    Flags::INVARIANT,
                    own == BuiltIn::Position
                        && port.is_output
                        && leaf.qualifiers.is(Flags::PRECISE),
                );
                content = if own_length > 0 {
                    content.array(length.unwrap_or(own_length))
                } else {
                    content
                };
                placement.location = None;
            }
            _ if stored.innermost().scalar() == Some(Scalar::Bool) => {
                content = stored.with_innermost(stored.innermost().with_scalar(Scalar::U32)).ir()
            }
            _ => {}
        }
        let scalar = content.innermost().scalar().clone();
        match (self.stage, port.is_output) {
            (Stage::Vertex, false) | (Stage::Fragment, true) => flags = Flags::empty(),
            (Stage::Fragment, false) if self.count(leaf).is_some() => flags = Flags::PER_VERTEX,
            (Stage::Fragment, false) if scalar.is_int() || scalar.bits() == 64 => {
                flags = Flags::FLAT
            }
            _ => {}
        }
        let mut decorations = flags.decorations();
        if let Some(semantic) = &leaf.semantic {
            let is_target = matches!(leaf.role, Role::Target);
            placement.location = placement.location.or(is_target.then(|| semantic.number()));
            let text = if is_target && semantic.is("COLOR") {
                format!("SV_Target{}", semantic.number())
            } else {
                semantic.text()
            };
            if !leaf.qualifiers.has("vk::builtin") {
                decorations = decorations.with_text(Decoration::UserSemantic, &text);
            }
        }
        match builtin {
            Some(builtin) => decorations = decorations.with(Decoration::BuiltIn, &[builtin as u32]),
            None => {
                decorations =
                    decorations.union(&leaf.qualifiers.precision.of(&stored).decorations())
            }
        }
        for (decoration, number) in [
            (Decoration::Index, leaf.qualifiers.number("vk::index")),
            (Decoration::Stream, port.stream),
        ] {
            decorations = number
                .map_or(decorations.clone(), |number| decorations.with(decoration, &[number]));
        }
        placement.automatic = builtin.is_none() && placement.location.is_none();
        let class = if port.is_output { StorageClass::Output } else { StorageClass::Input };
        let content = self.count(leaf).map_or(content.clone(), |count| content.array(count));
        Declaration {
            global: Global::new(GlobalData {
                twin: self.twin,
                decorations,
                ..GlobalData::new(leaf.name.as_str(), class, content)
            }),
            placement,
        }
    }

    /// The variable of a leaf for one vertex. That of a pixel's input is by default the first vertex's.
    fn place(&self, leaf: &Leaf, vertex: Option<&Operand>) -> Place {
        let whole = Place::of_global(
            leaf.global.as_ref().expect("the variables are declared"),
            Flags::empty(),
        );
        match self.count(leaf) {
            Some(_) => whole.step(vertex.cloned().unwrap_or_else(|| Const::u32(0).into())),
            None => whole,
        }
    }

    /// Reads a parameter's value for one vertex.
    pub fn load(
        &self,
        checker: &mut Checker,
        varying: &Varying,
        vertex: Option<&Operand>,
    ) -> Outcome<Operand> {
        self.load_parts(checker, &varying.ty, &mut self.leaves[varying.first_leaf..].iter(), vertex)
    }

    fn load_parts(
        &self,
        checker: &mut Checker,
        ty: &Ty,
        leaves: &mut std::slice::Iter<Leaf>,
        vertex: Option<&Operand>,
    ) -> Outcome<Operand> {
        let parts: Vec<&Ty> = match ty {
            Ty::Struct(definition) => definition.fields.iter().map(|field| &field.ty).collect(),
            Ty::Array(array) if matches!(ty.innermost(), Ty::Struct(_)) => {
                vec![&array.element; array.length.count() as usize]
            }
            _ => {
                let value =
                    self.load_leaf(checker, leaves.next().expect("each part has a leaf"), vertex)?;
                return checker.operand(&value, NOWHERE);
            }
        };
        let parts = parts
            .into_iter()
            .map(|part| self.load_parts(checker, part, leaves, vertex))
            .collect::<Outcome<_>>()?;
        Ok(checker.code.op_with(Op::CompositeConstruct, &ty.ir(), parts))
    }

    fn load_leaf(
        &self,
        checker: &mut Checker,
        leaf: &Leaf,
        vertex: Option<&Operand>,
    ) -> Outcome<Typed> {
        let (place, stored) = (self.place(leaf, vertex), self.stored_type(leaf));
        if let Role::BuiltIn(_, _, 1..) = leaf.role {
            let elements = (0..leaf.ty.scalar_count() as u32).map(|index| {
                Typed::place(
                    stored.clone(),
                    place.clone().step(Const::u32(leaf.first + index).into()),
                )
            });
            return Ok(Typed::value(
                leaf.ty.clone(),
                checker.assemble(&leaf.ty, &mut elements.into_iter(), NOWHERE)?,
            ));
        }
        let mut value = checker.read(Typed::place(stored.clone(), place), NOWHERE)?;
        if let (Ty::Matrix(_, columns, rows), true) = (stored, self.is_transposed(leaf)) {
            let mut elements = Vec::new();
            for index in 0..rows * columns {
                elements.push(checker.matrix_elements(
                    &value,
                    &[(index % columns, index / columns)],
                    NOWHERE,
                )?);
            }
            return checker.construct_numeric(&leaf.ty, elements, NOWHERE);
        }
        if matches!(leaf.role, Role::BuiltIn(BuiltIn::FragCoord, ..)) && leaf.ty.components() == 4 {
            // Direct3D gives `w` itself, and the others its reciprocal.
            let reciprocal = checker.swizzle(value.clone(), &[3], NOWHERE)?;
            let w = checker.arithmetic(
                BinaryOp::Divide,
                &Typed::float(Scalar::F32, 1.0),
                &reciprocal,
                NOWHERE,
            )?;
            let (w, whole) = (checker.operand(&w, NOWHERE)?, checker.operand(&value, NOWHERE)?);
            value.form = Form::Value(checker.code.op(
                Op::CompositeInsert,
                &value.ty.ir(),
                &[&w, &whole, &Operand::Imm(3)],
            ));
        }
        convert::explicit(checker, value, &leaf.ty, NOWHERE)
    }

    /// Writes a parameter's or a result's value for one vertex.
    pub fn store(
        &self,
        checker: &mut Checker,
        varying: &Varying,
        value: Typed,
        vertex: Option<&Operand>,
    ) -> Outcome<()> {
        self.store_parts(checker, value, &mut self.leaves[varying.first_leaf..].iter(), vertex)
    }

    fn store_parts(
        &self,
        checker: &mut Checker,
        value: Typed,
        leaves: &mut std::slice::Iter<Leaf>,
        vertex: Option<&Operand>,
    ) -> Outcome<()> {
        if matches!(value.ty.innermost(), Ty::Struct(_)) {
            return checker
                .parts(&value, NOWHERE)?
                .into_iter()
                .try_for_each(|part| self.store_parts(checker, part, leaves, vertex));
        }
        let leaf = leaves.next().expect("each part has a leaf");
        let (place, stored) = (self.place(leaf, vertex), self.stored_type(leaf));
        let mut stores = vec![(place.clone(), value.clone())];
        if let Role::BuiltIn(_, _, 1..) = leaf.role {
            let mut scalars = Vec::new();
            checker.flatten(value, NOWHERE, &mut scalars)?;
            stores = (leaf.first..)
                .zip(scalars)
                .map(|(index, scalar)| (place.clone().step(Const::u32(index).into()), scalar))
                .collect();
        }
        for (place, value) in stores {
            let value = convert::explicit(checker, value, &stored, NOWHERE)?;
            checker.store(&Typed::place(stored.clone(), place), &value, NOWHERE)?;
        }
        Ok(())
    }

    /// The outputs of a mesh shader, as the array of structs that its function sees.
    pub fn columns(&self, checker: &mut Checker, varying: &Varying) -> Outcome<Typed> {
        self.columns_of(
            checker,
            &varying.ty,
            &mut self.leaves[varying.first_leaf..].iter(),
            varying.port.count.unwrap_or(1),
        )
    }

    fn columns_of(
        &self,
        checker: &mut Checker,
        ty: &Ty,
        leaves: &mut std::slice::Iter<Leaf>,
        count: u32,
    ) -> Outcome<Typed> {
        let whole = Ty::array(ty.clone(), Length::Fixed(count));
        if let Ty::Struct(definition) = ty {
            let columns = definition
                .fields
                .iter()
                .map(|field| self.columns_of(checker, &field.ty, leaves, count));
            return Ok(Typed::new(whole, Form::Columns(columns.collect::<Outcome<_>>()?)));
        }
        let leaf = leaves.next().expect("each part has a leaf");
        let global = leaf.global.as_ref().expect("the variables are declared");
        let stored: &Type = global.content.part(0).expect("it has an element for each vertex");
        let is_same = match leaf.role {
            Role::BuiltIn(_, _, 1..) => {
                stored.part_count().map(u64::from) == Some(ty.scalar_count())
                    && ty.innermost().ir().bits() == 32
            }
            Role::BuiltIn(..) => {
                stored.is_float() == ty.is_float()
                    && (stored.bits() == ty.ir().bits() || *ty == Ty::BOOL || stored.is_bool())
            }
            _ => *ty == leaf.ty,
        };
        if !is_same {
            let problem = Problem::unsupported(
                Anchor::Declaration(leaf.word),
                format!("a mesh shader cannot write `{}` in this form", leaf.word),
            );
            return checker.refuse(problem.help("give a system value its own type, keep all clip distances under one semantic, and use no arrays of structs"));
        }
        Ok(Typed::place(whole, Place::of_global(global, leaf.qualifiers.flags & Flags::PRECISE)))
    }
}

impl Leaf {
    fn is_same_as(&self, other: &Leaf) -> bool {
        let place = |leaf: &Leaf| {
            (leaf.port.is_output, leaf.port.stream, leaf.port.flags.contains(Flags::PATCH))
        };
        match (&self.semantic, &other.semantic) {
            _ if self.qualifiers.has("vk::builtin") || other.qualifiers.has("vk::builtin") => false,
            (Some(a), Some(b)) => {
                place(self) == place(other) && a.is(&b.name) && a.number() == b.number()
            }
            _ => false,
        }
    }
}
