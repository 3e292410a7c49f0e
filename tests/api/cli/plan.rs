use fanline::generate::Shape;
use serde_json::{Value, json};

use super::{pipe, run};
use crate::support::{Setup, TestServer, eventually};

#[tokio::test]
async fn stats_count_the_living_users_in_buckets_and_follow_the_writes() {
    let server = TestServer::start().await;
    assert_eq!(server.get("/v1/stats").await.is(200)["followers"], json!([]));
    server.batch("follows", (0..4).map(|n| json!({"follower": n.to_string(), "followee": "star"}))).await;
    server.publish("star", "p1").await;
    server.delete("/v1/users/0").await.is(204);
    eventually("the erased user is not counted", async || {
        server.get("/v1/stats").await.is(200)["users"] == 4
    })
    .await;

    let stats = server.get("/v1/stats").await.is(200);
    assert_eq!([&stats["follows"], &stats["posts"], &stats["most_followers"]], [3, 1, 3]);
    let bucket = |from, to, users, follows, posts| json!({"from": from, "to": to, "users": users, "follows": follows, "posts": posts});
    let buckets =
        [bucket(0, 0, 3, 0, 0), bucket(1, 1, 0, 0, 0), bucket(2, 2, 0, 0, 0), bucket(3, 5, 1, 3, 1)];
    assert_eq!(stats["followers"], json!(buckets));
    server.as_user("star").get("/v1/stats").await.problem(403);
}

#[tokio::test]
async fn the_predicted_deliveries_and_inbox_memory_are_what_a_server_then_measures() {
    let graph = Shape { members: 300, mean_follows: 10.0, celebrity_followers: 150 }.graph(1);
    let rows: String =
        graph.follows().map(|(follower, followee)| format!("{follower} {followee}\n")).collect();
    let server = Setup::new().flag("pull-above", 100).stepped().start().await;
    pipe(&server, &["import", "follows", "-"], &rows).await.ok();

    let load = ["--json", "--active", "100%", "--posts-per-second", "90", "--after", "10s"];
    let plan = async |source: &[&str]| -> Value {
        serde_json::from_str(&pipe(&server, &[&["plan"], source, &load].concat(), &rows).await.ok()).unwrap()
    };
    let (from_file, from_server) = (plan(&["-"]).await, plan(&[]).await);
    assert_eq!(from_file["options"], from_server["options"]);
    let predicted =
        from_file["options"].as_array().unwrap().iter().find(|it| it["pull_above"] == 100).unwrap();
    assert!(predicted["pulled_authors"].as_u64().unwrap() > 1);

    server.deliver().await;
    for reader in 0..300 {
        server.page(&reader.to_string(), "").await;
    }
    assert_eq!(server.build().await, 300);
    for first in (0..900).step_by(100) {
        server.batch("posts", (first..first + 100).map(|n| json!({"author": (n % 300).to_string()}))).await;
        server.deliver().await;
    }
    let deliveries = server.metric("fanline_inbox_deliveries_total").await;
    assert_eq!((predicted["deliveries_per_post"].as_f64().unwrap() * 900.0).round(), deliveries);
    // With Redis the process holds none.
    if server.storage.redis.is_none() {
        let ratio = predicted["inbox_bytes"].as_f64().unwrap() / server.metric("fanline_inbox_bytes").await;
        assert!((0.9..1.1).contains(&ratio), "{ratio}");
    }
}

#[tokio::test]
async fn a_small_load_gets_one_machine_and_a_vast_one_gets_many() {
    let server = TestServer::start().await;
    run(&server, &["plan"]).await.fails_with("no follows");
    server.follow("ada", "bob").await;
    run(&server, &["plan"]).await.says("one machine is enough");
    run(&server, &["plan", "--reads-per-second", "2000000"])
        .await
        .says("fanline serve --database postgres://");
    run(&server, &["plan", "--active", "20"]).await.fails_with("0.2 or 20%");
}

#[tokio::test]
async fn hybrid_is_predicted_to_push_no_more_than_its_budget_pays_for() {
    let server = TestServer::start().await;
    let rows: String = (0..100).flat_map(|a| (0..100).map(move |b| format!("{a} {b}\n"))).collect();
    let flags = "plan - --json --active 100% --posts-per-second 10000 --reads-per-second 1000";
    let plan = pipe(&server, &Vec::from_iter(flags.split(' ')), &rows).await.ok();
    let options = serde_json::from_str::<Value>(&plan).unwrap()["options"].take();
    let thousands = |at: usize| (options[at]["deliveries_per_second"].as_f64().unwrap() / 1e3).round();
    // 99 followers are paid for in each 100 deliveries, the last being to the author.
    assert_eq!([thousands(0), thousands(1)], [1_000.0, (230.0_f64 / 0.99).round()]);
}

#[tokio::test]
async fn a_plan_for_more_users_grows_with_them_and_names_the_limit_that_its_load_meets_first() {
    let server = TestServer::start().await;
    server.follow("ada", "bob").await;
    let postgres = async |flags: &str| {
        let plan =
            run(&server, &Vec::from_iter(["plan", "--json"].into_iter().chain(flags.split(' ')))).await.ok();
        serde_json::from_str::<Value>(&plan).unwrap()["databases"]["postgres"].take()
    };
    let (small, large) = (postgres("--users 10000000").await, postgres("--users 100000000").await);
    let growth =
        |name: &str| (large[name].as_f64().unwrap() / small[name].as_f64().unwrap() * 10.0).round() / 10.0;
    assert_eq!(["disk_bytes", "cores", "limit_at"].map(growth), [10.0, 10.0, 0.1]);
    assert_eq!(postgres("--reads-per-second 1 --posts-per-second 100").await["first_limit"], "writes");
    assert_eq!(postgres("--reads-per-second 100000 --posts-per-second 1").await["first_limit"], "cores");
    run(&server, &["plan", "--reads-per-second", "0", "--posts-per-second", "0"]).await.says("none");
}
