//! The little that differs between SQLite and PostgreSQL. All queries are written once, above this.
//!
//! Shared SQL is spelt as PostgreSQL spells it: `$1` for a parameter and `= ANY($1)` for a list. Every
//! number is a 64-bit integer, and so is every flag.
//!
//! `x BETWEEN $1 AND $1`, with `x` first in the order, is `x = $1` that leaves PostgreSQL one index to choose.
//! Otherwise it may plan, while a table is small, to walk everyone's rows by the second column, and keep that plan.

use std::borrow::Cow;

use fanline_model::{Filing, GroupId, Id, ListId, Position, Result, Time, UserId};

/// Goes after `FROM edges` in a query that finds edges by their other end and wants more than their ends. SQLite, which
/// has no statistics, would otherwise walk every edge of the kind. To PostgreSQL it is a comment.
pub(crate) const BY_OTHER: &str = "/* by other */";

/// An aggregate of a column of integers, which `ints` reads from the row. One row with a long list costs far less than many rows.
pub(crate) fn joined(column: &str) -> String {
    format!("string_agg(CAST({column} AS TEXT), ' ')")
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Cow<'a, [u8]>),
    Ints(Vec<i64>),
    Texts(Vec<&'a str>),
}

impl<'a> Value<'a> {
    pub fn ids(ids: impl IntoIterator<Item = &'a Id>) -> Value<'a> {
        Value::Texts(ids.into_iter().map(Id::as_str).collect())
    }

    /// For a column's value, which is never a list.
    pub(crate) fn to_static(&self) -> Value<'static> {
        match self {
            Value::Int(number) => Value::Int(*number),
            Value::Text(text) => text.as_deref().map(str::to_owned).into(),
            Value::Bytes(bytes) => Value::Bytes(bytes.to_vec().into()),
            Value::Ints(_) | Value::Texts(_) => unreachable!("no column holds lists"),
        }
    }
}

/// Panics if a column is of another type: that is a bug in the query.
pub trait Row {
    fn optional_int(&self, column: usize) -> Option<i64>;
    fn optional_text(&self, column: usize) -> Option<&str>;
    fn bytes(&self, column: usize) -> &[u8];
}

/// Some columns of a table, for writing many rows at once. Values come flat, row after row.
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// What a writing transaction keeps other writers out of. SQLite has one lock for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    /// The log, and every table whose changes it records.
    Log,
    /// Seen marks and read markers, which need no order among other writes.
    Marks,
    /// The log's lock, and then that of the marks.
    Both,
}

/// A database, as a source of connections.
pub trait Backend: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// Says where the data is, with no credentials.
    fn describe(&self) -> String;

    /// The error is `Overloaded` if the database takes no more connections.
    fn connect(&self) -> Result<Box<dyn Connection>>;

    /// Clears what was deleted out of the files that this server keeps. False if it must be tried again.
    fn scrub(&self) -> Result<bool> {
        Ok(true)
    }

    /// This server will write no more.
    fn release(&self) {}
}

/// Blocks, and is used only off the async threads. Every error is `Unavailable`, but for a `commit` that
/// may have happened, which is `OutcomeUnknown`. A connection that has failed is dropped, not reused.
pub trait Connection: Send {
    fn query(&mut self, sql: &str, params: &[Value], each: &mut dyn FnMut(&dyn Row)) -> Result<()>;

    /// Runs one query for each `width` integers of `params`, in one round trip. `each` is told the number
    /// of the run that gave the row. Rows come in any order.
    fn query_each(
        &mut self,
        sql: &str,
        width: usize,
        params: &[i64],
        each: &mut dyn FnMut(usize, &dyn Row),
    ) -> Result<()>;

    /// Gives the number of rows changed.
    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64>;

    fn insert(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        self.insert_or(table, values, "")
    }

    /// `on_conflict` is that clause of the statement. No key comes twice.
    fn insert_or(&mut self, table: &Table, values: &[Value], on_conflict: &str) -> Result<()>;

    /// Sets the other columns of the rows that the first `key` columns name.
    fn update(&mut self, table: &Table, key: usize, values: &[Value]) -> Result<()>;

    /// Deletes the rows that have these values. The columns are the table's key.
    fn delete(&mut self, table: &Table, values: &[Value]) -> Result<()>;

    /// Lets the rest of this transaction's inserts, updates and deletes travel together, before its next query or its
    /// commit. That is then where a failure of theirs is reported.
    fn gather_writes(&mut self) {}

    /// Fetches the answers to several queries in one round trip, for this transaction to use if it asks the same again.
    /// `rehearse` names them by asking them, and finds no rows. A database without round trips does not call it.
    fn fetch_ahead(&mut self, _rehearse: &mut dyn FnMut(&mut dyn Connection)) -> Result<()> {
        Ok(())
    }

