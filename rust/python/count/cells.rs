//! Rows of token ids → cells.

use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::{Array, Runner, concatenate};
use crate::count::{self, Context, Contexts, Matrix, Output, Source, Sum, Term, baskets};

/// The first row to make, the number of columns and of threads, and room for lengths and columns.
type Target<'py> = (usize, (usize, usize), PyReadwriteArray1<'py, i64>, PyReadwriteArray1<'py, i32>);
/// The fields of a [`Matrix`].
type Part<'py, T> = (
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i32>,
    PyReadonlyArray1<'py, T>,
    Option<PyReadonlyArray1<'py, u32>>,
);

/// Room for finished counts, or for fixed-point sums that others will join.
#[derive(FromPyObject)]
enum Values<'py> {
    Finished(PyReadwriteArray1<'py, f32>),
    Partial(PyReadwriteArray1<'py, u64>),
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Positions>()?;
    module.add_function(wrap_pyfunction!(lay_out_baskets, module)?)?;
    module.add_function(wrap_pyfunction!(occurrences, module)?)?;
    module.add_function(wrap_pyfunction!(count_rows, module)?)?;
    module.add_function(wrap_pyfunction!(merge_rows, module)?)?;
    module.add_function(wrap_pyfunction!(add_rows, module)?)
}

#[pyfunction]
fn lay_out_baskets<'py>(
    py: Python<'py>,
    runner: &Runner,
    tokens: PyReadonlyArray1<'py, u32>,
    by_size: bool,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>)> {
    let tokens = tokens.as_slice()?;
    let (groups, rest) = runner.run(py, |job| baskets::lay_out(tokens, by_size, job))?;
    Ok((concatenate(py, runner, &groups)?, rest.into_pyarray(py)))
}

#[pyfunction]
fn occurrences<'py>(
    py: Python<'py>,
    runner: &Runner,
    tokens: PyReadonlyArray1<'py, u32>,
    rows: u32,
) -> PyResult<Array<'py, i64>> {
    let tokens = tokens.as_slice()?;
    Ok(runner.run(py, |job| count::occurrences(tokens, rows, job))?.into_pyarray(py))
}

#[pyclass(frozen)]
struct Positions(count::Positions);

#[pymethods]
impl Positions {
    #[new]
    fn new(
        py: Python<'_>,
        runner: &Runner,
        tokens: PyReadonlyArray1<'_, u32>,
        centres: (usize, usize),
        rows: (u32, u32),
    ) -> PyResult<Self> {
        let tokens = tokens.as_slice()?;
        runner
            .run(py, |job| count::Positions::new(tokens, centres.0..centres.1, rows.0..rows.1, job).map(Self))
    }
}

/// Counts rows. The context is the fixed-point weights, or `None` for baskets, whether it is symmetric, and
/// the fixed-point value of 1.
#[pyfunction]
fn count_rows(
    py: Python<'_>,
    runner: &Runner,
    tokens: PyReadonlyArray1<'_, u32>,
    positions: &Positions,
    context: (Option<Vec<u64>>, bool, f64),
    target: Target<'_>,
    values: Values<'_>,
) -> PyResult<usize> {
    let (weights, symmetric, one) = context;
    let context =
        weights.as_ref().map_or(Context::Basket { one }, |weights| Context::Window { weights, symmetric });
    let source = Contexts { tokens: tokens.as_slice()?, positions: &positions.0, context };
    match values {
        Values::Finished(values) => fill(py, runner, &source, target, values, rounding(one)),
        Values::Partial(values) => fill(py, runner, &source, target, values, |sum| sum),
    }
}

/// Sums rows of fixed-point counts, and finishes them.
#[pyfunction]
fn merge_rows(
    py: Python<'_>,
    runner: &Runner,
    parts: Vec<Part<'_, u64>>,
    one: f64,
    target: Target<'_>,
    values: PyReadwriteArray1<'_, f32>,
) -> PyResult<usize> {
    fill(py, runner, &sum(&parts)?, target, values, rounding(one))
}

/// Sums rows of finished counts.
#[pyfunction]
fn add_rows(
    py: Python<'_>,
    runner: &Runner,
    parts: Vec<Part<'_, f32>>,
    target: Target<'_>,
    values: PyReadwriteArray1<'_, f32>,
) -> PyResult<usize> {
    fill(py, runner, &sum(&parts)?, target, values, |bits| f64::from_bits(bits) as f32)
}

/// Sums are below 2⁶³, and `one` is a power of two, so only the conversion rounds.
fn rounding(one: f64) -> impl Fn(u64) -> f32 + Copy + Send + Sync {
    let unit = one.recip() as f32;
    move |sum| sum as i64 as f32 * unit
}

fn sum<'a, T: Term + Element>(parts: &'a [Part<'_, T>]) -> PyResult<Sum<'a, T>> {
    let matrix = |(starts, stops, columns, values, new_columns): &'a Part<'_, T>| {
        Ok(Matrix {
            starts: starts.as_slice()?,
            stops: stops.as_slice()?,
            columns: columns.as_slice()?,
            values: values.as_slice()?,
            new_columns: new_columns.as_ref().map(|new| new.as_slice()).transpose()?,
        })
    };
    parts.iter().map(matrix).collect::<PyResult<_>>().map(Sum)
}

fn fill<T: Element + Copy + Default>(
    py: Python<'_>,
    runner: &Runner,
    source: &impl Source,
    (first, shape, mut lengths, mut columns): Target<'_>,
    mut values: PyReadwriteArray1<'_, T>,
    finish: impl Fn(u64) -> T + Copy + Send + Sync,
) -> PyResult<usize> {
    let (lengths, columns, values) =
        (lengths.as_slice_mut()?, columns.as_slice_mut()?, values.as_slice_mut()?);
    runner.run(py, |job| {
        count::fill(source, first, shape, finish, Output { lengths, columns, values }, runner.level, job)
    })
}
