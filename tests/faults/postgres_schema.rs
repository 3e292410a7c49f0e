//! Fanline keeps to a schema of its own, in a database that others use too.

use std::time::Duration;

use fanline_store::{postgres::Postgres as Database, sql::Backend};
use serde_json::json;

use crate::{
    servers::{Flow, PgBouncer, Postgres, Proxy},
    service::assert_refused,
    support::{Client, Setup, Storage, eventually},
};

/// A node with inboxes of its own.
pub fn node_on(database: &str) -> Setup {
    Setup::new().on(&Storage::embedded()).flag("database", database)
}

/// Inserts, updates and deletes rows of every common kind.
pub async fn assert_takes_writes(node: &Client) {
    node.follow("fan", "star").await;
    node.publish("star", "kept").await;
    node.publish("star", "dropped").await;
    node.patch("/v1/posts/kept", json!({"text": "edited"})).await.ok();
    node.react("dropped", "like", "fan").await;
    node.comment("dropped", "fan", "remark").await;
    node.post("/v1/users/fan/seen", json!({"posts": ["kept"]})).await.ok();
    for post in ["dropped", "kept"] {
        node.put_json("/v1/users/fan/marker", json!({"post": post})).await.ok();
    }
    node.delete_post("dropped").await;
    assert_eq!(node.feed("fan").await, ["kept"]);
}

/// The tables that `role` may read any column of, or change.
pub fn tables_open_to(postgres: &Postgres, role: &str) -> String {
    let sql = format!(
        "SELECT relname FROM pg_class WHERE relnamespace = 'fanline_data'::regnamespace AND relkind = 'r'
             AND (has_any_column_privilege('{role}', oid, 'SELECT, INSERT, UPDATE')
                  OR has_table_privilege('{role}', oid, 'DELETE, TRUNCATE'))
         UNION ALL SELECT 'the schema' WHERE has_schema_privilege('{role}', 'fanline_data', 'USAGE, CREATE')"
    );
    postgres.sql("postgres", &sql)
}

#[tokio::test(flavor = "multi_thread")]
async fn an_applications_tables_of_the_same_names_are_left_alone_directly_and_through_pgbouncer() {
    let postgres = Postgres::start();
    let pooler = PgBouncer::before(&postgres);
    for (database, pooled) in [("direct", false), ("pooled", true)] {
        let url = postgres.create_database(database);
        let tables = ["users", "settings", "log", "posts", "locks"];
        for table in tables {
            postgres.sql(database, &format!("CREATE TABLE public.{table} AS SELECT 'theirs' AS owner"));
        }
        let setup = node_on(&if pooled { pooler.in_url(&url) } else { url });
        assert_takes_writes(&*setup.spawn().await).await;
        assert_eq!(setup.spawn().await.feed("fan").await, ["kept"]);
        for table in tables {
            assert_eq!(postgres.sql(database, &format!("SELECT * FROM public.{table}")), "theirs");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn default_privileges_give_other_roles_nothing() {
    let postgres = Postgres::start();
    let defaults = "CREATE ROLE api;
        ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO api, PUBLIC;
        ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO api, PUBLIC";
    postgres.sql("postgres", defaults);
    assert_takes_writes(&*node_on(&postgres.url()).spawn().await).await;
    assert_eq!(tables_open_to(&postgres, "api"), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_go_on_under_a_publication_of_all_tables() {
    let postgres = Postgres::start_with(&["fsync=off", "wal_level=logical"]);
    postgres.sql("postgres", "CREATE PUBLICATION everything FOR ALL TABLES");
    assert_takes_writes(&*node_on(&postgres.url()).spawn().await).await;
    let lacking_identity = "SELECT relname FROM pg_class
        WHERE relnamespace = 'fanline_data'::regnamespace AND relkind = 'r'
          AND relreplident <> 'f' AND pg_get_replica_identity_index(oid) IS NULL";
    assert_eq!(postgres.sql("postgres", lacking_identity), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn search_paths_keep_installations_apart_in_one_database() {
    let postgres = Postgres::start();
    postgres.sql("postgres", r#"CREATE SCHEMA one; CREATE SCHEMA "Odd'One""#);
    let on_path = |path: &str| node_on(&format!("{}?options=-c%20search_path%3D{path}", postgres.url()));
    for path in ["one", "%22Odd'One%22", "public"] {
        let node = on_path(path).spawn().await;
        assert!(node.feed("ada").await.is_empty());
        node.publish("ada", path).await;
    }
    // The role is called fanline, so this schema now leads the default path.
    postgres.sql("postgres", "CREATE SCHEMA fanline");
    assert_eq!(node_on(&postgres.url()).spawn().await.feed("ada").await, ["public"]);
    assert_eq!(on_path("fanline_data_one").spawn().await.feed("ada").await, ["one"]);
    assert_refused(on_path("absent"), "search_path names no schema").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_role_that_may_not_create_schemas_is_told_the_command_that_lets_it_start() {
    let postgres = Postgres::start();
    let url = postgres.create_role("modest", "");
    postgres.sql("postgres", "GRANT CREATE ON SCHEMA public TO modest");
    let command = "CREATE SCHEMA fanline_data AUTHORIZATION modest";
    assert_refused(node_on(&url), command).await;
    postgres.sql("postgres", command);
    assert_takes_writes(&*node_on(&url).spawn().await).await;
    assert_refused(node_on(&postgres.create_role("other", "")), "may not use the schema fanline_data").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn through_pgbouncer_a_lone_statement_is_sent_whole_before_any_answer_comes() {
    let postgres = Postgres::start();
    let pooler = PgBouncer::before(&postgres);
    let proxy = Proxy::to(pooler.port).await;
    let url = proxy.in_url(&pooler.in_url(&postgres.url()));
    node_on(&postgres.url()).spawn().await;
    let connecting = tokio::task::spawn_blocking(move || Database::new(&url).unwrap().connect().unwrap());
    let mut db = connecting.await.unwrap();

    proxy.set(Flow::Delayed(Duration::from_millis(50)));
    proxy.take_requests();
    let query = tokio::task::spawn_blocking(move || db.execute("SELECT FROM log", &[]).unwrap());
    eventually("the query is answered", async || query.is_finished()).await;
    let first = proxy.take_requests().remove(0);
    assert!(["search_path", "FROM log", "COMMIT"].iter().all(|part| first.contains(part)), "{first:?}");
    assert_eq!(query.await.unwrap(), 1);
}
