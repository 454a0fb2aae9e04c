//! The rows of X against their definition, for any chunks, threads and room for the output.

use std::collections::BTreeMap;

use alphaembed::Job;
use alphaembed::corpus::END;
use alphaembed::count::{Context, Contexts, Output, Positions, fill};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WORDS: u32 = 70;
type Cells = BTreeMap<(usize, i32), u64>;

fn definition(tokens: &[u32], weights: &[u64], symmetric: bool) -> Cells {
    let mut cells = Cells::new();
    for document in tokens.split(|&token| token == END) {
        for (at, &left) in document.iter().enumerate() {
            for (&right, &weight) in document[at + 1..].iter().zip(weights) {
                *cells.entry((left as usize, right as i32)).or_default() += weight;
                *cells.entry((right as usize, left as i32)).or_default() += weight * u64::from(symmetric);
            }
        }
    }
    cells.retain(|_, sum| *sum > 0);
    cells
}

/// Adds the rows of `source` to `cells`, through buffers of `room` cells.
fn gather(source: &Contexts<'_>, threads: usize, room: usize, cells: &mut Cells) {
    let (mut lengths, mut columns, mut values) = (vec![0; WORDS as usize], vec![0; room], vec![0; room]);
    let mut row = 0;
    while row < WORDS as usize {
        let output = Output { lengths: &mut lengths, columns: &mut columns, values: &mut values };
        let (shape, level) = ((WORDS as usize, threads), alphaembed::simd::Level::new());
        let made = fill(source, row, shape, |sum| sum, output, level, &Job::default()).unwrap();
        assert!(made > 0);
        let mut written = columns.iter().zip(&values);
        for &length in &lengths[..made] {
            for (&column, &value) in written.by_ref().take(length as usize) {
                *cells.entry((row, column)).or_default() += value;
            }
            row += 1;
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn two_chunks_sum_to_the_definition(
        tokens in prop::collection::vec(prop_oneof![1 => Just(END), 30 => 0..3_u32, 30 => 0..WORDS], 0..9000),
        weights in prop::collection::vec(0..1000_u64, 1..20),
        symmetric: bool,
        cut: prop::sample::Index,
        threads in 1..5_usize,
        room in WORDS as usize..6000,
    ) {
        let (cut, mut cells) = (cut.index(tokens.len() + 1), Cells::new());
        for centres in [0..cut, cut..tokens.len()] {
            let positions = &Positions::new(&tokens, centres, 0..WORDS, &Job::default()).unwrap();
            let context = Context::Window { weights: &weights, symmetric };
            gather(&Contexts { tokens: &tokens, positions, context }, threads, room, &mut cells);
        }
        prop_assert_eq!(cells, definition(&tokens, &weights, symmetric));
    }
}
