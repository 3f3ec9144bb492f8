//! Joins passages of one function, each of which was compiled as a function of its own.
//!
//! A passage is the arm of a branch on the variable `open`, up to a store to the variable `close`.
//! The variables that are loaded after that are shared between passages, by name.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Decorations, Name, Operand, Shared};
use spirv::Op;

use super::raw::{Raw, RawFunction, tag};

/// Stands for a local or an item that the joined function does not have, or not yet.
const ABSENT: u32 = u32::MAX;

/// Gives nothing if a passage has another shape, as when control cannot leave it.
pub fn splice(functions: &[&Raw], markers: [&str; 2]) -> Option<RawFunction> {
    let passages = functions.iter().map(|raw| Passage::of(raw, markers));
    let mut passages = passages.collect::<Option<Vec<_>>>()?;
    let size = functions.iter().map(|raw| raw.words.len()).sum();
    let first = functions.first()?;
    let mut joined = Joined {
        raw: Raw {
            symbol: first.symbol.clone(),
            control: first.control,
            decorations: first.decorations.clone(),
            words: Vec::with_capacity(size),
            tags: Vec::with_capacity(size),
            items: Vec::new(),
            locals: 0,
            builtins: Vec::new(),
            is_kernel: false,
            annotations: Vec::new(),
        },
        items: FxHashMap::default(),
        block: 0,
    };

    // The parameters and the first label come first, and have the same numbers in each.
    let heading = passages[0].variables.start;
    joined.copy(&mut passages[0], 0..heading)?;
    let mut shared = FxHashMap::default();
    for (index, passage) in passages.iter_mut().enumerate() {
        passage.locals.iter_mut().zip(0..heading as u32).for_each(|(local, same)| *local = same);
        joined.variables(passage, index == 0, &mut shared)?;
    }
    // Only the first has the code that initializes all globals.
    let prologue = passages[0].variables.end..passages[0].code.start - 4;
    joined.copy(&mut passages[0], prologue)?;
    let (last, others) = passages.split_last_mut()?;
    for passage in others {
        joined.code(passage).filter(|()| passage.is_left)?;
    }
    joined.code(last).filter(|()| !last.is_left || first.symbol.result.is_void())?;
    let ending = last.is_left.then_some(Op::Return).into_iter().chain([Op::FunctionEnd]);
    ending.for_each(|op| joined.push(tag::OPCODE, op as u32));
    joined.raw.words.shrink_to_fit();
    joined.raw.tags.shrink_to_fit();
    Some(Shared::new(joined.raw))
}

/// Positions are those of instructions.
struct Passage<'a> {
    raw: &'a Raw,
    /// Where each instruction starts, and last where they end.
    starts: Vec<usize>,
    /// All of them. Each has the local number of its position.
    variables: Range<usize>,
    markers: [usize; 2],
    code: Range<usize>,
    /// Whether control can reach the end of its code.
    is_left: bool,
    /// What its locals and items are in the joined function.
    locals: Vec<u32>,
    items: Vec<u32>,
}

impl<'a> Passage<'a> {
    fn of(raw: &'a Raw, markers: [&str; 2]) -> Option<Passage<'a>> {
        let starts = (0..raw.tags.len()).filter(|&at| raw.tags[at] == tag::OPCODE);
        let named = |marker| raw.annotations.iter().find(|it| it.1.as_deref() == Some(marker));
        let [open, close] = [named(markers[0])?.0, named(markers[1])?.0];
        let mut it = Passage {
            raw,
            starts: starts.chain([raw.tags.len()]).collect(),
            variables: 0..0,
            markers: [open as usize, close as usize],
            code: 0..0,
            is_left: false,
            locals: vec![ABSENT; raw.locals as usize],
            items: vec![ABSENT; raw.items.len()],
        };
        let start = it.all().find(|&at| it.is(at, Op::Variable))?;
        it.variables = start..it.all().skip(start).find(|&at| !it.is(at, Op::Variable))?;
        let test = it.all().find(|&at| it.loaded(at) == Some(open))?;
        let shape = [Op::SelectionMerge, Op::BranchConditional, Op::Label];
        if !shape.iter().zip(test + 1..).all(|(op, at)| it.is(at, *op)) {
            return None;
        }
        let after = it.words(test + 1)[1];
        let closes = |at| it.local(at, Op::Store, 1) == Some(close);
        let end = it.all().find(|&at| closes(at) || it.local(at, Op::Label, 1) == Some(after))?;
        (it.is_left, it.code) = (closes(end), test + 4..end);
        Some(it)
    }

    fn all(&self) -> Range<usize> {
        0..self.starts.len() - 1
    }

    fn span(&self, instructions: Range<usize>) -> Range<usize> {
        self.starts[instructions.start]..self.starts[instructions.end]
    }

    fn words(&self, at: usize) -> &'a [u32] {
        &self.raw.words[self.span(at..at + 1)]
    }

