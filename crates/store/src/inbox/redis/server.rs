//! The connections to one Redis server, with its circuit breaker.

use std::{
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

use redis::{Cmd, FromRedisValue, aio::MultiplexedConnection};

use super::{
    address::Address,
    failure::{Failure, Kind, within},
    scripts::Script,
};
use crate::server_url::Host;

/// The longest that a user waits for Redis, and so the time that the breaker takes to open.
const USER_TIMEOUT: Duration = Duration::from_millis(500);
pub const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(3);
/// After this many answers in a row that each took this long, a pull is the quicker way to a page.
const SLOW_STREAK: u32 = 5;
const SLOW: Duration = Duration::from_millis(50);

/// Who waits for a call. Each has a connection, so that no read queues behind a round of delivery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    User,
    Background,
}

pub struct Server {
    pub host: Host,
    user: MultiplexedConnection,
    background: MultiplexedConnection,
    /// Never cleared: a new `Server` takes this one's place.
    broken: AtomicBool,
    slow_answers: AtomicU32,
}

impl Server {
    /// `probe_key` is one that this server should own, and that does not exist.
    pub async fn open(address: &Address, host: &Host, probe_key: &str) -> Result<Server, Failure> {
        let server = Server {
            host: host.clone(),
            user: address.connect(host, &address.login).await?,
            background: address.connect(host, &address.login).await?,
            broken: false.into(),
            // One slow answer is enough to distrust a server that has yet to give a quick one.
            slow_answers: AtomicU32::new(SLOW_STREAK - 1),
        };
        server.probe(probe_key).await?;
        // A scripted write fails on a replica and on a Cluster that is down, and passes when memory is full.
        server.try_script::<()>("return redis.call('DEL', KEYS[1])", 1, probe_key).await?;
        Ok(server)
    }

    /// Checks the user's rights and the server's speed, and keeps both connections from idling out.
    pub async fn probe(&self, probe_key: &str) -> Result<(), Failure> {
        let missing: Vec<String> = self.try_script(include_str!("rights.lua"), 0, probe_key).await?;
        if !missing.is_empty() {
            return Err(Kind::Misconfigured.because(format!(
                "its ACL gives this user no permission for {} on the keys fanline:*",
                missing.join(", ")
            )));
        }
        self.send(Caller::User, &redis::cmd("PING"), None).await
    }

    /// A refusal of this one call, as while a slot migrates, says nothing against the server.
    async fn try_script<T>(&self, text: &str, keys: usize, argument: &str) -> Result<T, Failure>
    where
        T: FromRedisValue + Default,
    {
        let mut eval = redis::cmd("EVAL");
        eval.arg(text).arg(keys).arg(argument);
        match self.send(Caller::Background, &eval, None).await {
            Err(failure) if failure.kind == Kind::Refused => Ok(T::default()),
            answer => answer,
        }
    }

    /// A command that may have run is never sent again.
    pub async fn send<T: FromRedisValue>(
        &self,
        caller: Caller,
        command: &Cmd,
        script: Option<&Script>,
    ) -> Result<T, Failure> {
        let (mut connection, timeout) = match caller {
            Caller::User => (self.user.clone(), USER_TIMEOUT),
            Caller::Background => (self.background.clone(), BACKGROUND_TIMEOUT),
        };
        let start = Instant::now();
        let answer = within(timeout, async {
            match (command.query_async(&mut connection).await, script) {
                (Err(error), Some(script)) if error.code() == Some("NOSCRIPT") => {
                    script.with_text(command).query_async(&mut connection).await
                }
                (answer, _) => answer,
            }
        })
        .await;
        if answer.as_ref().is_err_and(|failure| failure.kind >= Kind::Down) {
            self.broken.store(true, Relaxed);
        } else if caller == Caller::User {
            let was_slow = start.elapsed() > SLOW;
            let next_streak = |streak: u32| if was_slow { streak.saturating_add(1) } else { 0 };
            self.slow_answers.update(Relaxed, Relaxed, next_streak);
        }
        answer
    }

    pub fn is_broken(&self) -> bool {
        self.broken.load(Relaxed)
    }

    pub fn is_slow(&self) -> bool {
        self.slow_answers.load(Relaxed) >= SLOW_STREAK
    }
}
