//! The extension module `alphaembed._core`, with one submodule per step.

mod alpha;
mod blend;
mod count;
mod formats;
mod glove;
mod runner;

use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::{Error, simd};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
            // Given an errno, OSError picks its subclass, such as FileNotFoundError.
            Error::Io { path, source } => match source.raw_os_error() {
                Some(code) if cfg!(unix) => {
                    let message = source.to_string().replace(&format!(" (os error {code})"), "");
                    PyOSError::new_err((code, message, path.into_os_string()))
                }
                _ => std::io::Error::new(source.kind(), format!("{}: {source}", path.display())).into(),
            },
        }
    }
}

/// The CPUs that this process may use, by its affinity and its container's quota.
#[pyfunction]
fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The names of the SIMD levels that this CPU can run, best first.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}

/// Continues the CRC-32 `value` over `data`. The same as `zlib.crc32`, at the speed of memory.
#[pyfunction]
fn crc32(py: Python<'_>, data: PyReadonlyArray1<'_, u8>, value: u32) -> PyResult<u32> {
    let data = data.as_slice()?;
    let mut hasher = crc32fast::Hasher::new_with_initial(value);
    py.detach(|| hasher.update(data));
    Ok(hasher.finalize())
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(crc32, module)?)?;
    module.add_class::<runner::Runner>()?;

    let step = |name, register: fn(&Bound<'_, PyModule>) -> PyResult<()>| {
        let submodule = PyModule::new(module.py(), name)?;
        register(&submodule)?;
        module.add_submodule(&submodule)
    };
    step("alpha", alpha::register)?;
    step("blend", blend::register)?;
    step("count", count::register)?;
    step("formats", formats::register)?;
    step("glove", glove::register)
}
