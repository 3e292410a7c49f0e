//! What the test binaries share: real servers, a client, the naive model and random histories.

// Each binary uses a part of this.
#![allow(dead_code, unused_imports, unused_macros)]

mod calls;
mod client;
pub mod history;
pub mod model;
mod process;
pub mod receiver;
mod server;
mod stage;
mod storage;

use std::time::{Duration, Instant};

pub use calls::{field, ids};
pub use client::{Client, KEY, Reply, encode};
pub use history::{History, Mix, seeds};
pub use process::{Process, fanline};
pub use server::{Setup, TestServer};
pub use stage::Stage;
pub use storage::Storage;

pub const STRATEGIES: [&str; 3] = ["hybrid", "push", "pull"];

/// Generous, since only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// In microseconds, as are all times in tests.
pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;

pub fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

pub fn time(micros: i64) -> String {
    format!("{:.6}", jiff::Timestamp::from_microsecond(micros).unwrap())
}

pub fn ago(micros: i64) -> String {
    time(now() - micros)
}

#[track_caller]
pub fn micros(time: &serde_json::Value) -> i64 {
    time.as_str().expect("a time is a string").parse::<jiff::Timestamp>().unwrap().as_microsecond()
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// Makes three tests of each `async fn name(setup: Setup)`.
macro_rules! under_each_strategy {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            $crate::support::under_each_strategy!(@test $case hybrid);
            $crate::support::under_each_strategy!(@test $case push);
            $crate::support::under_each_strategy!(@test $case pull);
        }
    )*};
    (@test $case:ident $strategy:ident) => {
        #[tokio::test]
        async fn $strategy() {
            super::$case($crate::support::Setup::new().flag("strategy", stringify!($strategy))).await;
        }
    };
}
pub(crate) use under_each_strategy;
