//! Trains many tiles at once, with the result of training them one by one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};

use super::kernel::{Rule, train_tile};
use super::parameters::Block;
use super::tiles::Cell;
use crate::simd::Level;
use crate::{Error, Job, Result};

pub struct Tile<'a> {
    pub word_block: usize,
    pub context_block: usize,
    pub cells: &'a [Cell],
}

/// A block that its tiles use in a fixed order.
struct Queue<'a> {
    /// The block, and how many tiles have used it.
    state: Mutex<(Block<'a>, usize)>,
    moved: Condvar,
}

impl<'a> Queue<'a> {
    fn wait(&self, turn: usize) -> Turn<'_, 'a> {
        let state = self.state.lock().and_then(|state| self.moved.wait_while(state, |state| state.1 != turn));
        Turn { state: state.expect("no holder panics"), moved: &self.moved }
    }
}

/// The use of a block. It passes to the next tile when this is dropped.
struct Turn<'q, 'a> {
    state: MutexGuard<'q, (Block<'a>, usize)>,
    moved: &'q Condvar,
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.state.1 += 1;
        self.moved.notify_all();
    }
}

/// Trains `tiles` on `values`, which holds `blocks` word blocks and then as many context blocks, and returns
/// each tile's cost.
///
/// Threads take the tiles in order. A tile waits only for the earlier ones that share a block with it, so
/// there is no barrier, and the earliest unfinished tile can always run.
pub fn train_tiles(
    level: Level,
    rule: Rule,
    tiles: &[Tile],
    values: &mut [f32],
    blocks: usize,
    job: &Job,
) -> Result<Vec<f64>> {
    if tiles.iter().any(|tile| tile.word_block.max(tile.context_block) >= blocks) {
        return Err(Error::Invalid(format!("a tile lies outside the {blocks} × {blocks} tiles of X")));
    }
    let queues: Vec<_> = (rule.layout.split(values, blocks)?)
        .map(|block| Queue { state: Mutex::new((Block::new(block, rule.layout), 0)), moved: Condvar::new() })
        .collect();
    let mut uses = vec![0; queues.len()];
    let mut ticket = |block: usize| {
        uses[block] += 1;
        (&queues[block], uses[block] - 1)
    };
    let tickets: Vec<_> =
        tiles.iter().map(|tile| [ticket(tile.word_block), ticket(blocks + tile.context_block)]).collect();

    let taken = AtomicUsize::new(0);
    let finished = rayon::broadcast(|_| -> Result<_> {
        let mut costs = Vec::new();
        loop {
            let index = taken.fetch_add(1, Relaxed);
            let Some(tile) = tiles.get(index) else { return Ok(costs) };
            let [mut words, mut contexts] = tickets[index].map(|(queue, turn)| queue.wait(turn));
            job.check()?;
            costs.push((
                index,
                train_tile(level, rule, tile.cells, &mut words.state.0, &mut contexts.state.0, job)?,
            ));
        }
    });
    let mut costs = vec![0.0; tiles.len()];
    for share in finished {
        for (index, cost) in share? {
            costs[index] = cost;
        }
    }
    Ok(costs)
}
