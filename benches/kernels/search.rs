//! Indexing 100,000 vectors of 100 values, and finding their neighbours.

use alphaembed::alpha::{self, Index};
use alphaembed::{Job, simd::Level};
use criterion::Criterion;
use ndarray::{Array2, s};

pub fn bench(criterion: &mut Criterion) {
    let (job, mut random) = (&Job::default(), fastrand::Rng::with_seed(0));
    let keys = Array2::from_shape_simple_fn((100_000, 100), || random.f32() - 0.5);
    let build = || Index::new(Level::new(), keys.view(), Vec::new(), true, job).unwrap();
    let index = build();

    let mut group = criterion.benchmark_group("search");
    group.bench_function("index", |bencher| bencher.iter(build));
    for (queries, k) in [(1, 10), (1, 1000), (384, 10)] {
        group.bench_function(format!("{queries} queries, k = {k}"), |bencher| {
            bencher.iter(|| {
                alpha::search(&index, keys.view(), keys.slice(s![..queries, ..]), k, &[], job).unwrap()
            });
        });
    }
}
