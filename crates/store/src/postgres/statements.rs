//! The SQL that only PostgreSQL is sent.

use super::schema::Schema;
use crate::sql::Table;

/// Every query walks an index. A plan is kept, and must stay right for a table that has outgrown its
/// statistics and for an author with far more posts than the average.
const PLANNER: [&str; 5] =
    ["jit", "enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin"];

/// `scope` is `SESSION` or `LOCAL`. The search path holds nothing else, so that no query can reach an
/// application's table.
pub fn settings(scope: &str, schema: &Schema) -> String {
    let planner = PLANNER.map(|setting| format!("SET {scope} {setting} = off;")).concat();
    format!("SET {scope} search_path = {}; {planner}", schema.name)
}

pub const PLAN_ONCE: &str = "SET plan_cache_mode = force_generic_plan";

pub const BEGIN_READ: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";

pub const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s';";

/// Every level of `synchronous_commit` but `off` waits for the disk, and is the operator's to choose.
pub const BE_DURABLE: &str = "CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// The lock's number is "fanline" in ASCII.
pub fn begin_migration(local_settings: &str) -> String {
    format!(
        "{BEGIN_WRITE} {local_settings} SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
         SELECT pg_advisory_xact_lock(x'66616e6c696e65'::bigint), {BE_DURABLE}"
    )
}

/// Not `to_regclass`, whose cache can miss a table made while this session waited for the lock.
pub const HAS_TABLE: &str = "SELECT 1 FROM pg_tables WHERE tablename = $1 AND schemaname = current_schema()";

fn unnest(width: usize) -> String {
    format!("unnest({})", list((1..=width).map(|number| format!("${number}"))))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// Runs `sql` for each element of `width` arrays. The last column is the run's number, from 1.
///
/// `OFFSET 0` keeps each run a lookup. As a join, it could be planned to walk a table that was small at the time.
pub fn for_each(sql: &str, width: usize) -> String {
    let names = list((1..=width).map(|number| format!("p{number}")));
    let (runs, body) = (unnest(width), sql.replace('$', "run.p"));
    format!(
        "SELECT found.*, run.number FROM {runs} WITH ORDINALITY AS run({names}, number), LATERAL ({body} OFFSET 0) AS found"
    )
}

pub fn insert(table: &Table, on_conflict: &str) -> String {
    let Table { name, columns } = table;
    format!(
        "INSERT INTO {name} ({}) SELECT * FROM {} {on_conflict}",
        columns.join(", "),
        unnest(columns.len())
    )
}

pub fn update(table: &Table, key: usize) -> String {
    let sets = list(table.columns[key..].iter().map(|column| format!("{column} = given.{column}")));
    format!("UPDATE {} SET {sets} FROM {}", table.name, given_rows(table, key))
}

pub fn delete(table: &Table) -> String {
    format!("DELETE FROM {} USING {}", table.name, given_rows(table, table.columns.len()))
}

/// The parameters as rows called `given`, joined to the table by its first `key` columns.
fn given_rows(Table { name, columns }: &Table, key: usize) -> String {
    let matches: Vec<_> =
        columns[..key].iter().map(|column| format!("{name}.{column} = given.{column}")).collect();
    format!("{} AS given({}) WHERE {}", unnest(columns.len()), columns.join(", "), matches.join(" AND "))
}
