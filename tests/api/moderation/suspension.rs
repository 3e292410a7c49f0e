use serde_json::{Value, json};

use crate::{
    live::listener::{Block, Listener},
    support::{Client, Setup, TestServer, eventually, field, ids},
};

/// `troll` does everything to each of four posts by `ada`.
async fn act_as_troll(server: &Client) {
    server.befriend("ada", "troll").await;
    server.put("/v1/groups/club/members/troll").await.is(204);
    for n in 0..4 {
        let post = format!("p{n}");
        server.react(&post, "like", "troll").await;
        server.react(&post, "love", "troll").await;
        server.comment(&post, "troll", &format!("c{n}")).await;
        server.repost("troll", &format!("r{n}"), &post).await;
    }
    server.publish_with("troll", "rant", json!({"topics": ["woe"], "mentions": ["ada"]})).await;
}

/// A step of its jobs takes three rows, and none is taken unless the test asks.
async fn town() -> TestServer {
    let server = Setup::new().tiny().stepped().start().await;
    server.put_json("/v1/groups/club", json!({"visibility": "public"})).await.is(200);
    server.put("/v1/groups/club/members/ada").await.is(204);
    for post in ["p0", "p1", "p2", "p3"] {
        server.publish("ada", post).await;
        server.react(post, "like", "bo").await;
    }
    server
}

/// All that `ada` is shown.
async fn shown(server: &Client) -> Vec<Value> {
    let paths = "users/ada/feed?expand=comments,reactions users/ada users/troll users/ada/followers groups/club topics \
                 users/ada/notifications users/ada/notifications/count posts/p3/comments posts/p3/reactions";
    let mut answers = vec![];
    for path in paths.split_whitespace() {
        let body = server.as_reader("ada").get(&format!("/v1/{path}")).await.body;
        answers.push(body.get("items").or(body.get("code")).unwrap_or(&body).clone());
    }
    answers
}

#[tokio::test]
async fn a_suspended_user_is_in_no_list_or_count_at_every_step_and_all_comes_back_from_any_step() {
    let mut server = town().await;
    let without = shown(&server).await;
    act_as_troll(&server).await;
    let with = shown(&server).await;
    assert_eq!(with[0][1]["reactions"], json!({"like": 2, "love": 1}));

    for steps in [0, 4, 100] {
        assert_eq!(server.suspend("troll", true).await["suspended"], true);
        let mut taken = 0;
        loop {
            assert_eq!(shown(&server).await, without, "after {taken} steps");
            if taken == steps || !server.engine().store.erase_step().await.unwrap() {
                break;
            }
            if taken == 5 {
                server = server.restart().await;
            }
            taken += 1;
        }
        assert!(
            taken == steps || taken > 8,
            "no step may hold the log's lock for more than its share of rows"
        );
        server.assert_check_agrees("ada").await;
        server.suspend("troll", false).await;
        assert_eq!(shown(&server).await, with, "after {taken} steps");
    }
}

#[tokio::test]
async fn what_the_key_writes_for_a_suspended_user_shows_only_once_the_suspension_ends() {
    let server = town().await;
    let without = shown(&server).await;
    server.suspend("troll", true).await;
    act_as_troll(&server).await;
    assert_eq!(shown(&server).await, without);
    server.delete("/v1/posts/p3/reactions/love/troll").await.is(204);
    server.suspend("troll", false).await;
    let post = server.get("/v1/posts/p3").await.is(200);
    assert_eq!(
        [&post["reactions"], &post["comments"], &post["reposts"]],
        [&json!({"like": 2}), &json!(1), &json!(1)]
    );
    assert_eq!(server.user("ada").await["followers"], 1);
    assert_eq!(
        field(&server.walk("/v1/users/ada/notifications?kinds=follow,mention").await, "kind"),
        ["mention", "follow"]
    );
}

#[tokio::test]
async fn a_dump_carries_a_suspension_that_is_half_counted() {
    let server = town().await;
    let without = shown(&server).await;
    act_as_troll(&server).await;
    let with = shown(&server).await;
    server.suspend("troll", true).await;
    for _ in 0..10 {
        server.engine().store.erase_step().await.unwrap();
    }
    let second = TestServer::start().await;
    second.call_raw("POST", "/v1/dump", server.get("/v1/dump").await.text).await.is(200);
    assert_eq!(shown(&second).await, without);
    second.erase().await;
    assert_eq!(shown(&second).await, without);
    second.suspend("troll", false).await;
    assert_eq!(shown(&second).await, with);
}

