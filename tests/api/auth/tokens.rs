//! The key and user tokens. Tokens are signed here by hand, as an application in any language would.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use fanline_server::token::{self, Verifier};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::contract::assert_has;
use crate::support::{HOUR, KEY, Reply, SECOND, Setup, TestServer, ago, eventually, now};

fn jwt(algorithm: &str, key: &str, claims: Value) -> String {
    let parts = [json!({"alg": algorithm, "typ": "JWT"}), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(&signed);
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes()))
}

fn in_seconds(seconds: i64) -> i64 {
    now() / SECOND + seconds
}

#[tokio::test]
async fn a_token_is_an_unexpired_hs256_jwt_with_a_subject_signed_with_the_key() {
    let server = TestServer::start().await;
    let claims = json!({"sub": "ada", "exp": in_seconds(600)});
    let usual =
        json!({"sub": "ada", "exp": in_seconds(600), "iat": in_seconds(0), "iss": "my-app", "jti": "1"});
    for good in [&claims, &usual] {
        server.with_bearer(&jwt("HS256", KEY, good.clone())).get("/v1/users/ada/feed").await.is(200);
    }
    let unsigned = jwt("none", KEY, claims.clone());
    let bad = [
        jwt("HS256", "another-key-0123456789abcdef-0123456789", claims.clone()),
        jwt("HS512", KEY, claims),
        unsigned[..=unsigned.rfind('.').unwrap()].to_owned(),
        unsigned,
        jwt("HS256", KEY, json!({"sub": "ada"})),
        jwt("HS256", KEY, json!({"exp": in_seconds(600)})),
        jwt("HS256", KEY, json!({"sub": "", "exp": in_seconds(600)})),
        jwt("HS256", KEY, json!({"sub": "ada", "exp": in_seconds(-120)})),
        jwt("HS256", KEY, json!({"sub": "ada", "exp": in_seconds(900), "nbf": in_seconds(600)})),
        format!("{KEY}x"),
        String::new(),
    ];
    for bearer in bad {
        let reply = server.with_bearer(&bearer).get("/v1/users/ada/feed").await;
        assert_eq!(reply.status, 401, "{bearer}");
        reply.problem(401);
        assert!(!reply.text.contains(KEY));
    }
}

/// Reads with a token that is good but for these claims.
async fn read_with(server: &TestServer, name: &str, value: Value) -> Reply {
    let mut claims = json!({"sub": "ada", "exp": in_seconds(600)});
    claims[name] = value;
    server.with_bearer(&jwt("HS256", KEY, claims)).get("/v1/users/ada/feed").await
}

#[track_caller]
fn assert_refused(reply: Reply, cause: &str) {
    reply.problem(401);
    assert!(reply.body["detail"].as_str().unwrap().contains(cause), "{reply}");
}

#[tokio::test]
async fn a_token_for_another_audience_is_refused() {
    let server = TestServer::start().await;
    for ours in [json!("fanline"), json!(["billing", "fanline"])] {
        read_with(&server, "aud", ours).await.is(200);
    }
    for other in [json!("billing"), json!("billing fanline"), json!(""), json!(["billing"]), json!([])] {
        assert_refused(read_with(&server, "aud", other).await, "aud");
    }
    read_with(&server, "aud", json!(7)).await.problem(401);
}

#[tokio::test]
async fn nbf_and_iat_may_have_a_fraction_and_be_a_little_ahead() {
    let server = TestServer::start().await;
    for claim in ["nbf", "iat"] {
        for ahead in [-0.05, 1.0, 20.5] {
            read_with(&server, claim, json!(now() as f64 / 1e6 + ahead)).await.is(200);
        }
        assert_refused(read_with(&server, claim, json!(in_seconds(120))).await, claim);
        assert_refused(read_with(&server, claim, json!("today")).await, "numbers");
    }
}

#[tokio::test]
async fn exp_has_no_leeway() {
    let server = TestServer::start().await;
    assert_refused(read_with(&server, "exp", json!(now() as f64 / 1e6 - 0.05)).await, "expired");
}

