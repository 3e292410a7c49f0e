//! What `explain` says of groups, topics, lists and private accounts.

use serde_json::json;

use super::{group, set_private};
use crate::support::TestServer;

#[tokio::test]
async fn each_way_into_the_home_feed_and_each_rule_that_keeps_a_post_out_is_named() {
    let server = TestServer::start().await;
    group(&server, "mine", json!({}), &["ada"]).await;
    group(&server, "quiet", json!({}), &[]).await;
    group(&server, "closed", json!({}), &[]).await;
    set_private(&server, "shy", true).await;
    // Each post is named for the reason that it should be given.
    let posts = json!([
        {"id": "in_group", "author": "bo", "group": "mine"},
        {"id": "followed_topic", "author": "bo", "topics": ["run"]},
        {"id": "not_member", "author": "bo", "group": "closed", "topics": ["run"]},
        {"id": "group_not_at_home", "author": "bo", "group": "quiet", "topics": ["run"]},
        {"id": "private_account", "author": "shy", "topics": ["run"]},
        {"id": "not_follower", "author": "bo", "topics": ["run"], "audience": {"to": "followers"}},
        {"id": "exclusive_list", "author": "listed"},
    ]);
    let batch = json!({
        "members": [{"group": "quiet", "user": "ada", "home": false}],
        "follows": [{"follower": "ada", "followee": "listed"}],
        "posts": posts,
        "topics": [{"user": "ada", "topic": "run"}],
        "lists": [{"owner": "ada", "id": "l", "exclusive": true}],
        "list_members": [{"owner": "ada", "list": "l", "user": "listed"}],
    });
    server.post("/v1/batch", batch).await.is(200);

    let feed = server.feed("ada").await;
    assert_eq!(feed, ["followed_topic", "in_group"]);
    for id in crate::support::ids(&posts) {
        let said = server.get(&format!("/v1/users/ada/feed/explain?post={id}")).await.is(200);
        assert_eq!((&said["reason"], &said["in_feed"]), (&json!(id), &json!(feed.contains(&id))));
        assert!(said["detail"].as_str().unwrap().ends_with('.'), "{said}");
        if feed.contains(&id) {
            assert_eq!(said["delivery"]["by"], "pull", "{said}");
        }
    }
}
