//! Interface blocks and buffer references.

use shadekiln_ir::{Decorations, GlobalData, Member, Placement, Shared, Type, TypeKind, layout};
use spirv::{Capability, Decoration, StorageClass};

use super::extensions::since;
use super::layout::Packing;
use super::qualifiers::{self, Sites};
use super::stages::{self, FRAG, VERT};
use super::{facts, globals, heaps, redeclare, types, uniforms, varyings};
use crate::clike::ast::{BaseType, BlockDecl, TypeExpr, Word};
use crate::clike::check::{Checker, object_array};
use crate::clike::entity::Meaning;
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Field, Reference, Struct, Ty};

/// A block whose members have been checked.
struct Block<'a> {
    syntax: &'a BlockDecl,
    head: Qualifiers,
    class: StorageClass,
    /// One struct, or the array that the instance is.
    ty: Ty,
    /// The names of the members.
    words: Vec<Word>,
}

pub fn declare(checker: &mut Checker, syntax: &BlockDecl) -> Outcome<()> {
    if checker.declares_locals() {
        return checker.fail(syntax.name.at, "a block must be declared outside any function");
    }
    let stated = qualifiers::evaluate(checker, &syntax.head)?;
    let class = qualifiers::storage(&stated);
    let head = match class {
        StorageClass::Uniform => {
            qualifiers::inherit(qualifiers::defaults(&checker.dialect, "uniform"), &stated)
        }
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
            qualifiers::inherit(qualifiers::defaults(&checker.dialect, "buffer"), &stated)
        }
        StorageClass::Workgroup => {
            qualifiers::inherit(qualifiers::defaults(&checker.dialect, "shared"), &stated)
        }
        _ => varyings::with_defaults(checker, &stated),
    };
    if syntax.name.text().starts_with("gl_") {
        return redeclare::block(checker, syntax, &head);
    }
    types::check_name(checker, syntax.name)?;
    check_head(checker, syntax, &stated, class)?;
    let Some(members) = &syntax.members else {
        if class != StorageClass::PhysicalStorageBuffer {
            return checker.fail(
                syntax.name.at,
                "only a `buffer_reference` can be declared without its members",
            );
        }
        let announced =
            Ty::Reference(Shared::new(Reference { name: syntax.name.token, target: None }));
        return checker.declare(syntax.name, Meaning::Type(announced, Qualifiers::default()));
    };
    let mut words = Vec::new();
    let fields = types::fields(checker, members, &mut |checker, syntax, name, field| {
        words.push(name);
        check_member(checker, syntax, name, field, &head)
    })?;
    let fields = sized_members(checker, fields, &words, class)?;
    let mut ty = Ty::Struct(Shared::new(Struct::new(
        syntax.name.token,
        syntax.name.text().into(),
        fields,
        None,
    )));
    checker.check_size(&ty, syntax.name.at)?;
    if let Some(instance) = &syntax.instance {
        types::check_name(checker, instance.name.word())?;
        if let Some(value) = &instance.initializer {
            return checker.fail(value.at, "a block cannot have an initial value");
        }
        ty = types::with_dimensions(checker, ty, &instance.dimensions)?;
    }
    let mut block = Block { syntax, head, class, ty, words };
    if class == StorageClass::PhysicalStorageBuffer {
        reference(checker, &block)?;
        if syntax.instance.is_none() {
            return Ok(());
        }
        // With a name after it, it is a storage buffer as well as a type.
        block.class = StorageClass::StorageBuffer;
    } else {
        reserve_name(checker, syntax.name, &block.head)?;
    }
    let variable = match block.class {
        StorageClass::Input | StorageClass::Output => varying(checker, &block)?,
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PushConstant
        | StorageClass::ShaderRecordBufferKHR => buffer(checker, &block)?,
        _ => shared(checker, &block)?,
    };
    if let Some(instance) = &syntax.instance {
        return checker.declare(instance.name.word(), Meaning::Value(variable));
    }
    for (index, name) in block.words.iter().enumerate() {
        let member = checker.field(variable.clone(), index);
        checker.declare(*name, Meaning::Value(member))?;
    }
    Ok(())
}

