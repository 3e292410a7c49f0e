//! Data that earlier releases stored opens whole.
