//! The declarations of global variables, and the types of textures and samplers.

use shadekiln_ir::{Access, Global, GlobalUse, Image, Interface, Result, Stage, Type, TypeKind};
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use super::descriptors::single;
use super::memory::is_buffer;
use super::stored::{Form, fit, is_open};
use super::{Writer, at};
use crate::layout::Slot;
use crate::text::{Base, Ident, Pointer, Section};

/// Whether a handle that is used so needs a sampler beside its texture.
pub fn has_sampler(ty: &Type, access: Access) -> bool {
    matches!(ty.kind, TypeKind::SampledImage(_))
        && access.intersects(Access::SAMPLE | Access::COMPARE)
}

pub fn is_depth(image: &Image, access: Access) -> bool {
    let can_be = image.texel.is_float() && matches!(image.dim, Dim::Dim2D | Dim::DimCube);
    access.contains(Access::COMPARE) || image.depth == 1 && can_be && !image.is_storage()
}

/// Whether it is a 1D image that WGSL has only as a 2D texture of one row.
pub fn is_row(image: &Image, access: Access) -> bool {
    image.dim == Dim::Dim1D && (image.arrayed || is_depth(image, access))
}

pub fn is_read_only(buffer: &Global) -> bool {
    buffer.decorations.has(Decoration::NonWritable)
        || single(buffer).members().iter().all(|it| it.decorations.has(Decoration::NonWritable))
}

fn texel_format(format: ImageFormat) -> Option<String> {
    let name = format!("{format:?}").to_lowercase();
    let (channels, kind) = name.split_at(name.rfind(|c: char| c.is_ascii_digit())? + 1);
    Some(match (format, kind) {
        (ImageFormat::R64i | ImageFormat::R64ui, _) => return None,
        (ImageFormat::R11fG11fB10f, _) => "rg11b10ufloat".into(),
        (_, "f") => format!("{channels}float"),
        (_, "i") => format!("{channels}sint"),
        (_, "ui") => format!("{channels}uint"),
        (_, "snorm") => name,
        _ => format!("{channels}unorm"),
    })
}

fn spelling(global: &Global, element: u32) -> String {
    let name = match &**global.display_name() {
        "" => "global".into(),
        // The struct has the name of the block.
        name if global.name.is_empty() => format!("{name}_block"),
        name => name.into(),
    };
    if *single(global) == global.content { name } else { format!("{name}_{element}") }
}

impl Writer<'_, '_> {
    /// `element` counts the descriptors of an array, and is zero for anything else.
    pub(super) fn global_name(&mut self, global: &Global, element: u32) -> Ident {
        self.writer.global(&(global, element), &spelling(global, element))
    }

    pub(super) fn sampler_name(&mut self, global: &Global, element: u32) -> Ident {
        let name = spelling(global, element) + "_sampler";
        self.writer.global(&("sampler", global, element), &name)
    }

    /// All that is done to a handle, as far as its type depends on that.
    pub(super) fn handle_access(&self, place: &Pointer) -> Access {
        match &place.base {
            Base::Global(global) => {
                let known = self.plan().handles.iter().find(|it| it.0 == *global);
                known.map_or(Access::empty(), |it| it.1)
            }
            Base::Value(index, _) => self.language.params[*index as usize],
            _ => Access::empty(),
        }
    }

