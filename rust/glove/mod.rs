//! Counts → U, V.
