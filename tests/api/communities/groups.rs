//! What a group is, and who gets its posts.

use serde_json::{Value, json};

use super::{
    NOTHING, assert_has, cursor, delete_twice, group, listed, put_twice, set_private, sorted, twice,
};
use crate::{
    live::listener::Listener,
    support::{DAY, Setup, TestServer, ago, ids},
};

#[tokio::test]
async fn a_new_group_is_private_and_by_invitation_and_a_put_changes_only_what_it_names() {
    let server = TestServer::start().await;
    server.get("/v1/groups/club").await.problem(404);
    server.put("/v1/groups/club/members/ada").await.problem(404);
    server.post("/v1/posts", json!({"author": "ada", "group": "club"})).await.problem(404);
    let made = twice(&server, "PUT", "/v1/groups/club", json!({"name": "Club", "data": {"a": 1}}), 200).await;
    assert_has(&made, json!({"id": "club", "visibility": "private", "join": "invite", "posting": "members"}));
    assert_has(&made, json!({"members": 0, "role": null, "server_data": null}));

    twice(&server, "PUT", "/v1/groups/club/members/ada", json!({"role": "moderator"}), 204).await;
    twice(&server, "PUT", "/v1/groups/club/members/ada", json!({"home": false}), 204).await;
    put_twice(&server, "/v1/groups/club/members/ada").await;
    server.put_json("/v1/groups/club", json!({"join": "open"})).await.is(200);
    let seen = server.get("/v1/groups/club?viewer=ada").await.is(200);
    assert_has(
        &seen,
        json!({"name": "Club", "data": {"a": 1}, "join": "open", "members": 1, "role": "moderator"}),
    );
    assert_eq!(server.walk("/v1/groups/club/members").await, json!([{"id": "ada", "role": "moderator"}]));
    assert_eq!(server.walk("/v1/users/ada/groups").await, json!([{"id": "club", "role": "moderator"}]));
}

#[tokio::test]
async fn joining_brings_the_whole_history_and_leaving_takes_it_away() {
    let server = Setup::new().tiny().start().await;
    group(&server, "club", json!({"join": "open"}), &["ada"]).await;
    server.follow("bo", "ada").await;
    server.publish("ada", "outside").await;
    let old = |n: i64| json!({"id": format!("p{n}"), "author": "ada", "group": "club", "created_at": ago(DAY + n * DAY)});
    server.batch("posts", (0..12).map(old)).await;
    let history: Vec<_> = (0..12).map(|n| format!("p{n}")).collect();
    let bo = server.as_user("bo");
    assert_eq!(bo.feed("bo").await, ["outside"]);

    put_twice(&bo, "/v1/groups/club/members/bo").await;
    assert_eq!(listed(&bo, "/v1/groups/club/posts?limit=5").await, history);
    assert_eq!(listed(&bo, "/v1/groups/club/posts?limit=5&rank=top").await.len(), 12);
    assert_eq!(bo.feed_with("bo", "limit=5").await[1..], history);
    assert_eq!(listed(&bo, "/v1/users/ada/posts").await, ["outside"]);

    bo.put_json("/v1/groups/club/members/bo", json!({"home": false})).await.is(204);
    assert_eq!(bo.feed("bo").await, ["outside"]);
    let page = bo.get("/v1/groups/club/posts?limit=5").await.is(200);
    assert_eq!(ids(&page), history[..5]);

    bo.put_json("/v1/groups/club/members/bo", json!({"home": true})).await.is(204);
    let ranked = bo.page("bo", "rank=top&limit=1").await;
    delete_twice(&bo, "/v1/groups/club/members/bo").await;
    assert_eq!(bo.feed("bo").await, ["outside"]);
    bo.get("/v1/posts/p0").await.problem(404);
    bo.get(&format!("/v1/groups/club/posts?cursor={}", cursor(&page, "next"))).await.problem(404);
    assert_eq!(ids(&bo.page("bo", &format!("rank=top&cursor={}", cursor(&ranked, "next"))).await), NOTHING);
}

#[tokio::test]
async fn a_groups_posts_reach_polls_and_streams_only_while_the_reader_is_a_member() {
    let server = TestServer::start().await;
    group(&server, "club", json!({}), &["ada"]).await;
    let head = cursor(&server.get("/v1/groups/club/posts").await.is(200), "head");
    let mut stream = Listener::open(&server.as_reader("bo"), "bo").await;
    let steps = [("PUT", "one", vec!["one", "after-one"]), ("DELETE", "two", vec!["after-two"])];
    for (method, id, expected) in steps {
        server.call(method, "/v1/groups/club/members/bo", Value::Null).await.is(204);
        server.publish_with("ada", id, json!({"group": "club"})).await;
        server.publish("bo", &format!("after-{id}")).await;
        assert_eq!(stream.through(&format!("after-{id}")).await, expected);
    }
    assert_eq!(listed(&server, &format!("/v1/groups/club/posts?since={head}")).await, ["two", "one"]);
}

