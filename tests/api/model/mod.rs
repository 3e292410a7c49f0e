//! Random histories, compared with the naive model. `FANLINE_TEST_SEEDS=0..500` runs more of them.

mod concurrent;
mod interleavings;
mod stepped;
