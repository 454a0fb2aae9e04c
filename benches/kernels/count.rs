//! Tokenising and counting, on text whose words follow Zipf's law.

use alphaembed::Job;
use alphaembed::corpus::{END, Layout, Spelling, Text, Tokenizer};
use alphaembed::count::{Context, Contexts, Output, Positions, fill};
use alphaembed::simd::Level;
use criterion::{Criterion, Throughput};

const TOKENS: usize = 2_000_000;
const WORDS: u32 = 50_000;
const WINDOW: u64 = 10;

pub fn bench(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(0);
    let token = |at| if at % 500 == 499 { END } else { f64::from(WORDS).powf(random.f64()) as u32 - 1 };
    let tokens: Vec<_> = (0..TOKENS).map(token).collect();
    let text: String =
        tokens.iter().map(|&id| if id == END { "\n".into() } else { format!("w{id} ") }).collect();
    let (job, level, threads) = (Job::default(), Level::new(), rayon::current_num_threads());

    let mut group = criterion.benchmark_group("count");
    group.sample_size(10).throughput(Throughput::Elements(TOKENS as u64));
    group.bench_function("tokenize", |bencher| {
        bencher.iter(|| {
            let mut tokenizer =
                Tokenizer::new(Spelling { words: true, lowercase: true }, vec![], threads).unwrap();
            let text = Text { bytes: text.as_bytes(), layout: Layout::Lines, name: "" };
            (tokenizer.add_texts(&[text], level, &job).unwrap(), tokenizer.take_words(&job).unwrap())
        });
    });

    let weights: Vec<_> = (1..=WINDOW).map(|distance| (1 << 32) / distance).collect();
    let room = TOKENS * 2 * WINDOW as usize;
    let (mut lengths, mut columns, mut values) = (vec![0; WORDS as usize], vec![0; room], vec![0.0; room]);
    group.bench_function("rows", |bencher| {
        bencher.iter(|| {
            let positions = &Positions::new(&tokens, 0..TOKENS, 0..WORDS, &job).unwrap();
            let context = Context::Window { weights: &weights, symmetric: true };
            let source = Contexts { tokens: &tokens, positions, context };
            let output = Output { lengths: &mut lengths, columns: &mut columns, values: &mut values };
            fill(&source, 0, (WORDS as usize, threads), |sum| sum as i64 as f32, output, level, &job).unwrap()
        });
    });
    group.finish();
}
