//! Upgrades of a PostgreSQL installation.

#[path = "../fixtures/mod.rs"]
mod fixtures;

use std::process::Command;

use fixtures::{FORMATS, OldCursors, assert_same_answers, assert_takes_new_writes};
use serde_json::json;
use tokio_postgres::{Client, NoTls};

use crate::{
    postgres_schema::{node_on, tables_open_to},
    servers::{
        PgBouncer, Postgres,
        process::{output_of, program},
    },
    service::{assert_refused, until_said},
    support::eventually,
};

// What a node of format 1 sends as it starts, before each read, and before each write.
const OLD_START: &str = "SELECT value FROM settings WHERE name = 'format' AND EXISTS (
    SELECT 1 FROM pg_tables WHERE tablename = 'settings' AND schemaname = ANY(current_schemas(false)))";
const OLD_READ: &str = "SELECT position, tag, CASE WHEN position > $1 THEN changes END FROM log
                        WHERE position >= $1 ORDER BY position LIMIT 65";
const OLD_WRITE: &str = "UPDATE log_lock SET takes = takes + 1";

/// Loads the database of format 1 into `schema`, as the role of `url`.
fn restore(postgres: &Postgres, url: &str, schema: &str) {
    restore_format(1, postgres, url, schema);
}

/// Later formats have a schema of their own.
fn restore_format(format: u32, postgres: &Postgres, url: &str, schema: &str) {
    let dump = String::from_utf8(fixtures::read(format, "pg_dump.sql")).unwrap();
    postgres.home.write("dump.sql", dump.replace(" public.", &format!(" {schema}.")));
    let mut psql = Command::new(program("psql"));
    psql.args(["-Xq", "-v", "ON_ERROR_STOP=1", "-f"]).arg(postgres.home.path().join("dump.sql"));
    output_of(psql.arg(url)).unwrap();
}

/// A connection with the search path that a node of format 1 has.
async fn old_node(url: &str) -> Client {
    let (client, traffic) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(traffic);
    client
}

