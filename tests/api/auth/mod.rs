//! Keys and tokens.

mod old_key;
mod tokens;
