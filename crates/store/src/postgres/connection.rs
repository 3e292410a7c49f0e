//! Queries and transactions on one connection.
//!
//! Through a pooler, each transaction may run on another backend, so nothing outlives one: no prepared
//! statement and no setting. A direct connection keeps both.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use fanline_model::{Code, Result, Time};
use foldhash::HashMap;
use futures_util::{
    FutureExt, TryStreamExt,
    future::{try_join, try_join_all, try_join3},
};
use tokio_postgres::{Client, RowStream, SimpleQueryRow, Statement, error::SqlState};

use super::{
    ahead::{Ahead, Query},
    hosts::{Choice, Primary},
    locks,
    schema::Schema,
    session::{Failure, Session},
    set_up, statements,
    values::{self, Parameter},
};
use crate::sql::{Connection, Lock, Row, Table, Value};

const MOST_PREPARED: usize = 256;
/// A plan made for a small table may walk all of it, and PostgreSQL keeps the plan until the table is analysed.
const PLANS_KEPT_FOR: Duration = Duration::from_secs(5);
/// How long a writer queues for a lock behind holders that are working.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

pub struct PostgresConnection {
    session: Session,
    choice: Choice,
    schema: Schema,
    /// `None` through a pooler.
    prepared: Option<HashMap<String, Statement>>,
    planned_since: Instant,
    /// What each transaction must set for itself.
    local_settings: String,
    state: State,
    /// `None` unless this transaction gathers its writes.
    gathered: Option<Vec<Write>>,
    ahead: Ahead,
}

struct Write {
    sql: String,
    width: usize,
    values: Vec<Value<'static>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    /// BEGIN will travel with the first query.
    AboutToRead,
    Reading,
    /// BEGIN will travel with the statement that takes the lock.
    AboutToWrite,
    Writing,
    Migrating,
}

impl State {
    /// How long the server may stay silent.
    fn patience(self) -> Duration {
        match self {
            State::Idle | State::AboutToWrite => Duration::from_secs(5),
            State::AboutToRead | State::Reading | State::Writing => Duration::from_secs(15),
            State::Migrating => set_up::PATIENCE,
        }
    }
}

impl PostgresConnection {
    pub fn new(primary: Primary) -> Result<PostgresConnection, Failure> {
        let Primary { mut session, schema, through_pooler, choice, .. } = primary;
        let state = State::Idle;
        let (prepared, local_settings) = if through_pooler {
            (None, statements::settings("LOCAL", &schema))
        } else {
            session.batch(
                state.patience(),
                &(statements::settings("SESSION", &schema) + statements::PLAN_ONCE),
            )?;
            (Some(HashMap::default()), String::new())
        };
        let planned_since = Instant::now();
        Ok(PostgresConnection {
            session,
            choice,
            schema,
            prepared,
            planned_since,
            local_settings,
            state,
            gathered: None,
            ahead: Ahead::default(),
        })
    }

    fn batch(&mut self, sql: &str) -> Result<Option<SimpleQueryRow>, Failure> {
        self.send_gathered()?;
        self.session.batch(self.state.patience(), sql)
    }

    /// Through a pooler, a statement outside a transaction gets one of its own, to hold its settings.
    fn needs_own_transaction(&self) -> bool {
        self.state == State::Idle && self.prepared.is_none()
    }

    /// Gives the number of rows changed. A failure closes the connection: PostgreSQL would answer a later
    /// COMMIT by rolling back, with no error.
    fn run(
        &mut self,
        sql: &str,
        params: &[Parameter],
        each: &mut dyn FnMut(&tokio_postgres::Row),
    ) -> Result<u64> {
        if let Some(rows) = self.ahead.answer(sql, params)? {
            rows.iter().for_each(each);
            return Ok(rows.len() as u64);
        }
        Ok(self.stream(sql, params, each).inspect_err(|_| self.session.socket.close())?)
    }

    /// Counts a transaction that was about to begin as begun, and gives the statements that must be sent first to begin it.
    fn take_beginning(&mut self) -> Result<Option<String>, Failure> {
        if !self.choice.stands() {
            return Err(Failure::new("another host has become the primary"));
        }
        if self.planned_since.elapsed() > PLANS_KEPT_FOR {
            self.forget_plans();
        }
        let (begin, state) = match self.state {
            State::AboutToRead => (Some(statements::BEGIN_READ), State::Reading),
            State::AboutToWrite => (Some(statements::BEGIN_WRITE), State::Writing),
            unchanged => (self.needs_own_transaction().then_some("BEGIN;"), unchanged),
        };
        self.state = state;
        Ok(begin.map(|begin| [begin, &self.local_settings].concat()))
    }

