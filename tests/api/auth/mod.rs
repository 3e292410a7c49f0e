//! Keys and tokens.

mod tokens;
