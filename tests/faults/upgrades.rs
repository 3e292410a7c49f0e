//! Upgrades of a PostgreSQL installation.
