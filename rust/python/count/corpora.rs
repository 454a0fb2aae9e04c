//! Wikipedia's dumps, and logs of events.

use std::collections::HashMap;

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::{Array, Runner, utf8};
use crate::corpus::{dump, events};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Dump>()?;
    module.add_function(wrap_pyfunction!(sort_events, module)?)
}

#[pyclass(frozen)]
struct Dump(dump::Dump);

#[pymethods]
impl Dump {
    #[new]
    fn new(head: &[u8], entities: HashMap<String, String>) -> PyResult<Self> {
        Ok(Self(dump::Dump::new(utf8(head)?, entities)?))
    }

    fn articles<'py>(&self, py: Python<'py>, pages: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| self.0.articles(utf8(pages)?))?))
    }
}

#[pyfunction]
fn sort_events<'py>(
    py: Python<'py>,
    runner: &Runner,
    groups: (PyReadonlyArray1<'_, u32>, usize),
    times: PyReadonlyArray1<'_, i64>,
    items: PyReadonlyArray1<'_, u32>,
    mut sorted: PyReadwriteArray2<'_, i64>,
) -> PyResult<Array<'py, i64>> {
    let (groups, times, items) = ((groups.0.as_slice()?, groups.1), times.as_slice()?, items.as_slice()?);
    let sorted = bytemuck::try_cast_slice_mut(sorted.as_slice_mut()?)
        .map_err(|_| PyValueError::new_err("sorted must have two columns"))?;
    Ok(PyArray1::from_vec(py, runner.run(py, |job| events::sort_events(groups, times, items, sorted, job))?))
}
