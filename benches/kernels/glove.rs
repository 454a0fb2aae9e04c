//! Building the tiles, and an epoch, on Zipf-distributed cells.

use alphaembed::glove::tiles::{self, Cell, Rows};
use alphaembed::glove::{self, Layout, Rule, Tile};
use alphaembed::{Job, simd};
use bytemuck::Zeroable;
use criterion::{Criterion, Throughput};
use rayon::prelude::*;
use std::sync::atomic::AtomicBool;

const WORDS: usize = 20_000;
const BLOCKS: usize = 32;

/// X in CSR form. As in text, a pair's count falls with the ranks of both words.
fn counts() -> (Vec<i64>, Vec<i32>, Vec<f32>) {
    let mut random = fastrand::Rng::with_seed(0);
    let (mut indptr, mut indices, mut data) = (vec![0], Vec::new(), Vec::new());
    for row in 0..WORDS {
        for column in 0..WORDS {
            let expected = 5e4 / ((row + 1) * (column + 1)) as f32;
            if random.f32() < expected {
                indices.push(column as i32);
                data.push(0.1 + expected / 3.0);
            }
        }
        indptr.push(data.len() as i64);
    }
    (indptr, indices, data)
}

/// Each strip, with the sizes of its tiles.
fn strips(rows: &Rows, job: &Job) -> Vec<(Vec<Cell>, Vec<usize>)> {
    let lengths: Vec<Vec<u32>> = (0..BLOCKS)
        .map(|block| {
            rows.indptr
                .windows(2)
                .skip(block)
                .step_by(BLOCKS)
                .map(|ends| (ends[1] - ends[0]) as u32)
                .collect()
        })
        .collect();
    let mut strips: Vec<_> =
        lengths.iter().map(|rows| vec![Cell::zeroed(); rows.iter().sum::<u32>() as usize]).collect();
    let used: Vec<_> = (0..WORDS).map(|_| AtomicBool::new(false)).collect();
    tiles::deal(rows, &mut strips.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>(), &used, job).unwrap();
    (strips, lengths)
        .into_par_iter()
        .map_init(Vec::new, |spare, (mut strip, lengths)| {
            let sizes = tiles::cut(&mut strip, &lengths, BLOCKS, 0, spare, job).unwrap();
            (strip, sizes)
        })
        .collect()
}

pub fn bench(criterion: &mut Criterion) {
    let (job, (indptr, indices, data)) = (&Job::default(), counts());
    let rows =
        Rows { blocks: BLOCKS, first_block: 0, first: 0, indptr: &indptr, indices: &indices, data: &data };
    let mut group = criterion.benchmark_group("glove");
    group.throughput(Throughput::Elements(data.len() as u64));
    group.bench_function("tiles", |bencher| bencher.iter(|| strips(&rows, job)));

    let strips = strips(&rows, job);
    let order: Vec<_> = (0..BLOCKS * BLOCKS)
        .map(|index| {
            let (word_block, context_block) = (index % BLOCKS, (index + index / BLOCKS) % BLOCKS);
            let (strip, sizes) = &strips[word_block];
            let start = sizes[..context_block].iter().sum();
            Tile { word_block, context_block, cells: &strip[start..][..sizes[context_block]] }
        })
        .collect();
    let level = simd::level(std::env::var("ALPHAEMBED_SIMD").ok().as_deref()).unwrap();
    for dim in [25, 100, 300] {
        let layout = Layout { dim };
        let rule = Rule { layout, x_max: 100.0, power: 0.75, learning_rate: 0.05 };
        let floats = 2 * WORDS * layout.stride();
        let mut memory = vec![0.0; floats + 16];
        let skip = memory.as_ptr().align_offset(64);
        let values = &mut memory[skip..][..floats];
        glove::initialize(values, layout, BLOCKS, 0, job).unwrap();
        group.bench_function(format!("epoch/{dim}"), |bencher| {
            bencher.iter(|| glove::train_tiles(level, rule, &order, values, BLOCKS, job).unwrap());
        });
    }
}