    fn stream(
        &mut self,
        sql: &str,
        params: &[Parameter],
        each: &mut dyn FnMut(&tokio_postgres::Row),
    ) -> Result<u64, Failure> {
        let (patience, own_transaction) = (self.state.patience(), self.needs_own_transaction());
        let beginning = self.take_beginning()?;
        self.send_gathered()?;
        let Session { client, socket } = &mut self.session;
        let begun = begin(client, beginning);
        let started = async {
            let statement = prepare(client, &mut self.prepared, sql, params).await?;
            start(client, statement.as_ref(), sql, params).await
        };
        // A request is queued when its future is first polled, so all three travel together. COMMIT's answer
        // comes after the rows, and is awaited there.
        let mut committed = pin!(client.batch_execute("COMMIT"));
        let commit_queued = async {
            if own_transaction {
                committed.as_mut().now_or_never().transpose()?;
            }
            Ok(())
        };
        let ((), rows, ()) = socket.wait(patience, try_join3(begun, started, commit_queued))?;
        let mut rows = pin!(rows);
        // `each` runs outside the runtime and the deadline: it may block on a slow consumer.
        loop {
            let next = match rows.try_next().now_or_never() {
                Some(arrived) => arrived?,
                None => socket.wait(patience, rows.try_next())?,
            };
            match next {
                Some(row) => each(&row),
                None => break,
            }
        }
        if own_transaction {
            socket.wait(patience, committed)?;
        }
        Ok(rows.rows_affected().unwrap_or_default())
    }

    fn send_gathered(&mut self) -> Result<(), Failure> {
        let writes = self.gathered.as_mut().map(std::mem::take).unwrap_or_default();
        if writes.is_empty() {
            return Ok(());
        }
        let columns: Vec<_> =
            writes.iter().map(|write| values::columns(&write.values, write.width)).collect();
        let statements =
            writes.iter().zip(&columns).map(|(write, columns)| (&*write.sql, values::arrays(columns)));
        self.send_together(None, statements.collect()).map(drop)
    }

    /// Gives each statement's rows, after one round trip.
    fn send_together(
        &mut self,
        beginning: Option<String>,
        statements: Vec<(&str, Vec<Parameter>)>,
    ) -> Result<Vec<Vec<tokio_postgres::Row>>, Failure> {
        let Session { client, socket } = &mut self.session;
        let (client, prepared) = (&*client, &mut self.prepared);
        let send = async {
            let mut runs = Vec::new();
            for (sql, params) in &statements {
                let statement = prepare(client, prepared, sql, params).await?;
                runs.push(async move {
                    start(client, statement.as_ref(), sql, params).await?.try_collect::<Vec<_>>().await
                });
            }
            // Each is queued when it is first polled, which is in this order.
            try_join_all(runs).await
        };
        let sent = socket.wait(self.state.patience(), try_join(begin(client, beginning), send));
        sent.map(|((), rows)| rows).inspect_err(|_| socket.close())
    }

    fn forget_plans(&mut self) {
        self.prepared.iter_mut().for_each(HashMap::clear);
        self.planned_since = Instant::now();
    }

    fn write_rows(&mut self, sql: &str, table: &Table, values: &[Value]) -> Result<()> {
        let width = table.columns.len();
        match &mut self.gathered {
            _ if values.is_empty() => {}
            Some(writes) => writes.push(Write {
                sql: sql.into(),
                width,
                values: values.iter().map(Value::to_static).collect(),
            }),
            None => _ = self.run(sql, &values::arrays(&values::columns(values, width)), &mut |_| {})?,
        }
        Ok(())
    }

    fn end_stalled_holders(&mut self, lock: Lock) -> Result<()> {
        self.rollback()?;
        if self.execute(&locks::sql(lock).end_stalled_holders, &[])? > 0 {
            let held = match lock {
                Lock::Log => "the log's lock",
                Lock::Marks => "the marks' lock",
                Lock::Both => "a writers' lock",
            };
            tracing::warn!("ended the connection of a node that stalled while it held {held}");
        }
        Ok(())
    }
}

async fn begin(client: &Client, beginning: Option<String>) -> Result<(), tokio_postgres::Error> {
    match beginning {
        Some(sql) => client.batch_execute(&sql).await,
        None => Ok(()),
    }
}

