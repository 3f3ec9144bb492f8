//! Turns OpenCL kernels into Vulkan compute shaders.
//!
//! The Nth buffer argument is the storage buffer at set 0, binding N, and the other arguments are
//! push constants. A pointer into a buffer becomes a pair of a byte offset and the buffer's
//! number, so it can be cast, chosen between and passed around as freely as before.

mod body;
mod buffers;
mod entry;
mod library;

use shadekiln_ir::{
    Code, Declaration, Decorations, Diagnostic, Features, FingerprintMap, Function, Global,
    GlobalData, Interface, Member, Operand, Place, Placement, Result, Shared, Symbol, SymbolData,
    Type, TypeKind, call_order, conversion, structurize, verify,
};
use spirv::{Capability, StorageClass};

use super::{Split, decode};
use buffers::Buffers;

/// Converts the entry points of `split`, and all that they call.
pub fn to_vulkan(split: &Split) -> Result<(Interface, Vec<Function>)> {
    let placed = |symbol: &Symbol, mut error: Diagnostic| {
        for label in &mut error.labels {
            if let Place::Inst(origin) = label.place
                && let Some(location) = split.locations.of(symbol, origin)
            {
                label.place = Place::Offset(location.word * 4);
            }
        }
        error
    };
    let mut decoded = FingerprintMap::default();
    for raw in &split.functions {
        // The conversion relies on what the verifier checks.
        let checked = decode(raw).and_then(|function| {
            structurize(&function).and_then(|it| verify(&it)).map(|()| function)
        });
        let function = checked.map_err(|error| placed(&raw.symbol, error))?;
        decoded.insert(&raw.symbol, (function.callees(), function));
    }
    let kernels = &split.interface.entry_points;
    if kernels.is_empty() {
        return Err(unsupported("an OpenCL module with no kernel"));
    }
    let order = call_order(kernels.iter().map(|k| &k.function), |symbol| {
        Some(&decoded.get(symbol)?.0[..])
    })?;
    let mut converter = Converter::new(&split.interface);
    converter.buffers =
        Buffers::new(kernels.iter().map(|kernel| &decoded[&kernel.function].1), &converter);
    let mut functions = Vec::new();
    for symbol in order {
        let function = &decoded[symbol].1;
        let function = conversion::lower(function).unwrap_or_else(|| function.clone());
        functions.push(converter.function(function).map_err(|error| placed(symbol, error))?);
    }
    for (twin, kernel) in (0..).zip(kernels) {
        let wrapper = converter.entry_point(kernel, &decoded[&kernel.function].1, twin);
        functions.push(
            wrapper
                .map_err(|error| error.or_at(Place::Declaration(kernel.function.name.clone())))?,
        );
    }
    if let [only] = &mut converter.interface.entry_points[..] {
        only.name = "main".into();
    }
    let Converter { mut interface, buffers, .. } = converter;
    interface.globals.splice(0..0, buffers.declarations);
    functions.extend(buffers.helpers);
    Ok((interface, functions))
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("{what} has no equivalent in a compute shader"))
        .help("with the `spirv` target and an `spv` environment, the module stays OpenCL's")
}

struct Converter {
    interface: Interface,
    buffers: Buffers,
    /// Whether `constant` pointers are arguments, or else point into tables of the module's own.
    has_constant_buffers: bool,
    types: FingerprintMap<Type, Type>,
    globals: FingerprintMap<Global, Global>,
    /// Each built-in that is used, and the private variable that stands for it.
    builtins: Vec<(spirv::BuiltIn, Global)>,
}

impl Converter {
    fn new(source: &Interface) -> Converter {
        use Capability::{Float16, Float64, Int8, Int16, Int64};
        let mut features = Features::default();
        let has = |capability: &Capability| source.features.capabilities.contains(capability);
        features
            .capabilities
            .extend([Int8, Int16, Int64, Float16, Float64].into_iter().filter(has));
        // A half is loaded as the integer with its bits.
        features.capabilities.extend(has(&Float16).then_some(Int16));
        let mut params = source.entry_points.iter().flat_map(|kernel| &kernel.function.params);
        Converter {
            interface: Interface { features, ..Interface::default() },
            buffers: Buffers::default(),
            has_constant_buffers: params
                .any(|ty| ty.class() == Some(StorageClass::UniformConstant)),
            types: FingerprintMap::default(),
            globals: FingerprintMap::default(),
            builtins: Vec::new(),
        }
    }

