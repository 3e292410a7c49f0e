//! Saved posts.

use serde_json::json;

use super::{cursor, delete_twice, group, listed, put_twice};
use crate::support::TestServer;

const SAVED: &str = "/v1/users/ada/bookmarks";

#[tokio::test]
async fn bookmarks_come_latest_saved_first_and_a_repeat_does_not_move_one() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    server.batch("posts", ["a", "b", "c", "d"].map(|id| json!({"id": id, "author": "bo"}))).await;
    for post in ["b", "d", "c", "b"] {
        put_twice(&ada, &format!("{SAVED}/{post}")).await;
    }
    server.relate("ada", "mutes", "bo").await;
    assert_eq!(listed(&ada, &format!("{SAVED}?limit=1")).await, ["c", "d", "b"]);

    let head = cursor(&ada.get(SAVED).await.is(200), "head");
    ada.put(&format!("{SAVED}/a")).await.is(204);
    assert_eq!(listed(&ada, &format!("{SAVED}?since={head}")).await, ["a"]);
    delete_twice(&ada, &format!("{SAVED}/d")).await;
    server.delete_post("c").await;
    assert_eq!(listed(&ada, SAVED).await, ["a", "b"]);
    ada.put(&format!("{SAVED}/unknown")).await.problem(404);
    ada.get(&format!("{SAVED}?at=a")).await.bad_input("at");
}

#[tokio::test]
async fn a_bookmark_shows_its_post_only_while_the_user_may_see_it() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    group(&server, "club", json!({}), &["ada", "bo"]).await;
    for id in ["kept", "dropped", "unsaved"] {
        server.publish_with("bo", id, json!({"group": "club"})).await;
    }
    server.publish("bo", "open").await;
    for post in ["open", "kept", "dropped"] {
        ada.put(&format!("{SAVED}/{post}")).await.is(204);
    }
    server.delete("/v1/groups/club/members/ada").await.is(204);
    assert_eq!(listed(&ada, SAVED).await, ["open"]);
    for caller in [&ada, &server.client] {
        caller.put(&format!("{SAVED}/unsaved")).await.problem(404);
    }
    let retry = ada.put(&format!("{SAVED}/kept")).await;
    ada.delete(&format!("{SAVED}/dropped")).await.is(204);
    server.put("/v1/groups/club/members/ada").await.is(204);
    assert_eq!(listed(&ada, SAVED).await, ["kept", "open"]);
    retry.is(204);
}