#[tokio::test]
async fn erasing_a_suspended_user_takes_nothing_off_a_count_twice_and_their_tokens_stay_refused() {
    let server = town().await;
    let without = shown(&server).await;
    act_as_troll(&server).await;
    server.suspend("troll", true).await;
    server.engine().store.erase_step().await.unwrap();
    server.delete("/v1/users/troll").await.is(204);
    server.erase().await;
    assert_eq!(shown(&server).await, without);
    assert_eq!(server.as_reader("troll").get("/v1/posts/p0").await.problem(403), "user_suspended");
}

#[tokio::test]
async fn only_the_key_suspends_and_it_still_finds_the_user_and_what_they_wrote() {
    let server = town().await;
    act_as_troll(&server).await;
    let troll = server.as_user("troll");
    assert_eq!(
        troll.put_json("/v1/users/troll", json!({"suspended": false})).await.problem(403),
        "forbidden"
    );
    server.suspend("troll", true).await;
    for reply in [
        troll.get("/v1/users/troll/feed").await,
        troll.delete("/v1/users/troll").await,
        troll.get("/v1/users/troll/feed/live").await,
    ] {
        assert_eq!(reply.problem(403), "user_suspended");
    }
    assert_eq!(server.user("troll").await["suspended"], true);
    assert_eq!(ids(&server.walk("/v1/users/troll/following").await), ["ada"]);
    for path in ["/v1/posts/rant", "/v1/comments/c0"] {
        assert_eq!(server.get(path).await.is(200)["hidden"], false);
        server.get(&format!("{path}?viewer=ada")).await.problem(404);
    }
    assert_eq!(server.feed_reason("ada", "rant").await, "author_suspended");
    server.suspend("troll", false).await;
    troll.get("/v1/users/troll/feed").await.is(200);
}

#[tokio::test]
async fn a_suspension_ends_the_users_streams_and_others_streams_drop_their_posts_and_get_them_back() {
    let server = TestServer::start().await;
    server.follow("ada", "troll").await;
    server.publish("troll", "rant").await;
    let mut own = Listener::open(&server.as_reader("troll"), "troll").await;
    let mut adas = Listener::open_with(&server.as_reader("ada"), "ada", "changes=true").await;
    for (suspended, wanted) in [(true, "remove"), (false, "update")] {
        server.suspend("troll", suspended).await;
        while suspended && own.block().await.is_some() {}
        while !matches!(adas.block().await.unwrap(), Block::Named(name, data) if name == wanted && data["id"] == "rant")
        {
        }
    }
}

#[tokio::test]
async fn an_inbox_that_is_built_during_a_suspension_has_the_posts_that_come_back() {
    let server = Setup::new().flag("strategy", "push").tiny().stepped().start().await;
    server.follow("ada", "troll").await;
    server.publish("troll", "rant").await;
    server.publish("ada", "own").await;
    server.suspend("troll", true).await;
    server.erase().await;
    server.activate("ada").await;
    assert_eq!(server.feed("ada").await, ["own"]);
    server.suspend("troll", false).await;
    let reads = server.inbox_reads().await;
    assert_eq!(server.feed("ada").await, ["own", "rant"]);
    assert!(server.inbox_reads().await > reads);
}

#[tokio::test]
async fn a_suspended_users_likes_and_follows_lead_to_no_recommendation_or_suggestion() {
    let server = Setup::new().tiny().stepped().start().await;
    server.put_json("/v1/users/troll", json!({"public_follows": true})).await.is(200);
    server.befriend("ada", "troll").await;
    server.follow("troll", "far").await;
    for n in 0..5 {
        server.publish("far", &format!("p{n}")).await;
        server.react(&format!("p{n}"), "like", "troll").await;
    }
    let reasons = async || {
        let posts = server.walk("/v1/users/ada/discover").await;
        let users = server.walk("/v1/users/ada/suggestions?viewer=ada").await;
        let mut reasons = [field(&posts, "reason"), field(&users, "reason")].concat();
        reasons.retain(|reason| !["recent", "popular"].contains(&reason.as_str()));
        reasons
    };
    eventually("the likes lead somewhere", async || reasons().await.len() == 6).await;
    server.suspend("troll", true).await;
    assert_eq!(reasons().await, [""; 0]);
    server.erase().await;
    assert_eq!(reasons().await, [""; 0]);
}
