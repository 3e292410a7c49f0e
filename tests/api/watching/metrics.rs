use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{
    Client, Setup, TestServer,
    receiver::{Receiver, SECRET},
};

const FEED: &str = r#"method="GET",route="/v1/users/{user}/feed""#;

async fn series(server: &Client) -> BTreeSet<String> {
    let text = server.get("/metrics").await.text;
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.rsplit_once(' ').unwrap().0.into())
        .collect()
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let names = words.filter(|word| word.starts_with("fanline_") || word.starts_with("process_"));
    names
        .map(|name| ["_bucket", "_sum", "_count"].iter().fold(name, |name, end| name.trim_end_matches(end)))
        .collect()
}

#[tokio::test]
async fn requests_are_counted_and_timed_by_route_and_class_of_status() {
    let server = TestServer::start().await;
    for reader in ["ada", "bo", "cy"] {
        server.page(reader, "").await;
    }
    server.anonymous().get("/v1/users/ada/feed").await.problem(401);
    for (class, count) in [("2xx", 3.0), ("4xx", 1.0), ("5xx", 0.0)] {
        assert_eq!(
            server.metric(&format!(r#"fanline_http_requests_total{{{FEED},status="{class}"}}"#)).await,
            count
        );
    }
    assert_eq!(server.metric(&format!("fanline_http_request_duration_seconds_count{{{FEED}}}")).await, 4.0);
    assert!(server.metric(&format!("fanline_http_request_duration_seconds_sum{{{FEED}}}")).await > 0.0);
    assert_eq!(server.metric("fanline_database_up").await, 1.0);
    assert_eq!(server.metric("fanline_inbox_partitions_unreachable").await, 0.0);
}

#[tokio::test]
async fn nothing_that_a_caller_chooses_becomes_a_label() {
    let server = TestServer::start().await;
    let mut after_each = vec![];
    for word in ["ONE", "TWO", "THREE"] {
        for path in [format!("/v1/users/{word}/feed"), format!("/{word}"), format!("/docs/{word}")] {
            server.get(&path).await;
            server.call(word, &path, Value::Null).await;
        }
        after_each.push(series(&server).await);
    }
    assert_eq!(after_each[1], after_each[2]);
    assert!(after_each[0].iter().all(|name| !name.contains("ONE")));
}

#[tokio::test]
async fn load_that_is_shed_is_counted_by_its_code() {
    let server = Setup::new().flag("max-streams", 0).flag("token-rate", 1).start().await;
    server.get("/v1/users/ada/feed/live").await.problem(503);
    let ada = server.as_reader("ada");
    while ada.get("/v1/users/ada/feed").await.status != 429 {}
    for (code, count) in [("overloaded", 1.0), ("rate_limited", 1.0), ("internal", 0.0)] {
        assert_eq!(server.metric(&format!(r#"fanline_http_failures_total{{code="{code}"}}"#)).await, count);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_manual_lists_every_metric_and_the_alerts_use_only_real_ones() {
    let receiver = Receiver::start(SECRET).await;
    let server = Setup::new().config(&receiver.table("hook", "")).await.spawn().await;
    server.page("ada", "").await;
    let served = Vec::from_iter(series(&server).await).join("\n");
    let served = metric_names(&served);
    assert_eq!(metric_names(include_str!("../../../docs/monitoring.md")), served);
    let alerts = metric_names(include_str!("../../../deploy/prometheus/alerts.yml"));
    assert!(alerts.contains("fanline_delivery_lag_seconds") && alerts.is_subset(&served), "{alerts:?}");
}
