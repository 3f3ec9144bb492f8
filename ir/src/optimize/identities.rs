//! Rewrites that hold for every input. None is about float arithmetic.

use rustc_hash::FxHashMap;

use crate::{Const, ConstKind, Function, Inst, Op, Operand, Value};

/// The op and the operands of each composite that was put together or taken apart.
pub type Composites = FxHashMap<Value, (Op, Vec<Operand>)>;

/// How far back a part is looked for, so that the time stays linear.
const STEPS: usize = 32;

/// The bits that all lanes of a constant have.
fn uniform_bits(constant: &Const) -> Option<u64> {
    match &constant.kind {
        ConstKind::Null => Some(0),
        ConstKind::Composite(parts) => {
            parts.first().filter(|first| parts.iter().all(|p| p == *first))?.bits()
        }
        _ => constant.bits(),
    }
}

/// Simplifies a pure instruction in place, and returns an operand that equals it if there is one.
pub fn simplify(function: &Function, composites: &Composites, inst: &mut Inst) -> Option<Operand> {
    let ty = function.ty(inst.result()?);
    let ones = u64::MAX >> (64 - ty.bits().clamp(1, 64));
    let bits = |index: usize| uniform_bits(inst.operands[index].constant()?);
    let other_than = |neutral| (0..2).find(|at| bits(1 - at) == Some(neutral));
    let equal = match inst.op {
        Op::CopyObject | Op::Bitcast => Some(0),
        Op::IAdd | Op::BitwiseXor => other_than(0),
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            (bits(1) == Some(0)).then_some(0)
        }
        Op::IMul => other_than(1).or(other_than(0).map(|at| 1 - at)),
        Op::BitwiseOr | Op::LogicalOr => other_than(0).or(other_than(ones).map(|at| 1 - at)),
        Op::BitwiseAnd | Op::LogicalAnd => other_than(ones).or(other_than(0).map(|at| 1 - at)),
        Op::Select if inst.operands[1] == inst.operands[2] => Some(1),
        Op::Select => bits(0).map(|condition| 2 - condition as usize),
        Op::CompositeExtract => return extract(function, composites, inst),
        Op::CompositeInsert => return insert(function, composites, inst),
        Op::CompositeConstruct if ty.is_vector() => return gather(function, composites, inst),
        Op::VectorShuffle => {
            inst.operands[2..].iter().zip(0..).all(|(o, lane)| o.imm() == Some(lane)).then_some(0)
        }
        _ => None,
    };
    equal.map(|at| inst.operands[at].clone()).filter(|operand| function.type_of(operand) == ty)
}

/// Looks through inserts, constructs and shuffles for where a part came from.
fn extract(function: &Function, composites: &Composites, inst: &mut Inst) -> Option<Operand> {
    for _ in 0..STEPS {
        let (whole, path) = inst.operands.split_first()?;
        let (op, parts) = composites.get(&whole.value()?)?;
        let (index, deeper) = (path[0].imm()?, &path[1..]);
        let (source, path) = match op {
            Op::CompositeInsert if path.starts_with(&parts[2..]) => {
                (&parts[0], path[parts.len() - 2..].to_vec())
            }
            Op::CompositeInsert if !parts[2..].starts_with(path) => (&parts[1], path.to_vec()),
            Op::CompositeExtract => (&parts[0], [&parts[1..], path].concat()),
            Op::VectorShuffle => lane_of(function, &parts[..2], parts[2 + index as usize].imm()?)?,
            Op::CompositeConstruct if function.type_of(whole).is_vector() => {
                lane_of(function, parts, index)?
            }
            Op::CompositeConstruct => (parts.get(index as usize)?, deeper.to_vec()),
            _ => return None,
        };
        if path.is_empty() {
            return Some(source.clone());
        }
        inst.operands = [vec![source.clone()], path].concat();
    }
    None
}

/// Which of some scalars and vectors in a row holds a lane, and the path to it there.
fn lane_of<'a>(
    function: &Function,
    parts: &'a [Operand],
    mut lane: u32,
) -> Option<(&'a Operand, Vec<Operand>)> {
    for part in parts {
        let ty = function.type_of(part);
        if lane < ty.lanes() {
            return Some((
                part,
                ty.is_vector().then_some(Operand::Imm(lane)).into_iter().collect(),
            ));
        }
        lane -= ty.lanes();
    }
    None
}

/// Inserts that set every part of a composite construct it.
fn insert(function: &Function, composites: &Composites, inst: &mut Inst) -> Option<Operand> {
    let ty = function.ty(inst.results[0]);
    let mut parts = vec![None; ty.part_count().filter(|count| *count as usize <= STEPS)? as usize];
    let mut next = Some(&inst.operands);
    for _ in 0..STEPS {
        let Some([part, whole, Operand::Imm(index)]) = next.map(Vec::as_slice) else { break };
        parts[*index as usize].get_or_insert(part);
        let earlier = whole.value().and_then(|whole| composites.get(&whole));
        next = earlier.filter(|it| it.0 == Op::CompositeInsert).map(|it| &it.1);
    }
    inst.operands = parts.into_iter().map(Option::<&Operand>::cloned).collect::<Option<_>>()?;
    inst.op = Op::CompositeConstruct;
    if ty.is_vector() { gather(function, composites, inst) } else { None }
}

/// Puts a vector in the place of all its lanes in a row, and a shuffle in that of other lanes.
fn gather(function: &Function, composites: &Composites, inst: &mut Inst) -> Option<Operand> {
    let source = |operand: &Operand| match composites.get(&operand.value()?)? {
        (Op::CompositeExtract, parts) if function.type_of(&parts[0]).is_vector() => {
            Some((parts[0].clone(), parts[1].imm()?))
        }
        _ => None,
    };
    let sources: Vec<_> = inst.operands.iter().map(source).collect();
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < sources.len() {
        let whole = sources[at].as_ref().map(|it| &it.0).filter(|vector| {
            let mut lanes = 0..function.type_of(vector).lanes();
            lanes.all(|lane| {
                sources.get(at + lane as usize) == Some(&Some(((*vector).clone(), lane)))
            })
        });
        parts.push(whole.unwrap_or(&inst.operands[at]).clone());
        at += whole.map_or(1, |vector| function.type_of(vector).lanes() as usize);
    }
    if parts.len() == 1 {
        return parts.pop();
    }
    inst.operands = parts;
    let sources: Vec<_> = sources.into_iter().collect::<Option<_>>()?;
    let (first, last) =
        (&sources[0].0, &sources.iter().find(|it| it.0 != sources[0].0).unwrap_or(&sources[0]).0);
    let lanes = sources.iter().map(|(vector, lane)| {
        let start = (vector == first)
            .then_some(0)
            .or((vector == last).then(|| function.type_of(first).lanes()));
        Some(Operand::Imm(start? + lane))
    });
    inst.operands = [Some(first.clone()), Some(last.clone())]
        .into_iter()
        .chain(lanes)
        .collect::<Option<_>>()?;
    inst.op = Op::VectorShuffle;
    None
}