    /// Runs several statements that take no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// Begins a read-only transaction whose queries all see one snapshot.
    fn begin_read(&mut self) -> Result<()>;

    /// Begins a transaction that holds a lock until it ends, and gives the database's clock as
    /// of taking the lock.
    fn begin_write(&mut self, lock: Lock) -> Result<Time>;

    /// A hint that lasts until this transaction ends.
    fn expect_many_rows(&mut self) -> Result<()> {
        Ok(())
    }

    /// Begins a transaction that excludes every other node's migration. No table need exist.
    fn begin_migration(&mut self) -> Result<()>;

    /// Takes every lock for the rest of a migration, which in SQLite has them already.
    fn lock_out_writers(&mut self) -> Result<()> {
        Ok(())
    }

    fn has_table(&mut self, name: &str) -> Result<bool>;

    /// Returns once the transaction is on disk.
    fn commit(&mut self) -> Result<()>;

    fn rollback(&mut self) -> Result<()>;
}

impl dyn Connection + '_ {
    pub fn all<T>(&mut self, sql: &str, params: &[Value], read: impl Fn(&dyn Row) -> T) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.query(sql, params, &mut |row| rows.push(read(row)))?;
        Ok(rows)
    }

    pub fn one<T>(&mut self, sql: &str, params: &[Value], read: impl Fn(&dyn Row) -> T) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// The rows of each run of [`Connection::query_each`], in any order within the run.
    pub fn all_each<T>(
        &mut self,
        sql: &str,
        width: usize,
        params: &[i64],
        read: impl Fn(&dyn Row) -> T,
    ) -> Result<Vec<Vec<T>>> {
        let mut runs: Vec<Vec<T>> = params.chunks(width).map(|_| Vec::new()).collect();
        if !params.is_empty() {
            self.query_each(sql, width, params, &mut |run, row| runs[run].push(read(row)))?;
        }
        Ok(runs)
    }
}

impl dyn Row + '_ {
    pub fn int(&self, column: usize) -> i64 {
        self.optional_int(column).unwrap_or_default()
    }

    pub fn flag(&self, column: usize) -> bool {
        self.int(column) != 0
    }

    pub fn text(&self, column: usize) -> &str {
        self.optional_text(column).unwrap_or_default()
    }

    /// For a column that was [`joined`].
    pub fn ints(&self, column: usize) -> impl Iterator<Item = i64> {
        self.text(column).split_ascii_whitespace().map(|number| number.parse().expect("a list of integers"))
    }

    pub fn id(&self, column: usize) -> Id {
        Id::trusted(self.text(column))
    }

    pub fn user(&self, column: usize) -> UserId {
        UserId(self.int(column) as u32)
    }

    pub fn optional_user(&self, column: usize) -> Option<UserId> {
        self.optional_int(column).map(|_| self.user(column))
    }

    pub fn position(&self, column: usize) -> Position {
        Position(self.int(column))
    }

    pub fn time(&self, column: usize) -> Time {
        Time(self.int(column))
    }
}

/// A value that is stored as an integer.
pub trait Integer: Copy {
    fn integer(self) -> i64;
}

macro_rules! integers {
    ($($type:ty: |$it:ident| $integer:expr;)*) => {$(
        impl Integer for $type {
            fn integer(self) -> i64 {
                let $it = self;
                $integer
            }
        }
    )*};
}

integers! {
    i64: |it| it;
    u32: |it| it.into();
    u64: |it| it as i64;
    usize: |it| it as i64;
    bool: |it| it.into();
    Time: |it| it.0;
    Position: |it| it.0;
    UserId: |it| it.0.into();
    GroupId: |it| it.0;
    ListId: |it| it.0;
    Filing: |it| it.0;
}

impl<T: Integer> From<T> for Value<'_> {
    fn from(value: T) -> Self {
        Value::Int(Some(value.integer()))
    }
}

impl<T: Integer> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        Value::Int(value.map(T::integer))
    }
}

impl<T: Integer> From<&[T]> for Value<'_> {
    fn from(values: &[T]) -> Self {
        Value::Ints(values.iter().map(|value| value.integer()).collect())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Value::Text(Some(text.into()))
    }
}

impl<'a> From<&'a Id> for Value<'a> {
    fn from(id: &'a Id) -> Self {
        id.as_str().into()
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Value::Text(Some(text.into()))
    }
}

impl From<Option<String>> for Value<'_> {
    fn from(text: Option<String>) -> Self {
        Value::Text(text.map(Cow::Owned))
    }
}

/// An array of [`Value`]s from anything that converts to one.
macro_rules! params {
    ($($value:expr),* $(,)?) => { [$($crate::sql::Value::from($value)),*] };
}
pub(crate) use params;