fn check_head(
    checker: &mut Checker,
    syntax: &BlockDecl,
    head: &Qualifiers,
    class: StorageClass,
) -> Outcome<()> {
    let at = syntax.name.at;
    let (flags, sites) = match class {
        StorageClass::Private => {
            return checker.fail(at, "a block needs `uniform`, `buffer`, `in` or `out`");
        }
        StorageClass::Input | StorageClass::Output => {
            since!(150, 320, "EXT_shader_io_blocks OES_shader_io_blocks").require(
                checker,
                at,
                "a block of inputs or outputs",
            )?;
            let is_input = class == StorageClass::Input;
            if stages::is_in(&checker.dialect, if is_input { VERT } else { FRAG }) {
                return checker.fail(at, "neither a vertex shader's inputs nor a fragment shader's outputs can be a block");
            }
            varyings::check_declaration(checker, head, at)?;
            (
                varyings::allowed_flags(checker, head.flags),
                if is_input { Sites::INPUT } else { Sites::OUTPUT },
            )
        }
        StorageClass::Uniform | StorageClass::PushConstant => {
            since!(140, 300, "ARB_uniform_buffer_object").require(
                checker,
                at,
                "a uniform block",
            )?;
            (
                Flags::UNIFORM
                    | (head.flags & Flags::MEMORY).difference(if checker.dialect.is_es {
                        Flags::all()
                    } else {
                        Flags::empty()
                    }),
                Sites::BLOCK,
            )
        }
        StorageClass::Workgroup => {
            since!("EXT_shared_memory_block").require(checker, at, "a shared block")?;
            (Flags::SHARED, Sites::BLOCK)
        }
        _ if head.is(Flags::BUFFER) => (Flags::BUFFER | Flags::MEMORY, Sites::BLOCK),
        _ => (Flags::empty(), Sites::PAYLOAD),
    };
    qualifiers::allow(checker, &syntax.head, flags, sites, "this block")?;
    let is_bound = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
    if !is_bound
        && class != StorageClass::PhysicalStorageBuffer
        && (head.has("binding") || head.has("set"))
    {
        return checker.fail(at, "this kind of block has no set and no binding");
    }
    if (head.has("push_constant") && class != StorageClass::PushConstant)
        || (head.has("buffer_reference") && class != StorageClass::PhysicalStorageBuffer)
    {
        return checker
            .fail(at, "`push_constant` goes with `uniform`, and `buffer_reference` with `buffer`");
    }
    redeclare::check_packing(checker, &syntax.head, head)
}

/// Checks a member, and gives it what it inherits from its block.
fn check_member(
    checker: &mut Checker,
    syntax: &TypeExpr,
    name: Word,
    field: &mut Field,
    head: &Qualifiers,
) -> Outcome<()> {
    types::check_name(checker, name)?;
    if matches!(syntax.base, BaseType::Struct(_)) {
        return checker.fail(syntax.at, "a struct cannot be defined inside a block");
    }
    if field.ty.has_objects() {
        return checker
            .fail(name.at, format!("a block cannot hold a `{}`", checker.type_name(&field.ty)));
    }
    let is_varying = head.is(Flags::IN | Flags::OUT);
    let (flags, sites, inherited): (_, _, &[&str]) = if is_varying {
        (
            varyings::allowed_flags(checker, head.flags),
            if head.is(Flags::IN) { Sites::INPUT } else { Sites::OUTPUT },
            &["xfb_buffer"],
        )
    } else {
        let memory = if head.is(Flags::BUFFER) { Flags::MEMORY } else { Flags::empty() };
        (
            (head.flags & (Flags::UNIFORM | Flags::BUFFER | Flags::SHARED))
                | memory
                | Flags::PRECISE,
            Sites::MEMBER,
            &["align"],
        )
    };
    qualifiers::allow(checker, syntax, flags, sites, "this member")?;
    let attributes =
        head.attributes.iter().filter(|it| inherited.contains(&it.0.text())).cloned().collect();
    field.qualifiers =
        qualifiers::inherit(Qualifiers { attributes, ..head.clone() }, &field.qualifiers);
    if field.qualifiers.number("align").is_some_and(|align| !align.is_power_of_two()) {
        return checker.fail(name.at, "`align` must be a power of two");
    }
    // glslang takes small integers that are not said to be `flat`, which is all that they can be.
    if head.is(Flags::IN)
        && stages::is_in(&checker.dialect, FRAG)
        && field.ty.innermost().scalar().is_some_and(|it| it.is_int() && it.bits() < 32)
    {
        field.qualifiers.flags |= Flags::FLAT;
    }
    if is_varying {
        varyings::check_type(checker, name, &field.ty, &field.qualifiers)
    } else {
        Ok(())
    }
}

/// Only the last member of a storage buffer is sized at run time.
fn sized_members(
    checker: &mut Checker,
    mut fields: Vec<Field>,
    words: &[Word],
    class: StorageClass,
) -> Outcome<Vec<Field>> {
    let is_storage = matches!(
        class,
        StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::ShaderRecordBufferKHR
    );
    for (index, (field, name)) in fields.iter_mut().zip(words).enumerate() {
        let has_open_element = field.ty.as_array().is_some_and(|array| array.element.is_unsized());
        if !is_storage || index + 1 < words.len() || has_open_element {
            field.ty = types::with_implied_size(checker, *name, field.ty.clone())?;
        }
    }
    Ok(fields)
}

