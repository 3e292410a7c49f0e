use std::collections::BTreeSet;

use serde_json::json;

use super::{follow_all, suggested};
use crate::support::{TestServer, field, ids};

#[tokio::test]
async fn a_new_user_gets_the_most_followed_with_their_profiles_and_then_the_authors_they_like() {
    let server = TestServer::start().await;
    follow_all(&server, "a>known,star b>star").await;
    server.put_json("/v1/users/star", json!({"name": "Star"})).await.is(200);
    let page = server.as_reader("new").get("/v1/users/new/suggestions?expand=author").await.is(200);
    assert_eq!(ids(&page), ["star", "known"]);
    assert_eq!(page["items"][0]["author_profile"]["name"], "Star");

    server.publish("poet", "poem").await;
    server.react("poem", "like", "new").await;
    assert_eq!(suggested(&server, "new", "").await, ["poet engaged_with", "star popular", "known popular"]);
}

#[tokio::test]
async fn a_walk_repeats_nobody_and_drops_those_who_stop_being_fit_even_across_a_restart() {
    let server = TestServer::start().await;
    follow_all(&server, "fan>first,followed,blocked,blocker,muted,erased,private,kept,last").await;
    let first = server.get("/v1/users/r/suggestions?limit=1").await.is(200);
    assert_eq!(ids(&first), ["first"]);

    follow_all(&server, "r>followed a>last b>last").await;
    server.relate("r", "blocks", "blocked").await;
    server.relate("blocker", "blocks", "r").await;
    server.relate("r", "mutes", "muted").await;
    server.delete("/v1/users/erased").await.ok();
    server.put_json("/v1/users/private", json!({"private": true})).await.is(200);
    let server = server.restart().await;
    let rest = server
        .get(&format!("/v1/users/r/suggestions?cursor={}", first["next"].as_str().unwrap()))
        .await
        .is(200);
    assert_eq!((ids(&rest), &rest["next"]), (vec!["kept".into(), "last".into()], &json!(null)));
}

#[tokio::test]
async fn a_reader_and_followees_at_the_limit_of_follows_get_a_full_walk_with_a_short_cursor() {
    let server = TestServer::start().await;
    let follows = |follower: &'static str, prefix: &'static str| {
        (0..10_000).map(move |n| json!({"follower": follower, "followee": format!("{prefix}{n}")}))
    };
    server.batch("follows", follows("hub", "u").chain(follows("wide", "u"))).await;
    follow_all(&server, "r>hub,wide u0>star").await;
    for hub in ["hub", "wide"] {
        server.put_json(&format!("/v1/users/{hub}"), json!({"public_follows": true})).await.is(200);
    }
    let pages = server.pages("/v1/users/r/suggestions?limit=30").await;
    assert!(pages[0]["next"].as_str().unwrap().len() < 1_700);
    assert_eq!(field(&pages[0], "reason"), ["friends_of_friends"; 30]);
    let users = Vec::from_iter(pages.iter().flat_map(ids));
    assert_eq!((users.len(), BTreeSet::from_iter(&users).len()), (200, 200));

    follow_all(&server, "fan>hub").await;
    assert_eq!(suggested(&server, "hub", "").await[..2], ["r follows_you", "fan follows_you"]);
}

#[tokio::test]
async fn a_crowd_of_followers_whom_the_reader_ignores_does_not_bury_their_friends_friends() {
    let server = TestServer::start().await;
    follow_all(&server, "r>pal pal>x").await;
    server.put_json("/v1/users/pal", json!({"public_follows": true})).await.is(200);
    server.batch("follows", (0..700).map(|n| json!({"follower": format!("bot{n}"), "followee": "r"}))).await;
    server.publish("poet", "poem").await;
    server.react("poem", "like", "r").await;
    assert_eq!(
        suggested(&server, "r", "limit=200").await[..2],
        ["x friends_of_friends", "poet engaged_with"]
    );
}
