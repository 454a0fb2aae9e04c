//! Other tools' vector files.
