//! Queries and transactions on one connection.
//!
//! Through a pooler, each transaction may run on another backend, so nothing outlives one: no prepared
//! statement and no setting. A direct connection keeps both.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use fanline_model::{Code, Result, Time};
use foldhash::{HashMap, HashSet};
use futures_util::{FutureExt, TryStreamExt, future::try_join};
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow, Statement, error::SqlState};

use super::{
    pooler,
    session::{Failure, Session},
    statements,
    values::{self, Parameter},
};
use crate::sql::{Connection, Lock, Row, Table, Value};

const MOST_PREPARED: usize = 256;
/// A plan made for a small table may walk all of it, and PostgreSQL keeps the plan until the table is analysed.
const PLANS_KEPT_FOR: Duration = Duration::from_secs(5);
/// How long a writer queues for the log's lock behind holders that are working.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

pub struct PostgresConnection {
    session: Session,
    /// `None` through a pooler.
    prepared: Option<HashMap<String, Statement>>,
    planned_since: Instant,
    /// What each transaction must set for itself.
    local_settings: String,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    /// BEGIN will travel with the first query.
    AboutToRead,
    Reading,
    /// BEGIN will travel with the statement that takes the log's lock.
    AboutToWrite,
    Writing,
    Migrating,
}

impl State {
    /// How long the server may stay silent.
    fn patience(self) -> Duration {
        Duration::from_secs(match self {
            State::Idle | State::AboutToWrite => 5,
            State::AboutToRead | State::Reading | State::Writing => 15,
            State::Migrating => 3600,
        })
    }
}

impl PostgresConnection {
    pub fn new(session: Session) -> Result<PostgresConnection, Failure> {
        let local_settings = statements::planner_settings("LOCAL");
        let mut connection = PostgresConnection {
            session,
            prepared: None,
            planned_since: Instant::now(),
            local_settings,
            state: State::Idle,
        };
        let server = connection.batch(statements::INTRODUCE)?;
        let field = |column| server.as_ref().and_then(|row| row.get(column)).unwrap_or_default();
        if !matches!(field(1), "UTF8" | "SQL_ASCII") {
            return Err(Failure::new(format!("the database's encoding is {}, and must be UTF8", field(1))));
        }
        let announced = pooler::announced_process_id(&connection.session.client).now_or_never().flatten();
        if announced.is_some_and(|id| id.to_string() == field(0)) {
            connection.batch(&(statements::planner_settings("SESSION") + statements::PLAN_ONCE))?;
            connection.local_settings.clear();
            connection.prepared = Some(HashMap::default());
        }
        Ok(connection)
    }

    /// Runs statements that take no parameters in one round trip, and gives the last row.
    fn batch(&mut self, sql: &str) -> Result<Option<SimpleQueryRow>, Failure> {
        let Session { client, socket } = &mut self.session;
        let messages = socket.wait(self.state.patience(), client.simple_query(sql))?;
        Ok(messages.into_iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        }))
    }

    /// Gives the number of rows changed. A failure closes the connection: PostgreSQL would answer a later
    /// COMMIT by rolling back, with no error.
    fn run(
        &mut self,
        sql: &str,
        params: &[Parameter],
        each: &mut dyn FnMut(&tokio_postgres::Row),
    ) -> Result<u64> {
        Ok(self.stream(sql, params, each).inspect_err(|_| self.session.socket.close())?)
    }

    fn stream(
        &mut self,
        sql: &str,
        params: &[Parameter],
        each: &mut dyn FnMut(&tokio_postgres::Row),
    ) -> Result<u64, Failure> {
        if self.planned_since.elapsed() > PLANS_KEPT_FOR {
            self.forget_plans();
        }
        let patience = self.state.patience();
        let (begin, state) = match self.state {
            State::AboutToRead => (Some(statements::BEGIN_READ), State::Reading),
            State::AboutToWrite => (Some(statements::BEGIN_WRITE), State::Writing),
            unchanged => (None, unchanged),
        };
        self.state = state;
        let begin = begin.map(|begin| [begin, &self.local_settings].concat());
        let Session { client, socket } = &mut self.session;
        let begun = async {
            match &begin {
                Some(begin) => client.batch_execute(begin).await,
                None => Ok(()),
            }
        };
        let started = async {
            let Some(prepared) = &mut self.prepared else {
                return client.query_typed_raw(sql, params.iter().cloned()).await;
            };
            let types = || params.iter().map(|(_, as_type)| as_type);
            if !prepared.get(sql).is_some_and(|statement| statement.params().iter().eq(types())) {
                if prepared.len() >= MOST_PREPARED {
                    prepared.clear();
                }
                let statement = client.prepare_typed(sql, &types().cloned().collect::<Vec<_>>()).await?;
                prepared.insert(sql.to_owned(), statement);
            }
            client.query_raw(&prepared[sql], params.iter().map(|(value, _)| *value)).await
        };
        let ((), rows) = socket.wait(patience, try_join(begun, started))?;
        let mut rows = pin!(rows);
        // `each` runs outside the runtime and the deadline: it may block on a slow consumer.
        loop {
            let next = match rows.try_next().now_or_never() {
                Some(arrived) => arrived?,
                None => socket.wait(patience, rows.try_next())?,
            };
            match next {
                Some(row) => each(&row),
                None => return Ok(rows.rows_affected().unwrap_or_default()),
            }
        }
    }

    fn forget_plans(&mut self) {
        self.prepared.iter_mut().for_each(HashMap::clear);
        self.planned_since = Instant::now();
    }

    fn write_rows(
        &mut self,
        sql: &str,
        table: &Table,
        values: &[Value],
        each: &mut dyn FnMut(&tokio_postgres::Row),
    ) -> Result<()> {
        if !values.is_empty() {
            self.run(sql, &values::arrays(&values::columns(values, table.columns.len())), each)?;
        }
        Ok(())
    }

    fn end_stalled_holder(&mut self) -> Result<()> {
        self.state = State::Idle;
        self.batch("ROLLBACK")?;
        if self.batch(statements::END_STALLED_HOLDER)?.is_some() {
            tracing::warn!("ended the connection of a node that stalled while it held the log's lock");
        }
        Ok(())
    }
}

