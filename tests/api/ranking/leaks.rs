//! Neither an order, a feature nor a reason depends on what the reader may not see.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    configured,
    discover::{PATIENT, reasons},
    likes, recommended,
    scorer::{Scripted, oldest_first, ranking},
    single,
};
use crate::support::{HOUR, Setup, ids};

#[tokio::test]
async fn hidden_engagement_moves_no_post_and_reaches_no_scorer() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let server = configured(&Setup::new(), &ranking("x", &url)).await;
    single(&server, "newest", HOUR, json!({})).await;
    single(&server, "open", HOUR + HOUR / 10, json!({})).await;
    single(&server, "circle", HOUR + HOUR / 5, json!({"audience": {"to": "friends"}})).await;
    server.befriend("circle", "r").await;
    server.befriend("circle", "outsider").await;
    server.relate("blocker", "blocks", "r").await;
    for (post, user) in [("circle", "outsider"), ("open", "blocker"), ("open", "erased")] {
        server.react(post, "like", user).await;
        server.comment(post, user, user).await;
    }
    server.delete("/v1/users/erased").await.ok();

    assert_eq!(server.feed_with("r", "rank=top").await, ["newest", "open", "circle"]);
    server.page("r", "rank=x").await;
    let counts = |it: &Value| {
        json!([it["features"]["reactions"], it["features"]["comments"], it["reactions"], it["comments"]])
    };
    let sent: Vec<_> =
        scorer.requests.lock()[0]["candidates"].as_array().unwrap().iter().map(counts).collect();
    assert_eq!(sent, vec![json!([0, 0, {}, 0]); 3]);

    server.befriend("r", "outsider").await;
    assert_eq!(server.feed_with("r", "rank=top").await, ["circle", "newest", "open"]);
}

#[tokio::test]
async fn hidden_posts_reposts_and_users_change_nothing_in_discover() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.follow("r", "pal").await;
    server.befriend("pal", "near").await;
    server.relate("blocker", "blocks", "r").await;
    for author in ["near", "a", "b", "c"] {
        server.publish(author, author).await;
    }
    let order = async || ids(&server.walk("/v1/users/r/discover").await);
    let before = (order().await, reasons(&server, "r").await);
    assert_eq!(before.1, json!({"near": "friends_of_friends", "a": "recent", "b": "recent", "c": "recent"}));

    let audiences = [
        json!({"to": "friends"}),
        json!({"to": "public", "except": ["r"]}),
        json!({"to": "only", "only": ["pal"]}),
    ];
    for (n, audience) in audiences.into_iter().enumerate() {
        let secret = format!("secret{n}");
        server.publish_with("near", &secret, json!({"audience": audience})).await;
        server.react(&secret, "like", "pal").await;
        let original = if audience["to"] == "friends" {
            "a"
        } else if audience["to"] == "only" {
            "b"
        } else {
            "c"
        };
        server
            .publish_with(
                "pal",
                &format!("{secret}-repost"),
                json!({"repost_of": original, "audience": audience}),
            )
            .await;
    }
    server.publish("blocker", "secret-of-blocker").await;
    server.react("secret-of-blocker", "like", "pal").await;
    server.repost("pal", "repost-of-blocker", "secret-of-blocker").await;
    server.react("a", "like", "blocker").await;
    server.comment("b", "blocker", "reply").await;
    server.follow("r", "erased").await;
    server.follow("erased", "c").await;
    server.react("b", "like", "erased").await;
    server.delete("/v1/users/erased").await.ok();

    assert_eq!((order().await, reasons(&server, "r").await), before);
    assert_eq!(reasons(&server, "new").await["a"], "trending");
}

#[tokio::test]
async fn posts_of_private_groups_and_accounts_reach_no_scorer_and_are_not_recommended() {
    let (scorer, url) = Scripted::start(oldest_first).await;
    let server = configured(&Setup::new(), &(ranking("x", &url) + PATIENT)).await;
    server.put_json("/v1/groups/club", json!({})).await.is(200);
    server.put("/v1/groups/club/members/pal").await.is(204);
    server.put("/v1/users/r/topics/run").await.is(204);
    for (user, other) in [("r", "pal"), ("pal", "shy")] {
        server.follow(user, other).await;
    }
    server.put_json("/v1/users/shy", json!({"private": true})).await.is(200);
    for author in ["pal", "far"] {
        server.publish(author, author).await;
    }
    let secrets = [
        ("pal", json!({"group": "club", "topics": ["run"]})),
        ("pal", json!({"group": "club", "repost_of": "far", "text": "Look"})),
        ("shy", json!({"topics": ["run"]})),
        ("shy", json!({"repost_of": "far"})),
    ];
    for (n, (author, fields)) in secrets.into_iter().enumerate() {
        server.publish_with(author, &format!("secret{n}"), fields).await;
    }
    for post in ["secret0", "secret2"] {
        server.react(post, "like", "pal").await;
    }
    assert_eq!(server.feed_with("r", "rank=x").await, ["pal"]);
    assert_eq!(ids(&scorer.requests.lock()[0]["candidates"]), ["pal"]);
    assert_eq!(reasons(&server, "r").await, json!({"far": "recent"}));
}