    fn is(&self, at: usize, op: Op) -> bool {
        self.starts.get(at).and_then(|&start| self.raw.words.get(start)) == Some(&(op as u32))
    }

    /// The local that is a word of an instruction, if that is this op.
    fn local(&self, at: usize, op: Op, word: usize) -> Option<u32> {
        let is_local = || matches!(self.raw.tags[self.starts[at] + word], tag::LOCAL | tag::RESULT);
        (self.is(at, op) && is_local()).then(|| self.words(at)[word])
    }

    fn loaded(&self, at: usize) -> Option<u32> {
        self.local(at, Op::Load, 3)
    }

    fn annotation(&self, local: u32) -> Option<&'a (u32, Option<Name>, Decorations)> {
        let all = &self.raw.annotations;
        Some(&all[all.binary_search_by_key(&local, |it| it.0).ok()?])
    }
}

struct Joined<'a> {
    raw: Raw,
    items: FxHashMap<&'a Operand, u32>,
    /// The label of the block that is being written.
    block: u32,
}

impl<'a> Joined<'a> {
    fn push(&mut self, tag: u8, word: u32) {
        self.raw.tags.push(tag);
        self.raw.words.push(word);
    }

    /// glslang makes a variable when it first meets it, so the markers part them as they do code.
    fn variables(
        &mut self,
        passage: &mut Passage<'a>,
        is_first: bool,
        shared: &mut FxHashMap<&'a Name, u32>,
    ) -> Option<()> {
        let after = passage.all().skip(passage.code.end);
        let shown: Vec<_> = after.filter_map(|at| passage.loaded(at)).collect();
        let [open, close] = passage.markers;
        for at in passage.variables.clone() {
            let annotation = passage.annotation(at as u32).filter(|it| shown.contains(&it.0));
            let name = annotation.and_then(|it| it.1.as_ref());
            if let Some(&local) = name.and_then(|name| shared.get(name)) {
                passage.locals[at] = local;
            } else if (open + 1..close).contains(&at) || is_first && at < open {
                shared.extend(name.map(|name| (name, self.raw.locals)));
                self.copy(passage, at..at + 1)?;
            }
        }
        Some(())
    }

    fn code(&mut self, passage: &mut Passage<'a>) -> Option<()> {
        let label = passage.words(passage.code.start - 1)[1];
        passage.locals[label as usize] = self.block;
        self.copy(passage, passage.code.clone())
    }

    fn copy(&mut self, passage: &mut Passage<'a>, instructions: Range<usize>) -> Option<()> {
        let (raw, span) = (passage.raw, passage.span(instructions));
        let (tags, words) = (&raw.tags[span.clone()], &raw.words[span]);
        for at in (0..tags.len()).filter(|&at| tags[at] == tag::RESULT) {
            let local = self.raw.locals;
            self.raw.locals += 1;
            passage.locals[words[at] as usize] = local;
            if let Some((_, name, decorations)) = passage.annotation(words[at]) {
                self.raw.annotations.push((local, name.clone(), decorations.clone()));
            }
            if (tags[at - 1], words[at - 1]) == (tag::OPCODE, Op::Label as u32) {
                self.block = local;
            }
        }
        for (&tag, &word) in tags.iter().zip(words) {
            let word = match tag {
                tag::RESULT | tag::LOCAL => {
                    Some(passage.locals[word as usize]).filter(|it| *it != ABSENT)?
                }
                tag::TYPE | tag::ITEM => {
                    let known = &mut passage.items[word as usize];
                    if *known == ABSENT {
                        *known = self.item(&raw.items[word as usize]);
                    }
                    *known
                }
                _ => word,
            };
            self.push(tag, word);
        }
        Some(())
    }

    fn item(&mut self, item: &'a Operand) -> u32 {
        *self.items.entry(item).or_insert_with(|| {
            self.raw.items.push(item.clone());
            self.raw.items.len() as u32 - 1
        })
    }
}
