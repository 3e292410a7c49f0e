//! A mention in a post that you may not see tells you nothing, and nor does any change to that post.

use serde_json::{Value, json};

use super::survey::steady;
use crate::{
    live::listener::{Block, Listener},
    support::{Client, DAY, Setup, TestServer, ago, encode, ids},
};

const EVES: &str = "/v1/users/eve/notifications";

/// `eve` follows `ada`, `shy`, `pal` and a topic. She has two notifications, and `pal` sees most secrets.
async fn town() -> TestServer {
    let server = Setup::new().tiny().start().await;
    for user in ["ada", "shy", "hermit", "blocker", "eve"] {
        server.befriend("pal", user).await;
    }
    for author in ["ada", "shy"] {
        server.follow("eve", author).await;
    }
    server.put("/v1/users/eve/topics/run").await.is(204);
    server.relate("blocker", "blocks", "eve").await;
    server.put_json("/v1/users/shy", json!({"history_days": 1})).await.is(200);
    server.put_json("/v1/users/hermit", json!({"private": true})).await.is(200);
    server.put_json("/v1/groups/club", json!({})).await.is(200);
    server.batch("members", ["ada", "pal"].map(|user| json!({"group": "club", "user": user}))).await;
    server.publish("eve", "eves").await;
    server.publish_with("pal", "circle", json!({"audience": {"to": "friends"}, "mentions": ["eve"]})).await;
    server
}

/// One post for each rule that can hide it from `eve`. Each quotes or mentions her, as does a comment on it.
async fn write_secrets(server: &Client, round: &str) -> Vec<String> {
    let rules = [
        ("ada", json!({"audience": {"to": "friends"}})),
        ("ada", json!({"audience": {"to": "only", "only": ["pal"]}, "repost_of": "eves"})),
        ("ada", json!({"audience": {"to": "public", "except": ["eve"]}})),
        ("ada", json!({"group": "club"})),
        ("shy", json!({"created_at": ago(2 * DAY)})),
        ("hermit", json!({})),
        ("blocker", json!({})),
    ];
    let mut posts = vec![];
    for (author, mut post) in rules {
        let id = format!("secret-{round}{}", posts.len());
        (post["text"], post["topics"], post["mentions"]) =
            (json!("secret"), json!(["run"]), json!(["eve", "pal"]));
        server.publish_with(author, &id, post).await;
        let comment = json!({"author": author, "text": "secret", "mentions": ["eve"]});
        server.post(&format!("/v1/posts/{id}/comments"), comment).await.is(201);
        posts.push(id);
    }
    posts
}

async fn change_secrets(server: &Client, posts: &[String]) {
    for (n, post) in posts.iter().enumerate() {
        // Where the rules allow it, that is.
        server.put(&format!("/v1/posts/{post}/reactions/like/pal")).await;
        server.patch(&format!("/v1/posts/{post}"), json!({"text": "secret again"})).await.is(200);
        if n % 2 == 0 {
            server.delete_post(post).await;
        }
    }
}

/// These lie on posts that she does see.
async fn act_out_of_her_sight(server: &Client) {
    let comment = json!({"id": "secret-comment", "author": "ada", "text": "secret", "mentions": ["eve"]});
    server.post("/v1/posts/circle/comments", comment).await.is(201);
    server.react("circle", "like", "blocker").await;
    for (author, audience) in [("ada", "friends"), ("hermit", "public")] {
        let repost = json!({"repost_of": "eves", "audience": {"to": audience}});
        server.publish_with(author, &format!("secret-repost-{author}"), repost).await;
    }
    let notice = json!({"to": ["eve"], "kind": "poke", "actor": "blocker", "data": "secret"});
    server.post("/v1/notifications", notice).await.is(201);
}

async fn answers(eve: &Client, paths: &[String]) -> Vec<(u16, Value)> {
    let mut answers = vec![];
    for path in paths {
        let reply = eve.get(path).await;
        assert!(!(reply.succeeded() && reply.text.contains("secret")), "{reply}");
        answers.push((reply.status, steady(reply.body)));
    }
    answers
}

