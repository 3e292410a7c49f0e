//! No route tells an outsider anything of a private group's posts, or of a private account's.

use serde_json::{Value, json};

use super::{
    routes,
    survey::{SECRETS, Survey, steady},
};
use crate::support::{Client, Setup, TestServer};

/// `eve` is in the public `park`, and has asked to join `club` and to follow `shy`. She follows their other
/// members and their topic, and has them all in a list. `pal` is her friend, and is let in everywhere.
pub(super) async fn town(club: &str, is_shy_private: bool) -> TestServer {
    let server = Setup::new().tiny().start().await;
    let follows = [("eve", "ada"), ("eve", "pal"), ("pal", "eve"), ("pal", "shy"), ("ada", "shy")];
    let members = [("club", "ada"), ("club", "pal"), ("park", "ada"), ("park", "eve")];
    let listed = [("user", "ada"), ("user", "shy"), ("topic", "run"), ("group", "club"), ("group", "park")];
    let batch = json!({
        "groups": [{"id": "club", "join": "request", "visibility": club}, {"id": "park", "visibility": "public"}],
        "members": members.map(|(group, user)| json!({"group": group, "user": user})),
        "follows": follows.map(|(follower, followee)| json!({"follower": follower, "followee": followee})),
        "posts": [{"id": "open-ada", "author": "ada", "text": "In the open", "topics": ["run"]},
                  {"id": "open-pal", "author": "pal", "topics": ["run"]},
                  {"id": "open-park", "author": "ada", "group": "park", "topics": ["run"]},
                  {"id": "open-far", "author": "far"}, {"id": "open-further", "author": "further"}],
        "reactions": [{"post": "open-ada", "user": "pal", "kind": "like"}],
        "comments": [{"id": "open-comment", "post": "open-ada", "author": "pal", "text": "Hi"}],
        "topics": [{"user": "eve", "topic": "run"}],
        "lists": [{"owner": "eve", "id": "all"}],
        "list_members": listed.map(|(kind, member)| json!({"owner": "eve", "list": "all", kind: member})),
        "bookmarks": [{"user": "eve", "post": "open-ada"}],
    });
    server.post("/v1/batch", batch).await.is(200);
    server
        .put_json("/v1/users/shy", json!({"private": is_shy_private, "public_follows": true}))
        .await
        .is(200);
    server.put_json("/v1/users/eve/marker", json!({"post": "open-ada"})).await.is(204);
    let eve = server.as_user("eve");
    eve.put("/v1/groups/club/members/eve").await.is(202);
    if is_shy_private {
        eve.put("/v1/users/eve/following/shy").await.is(202);
    }
    server
}

/// Posts in `club` and by `shy`, each with a thread and reactions.
async fn write_secrets(server: &Client) {
    for n in 0..SECRETS {
        let (author, group) = [("ada", Some("club")), ("shy", None), ("pal", Some("club"))][n % 3];
        let (id, comment) = (format!("secret{n}"), format!("secret{n}-comment"));
        let mut post =
            json!({"group": group, "text": "secret", "topics": ["run", "secret-topic"], "mentions": ["eve"]});
        if n >= 6 {
            post["repost_of"] = ["open-ada", "open-far"][n - 6].into();
        }
        server.publish_with(author, &id, post).await;
        server.react(&id, "love", "pal").await;
        server.comment(&id, "pal", &comment).await;
        server.put(&format!("/v1/comments/{comment}/reactions/like/ada")).await.is(204);
        let reply = json!({"author": "ada", "text": "secret", "reply_to": comment, "mentions": ["eve"]});
        server.post(&format!("/v1/posts/{id}/comments"), reply).await.is(201);
    }
}

async fn make_secret_group(server: &Client) {
    server.put_json("/v1/groups/secret-group", json!({"name": "secret"})).await.is(200);
    for group in ["secret-group", "club"] {
        server.batch("members", ["ada", "shy"].map(|user| json!({"group": group, "user": user}))).await;
    }
    server.publish_with("ada", "secret-in-group", json!({"group": "secret-group", "topics": ["run"]})).await;
}

#[tokio::test]
async fn posts_of_private_groups_and_accounts_change_nothing_that_any_route_tells_an_outsider() {
    let server = town("private", true).await;
    let eve = server.as_user("eve");
    let before = Survey::of(&eve).await;
    assert!(before.mentions("In the open") > 20);

    write_secrets(&server).await;
    make_secret_group(&server).await;
    server.repost("shy", "secret3-repost", "open-further").await;
    server.repost("shy", "secret4-repost", "open-pal").await;
    server.patch("/v1/posts/secret0", json!({"topics": ["run", "secret-other"]})).await.is(200);
    // A member's reads fill the caches that an outsider's then use.
    for path in ["users/pal/feed", "topics/run/posts", "groups/club/posts", "users/shy/posts"] {
        let told = server.as_reader("pal").get(&format!("/v1/{path}?expand=author,comments,reactions")).await;
        assert!(told.succeeded() && told.text.contains("secret"), "{told}");
    }
    before.assert_unchanged(&eve, "the secrets were written").await;
    server.publish("ada", "the-end").await;
    before.assert_streams_kept_secrets().await;
}

