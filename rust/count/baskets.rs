//! Documents as baskets: each pair of distinct items counts once.
//!
//! A basket of m > [`MAX_EXACT`] items is shuffled and dealt into groups, so that it has at most about
//! `MAX_EXACT`² pairs and every item still has some. Only pairs within a group count, and each weighs
//! (all pairs) / (pairs within groups), which keeps every cell's expected value.

use rayon::prelude::*;

use crate::corpus::END;
use crate::{Job, Result};

pub const MAX_EXACT: usize = 3000;
/// A group ends with the bits of its weight as an `f32`, and this bit, which no row has.
const GROUP_END: u32 = 1 << 31;

/// The groups of the documents that end in `tokens`, in consecutive parts, and the distinct items of the
/// document that goes on. With `by_size`, a pair in a basket of m items weighs 1/√(m − 1).
pub fn lay_out(tokens: &[u32], by_size: bool, job: &Job) -> Result<(Vec<Vec<u32>>, Vec<u32>)> {
    let (ended, open) =
        tokens.split_at(tokens.iter().rposition(|&token| token == END).map_or(0, |at| at + 1));
    let add = |(mut groups, mut items): (Vec<u32>, Vec<u32>), document: &[u32]| {
        job.check()?;
        distinct(document, &mut items);
        deal(&mut items, by_size, &mut groups);
        Ok((groups, items))
    };
    let parts = ended.par_split(|&token| token == END).try_fold(Default::default, add);
    let mut rest = Vec::new();
    distinct(open, &mut rest);
    Ok((parts.map(|part| part.map(|(groups, _)| groups)).collect::<Result<_>>()?, rest))
}

fn distinct(document: &[u32], items: &mut Vec<u32>) {
    document.clone_into(items);
    items.sort_unstable();
    items.dedup();
}

fn deal(items: &mut [u32], by_size: bool, out: &mut Vec<u32>) {
    let m = items.len();
    if m < 2 {
        return;
    }
    let mut count = 1;
    if m > MAX_EXACT {
        count = m.div_ceil((MAX_EXACT * MAX_EXACT / m).max(3));
        // Seeded by the items, so the sample is the same wherever the basket stands, on any machine.
        let seed =
            items.iter().fold(0_u64, |seed, &item| seed.wrapping_mul(1_000_003).wrapping_add(item.into()));
        let mut random = fastrand::Rng::with_seed(seed);
        (1..m).for_each(|at| items.swap(at, random.u64(..=at as u64) as usize));
    }
    let groups = (0..count).map(|group| &items[m * group / count..m * (group + 1) / count]);
    let pairs = |size: usize| size as f64 * (size as f64 - 1.0);
    let weight = pairs(m) / groups.clone().map(|group| pairs(group.len())).sum::<f64>();
    let weight = if by_size { weight / (m as f64 - 1.0).sqrt() } else { weight };
    for group in groups {
        out.extend_from_slice(group);
        out.push(GROUP_END | (weight as f32).to_bits());
    }
}

/// The items before and after position `at` in its group, and the group's weight.
#[inline(always)]
pub(super) fn around(tokens: &[u32], at: usize) -> (&[u32], &[u32], f32) {
    let (before, after) = (&tokens[..at], &tokens[at + 1..]);
    let start = before.iter().rposition(|&token| token >= GROUP_END).map_or(0, |end| end + 1);
    let end = after.iter().position(|&token| token >= GROUP_END).unwrap_or(after.len());
    (&before[start..], &after[..end], after.get(end).map_or(1.0, |bits| f32::from_bits(bits & !GROUP_END)))
}
