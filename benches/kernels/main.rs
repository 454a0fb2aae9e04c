//! Criterion benches of every kernel, on seeded synthetic data.

mod alpha;
mod blend;
mod corpora;
mod count;
mod formats;
mod glove;
mod search;

use std::time::Duration;

use criterion::Criterion;

criterion::criterion_group! {
    name = kernels;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(2));
    targets = corpora::bench, count::bench, glove::bench, blend::bench, alpha::bench, search::bench, formats::bench
}
criterion::criterion_main!(kernels);
