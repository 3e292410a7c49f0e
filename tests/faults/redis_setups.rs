//! Redis as people run it.
