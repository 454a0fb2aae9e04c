//! The spelling step, on words made of a stem and an ending.

use alphaembed::{Job, blend};
use criterion::{Criterion, Throughput};
use ndarray::Array2;

const ENDINGS: [&str; 5] = ["", "s", "ing", "ed", "ation"];
const STEMS: usize = 4_000;
const DIM: usize = 100;

pub fn bench(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(0);
    let stems = (0..STEMS).map(|_| (0..6).map(|_| random.char('a'..='l')).collect::<String>());
    let words: Vec<_> = stems.flat_map(|stem| ENDINGS.map(|ending| format!("{stem}{ending}"))).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let vectors = Array2::from_shape_simple_fn((words.len(), DIM), || random.f32() - 0.5);
    let mut out = vec![0.0; vectors.len()];
    let mut group = criterion.benchmark_group("blend");
    group.throughput(Throughput::Elements(words.len() as u64));
    group.bench_function("spelling", |bencher| {
        bencher.iter(|| blend::add_spelling(&words, vectors.view(), 0.1, &mut out, &Job::default()).unwrap());
    });
}
