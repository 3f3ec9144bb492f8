//! Globals: what each is called, and what a function takes in order to reach it.

use shadekiln_ir::{Access, Global, GlobalUse, Image, Op, Result, Stage, Summary, Type, TypeKind};
use spirv::{BuiltIn, Decoration, Dim, StorageClass as Class};

use super::Writer;
use super::memory::{dereferenced, has_layout, is_unbounded};
use crate::text::{Base, Expr, Ident, Pointer, call};

/// Something that `main0` owns and hands down to the functions that need it.
#[derive(Clone, PartialEq)]
pub enum ImplicitParam {
    Global(Global),
    /// That of a combined image and sampler.
    Sampler(Global),
    /// The sizes of a buffer, or of an array of them.
    Sizes(Global),
    /// An input as it is before interpolation.
    Interpolant(Global),
    /// The block of loose uniforms.
    Uniforms,
    /// A built-in that ops need, though the source has no variable for it.
    Implied(BuiltIn),
    /// How many vertices and primitives a mesh has, or how many meshes a task launches.
    Launch,
}

/// Whether an op may need the index of its lane: all that scan do.
fn needs_lane(op: Op) -> bool {
    let scans = op.is_subgroup() && op.row().operands.get(1) == Some(&shadekiln_ir::Class::Imm);
    scans || matches!(op, Op::GroupNonUniformInverseBallot | Op::GroupNonUniformRotateKHR)
}

/// The ops that need the number of lanes.
const NEED_SIZE: &[Op] = &[
    Op::GroupNonUniformBallot,
    Op::SubgroupBallotKHR,
    Op::GroupNonUniformBallotBitCount,
    Op::GroupNonUniformBallotFindLSB,
    Op::GroupNonUniformBallotFindMSB,
    Op::GroupNonUniformRotateKHR,
];

pub fn has_sampler(ty: &Type) -> bool {
    let ty = ty.innermost();
    matches!(ty.kind, TypeKind::SampledImage(_))
        && ty.image().is_some_and(|it| it.dim != Dim::DimBuffer && !it.multisampled)
}

pub fn is_subpass(ty: &Type) -> bool {
    ty.innermost().image().is_some_and(|image| image.dim == Dim::DimSubpassData)
}

/// What a function with this summary takes after its own parameters.
pub fn implicit(summary: &Summary, params: &[Type]) -> Vec<ImplicitParam> {
    let mut all = Vec::new();
    for GlobalUse { global, access, .. } in summary.globals.iter().filter(|it| !it.global.loose) {
        let is_measured = global.class == Class::StorageBuffer && access.contains(Access::QUERY);
        all.extend(
            (global.builtin() != Some(BuiltIn::HelperInvocation))
                .then(|| ImplicitParam::Global(global.clone())),
        );
        all.extend(has_sampler(&global.content).then(|| ImplicitParam::Sampler(global.clone())));
        all.extend(is_measured.then(|| ImplicitParam::Sizes(global.clone())));
        all.extend(
            access
                .contains(Access::INTERPOLATE)
                .then(|| ImplicitParam::Interpolant(global.clone())),
        );
    }
    let uses = |ops: &[Op]| ops.iter().any(|op| summary.uses(*op));
    let reads_subpass = summary.globals.iter().any(|it| is_subpass(&it.global.content))
        || params.iter().any(|ty| is_subpass(&ty.pointee().unwrap_or(ty.clone())));
    let optional = [
        (summary.globals.iter().any(|it| it.global.loose), ImplicitParam::Uniforms),
        (reads_subpass, ImplicitParam::Implied(BuiltIn::FragCoord)),
        (
            summary.special_ops.iter().copied().any(needs_lane),
            ImplicitParam::Implied(BuiltIn::SubgroupLocalInvocationId),
        ),
        (uses(NEED_SIZE), ImplicitParam::Implied(BuiltIn::SubgroupSize)),
        (uses(&[Op::SetMeshOutputsEXT, Op::EmitMeshTasksEXT]), ImplicitParam::Launch),
    ];
    all.extend(optional.into_iter().filter(|it| it.0).map(|it| it.1));
    all
}

fn is_marked(global: &Global, decoration: Decoration) -> bool {
    let members = global.content.innermost().members();
    global.decorations.has(decoration)
        || (!members.is_empty() && members.iter().all(|it| it.decorations.has(decoration)))
}

pub fn is_depth(image: &Image, access: Access) -> bool {
    !image.is_storage()
        && image.dim != Dim::DimSubpassData
        && image.texel.is_float()
        && (image.depth == 1 || access.contains(Access::COMPARE))
}

pub fn access_name(access: Access) -> &'static str {
    match (
        access.intersects(Access::READ_TEXEL | Access::ATOMIC),
        access.intersects(Access::WRITE_TEXEL | Access::ATOMIC),
    ) {
        (true, true) => "access::read_write",
        (false, true) => "access::write",
        _ => "access::read",
    }
}

