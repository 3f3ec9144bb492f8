//! `NonSemantic.Shader.DebugInfo.100`, as RenderDoc and Nsight read it.
//!
//! A function names its scopes and variables as items. The link declares each once, with the text
//! of the files, so an edit of a comment changes no fragment unless it moves a line.

use std::sync::LazyLock;

use shadekiln_ir::debug::Sources;
use shadekiln_ir::{Const, Global, Inst, Name, Op, Origin, Shared, Type, TypeKind, Value};
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op as Spv};

use super::Item;
use super::debug_items::{
    DEFINITION, DebugItem, Debugger, LOCAL, PUBLIC, held_type, node, nowhere, number, place, text,
    type_item,
};
use super::declare::Declarations;
use super::emit::Emitter;

static SET: LazyLock<Shared<String>> =
    LazyLock::new(|| Shared::new("NonSemantic.Shader.DebugInfo.100".into()));

/// The most bytes of text in one `OpString`, which has at most 65,535 words.
const CHUNK: usize = 250_000;

impl<'f> Emitter<'f> {
    /// Says where the next instruction was written, and declares the variables that it first uses.
    pub fn describe(&mut self, inst: &Inst) {
        let Some(mut debugger) = self.debugger.take() else { return };
        if inst.op == Op::Variable {
            // Nothing may stand between the variables at the start of a function.
            debugger.undeclared.extend(
                inst.result()
                    .filter(|it| self.function.names.contains_key(it))
                    .map(|it| (it, inst.origin)),
            );
        } else {
            if !std::mem::replace(&mut debugger.has_started, true) {
                self.debug(
                    Debug::DebugFunctionDefinition,
                    &[debugger.function(), Item::Function(self.function.symbol.clone())],
                    None,
                );
                for (index, parameter) in (1..).zip(self.function.params()) {
                    self.declare(&mut debugger, *parameter, Origin::default(), Some(index));
                }
            }
            let first_used: Vec<_> = debugger
                .undeclared
                .extract_if(.., |(variable, _)| inst.uses().any(|it| it == *variable))
                .collect();
            for (variable, origin) in first_used {
                self.declare(&mut debugger, variable, origin, None);
            }
            self.move_to(&mut debugger, inst.origin);
        }
        self.debugger = Some(debugger);
    }

    fn move_to(&mut self, debugger: &mut Debugger<'f>, origin: Origin) {
        let (position, scope) = debugger.table.find(origin);
        if debugger.scope.replace(scope) != Some(scope) {
            self.debug(Debug::DebugScope, &debugger.scopes[scope as usize..][..1], None);
        }
        // A debugger steps by lines, so another column of the same one is not worth an instruction.
        if debugger.line.replace(position).is_none_or(|last| {
            (last.file_number, last.line) != (position.file_number, position.line)
        }) {
            let [file, line, column] = place(position);
            self.debug(Debug::DebugLine, &[file, line.clone(), line, column.clone(), column], None);
        }
    }

    fn declare(
        &mut self,
        debugger: &mut Debugger<'f>,
        value: Value,
        origin: Origin,
        argument: Option<u32>,
    ) {
        let Some(name) = self.function.names.get(&value) else { return };
        self.move_to(debugger, origin);
        let ((position, scope), ty) = (debugger.table.find(origin), self.function.ty(value));
        let rest = [debugger.scopes[scope as usize].clone(), number(LOCAL)]
            .into_iter()
            .chain(argument.map(number));
        let variable = node(
            Debug::DebugLocalVariable,
            [text(name), held_type(ty)].into_iter().chain(place(position)).chain(rest),
        );
        let op = if ty.is_logical_pointer() { Debug::DebugDeclare } else { Debug::DebugValue };
        self.debug(op, &[variable, node(Debug::DebugExpression, [])], Some(value));
    }

    /// `value` goes after the first operand.
    fn debug(&mut self, op: Debug, operands: &[Item], value: Option<Value>) {
        let mut ids: Vec<u32> = operands.iter().map(|operand| self.item(operand.clone())).collect();
        if let Some(value) = value {
            ids.insert(1, self.ids[value]);
        }
        let (void, set, id) =
            (self.ty(&Type::void()), self.item(Item::InstructionSet(SET.clone())), self.new_id());
        self.code.op(Spv::ExtInst).id(void).id(id).id(set).word(op as u32);
        ids.iter().for_each(|id| _ = self.code.id(*id));
        self.code.end();
    }
}

impl Declarations {
    fn sources(&self) -> Shared<Sources> {
        self.sources.clone().expect("a unit with line tables has sources")
    }

