//! The connections to one Redis server, with its circuit breaker.

use std::{
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

use redis::{Cmd, FromRedisValue, Script, aio::MultiplexedConnection};

use super::{
    address::Address,
    trouble::{Kind, Trouble, within},
};
use crate::server_url::Host;

/// The longest that a user waits for Redis, and so the time that the breaker takes to open.
const USER_PATIENCE: Duration = Duration::from_millis(500);
pub const BACKGROUND_PATIENCE: Duration = Duration::from_secs(3);
/// After this many answers in a row that each took this long, a pull is the quicker way to a page.
const SLOW_STREAK: u32 = 5;
const SLOW: Duration = Duration::from_millis(50);

/// Each has a connection, so that no read queues behind a round of delivery.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    User,
    Background,
}

pub struct Link {
    pub host: Host,
    user: MultiplexedConnection,
    background: MultiplexedConnection,
    /// Never cleared: a new link takes this one's place.
    broken: AtomicBool,
    slow_answers: AtomicU32,
}

/// A script, with its text for a server that does not know it.
pub struct Lua {
    text: String,
    hash: String,
}

impl Lua {
    pub fn new(parts: &[&str]) -> Lua {
        let text = parts.concat();
        Lua { hash: Script::new(&text).get_hash().to_owned(), text }
    }

    /// The start of a call; `keys` keys and then the arguments follow.
    pub fn call(&self, keys: usize) -> Cmd {
        let mut call = redis::cmd("EVALSHA");
        call.arg(&self.hash).arg(keys);
        call
    }

    /// The same call by EVAL, which also teaches the server the script.
    fn spelt_out(&self, call: &Cmd) -> Cmd {
        let mut eval = redis::cmd("EVAL");
        eval.arg(&self.text);
        for argument in call.args_iter().skip(2) {
            if let redis::Arg::Simple(bytes) = argument {
                eval.arg(bytes);
            }
        }
        eval
    }
}

impl Link {
    /// `probe_key` is one that this server should own, and that does not exist.
    pub async fn open(address: &Address, host: &Host, probe_key: &str) -> Result<Link, Trouble> {
        let user = address.connect(host, &address.login).await?;
        let background = address.connect(host, &address.login).await?;
        // One slow answer is enough to distrust a server that has yet to give a quick one.
        let slow_answers = AtomicU32::new(SLOW_STREAK - 1);
        let link = Link { host: host.clone(), user, background, broken: false.into(), slow_answers };
        // A scripted write fails on a replica and on a Cluster that is down, and passes when memory is full.
        let mut write = redis::cmd("EVAL");
        write.arg("return redis.call('DEL', KEYS[1])").arg(1).arg(probe_key);
        match link.send::<()>(Lane::Background, &write, None).await {
            Err(trouble) if trouble.kind != Kind::Refused => return Err(trouble),
            _ => link.probe().await?,
        }
        Ok(link)
    }

    /// Finds out whether the server answers promptly, and keeps both connections from idling out.
    pub async fn probe(&self) -> Result<(), Trouble> {
        let ping = redis::cmd("PING");
        self.send::<()>(Lane::User, &ping, None).await?;
        self.send(Lane::Background, &ping, None).await
    }

    /// A command that may have run is never sent again.
    pub async fn send<T: FromRedisValue>(
        &self,
        lane: Lane,
        command: &Cmd,
        lua: Option<&Lua>,
    ) -> Result<T, Trouble> {
        let (mut connection, patience) = match lane {
            Lane::User => (self.user.clone(), USER_PATIENCE),
            Lane::Background => (self.background.clone(), BACKGROUND_PATIENCE),
        };
        let start = Instant::now();
        let answer = within(patience, async {
            match (command.query_async(&mut connection).await, lua) {
                (Err(error), Some(lua)) if error.code() == Some("NOSCRIPT") => {
                    lua.spelt_out(command).query_async(&mut connection).await
                }
                (answer, _) => answer,
            }
        })
        .await;
        if answer.as_ref().is_err_and(|trouble| trouble.kind >= Kind::Down) {
            self.broken.store(true, Relaxed);
        } else if lane == Lane::User {
            let slow = start.elapsed() > SLOW;
            self.slow_answers.update(
                Relaxed,
                Relaxed,
                |streak| if slow { streak.saturating_add(1) } else { 0 },
            );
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
