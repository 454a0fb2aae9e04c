//! Token ids → sparse counts.