    fn debug_instruction(&mut self, op: u32, operands: &[u32]) -> u32 {
        let (void, set, id) =
            (self.ty(&Type::void()), self.item(&Item::InstructionSet(SET.clone())), self.new_id());
        self.globals.op(Spv::ExtInst).words(&[void, id, set, op]).words(operands).end();
        id
    }

    pub(super) fn debug_item(&mut self, item: &DebugItem) -> u32 {
        match item {
            DebugItem::Node(node) => {
                let operands: Vec<u32> = node.1.iter().map(|operand| self.item(operand)).collect();
                self.debug_instruction(node.0, &operands)
            }
            DebugItem::Type(ty) => self.item(&describe_type(ty)),
            DebugItem::File(number) => self.file(&self.sources().files[*number as usize]),
            DebugItem::Unit => {
                let [file, ..] = nowhere();
                self.item(&node(
                    Debug::DebugCompilationUnit,
                    [number(100), number(4), file, number(self.sources().language)],
                ))
            }
        }
    }

    fn file(&mut self, (name, source): &(Name, Option<Name>)) -> u32 {
        let (mut strings, mut rest) =
            (vec![self.item(&text(name))], source.as_deref().unwrap_or(""));
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK));
            strings.push(self.item(&text(chunk)));
            rest = after;
        }
        let (first, more) = strings.split_at(strings.len().min(2));
        let id = self.debug_instruction(Debug::DebugSource as u32, first);
        for chunk in more {
            self.debug_instruction(Debug::DebugSourceContinued as u32, &[*chunk]);
        }
        id
    }

    /// `function` is what [`Debugger::function`] gave for an entry point.
    pub(super) fn describe_entry_point(&mut self, function: &Item) {
        self.item(&node(
            Debug::DebugEntryPoint,
            [function.clone(), Item::Debug(DebugItem::Unit), text("shadekiln"), text("")],
        ));
    }

    pub(super) fn describe_global(&mut self, global: &Global) {
        let name = text(global.display_name());
        let rest = [
            Item::Debug(DebugItem::Unit),
            name.clone(),
            Item::Global(global.clone()),
            number(DEFINITION),
        ];
        self.item(&node(
            Debug::DebugGlobalVariable,
            [name, type_item(&global.content)].into_iter().chain(nowhere()).chain(rest),
        ));
    }
}

fn describe_type(ty: &Type) -> Item {
    let basic = |name: &str, bits: u32, encoding: u32| {
        let name = if bits == 32 { name.into() } else { format!("{name}{bits}_t") };
        node(Debug::DebugTypeBasic, [text(&name), number(bits), number(encoding), number(0)])
    };
    let composite = |name: &str, size: Item, members: Vec<Item>| {
        let rest = [Item::Debug(DebugItem::Unit), text(name), size, number(PUBLIC)];
        node(
            Debug::DebugTypeComposite,
            [text(name), number(1)].into_iter().chain(nowhere()).chain(rest).chain(members),
        )
    };
    match &ty.kind {
        TypeKind::Bool => basic("bool", 32, 2),
        TypeKind::Float { bits } => basic("float", *bits, 3),
        TypeKind::Int { bits, .. } if ty.is_signed() => basic("int", *bits, 4),
        TypeKind::Int { bits, .. } => basic("uint", *bits, 6),
        // An address may point to the struct that holds it, so it is shown as a number.
        TypeKind::Pointer { .. } => basic("uint", 64, 6),
        TypeKind::Vector { element, count } if element.is_scalar() && *count <= 4 => {
            node(Debug::DebugTypeVector, [type_item(element), number(*count)])
        }
        TypeKind::Matrix { column, count } => node(
            Debug::DebugTypeMatrix,
            [type_item(column), number(*count), Item::Const(Const::bool(true))],
        ),
        TypeKind::Array { element, length } => node(
            Debug::DebugTypeArray,
            [
                type_item(element),
                number(length.as_ref().map_or(0, shadekiln_ir::layout::default_count)),
            ],
        ),
        TypeKind::Struct { name, members } => {
            let members = members.iter().map(|member| {
                let rest = [
                    number(member.offset().unwrap_or(0).saturating_mul(8)),
                    number(0),
                    number(PUBLIC),
                ];
                node(
                    Debug::DebugTypeMember,
                    [text(&member.name), type_item(&member.ty)]
                        .into_iter()
                        .chain(nowhere())
                        .chain(rest),
                )
            });
            composite(name, number(0), members.collect())
        }
        // The specification marks an opaque type with an `@`.
        _ => composite(
            if ty.is_handle() { "@resource" } else { "@opaque" },
            node(Debug::DebugInfoNone, []),
            Vec::new(),
        ),
    }
}