/// Gives `None` through a pooler.
async fn prepare(
    client: &Client,
    prepared: &mut Option<HashMap<String, Statement>>,
    sql: &str,
    params: &[Parameter<'_>],
) -> Result<Option<Statement>, tokio_postgres::Error> {
    let Some(prepared) = prepared else { return Ok(None) };
    let types = || params.iter().map(|(_, as_type)| as_type);
    if let Some(statement) = prepared.get(sql).filter(|statement| statement.params().iter().eq(types())) {
        return Ok(Some(statement.clone()));
    }
    if prepared.len() >= MOST_PREPARED {
        prepared.clear();
    }
    let statement = client.prepare_typed(sql, &types().cloned().collect::<Vec<_>>()).await?;
    prepared.insert(sql.to_owned(), statement.clone());
    Ok(Some(statement))
}

async fn start(
    client: &Client,
    statement: Option<&Statement>,
    sql: &str,
    params: &[Parameter<'_>],
) -> Result<RowStream, tokio_postgres::Error> {
    match statement {
        Some(statement) => client.query_raw(statement, params.iter().map(|(value, _)| *value)).await,
        None => client.query_typed_raw(sql, params.iter().cloned()).await,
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
        self.write_rows(&statements::insert(table, on_conflict), table, values)
    }

    fn update(&mut self, table: &Table, key: usize, values: &[Value]) -> Result<()> {
        self.write_rows(&statements::update(table, key), table, values)
    }

    fn delete(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        self.write_rows(&statements::delete(table), table, values)
    }

    fn gather_writes(&mut self) {
        self.gathered.get_or_insert_default();
    }

    fn fetch_ahead(&mut self, rehearse: &mut dyn FnMut(&mut dyn Connection)) -> Result<()> {
        assert!(
            matches!(self.state, State::AboutToRead | State::Reading),
            "only a snapshot keeps answers true"
        );
        self.ahead.rehearsed = Some(Vec::new());
        rehearse(self);
        let (queries, beginning) = (self.ahead.rehearsed.take().unwrap_or_default(), self.take_beginning()?);
        let statements = queries.iter().map(|query: &Query| (&*query.sql, query.parameters())).collect();
        let rows = self.send_together(beginning, statements)?;
        self.ahead.answers = queries.into_iter().zip(rows).collect();
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        // The statements of one message share a transaction.
        let settings = if self.needs_own_transaction() { self.local_settings.as_str() } else { "" };
        self.batch(&[settings, sql].concat()).inspect_err(|_| self.session.socket.close())?;
        Ok(())
    }

    fn begin_read(&mut self) -> Result<()> {
        self.state = State::AboutToRead;
        Ok(())
    }

    fn begin_write(&mut self, lock: Lock) -> Result<Time> {
        let (sql, start, mut now) = (&locks::sql(lock).take, Instant::now(), None);
        loop {
            self.state = State::AboutToWrite;
            match self.stream(sql, &[], &mut |row| now = row.optional_int(0)) {
                Err(Failure { state: Some(SqlState::LOCK_NOT_AVAILABLE), .. })
                    if start.elapsed() < LOCK_PATIENCE =>
                {
                    self.end_stalled_holders(lock)?
                }
                taken => break taken.map(drop)?,
            }
        }
        Ok(Time(now.ok_or_else(|| Failure::new("the table locks has lost a row"))?))
    }

    fn expect_many_rows(&mut self) -> Result<()> {
        self.forget_plans();
        Ok(())
    }

    fn begin_migration(&mut self) -> Result<()> {
        self.state = State::Migrating;
        self.script(&statements::begin_migration(&self.local_settings))?;
        Ok(set_up::set_up(&mut self.session, &self.schema).inspect_err(|_| self.session.socket.close())?)
    }

    fn lock_out_writers(&mut self) -> Result<()> {
        self.script(&locks::sql(Lock::Both).take)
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
        // Apart from the commit, so that their failure is known to have stored nothing.
        self.send_gathered()?;
        self.gathered = None;
        let committed = self.batch("COMMIT");
        self.state = State::Idle;
        committed.map(drop).map_err(|Failure { cause, .. }| {
            let advice = "the outcome is unknown, and it is safe to send the write again with the same id";
            Code::OutcomeUnknown.because(format!("PostgreSQL did not confirm the commit ({cause}): {advice}"))
        })
    }

    fn rollback(&mut self) -> Result<()> {
        (self.gathered, self.ahead) = (None, Ahead::default());
        match std::mem::replace(&mut self.state, State::Idle) {
            State::AboutToRead => {}
            // A pooler could give the backend away on seeing it end, with our next query already sent to it.
            State::Reading if self.prepared.is_some() => {
                self.session.socket.send(self.session.client.batch_execute("ROLLBACK"))
            }
            _ => drop(self.batch("ROLLBACK").inspect_err(|_| self.session.socket.close())?),
        }
        Ok(())
    }
}
