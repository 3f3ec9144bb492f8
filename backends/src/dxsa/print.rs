//! Prints a module as text, from which every bit of its instructions can be read back.

use std::fmt::{Display, Formatter, Result};

use shadekiln_ir::dxsa::fields::{self, Style};
use shadekiln_ir::dxsa::signature::{self, Element};
use shadekiln_ir::dxsa::{
    Chunk, File, Instruction, Kind, Lanes, Module, Opcode, Register, Role, Slot, looks_like_float,
};
use shadekiln_ir::{Inst, Operand};

pub struct Text<'a>(pub &'a Module);

/// Deeper nesting is not indented further, so that the text stays linear in the input.
const DEEPEST: usize = 32;

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str("dxsa.module ")?;
        if let Some(header) = self.0.header {
            let program = named(fields::PROGRAM_TYPES, header.program);
            write!(f, "{program} {} {} ", header.major, header.minor)?;
        }
        f.write_str("{\n")?;
        let mut depth = 0usize;
        for inst in &self.0.code {
            use Opcode::{Case, Default, Else, Endif, Endloop, Endswitch, If, Loop, Switch};
            let opcode = inst.opcode();
            let closes = matches!(opcode, Else | Case | Default | Endif | Endloop | Endswitch);
            depth = depth.saturating_sub(closes.into());
            let indent = 2 + 2 * depth.min(DEEPEST);
            writeln!(f, "{:indent$}{}", "", instruction(inst))?;
            depth += usize::from(matches!(opcode, Else | Case | Default | If | Loop | Switch));
        }
        f.write_str("}\n")?;
        self.0.chunks.iter().try_for_each(|it| chunk(f, it))
    }
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn named(names: &[&'static str], number: u32) -> String {
    fields::name_of(names, number).map_or_else(|| number.to_string(), str::to_owned)
}

fn letters(components: impl IntoIterator<Item = u8>) -> String {
    components.into_iter().map(|component| char::from(b"xyzw"[usize::from(component)])).collect()
}

fn mask(mask: u8) -> String {
    letters((0..4).filter(|component| mask >> component & 1 == 1))
}

fn texel_type(bits: u32) -> String {
    format!("[{}]", joined([0, 4, 8, 12].map(|at| named(fields::TEXEL_TYPES, bits >> at & 0xf))))
}

fn instruction(inst: &Inst) -> String {
    let (opcode, mut text) = (inst.opcode(), inst.op.name().to_owned());
    if opcode == Opcode::Unknown {
        let tokens = joined(inst.numbers().map(|token| format!("{token:#010X}")));
        return format!("{text} <tokens = [{tokens}]>");
    }
    let attributes = attributes(inst);
    if !attributes.is_empty() {
        text += &format!(" <{}>", joined(attributes));
    }
    let form = opcode.form();
    if form.slots == [Slot::Vectors] {
        let words: Vec<_> = inst.numbers().map(|word| literal(word, Kind::Any)).collect();
        let rows: Vec<_> =
            words.chunks(4).map(|row| format!("\n    l({})", row.join(", "))).collect();
        return text + &rows.join(",");
    }
    for (position, operand) in inst.arguments().iter().enumerate() {
        text += if position == 0 { " " } else { ", " };
        let word = inst.number(position);
        text += &match (operand, form.slot(position)) {
            (Operand::Register(it), Some(Slot::Value(kind))) => {
                register(it, form.role(position), kind)
            }
            (Operand::Register(it), _) => register(it, form.role(position), Kind::Any),
            (_, Some(Slot::Real)) => literal(word, Kind::Float),
            (_, Some(Slot::SystemValue)) => named(fields::SYSTEM_VALUES, word),
            (_, Some(Slot::TexelType)) if word <= 0xffff => texel_type(word),
            (_, Some(Slot::Optional(key))) => format!("{key} = {word}"),
            _ if word > 0xffff => format!("{word:#010X}"),
            _ => word.to_string(),
        };
    }
    text
}

fn attributes(inst: &Inst) -> Vec<String> {
    let (controls, mut list) = (inst.controls(), Vec::new());
    let mut rest = controls.bits;
    for field in inst.opcode().form().fields {
        let value = field.of(controls.bits);
        let text = match field.style {
            Style::Flags(names) => {
                for bit in (0..field.width).filter(|bit| value >> bit & 1 == 1) {
                    if let Some(name) = fields::name_of(names, bit) {
                        list.push(name.to_owned());
                        rest &= !(1 << bit << field.shift);
                    }
                }
                None
            }
            Style::Choice(_) => field.name(value).map(str::to_owned),
            Style::Number(key) => (value != 0).then(|| format!("{key} = {value}")),
            Style::Mask(key) => (value != 0).then(|| format!("{key} = {}", mask(value as u8))),
        };
        if let Some(text) = text {
            list.push(text);
            rest &= !field.mask();
        }
    }
    if rest != 0 {
        list.push(format!("controls = {rest:#010X}"));
    }
    if controls.offsets.is_some() {
        list.push(format!("offset = {:?}", controls.texel_offsets()));
    }
    if let Some(resource) = controls.resource {
        let (dimension, stride) = (resource & 0x1f, resource >> 5);
        let name = fields::DIMENSION.name(dimension);
        list.push(format!("dim = {}", name.map_or(dimension.to_string(), str::to_owned)));
        list.extend((stride != 0).then(|| format!("stride = {stride}")));
    }
    list.extend(controls.texel.map(|texel| format!("type = {}", texel_type(texel))));
    list
}

fn literal(bits: u32, kind: Kind) -> String {
    let float = f32::from_bits(bits);
    match kind {
        Kind::Float if float.is_normal() || float == 0.0 => format!("{float:?}"),
        Kind::Any if looks_like_float(bits) => format!("{float:?}"),
        _ if (bits as i32).unsigned_abs() <= 0xffff => (bits as i32).to_string(),
        _ => format!("{bits:#010X}"),
    }
}

fn double(halves: &[u32]) -> String {
    let bits = u64::from(halves[1]) << 32 | u64::from(halves[0]);
    let value = f64::from_bits(bits);
    if value.is_finite() { format!("{value:?}") } else { format!("{bits:#018X}") }
}

fn register(it: &Register, role: Role, kind: Kind) -> String {
    let mut text = it.file.name().to_owned();
    let words = &it.literal[..it.file.literal_words(it.lanes)];
    let usual = match it.file {
        File::Literal | File::DoubleLiteral => {
            text += &match it.file {
                File::Literal => format!("({})", joined(words.iter().map(|w| literal(*w, kind)))),
                _ => format!("({})", joined(words.chunks(2).map(double))),
            };
            if words.len() == 4 { Lanes::Mask(0) } else { Lanes::One }
        }
        file => file.usual_lanes(role),
    };
    // The first index is the register's number, unless it counts vertices or elements.
    let is_numbered = match it.file {
        File::Input | File::InputControlPoint | File::OutputControlPoint => it.indices.len() == 1,
        file => !matches!(file, File::ImmediateBuffer | File::This) && words.is_empty(),
    };
    for (position, index) in it.indices.iter().enumerate() {
        let relative = index.relative.as_ref().map(|it| register(it, Role::Source, Kind::Int));
        text += &match (relative, index.offset.unwrap_or(0)) {
            (None, number) if position == 0 && is_numbered => number.to_string(),
            (None, u32::MAX) => "[*]".into(),
            (None, number) => format!("[{number}]"),
            (Some(relative), _) if index.offset.is_none() => format!("[{relative}]"),
            (Some(relative), number) => format!("[{relative} + {number}]"),
        };
    }
    text += &match (it.lanes, role) {
        (Lanes::Mask(bits @ 1..), Role::Destination | Role::Declared) => format!(".{}", mask(bits)),
        (Lanes::Swizzle(order), Role::Source) => format!(".{}", letters(order)),
        (Lanes::Select(only), Role::Source) => format!(".{}", letters([only])),
        (lanes, _) if lanes == usual => String::new(),
        (Lanes::None, _) => ".none".into(),
        (Lanes::One, _) => ".scalar".into(),
        (Lanes::Mask(bits), _) => format!(".mask({})", mask(bits)),
        (Lanes::Swizzle(order), _) => format!(".swizzle({})", letters(order)),
        (Lanes::Select(only), _) => format!(".select({})", letters([only])),
    };
    let notes = [
        (it.precision != 0).then(|| named(fields::PRECISIONS, it.precision.into())),
        it.non_uniform.then(|| "nonuniform".into()),
        it.padded.then(|| "padded".into()),
    ];
    let notes = joined(notes.into_iter().flatten());
    let (sign, bar) = (if it.negate { "-" } else { "" }, if it.absolute { "|" } else { "" });
    let notes = if notes.is_empty() { notes } else { format!(" {{{notes}}}") };
    format!("{sign}{bar}{text}{bar}{notes}")
}

fn is_quotable(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, b' '..=b'~') && *byte != b'"')
}