/// The name of a block can be that of no variable or function, and of no other block of its kind.
fn reserve_name(checker: &mut Checker, name: Word, head: &Qualifiers) -> Outcome<()> {
    let kind = format!(
        "block {}",
        (head.flags & (Flags::IN | Flags::OUT | Flags::UNIFORM | Flags::BUFFER)).bits()
    );
    if !checker.members(&kind, name.token).is_empty() {
        let problem =
            Problem::error(name.at, format!("the block `{}` is declared twice", name.token));
        return checker
            .refuse(problem.label(Anchor::Declaration(name.token), "first declared here"));
    }
    if !matches!(checker.members("", name.token).pop(), Some(Meaning::Reserved)) {
        checker.declare(name, Meaning::Reserved)?;
    }
    checker.declare_in(kind.into(), name, Meaning::Reserved);
    Ok(())
}

impl Block<'_> {
    fn fields(&self) -> &[Field] {
        self.ty.innermost().fields()
    }

    /// The instance's name, or else the block's.
    fn word(&self) -> Word {
        self.syntax.instance.as_ref().map_or(self.syntax.name, |instance| instance.name.word())
    }

    fn global(&self, ty: &Ty, content: &Type) -> GlobalData {
        GlobalData::new(
            if self.syntax.instance.is_some() { self.word().text() } else { "" },
            self.class,
            object_array(ty, content),
        )
    }

    /// The struct with its offsets, after checking those that the author states.
    fn laid_out(&self, checker: &mut Checker) -> Outcome<Type> {
        let packing =
            Packing::stated(&self.head).unwrap_or(if self.class == StorageClass::Uniform {
                Packing::Std140
            } else {
                Packing::Std430
            });
        let block = packing.block(self.syntax.name.text().into(), self.fields());
        if block.size == u32::MAX {
            return checker.refuse(Problem::limit(
                self.syntax.name.at,
                "the size of this block",
                "4 GiB",
            ));
        }
        if !self.fields().iter().any(|field| field.qualifiers.has("offset")) {
            return Ok(block.ty);
        }
        let mut extents = Vec::new();
        for ((field, member), name) in self.fields().iter().zip(block.ty.members()).zip(&self.words)
        {
            let stored = packing.lay_out(&field.ty, field.qualifiers.is(Flags::ROW_MAJOR));
            if field
                .qualifiers
                .number("offset")
                .is_some_and(|offset| offset % stored.alignment != 0)
            {
                return checker.fail(
                    name.at,
                    format!(
                        "the offset of `{}` must be a multiple of {}",
                        name.token, stored.alignment
                    ),
                );
            }
            let offset = member.offset().unwrap_or(0);
            extents.push((offset, offset.saturating_add(stored.size), *name));
        }
        extents.sort_by_key(|extent| extent.0);
        match extents.windows(2).find(|pair| pair[1].0 < pair[0].1) {
            Some(pair) => checker.fail(
                pair[1].2.at,
                format!("`{}` overlaps `{}`", pair[1].2.token, pair[0].2.token),
            ),
            None => Ok(block.ty),
        }
    }
}

fn buffer(checker: &mut Checker, block: &Block) -> Outcome<Typed> {
    let is_bound = matches!(block.class, StorageClass::Uniform | StorageClass::StorageBuffer);
    if block.ty.as_array().is_some_and(|array| !is_bound || array.element.as_array().is_some()) {
        return checker.fail(
            block.word().at,
            if is_bound {
                "Vulkan has no arrays of arrays of blocks"
            } else {
                "this kind of block cannot be an array"
            },
        );
    }
    if block.head.has("descriptor_heap") && is_bound {
        let entry = block.laid_out(checker)?.pointer(block.class);
        return heaps::view(
            checker,
            block.word(),
            block.ty.clone(),
            entry,
            block.head.flags & Flags::UNIFORM,
        );
    }
    let ty = types::with_implied_size(checker, block.word(), block.ty.clone())?;
    let mut data = block.global(&ty, &block.laid_out(checker)?);
    if block.class == StorageClass::StorageBuffer {
        data.decorations = (block.head.flags & Flags::MEMORY).decorations();
    }
    if block.class == StorageClass::PushConstant {
        facts::note(
            checker,
            "entry",
            "push_constant",
            Qualifiers {
                attributes: vec![(block.syntax.name.token, Vec::new())],
                ..Qualifiers::default()
            },
        );
    }
    let global = checker.add_global(
        data,
        if is_bound { uniforms::placement(&block.head) } else { Placement::default() },
    );
    let flags = if block.class == StorageClass::ShaderRecordBufferKHR {
        Flags::READ_ONLY
    } else {
        block.head.flags & Flags::UNIFORM
    };
    Ok(Typed::place(ty, Place::of_global(&global, flags)))
}

