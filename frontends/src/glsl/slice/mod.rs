//! Cuts a unit into slices, so that glslang sees each distinct function once.
//!
//! A function's slice is a small valid shader: the function, the declarations that it uses in
//! their first order, stubs for its callees and an empty `main`. It is equal in every unit that
//! agrees on those. Whatever slices cannot settle is left to the whole unit.

mod errors;
mod merge;
mod outline;
mod part;
mod passages;
mod rules;
mod statements;

use std::ops::Deref;

use shadekiln_ir::{Interface, Shared};

use self::outline::{Cut, Outline};
use super::glslang::{Message, Request, Settings};
use super::token::Token;
use super::{Unit, unit};

pub use merge::arrange;
pub use part::Part;
pub use passages::{PASSAGE_LENGTH, compile_passages};

/// One call's worth of source. Cloning, comparing and hashing take constant time.
///
/// Its hash means nothing to another process: key a disk cache on [`Slice::request`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice(Shared<SliceData>);

#[derive(Debug, Hash)]
struct SliceData {
    settings: Settings,
    tokens: Vec<Token>,
    /// The function that the slice is for, by its place in glslang's output, where `main` is first.
    focus: Option<usize>,
    functions: usize,
    /// The tokens in that function's body, or zero if it has only a passage of them.
    body: usize,
    name: Token,
}

impl Slice {
    pub fn request(&self) -> Request {
        Request { keep_uncalled: true, ..unit::request(&self.0.settings, &self.0.tokens) }
    }

    /// That of its function or first declaration.
    pub fn name(&self) -> &'static str {
        self.0.name.text()
    }
}

/// Why a unit has to be compiled whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Whole {
    /// It is HLSL, or has no function but a short `main`.
    NothingToShare,
    /// Its slices would be far more work than it is.
    TooLarge,
    /// It has a construct that reaches across functions, such as `precise`.
    Entangled,
    /// A slice did not compile, and only the whole unit can say whether the author is at fault.
    SliceFailed,
    /// Slices disagree, as they do on the size of an implicitly sized array.
    Disagreement,
}

pub struct Sliced<P> {
    /// The interface, and the parts of the functions that `main` reaches: `main`, and then the
    /// others in the order of the source. Absent after an error.
    pub module: Option<(Interface, Vec<P>)>,
    /// As if they were the messages for the whole unit's request.
    pub messages: Vec<Message>,
}

/// Compiles a unit slice by slice. `compile` is where the caller shares work between units,
/// and may call [`compile_passages`] with the same length.
pub fn compile_sliced<P: Deref<Target = Part>>(
    unit: &Unit,
    passage_length: usize,
    mut compile: impl FnMut(Slice) -> Option<P>,
) -> Result<Sliced<P>, Whole> {
    let mut outline = Outline::of(unit)?;
    if let [main] = outline.functions[..]
        && !passages::is_long(outline.items[main].tokens.len(), passage_length)
    {
        return Err(Whole::NothingToShare);
    }
    let mut run = |(cut, slice): (Cut, Slice)| Ok((cut, compile(slice).ok_or(Whole::SliceFailed)?));

    // Functions that nothing calls are compiled too, for their errors.
    let mut slices: Vec<_> = outline.function_slices()?.into_iter().enumerate().collect();
    // In one order, threads with similar units would each wait for the slice that another has.
    let shuffle = unit.fingerprint().to_u128() as u32;
    slices.sort_by_cached_key(|(_, (_, slice))| slice.0.fingerprint().to_u128() as u32 ^ shuffle);
    let compiled = slices.into_iter().map(|(index, slice)| Ok((index, run(slice)?)));
    let mut compiled = compiled.collect::<Result<Vec<_>, Whole>>()?;
    compiled.sort_by_cached_key(|(index, _)| *index);
    let mut compiled: Vec<_> = compiled.into_iter().map(|(_, compiled)| compiled).collect();
    let failed = compiled.iter().any(|(_, part)| part.failed);
    let mut live = if failed { vec![true; compiled.len()] } else { reachable(&compiled) };

    let live_cuts = compiled.iter().zip(&live).filter(|(_, live)| **live);
    for slice in outline.leftover_slices(live_cuts.map(|((cut, _), _)| cut))? {
        compiled.push(run(slice)?);
        live.push(true);
    }
    let messages = merge::messages(&outline, &compiled);
    let mut failures = compiled.iter().filter(|(_, part)| part.failed).peekable();
    if failures.peek().is_some() {
        let certain = failures.all(|failure| errors::are_certain(&outline, failure));
        return certain.then_some(Sliced { module: None, messages }).ok_or(Whole::SliceFailed);
    }
    let interface = merge::interface(&outline, &compiled, &live)?;
    let parts = compiled.into_iter().zip(live);
    let parts =
        parts.filter_map(|((_, part), live)| (live && part.function.is_some()).then_some(part));
    Ok(Sliced { module: Some((interface, parts.collect())), messages })
}

/// Follows the calls that glslang really made, since a name alone may mean any overload.
fn reachable<P: Deref<Target = Part>>(functions: &[(Cut, P)]) -> Vec<bool> {
    let mut live = vec![false; functions.len()];
    let mut pending = vec![0];
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut live[function], true) {
            let (cut, part) = &functions[function];
            pending.extend(part.calls.iter().map(|&callee| cut.functions[callee]));
        }
    }
    live
}
