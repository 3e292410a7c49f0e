//! Who may see a post.

use serde_json::{Value, json};

use crate::support::{DAY, HOUR, Setup, TestServer, ago, ids};

const VIEWERS: [&str; 4] = ["ada", "friend", "other", "fan"];

/// All follow `ada`, who follows `friend` and `other` back.
async fn circle(setup: Setup) -> TestServer {
    let server = setup.start().await;
    server.befriend("ada", "friend").await;
    server.befriend("ada", "other").await;
    server.follow("fan", "ada").await;
    server
}

/// Those who see the post; every way to reach it must agree.
async fn seen_by(server: &TestServer, post: &str) -> Vec<&'static str> {
    let mut viewers = vec![];
    for viewer in VIEWERS {
        let (token, listed) =
            (server.as_reader(viewer), |items: Value| ids(&items).contains(&post.to_owned()));
        let ways = [
            listed(server.page(viewer, "").await),
            listed(token.walk("/v1/users/ada/posts").await),
            listed(server.walk(&format!("/v1/users/ada/posts?viewer={viewer}")).await),
            token.get(&format!("/v1/posts/{post}")).await.status != 404,
            server.get(&format!("/v1/posts/{post}?viewer={viewer}")).await.status != 404,
            token.get(&format!("/v1/posts/{post}/reactions")).await.status != 404,
            token.get(&format!("/v1/posts/{post}/comments")).await.status != 404,
        ];
        assert!(ways.iter().all(|way| *way == ways[0]), "{viewer} reaches {post} by {ways:?}");
        viewers.extend(ways[0].then_some(viewer));
    }
    viewers
}

#[tokio::test]
async fn each_audience_reaches_whom_it_names_and_always_the_author_whether_posted_or_edited() {
    let server = circle(Setup::new()).await;
    let audiences: [(Value, &[&str]); 7] = [
        (json!({"to": "friends"}), &["ada", "friend", "other"]),
        (json!({"to": "only", "only": ["fan"]}), &["ada", "fan"]),
        (json!({"to": "only", "only": []}), &["ada"]),
        (json!({"to": "public", "except": ["fan", "ada"]}), &["ada", "friend", "other"]),
        (json!({"to": "friends", "except": ["other"]}), &["ada", "friend"]),
        (json!({"to": "only", "only": ["fan", "other"], "except": ["fan"]}), &["ada", "other"]),
        (json!({"to": "public"}), &VIEWERS),
    ];
    server.publish("ada", "edited").await;
    for (n, (audience, viewers)) in audiences.into_iter().enumerate() {
        server.publish_with("ada", &format!("p{n}"), json!({"audience": audience})).await;
        assert_eq!(seen_by(&server, &format!("p{n}")).await, viewers, "{audience}");
        server.patch("/v1/posts/edited", json!({"audience": audience})).await.is(200);
        assert_eq!(seen_by(&server, "edited").await, viewers, "{audience}");
    }
}

#[tokio::test]
async fn friends_are_those_who_follow_each_other_now() {
    let server = circle(Setup::new()).await;
    server.publish_with("ada", "p", json!({"audience": {"to": "friends"}})).await;
    assert_eq!(seen_by(&server, "p").await, ["ada", "friend", "other"]);
    server.follow("ada", "fan").await;
    server.unfollow("ada", "friend").await;
    server.unfollow("other", "ada").await;
    assert_eq!(seen_by(&server, "p").await, ["ada", "fan"]);
}

#[tokio::test]
async fn a_list_holds_for_a_user_whom_nothing_else_has_mentioned() {
    let server = TestServer::start().await;
    server.publish_with("ada", "for", json!({"audience": {"to": "only", "only": ["new"]}})).await;
    server.publish_with("ada", "against", json!({"audience": {"to": "public", "except": ["new"]}})).await;
    assert_eq!(ids(&server.walk("/v1/users/ada/posts?viewer=new").await), ["for"]);
    assert_eq!(ids(&server.walk("/v1/users/ada/posts?viewer=unknown").await), ["against"]);
}

#[tokio::test]
async fn only_the_author_is_shown_the_lists() {
    let server = circle(Setup::new()).await;
    let audience = json!({"to": "only", "only": ["fan", "confidant"], "except": ["rival"]});
    server.publish_with("ada", "p", json!({"audience": audience})).await;
    for path in ["/v1/posts/p", "/v1/posts?id=p", "/v1/users/ada/posts", "/v1/users/VIEWER/feed"] {
        for viewer in ["ada", "fan"] {
            let reply = server.as_reader(viewer).get(&path.replace("VIEWER", viewer)).await;
            assert!(reply.text.contains(r#""p""#), "{reply}");
            assert_eq!(
                ["confidant", "rival"].map(|name| reply.text.contains(name)),
                [viewer == "ada"; 2],
                "{reply}"
            );
        }
    }
    assert_eq!(server.as_reader("ada").get("/v1/posts/p").await.is(200)["audience"], audience);
}

#[tokio::test]
async fn the_default_audience_is_fixed_in_a_post_when_it_is_written() {
    let server = circle(Setup::new().flag("default-audience", "friends")).await;
    server.publish("ada", "plain").await;
    server.batch("posts", [json!({"author": "ada", "id": "imported"})]).await;
    server.publish_with("ada", "open", json!({"audience": {"to": "public"}})).await;
    let server = server.stop().await.flag("default-audience", "public").start().await;
    for id in ["plain", "imported"] {
        assert_eq!(seen_by(&server, id).await, ["ada", "friend", "other"]);
    }
    assert_eq!(seen_by(&server, "open").await, VIEWERS);
}

#[tokio::test]
async fn history_days_hides_older_posts_from_all_but_their_author_until_it_is_lifted() {
    let server = circle(Setup::new()).await;
    server.publish_with("ada", "older", json!({"created_at": ago(3 * DAY + HOUR)})).await;
    server.publish_with("ada", "newer", json!({"created_at": ago(3 * DAY - HOUR)})).await;
    assert_eq!(seen_by(&server, "older").await, VIEWERS);
    server.as_user("ada").put_json("/v1/users/ada", json!({"history_days": 3})).await.is(200);
    assert_eq!(seen_by(&server, "older").await, ["ada"]);
    assert_eq!(seen_by(&server, "newer").await, VIEWERS);
    for lifted in [json!(u32::MAX), Value::Null] {
        server.put_json("/v1/users/ada", json!({"history_days": lifted})).await.is(200);
        assert_eq!(seen_by(&server, "older").await, VIEWERS);
    }
}
