//! Every new kind of thing goes through a batch, a restart and a dump.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{NOTHING, listed};
use crate::{
    cli::{pipe, run},
    support::{Client, TestServer, eventually},
};

/// One or more of everything, around `ada`.
pub fn town() -> Value {
    json!({
        "groups": [{"id": "club", "name": "Club", "join": "request", "posting": "moderators", "data": [1], "server_data": [2]},
                   {"id": "park", "visibility": "public"}],
        "members": [{"group": "club", "user": "ada", "role": "owner"}, {"group": "club", "user": "bo"},
                    {"group": "park", "user": "ada", "home": false, "created_at": "2020-01-01T00:00:00Z"}],
        "follows": [{"follower": "ada", "followee": "bo"}],
        "posts": [{"id": "in-club", "author": "bo", "group": "club", "topics": ["Run"], "mentions": ["ada"], "server_data": [3]},
                  {"id": "in-park", "author": "ada", "group": "park", "topics": ["run"]},
                  {"id": "tagged", "author": "cy", "topics": ["run", "swim"]},
                  {"id": "for-followers", "author": "bo", "audience": {"to": "followers"}},
                  {"id": "repost", "author": "ada", "repost_of": "tagged"}],
        "comments": [{"id": "c", "post": "tagged", "author": "ada", "text": "Hi", "data": [4], "mentions": ["bo"]},
                     {"id": "reply", "post": "tagged", "author": "bo", "text": "Ho", "reply_to": "c"}],
        "topics": [{"user": "ada", "topic": "#Swim"}],
        "lists": [{"owner": "ada", "id": "l", "name": "List"}, {"owner": "bo", "id": "l", "exclusive": true}],
        "list_members": [{"owner": "ada", "list": "l", "user": "bo"}, {"owner": "ada", "list": "l", "topic": "swim"},
                         {"owner": "ada", "list": "l", "group": "park"}, {"owner": "bo", "list": "l", "user": "ada"}],
        "bookmarks": [{"user": "ada", "post": "tagged"}, {"user": "ada", "post": "in-club"}, {"user": "bo", "post": "in-park"}],
        "comment_reactions": [{"comment": "reply", "user": "ada", "kind": "like"}, {"comment": "c", "user": "bo", "kind": "love"}],
    })
}

#[tokio::test]
async fn a_batch_stores_every_list_and_a_repeat_skips_it_all() {
    let server = TestServer::start().await;
    let first = server.post("/v1/batch", town()).await.is(200);
    let again = server.post("/v1/batch?import=true", town()).await.is(200);
    for (list, items) in town().as_object().unwrap() {
        let count = items.as_array().unwrap().len();
        assert_eq!(first[list], json!({"added": count, "skipped": 0}), "{list}");
        assert_eq!(again[list], json!({"added": 0, "skipped": count}), "{list}");
    }
    assert_eq!(server.feed("ada").await, ["for-followers", "tagged", "in-club"]);
    assert_eq!(listed(&server, "/v1/users/ada/lists/l/feed").await, ["for-followers", "tagged", "in-park"]);
    assert_eq!(listed(&server, "/v1/users/ada/bookmarks").await, ["in-club", "tagged"]);
    assert_eq!(server.walk("/v1/comments/c/replies").await[0]["reactions"], json!({"like": 1}));
}

#[tokio::test]
async fn a_wrong_item_refuses_the_whole_batch_and_is_named_by_its_place() {
    let server = TestServer::start().await;
    let wrong = [
        ("groups", json!({"id": "g", "join": "never"})),
        ("members", json!({"group": "unknown", "user": "ada"})),
        ("posts", json!({"author": "ada", "group": "unknown"})),
        ("comments", json!({"post": "tagged", "author": "ada", "text": "Hi", "reply_to": "unknown"})),
        ("comments", json!({"post": "in-park", "author": "ada", "text": "Hi", "reply_to": "c"})),
        ("topics", json!({"user": "ada", "topic": "#"})),
        ("lists", json!({"owner": "ada"})),
        ("list_members", json!({"owner": "ada", "list": "l"})),
        ("list_members", json!({"owner": "ada", "list": "l", "user": "bo", "topic": "run"})),
        ("list_members", json!({"owner": "ada", "list": "unknown", "user": "bo"})),
        ("bookmarks", json!({"user": "ada", "post": "unknown"})),
        ("comment_reactions", json!({"comment": "unknown", "user": "ada", "kind": "like"})),
        ("comment_reactions", json!({"comment": "c", "user": "ada", "kind": "shrug"})),
    ];
    for (list, item) in wrong {
        for path in ["/v1/batch", "/v1/batch?import=true"] {
            let mut batch = town();
            let items = batch[list].as_array_mut().unwrap();
            let place = format!("{list}[{}]", items.len());
            items.push(item.clone());
            let reply = server.post(path, batch).await;
            assert!((400..500).contains(&reply.status) && reply.text.contains(&place), "{item}: {reply}");
            assert_eq!(server.get("/v1/groups/club").await.status, 404, "{item} left something: {reply}");
        }
    }
    assert_eq!(listed(&server, "/v1/topics/run/posts").await, NOTHING);
}

