//! Prints a header for C11 and C++11.

use std::fmt::Write;

use shadekiln_ir::Fingerprint;

use super::model::{Field, Model, Shape, Struct, comment};

const PRELUDE: &str = "\
// Written by shadekiln from a shader's buffers and bindings.
#include <stddef.h>
#include <stdint.h>

#ifndef KILN_ASSERT
#ifdef __cplusplus
#define KILN_ASSERT(condition) static_assert(condition, #condition)
#else
#define KILN_ASSERT(condition) _Static_assert(condition, #condition)
#endif
#endif
";

fn declaration(model: &Model, shape: &Shape, declarator: String) -> String {
    match shape {
        Shape::Scalar('f', 32) => format!("float {declarator}"),
        Shape::Scalar('f', _) => format!("double {declarator}"),
        Shape::Scalar('i', bits) => format!("int{bits}_t {declarator}"),
        Shape::Scalar(_, bits) => format!("uint{bits}_t {declarator}"),
        Shape::Array(element, count) => {
            declaration(model, element, format!("{declarator}[{count}]"))
        }
        Shape::Struct(index) => format!("struct {} {declarator}", model.structs[*index].name),
    }
}

fn definition(model: &Model, Struct { name, fields, size, packed, .. }: &Struct) -> String {
    let mut text = format!("typedef struct {name} {{\n");
    for Field { name, shape, note, .. } in fields {
        let note = note.as_ref().map(|note| format!(" // {}", comment(note))).unwrap_or_default();
        _ = writeln!(text, "    {};{note}", declaration(model, shape, name.clone()));
    }
    _ = writeln!(text, "}} {name};");
    if *packed {
        text = format!("#pragma pack(push, 1)\n{text}#pragma pack(pop)\n");
    }
    _ = writeln!(text, "KILN_ASSERT(sizeof({name}) == {size});");
    for field in fields.iter().filter(|field| field.note.is_some()) {
        _ = writeln!(text, "KILN_ASSERT(offsetof({name}, {}) == {});", field.name, field.offset);
    }
    text
}

pub fn print(model: &Model) -> String {
    let mut text = PRELUDE.to_owned();
    for item in &model.structs {
        // The guard is made from the definition, so the headers of two stages that agree about
        // a struct can be included together, and those of two that disagree cannot.
        let definition = definition(model, item);
        let hash = Fingerprint::of_bytes(definition.as_bytes()).to_string();
        let guard = format!("KILN_{}_{}", item.name.trim_end_matches('_'), &hash[..8]);
        _ = write!(text, "\n#ifndef {guard}\n#define {guard}\n{definition}#endif\n");
    }
    text.extend((!model.constants.is_empty()).then_some('\n'));
    model.constants.iter().for_each(|(name, value)| _ = writeln!(text, "#define {name} {value}u"));
    text
}