#[tokio::test]
async fn one_who_has_left_keeps_their_own_posts_and_sees_only_what_they_left_on_them() {
    let server = TestServer::start().await;
    group(&server, "club", json!({}), &["ada", "bo"]).await;
    for user in ["ada", "bo"] {
        server.publish_with(user, &format!("{user}s"), json!({"group": "club"})).await;
    }
    for (post, user) in [("adas", "ada"), ("adas", "bo"), ("bos", "ada")] {
        server.react(post, "like", user).await;
        server.comment(post, user, &format!("{user}-on-{post}")).await;
    }
    let ada = server.as_user("ada");
    delete_twice(&ada, "/v1/groups/club/members/ada").await;

    assert_has(&ada.get("/v1/posts/adas").await.is(200), json!({"reactions": {"like": 1}, "comments": 1}));
    assert_eq!(listed(&ada, "/v1/posts/adas/comments").await, ["ada-on-adas"]);
    assert_eq!(ada.feed("ada").await, NOTHING);
    ada.patch("/v1/posts/adas", json!({"text": "Changed"})).await.problem(403);
    ada.patch("/v1/comments/ada-on-adas", json!({"text": "Changed"})).await.problem(403);
    ada.put("/v1/posts/adas/reactions/love/ada").await.problem(403);
    ada.post("/v1/posts/adas/comments", json!({"author": "ada", "text": "More"})).await.problem(403);

    let traces = ["/v1/posts/bos/reactions/like/ada", "/v1/comments/ada-on-bos", "/v1/posts/adas"];
    for path in traces {
        ada.delete(path).await.is(204);
    }
    let left = server.walk("/v1/groups/club/posts?viewer=bo").await;
    assert_eq!(ids(&left), ["bos"]);
    assert_has(&left[0], json!({"reactions": {}, "comments": 0}));
    // With her reaction gone, the hidden post is like an unknown one.
    for (retried, status) in traces.into_iter().zip([404, 204, 204]) {
        ada.delete(retried).await.is(status);
    }
}

#[tokio::test]
async fn blocks_mutes_and_audiences_apply_in_a_group_but_not_private_or_the_default_audience() {
    let server = Setup::new().flag("default-audience", "friends").start().await;
    group(&server, "club", json!({}), &["reader", "plain", "private", "foe", "bore", "picky"]).await;
    set_private(&server, "private", true).await;
    for author in ["plain", "private", "foe", "bore"] {
        server.publish_with(author, author, json!({"group": "club"})).await;
    }
    server.publish_with("picky", "picky", json!({"group": "club", "audience": {"to": "friends"}})).await;
    for user in ["private", "foe"] {
        server.comment("plain", user, user).await;
    }
    server.relate("foe", "blocks", "reader").await;
    server.relate("reader", "mutes", "bore").await;

    let reader = server.as_reader("reader");
    for path in ["/v1/groups/club/posts", "/v1/users/reader/feed"] {
        assert_eq!(listed(&reader, path).await, ["private", "plain"], "{path}");
    }
    assert_eq!(listed(&reader, "/v1/posts/plain/comments").await, ["private"]);
    assert_eq!(
        sorted(&reader, "/v1/groups/club/members").await,
        ["bore", "picky", "plain", "private", "reader"]
    );
}

#[tokio::test]
async fn an_outsider_reads_a_public_group_and_at_most_the_profile_of_a_private_one() {
    let server = TestServer::start().await;
    let eve = server.as_user("eve");
    group(&server, "club", json!({"name": "Club", "visibility": "public"}), &["ada"]).await;
    server.publish_with("ada", "p", json!({"group": "club"})).await;
    server.follow("eve", "ada").await;
    assert_has(&eve.get("/v1/groups/club").await.is(200), json!({"members": 1, "role": null}));
    assert_eq!(listed(&eve, "/v1/groups/club/posts").await, ["p"]);
    assert_eq!(listed(&eve, "/v1/groups/club/members").await, ["ada"]);
    assert_eq!(eve.feed("eve").await, NOTHING);
    eve.react("p", "like", "eve").await;
    eve.comment("p", "eve", "eve:c").await;
    assert_has(&eve.repost("eve", "eve:r", "p").await, json!({"group": null, "topics": [], "mentions": []}));

    for join in ["request", "open", "invite"] {
        server.put_json("/v1/groups/club", json!({"visibility": "private", "join": join})).await.is(200);
        for path in ["groups/club/posts", "groups/club/members", "posts/p", "comments/eve:c"] {
            eve.get(&format!("/v1/{path}")).await.problem(404);
        }
        assert_eq!(eve.feed("eve").await, NOTHING);
        let profile = eve.get("/v1/groups/club").await;
        assert_eq!(profile.status, if join == "invite" { 404 } else { 200 }, "{profile}");
        assert_eq!(profile.body["members"], Value::Null, "{profile}");
    }
    for text in [None, Some("Look")] {
        let repost = json!({"author": "ada", "repost_of": "p", "text": text});
        server.post("/v1/posts", repost).await.bad_input("repost_of");
    }
}

#[tokio::test]
async fn a_deleted_group_is_gone_at_once_and_a_new_one_under_its_id_starts_empty() {
    let server = Setup::new().tiny().stepped().start().await;
    group(&server, "club", json!({"name": "Old", "visibility": "public", "join": "request"}), &["ada", "bo"])
        .await;
    server.as_user("cy").put("/v1/groups/club/members/cy").await.is(202);
    let post = |n| json!({"id": format!("p{n}"), "author": "ada", "group": "club", "topics": ["run"]});
    server.batch("posts", (0..10).map(post)).await;
    assert_eq!(server.feed("bo").await.len(), 10);
    delete_twice(&server, "/v1/groups/club").await;
    server.get("/v1/groups/club").await.problem(404);
    assert_has(
        &server.put_json("/v1/groups/club", json!({})).await.is(200),
        json!({"name": null, "members": 0}),
    );

    let lists = ["groups/club/posts", "groups/club/members", "groups/club/requests", "users/bo/feed"];
    loop {
        server.get("/v1/posts/p9?viewer=ada").await.problem(404);
        for path in lists.iter().chain(&["users/bo/groups", "topics/run/posts", "topics"]) {
            assert_eq!(listed(&server, &format!("/v1/{path}")).await, NOTHING, "{path}");
        }
        if !server.engine().store.erase_step().await.unwrap() {
            break;
        }
    }
    assert_eq!(server.get("/v1/stats").await.is(200)["posts"], 0);
}
