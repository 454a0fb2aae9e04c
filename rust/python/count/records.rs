//! Tables and JSON Lines → documents, codes and numbers.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::{Array, Runner, utf8};
use crate::corpus::table::{self, Fault, Wanted};
use crate::corpus::{CELL_BYTE, Layout, Lexicon, Spelling, Text, json_lines, scan};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Table>()?;
    module.add_class::<Coder>()?;
    module.add_function(wrap_pyfunction!(json_texts, module)?)?;
    module.add_function(wrap_pyfunction!(integers, module)?)
}

#[derive(FromPyObject)]
enum Columns {
    Text(usize),
    Items { start: usize, stop: usize },
    Names(Vec<usize>),
}

#[pyclass(frozen)]
struct Table(table::Table);

/// The columns, each row's line, the bytes and lines read, and a faulty row's cells or 0 for a faulty quote.
type Cut<'py> = (Vec<Bound<'py, PyBytes>>, Array<'py, u32>, usize, u32, Option<usize>);

#[pymethods]
impl Table {
    /// `columns` is a column of text, a range of columns of items, or a list of columns of names.
    #[new]
    fn new(separator: char, header: Vec<String>, columns: Columns) -> PyResult<Self> {
        if !separator.is_ascii() {
            Err(crate::Error::Invalid(format!("a separator must be ASCII, not {separator:?}")))?;
        }
        let wanted = match columns {
            Columns::Text(column) => Wanted::Text(column),
            Columns::Items { start, stop } => Wanted::Items(start..stop),
            Columns::Names(columns) => Wanted::Names(columns),
        };
        Ok(Self(table::Table { separator: separator as u8, header, wanted }))
    }

    fn cut<'py>(&self, py: Python<'py>, lines: &[u8], last: bool) -> PyResult<Cut<'py>> {
        let cut = py.detach(|| utf8(lines).map(|lines| self.0.cut(lines, last)))?;
        let columns = cut.columns.iter().map(|column| PyBytes::new(py, column)).collect();
        let fault = cut.fault.map(|fault| if let Fault::Width(cells) = fault { cells } else { 0 });
        Ok((columns, cut.rows.into_pyarray(py), cut.bytes, cut.lines, fault))
    }
}

/// Numbers the names of cells as they first come.
#[pyclass]
struct Coder(Lexicon);

#[pymethods]
impl Coder {
    #[new]
    fn new() -> PyResult<Self> {
        Ok(Self(Lexicon::new()?))
    }

    /// The code of each cell that isn't empty, and `END` for each end of a row.
    fn add<'py>(
        &mut self,
        py: Python<'py>,
        runner: &Runner,
        cells: &[u8],
        name: &str,
    ) -> PyResult<Array<'py, u32>> {
        let text = Text { bytes: cells, layout: Layout::Cells, name };
        let spelling = Spelling { words: false, lowercase: false };
        Ok(py.detach(|| scan(runner.level, text, spelling, &mut self.0))?.into_pyarray(py))
    }

    fn names(&self) -> PyResult<Vec<&str>> {
        Ok(self.0.iter().map(|(name, _)| utf8(name)).collect::<crate::Result<_>>()?)
    }
}

#[pyfunction]
fn json_texts<'py>(py: Python<'py>, lines: &[u8], field: &str) -> Option<Bound<'py, PyBytes>> {
    py.detach(|| json_lines::texts(utf8(lines).ok()?, field)).map(|texts| PyBytes::new(py, &texts))
}

/// The values of cells, if all are integers of 64 bits.
#[pyfunction]
fn integers<'py>(py: Python<'py>, cells: &[u8]) -> Option<Array<'py, i64>> {
    let cells = cells.strip_suffix(&[CELL_BYTE])?.split(|&byte| byte == CELL_BYTE);
    let values = py.detach(|| cells.map(|cell| str::from_utf8(cell).ok()?.parse().ok()).collect());
    Option::<Vec<i64>>::map(values, |values| values.into_pyarray(py))
}