    fn is_address(&self, ty: &Type) -> bool {
        let class = ty.class().filter(|_| ty.pointee().is_some_and(|it| !it.is_handle()));
        class == Some(StorageClass::CrossWorkgroup)
            || (self.has_constant_buffers && class == Some(StorageClass::UniformConstant))
    }

    fn ty(&mut self, ty: &Type) -> Result<Type> {
        if let Some(done) = self.types.get(ty) {
            return Ok(done.clone());
        }
        let done = match &ty.kind {
            _ if self.is_address(ty) => buffers::address_type(),
            TypeKind::Float { bits: 16 }
                if !self.interface.features.capabilities.contains(&Capability::Float16) =>
            {
                return Err(unsupported("`half` without `cl_khr_fp16`"));
            }
            TypeKind::Void | TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } => {
                ty.clone()
            }
            TypeKind::Vector { element, count: count @ ..=4 } => self.ty(element)?.vector(*count),
            TypeKind::Array { element, length: length @ Some(_) } => Type::new(TypeKind::Array {
                element: self.stored(element)?,
                length: length.clone(),
            }),
            TypeKind::Struct { name, members } if !members.is_empty() => {
                let members = members.iter().map(|member| {
                    Ok(Member {
                        name: member.name.clone(),
                        ty: self.stored(&member.ty)?,
                        decorations: Decorations::NONE,
                    })
                });
                Type::new(TypeKind::Struct {
                    name: name.clone(),
                    members: members.collect::<Result<_>>()?,
                })
            }
            TypeKind::Pointer { class, target: shadekiln_ir::Pointee::Direct(target) } => {
                self.stored(target)?.pointer(match class {
                    StorageClass::Function | StorageClass::Workgroup => *class,
                    StorageClass::Input | StorageClass::UniformConstant => StorageClass::Private,
                    _ => {
                        return Err(unsupported(format_args!(
                            "a pointer of the `{class:?}` class"
                        )));
                    }
                })
            }
            _ => return Err(unsupported(format_args!("the type `{ty}`"))),
        };
        self.types.insert(ty.clone(), done.clone());
        Ok(done)
    }

    /// A type that is kept in memory.
    fn stored(&mut self, ty: &Type) -> Result<Type> {
        let done = Some(self.ty(ty)?).filter(|done| done.class().is_none());
        done.ok_or_else(|| unsupported("storing a pointer to private or local memory"))
    }

    fn symbol(&mut self, symbol: &Symbol) -> Result<Symbol> {
        let params = symbol.params.iter().map(|ty| self.ty(ty)).collect::<Result<_>>()?;
        // Signatures that differed only in what their pointers point to are now the same.
        let twin = symbol.fingerprint().to_u128() as u32;
        Ok(Shared::new(SymbolData {
            name: symbol.name.clone(),
            twin,
            params,
            result: self.stored(&symbol.result)?,
        }))
    }

    fn global(&mut self, global: &Global) -> Result<Global> {
        if let Some(done) = self.globals.get(global) {
            return Ok(done.clone());
        }
        let class = self.ty(&global.pointer)?.class();
        let class = class
            .ok_or_else(|| unsupported(format_args!("the program's variable `{}`", global.name)))?;
        let mut data = GlobalData::new(
            global.name.trim_start_matches("__spirv_BuiltIn"),
            class,
            self.ty(&global.content)?,
        );
        data.twin = self.globals.len() as u32;
        if let (Some(Operand::Const(value)), StorageClass::Private) = (&global.initializer, class) {
            data.initializer = Some(self.constant(value)?.into());
        } else if class == StorageClass::Private && global.builtin().is_none() {
            return Err(unsupported(format_args!("the imported variable `{}`", global.name)));
        }
        let done = self.declare(data, Placement::default());
        self.builtins.extend(global.builtin().map(|builtin| (builtin, done.clone())));
        self.globals.insert(global.clone(), done.clone());
        Ok(done)
    }

    fn declare(&mut self, data: GlobalData, placement: Placement) -> Global {
        let global = Global::new(data);
        if self.interface.globals.iter().all(|declared| declared.global != global) {
            self.interface.globals.push(Declaration { global: global.clone(), placement });
        }
        global
    }
}