#[tokio::test]
async fn hidden_mentions_change_nothing_in_the_list_the_counts_or_a_single_fetch() {
    let server = town().await;
    let eve = server.as_user("eve");
    let head = encode(eve.get(EVES).await.is(200)["head"].as_str().unwrap());
    let queries =
        ["", "?limit=1", "?limit=2", "?kinds=mention&limit=1", "?kinds=quote,repost,poke", "/count"];
    let mut paths = queries.map(|query| format!("{EVES}{query}")).to_vec();
    paths.extend([format!("{EVES}?since={head}"), format!("{EVES}?expand=author,post,comment")]);
    let before = answers(&eve, &paths).await;
    assert_eq!(before[5].1, json!({"unseen": 2, "unread": 2}));

    let secrets = write_secrets(&server, "").await;
    act_out_of_her_sight(&server).await;
    // What he is told of the same acts may give away the ids of hers.
    let pals = server.walk("/v1/users/pal/notifications?expand=post,comment").await;
    assert!(pals.to_string().contains("secret"));
    assert_eq!(answers(&eve, &paths).await, before);
    for id in ids(&pals) {
        let reply = eve.get(&format!("{EVES}/{}?expand=post", encode(&id))).await;
        assert!(reply.status == 404 || ids(&before[0].1).contains(&id), "{reply}");
    }
    change_secrets(&server, &secrets).await;
    assert_eq!(answers(&eve, &paths).await, before);
}

#[tokio::test]
async fn a_notification_whose_post_is_now_hidden_looks_like_one_that_never_was() {
    let server = town().await;
    let eve = server.as_user("eve");
    server.publish_with("ada", "secret", json!({"mentions": ["eve"]})).await;
    let id = ids(&eve.get(EVES).await.is(200)).remove(0);
    let paths = [format!("{EVES}/{}?expand=post", encode(&id)), EVES.to_owned(), format!("{EVES}/count")];
    server.patch("/v1/posts/secret", json!({"audience": {"to": "friends"}})).await.is(200);
    let hidden = answers(&eve, &paths).await;
    assert_eq!(hidden[0].0, 404);
    server.delete_post("secret").await;
    assert_eq!(answers(&eve, &paths).await, hidden);
}

#[tokio::test]
async fn a_sync_names_no_hidden_post_and_cannot_tell_one_from_none() {
    let server = town().await;
    let eve = server.as_user("eve");
    let old = write_secrets(&server, "old").await;
    let since = encode(eve.page("eve", "").await["head"].as_str().unwrap());
    let queries =
        ["", "&oldest=eves", "&limit=1", "&oldest=secret-new0", "&oldest=secret-new1", "&oldest=secret-old0"];
    let paths = queries.map(|query| format!("/v1/users/eve/feed/changes?since={since}{query}"));
    let before = answers(&eve, &paths).await;
    assert_eq!((&before[0].1["reset"], &before[3].1["reset"]), (&json!(false), &json!(true)));

    let new = write_secrets(&server, "new").await;
    change_secrets(&server, &[new, old].concat()).await;
    for _ in 0..40 {
        server.patch("/v1/posts/secret-new1", json!({"text": "secret, once more"})).await.is(200);
    }
    assert_eq!(answers(&eve, &paths).await, before);
    let held = eve.walk("/v1/users/eve/feed").await;
    act_out_of_her_sight(&server).await;
    let again = answers(&eve, &paths).await.remove(0).1;
    assert!(
        again["items"].as_array().unwrap().iter().all(|item| held.as_array().unwrap().contains(item)),
        "{again}"
    );

    // The posts of a source that she leaves, or that is erased, are removed only if she could see them.
    eve.unfollow("eve", "shy").await;
    eve.delete("/v1/users/eve/topics/run").await.is(204);
    server.delete("/v1/groups/club").await.is(204);
    server.delete("/v1/users/ada").await.is(204);
    server.erase().await;
    assert_eq!(answers(&eve, &paths).await[0].1["removed"], json!([]));
}

#[tokio::test]
async fn a_stream_sends_no_event_for_a_hidden_post_or_mention() {
    let server = town().await;
    let old = write_secrets(&server, "old").await;
    let mut stream = Listener::open_with(&server.as_reader("eve"), "eve", "changes=true").await;
    let new = write_secrets(&server, "new").await;
    change_secrets(&server, &[new, old].concat()).await;
    // Counts are gathered, so these come after whatever the secrets have caused.
    server.post("/v1/notifications", json!({"to": ["eve"], "kind": "prize"})).await.is(201);
    server.react("circle", "like", "pal").await;
    let mut events = vec![];
    while events.len() < 3 {
        match stream.block().await.expect("the stream stays open") {
            Block::Named(name, data) => {
                events.push(format!("{name} {}", data.get("id").unwrap_or(&data["unseen"])))
            }
            Block::Item(item) => panic!("{item}"),
            Block::Cursor | Block::Comment => {}
        }
    }
    events.sort();
    assert_eq!(events, ["notifications 2", "notifications 3", "update \"circle\""]);
}
