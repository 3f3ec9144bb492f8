//! What is kept of one compiled slice.

use shadekiln_ir::Interface;
use spirv::Op;

use super::Slice;
use crate::glsl::glslang::{Message, Response};
use crate::glsl::unit;
use crate::spirv::{RawFunction, split};
use crate::words::instructions;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Absent for a slice of declarations.
    pub function: Option<RawFunction>,
    pub(super) failed: bool,
    pub(super) interface: Interface,
    /// The functions that `function` calls, by their place in the slice's module.
    pub(super) calls: Vec<usize>,
    /// Each with the index of the slice's token that it is about.
    pub(super) messages: Vec<(Option<usize>, Message)>,
}

impl Part {
    /// Takes the response to the slice's request. There is no part if glslang's output is of no use.
    pub fn new(slice: &Slice, response: &Response) -> Option<Part> {
        let line_starts = unit::line_starts(&slice.0.tokens);
        let token = |line: u32| line_starts.get((line as usize).checked_sub(1)?).copied();
        let messages = response.messages.iter().map(|it| (it.line.and_then(token), it.clone()));
        let messages = messages.collect();
        let Some(words) = &response.words else {
            return Some(Part { failed: true, messages, ..Part::default() });
        };
        let (mut module, focus) = (split(words).ok()?, slice.0.focus);
        (module.interface.entry_points.len() == 1 && module.functions.len() == slice.0.functions)
            .then(|| Part {
                function: focus.map(|focus| module.functions.swap_remove(focus)),
                failed: false,
                interface: module.interface,
                calls: focus.map_or_else(Vec::new, |focus| calls(words, focus)),
                messages,
            })
    }
}

fn calls(words: &[u32], caller: usize) -> Vec<usize> {
    let (mut functions, mut callees) = (Vec::new(), Vec::new());
    for (op, instruction) in instructions(words) {
        match op {
            Some(Op::Function) => functions.push(instruction[2]),
            Some(Op::FunctionCall) if functions.len() == caller + 1 => callees.push(instruction[3]),
            _ => {}
        }
    }
    (0..functions.len()).filter(|&index| callees.contains(&functions[index])).collect()
}
