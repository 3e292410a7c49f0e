//! What reads and writes cost in round trips to PostgreSQL.
