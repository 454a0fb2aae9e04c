//! Makes rows on all threads, and writes them in order into one CSR matrix.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Condvar, Mutex};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::sums::{Adder, Cells, Sums};
use crate::simd::Level;
use crate::{Job, Result};

/// The additions of a task, whose cells should stay in the cache until they are written.
const TASK_ADDITIONS: u64 = 1 << 16;
/// How many tasks a thread may finish ahead of the slowest, which bounds their memory.
const LEAD: usize = 8;
const POISONED: &str = "no holder panics";

/// Rows that are sums of many small terms.
pub trait Source: Sync {
    fn row_count(&self) -> usize;

    /// How many items, such as a word's positions, make up a row. Progress is counted in these.
    fn items(&self, row: usize) -> usize;

    /// About how many additions a row takes.
    fn additions(&self, row: usize) -> u64;

    /// Adds some of a row's items.
    fn add<const MARKS: u8>(
        &self,
        row: usize,
        items: Range<usize>,
        sums: Adder<'_, MARKS>,
        job: &Job,
    ) -> Result<()>;

    /// Whether sums of parts of a row add up as integers.
    fn splits(&self) -> bool;
}

/// Room for rows: the number of cells of each, and the cells.
pub struct Output<'a, T> {
    pub lengths: &'a mut [i64],
    pub columns: &'a mut [i32],
    pub values: &'a mut [T],
}

/// Writes the rows of `source` from `first` on, until they end or one doesn't fit, and says how many it wrote.
///
/// `shape` is the number of columns and of threads, each of which takes 8 bytes a column. `finish` turns a sum
/// into a value.
pub fn fill<T: Copy + Default + Send + Sync>(
    source: &impl Source,
    first: usize,
    (columns, threads): (usize, usize),
    finish: impl Fn(u64) -> T + Sync + Copy,
    output: Output<'_, T>,
    level: Level,
    job: &Job,
) -> Result<usize> {
    let end = source.row_count().min(first + output.lengths.len());
    let (mut rows, mut tasks) = (first..end, 1);
    while tasks < threads && !take_task(source, &mut rows, u64::MAX).is_empty() {
        tasks += 1;
    }
    let threads = tasks;
    let mut accumulators = (0..threads).map(|_| Sums::new(columns)).collect::<Result<Vec<_>>>()?;
    // Left to one thread, a row this long would hold up the others.
    let long = (LEAD as u64 * TASK_ADDITIONS).max(16 * (columns * threads) as u64);
    let long = if threads > 1 && source.splits() { long } else { u64::MAX };

    let queue = Queue::new(output, first..end, LEAD * threads);
    loop {
        while let Some(row) = queue.claim_long(source, long) {
            let mut cells = Cells::default();
            add_on_all(source, row, &mut accumulators, level, job)?;
            dispatch!(level, simd => accumulators[0].drain(simd, 0, finish, &mut cells));
            job.advance(queue.write(row, cells, source))?;
        }
        accumulators.par_iter_mut().with_max_len(1).try_for_each(|sums| {
            while let Some((rows, mut cells)) = queue.claim(source, long) {
                let start = rows.start;
                make_rows(source, rows, sums, finish, &mut cells, level, job)
                    .and_then(|()| job.advance(queue.write(start, cells, source)))
                    .inspect_err(|_| queue.stop())?;
            }
            Result::Ok(())
        })?;
        let state = queue.state.lock().expect(POISONED);
        if state.stopped || state.unclaimed.is_empty() {
            return Ok(state.written - first);
        }
    }
}

/// Takes a task's worth from the start of `rows`, and stops before a row of more than `long` additions.
fn take_task(source: &impl Source, rows: &mut Range<usize>, long: u64) -> Range<usize> {
    let (start, mut total) = (rows.start, 0);
    while rows.start < rows.end
        && total < TASK_ADDITIONS
        && let additions = source.additions(rows.start)
        && additions <= long
    {
        total += additions + 16;
        rows.start += 1;
    }
    start..rows.start
}

fn make_rows<T: Copy + Default>(
    source: &impl Source,
    rows: Range<usize>,
    sums: &mut Sums,
    finish: impl Fn(u64) -> T + Copy,
    cells: &mut Cells<T>,
    level: Level,
    job: &Job,
) -> Result<()> {
    for row in rows {
        let (marks, items) = (sums.marks_for(source.additions(row)), 0..source.items(row));
        match marks {
            0 => dispatch!(level, _ => source.add::<0>(row, items, sums.adder(), job)),
            1 => dispatch!(level, _ => source.add::<1>(row, items, sums.adder(), job)),
            _ => dispatch!(level, _ => source.add::<2>(row, items, sums.adder(), job)),
        }?;
        dispatch!(level, simd => sums.drain(simd, marks, finish, cells));
    }
    Ok(())
}