impl Connection for PostgresConnection {
    fn query(&mut self, sql: &str, params: &[Value], each: &mut dyn FnMut(&dyn Row)) -> Result<()> {
        self.run(sql, &values::parameters(params), &mut |row| each(row)).map(drop)
    }

    fn query_each(
        &mut self,
        sql: &str,
        width: usize,
        params: &[i64],
        each: &mut dyn FnMut(usize, &dyn Row),
    ) -> Result<()> {
        let column = |numbers: Vec<&i64>| Value::Ints(numbers.into_iter().copied().collect());
        let arrays: Vec<_> = values::columns(params, width).into_iter().map(column).collect();
        let each = &mut |row: &tokio_postgres::Row| each(row.get::<_, i64>(row.len() - 1) as usize - 1, row);
        self.run(&statements::for_each(sql, width), &values::parameters(&arrays), each).map(drop)
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        self.run(sql, &values::parameters(params), &mut |_| {})
    }

    fn insert_or(&mut self, table: &Table, values: &[Value], on_conflict: &str) -> Result<()> {
        self.write_rows(&statements::insert(table, on_conflict), table, values, &mut |_| {})
    }

    fn insert_new(&mut self, table: &Table, values: &[Value]) -> Result<Vec<bool>> {
        let mut added: HashSet<(i64, i64)> = HashSet::default();
        self.write_rows(&statements::insert_new(table), table, values, &mut |row| {
            added.insert((row.get(0), row.get(1)));
        })?;
        let is_new = |row: &[Value]| matches!(row, [Value::Int(Some(first)), Value::Int(Some(second)), ..] if added.contains(&(*first, *second)));
        Ok(values.chunks(table.columns.len()).map(is_new).collect())
    }

    fn update(&mut self, table: &Table, key: usize, values: &[Value]) -> Result<()> {
        self.write_rows(&statements::update(table, key), table, values, &mut |_| {})
    }

    fn delete(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        self.write_rows(&statements::delete(table), table, values, &mut |_| {})
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.batch(sql).inspect_err(|_| self.session.socket.close())?;
        Ok(())
    }

    fn begin_read(&mut self) -> Result<()> {
        self.state = State::AboutToRead;
        Ok(())
    }

    fn begin_write(&mut self, _: Lock) -> Result<Time> {
        let (sql, start, mut now) = (statements::take_log_lock(), Instant::now(), None);
        loop {
            self.state = State::AboutToWrite;
            match self.stream(&sql, &[], &mut |row| now = row.optional_int(0)) {
                Err(Failure { state: Some(SqlState::LOCK_NOT_AVAILABLE), .. })
                    if start.elapsed() < LOCK_PATIENCE =>
                {
                    self.end_stalled_holder()?
                }
                taken => break taken.map(drop)?,
            }
        }
        Ok(Time(now.ok_or_else(|| Failure::new("the table log_lock has lost its row"))?))
    }

    fn expect_many_rows(&mut self) -> Result<()> {
        self.forget_plans();
        Ok(())
    }

    fn begin_migration(&mut self) -> Result<()> {
        self.state = State::Migrating;
        self.script(&statements::begin_migration())
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        Ok(self.execute(statements::HAS_TABLE, &[name.into()])? > 0)
    }

    fn commit(&mut self) -> Result<()> {
        if self.session.socket.is_closed() {
            return Err(Failure::new("the connection was lost before the commit").into());
        }
        if matches!(self.state, State::AboutToRead | State::Reading) {
            return self.rollback();
        }
        let committed = self.batch("COMMIT");
        self.state = State::Idle;
        committed.map(drop).map_err(|Failure { cause, .. }| {
            let advice = "the outcome is unknown, and it is safe to send the write again with the same id";
            Code::OutcomeUnknown.because(format!("PostgreSQL did not confirm the commit ({cause}): {advice}"))
        })
    }

    fn rollback(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.state, State::Idle) {
            State::AboutToRead => {}
            // A pooler could give the backend away on seeing it end, with our next query already sent to it.
            State::Reading if self.prepared.is_some() => {
                self.session.socket.send(self.session.client.batch_execute("ROLLBACK"))
            }
            _ => self.script("ROLLBACK")?,
        }
        Ok(())
    }
}