impl Writer<'_, '_> {
    pub(super) fn global_name(&mut self, global: &Global) -> Ident {
        let name = match (&*global.name, global.builtin()) {
            ("", Some(builtin)) => format!("{builtin:?}"),
            ("", None) if !global.display_name().is_empty() => {
                format!("{}_data", global.display_name())
            }
            (name, _) => name.to_owned(),
        };
        self.writer.global(global, &name)
    }

    fn companion(&mut self, global: &Global, what: &str) -> Ident {
        self.writer.global(&(what, global), &format!("{}_{what}", global.display_name()))
    }

    pub(super) fn sizes_name(&mut self, global: &Global) -> Ident {
        self.companion(global, "size")
    }

    pub(super) fn implicit_name(&mut self, implicit: &ImplicitParam) -> Ident {
        match implicit {
            ImplicitParam::Global(global) => self.global_name(global),
            ImplicitParam::Sampler(global) => self.companion(global, "sampler"),
            ImplicitParam::Sizes(global) => self.sizes_name(global),
            ImplicitParam::Interpolant(global) => self.companion(global, "interpolant"),
            ImplicitParam::Uniforms => self.linked("uniforms"),
            ImplicitParam::Implied(builtin) => self.linked(&format!("{builtin:?}")),
            ImplicitParam::Launch => self.linked("launch"),
        }
    }

    /// The type of the parameter that hands it down.
    pub(super) fn implicit_type(&mut self, implicit: &ImplicitParam) -> Result<String> {
        Ok(match implicit {
            ImplicitParam::Global(global) if global.content.is_handle() => {
                let single = self.descriptor_type(global)?;
                self.descriptors(&global.content, single)?
            }
            ImplicitParam::Global(global)
                if has_layout(global.class) && !global.pointer.is_opaque() =>
            {
                let single = self.descriptor_type(global)?;
                if global.content.is_array() {
                    self.descriptors(&global.content, single + "*")?
                } else {
                    single + "&"
                }
            }
            ImplicitParam::Global(global)
                if global.class == Class::Workgroup && global.content.is_block() =>
            {
                return Err(self.unsupported("shared memory with a layout"));
            }
            ImplicitParam::Global(global) if global.pointer.is_opaque() => {
                return Err(self.unsupported("an untyped pointer"));
            }
            ImplicitParam::Global(global) => {
                let is_input = global.class == Class::TaskPayloadWorkgroupEXT
                    && self.plan().stage == Stage::Mesh;
                format!(
                    "{}{} {}&",
                    if is_input { "const " } else { "" },
                    self.address_space(global.class)?,
                    self.variable_type(&global.content, global.class)?
                )
            }
            ImplicitParam::Sampler(global) => {
                self.descriptors(&global.content, "sampler".into())?
            }
            ImplicitParam::Sizes(_) => "constant uint*".into(),
            ImplicitParam::Interpolant(global) => {
                format!("thread {}&", self.interpolant_type(global)?)
            }
            ImplicitParam::Uniforms => format!("constant {}&", self.linked("Uniforms")),
            ImplicitParam::Implied(builtin) => {
                if *builtin == BuiltIn::FragCoord { "float4" } else { "uint" }.into()
            }
            ImplicitParam::Launch if self.plan().stage == Stage::Mesh => {
                "threadgroup uint2&".into()
            }
            ImplicitParam::Launch => "thread mesh_grid_properties&".into(),
        })
    }

    pub(super) fn interpolant_type(&mut self, global: &Global) -> Result<String> {
        self.require(23, "interpolation at another point")?;
        if !global.is_varying() || !(global.content.is_scalar() || global.content.is_vector()) {
            return Err(self.unsupported(
                "interpolating a part of an array, a matrix or a block at another point",
            ));
        }
        let kind = if global.decorations.has(Decoration::NoPerspective) {
            "no_perspective"
        } else {
            "perspective"
        };
        Ok(format!("interpolant<{}, interpolation::{kind}>", self.value_type(&global.content)?))
    }

    /// Around the type of one descriptor, that of as many as `ty` has. With no bound, they lie in
    /// a buffer of their own.
    pub(super) fn descriptors(&mut self, ty: &Type, single: String) -> Result<String> {
        match &ty.kind {
            TypeKind::Array { element, .. } if element.is_array() => {
                Err(self.unsupported("an array of arrays of descriptors"))
            }
            _ if is_unbounded(ty) => {
                self.require(30, "an array of descriptors with no small, fixed length")?;
                Ok(format!(
                    "const device {}<{single}>*",
                    self.template("Descriptor", "typename Resource", "Resource value;")
                ))
            }
            TypeKind::Array { length: Some(length), .. } if ty.is_handle() => {
                Ok(format!("array<{single}, {}>", self.length(length)?))
            }
            TypeKind::Array { length: Some(length), .. } => {
                Ok(format!("{}<{single}, {}>", self.array_template(), self.length(length)?))
            }
            _ => Ok(single),
        }
    }

