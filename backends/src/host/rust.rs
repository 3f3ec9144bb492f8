//! Prints Rust items, fit for `include!` or for a module's file.

use std::fmt::Write;

use super::model::{Field, Model, Shape, Struct, comment};

fn type_of(model: &Model, shape: &Shape) -> String {
    match shape {
        Shape::Scalar(letter, bits) => format!("{letter}{bits}"),
        Shape::Array(element, count) => format!("[{}; {count}]", type_of(model, element)),
        Shape::Struct(index) => model.structs[*index].name.clone(),
    }
}

fn zero(model: &Model, shape: &Shape) -> String {
    match shape {
        Shape::Scalar('f', _) => "0.0".into(),
        Shape::Scalar(..) => "0".into(),
        Shape::Array(element, count) => format!("[{}; {count}]", zero(model, element)),
        Shape::Struct(index) => format!("{}::ZERO", model.structs[*index].name),
    }
}

pub fn print(model: &Model) -> String {
    let mut text = String::from("// Written by shadekiln from a shader's buffers and bindings.\n");
    for Struct { name, fields, size, packed, .. } in &model.structs {
        _ = writeln!(text, "\n#[repr(C{})]", if *packed { ", packed" } else { "" });
        text += "#[derive(Clone, Copy, Debug, PartialEq)]\n";
        text += "#[allow(dead_code, non_camel_case_types, non_snake_case)]\n";
        _ = writeln!(text, "pub struct {name} {{");
        for Field { name, shape, note, .. } in fields {
            let note =
                note.as_ref().map(|note| format!(" // {}", comment(note))).unwrap_or_default();
            _ = writeln!(text, "    pub {name}: {},{note}", type_of(model, shape));
        }
        _ = writeln!(
            text,
            "}}\n\n#[allow(dead_code)]\nimpl {name} {{\n    pub const ZERO: Self = Self {{"
        );
        fields
            .iter()
            .for_each(|it| _ = writeln!(text, "        {}: {},", it.name, zero(model, &it.shape)));
        text += "    };\n}\n\nconst _: () = {\n";
        _ = writeln!(text, "    assert!(::core::mem::size_of::<{name}>() == {size});");
        for field in fields.iter().filter(|field| field.note.is_some()) {
            _ = writeln!(
                text,
                "    assert!(::core::mem::offset_of!({name}, {}) == {});",
                field.name, field.offset
            );
        }
        text += "};\n";
    }
    text.extend((!model.constants.is_empty()).then_some('\n'));
    for (name, value) in &model.constants {
        _ = writeln!(text, "#[allow(dead_code)]\npub const {name}: u32 = {value};");
    }
    text
}