#[tokio::test]
async fn engagement_with_a_post_that_is_not_public_makes_nobody_similar_and_is_in_no_feature() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.put_json("/v1/groups/club", json!({})).await.is(200);
    for user in ["r", "other"] {
        server.befriend(user, "pal").await;
    }
    server.batch("members", ["r", "other", "pal"].map(|user| json!({"group": "club", "user": user}))).await;
    for post in ["theirs", "open"] {
        server.publish("far", post).await;
    }
    let secrets = [
        ("circle", json!({"audience": {"to": "friends"}})),
        ("unliked-circle", json!({"audience": {"to": "friends"}})),
        ("excepting", json!({"audience": {"to": "public", "except": ["x"]}})),
        ("in-club", json!({"group": "club"})),
        ("narrowed", json!({})),
    ];
    for (id, fields) in secrets {
        server.publish_with("pal", id, fields).await;
        server.react(id, "like", "other").await;
    }
    likes(&server, "other", ["theirs", "open"]).await;
    likes(&server, "r", ["circle", "excepting", "in-club", "narrowed"]).await;
    let similar = async || recommended(&server, "r", "discover?reasons=liked_by_similar").await;
    assert_eq!(similar().await, ["open", "theirs"]);
    server.patch("/v1/posts/narrowed", json!({"audience": {"to": "followers"}})).await.is(200);
    assert!(similar().await.is_empty());

    server.react("open", "like", "r").await;
    let walk = server.walk("/v1/users/r/for-you?explain=true").await;
    for item in walk.as_array().unwrap() {
        let learnt = ["similarity", "popularity"].map(|name| item["ranking"]["features"][name] != 0.0);
        assert_eq!(learnt, [item["id"] == "theirs"; 2], "{item}");
    }
    assert_eq!(ids(&walk).len(), 6);
}

#[tokio::test]
async fn a_user_who_is_private_erased_blocked_or_muted_is_behind_no_reason() {
    let server = configured(&Setup::new(), PATIENT).await;
    // Enough for the node to keep what is trending for a while.
    server.batch("posts", (0..1_000).map(|_| json!({"author": "r"}))).await;
    let users = ["private", "erased", "blocker", "blocked", "muted", "kept"];
    server.publish("r", "shared").await;
    server.react("shared", "like", "r").await;
    for user in users {
        let [liked, reposted, near] = ["liked", "reposted", "near"].map(|what| format!("{what}-{user}"));
        for post in [&liked, &reposted, &near] {
            server.publish(post, post).await;
        }
        server.follow("r", user).await;
        server.follow(user, &near).await;
        likes(&server, user, ["shared", &liked]).await;
        server.repost(user, &format!("repost-{user}"), &reposted).await;
    }
    let behind = async || {
        let mut all = vec![];
        for reason in
            "liked_by_similar liked_by_following reposted_by_following trending friends_of_friends".split(' ')
        {
            let posts = recommended(&server, "r", &format!("discover?reasons={reason}")).await;
            let users = posts.iter().map(|post| post.split_once('-').unwrap().1.to_owned());
            all.push(users.collect::<BTreeSet<_>>());
        }
        all
    };
    let mut left = BTreeSet::from(users.map(String::from));
    for user in &users[..5] {
        assert_eq!(behind().await, vec![left.clone(); 5]);
        match *user {
            "private" => drop(server.put_json("/v1/users/private", json!({"private": true})).await.is(200)),
            "erased" => drop(server.delete("/v1/users/erased").await.ok()),
            "blocker" => server.relate(user, "blocks", "r").await,
            "blocked" => server.relate("r", "blocks", user).await,
            _ => server.relate("r", "mutes", user).await,
        }
        left.remove(*user);
    }
    assert_eq!(behind().await, vec![left; 5]);
}
