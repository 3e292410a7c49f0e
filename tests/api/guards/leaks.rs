//! No route tells a forbidden viewer anything of a private post.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::survey::{SECRETS, Survey, steady};
use crate::support::{Client, DAY, Setup, ago, seeds};

/// `eve` follows `ada` and `shy`, neither of whom follows her. `pal` is everyone's friend.
async fn network(server: &Client) {
    for user in ["eve", "ada", "blocker", "shy"] {
        server.befriend("pal", user).await;
    }
    for author in ["ada", "shy"] {
        server.follow("eve", author).await;
    }
    server.relate("blocker", "blocks", "eve").await;
    server.put_json("/v1/users/shy", json!({"history_days": 1})).await.is(200);
    for author in ["ada", "pal", "shy"] {
        server.publish(author, &format!("open-{author}")).await;
    }
    server.react("open-ada", "like", "pal").await;
    server.publish_with("pal", "open-circle", json!({"audience": {"to": "friends"}})).await;
}

/// Writes a post that `eve` may not see, for a random reason, and lets her friend make a fuss of it.
async fn write_secret(server: &Client, rng: &mut StdRng, n: usize) {
    let (author, mut post) = match n % 6 {
        0 => ("ada", json!({"audience": {"to": "friends"}})),
        1 => (
            *["ada", "pal"].choose(rng).unwrap(),
            json!({"audience": {"to": "only", "only": ["pal", "shy"]}}),
        ),
        2 => (
            "pal",
            json!({"audience": {"to": *["public", "friends"].choose(rng).unwrap(), "except": ["eve"]}}),
        ),
        3 => ("blocker", json!({})),
        4 => ("shy", json!({"created_at": ago(2 * DAY)})),
        _ => ("ada", json!({})),
    };
    let id = format!("secret{n}");
    post["text"] = "secret text".into();
    post["data"] = json!({"secret": n});
    server.publish_with(author, &id, post).await;
    // Where the rules allow it, that is.
    server.post("/v1/posts", json!({"id": format!("{id}-repost"), "author": "pal", "repost_of": id})).await;
    for user in ["pal", author].into_iter().filter(|_| rng.random_ratio(3, 4)) {
        server.put(&format!("/v1/posts/{id}/reactions/love/{user}")).await;
        server
            .post(&format!("/v1/posts/{id}/comments"), json!({"author": user, "text": "secret reply"}))
            .await;
    }
    if n % 6 == 5 {
        server.patch(&format!("/v1/posts/{id}"), json!({"audience": {"to": "friends"}})).await.is(200);
    }
}

#[tokio::test]
async fn private_posts_change_nothing_that_any_route_tells_a_forbidden_viewer() {
    for seed in seeds(1) {
        let server = Setup::new().tiny().start().await;
        let (eve, mut rng) = (server.as_user("eve"), StdRng::seed_from_u64(seed));
        network(&server).await;
        let before = Survey::of(&eve).await;
        assert!(before.mentions("text of open-ada") > 3);

        for n in 0..SECRETS {
            write_secret(&server, &mut rng, n).await;
        }
        // These lie on posts that she does see.
        server.comment("open-circle", "ada", "secret-comment").await;
        server.react("open-circle", "wow", "ada").await;
        server.comment("open-pal", "blocker", "secret-of-blocker").await;
        server.react("open-pal", "wow", "blocker").await;

        before.assert_unchanged(&eve, &format!("the secrets of seed {seed}")).await;
        let told = server.as_user("pal").get("/v1/users/pal/feed?limit=200").await.text;
        assert!(told.contains("secret0") && told.contains("secret text"), "the secrets were never written");
        drop(before);
        server.stop().await;
    }
}

#[tokio::test]
async fn a_quote_tells_nothing_of_an_original_that_has_become_private() {
    let server = Setup::new().start().await;
    network(&server).await;
    server.publish_with("ada", "secret0", json!({"text": "secret text"})).await;
    server.publish_with("pal", "quote", json!({"text": "Look", "repost_of": "secret0"})).await;
    server.patch("/v1/posts/secret0", json!({"audience": {"to": "only", "only": ["pal"]}})).await.is(200);
    let survey = Survey::of(&server.as_user("eve")).await;
    assert_eq!(survey.answers["/v1/users/eve/feed?"][0].1["items"][0]["id"], "quote");

    server.publish_with("ada", "secret1", json!({"audience": {"to": "friends"}})).await;
    server.publish_with("shy", "quote-of-quote", json!({"text": "And", "repost_of": "quote"})).await;
    server.repost("ada", "repost-of-quote", "quote").await;
    server.publish("ada", "the-end").await;
    Survey::of(&server.as_user("eve")).await;
    survey.assert_streams_kept_secrets().await;
}

#[tokio::test]
async fn a_write_cannot_tell_a_private_post_from_one_that_does_not_exist() {
    let server = Setup::new().start().await;
    network(&server).await;
    let eve = server.as_user("eve");
    let probe = async || {
        let writes = [
            ("PATCH", "/v1/posts/secret", json!({"text": "Mine now"})),
            ("DELETE", "/v1/posts/secret", Value::Null),
            ("PUT", "/v1/posts/secret/reactions/like/eve", Value::Null),
            ("DELETE", "/v1/posts/secret/reactions/like/eve", Value::Null),
            ("POST", "/v1/posts/secret/comments", json!({"author": "eve", "text": "Hi"})),
            ("DELETE", "/v1/comments/secret-comment", Value::Null),
            ("POST", "/v1/posts", json!({"author": "eve", "repost_of": "secret"})),
            ("POST", "/v1/posts", json!({"author": "eve", "repost_of": "secret", "text": "Look"})),
            ("POST", "/v1/posts", json!({"author": "eve", "id": "secret"})),
            ("POST", "/v1/users/eve/seen", json!({"posts": ["secret"]})),
            ("PUT", "/v1/users/eve/marker", json!({"post": "secret"})),
        ];
        let mut answers = vec![];
        for (method, path, body) in writes {
            let reply = eve.call(method, path, body).await;
            answers.push((reply.request, reply.status, steady(reply.body)));
        }
        answers
    };
    let before = probe().await;
    server.publish_with("ada", "secret", json!({"audience": {"to": "friends"}})).await;
    server.comment("secret", "pal", "secret-comment").await;
    for (after, before) in probe().await.into_iter().zip(before) {
        assert_eq!(after, before);
    }
    let post = server.get("/v1/posts/secret").await.is(200);
    assert_eq!((&post["reactions"], &post["comments"]), (&json!({}), &json!(1)));
}
