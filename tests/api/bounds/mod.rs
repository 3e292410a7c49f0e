//! Nothing that others do makes a read or a write unbounded.

mod counts;
mod reads;
mod writes;