#[tokio::test]
async fn a_time_in_milliseconds_is_refused_and_the_cause_is_named() {
    let server = TestServer::start().await;
    for claim in ["exp", "nbf", "iat"] {
        let reply = read_with(&server, claim, json!(in_seconds(1) * 1000)).await;
        assert_refused(reply, &format!("{claim} must be in seconds, not milliseconds"));
    }
    let end_of_the_year_9999 = 253_402_300_799_i64;
    read_with(&server, "exp", json!(end_of_the_year_9999)).await.is(200);
}

#[test]
fn a_token_says_when_it_was_issued_to_the_microsecond() {
    let verifier = Verifier::new(&[KEY.to_owned()]);
    let issued = |token: String| verifier.verify(token.as_bytes()).unwrap().issued.map(|time| time.0);
    let dated = json!({"sub": "ada", "exp": in_seconds(600), "iat": 1_700_000_000.123_457});
    assert_eq!(issued(jwt("HS256", KEY, dated)), Some(1_700_000_000_123_457));
    assert_eq!(issued(jwt("HS256", KEY, json!({"sub": "ada", "exp": in_seconds(600)}))), None);

    let before = now();
    let signed = token::sign(KEY, &"ada".parse().unwrap(), false, Duration::from_secs(600));
    assert!((before..=now()).contains(&issued(signed).unwrap()));
}

#[tokio::test]
async fn a_token_writes_only_if_its_scope_includes_the_word_write() {
    let server = TestServer::start().await;
    for (scope, status) in
        [("write", 201), ("read write", 201), ("read", 403), ("", 403), ("nowrite writer", 403)]
    {
        let token = jwt("HS256", KEY, json!({"sub": "ada", "exp": in_seconds(600), "scope": scope}));
        server.with_bearer(&token).post("/v1/posts", json!({"author": "ada"})).await.is(status);
    }
    assert_eq!(server.feed("ada").await.len(), 2);
}

#[tokio::test]
async fn an_id_chosen_with_a_token_begins_with_its_subject_and_a_colon() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    ada.publish("ada", "ada:1").await;
    ada.comment("ada:1", "ada", "ada:c").await;
    for id in ["1", "ada", "adam:1", "Ada:1", "bo:1"] {
        let body = json!({"author": "ada", "id": id, "text": "Hi"});
        for path in ["/v1/posts", "/v1/posts/ada:1/comments"] {
            let reply = ada.post(path, body.clone()).await;
            assert!(matches!(reply.status, 403 | 422) && reply.text.contains("ada:"), "{reply}");
        }
    }
    assert_eq!(server.feed("ada").await, ["ada:1"]);
}

#[tokio::test]
async fn no_two_users_ids_overlap_whatever_their_names() {
    let server = TestServer::start().await;
    let (short, long) = (server.as_user("a"), server.as_user("a:b"));
    long.publish("a:b", "a:b:1").await;
    for path in ["/v1/posts", "/v1/posts/a:b:1/comments"] {
        let choose = async |id| short.post(path, json!({"author": "a", "id": id, "text": "Hi"})).await;
        let (taken, free) = (choose("a:b:1").await, choose("a:b:2").await);
        taken.problem(403);
        assert_eq!(taken.text, free.text);
    }
    long.publish("a:b", "a:b:2").await;
    short.publish("a", "a:b").await;
}

#[tokio::test]
async fn a_token_cannot_take_an_id_by_deleting_it_first() {
    let server = TestServer::start().await;
    server.as_user("eve").delete("/v1/posts/ada:1").await;
    server.as_user("eve").delete("/v1/comments/ada:c").await;
    server.as_user("ada").publish("ada", "ada:1").await;
    server.as_user("ada").comment("ada:1", "ada", "ada:c").await;
}

#[tokio::test]
async fn created_at_and_delivery_need_the_key() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    ada.post("/v1/posts", json!({"author": "ada", "created_at": ago(HOUR)})).await.problem(403);
    ada.put_json("/v1/users/ada", json!({"name": "Ada", "delivery": "pull"})).await.problem(403);
    server.get("/v1/users/ada").await.problem(404);
}

