//! Lists of users, topics and groups.

use serde_json::json;

use super::{NOTHING, cursor, delete_twice, group, listed, put_twice, set_private, twice};
use crate::support::{DAY, Setup, TestServer, ago};

const LIST: &str = "/v1/users/ada/lists/l";
const FEED: &str = "/v1/users/ada/lists/l/feed";

#[tokio::test]
async fn a_new_list_has_the_whole_history_of_users_topics_and_groups_that_its_owner_does_not_follow() {
    let server = Setup::new().tiny().start().await;
    group(&server, "park", json!({"visibility": "public"}), &[]).await;
    let ways = [
        json!({"author": "bo"}),
        json!({"author": "cy", "topics": ["Run"]}),
        json!({"author": "cy", "group": "park"}),
        json!({"author": "bo", "group": "park", "topics": ["run"]}),
    ];
    let post = |n: usize| {
        let mut post = ways[n % 4].clone();
        post["id"] = format!("p{n}").into();
        post["created_at"] = ago(n as i64 * 100 * DAY).into();
        post
    };
    server.batch("posts", (0..24).map(post)).await;
    server.publish("cy", "unlisted").await;
    server.publish("ada", "own").await;

    let ada = server.as_user("ada");
    ada.put_json(LIST, json!({"name": "Running"})).await.is(200);
    assert_eq!(listed(&ada, FEED).await, NOTHING);
    for (kind, member) in [("users", "bo"), ("topics", "run"), ("groups", "park")] {
        put_twice(&ada, &format!("{LIST}/{kind}/{member}")).await;
        assert_eq!(listed(&ada, &format!("{LIST}/{kind}")).await, [member]);
    }
    let all: Vec<_> = (0..24).map(|n| format!("p{n}")).collect();
    assert_eq!(listed(&ada, &format!("{FEED}?limit=5")).await, all);
    assert_eq!(listed(&ada, &format!("{FEED}?limit=5&rank=top")).await.len(), 24);
    assert_eq!(ada.feed("ada").await, ["own"]);
    assert_eq!(server.user("bo").await["followers"], 0);

    let head = cursor(&ada.get(FEED).await.is(200), "head");
    server.publish_with("bo", "new", json!({"topics": ["run"]})).await;
    assert_eq!(listed(&ada, &format!("{FEED}?since={head}")).await, ["new"]);
    ada.get(&format!("/v1/users/ada/feed?since={head}")).await.problem(400);

    for member in ["topics/run", "groups/park"] {
        delete_twice(&ada, &format!("{LIST}/{member}")).await;
    }
    assert_eq!(listed(&ada, FEED).await, ["new", "p0", "p4", "p8", "p12", "p16", "p20"]);
}

#[tokio::test]
async fn a_list_belongs_to_its_owner_and_comes_back_empty_after_a_delete() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    server.publish("bo", "p").await;
    for path in [LIST, FEED, &format!("{LIST}/users")] {
        ada.get(path).await.problem(404);
    }
    ada.put(&format!("{LIST}/users/bo")).await.problem(404);
    let made = twice(&ada, "PUT", LIST, json!({"name": "Mine"}), 200).await;
    assert_eq!(made, json!({"id": "l", "name": "Mine", "exclusive": false}));
    ada.put_json(LIST, json!({"exclusive": true})).await.is(200);
    ada.put(&format!("{LIST}/users/bo")).await.is(204);
    server.put_json("/v1/users/cy/lists/l", json!({"name": "Another"})).await.is(200);
    assert_eq!(
        ada.walk("/v1/users/ada/lists").await,
        json!([{"id": "l", "name": "Mine", "exclusive": true}])
    );
    assert_eq!(listed(&server, "/v1/users/cy/lists/l/feed").await, NOTHING);
    assert_eq!(listed(&ada, FEED).await, ["p"]);

    delete_twice(&ada, LIST).await;
    ada.get(FEED).await.problem(404);
    assert_eq!(
        ada.put_json(LIST, json!({})).await.is(200),
        json!({"id": "l", "name": null, "exclusive": false})
    );
    assert_eq!(listed(&ada, FEED).await, NOTHING);
}

#[tokio::test]
async fn a_list_opens_nothing_that_is_closed_to_its_owner() {
    let server = TestServer::start().await;
    group(&server, "club", json!({"join": "request"}), &["bo"]).await;
    set_private(&server, "shy", true).await;
    server.put_json(LIST, json!({})).await.is(200);
    for member in ["users/bo", "users/shy", "users/foe", "users/bore", "groups/club"] {
        server.put(&format!("{LIST}/{member}")).await.is(204);
    }
    for author in ["bo", "shy", "foe", "bore"] {
        server.publish(author, author).await;
    }
    server.publish_with("bo", "in-club", json!({"group": "club"})).await;
    server.publish_with("bo", "for-followers", json!({"audience": {"to": "followers"}})).await;
    server.relate("foe", "blocks", "ada").await;
    server.relate("ada", "mutes", "bore").await;
    assert_eq!(listed(&server, FEED).await, ["bo"]);

    server.batch("follows", ["bo", "shy"].map(|user| json!({"follower": "ada", "followee": user}))).await;
    server.put("/v1/groups/club/members/ada").await.is(204);
    assert_eq!(listed(&server, FEED).await, ["for-followers", "in-club", "shy", "bo"]);
}

#[tokio::test]
async fn an_exclusive_list_keeps_its_members_posts_out_of_the_home_feed_but_for_the_readers_own() {
    let server = Setup::new().tiny().start().await;
    group(&server, "club", json!({}), &["ada", "cy"]).await;
    for user in ["bo", "cy"] {
        server.follow("ada", user).await;
        server.publish(user, user).await;
    }
    server.publish_with("cy", "tagged", json!({"topics": ["run"]})).await;
    server.publish_with("cy", "in-club", json!({"group": "club"})).await;
    server.publish_with("ada", "own", json!({"topics": ["run"]})).await;
    server.put_json(LIST, json!({})).await.is(200);
    for member in ["users/bo", "topics/run", "groups/club"] {
        server.put(&format!("{LIST}/{member}")).await.is(204);
    }
    let all = ["own", "in-club", "tagged", "cy", "bo"];
    assert_eq!(server.feed("ada").await, all);
    server.put_json(LIST, json!({"exclusive": true})).await.is(200);
    assert_eq!(server.feed("ada").await, ["own", "cy"]);
    assert_eq!(listed(&server, FEED).await, ["own", "in-club", "tagged", "bo"]);
    server.delete(&format!("{LIST}/users/bo")).await.is(204);
    assert_eq!(server.feed("ada").await, ["own", "cy", "bo"]);
    server.delete(LIST).await.is(204);
    assert_eq!(server.feed("ada").await, all);
}
