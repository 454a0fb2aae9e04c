//! Bytes → documents → token ids.
