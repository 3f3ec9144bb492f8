//! Finds which items of a unit each function needs, and writes those out as slices.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadekiln_ir::Shared;
use smallvec::SmallVec;

use super::rules::{self, ParameterType, Standing, may_be_aliases, reaches_across, standing};
use super::{Slice, SliceData, Whole};
use crate::glsl::items::{self, Item, ItemKind};
use crate::glsl::token::Token;
use crate::glsl::{Dialect, Unit};

/// Each slice costs about as much as 500 more tokens would.
const SLICE_OVERHEAD: usize = 500;
/// All the slices of a unit may cost as much as this many tokens.
const BUDGET: usize = 2_000_000;

const EMPTY_MAIN: [Token; 6] = [
    Token::VOID,
    Token::MAIN,
    Token::OPEN_PAREN,
    Token::CLOSE_PAREN,
    Token::OPEN_BRACE,
    Token::CLOSE_BRACE,
];

/// What a slice holds of its unit.
pub(super) struct Cut {
    /// The item that the slice is for.
    pub root: usize,
    /// In order, each with the index of its first token in the slice.
    pub items: Vec<(usize, usize)>,
    /// The slice's functions in glslang's order, as indices of the unit's, where `main` is 0.
    pub functions: SmallVec<[usize; 4]>,
}

/// Where a global name is first declared, and all the items that declare it.
pub(super) struct Declared {
    pub token: usize,
    items: SmallVec<[usize; 2]>,
}

pub(super) fn declared_names(tokens: &[Token], items: &[Item]) -> FxHashMap<Token, Declared> {
    let mut names = FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
    for (index, item) in items.iter().enumerate() {
        for token in item.declared(tokens) {
            let first = || Declared { token, items: SmallVec::new() };
            names.entry(tokens[token]).or_insert_with(first).items.push(index);
        }
    }
    names
}

pub(super) struct Outline<'a> {
    pub unit: &'a Unit,
    pub items: Vec<Item>,
    pub names: FxHashMap<Token, Declared>,
    /// The items that define functions: `main`, then the others in order.
    pub functions: Vec<usize>,
    /// For each item, the ranges of `uses` for what is outside and inside a function's body.
    needs: Vec<[Range<usize>; 2]>,
    uses: Vec<usize>,
    in_every_slice: Vec<usize>,
    in_main_slice: Vec<usize>,
    /// For each item, the number of the last slice that took it.
    taken_by: Vec<usize>,
    slices: usize,
    spent: usize,
}

