//! Bindings of [`crate::glove`]. Python holds a cell as one `uint64`.

use std::sync::atomic::AtomicBool;

use bytemuck::{cast_slice, cast_slice_mut};
use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArrayDyn,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runner::Runner;
use crate::glove::tiles::{self, Cell};
use crate::glove::{self, Layout, Rule, Tile};

/// `dim`, `x_max`, `power` and `learning_rate`.
type Settings = (u16, f64, f32, f32);

fn cells_of<'a>(arrays: &'a mut [PyReadwriteArray1<'_, u64>]) -> PyResult<Vec<&'a mut [Cell]>> {
    arrays.iter_mut().map(|array| Ok(cast_slice_mut(array.as_slice_mut()?))).collect()
}

#[pyfunction]
fn width(dim: u16) -> usize {
    Layout { dim: dim.into() }.width()
}

#[pyfunction]
fn initialize(
    py: Python<'_>,
    runner: &Runner,
    mut values: PyReadwriteArrayDyn<'_, f32>,
    dim: u16,
    blocks: usize,
    seed: u64,
) -> PyResult<()> {
    let values = values.as_slice_mut()?;
    runner.run(py, |job| glove::initialize(values, Layout { dim: dim.into() }, blocks, seed, job))
}

#[pyfunction]
fn deal(
    py: Python<'_>,
    runner: &Runner,
    place: (usize, usize, usize),
    csr: (PyReadonlyArray1<'_, i64>, PyReadonlyArray1<'_, i32>, PyReadonlyArray1<'_, f32>),
    mut parts: Vec<PyReadwriteArray1<'_, u64>>,
    mut used_columns: PyReadwriteArray1<'_, bool>,
) -> PyResult<f32> {
    let (blocks, first_block, first) = place;
    let (indptr, indices, data) = (csr.0.as_slice()?, csr.1.as_slice()?, csr.2.as_slice()?);
    let rows = tiles::Rows { blocks, first_block, first, indptr, indices, data };
    let mut parts = cells_of(&mut parts)?;
    let used_columns = used_columns.as_slice_mut()?;
    let shared: Vec<_> = used_columns.iter().map(|&used| AtomicBool::new(used)).collect();
    let largest = runner.run(py, |job| tiles::deal(&rows, &mut parts, &shared, job))?;
    used_columns.iter_mut().zip(shared).for_each(|(used, shared)| *used = shared.into_inner());
    Ok(largest)
}

#[pyfunction]
fn cut(
    py: Python<'_>,
    runner: &Runner,
    mut strips: Vec<PyReadwriteArray1<'_, u64>>,
    lengths: Vec<PyReadonlyArray1<'_, u32>>,
    seeds: Vec<u64>,
    blocks: u16,
) -> PyResult<Vec<Vec<usize>>> {
    let strips = cells_of(&mut strips)?;
    let lengths = lengths.iter().map(|lengths| lengths.as_slice()).collect::<Result<Vec<_>, _>>()?;
    runner.run(py, |job| {
        (strips, lengths, seeds)
            .into_par_iter()
            .map_init(Vec::new, |spare, (strip, lengths, seed)| {
                tiles::cut(strip, lengths, blocks.into(), seed, spare, job)
            })
            .collect()
    })
}

#[pyfunction]
fn train_tiles<'py>(
    py: Python<'py>,
    runner: &Runner,
    settings: Settings,
    cells: PyReadonlyArray1<'_, u64>,
    plan: PyReadonlyArray2<'_, i64>,
    mut values: PyReadwriteArrayDyn<'_, f32>,
    blocks: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (dim, x_max, power, learning_rate) = settings;
    let rule = Rule { layout: Layout { dim: dim.into() }, x_max, power, learning_rate };
    let (level, values) = (runner.level, values.as_slice_mut()?);
    let cells: &[Cell] = cast_slice(cells.as_slice()?);
    let tiles = plan.as_slice()?.as_chunks().0.iter().map(|entry: &[i64; 4]| {
        let [word_block, context_block, start, stop] = entry.map(|value| value as usize);
        Some(Tile { word_block, context_block, cells: cells.get(start..stop)? })
    });
    let tiles: Vec<_> =
        tiles.collect::<Option<_>>().ok_or_else(|| PyValueError::new_err("a tile lies outside the cells"))?;
    let costs = runner.run(py, |job| glove::train_tiles(level, rule, &tiles, values, blocks, job))?;
    Ok(costs.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_SLOTS", tiles::MAX_SLOTS)?;
    module.add_function(wrap_pyfunction!(width, module)?)?;
    module.add_function(wrap_pyfunction!(initialize, module)?)?;
    module.add_function(wrap_pyfunction!(deal, module)?)?;
    module.add_function(wrap_pyfunction!(cut, module)?)?;
    module.add_function(wrap_pyfunction!(train_tiles, module)?)
}
