//! Tokenising, counting windows and baskets, and adding counts, on text whose words follow Zipf's law.

use alphaembed::Job;
use alphaembed::corpus::{END, Layout, Spelling, Text, Tokenizer};
use alphaembed::count::{Context, Contexts, Matrix, Output, Positions, Source, Sum, baskets, fill};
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
    group.throughput(Throughput::Elements(TOKENS as u64));
    group.bench_function("tokenize", |bencher| {
        bencher.iter(|| {
            let mut tokenizer =
                Tokenizer::new(Spelling { words: true, lowercase: true }, vec![], threads).unwrap();
            let text = Text { bytes: text.as_bytes(), layout: Layout::Lines, name: "" };
            (tokenizer.add_texts(&[text], level, &job).unwrap(), tokenizer.take_words(&job).unwrap())
        });
    });

    let room = TOKENS * 2 * WINDOW as usize;
    let mut out = (vec![0; WORDS as usize], vec![0; room], vec![0.0; room]);
    let count = |tokens: &[u32], context, out: &mut Cells| {
        let positions = &Positions::new(tokens, 0..tokens.len(), 0..WORDS, &job).unwrap();
        write(&Contexts { tokens, positions, context }, out);
    };
    let orders: Vec<_> = tokens.chunks(WINDOW as usize).flat_map(|items| [items, &[END]].concat()).collect();
    group.bench_function("baskets", |bencher| {
        let groups = || baskets::lay_out(&orders, false, &job).unwrap().0.concat();
        bencher.iter(|| count(&groups(), Context::Basket { one: 1.0 }, &mut out));
    });

    let weights: Vec<_> = (1..=WINDOW).map(|distance| (1 << 32) / distance).collect();
    let window = Context::Window { weights: &weights, symmetric: true };
    group.bench_function("rows", |bencher| bencher.iter(|| count(&tokens, window, &mut out)));

    count(&tokens, window, &mut out);
    let (lengths, columns, values) = &out.clone();
    let bounds: Vec<_> = [0]
        .iter()
        .chain(lengths)
        .scan(0, |sum, length| Some(*sum + length).inspect(|&at| *sum = at))
        .collect();
    let matrix = || Matrix { starts: &bounds, stops: &bounds[1..], columns, values, new_columns: None };
    group.bench_function("add", |bencher| bencher.iter(|| write(&Sum(vec![matrix(), matrix()]), &mut out)));
    group.finish();
}

type Cells = (Vec<i64>, Vec<i32>, Vec<f32>);

fn write(source: &impl Source, (lengths, columns, values): &mut Cells) {
    let (shape, output) =
        ((WORDS as usize, rayon::current_num_threads()), Output { lengths, columns, values });
    fill(source, 0, shape, |sum| sum as i64 as f32, output, Level::new(), &Job::default()).unwrap();
}
