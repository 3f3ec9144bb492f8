//! Damages inputs in ways that get past the first checks of a reader.
//!
//! Random bytes mostly break a length or a keyword, which tests little. These swap like for like.

use fastrand::Rng;

/// Any bytes may go in.
pub type Damage = fn(&mut Rng, &[u8]) -> Vec<u8>;

const SPIRV_HEADER: usize = 5;
const EDGES: [u32; 10] = [0, 1, 2, 3, 64, 0xffff, 1 << 22, i32::MAX as u32, 1 << 31, u32::MAX];

/// Changes, moves, repeats or removes an instruction of a SPIR-V module.
pub fn spirv(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let all = to_words(bytes);
    let (header, mut rest) = all.split_at(SPIRV_HEADER.min(all.len()));
    let mut insts: Vec<Vec<u32>> = Vec::new();
    while let Some(first) = rest.first() {
        let length = (*first as usize >> 16).clamp(1, rest.len());
        insts.extend(rest.split_off(..length).map(Vec::from));
    }
    let others = insts.clone();
    change_one(rng, &mut insts, |rng, inst| {
        // A name is mostly text, which means nothing.
        if [spirv::Op::Name, spirv::Op::MemberName].map(|op| op as u16).contains(&(inst[0] as u16))
            && rng.u8(..8) != 0
        {
            return;
        }
        let at = rng.usize(..inst.len());
        let like = others.iter().filter(|other| other.len() > at && other != &inst);
        let kin: Vec<_> = like.clone().filter(|other| at == 0 || other[0] == inst[0]).collect();
        match (rng.u8(..16), rng.choice(kin).or(rng.choice(like.collect::<Vec<_>>()))) {
            (0, _) => inst.truncate(at + 1),
            (1, _) => inst.push(word(rng, inst[at])),
            (2..9, Some(other)) => inst[at] = other[at],
            _ => inst[at] = word(rng, inst[at]),
        }
        inst[0] = inst[0] & 0xffff | (inst.len() as u32) << 16;
    });
    to_bytes(&[header, &insts.concat()].concat())
}

/// Changes, moves, repeats or removes a word of any binary.
pub fn words(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut words = to_words(bytes);
    let others = words.clone();
    change_one(rng, &mut words, |rng, old| {
        *old = if rng.bool() { word(rng, *old) } else { others[rng.usize(..others.len())] }
    });
    to_bytes(&words)
}

/// Moves, repeats or removes a line, or puts another word or number in the place of one.
pub fn text(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes);
    let is_break = |c: char| !c.is_alphanumeric() && c != '_';
    let known: Vec<&str> = text.split(is_break).filter(|word| !word.is_empty()).collect();
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    change_one(rng, &mut lines, |rng, line| {
        let words: Vec<&str> = line.split(is_break).filter(|word| !word.is_empty()).collect();
        let Some(old) = rng.choice(words) else { return };
        let start = old.as_ptr().addr() - line.as_ptr().addr();
        let is_like = |new: &&&str| new.chars().next() == old.chars().next();
        let like: Vec<_> = known.iter().filter(is_like).collect();
        let new = match (old.parse(), rng.u8(..4)) {
            (Ok(number), 1..) => word(rng, number).to_string(),
            (_, 0) => known[rng.usize(..known.len())].to_owned(),
            _ => (*like[rng.usize(..like.len())]).to_owned(),
        };
        line.replace_range(start..start + old.len(), &new);
    });
    lines.concat().into()
}

fn change_one<T: Clone>(rng: &mut Rng, items: &mut Vec<T>, change: impl FnOnce(&mut Rng, &mut T)) {
    if items.is_empty() {
        return;
    }
    let at = rng.usize(..items.len());
    let near = (at + rng.usize(..9)).saturating_sub(4).min(items.len() - 1);
    let other = if rng.bool() { near } else { rng.usize(..items.len()) };
    match rng.u8(..12) {
        0 => drop(items.remove(at)),
        1 => items.swap(at, other),
        2 => items.insert(other, items[at].clone()),
        _ => change(rng, &mut items[at]),
    }
}

fn word(rng: &mut Rng, old: u32) -> u32 {
    match rng.u8(..8) {
        0 => EDGES[rng.usize(..EDGES.len())],
        1 => old ^ 1 << rng.u32(..32),
        2 | 3 => rng.u32(..48),
        _ => old.wrapping_add_signed(rng.i32(-4..=4)),
    }
}

fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