#[tokio::test]
async fn a_token_reads_anothers_profile_without_the_count_of_posts() {
    let server = TestServer::start().await;
    server.put_json("/v1/users/ada", json!({"name": "Ada"})).await.is(200);
    server.follow("bo", "ada").await;
    server.publish("ada", "p").await;
    let profile = server.as_reader("eve").user("ada").await;
    assert_has(&profile, json!({"name": "Ada", "followers": 1, "following": 0}));
    assert_eq!(profile["posts"], Value::Null);
    assert_eq!(server.as_reader("ada").user("ada").await["posts"], 1);
}

#[tokio::test]
async fn across_a_block_a_token_finds_neither_profile_nor_posts() {
    let server = TestServer::start().await;
    server.relate("ada", "blocks", "eve").await;
    for (viewer, other) in [("ada", "eve"), ("eve", "ada")] {
        server.as_reader(viewer).get(&format!("/v1/users/{other}")).await.problem(404);
        server.as_reader(viewer).get(&format!("/v1/users/{other}/posts")).await.problem(404);
    }
}

#[tokio::test]
async fn tokens_are_rate_limited_for_each_user_and_the_key_is_not() {
    let server = Setup::new().flag("token-rate", 1).start().await;
    let eve = server.as_reader("eve");
    eventually("eve is limited", async || {
        // Another token of the same user draws on the same allowance.
        eve.get("/v1/users/eve/feed").await;
        let reply = server.as_user("eve").get("/v1/users/eve/feed").await;
        reply.status != 200 && !reply.problem(429).is_empty()
    })
    .await;
    server.as_reader("ada").page("ada", "").await;
    for _ in 0..30 {
        server.page("eve", "").await;
    }
    eventually("eve may go on", async || eve.get("/v1/users/eve/feed").await.succeeded()).await;
}

#[tokio::test]
async fn health_and_documentation_need_no_key() {
    let server = TestServer::start().await;
    let nobody = server.anonymous();
    nobody.get("/healthz").await.is(200);
    nobody.get("/readyz").await.is(200);
    assert!(nobody.get("/openapi.json").await.is(200)["openapi"].as_str().unwrap().starts_with("3."));
    let docs = nobody.get("/docs").await;
    assert!(docs.status == 200 && docs.header("content-type").starts_with("text/html"), "{docs}");
    assert!(!docs.text.contains("=\"http"), "the page loads something from elsewhere: {docs}");
    nobody.get("/metrics").await.problem(401);
    server.get("/metrics").await.is(200);
}

#[tokio::test]
async fn the_key_ends_one_users_earlier_tokens_on_every_node_and_stream_and_a_new_token_works_at_once() {
    use crate::live::listener::{Listener, live_path};
    let server = TestServer::start().await;
    let other_node = match server.storage.database_url() {
        Some(_) => Some(server.setup.clone().start().await),
        None => None,
    };
    let node = other_node.as_ref().unwrap_or(&server);
    let whole_seconds = |issued: bool| {
        let mut claims = json!({"sub": "ada", "exp": now() / SECOND + 600, "scope": "write"});
        if issued {
            claims["iat"] = (now() / SECOND).into();
        }
        node.with_bearer(&jwt("HS256", KEY, claims))
    };
    let (stolen, bo) = ([node.as_user("ada"), whole_seconds(true), whole_seconds(false)], node.as_user("bo"));
    let (mut ended_stream, mut key_stream) =
        (Listener::open(&stolen[0], "ada").await, Listener::open(node, "ada").await);
    stolen[0].delete("/v1/users/ada/tokens").await.problem(403);

    server.delete("/v1/users/ada/tokens").await.is(204);
    let fresh = whole_seconds(true);
    for token in &stolen {
        for (method, path) in [
            ("GET", "/v1/users/ada/feed"),
            ("PUT", "/v1/users/ada/following/bo"),
            ("GET", &live_path("ada", "")),
        ] {
            let reply = token.call(method, path, Value::Null).await;
            assert!(reply.problem(401) == "unauthorized" && reply.text.contains("iat"), "{reply}");
        }
    }
    fresh.publish("ada", "ada:1").await;
    bo.page("bo", "").await;
    assert_eq!(key_stream.item().await["id"], "ada:1");
    while let Some(block) = ended_stream.block().await {
        assert!(!format!("{block:?}").contains("ada:1"));
    }
}
