//! Nothing that others do makes a read or a write unbounded.