    pub(super) fn sampler_type(&self, access: Access) -> Result<&'static str> {
        if access.contains(Access::SAMPLE | Access::COMPARE) {
            return Err(self.unsupported("a sampler that is used both with and without comparing"));
        }
        Ok(if access.contains(Access::COMPARE) { "sampler_comparison" } else { "sampler" })
    }

    pub(super) fn handle_type(&mut self, ty: &Type, access: Access) -> Result<String> {
        let image = match (&ty.kind, ty.image()) {
            (_, Some(image)) => image,
            (TypeKind::Sampler, _) => return self.sampler_type(access).map(Into::into),
            (TypeKind::Array { .. }, _) => {
                return Err(self.unsupported("an array of textures or samplers as a parameter"));
            }
            _ => return Err(self.unsupported(format_args!("a resource of the type `{ty}`"))),
        };
        let shape = match (image.dim, image.arrayed) {
            (Dim::Dim2D | Dim::DimSubpassData, false)
                if image.multisampled && !image.is_storage() =>
            {
                "multisampled_2d"
            }
            _ if image.multisampled => {
                return Err(self.unsupported("a multisampled array or storage image"));
            }
            (Dim::Dim1D, false) if !is_row(image, access) => "1d",
            (Dim::Dim1D | Dim::Dim2D | Dim::DimSubpassData, false) => "2d",
            (Dim::Dim1D | Dim::Dim2D, true) => "2d_array",
            (Dim::Dim3D, false) => "3d",
            (Dim::DimCube, _) if image.is_storage() => "2d_array",
            (Dim::DimCube, false) => "cube",
            (Dim::DimCube, true) => "cube_array",
            (Dim::DimBuffer, _) => return Err(self.unsupported("a texel buffer")),
            (dim, _) => return Err(self.unsupported(format_args!("an image of the kind {dim:?}"))),
        };
        if image.texel.bits() != 32 {
            Err(self.unsupported("an image whose texels are not read as 32 bits"))
        } else if image.is_storage() {
            let format = texel_format(image.format).ok_or_else(|| {
                self.unsupported("a storage image with no format")
                    .help("state one, as in `layout(rgba16f)`")
            })?;
            let mode =
                match (access.contains(Access::READ_TEXEL), access.contains(Access::WRITE_TEXEL)) {
                    (_, true) if self.plan().stage == Stage::Vertex => {
                        return Err(self.unsupported("writing to an image in the vertex stage"));
                    }
                    (true, true) => "read_write",
                    (false, true) => "write",
                    _ => "read",
                };
            Ok(format!("texture_storage_{shape}<{format}, {mode}>"))
        } else if !is_depth(image, access) {
            Ok(format!("texture_{shape}<{}>", self.value_type(&image.texel)?))
        } else {
            Ok(format!("texture_depth_{shape}"))
        }
    }

    fn declare_bound(&mut self, slot: &Slot, space: &str, name: Ident, ty: &str) {
        let (group, binding) = (slot.set.unwrap_or(0), slot.index);
        let text = format!("@group({group}) @binding({binding}) var{space} {name}: {ty};");
        self.writer.define(name, Section::Globals, &text);
    }

    /// Declares the resources that are used.
    pub(super) fn declare_resources(
        &mut self,
        interface: &Interface,
        slots: &[Slot],
        used: &[GlobalUse],
    ) -> Result<()> {
        let loose = interface.loose_block().map(|block| block.declaration.global);
        let mut taken = rustc_hash::FxHashSet::default();
        for slot in slots.iter().filter(|slot| !slot.is_foreign) {
            let (global, element) = (&slot.global, slot.element);
            // Another permutation may have a longer array.
            if super::descriptors::descriptor_count(global).is_some_and(|count| element >= count) {
                continue;
            }
            let access = used.iter().find(|it| it.global == *global).map(|it| it.access);
            let result = match access {
                _ if loose.as_ref() == Some(global) && used.iter().any(|it| it.global.loose) => {
                    self.declare_loose(slot, interface, used)
                }
                Some(access) if slot.kind != "sampler" => {
                    self.declare_resource(slot, element, access)
                }
                Some(access) if has_sampler(single(global), access) => {
                    let name = self.sampler_name(global, element);
                    let ty = self.sampler_type(access);
                    ty.map(|ty| self.declare_bound(slot, "", name, ty))
                }
                _ => continue,
            };
            result.map_err(at(global))?;
            if !taken.insert((slot.set, slot.index)) {
                return Err(at(global)(self.unsupported("two resources with one binding")));
            }
        }
        Ok(())
    }

    fn declare_resource(&mut self, slot: &Slot, element: u32, access: Access) -> Result<()> {
        let global = &slot.global;
        self.count_descriptors(global)?;
        let name = self.global_name(global, element);
        if !is_buffer(global) {
            let ty = self.handle_type(single(global), access)?;
            self.declare_bound(slot, "", name, &ty);
            return Ok(());
        }
        let is_storage = global.class == StorageClass::StorageBuffer;
        let ty = match self.stored(global).filter(|_| is_storage || !is_open(global)) {
            Some(stored) => self.stored_type(&stored)?,
            None => return Err(self.unsupported("a uniform buffer whose size is not fixed")),
        };
        let is_vertex = self.plan().stage == Stage::Vertex;
        let space = match access.contains(Access::WRITE) {
            _ if !is_storage => "<uniform>",
            true if is_vertex => {
                return Err(self.unsupported("writing to a buffer in the vertex stage"));
            }
            false if is_vertex || is_read_only(global) => "<storage, read>",
            _ => "<storage, read_write>",
        };
        self.declare_bound(slot, space, name, &ty);
        Ok(())
    }

    fn declare_loose(
        &mut self,
        slot: &Slot,
        interface: &Interface,
        used: &[GlobalUse],
    ) -> Result<()> {
        let mut members = Vec::new();
        for declaration in interface.globals.iter().filter(|it| it.global.loose) {
            let global = &declaration.global;
            if used.iter().any(|it| it.global == *global) {
                let stored = self.stored(global);
                let stored = stored.ok_or_else(|| self.unsupported("a uniform of this type"));
                let offset = declaration.placement.offset.unwrap_or(0);
                members.push((self.global_name(global, 0), stored.map_err(at(global))?, offset));
            }
        }
        members.sort_by_key(|it| it.2);
        let placed: Vec<_> = members.iter().map(|it| (&*it.1, it.2)).collect();
        fit(&placed, true).ok_or_else(|| self.unsupported("the offsets of these uniforms"))?;
        let (ty, name) = (self.linked("Uniforms"), self.linked("uniforms"));
        let fields = members.iter().map(|it| (it.0.to_string(), &*it.1, it.2));
        self.define_laid_out(ty, fields.collect())?;
        self.declare_bound(slot, "<uniform>", name, &ty.to_string());
        Ok(())
    }

    /// Declares a global that is no resource.
    pub(super) fn declare_own(&mut self, global: &Global) -> Result<()> {
        self.check_length(&global.content)?;
        let name = self.global_name(global, 0);
        let text = match global.class {
            StorageClass::Workgroup => {
                format!("var<workgroup> {name}: {};", self.shared_type(global)?)
            }
            StorageClass::Private | StorageClass::Input | StorageClass::Output => {
                let ty = self.value_type(&global.content)?;
                format!("var<private> {name}: {ty};")
            }
            class => return Err(self.unsupported(format_args!("{class:?} memory"))),
        };
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    /// Only here may an override be the length of an array.
    fn shared_type(&mut self, global: &Global) -> Result<String> {
        let ty = &global.content;
        if ty.is_block() {
            return Err(self.unsupported("workgroup memory with an explicit layout"));
        }
        let stored = self.stored(global).filter(|it| !it.is_plain());
        let TypeKind::Array { element, length: Some(length) } = &ty.kind else {
            return match stored {
                Some(stored) => self.stored_type(&stored),
                None => self.value_type(ty),
            };
        };
        let element = match stored.as_ref().map(|it| &it.form) {
            Some(Form::Elements { element, .. }) => self.stored_type(element)?,
            _ => self.value_type(element)?,
        };
        let length = match length.bits() {
            Some(length) => length.to_string(),
            None => self.constant(length)?.to_string(),
        };
        Ok(format!("array<{element}, {length}>"))
    }
}
