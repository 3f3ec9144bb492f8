//! Prints a unit.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration};

use super::{MAGIC, VERSION};
use crate::{
    Block, Const, ConstKind, Declaration, Decorations, EntryPoint, Fingerprint, Function, Global,
    Inst, Interface, Operand, Placement, Pointee, Register, Symbol, Type, TypeKind, Value, float,
};

/// Deeper regions are not indented further, so that the text stays linear in size.
const DEEPEST_INDENT: usize = 24;

pub fn print(interface: &Interface, functions: &[&Function]) -> String {
    let (mut printer, features) = (Printer::default(), &interface.features);
    let mut head = format!("{MAGIC} {VERSION}\nspirv {}\n", features.version);
    features.capabilities.iter().for_each(|it| _ = writeln!(head, "capability {it:?}"));
    features.extensions.iter().for_each(|it| _ = writeln!(head, "extension {}", quoted(it)));
    if let Some(version) = interface.glsl_version {
        _ = writeln!(head, "glsl {}{}", version.number, if version.es { " es" } else { "" });
    }
    for equation in &interface.opengl_modes.blend_equations {
        _ = writeln!(head, "blend_support {equation}");
    }
    if let Some(multiview) = interface.opengl_modes.multiview {
        head += if multiview.is_second_extension { "multiview2" } else { "multiview" };
        head += &multiview.views.map_or("\n".into(), |count| format!(" views {count}\n"));
    }
    _ = writeln!(head, "memory {:?} {:?}\n", features.addressing, features.memory);
    printer.placements =
        interface.globals.iter().map(|d| (d.global.clone(), d.placement)).collect();
    interface.constants.iter().for_each(|constant| _ = printer.constant(constant));
    interface.globals.iter().for_each(|Declaration { global, .. }| _ = printer.global(global));
    let mut body = String::new();
    functions.iter().for_each(|function| printer.function(function, &mut body));
    interface.entry_points.iter().for_each(|entry| body += &printer.entry_point(entry));
    let declarations =
        if printer.declarations.is_empty() { head.trim_end().to_owned() + "\n" } else { head };
    declarations + &printer.declarations + &body
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

#[derive(Default)]
struct Printer {
    declarations: String,
    placements: crate::FingerprintMap<Global, Placement>,
    labels: FxHashMap<(char, Fingerprint), String>,
    taken: FxHashSet<String>,
}

impl Printer {
    /// The label of something that is declared once, which need not be its name.
    fn label(&mut self, sigil: char, key: Fingerprint, name: &str) -> String {
        if let Some(label) = self.labels.get(&(sigil, key)) {
            return label.clone();
        }
        let stem: String =
            name.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        let mut label = format!("{sigil}{stem}");
        if stem.is_empty() || !self.taken.insert(label.clone()) {
            _ = write!(label, ".{}", self.labels.len());
        }
        self.labels.insert((sigil, key), label.clone());
        label
    }

    /// Declares something the first time that it is named.
    fn declared(
        &mut self,
        (keyword, sigil): (&str, char),
        key: Fingerprint,
        name: &str,
        text: impl FnOnce(&mut Self) -> String,
    ) -> String {
        if let Some(label) = self.labels.get(&(sigil, key)) {
            return label.clone();
        }
        let text = text(self);
        let label = self.label(sigil, key, name);
        _ = writeln!(self.declarations, "{keyword} {label} = {text}");
        label
    }

    fn decorations(&mut self, decorations: &Decorations) -> String {
        let each = decorations.iter().map(|(kind, operands)| match operands {
            [Operand::Imm(word)] if kind == Decoration::BuiltIn => BuiltIn::from_u32(*word)
                .map_or_else(|| format!("BuiltIn {word}"), |it| format!("BuiltIn {it:?}")),
            _ => {
                operands.iter().fold(format!("{kind:?}"), |text, it| text + " " + &self.operand(it))
            }
        });
        if decorations.is_empty() { String::new() } else { format!(" [{}]", joined(each)) }
    }

    fn ty(&mut self, ty: &Type) -> String {
        let name = match &ty.kind {
            TypeKind::Struct { name, .. } => name,
            TypeKind::Opaque { .. } => "",
            _ if ty.decorations.is_empty() => return self.type_kind(ty),
            _ => "",
        };
        let text =
            |printer: &mut Self| printer.type_kind(ty) + &printer.decorations(&ty.decorations);
        self.declared(("type", '%'), ty.fingerprint(), name, text)
    }

    fn type_kind(&mut self, ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Vector { element, count } => format!("vec<{}, {count}>", self.ty(element)),
            TypeKind::Matrix { column, count } => format!("mat<{}, {count}>", self.ty(column)),
            TypeKind::Array { element, length: None } => format!("array<{}>", self.ty(element)),
            TypeKind::Array { element, length: Some(length) } => {
                let length = length.bits().map_or_else(|| self.constant(length), |n| n.to_string());
                format!("array<{}, {length}>", self.ty(element))
            }
            TypeKind::Struct { name, members } => {
                let members = members.iter().map(|member| {
                    let (ty, decorations) =
                        (self.ty(&member.ty), self.decorations(&member.decorations));
                    format!("    {}: {ty}{decorations}\n", quoted(&member.name))
                });
                format!("struct {} {{\n{}}}", quoted(name), members.collect::<String>())
            }
            TypeKind::Pointer { class, target } => {
                let target = match target {
                    Pointee::Direct(target) => self.ty(target),
                    Pointee::Sibling(index) => format!("sibling {index}"),
                    Pointee::InGroup(group, index) => {
                        let text = |printer: &mut Self| {
                            format!("({})", joined(group.iter().map(|it| printer.ty(it))))
                        };
                        format!(
                            "{} {index}",
                            self.declared(("group", '&'), group.fingerprint(), "", text)
                        )
                    }
                };
                format!("ptr<{class:?}, {target}>")
            }
            TypeKind::Image(image) => {
                let numbers =
                    [image.depth, image.arrayed.into(), image.multisampled.into(), image.sampled];
                let access = image.access.map(|access| format!(", {access}")).unwrap_or_default();
                let numbers = joined(numbers.iter().map(u32::to_string));
                format!(
                    "image<{}, {:?}, {numbers}, {:?}{access}>",
                    self.ty(&image.texel),
                    image.dim,
                    image.format
                )
            }
            TypeKind::SampledImage(image) => format!("sampled<{}>", self.ty(image)),
            TypeKind::CooperativeMatrix { element, scope, rows, columns, usage } => {
                let element = self.ty(element);
                format!(
                    "coopmat<{element}, {}>",
                    joined([scope, rows, columns, usage].into_iter().map(|c| self.constant(c)))
                )
            }
            TypeKind::Opaque { opcode, operands } => {
                format!("opaque {} ({})", *opcode as u32, self.operands(operands))
            }
            _ => ty.to_string(),
        }
    }

    fn constant(&mut self, constant: &Const) -> String {
        let is_short = !constant.is_spec
            && (constant.ty.is_vector() || !matches!(constant.kind, ConstKind::Composite(_)));
        let text = |printer: &mut Self| {
            format!("{} {}", printer.ty(&constant.ty), printer.literal(constant))
        };
        if is_short {
            return text(self);
        }
        self.declared(
            ("const", '$'),
            constant.fingerprint(),
            constant.name.as_deref().unwrap_or(""),
            |printer| {
                let name = constant
                    .name
                    .as_ref()
                    .map(|name| format!(" {}", quoted(name)))
                    .unwrap_or_default();
                text(printer) + &name + &printer.decorations(&constant.decorations)
            },
        )
    }

    /// A constant whose type is known.
    fn literal(&mut self, constant: &Const) -> String {
        match &constant.kind {
            ConstKind::Scalar(bits) => scalar(&constant.ty, *bits),
            ConstKind::Composite(parts) => {
                let is_bare = |part: &Const| part.bits().is_some() && !constant.ty.is_opaque();
                format!(
                    "({})",
                    joined(parts.iter().map(|p| if is_bare(p) {
                        self.literal(p)
                    } else {
                        self.constant(p)
                    }))
                )
            }
            ConstKind::Null => "null".into(),
            ConstKind::Undef => "undef".into(),
            ConstKind::Spec { id, default } => {
                format!("spec {id} {}", scalar(&constant.ty, *default))
            }
            ConstKind::Op { op, operands } => {
                format!("op {} ({})", op.name(), self.operands(operands))
            }
            ConstKind::Opaque { opcode, operands } => {
                format!("opaque {} ({})", *opcode as u32, self.operands(operands))
            }
        }
    }

    fn global(&mut self, global: &Global) -> String {
        self.declared(("global", '@'), global.fingerprint(), global.display_name(), |printer| {
            let mut text = format!("{} {}", quoted(&global.name), printer.ty(&global.pointer));
            if global.pointer.is_opaque() {
                _ = write!(text, " holds {}", printer.ty(&global.content));
            }
            global
                .initializer
                .iter()
                .for_each(|it| _ = write!(text, " init {}", printer.operand(it)));
            let at = printer.placements.get(global).copied().unwrap_or_default();
            let twin = Some(global.twin).filter(|twin| *twin != 0);
            for (word, number) in [
                ("twin", twin),
                ("set", at.set),
                ("binding", at.binding),
                ("location", at.location),
                ("offset", at.offset),
            ] {
                number.inspect(|number| _ = write!(text, " {word} {number}"));
            }
            if let Some(Register { letter, index, space }) = at.register {
                _ = write!(text, " register {letter} {index} {space}");
            }
            text.extend(
                [(" loose", global.loose), (" automatic", at.automatic)]
                    .iter()
                    .filter(|it| it.1)
                    .map(|it| it.0),
            );
            text + &printer.decorations(&global.decorations)
        })
    }

    fn symbol(&mut self, symbol: &Symbol) -> String {
        self.label('@', symbol.fingerprint(), &symbol.name)
    }

    fn operands(&mut self, operands: &[Operand]) -> String {
        joined(operands.iter().map(|operand| self.operand(operand)))
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            Operand::Value(value) => value.to_string(),
            Operand::Const(constant) => self.constant(constant),
            Operand::Global(global) => self.global(global),
            Operand::Type(ty) => format!("type {}", self.ty(ty)),
            Operand::Callee(symbol) => self.symbol(symbol),
            Operand::Imm(word) => word.to_string(),
            Operand::Str(text) => quoted(text),
            Operand::Text(text) => format!("text {}", quoted(text)),
            Operand::Block(block) => format!("^{block}"),
            Operand::Register(_) => unreachable!("registers are raised before they are printed"),
            Operand::Cases(cases) => {
                let default = cases.default.then(|| "default".to_owned());
                format!("case({})", joined(cases.values.iter().map(u64::to_string).chain(default)))
            }
        }
    }

    fn definitions(&mut self, function: &Function, values: &[Value]) -> String {
        joined(values.iter().map(|value| {
            let name = function
                .names
                .get(value)
                .map(|name| format!(" {}", quoted(name)))
                .unwrap_or_default();
            let definition = &function.values[*value];
            format!(
                "{value}: {}{name}{}",
                self.ty(&definition.ty),
                self.decorations(&definition.decorations)
            )
        }))
    }

    fn function(&mut self, function: &Function, out: &mut String) {
        let (symbol, label) = (&function.symbol, self.symbol(&function.symbol));
        let (params, result) =
            (self.definitions(function, function.params()), self.ty(&symbol.result));
        _ = write!(out, "\nfunc {label}({params}) -> {result}");
        if label[1..] != *symbol.name {
            _ = write!(out, " {}", quoted(&symbol.name));
        }
        for (word, number) in
            [("twin", symbol.twin), ("control", function.control)].iter().filter(|it| it.1 != 0)
        {
            _ = write!(out, " {word} {number}");
        }
        *out += &(self.decorations(&function.decorations) + " {\n");
        for (index, block) in function.blocks.iter().enumerate() {
            if index != 0 {
                _ = writeln!(out, "^{index}({}):", self.definitions(function, &block.params));
            }
            self.block(function, block, 1, out);
        }
        *out += "}\n";
    }

    fn block(&mut self, function: &Function, block: &Block, depth: usize, out: &mut String) {
        let indent = "    ".repeat(depth.min(DEEPEST_INDENT));
        for Inst { op, operands, results, regions, .. } in &block.insts {
            let results = if results.is_empty() {
                String::new()
            } else {
                self.definitions(function, results) + " = "
            };
            *out +=
                format!("{indent}{results}{} {}", op.name(), self.operands(operands)).trim_end();
            for region in regions {
                let params = self.definitions(function, &region.params);
                *out +=
                    &if params.is_empty() { " {\n".into() } else { format!(" {{ |{params}|\n") };
                self.block(function, region, depth + 1, out);
                _ = write!(out, "{indent}}}");
            }
            out.push('\n');
        }
    }

    fn entry_point(&mut self, entry: &EntryPoint) -> String {
        let mut text = format!(
            "\nentry {:?} {} {}",
            entry.model,
            quoted(&entry.name),
            self.symbol(&entry.function)
        );
        if let Some(size) = &entry.workgroup_size {
            _ = write!(text, " size({})", joined(size.iter().map(|side| self.constant(side))));
        }
        if !entry.globals.is_empty() {
            _ = write!(
                text,
                " lists({})",
                joined(entry.globals.iter().map(|global| self.global(global)))
            );
        }
        for (mode, operands) in &entry.modes {
            _ = write!(text, " mode {mode:?}({})", self.operands(operands));
        }
        if let Some(signature) = &entry.root_signature {
            _ = write!(text, " root_signature {}", quoted(signature));
        }
        text + "\n"
    }
}

fn scalar(ty: &Type, bits: u64) -> String {
    let value = float::to_f64(bits, ty.bits());
    match ty.kind {
        TypeKind::Bool => (bits != 0).to_string(),
        TypeKind::Int { signed: true, bits: width } => crate::sign_extend(bits, width).to_string(),
        TypeKind::Float { .. } if !value.is_finite() => format!("{bits:#x}"),
        TypeKind::Float { bits: 64 } => format!("{value:?}"),
        TypeKind::Float { .. } => format!("{:?}", value as f32),
        _ => bits.to_string(),
    }
}