/// Sums a row into the first accumulator, with a share of its items on each thread.
fn add_on_all(source: &impl Source, row: usize, all: &mut [Sums], level: Level, job: &Job) -> Result<()> {
    let (items, threads) = (source.items(row), all.len());
    all.par_iter_mut().enumerate().with_max_len(1).try_for_each(|(thread, sums)| {
        let share = items * thread / threads..items * (thread + 1) / threads;
        dispatch!(level, _ => source.add::<0>(row, share, sums.adder(), job))
    })?;
    let mut step = 1;
    while step < threads {
        all.par_chunks_mut(2 * step).filter(|pair| pair.len() > step).for_each(|pair| {
            let (into, from) = pair.split_at_mut(step);
            for (sum, part) in into[0].sums.iter_mut().zip(from[0].sums.iter_mut()) {
                *sum += std::mem::take(part);
            }
        });
        step *= 2;
    }
    Ok(())
}

/// Hands out runs of rows, and gives each finished run its place once all before it have theirs.
struct Queue<'a, T> {
    state: Mutex<State<'a, T>>,
    moved: Condvar,
    max_waiting: usize,
}

struct State<'a, T> {
    unclaimed: Range<usize>,
    written: usize,
    stopped: bool,
    waiting: BTreeMap<usize, Cells<T>>,
    spare: Vec<Cells<T>>,
    free: Output<'a, T>,
}

impl<'a, T: Copy + Default> Queue<'a, T> {
    fn new(free: Output<'a, T>, rows: Range<usize>, max_waiting: usize) -> Self {
        let (waiting, spare) = Default::default();
        let state = State { written: rows.start, unclaimed: rows, stopped: false, waiting, spare, free };
        Self { state: Mutex::new(state), moved: Condvar::new(), max_waiting }
    }

    /// The next row, if it takes more than `long` additions.
    fn claim_long(&self, source: &impl Source, long: u64) -> Option<usize> {
        let mut state = self.state.lock().expect(POISONED);
        state.unclaimed.clone().next().filter(|&row| !state.stopped && source.additions(row) > long)?;
        state.unclaimed.next()
    }

    /// The next rows before such a row, and empty buffers for them.
    fn claim(&self, source: &impl Source, long: u64) -> Option<(Range<usize>, Cells<T>)> {
        let too_far = |state: &mut State<T>| !state.stopped && state.waiting.len() >= self.max_waiting;
        let mut state = self.moved.wait_while(self.state.lock().expect(POISONED), too_far).expect(POISONED);
        let rows = take_task(source, &mut state.unclaimed, long);
        (!state.stopped && !rows.is_empty()).then(|| (rows, state.spare.pop().unwrap_or_default()))
    }

    /// Takes the cells of the rows from `start` on, writes all whose turn has come, and says how many items
    /// those had.
    fn write(&self, start: usize, cells: Cells<T>, source: &impl Source) -> u64 {
        let mut state = self.state.lock().expect(POISONED);
        state.waiting.insert(start, cells);
        let mut items = 0;
        while let (false, start) = (state.stopped, state.written)
            && let Some(mut cells) = state.waiting.remove(&start)
        {
            while cells.len > state.free.columns.len().min(state.free.values.len()) {
                cells.len -= cells.lengths.pop().unwrap_or(0) as usize;
                state.stopped = true;
            }
            let rows = cells.lengths.len();
            state.written += rows;
            let lengths = state.free.lengths.split_off_mut(..rows).unwrap_or_default();
            let columns = state.free.columns.split_off_mut(..cells.len).unwrap_or_default();
            let values = state.free.values.split_off_mut(..cells.len).unwrap_or_default();
            drop(state);
            self.moved.notify_all();

            lengths.copy_from_slice(&cells.lengths);
            columns.copy_from_slice(&cells.columns[..cells.len]);
            values.copy_from_slice(&cells.values[..cells.len]);
            items += (start..start + rows).map(|row| source.items(row) as u64).sum::<u64>();
            cells.lengths.clear();
            cells.len = 0;
            state = self.state.lock().expect(POISONED);
            state.spare.push(cells);
        }
        items
    }

    fn stop(&self) {
        self.state.lock().expect(POISONED).stopped = true;
        self.moved.notify_all();
    }
}
