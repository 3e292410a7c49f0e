//! PostgreSQL as people run it.