fn chunk(f: &mut Formatter, chunk: &Chunk) -> Result {
    let tag = match is_quotable(&chunk.tag) {
        true => format!("\"{}\"", String::from_utf8_lossy(&chunk.tag)),
        false => format!("{:#010X}", u32::from_le_bytes(chunk.tag)),
    };
    let is_plain = |all: &Vec<Element>| all.iter().all(|it| is_quotable(it.semantic.as_bytes()));
    if let Some(elements) = signature::read(chunk).filter(is_plain) {
        writeln!(f, "signature {tag} {{")?;
        elements.iter().try_for_each(|it| writeln!(f, "  {}", element(it)))?;
    } else {
        writeln!(f, "chunk {tag} {{")?;
        for row in chunk.bytes.chunks(48) {
            f.write_str("  \"")?;
            row.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            f.write_str("\"\n")?;
        }
    }
    f.write_str("}\n")
}

fn element(it: &Element) -> String {
    let attributes = [
        ("register", it.register != u32::MAX, it.register.to_string()),
        ("mask", it.mask != 0, mask(it.mask)),
        ("usage", it.usage != 0, mask(it.usage)),
        ("type", true, named(fields::COMPONENT_TYPES, it.component_type)),
        ("system", it.system != 0, named(fields::SIGNATURE_VALUES, it.system)),
        ("stream", it.stream != 0, it.stream.to_string()),
        ("precision", it.precision != 0, named(fields::PRECISIONS, it.precision)),
    ];
    let stated =
        attributes.iter().filter(|it| it.1).map(|(key, _, value)| format!("{key} = {value}"));
    format!("\"{}\" {} <{}>", it.semantic, it.index, joined(stated))
}
