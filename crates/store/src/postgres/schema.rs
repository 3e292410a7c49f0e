//! The schema that holds an installation's tables.
//!
//! The search path chooses among the installations of one database: `public` stands for the schema `fanline_data`,
//! and any other `NAME` for `fanline_data_NAME`. It is not called `fanline`, since a role of that name would find it
//! as `"$user"`, and a node of format 1 would then go on serving from it.

use tokio_postgres::SimpleQueryRow;

use super::session::Failure;

const PREFIX: &str = "fanline_data";

/// The tables of format 1 that hold data. Readers use `log` first, so it is locked first.
const FORMAT_1_TABLES: [&str; 17] = [
    "log",
    "settings",
    "users",
    "erasures",
    "profiles",
    "follows",
    "blocks",
    "mutes",
    "posts",
    "deleted_posts",
    "purges",
    "reactions",
    "comments",
    "deleted_comments",
    "tallies",
    "seen",
    "markers",
];

/// Both names are quoted for use in SQL.
pub struct Schema {
    pub name: String,
    /// The schema on the search path that this one stands for. Format 1 kept its tables there.
    pub on_path: String,
}

impl Schema {
    /// Finds the first schema on the search path that has an installation of any format, or else the first of all.
    /// A migration does not change the answer.
    pub fn query() -> String {
        let has_format_1 = has_format_1("path.name");
        format!(
            "SELECT quote_ident(own), quote_ident(name), own::name::text = own AS fits
             FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, place),
                  concat('{PREFIX}', '_' || nullif(name, 'public')) AS derived,
                  LATERAL (SELECT derived IN (SELECT nspname::text FROM pg_namespace) OR {has_format_1}) AS a(taken),
                  LATERAL (SELECT starts_with(name, '{PREFIX}') AND NOT taken) AS b(is_own),
                  LATERAL (SELECT CASE WHEN is_own THEN name::text ELSE derived END) AS c(own)
             ORDER BY taken OR is_own DESC, place LIMIT 1"
        )
    }

    pub fn from_answer(row: Option<SimpleQueryRow>) -> Result<Schema, Failure> {
        let row = row.ok_or_else(|| Failure::new("search_path names no schema that this role may use"))?;
        let field = |column| row.get(column).unwrap_or_default().to_owned();
        let (name, on_path, fits) = (field(0), field(1), field(2) == "t");
        match fits {
            true => Ok(Schema { name, on_path }),
            false => Err(Failure::new(format!("{name} is too long for a schema's name: rename {on_path}"))),
        }
    }

    /// Says what a migration finds. It reads the catalogue's tables, since the cache behind `to_regclass` can miss
    /// what was made while this session waited for its turn.
    pub fn survey(&self) -> String {
        let (name, on_path) = (literal(&self.name), literal(&self.on_path));
        let has_format_1 = has_format_1(&format!("(parse_ident({on_path}))[1]"));
        format!(
            "SELECT own.oid IS NOT NULL AS exists,
                    has_schema_privilege(own.oid, 'USAGE') AS is_usable,
                    EXISTS (SELECT FROM pg_class WHERE relnamespace = own.oid AND relname = 'locks') AS is_set_up,
                    {has_format_1} AS has_format_1,
                    quote_ident(current_user) AS role
             FROM (SELECT) AS one LEFT JOIN pg_namespace AS own ON quote_ident(nspname) = {name}"
        )
    }

    /// Writers of format 1 begin with `log_lock`, so none is left half way.
    pub fn lock_format_1(&self) -> String {
        let tables = FORMAT_1_TABLES.map(|table| format!("{}.{table}", self.on_path)).join(", ");
        format!("LOCK TABLE {}.log_lock, {tables}", self.on_path)
    }

    pub fn move_format_1(&self) -> String {
        let Schema { name, on_path } = self;
        let moves = FORMAT_1_TABLES.map(|table| format!("ALTER TABLE {on_path}.{table} SET SCHEMA {name};"));
        let notice = include_str!("upgrade_notice.sql");
        format!(
            "{} SET LOCAL search_path = {on_path}; {notice} SET LOCAL search_path = {name}",
            moves.concat()
        )
    }
}

/// An application may have a table with one of these names, but not all three.
fn has_format_1(schema: &str) -> String {
    format!(
        "(SELECT count(*) = 3 FROM pg_tables
          WHERE schemaname = {schema} AND tablename IN ('log_lock', 'settings', 'tallies'))"
    )
}

fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}