/// What three users' tokens are told about the town.
async fn answers(server: &Client) -> BTreeMap<String, (u16, Value)> {
    let own = "feed?expand=author,comments,reactions groups topics lists lists/l/feed lists/l/users lists/l/topics \
               lists/l/groups bookmarks requests marker relations?id=ada&id=bo&id=cy";
    let shared = "groups/club groups/club/posts groups/club/members groups/club/requests groups/park/posts groups/gone \
                  topics topics/run/posts users?id=ada&id=bo users/ada/following posts/tagged posts/in-gone \
                  posts/tagged/comments?top_level=true comments/c/replies comments/reply/reactions";
    let mut answers = BTreeMap::new();
    for user in ["ada", "bo", "cy"] {
        let own = own.split(' ').map(|path| format!("users/{user}/{path}"));
        for path in own.chain(shared.split(' ').map(String::from)) {
            let mut reply = server.as_reader(user).get(&format!("/v1/{path}")).await;
            assert!(matches!(reply.status, 200 | 403 | 404), "{reply}");
            reply.body.as_object_mut().unwrap().retain(|name, _| name != "head" && name != "request_id");
            answers.insert(format!("{path} for {user}"), (reply.status, reply.body));
        }
    }
    answers
}

#[tokio::test]
async fn a_restarted_server_and_one_that_loaded_the_dump_give_the_same_answers() {
    let first = TestServer::start().await;
    first.post("/v1/batch", town()).await.is(200);
    let profile = json!({"private": true, "public_follows": true, "server_data": [5]});
    first.put_json("/v1/users/bo", profile).await.is(200);
    first.put_json("/v1/users/ada", json!({"public_follows": true})).await.is(200);
    first.put("/v1/users/cy/following/bo").await.is(202);
    first.as_user("cy").put("/v1/groups/club/members/cy").await.is(202);
    first.put_json("/v1/users/ada/marker", json!({"post": "tagged"})).await.is(204);
    first.patch("/v1/comments/reply", json!({"text": "Edited", "data": [6]})).await.is(200);
    first.delete("/v1/comments/c").await.is(204);
    let gone = json!({"groups": [{"id": "gone", "visibility": "public"}], "posts": [{"id": "in-gone", "author": "ada", "group": "gone"}]});
    first.post("/v1/batch", gone).await.is(200);
    first.delete("/v1/groups/gone").await.is(204);
    eventually("the group's post is removed", async || {
        first.get("/v1/users/ada").await.is(200)["posts"] == 2
    })
    .await;
    let expected = answers(&first).await;

    let second = TestServer::start().await;
    // What the empty server has cached must not outlive the load.
    answers(&second).await;
    pipe(&second, &["import", "dump", "-"], run(&first, &["export"]).await.ok()).await.ok();
    for server in [second, first.restart().await] {
        for (request, answer) in answers(&server).await {
            assert_eq!(answer, expected[&request], "{request}");
        }
        run(&server, &["check"]).await.ok();
        // New rows take no number that a loaded row has.
        server.put_json("/v1/groups/new", json!({})).await.is(200);
        server.put_json("/v1/users/cy/lists/new", json!({})).await.is(200);
        for path in ["/v1/groups/new/posts", "/v1/users/cy/lists/new/feed", "/v1/topics/new/posts"] {
            assert_eq!(listed(&server, path).await, NOTHING, "{path}");
        }
        assert_eq!(
            server.post("/v1/posts", json!({"author": "ada", "repost_of": "tagged"})).await.is(200)["id"],
            "repost"
        );
    }
}
