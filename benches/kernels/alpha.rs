use alphaembed::alpha::{self, Contexts, Index, SparseRows, Table};
use alphaembed::{Job, simd::Level};
use criterion::{Criterion, Throughput};
use ndarray::{Array2, s};

const WORDS: usize = 8_000;
const QUERIES: usize = 1_536;
const DIM: usize = 100;

pub fn bench(criterion: &mut Criterion) {
    let (level, job, mut rng) = (Level::new(), Job::default(), fastrand::Rng::with_seed(0));
    let mut random = |rows| Array2::from_shape_simple_fn((rows, DIM), || 1.2 * (rng.f32() - 0.5));
    let (u, v) = (random(QUERIES), random(WORDS));
    let (offsets, log_q) = (vec![0.0; WORDS], vec![-(WORDS as f64).ln(); WORDS]);
    let values = Table::new(v.view()).unwrap();
    let contexts = Contexts::new(v.view(), &offsets, &log_q, &values).unwrap();

    let mut group = criterion.benchmark_group("alpha");
    group.throughput(Throughput::Elements((QUERIES * WORDS) as u64));
    for (name, beta) in [("flat rows", 0.5), ("peaked rows", 20.0)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| alpha::attend(level, u.view(), &contexts, beta, &job).unwrap());
        });
    }
    group.bench_function("limit", |bencher| {
        bencher.iter(|| {
            let index = Index::new(level, v.view(), vec![0.0; WORDS], false, &job).unwrap();
            alpha::search(&index, v.view(), u.view(), 1, &[], &job).unwrap()
        });
    });

    let betas: Vec<f64> = (0..181).map(|step| -4.5 + f64::from(step) / 9.0).collect();
    group.throughput(Throughput::Elements(128 * WORDS as u64)).bench_function("sweep", |bencher| {
        bencher.iter(|| alpha::sweep(level, u.slice(s![..128, ..]), &contexts, &betas, &job).unwrap());
    });

    let (mut indptr, mut indices) = (vec![0], Vec::new());
    for _ in 0..QUERIES {
        indices.extend((0..WORDS as i32).filter(|_| rng.f32() < 0.05));
        indptr.push(indices.len() as i64);
    }
    let data: Vec<f64> = indices.iter().map(|_| 1.0 + rng.f64()).collect();
    let rows = SparseRows { indptr: &indptr, indices: &indices, data: &data };
    group.throughput(Throughput::Elements(data.len() as u64)).bench_function("distributions", |bencher| {
        bencher.iter(|| alpha::embed_distributions(level, rows, &log_q, 0.5, &values, &job).unwrap());
    });
}