impl<'a> Outline<'a> {
    pub fn of(unit: &'a Unit) -> Result<Outline<'a>, Whole> {
        if unit.settings().dialect == Dialect::Hlsl {
            return Err(Whole::NothingToShare);
        }
        let tokens = unit.tokens();
        let items = items::split(tokens, Dialect::Glsl);
        let definitions = items.iter().enumerate().filter_map(|(index, item)| match item.kind {
            ItemKind::Function { name, .. } => Some((index, tokens[name] == Token::MAIN)),
            _ => None,
        });
        let (main, others): (Vec<_>, Vec<_>) = definitions.partition(|&(_, is_main)| is_main);
        if main.len() != 1 {
            return Err(Whole::NothingToShare);
        }
        let mut outline = Outline {
            unit,
            names: declared_names(tokens, &items),
            functions: main.iter().chain(&others).map(|&(index, _)| index).collect(),
            needs: Vec::with_capacity(items.len()),
            uses: Vec::with_capacity(1024),
            in_every_slice: Vec::new(),
            in_main_slice: Vec::new(),
            taken_by: vec![0; items.len()],
            slices: 0,
            spent: 0,
            items,
        };
        outline.find_uses()?;
        outline.find_standing_items()?;
        Ok(outline)
    }

    fn find_uses(&mut self) -> Result<(), Whole> {
        let tokens = self.unit.tokens();
        // By the low bits of a token's number: spares most tokens the look-up.
        let mut notable = [false; 4096];
        for token in
            self.names.keys().chain(&[Token::PRECISE, Token::TASK_PAYLOAD, Token::DIRECTIVE])
        {
            notable[token.index() % notable.len()] = true;
        }
        for (index, item) in self.items.iter().enumerate() {
            let Range { start, end } = item.tokens;
            let (own_name, ranges) = match item.kind {
                ItemKind::Directive => (None, [0..0, 0..0]),
                ItemKind::Function { name, body } => (Some(name), [start..body, body..end]),
                _ => (None, [start..end, 0..0]),
            };
            let mut needs = [0..0, 0..0];
            for (range, needs) in ranges.into_iter().zip(&mut needs) {
                needs.start = self.uses.len();
                for at in range.filter(|&at| notable[tokens[at].index() % notable.len()]) {
                    if reaches_across(&tokens[at..]) {
                        return Err(Whole::Entangled);
                    }
                    let Some(name) = self.names.get(&tokens[at]) else { continue };
                    // With its overloads beside it, glslang finds a function that is defined twice.
                    let visible = if own_name == Some(at) {
                        name.items.iter().any(|&other| self.clashes(index, other))
                    } else {
                        name.items[0] <= index && tokens[at.saturating_sub(1)] != Token::DOT
                    };
                    if visible {
                        self.uses.extend(&name.items);
                    }
                    if self.uses.len() > BUDGET {
                        return Err(Whole::TooLarge);
                    }
                }
                needs.end = self.uses.len();
            }
            self.needs.push(needs);
        }
        Ok(())
    }

    /// Whether `other` has a function's name, and is anything but a plainly different overload.
    fn clashes(&self, function: usize, other: usize) -> bool {
        function != other
            && match (self.parameter_types(function), self.parameter_types(other)) {
                (Some(own), Some(theirs)) if own.len() == theirs.len() => {
                    own.iter().zip(&theirs).all(|(a, b)| a.0 == b.0 || may_be_aliases(a.0, b.0))
                }
                (_, theirs) => theirs.is_none(),
            }
    }

    fn parameter_types(&self, item: usize) -> Option<Vec<ParameterType>> {
        rules::parameter_types(self.unit.tokens(), &self.items[item])
    }

    /// Finds the items that matter even where their names are not used.
    fn find_standing_items(&mut self) -> Result<(), Whole> {
        let tokens = self.unit.tokens();
        for (index, item) in self.items.iter().enumerate() {
            match item.kind {
                ItemKind::Directive => self.in_every_slice.push(index),
                ItemKind::Function { .. } => {}
                ItemKind::Prototype { name } => {
                    // glslang crashes on an uncalled function that calls one with no body.
                    let defines = |&other: &usize| {
                        matches!(self.items[other].kind, ItemKind::Function { .. })
                            && self.parameter_types(other) == self.parameter_types(index)
                    };
                    let name = tokens[name];
                    if name == Token::MAIN || !self.names[&name].items.iter().any(defines) {
                        return Err(Whole::Entangled);
                    }
                }
                ItemKind::Declaration => match standing(tokens, item) {
                    Standing::Everywhere => self.in_every_slice.push(index),
                    Standing::WithMain => self.in_main_slice.push(index),
                    Standing::WhereUsed => {}
                    Standing::WholeUnit => return Err(Whole::Entangled),
                },
            }
        }
        Ok(())
    }

    /// One for each function, `main` first.
    pub fn function_slices(&mut self) -> Result<Vec<(Cut, Slice)>, Whole> {
        (0..self.functions.len()).map(|index| self.slice(&[self.functions[index]])).collect()
    }

    /// One for each run of declarations that are in none of `cuts`.
    pub fn leftover_slices<'c>(
        &mut self,
        cuts: impl Iterator<Item = &'c Cut>,
    ) -> Result<Vec<(Cut, Slice)>, Whole> {
        let mut left: Vec<_> =
            self.items.iter().map(|it| it.kind == ItemKind::Declaration).collect();
        for &(item, _) in cuts.flat_map(|cut| &cut.items) {
            left[item] = false;
        }
        let left: Vec<_> = (0..left.len()).filter(|&item| left[item]).collect();
        left.chunk_by(|a, b| a + 1 == *b).map(|run| self.slice(run)).collect()
    }

    /// The index in the unit of a slice's token. That of a stub's body is only near.
    pub fn in_unit(&self, cut: &Cut, token: usize) -> usize {
        let after = cut.items.partition_point(|&(_, offset)| offset <= token);
        let (item, offset) = cut.items[after - 1];
        let range = &self.items[item].tokens;
        // What lies past the item, such as the empty `main`, is ours and must not pass for it.
        if token - offset < range.len() { range.start + token - offset } else { range.start }
    }