fn shared(checker: &mut Checker, block: &Block) -> Outcome<Typed> {
    let is_overlaid = block.class == StorageClass::Workgroup;
    let plain = || {
        Type::decorated(
            block.ty.innermost().ir().kind.clone(),
            Decorations::NONE.with(Decoration::Block, &[]),
        )
    };
    let ty = types::with_implied_size(checker, block.word(), block.ty.clone())?;
    let mut data = block.global(&ty, &if is_overlaid { block.laid_out(checker)? } else { plain() });
    if is_overlaid {
        // All shared blocks lie over each other.
        data.decorations = Decorations::NONE.with(Decoration::Aliased, &[]);
        let features = &mut checker.declared.needs.features;
        features.version = shadekiln_ir::SpirvVersion(4);
        features.capabilities.insert(Capability::WorkgroupMemoryExplicitLayoutKHR);
        for (bits, capability) in [
            (8, Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            (16, Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
        ] {
            features.capabilities.extend(
                ty.contains(&|part| part.scalar().is_some_and(|it| it.bits() == bits))
                    .then_some(capability),
            );
        }
    }
    globals::shared(checker, block.word(), data, ty, &block.head)
}

fn varying(checker: &mut Checker, block: &Block) -> Outcome<Typed> {
    let head = &block.head;
    let ty = varyings::sized(checker, block.word(), block.ty.clone(), head.flags)?;
    let placed = block.fields().iter().filter(|field| field.qualifiers.has("location")).count();
    if !head.has("location") && placed != 0 && placed != block.fields().len() {
        return checker.fail(
            block.syntax.name.at,
            "a block with no `location` needs one on all of its members, or on none",
        );
    }
    let (mut location, mut next_capture) =
        (head.number("location").unwrap_or(0), head.number("xfb_offset"));
    let (mut members, mut is_captured) = (Vec::new(), false);
    for (field, name) in block.fields().iter().zip(&block.words) {
        let mut qualifiers = field.qualifiers.clone();
        varyings::place_capture(&field.ty, &mut qualifiers, &mut next_capture);
        if let Some(stride) = head.number("xfb_stride") {
            qualifiers.set("xfb_stride", vec![Setting::Number(stride)]);
        }
        varyings::note_capture(checker, &field.ty, &qualifiers, name.at)?;
        is_captured |= qualifiers.has("xfb_offset");
        qualifiers.flags -= Flags::PER_VERTEX;
        let mut member = Member {
            name: field.ir_name(),
            ty: field.ty.ir(),
            decorations: varyings::decorations(&field.ty, &qualifiers),
        };
        if placed != 0 {
            location = qualifiers.number("location").unwrap_or(location);
            member.decorations = member.decorations.with(Decoration::Location, &[location]);
            location = location.saturating_add(layout::locations(&member.ty));
        }
        members.push(member);
    }
    let content = Type::decorated(
        TypeKind::Struct { name: block.syntax.name.text().into(), members },
        Decorations::NONE.with(Decoration::Block, &[]),
    );
    let mut data = block.global(&ty, &content);
    data.decorations = (head.flags & (Flags::PATCH | Flags::PER_VERTEX)).decorations();
    if head.has("passthrough") {
        data.decorations = data.decorations.with(Decoration::PassthroughNV, &[]);
    }
    if head.is(Flags::OUT) {
        data.decorations = data.decorations.union(&varyings::destination(
            checker,
            Token::word("out"),
            head,
            is_captured,
        ));
    }
    let location = head.number("location").filter(|_| placed == 0);
    let global = checker.add_global(
        data,
        Placement { location, automatic: location.is_none(), ..Placement::default() },
    );
    Ok(Typed::place(ty, Place::of_global(&global, head.flags & Flags::IN)))
}

fn reference(checker: &mut Checker, block: &Block) -> Outcome<()> {
    let name = block.syntax.name;
    let alignment = block.head.number("buffer_reference_align").unwrap_or(16);
    if !alignment.is_power_of_two() {
        return checker.fail(name.at, "`buffer_reference_align` must be a power of two");
    }
    let target = Some((block.ty.innermost().clone(), block.laid_out(checker)?, alignment));
    let meaning = Meaning::Type(
        Ty::Reference(Shared::new(Reference { name: name.token, target })),
        Qualifiers::default(),
    );
    match checker.members("", name.token).pop() {
        Some(Meaning::Type(Ty::Reference(announced), _)) if announced.target.is_none() => {
            // Code can reach it through a member, and so without naming it.
            checker.declare_in(
                "complete".into(),
                Word { token: Token::REFERENCES, ..name },
                meaning.clone(),
            );
            checker.redeclare(name, meaning);
            Ok(())
        }
        _ => checker.declare(name, meaning),
    }
}
