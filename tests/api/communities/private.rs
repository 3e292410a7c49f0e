//! Private accounts, requests to follow, and who may list whose follows.

use serde_json::{Value, json};

use super::{NOTHING, assert_has, delete_twice, listed, put_twice, set_private, sorted, twice};
use crate::support::{Client, Process, Setup, TestServer};

/// The names of what is true of how `user` stands to `other`.
async fn relations(server: &Client, user: &str, other: &str) -> Vec<&'static str> {
    let answer = server.as_reader(user).get(&format!("/v1/users/{user}/relations?id={other}")).await.is(200);
    assert_eq!(answer["items"][0]["id"], other);
    let names = ["following", "followed_by", "requested", "blocking", "muting"];
    names.into_iter().filter(|name| answer["items"][0][name].as_bool().unwrap()).collect()
}

#[tokio::test]
async fn a_private_users_posts_are_seen_only_from_acceptance_to_removal() {
    let server = Setup::new().tiny().start().await;
    let (ada, bo) = (server.as_user("ada"), server.as_user("bo"));
    server.publish_with("ada", "old", json!({"topics": ["run"]})).await;
    server.publish_with("ada", "for-friends", json!({"audience": {"to": "friends"}})).await;
    server.repost("cy", "repost", "old").await;
    assert_has(
        &ada.put_json("/v1/users/ada", json!({"private": true})).await.is(200),
        json!({"private": true}),
    );
    let assert_sees = async |expected: &[&str]| {
        for path in ["/v1/users/bo/feed", "/v1/users/ada/posts", "/v1/topics/run/posts", "/v1/posts?id=old"] {
            assert_eq!(listed(&bo, path).await, expected, "{path}");
        }
    };
    for caller in [&bo, &server.client] {
        let answer = twice(caller, "PUT", "/v1/users/bo/following/ada", Value::Null, 202).await;
        assert_eq!(answer, json!({"state": "requested"}));
    }
    assert_sees(&[]).await;
    bo.get("/v1/posts/repost").await.problem(404);
    assert_eq!(listed(&ada, "/v1/users/ada/requests").await, ["bo"]);
    assert_eq!(relations(&server, "bo", "ada").await, ["requested"]);
    assert_has(&server.user("ada").await, json!({"followers": 0}));

    put_twice(&ada, "/v1/users/ada/requests/bo").await;
    put_twice(&bo, "/v1/users/bo/following/ada").await;
    assert_sees(&["old"]).await;
    assert_eq!(listed(&ada, "/v1/users/ada/requests").await, NOTHING);
    assert_eq!(relations(&server, "ada", "bo").await, ["followed_by"]);
    for text in [None, Some("Look")] {
        bo.post("/v1/posts", json!({"author": "bo", "repost_of": "old", "text": text}))
            .await
            .bad_input("repost_of");
    }

    delete_twice(&ada, "/v1/users/ada/followers/bo").await;
    assert_sees(&[]).await;
    assert_has(&server.user("ada").await, json!({"followers": 0}));
    bo.put("/v1/users/bo/following/ada").await.is(202);
}

#[tokio::test]
async fn following_back_makes_two_private_users_friends_in_one_step() {
    let server = TestServer::start().await;
    for user in ["ada", "bo"] {
        set_private(&server, user, true).await;
        server.publish_with(user, user, json!({"audience": {"to": "friends"}})).await;
    }
    let (ada, back) = (server.as_user("ada"), json!({"follow_back": true}));
    ada.put_json("/v1/users/ada/requests/bo", back.clone()).await.problem(404);
    ada.put("/v1/users/ada/following/bo").await.is(202);
    server.put("/v1/users/bo/following/ada").await.is(202);
    twice(&ada, "PUT", "/v1/users/ada/requests/bo", back, 204).await;
    for (user, other) in [("ada", "bo"), ("bo", "ada")] {
        assert_eq!(relations(&server, user, other).await, ["following", "followed_by"]);
        assert_eq!(listed(&server, &format!("/v1/users/{user}/requests")).await, NOTHING);
        assert_eq!(server.feed(user).await, ["bo", "ada"]);
    }
}

#[tokio::test]
async fn following_back_does_not_open_a_private_follower_who_has_asked_for_nothing_new() {
    let server = TestServer::start().await;
    server.follow("shy", "star").await;
    set_private(&server, "shy", true).await;
    server.publish("shy", "p").await;
    let star = server.as_user("star");
    star.put_json("/v1/users/star/requests/shy", json!({"follow_back": true})).await.ok();
    star.get("/v1/posts/p").await.problem(404);
}