    /// A texture, a sampler, or a block in its address space.
    pub(super) fn descriptor_type(&mut self, global: &Global) -> Result<String> {
        if global.is_volatile()
            && (global.class == Class::StorageBuffer || global.content.is_handle())
        {
            self.require(32, "memory that is coherent across the device")?;
        }
        if global.content.is_handle() {
            let access = self.image_access(&Pointer::of(global));
            let coherence = if global.is_volatile() { ", memory_coherence_device" } else { "" };
            return self.handle_type(
                global.content.innermost(),
                access,
                &format!("{}{coherence}", access_name(access)),
            );
        }
        let is_storage = global.class == Class::StorageBuffer;
        let qualifiers = [
            ("const ", is_marked(global, Decoration::NonWritable)),
            ("coherent(device) ", global.is_volatile()),
        ];
        let qualifiers: String =
            qualifiers.iter().filter(|it| it.1 && is_storage).map(|it| it.0).collect();
        Ok(format!(
            "{qualifiers}{} {}",
            self.address_space(global.class)?,
            self.stored_global(global)?.name
        ))
    }

    /// All that is done to the image behind a place, as far as its type depends on that.
    pub(super) fn image_access(&self, place: &Pointer) -> Access {
        match &place.base {
            Base::Global(global) => self
                .plan()
                .images
                .iter()
                .find(|it| it.0 == *global)
                .map_or(Access::empty(), |it| it.1),
            Base::Value(index, _) => self.language.params[*index as usize],
            _ => Access::empty(),
        }
    }

    /// `storage` is the rest of a storage image's template arguments.
    pub(super) fn handle_type(
        &mut self,
        ty: &Type,
        access: Access,
        storage: &str,
    ) -> Result<String> {
        let Some(image) = ty.image() else {
            return match ty.kind {
                TypeKind::Sampler => Ok("sampler".into()),
                _ => self
                    .require_rays()
                    .map(|()| "raytracing::instance_acceleration_structure".into()),
            };
        };
        let shape = match (image.dim, is_depth(image, access)) {
            (Dim::Dim1D, false) => "texture1d",
            (Dim::Dim2D | Dim::DimRect | Dim::DimSubpassData, false) => "texture2d",
            (Dim::Dim3D, false) if !image.arrayed => "texture3d",
            (Dim::DimCube, false) => "texturecube",
            (Dim::DimBuffer, false) if !image.arrayed => {
                self.require(21, "a texel buffer").map(|()| "texture_buffer")?
            }
            // Metal has no 1D depth texture, so the host binds a 2D one of one row.
            (Dim::Dim1D | Dim::Dim2D | Dim::DimRect, true) => "depth2d",
            (Dim::DimCube, true) => "depthcube",
            (dim, is_depth) => {
                return Err(self.unsupported(format_args!(
                    "a {dim:?} {}image",
                    if is_depth { "depth " } else { "" }
                )));
            }
        };
        if !matches!(image.texel.bits(), 16 | 32) {
            return Err(self.unsupported(format_args!("an image of `{}` texels", image.texel)));
        } else if image.multisampled
            && (access.intersects(Access::WRITE_TEXEL | Access::ATOMIC) || !shape.ends_with("2d"))
        {
            return Err(self.unsupported("writing to a multisampled image"));
        }
        if image.multisampled && image.arrayed {
            self.require(21, "an array of multisampled images")?;
        }
        let suffixes = [("_ms", image.multisampled), ("_array", image.arrayed)];
        let suffixes: String = suffixes.iter().filter(|it| it.1).map(|it| it.0).collect();
        let rest = if image.is_storage() { format!(", {storage}") } else { String::new() };
        Ok(format!("{shape}{suffixes}<{}{rest}>", self.value_type(&image.texel)?))
    }

    /// The variable of a global, and how many of the pointer's steps that has taken.
    pub(super) fn global_place(
        &mut self,
        global: &Global,
        pointer: &Pointer,
    ) -> Result<(Expr, usize)> {
        if global.builtin() == Some(BuiltIn::HelperInvocation) {
            return self
                .require(23, "helper invocations")
                .map(|()| (call!("simd_is_helper_thread"), 0));
        }
        let name = self.global_name(global);
        if global.loose {
            return Ok((self.linked("uniforms").expr().dot(name), 0));
        }
        if !global.is_resource() || !global.content.is_array() {
            return Ok((name.expr(), 0));
        }
        let one = self.descriptor(name.expr(), pointer)?;
        Ok((
            if global.content.is_handle() { one } else { dereferenced(one) },
            pointer.steps.len().min(1),
        ))
    }

    /// The element of an array of descriptors that a pointer picks.
    pub(super) fn descriptor(&mut self, all: Expr, pointer: &Pointer) -> Result<Expr> {
        let ty = pointer.base_type();
        match pointer.steps.first().map(|step| step.index.expr()) {
            _ if ty.part(0).is_some_and(Type::is_array) => {
                Err(self.unsupported("an array of arrays of descriptors"))
            }
            Some(index) if is_unbounded(ty) => Ok(all.index(index).dot("value")),
            Some(index) if ty.is_handle() => Ok(all.index(index)),
            Some(index) => Ok(all.dot("at").index(index)),
            None if ty.is_handle() => Ok(all),
            None => Err(self.unsupported("an array of buffers as a whole")),
        }
    }
}