#[track_caller]
fn assert_told_to_upgrade<T: std::fmt::Debug>(outcome: Result<T, tokio_postgres::Error>) {
    let error = outcome.unwrap_err();
    assert!(error.as_db_error().unwrap().message().contains("a newer release has migrated"), "{error:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_database_of_each_format_gives_the_same_answers_and_takes_writes_directly_and_through_pgbouncer() {
    let postgres = Postgres::start();
    let pooler = PgBouncer::before(&postgres);
    for (format, pooled) in FORMATS.into_iter().flat_map(|format| [(format, false), (format, true)]) {
        let url = postgres.create_database(&format!("format_{format}_{pooled}"));
        restore_format(format, &postgres, &url, "public");
        let setup = node_on(&if pooled { pooler.in_url(&url) } else { url });
        let (first, second) = tokio::join!(setup.spawn(), setup.spawn());
        assert_same_answers(&first, format, "postgres-answers.jsonl", OldCursors::Work).await;
        assert_takes_new_writes(&second, format).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_of_format_1_are_stopped_and_told_why_wherever_their_tables_were() {
    let postgres = Postgres::start();
    // The role is called fanline, so the schema of that name is on its default path.
    postgres.sql("postgres", "CREATE SCHEMA fanline; CREATE SCHEMA chosen");
    let on_path = |path| format!("{}?options=-c%20search_path%3D{path}", postgres.url());
    let installations =
        [("public", on_path("public")), ("fanline", postgres.url()), ("chosen", on_path("chosen"))];
    for (schema, url) in &installations {
        restore(&postgres, url, schema);
    }
    for (schema, url) in &installations {
        let old = old_node(url).await;
        let (read, write) = (old.prepare(OLD_READ).await.unwrap(), old.prepare(OLD_WRITE).await.unwrap());
        assert!(!old.query(&read, &[&0i64]).await.unwrap().is_empty());
        assert_eq!(old.execute(&write, &[]).await.unwrap(), 1);

        let new = node_on(url).spawn().await;
        assert_told_to_upgrade(old.query(&read, &[&i64::MAX]).await);
        assert_told_to_upgrade(old.execute(&write, &[]).await);
        assert_eq!(old.query_one(OLD_START, &[]).await.unwrap().get::<_, &str>(0), "2");
        new.get("/v1/posts/plain").await.is(200);
        new.publish_with("ada", "one-in-each", json!({"text": schema})).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_waits_for_a_writer_of_format_1_and_keeps_what_it_wrote() {
    let postgres = Postgres::start();
    restore(&postgres, &postgres.url(), "public");
    let writer = old_node(&postgres.url()).await;
    writer.batch_execute(&format!("BEGIN; {OLD_WRITE}")).await.unwrap();
    let setup = node_on(&postgres.url());
    let (node, ()) = tokio::join!(setup.spawn(), async {
        let waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'log_lock'::regclass AND NOT granted";
        eventually("the migration queues for the lock", async || {
            // The writer stays busy, so that it is not taken for frozen.
            writer.batch_execute("SELECT").await.unwrap();
            postgres.sql("postgres", waiting) == "1"
        })
        .await;
        let edit = r#"UPDATE posts SET text_json = '"the last word"' WHERE id = 'plain'; COMMIT"#;
        writer.batch_execute(edit).await.unwrap();
    });
    assert_eq!(node.get("/v1/posts/plain").await.is(200)["text"], "the last word");
    assert_told_to_upgrade(writer.batch_execute(OLD_WRITE).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_ends_a_frozen_writer_of_format_1() {
    let postgres = Postgres::start();
    restore(&postgres, &postgres.url(), "public");
    let frozen = old_node(&postgres.url()).await;
    frozen.batch_execute(&format!("BEGIN; {OLD_WRITE}; DELETE FROM posts")).await.unwrap();
    let node = node_on(&postgres.url()).spawn().await;
    assert!(frozen.batch_execute("COMMIT").await.is_err());
    node.get("/v1/posts/plain").await.is(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_takes_back_the_grants_of_the_tables_that_it_moves_and_works_under_a_publication() {
    let postgres = Postgres::start_with(&["fsync=off", "wal_level=logical"]);
    restore(&postgres, &postgres.url(), "public");
    let share = "CREATE ROLE api; CREATE ROLE guest; CREATE PUBLICATION everything FOR ALL TABLES;
        GRANT ALL ON settings, follows TO api WITH GRANT OPTION; GRANT SELECT ON users TO PUBLIC;
        GRANT SELECT (text_json) ON posts TO guest; SET ROLE api; GRANT SELECT ON settings TO guest";
    postgres.sql("postgres", share);
    let node = node_on(&postgres.url()).spawn().await;
    assert_eq!([tables_open_to(&postgres, "api"), tables_open_to(&postgres, "guest")], ["", ""]);
    node.publish("ada", "published").await;
    assert_told_to_upgrade(old_node(&postgres.url()).await.batch_execute(OLD_WRITE).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_that_fails_leaves_format_1_as_it_was_and_can_be_run_again() {
    let postgres = Postgres::start();
    let url = postgres.create_role("modest", "");
    postgres.sql("postgres", "GRANT CREATE ON SCHEMA public TO modest");
    restore(&postgres, &url, "public");
    let command = "CREATE SCHEMA fanline_data AUTHORIZATION modest";
    assert_refused(node_on(&url), command).await;
    postgres.sql("postgres", command);

    // The new format's first log entry is the migration's last step.
    let obstacle =
        "CREATE FUNCTION public.no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                    CREATE TRIGGER no_room AFTER INSERT ON log EXECUTE FUNCTION no_room()";
    postgres.sql("postgres", obstacle);
    assert_refused(node_on(&url), "disk_full").await;
    let old = old_node(&url).await;
    assert_eq!(old.query_one(OLD_START, &[]).await.unwrap().get::<_, &str>(0), "1");
    assert!(!old.query(OLD_READ, &[&0i64]).await.unwrap().is_empty());
    old.batch_execute(OLD_WRITE).await.unwrap();

    postgres.sql("postgres", "DROP FUNCTION no_room CASCADE");
    node_on(&url).spawn().await.get("/v1/posts/plain").await.is(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_node_stops_serving_and_says_why_once_a_newer_release_has_migrated() {
    let postgres = Postgres::start();
    let setup = node_on(&postgres.url());
    let node = setup.spawn().await;
    node.publish("ada", "cached").await;
    assert_eq!(node.feed("ada").await, ["cached"]);
    // What every migration ends with.
    let migrate = "SELECT FROM locks FOR UPDATE; UPDATE settings SET value = '99' WHERE name = 'format';
                   DELETE FROM log WHERE position < (SELECT max(position) FROM log);
                   UPDATE log SET position = position + 1, tag = 7, format = 99";
    postgres.sql("postgres", migrate);

    let reason = "a newer release has migrated the database to format 99";
    for reply in [
        node.get("/v1/users/ada/feed").await,
        node.get("/v1/posts/cached").await,
        node.post("/v1/posts", json!({"author": "ada"})).await,
        node.post("/v1/users/ada/seen", json!({"posts": ["cached"]})).await,
    ] {
        reply.problem(503);
        assert!(reply.text.contains(reason), "{reply}");
    }
    node.get("/readyz").await.problem(503);
    until_said(&node, reason).await;
    assert_eq!(postgres.sql("postgres", "SELECT count(*) FROM posts"), "1");
    assert_refused(setup, "upgrade Fanline").await;
}