#[tokio::test]
async fn a_request_ends_by_withdrawal_refusal_or_block_and_outlasts_privacy() {
    let server = TestServer::start().await;
    set_private(&server, "ada", true).await;
    let endings = [
        ("withdrawn", "DELETE", "/v1/users/withdrawn/following/ada"),
        ("declined", "DELETE", "/v1/users/ada/requests/declined"),
        ("blocked", "PUT", "/v1/users/ada/blocks/blocked"),
        ("blocking", "PUT", "/v1/users/blocking/blocks/ada"),
    ];
    for (user, method, path) in endings {
        server.put(&format!("/v1/users/{user}/following/ada")).await.is(202);
        twice(&server, method, path, Value::Null, 204).await;
        assert_eq!(listed(&server, "/v1/users/ada/requests").await, NOTHING, "{user}");
        server.put(&format!("/v1/users/ada/requests/{user}")).await.problem(404);
    }
    assert_eq!(server.put("/v1/users/blocked/following/ada").await.problem(403), "blocked");
    server.relate("ada", "mutes", "blocked").await;
    assert_eq!(relations(&server, "ada", "blocked").await, ["blocking", "muting"]);
    for other in ["ada", "unknown"] {
        assert_eq!(relations(&server, "blocked", other).await, NOTHING);
    }

    for user in ["imported", "patient"] {
        server.put(&format!("/v1/users/{user}/following/ada")).await.is(202);
    }
    server.batch("follows", [json!({"follower": "imported", "followee": "ada"})]).await;
    set_private(&server, "ada", false).await;
    assert_eq!(listed(&server, "/v1/users/ada/requests").await, ["patient"]);
    server.follow("patient", "ada").await;
    assert_eq!(listed(&server, "/v1/users/ada/requests").await, NOTHING);
    assert_eq!(sorted(&server, "/v1/users/ada/followers").await, ["imported", "patient"]);
}

#[tokio::test]
async fn an_accepted_follow_keeps_the_wish_for_no_reposts() {
    let server = TestServer::start().await;
    server.publish("cy", "original").await;
    server.repost("ada", "repost", "original").await;
    server.publish("ada", "own").await;
    set_private(&server, "ada", true).await;
    server.put_json("/v1/users/bo/following/ada", json!({"reposts": false})).await.is(202);
    server.put("/v1/users/ada/requests/bo").await.is(204);
    assert_eq!(server.feed("bo").await, ["own"]);
}

#[tokio::test]
async fn a_post_for_followers_shows_them_its_whole_conversation() {
    let server = TestServer::start().await;
    server.publish_with("ada", "p", json!({"audience": {"to": "followers", "except": ["ex"]}})).await;
    for user in ["bo", "cy", "ex"] {
        server.follow(user, "ada").await;
    }
    server.comment("p", "cy", "c").await;
    server.react("p", "like", "cy").await;
    let seen = server.get("/v1/posts/p?viewer=bo").await.is(200);
    assert_has(&seen, json!({"comments": 1, "reactions": {"like": 1}, "audience": {"to": "followers"}}));
    for viewer in ["ex", "stranger"] {
        server.get(&format!("/v1/posts/p?viewer={viewer}")).await.problem(404);
    }
}

#[tokio::test]
async fn a_token_lists_anothers_follows_only_where_the_application_allows_it() {
    for flag in [false, true] {
        let (mut command, storage) = Setup::new().command().await;
        let server =
            Process::launch(command.args(flag.then_some("--public-follows")), &storage).await.unwrap();
        let eve = server.as_reader("eve");
        for user in ["bo", "foe"] {
            server.befriend("ada", user).await;
        }
        server.relate("foe", "blocks", "eve").await;
        let assert_open = async |is_open: bool| {
            for path in ["/v1/users/ada/followers", "/v1/users/ada/following"] {
                match is_open {
                    true => assert_eq!(listed(&eve, &format!("{path}?limit=1")).await, ["bo"]),
                    false => assert_eq!(eve.get(path).await.problem(403), "forbidden"),
                }
            }
        };
        assert_open(flag).await;
        server.as_user("ada").put_json("/v1/users/ada", json!({"public_follows": true})).await.problem(403);
        for allowed in [false, true] {
            server.put_json("/v1/users/ada", json!({"public_follows": allowed})).await.is(200);
            assert_open(allowed).await;
        }
        for list in ["friends", "blocks", "mutes", "requests", "groups", "topics"] {
            eve.get(&format!("/v1/users/ada/{list}")).await.problem(403);
        }
        set_private(&server, "ada", true).await;
        assert_open(false).await;
        server.batch("follows", [json!({"follower": "eve", "followee": "ada"})]).await;
        assert_eq!(sorted(&eve, "/v1/users/ada/followers").await, ["bo", "eve"]);
        server.relate("ada", "blocks", "eve").await;
        assert!(matches!(eve.get("/v1/users/ada/followers").await.status, 403 | 404));
    }
}
