//! Who is told of what.

use super::*;

#[tokio::test]
async fn each_kind_has_its_ids_and_nobody_is_told_of_their_own_act() {
    let server = start().await;
    server.react("p", "like", "ada").await;
    server.comment("p", "ada", "own").await;
    server.repost("ada", "own-repost", "p").await;
    mention(&server, "ada", "own-mention").await;
    assert_eq!(told(&server, "ada").await, NOTHING);

    server.react("p", "like", "bo").await;
    server.put("/v1/comments/own/reactions/like/bo").await.is(204);
    server.repost("bo", "r", "own-repost").await;
    server.publish_with("bo", "q", json!({"repost_of": "p", "text": "Look"})).await;
    server.comment("p", "bo", "c").await;
    let reply = json!({"id": "d", "author": "bo", "text": "No", "reply_to": "own"});
    server.post("/v1/posts/p/comments", reply).await.is(201);
    mention(&server, "bo", "m").await;
    server.follow("bo", "ada").await;
    let expected = [
        "follow: bo",
        "mention m: bo",
        "reply p d: bo",
        "comment p c: bo",
        "quote q: bo",
        "repost p: bo",
        "reaction p own: bo",
        "reaction p: bo",
    ];
    assert_eq!(told(&server, "ada").await, expected);
    assert_eq!(told(&server, "bo").await, NOTHING);
    assert_eq!(lines(&page(&server, "kinds=quote,follow").await), ["follow: bo", "quote q: bo"]);
}

#[tokio::test]
async fn one_act_tells_each_user_once_by_the_first_kind_that_applies() {
    let server = start().await;
    server.comment("p", "bo", "c").await;
    let everyone = json!(["ada", "bo", "cy", "di", "di"]);
    let reply = json!({"id": "d", "author": "cy", "text": "Hi", "reply_to": "c", "mentions": everyone});
    server.post("/v1/posts/p/comments", reply).await.is(201);
    server.publish_with("cy", "q", json!({"repost_of": "p", "text": "Look", "mentions": ["ada"]})).await;
    for mentions in [json!([]), json!(["ada", "bo", "di", "ed"])] {
        server.patch("/v1/comments/d", json!({"mentions": mentions})).await.is(200);
    }
    assert_eq!(told(&server, "ada").await, ["quote q: cy", "comment p d: cy", "comment p c: bo"]);
    assert_eq!(told(&server, "bo").await, ["reply p d: cy"]);
    for user in ["di", "ed"] {
        assert_eq!(told(&server, user).await, ["mention p d: cy"]);
    }
}

#[tokio::test]
async fn a_request_to_follow_shows_while_it_waits_and_its_answer_tells_only_the_one_who_asked() {
    let server = start().await;
    server.put_json("/v1/users/ada", json!({"private": true})).await.is(200);
    for user in ["bo", "cy"] {
        server.put(&format!("/v1/users/{user}/following/ada")).await.is(202);
    }
    assert_eq!(told(&server, "ada").await, ["follow_request: cy", "follow_request: bo"]);
    server.delete("/v1/users/ada/requests/cy").await.is(204);
    server.put_json("/v1/users/ada/requests/bo", json!({"follow_back": true})).await.is(204);
    assert_eq!(told(&server, "bo").await, ["follow_accepted: ada"]);
    server.unfollow("bo", "ada").await;
    for user in ["ada", "bo", "cy"] {
        assert_eq!(told(&server, user).await, NOTHING);
    }
}

#[tokio::test]
async fn a_request_to_join_tells_100_of_those_who_moderate_the_group_then() {
    let server = start().await;
    server.put_json("/v1/groups/club", json!({"join": "request"})).await.is(200);
    let member = |n, role| json!({"group": "club", "user": format!("u{n}"), "role": role});
    server.batch("members", (0..110).map(|n| member(n, if n < 5 { "member" } else { "moderator" }))).await;
    server.as_user("bo").put("/v1/groups/club/members/bo").await.is(202);
    server.batch("members", [member(110, "owner")]).await;
    let mut informed = vec![];
    for n in 0..=110 {
        informed.extend(told(&server, &format!("u{n}")).await.into_iter().map(|line| (n, line)));
    }
    assert_eq!(informed.len(), 100);
    assert!(informed.iter().all(|(n, line)| (5..110).contains(n) && line == "group_request club: bo"));

    let [demoted, other] = [0, 1].map(|at| format!("u{}", informed[at].0));
    server.put_json(&format!("/v1/groups/club/members/{demoted}"), json!({"role": "member"})).await.ok();
    assert_eq!(told(&server, &demoted).await, NOTHING);
    server.put("/v1/groups/club/members/bo").await.ok();
    assert_eq!(told(&server, &other).await, NOTHING);
}

#[tokio::test]
async fn batches_and_imports_notify_nobody_and_nor_does_a_retry_of_what_they_hold() {
    for path in ["/v1/batch", "/v1/batch?import=true"] {
        let server = start().await;
        let batch = json!({
            "follows": [{"follower": "bo", "followee": "ada"}],
            "posts": [{"id": "m", "author": "bo", "mentions": ["ada"]}, {"id": "r", "author": "bo", "repost_of": "p"}],
            "reactions": [{"post": "p", "user": "bo", "kind": "like"}],
            "comments": [{"id": "c", "post": "p", "author": "ada", "text": "Hi"},
                         {"id": "d", "post": "p", "author": "bo", "text": "Hi", "reply_to": "c"}],
            "comment_reactions": [{"comment": "c", "user": "bo", "kind": "like"}],
        });
        server.post(path, batch.clone()).await.is(200);
        server.follow("bo", "ada").await;
        server.react("p", "like", "bo").await;
        server.post("/v1/posts", batch["posts"][0].clone()).await.is(200);
        server.patch("/v1/posts/m", json!({"mentions": ["ada", "cy"]})).await.is(200);
        assert_eq!(told(&server, "ada").await, NOTHING);
        assert_eq!(told(&server, "cy").await, ["mention m: bo"]);
    }
}

#[tokio::test]
async fn expand_adds_the_actors_the_post_and_the_comment() {
    let server = start().await;
    server.put_json("/v1/users/bo", json!({"name": "Bo"})).await.is(200);
    server.follow("bo", "ada").await;
    server.comment("p", "bo", "c").await;
    let items = page(&server, "expand=author,post,comment").await["items"].clone();
    assert_eq!(items[0]["actor_profiles"][0]["name"], "Bo");
    assert_eq!(items[0]["post_item"], server.page("ada", "expand=author").await["items"][0]);
    assert_has(&items[0]["comment_item"], json!({"id": "c", "text": "text of c"}));
    assert_has(&items[1], json!({"post_item": null, "comment_item": null}));
    let path = format!("{ADAS}/{}?expand=author,post,comment", token(&items[0], "id"));
    assert_eq!(server.get(&path).await.is(200), items[0]);
    server.get(&path.replace("/ada/", "/bo/")).await.problem(404);
}

#[tokio::test]
async fn the_reposters_history_limit_does_not_hide_a_repost_but_its_audience_does() {
    let server = start().await;
    server.put_json("/v1/users/bo", json!({"history_days": 1})).await.is(200);
    server.publish_with("bo", "r", json!({"repost_of": "p", "created_at": "2001-01-01T00:00:00Z"})).await;
    assert_eq!(told(&server, "ada").await, ["repost p: bo"]);
    server.patch("/v1/posts/r", json!({"audience": {"to": "friends"}})).await.is(200);
    assert_eq!(told(&server, "ada").await, NOTHING);
}