#[tokio::test]
async fn posts_that_have_become_private_look_to_every_route_like_posts_that_were_deleted() {
    let server = town("public", false).await;
    let eve = server.as_user("eve");
    write_secrets(&server).await;
    for (n, post) in ["secret0", "secret1"].into_iter().enumerate() {
        eve.put(&format!("/v1/users/eve/bookmarks/{post}")).await.is(204);
        eve.react(post, "like", "eve").await;
        server.repost("pal", &format!("secret{}-repost", 3 + n), post).await;
        server.publish_with("pal", &format!("quote{n}"), json!({"repost_of": post, "text": "Look"})).await;
    }
    server.repost("shy", "secret-of-shy", "open-pal").await;
    for path in ["users/eve/feed", "users/eve/lists/all/feed", "users/eve/bookmarks", "topics"] {
        let told = eve.get(&format!("/v1/{path}")).await;
        assert!(told.succeeded() && told.text.contains("secret"), "{told}");
    }
    server.put_json("/v1/groups/club", json!({"visibility": "private"})).await.is(200);
    server.put_json("/v1/users/shy", json!({"private": true})).await.is(200);
    let hidden = Survey::of(&eve).await;
    assert!(hidden.mentions("quote0") > 5);

    for post in (0..SECRETS).map(|n| format!("secret{n}")).chain(["secret-of-shy".into()]) {
        server.delete_post(&post).await;
    }
    hidden.assert_unchanged(&eve, "the secrets were deleted").await;
}

/// Every write of the OpenAPI document that names a post, a comment or a group, aimed at secret ones.
pub(super) async fn writes_about_secrets(server: &Client) -> Vec<(String, String, Value)> {
    let mut writes = vec![];
    for (post, comment) in [("secret0", "secret0-comment"), ("secret1", "secret1-comment")] {
        for route in routes(server).await.iter().filter(|route| route.method != "GET") {
            let segments: Vec<_> = route.path.split('/').collect();
            let name = |pair: &[&str]| match pair[0] {
                "posts" | "bookmarks" | "less" => post,
                "comments" => comment,
                "groups" => "secret-group",
                "lists" => "all",
                "reactions" => "like",
                _ => "eve",
            };
            let names: Vec<_> = segments.windows(2).filter(|pair| pair[1] == "{}").map(name).collect();
            let body = match &*route.method {
                "POST" => json!({"author": "eve", "text": "Hi"}),
                "PATCH" => json!({"text": "Mine now"}),
                "PUT" if route.path == "/v1/groups/{}" => json!({"name": "Mine now"}),
                _ => Value::Null,
            };
            if names.iter().any(|name| name.starts_with("secret")) {
                writes.push((route.method.clone(), route.filled(&names), body));
            }
        }
        let in_bodies = [
            ("POST", "/v1/posts", json!({"author": "eve", "repost_of": post})),
            (
                "POST",
                "/v1/posts",
                json!({"author": "eve", "repost_of": post, "text": "Look", "group": "park"}),
            ),
            ("POST", "/v1/posts", json!({"author": "eve", "group": "secret-group"})),
            (
                "POST",
                "/v1/posts/open-ada/comments",
                json!({"author": "eve", "text": "Hi", "reply_to": comment}),
            ),
            ("POST", "/v1/reports", json!({"post": post})),
            ("POST", "/v1/reports", json!({"comment": comment})),
            ("POST", "/v1/users/eve/seen", json!({"posts": [post]})),
            ("PUT", "/v1/users/eve/marker", json!({"post": post})),
            ("PUT", "/v1/groups/secret-group/members/ada", json!({"role": "owner"})),
            ("DELETE", "/v1/groups/secret-group/members/ada", Value::Null),
            ("DELETE", "/v1/groups/club/members/shy", Value::Null),
            ("PUT", "/v1/groups/club/members/shy", Value::Null),
        ];
        writes.extend(in_bodies.map(|(method, path, body)| (method.to_owned(), path.to_owned(), body)));
    }
    writes
}

#[tokio::test]
async fn a_write_cannot_tell_a_private_groups_or_accounts_things_from_ones_that_do_not_exist() {
    let server = town("private", true).await;
    let eve = server.as_user("eve");
    let writes = writes_about_secrets(&server).await;
    assert!(writes.len() > 40, "only {} writes", writes.len());
    let probe = async || {
        let mut answers = vec![];
        for (method, path, body) in &writes {
            let reply = eve.call(method, path, body.clone()).await;
            assert!(reply.status < 500, "{reply}");
            answers.push((reply.request, reply.status, steady(reply.body)));
        }
        answers
    };
    let before = probe().await;
    write_secrets(&server).await;
    make_secret_group(&server).await;
    let told = async || server.walk("/v1/users/ada/feed?expand=comments,reactions").await;
    let untouched = told().await;
    assert_eq!(
        probe().await.into_iter().zip(before).filter(|(after, before)| after != before).collect::<Vec<_>>(),
        []
    );
    assert_eq!(told().await, untouched);
}
