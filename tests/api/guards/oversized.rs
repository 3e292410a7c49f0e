//! Each limit on size: what is at it passes, and what is past it is refused.

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::socket::{head, last_words, open};
use crate::support::{Reply, Setup, TestServer};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

#[track_caller]
fn assert_too_large(reply: Reply, field: &str) {
    reply.problem(if reply.status == 422 { 422 } else { 413 });
    assert!(reply.text.contains(field), "{reply}");
}

#[tokio::test]
async fn text_and_data_share_64_kib_in_a_post_an_edit_and_a_batch() {
    let server = TestServer::start().await;
    let post =
        |text: usize, data: Value| json!({"author": "ada", "text": "é".repeat(text / 2), "data": data});
    server.publish_with("ada", "full", post(64 * KIB, Value::Null)).await;
    assert_too_large(server.post("/v1/posts", post(64 * KIB + 2, Value::Null)).await, "text");
    let together = post(30 * KIB, "x".repeat(40 * KIB).into());
    assert_too_large(server.post("/v1/posts", together.clone()).await, "data");
    assert_too_large(server.post("/v1/batch", json!({"posts": [together]})).await, "posts[0]");
    assert_too_large(server.patch("/v1/posts/full", json!({"data": "more"})).await, "data");
    assert_eq!(server.feed("ada").await, ["full"]);
    assert_eq!(server.get("/v1/posts/full").await.is(200)["data"], Value::Null);
}

#[tokio::test]
async fn data_nests_32_deep_and_no_deeper() {
    let server = TestServer::start().await;
    let post = |depth| format!(r#"{{"author": "ada", "data": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    server.call_raw("POST", "/v1/posts", post(32)).await.is(201);
    server.call_raw("POST", "/v1/posts", post(33)).await.bad_input("data");
    server.call_raw("POST", "/v1/posts", post(200_000)).await.bad_input("");
    assert_eq!(server.feed("ada").await.len(), 1);
}

#[tokio::test]
async fn an_audience_lists_5000_users_and_no_more() {
    let server = TestServer::start().await;
    let users = |count| (0..count).map(|n| format!("u{n}")).collect::<Vec<_>>();
    server.publish_with("ada", "p", json!({"audience": {"to": "only", "only": users(5000)}})).await;
    server.get("/v1/posts/p?viewer=u4999").await.is(200);
    server.get("/v1/posts/p?viewer=u5000").await.problem(404);
    for audience in
        [json!({"to": "only", "only": users(5001)}), json!({"to": "public", "except": users(5001)})]
    {
        server.post("/v1/posts", json!({"author": "ada", "audience": audience})).await.bad_input("audience");
    }
}

#[tokio::test]
async fn a_batch_holds_10000_items_in_all() {
    let server = TestServer::start().await;
    let follows = vec![json!({"follower": "ada", "followee": "bo"}); 10_000];
    let batch = json!({"follows": follows, "posts": [{"author": "bo"}]});
    assert_too_large(server.post("/v1/batch", batch).await, "10000");
    server.get("/v1/users/ada").await.problem(404);
    let report = server.post("/v1/batch", json!({"follows": follows})).await.is(200);
    assert_eq!(report["follows"], json!({"added": 1, "skipped": 9999}));
}

#[tokio::test]
async fn a_request_may_be_1_mib_and_a_batch_more() {
    let server = TestServer::start().await;
    let padded = |json: &str, size: usize| json.to_owned() + &" ".repeat(size - json.len());
    server.call_raw("POST", "/v1/posts", padded(r#"{"author": "ada"}"#, MIB)).await.is(201);
    server.call_raw("POST", "/v1/batch", padded(r#"{"posts": [{"author": "ada"}]}"#, 2 * MIB)).await.is(200);
    assert_eq!(server.feed("ada").await.len(), 2);
}

#[tokio::test]
async fn a_declared_length_past_the_limit_is_refused_before_the_body_is_sent() {
    let server = TestServer::start().await;
    for (route, length) in
        [("POST /v1/posts", MIB + 1), ("PUT /v1/users/ada", MIB + 1), ("POST /v1/batch", 32 * MIB + 1)]
    {
        let stream = open(&server, head(route, &format!("content-length: {length}"))).await;
        assert_eq!(last_words(stream).await, Some(413), "{route}");
    }
}

#[tokio::test]
async fn huge_paths_and_headers_are_refused() {
    let server = TestServer::start().await;
    let long = "x".repeat(2 * MIB);
    for request in
        [head(&format!("GET /v1/posts/{long}"), "x: y"), head("GET /healthz", &format!("x: {long}"))]
    {
        let status = last_words(open(&server, request).await).await;
        assert!(matches!(status, None | Some(400..500)), "{status:?}");
    }
    server.get("/healthz").await.is(200);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_body_without_end_is_refused_and_costs_bounded_memory() {
    let server = Setup::new().spawn().await;
    let peak_mib = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / KIB
    };
    server.publish("ada", "p").await;
    let (before, chunk) = (peak_mib(), format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB)));
    for (route, most_mib) in [("POST /v1/posts", 32), ("POST /v1/batch", 160)] {
        let (answer, mut request) =
            open(&server, head(route, "transfer-encoding: chunked")).await.into_split();
        let sending = async {
            for _ in 0..512 {
                if request.write_all(chunk.as_bytes()).await.is_err() {
                    return;
                }
            }
            panic!("{route} took 512 MiB");
        };
        let (status, ()) = tokio::join!(last_words(answer), sending);
        assert!(matches!(status, None | Some(413)), "{status:?}");
        assert!(peak_mib() - before < most_mib, "{route} took the peak from {before} to {} MiB", peak_mib());
    }
    assert_eq!(server.feed("ada").await, ["p"]);
}