    /// The slice of a function with another `body`, which is for one of its passages.
    pub fn passage(
        &mut self,
        root: usize,
        body: &[Token],
        is_first: bool,
    ) -> Result<(Cut, Slice), Whole> {
        let start = self.uses.len();
        for pair in body.windows(2).filter(|pair| pair[1].is_word() && pair[0] != Token::DOT) {
            let name = self.names.get(&pair[1]).filter(|name| name.items[0] <= root);
            self.uses.extend(name.into_iter().flat_map(|name| &name.items));
        }
        let starts_main = is_first && root == self.functions[0];
        let items = self.closure(&[root], start..self.uses.len(), starts_main);
        self.write(root, items, Some(body))
    }

    /// Only the body of the first root is followed.
    fn slice(&mut self, roots: &[usize]) -> Result<(Cut, Slice), Whole> {
        let root = roots[0];
        let items = self.closure(roots, self.needs[root][1].clone(), root == self.functions[0]);
        self.write(root, items, None)
    }

    /// The items that `roots` and these of the `uses` need, in order.
    fn closure(
        &mut self,
        roots: &[usize],
        uses: Range<usize>,
        starts_main: bool,
    ) -> Vec<(usize, usize)> {
        self.slices += 1;
        let mut found = Vec::with_capacity(16);
        let mut take = |found: &mut Vec<_>, items: &[usize]| {
            for &item in items {
                if std::mem::replace(&mut self.taken_by[item], self.slices) != self.slices {
                    found.push((item, 0));
                }
            }
        };
        take(&mut found, roots);
        take(&mut found, &self.in_every_slice);
        take(&mut found, &self.uses[uses]);
        if starts_main {
            take(&mut found, &self.in_main_slice);
        }
        let mut next = 0;
        while let Some(&(item, _)) = found.get(next) {
            take(&mut found, &self.uses[self.needs[item][0].clone()]);
            next += 1;
        }
        found.sort_unstable();
        found
    }

    fn write(
        &mut self,
        root: usize,
        items: Vec<(usize, usize)>,
        passage: Option<&[Token]>,
    ) -> Result<(Cut, Slice), Whole> {
        let source = self.unit.tokens();
        let mut cut = Cut { root, items, functions: SmallVec::from_elem(0, 1) };
        let mut tokens = Vec::with_capacity(self.items[root].tokens.len() + 16 * cut.items.len());
        let (mut focus, mut has_main, mut length) = (None, false, 0);
        for (index, offset) in &mut cut.items {
            *offset = tokens.len();
            let Item { kind, tokens: range } = self.items[*index].clone();
            let ItemKind::Function { name, body } = kind else {
                tokens.extend_from_slice(&source[range]);
                continue;
            };
            let position = self.functions[1..].binary_search(index).ok();
            cut.functions.extend(position.map(|position| position + 1));
            has_main |= position.is_none();
            tokens.extend_from_slice(&source[range.start..body]);
            if *index == root {
                focus = Some(position.map_or(0, |_| cut.functions.len() - 1));
                length = passage.map_or(range.end - body, |_| 0);
                tokens.extend_from_slice(passage.unwrap_or(&source[body..range.end]));
            } else {
                // A prototype alone would crash glslang.
                tokens.push(Token::OPEN_BRACE);
                write_return(&mut tokens, &source[range.start..name]);
                tokens.push(Token::CLOSE_BRACE);
            }
        }
        if !has_main {
            tokens.extend(EMPTY_MAIN);
        }
        self.spent += tokens.len() + SLICE_OVERHEAD;
        if self.spent > BUDGET {
            return Err(Whole::TooLarge);
        }
        let name = self.items[root].declared(source).first().map_or(Token::MAIN, |&at| source[at]);
        let (settings, functions) = (self.unit.settings().clone(), cut.functions.len());
        let data = SliceData { settings, tokens, focus, functions, body: length, name };
        Ok((cut, Slice(Shared::new(data))))
    }
}

/// `T r; return r;` unless the function is void. `result` is what stands before its name.
pub(super) fn write_return(tokens: &mut Vec<Token>, mut result: &[Token]) {
    // Attributes in `[[ ]]` may stand before the type.
    while result.first() == Some(&Token::OPEN_BRACKET) {
        result = &result[items::after_group(result, 0)..];
    }
    if result.last() != Some(&Token::VOID) {
        tokens.extend(result.iter().filter(|&&token| token != Token::CONST));
        tokens.extend([Token::RESULT, Token::SEMICOLON]);
        tokens.extend([Token::RETURN, Token::RESULT, Token::SEMICOLON]);
    }
}
