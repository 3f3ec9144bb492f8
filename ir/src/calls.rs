//! The order in which a unit's functions can be summarized.

use crate::{Code, Diagnostic, FingerprintMap, Place, Result, Symbol};

/// Lists the functions that `roots` reach, each after all that it calls.
///
/// `callees` answers `None` for a function that the unit does not define.
pub fn call_order<'a>(
    roots: impl IntoIterator<Item = &'a Symbol>,
    mut callees: impl FnMut(&Symbol) -> Option<&'a [Symbol]>,
) -> Result<Vec<&'a Symbol>> {
    let mut finished: FingerprintMap<&Symbol, bool> = FingerprintMap::default();
    let mut order = Vec::new();
    // A loop, because call chains can be far deeper than any stack.
    let mut path: Vec<(&Symbol, std::slice::Iter<Symbol>)> = Vec::new();
    let mut roots = roots.into_iter();
    loop {
        let next = match path.last_mut() {
            Some((_, rest)) => rest.next(),
            None => roots.next(),
        };
        let Some(symbol) = next else {
            let Some((done, _)) = path.pop() else { return Ok(order) };
            finished.insert(done, true);
            order.push(done);
            continue;
        };
        match finished.get(symbol) {
            Some(true) => {}
            Some(false) => {
                let cycle = path.iter().map(|step| step.0).skip_while(|step| *step != symbol);
                return Err(recursion(&cycle.collect::<Vec<_>>()));
            }
            None => {
                let called = callees(symbol).ok_or_else(|| undefined(symbol))?;
                finished.insert(symbol, false);
                path.push((symbol, called.iter()));
            }
        }
    }
}

fn undefined(symbol: &Symbol) -> Diagnostic {
    let message = format!("`{}` is called, but has no body", symbol.display_name());
    Diagnostic::error(Code::Unresolved, message).or_at(Place::Declaration(symbol.name.clone()))
}

fn recursion(cycle: &[&Symbol]) -> Diagnostic {
    const SHOWN: usize = 8;
    let mut names: Vec<_> = cycle.iter().take(SHOWN).map(|symbol| symbol.display_name()).collect();
    names.extend((cycle.len() > SHOWN).then_some("…"));
    names.push(cycle[0].display_name());
    Diagnostic::error(Code::Recursion, format!("recursion: {}", names.join(" calls ")))
        .label(Place::Declaration(cycle[0].name.clone()), "this function calls itself")
        .help("shaders have no stack, so write it as a loop")
}
