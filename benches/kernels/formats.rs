//! Writing and parsing 20,000 vectors of 100 values, and reading as many shuffled co-occurrence records.

use alphaembed::Job;
use alphaembed::formats::{Table, binary, cells::Cells, text, write};
use criterion::{Criterion, Throughput};

const ROWS: usize = 20_000;
const DIM: usize = 100;

pub fn bench(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(0);
    let values: Vec<f32> = (0..ROWS * DIM).map(|_| random.f32() - 0.5).collect();
    let names: Vec<String> = (0..ROWS).map(|row| format!("word{row}")).collect();
    let words: Vec<&[u8]> = names.iter().map(String::as_bytes).collect();
    let job = &Job::default();

    let mut group = criterion.benchmark_group("formats");
    group.throughput(Throughput::Elements(values.len() as u64));
    for (name, is_binary) in [("text", false), ("binary", true)] {
        let write = || write::rows(&words, &values, is_binary, None, job).unwrap();
        let bytes = write().concat();
        let read = || {
            let table = &mut Table::new(DIM, ROWS).unwrap();
            if is_binary { binary::read(table, &bytes, job) } else { text::read(table, &bytes, 1, job) }
                .unwrap()
        };
        group.bench_function(format!("write {name}"), |bencher| bencher.iter(write));
        group.bench_function(format!("read {name}"), |bencher| bencher.iter(read));
    }

    let record = |value: &f32| {
        let [row, column] = [(); 2].map(|()| random.u128(1..=ROWS as u128));
        (row | column << 32 | u128::from(f64::from(value.abs()).to_bits()) << 64).to_le_bytes()
    };
    let records: Vec<u8> = values.iter().flat_map(record).collect();
    group.bench_function("read records", |bencher| {
        bencher.iter(|| {
            let mut cells = Cells::new(ROWS);
            cells.read(&records, job).and_then(|()| cells.into_csr(job)).unwrap()
        });
    });
    group.finish();
}
