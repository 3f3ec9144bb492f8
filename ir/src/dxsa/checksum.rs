//! The checksum of a container: MD5's rounds, with a last block of Direct3D's own.

/// Takes a whole container. The sum covers all that follows it there.
pub fn checksum(container: &[u8]) -> [u8; 16] {
    let bytes = container.get(20..).unwrap_or_default();
    let (blocks, rest) = bytes.as_chunks::<64>();
    let bits = (bytes.len() as u32).wrapping_mul(8);
    let mut tail = [rest, &[0x80]].concat();
    // The length opens the last block, where MD5 has it close it.
    let at = if rest.len() < 56 { 0 } else { 64 };
    tail.resize(at + 56, 0);
    tail.splice(at..at, bits.to_le_bytes());
    tail.extend((bits >> 2 | 1).to_le_bytes());

    let sines =
        std::array::from_fn(|step| (((step + 1) as f64).sin().abs() * 2f64.powi(32)) as u32);
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    blocks.iter().chain(tail.as_chunks().0).for_each(|block| mix(&mut state, block, &sines));
    std::array::from_fn(|byte| state[byte / 4].to_le_bytes()[byte % 4])
}

fn mix(state: &mut [u32; 4], block: &[u8; 64], sines: &[u32; 64]) {
    const TURNS: [[u32; 4]; 4] =
        [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];
    let [mut a, mut b, mut c, mut d] = *state;
    for (step, sine) in sines.iter().enumerate() {
        let (mixed, word) = match step / 16 {
            0 => (b & c | !b & d, step),
            1 => (d & b | !d & c, 5 * step + 1),
            2 => (b ^ c ^ d, 3 * step + 5),
            _ => (c ^ (b | !d), 7 * step),
        };
        let word = u32::from_le_bytes(block.as_chunks().0[word % 16]);
        let sum = a.wrapping_add(mixed).wrapping_add(*sine).wrapping_add(word);
        (a, b, c, d) = (d, b.wrapping_add(sum.rotate_left(TURNS[step / 16][step % 4])), b, c);
    }
    state.iter_mut().zip([a, b, c, d]).for_each(|(old, new)| *old = old.wrapping_add(new));
}
