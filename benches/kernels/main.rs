//! Criterion benches of every kernel, on seeded synthetic data.

mod alpha;
mod blend;
mod corpora;
mod count;
mod formats;
mod glove;
mod search;

criterion::criterion_group!(
    kernels,
    corpora::bench,
    count::bench,
    glove::bench,
    blend::bench,
    alpha::bench,
    search::bench,
    formats::bench
);
criterion::criterion_main!(kernels);
