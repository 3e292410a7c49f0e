//! The writers' two locks.

use std::thread;

use fanline_store::{
    postgres::Postgres as Database,
    sql::{Backend, Connection, Lock},
};

use crate::servers::{PgBouncer, Postgres, process::wait_until};

fn connect(url: &str) -> Box<dyn Connection> {
    let mut db = Database::new(url).unwrap().connect().unwrap();
    db.begin_migration().unwrap();
    db.commit().unwrap();
    db
}

/// Takes a lock and stays busy, so that nobody ends it, until `release` is called.
fn hold(postgres: &Postgres, lock: Lock) {
    let mut db = connect(&postgres.url());
    db.begin_write(lock).unwrap();
    thread::spawn(move || db.script("SELECT pg_sleep(60)"));
    until_waiting(postgres, "wait_event = 'PgSleep'");
}

fn release(postgres: &Postgres) {
    postgres.sql(
        "postgres",
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    );
}

fn until_waiting(postgres: &Postgres, condition: &str) {
    let count = format!("SELECT count(*) FROM pg_stat_activity WHERE {condition}");
    wait_until(condition, || postgres.sql("postgres", &count) == "1");
}

#[test]
fn a_writer_waits_only_for_the_locks_that_it_asks_for_and_is_told_the_time_after_the_wait() {
    let postgres = Postgres::start();
    for (held, other) in [(Lock::Log, Lock::Marks), (Lock::Marks, Lock::Log)] {
        for wanted in [held, Lock::Both] {
            let (mut waiter, mut bystander) = (connect(&postgres.url()), connect(&postgres.url()));
            hold(&postgres, held);
            let mut pass_by = || {
                let time = bystander.begin_write(other).unwrap();
                bystander.commit().unwrap();
                time
            };
            let mut latest = pass_by();
            let waiting = thread::spawn(move || waiter.begin_write(wanted).unwrap());
            until_waiting(&postgres, "wait_event_type = 'Lock'");
            // Whoever waits for both has not taken the marks' lock ahead of the log's.
            if other == Lock::Marks {
                latest = pass_by();
            }
            assert!(!waiting.is_finished(), "{wanted:?} was taken while {held:?} was held");
            release(&postgres);
            assert!(waiting.join().unwrap() > latest);
        }
    }
}

#[test]
fn a_frozen_holder_of_either_lock_is_ended_directly_and_through_pgbouncer() {
    let postgres = Postgres::start();
    let pooler = PgBouncer::before(&postgres);
    let (direct, pooled) = (postgres.url(), pooler.in_url(&postgres.url()));
    for (url, held, wanted) in [
        (&direct, Lock::Marks, Lock::Marks),
        (&pooled, Lock::Log, Lock::Log),
        (&pooled, Lock::Marks, Lock::Both),
    ] {
        let (mut frozen, mut next) = (connect(url), connect(url));
        frozen.begin_write(held).unwrap();
        next.begin_write(wanted).unwrap();
        next.commit().unwrap();
        assert!(frozen.commit().is_err(), "two writers held {held:?}");
    }
}

#[test]
fn taking_a_lock_leaves_no_row_versions_for_a_held_snapshot_to_keep() {
    let postgres = Postgres::start();
    let (mut backup, mut writer) = (connect(&postgres.url()), connect(&postgres.url()));
    backup.begin_read().unwrap();
    backup.execute("SELECT FROM locks", &[]).unwrap();
    let size = || postgres.sql("postgres", "SELECT pg_total_relation_size('locks')");
    let before = size();
    for lock in [Lock::Log, Lock::Marks, Lock::Both].repeat(300) {
        writer.begin_write(lock).unwrap();
        writer.commit().unwrap();
    }
    assert_eq!(size(), before);
}
