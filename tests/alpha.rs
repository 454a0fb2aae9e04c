//! The α kernels against their float64 definitions, on each SIMD level. These need no Python, so they also run
//! on a cross-built target.

use alphaembed::alpha::{self, Contexts, Index, SparseRows, Sums, Table};
use alphaembed::{Job, simd};
use ndarray::{Array1, Array2, ArrayView1};

const N: usize = 2_013;
const M: usize = 71;
const DIM: usize = 23;

fn random(seed: u64, rows: usize) -> Array2<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Array2::from_shape_simple_fn((rows, DIM), || rng.f32() - 0.5)
}

fn assert_close(found: Array1<f64>, exact: ArrayView1<f64>, context: &str) {
    let error = found - exact;
    assert!(error.dot(&error).sqrt() <= 1e-4 * exact.dot(&exact).sqrt(), "{context}");
}

#[test]
fn attention_and_sweeps_match_the_definition() {
    let (u, v, values) = (random(1, M), random(2, N), random(3, N));
    let offsets: Vec<f32> = random(4, N).column(0).to_vec();
    let log_q: Vec<f64> = (1..=N).map(|rank| -(rank as f64).ln()).collect();
    let table = Table::new(values.view()).unwrap();
    let contexts = Contexts::new(v.view(), &offsets, &log_q, &table).unwrap();
    let t = u.mapv(f64::from).dot(&v.mapv(f64::from).t()) + Array1::from(offsets.clone()).mapv(f64::from);
    let unscaled = |sums: &Sums, row: usize| sums.sums.row(row).mapv(f64::from) * sums.exponents[row].exp2();

    let betas = [-25.0, -4.0, 1e-9, 0.5, 10.0, 25.0];
    for (name, level) in simd::levels() {
        let swept = alpha::sweep(level, u.view(), &contexts, &betas, &Job::default()).unwrap();
        for (index, &beta) in betas.iter().enumerate() {
            let weights = t.mapv(|t| (beta * t).exp_m1()) * Array1::from(log_q.clone()).mapv(f64::exp);
            let alone = alpha::attend(level, u.view(), &contexts, beta, &Job::default()).unwrap();
            for (row, exact) in weights.dot(&values.mapv(f64::from)).rows().into_iter().enumerate() {
                assert_close(unscaled(&alone, row), exact, &format!("{name}, β = {beta}"));
                assert_close(
                    unscaled(&swept, row * betas.len() + index),
                    exact,
                    &format!("{name}, swept β = {beta}"),
                );
            }
        }
    }
}

#[test]
fn search_finds_the_float64_best() {
    let (u, v, biases) = (random(1, M), random(2, N), random(3, N).column(0).mapv(f64::from));
    let scores = u.mapv(f64::from).dot(&v.mapv(f64::from).t()) + &biases;
    for (name, level) in simd::levels() {
        let index = Index::new(level, v.view(), biases.to_vec(), false, &Job::default()).unwrap();
        let hits = alpha::search(&index, v.view(), u.view(), 7, &[], &Job::default()).unwrap();
        for (hits, scores) in hits.rows().into_iter().zip(scores.rows()) {
            let mut ranked: Vec<usize> = (0..N).collect();
            ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            assert_eq!(hits.mapv(|hit| hit.row as usize).to_vec(), ranked[..7], "{name}");
        }
    }
}

#[test]
fn a_sparse_product_matches_the_dense_one() {
    let (mut rng, values) = (fastrand::Rng::with_seed(0), random(1, N));
    let dense = Array2::from_shape_simple_fn((300, N), || (rng.f32() - 0.9).max(0.0));
    let (mut indptr, mut indices, mut data) = (vec![0], Vec::new(), Vec::new());
    for row in dense.rows() {
        for (column, &value) in (0..).zip(row).filter(|(_, value)| **value > 0.0) {
            indices.push(column);
            data.push(value);
        }
        indptr.push(data.len() as i64);
    }
    let (rows, table) =
        (SparseRows { indptr: &indptr, indices: &indices, data: &data }, Table::new(values.view()).unwrap());
    let exact = dense.mapv(f64::from).dot(&values.mapv(f64::from));
    for (name, level) in simd::levels() {
        let found = alpha::sparse_product(level, rows, &table, &Job::default()).unwrap();
        for (found, exact) in found.rows().into_iter().zip(exact.rows()) {
            assert_close(found.mapv(f64::from), exact, name);
        }
    }
}
