//! Many actors in one notification, and many notifications, with most of them hidden.

use super::*;

const ACTORS: usize = 320;

fn user(n: usize) -> String {
    format!("u{n}")
}

/// The reaction, the repost and the follow each have the actors for whom their rule holds.
async fn assert_actors(server: &Client, rules: [&dyn Fn(usize) -> bool; 3]) {
    let items = list(server, "ada").await;
    for (kind, is_shown) in ["reaction", "repost", "follow"].into_iter().zip(rules) {
        let actors: Vec<_> = (0..ACTORS).rev().filter(|n| is_shown(*n)).map(user).collect();
        let item = items.iter().find(|item| item["kind"] == kind).unwrap();
        assert_has(item, json!({"kind": kind, "actors": actors[..3], "actor_count": actors.len()}));
    }
}

#[tokio::test]
async fn hundreds_of_actors_are_counted_exactly_whoever_is_hidden_and_however_often() {
    let server = at_noon().stepped().start().await;
    server.publish("ada", "p").await;
    for user in (0..ACTORS).map(user) {
        let repost = async { drop(server.repost(&user, &user, "p").await) };
        tokio::join!(server.react("p", "like", &user), repost, server.follow(&user, "ada"));
    }
    assert_actors(&server, [&|_| true; 3]).await;

    // The rules overlap, and the latest hundred are all hidden.
    let those = |is: fn(usize) -> bool| (0..ACTORS).filter(move |n| is(*n));
    let [muted, blocked, blocking]: [fn(usize) -> bool; 3] =
        [|n| n >= 220 || n % 3 == 0, |n| n % 5 == 0, |n| n % 7 == 0];
    let [erased, private, undone]: [fn(usize) -> bool; 3] =
        [|n| n % 11 == 0, |n| n % 4 == 0, |n| n % 13 == 0];
    for_each(those(undone), async |n| unlike(&server, "p", &user(n)).await).await;
    for_each(those(muted), async |n| server.relate("ada", "mutes", &user(n)).await).await;
    for_each(those(blocked), async |n| server.relate("ada", "blocks", &user(n)).await).await;
    for_each(those(blocking), async |n| server.relate(&user(n), "blocks", "ada").await).await;
    let path = |n| format!("/v1/users/{}", user(n));
    for_each(those(private), async |n| drop(server.put_json(&path(n), json!({"private": true})).await.ok()))
        .await;
    for_each(those(erased), async |n| drop(server.delete(&path(n)).await.is(204))).await;
    let shown = |n| !(muted(n) || blocked(n) || blocking(n) || erased(n));
    let rules: [&dyn Fn(usize) -> bool; 3] =
        [&|n| shown(n) && !undone(n), &|n| shown(n) && !private(n), &shown];
    assert_actors(&server, rules).await;
    server.erase().await;
    let server = server.restart().await;
    assert_actors(&server, rules).await;

    // She may see the repost of a private user whom she follows.
    let followed = |n| n % 2 == 0 && !erased(n);
    let follows =
        (0..ACTORS).filter(|n| followed(*n)).map(|n| json!({"follower": "ada", "followee": user(n)}));
    server.batch("follows", follows).await;
    set(&server, json!({"from": "following"})).await;
    let known = |n| shown(n) && followed(n);
    assert_actors(&server, [&|n| known(n) && !undone(n), &known, &known]).await;

    // A block has ended follows for good.
    set(&server, json!({"from": "everyone"})).await;
    for_each(those(muted), async |n| server.unrelate("ada", "mutes", &user(n)).await).await;
    for_each(those(blocked), async |n| server.unrelate("ada", "blocks", &user(n)).await).await;
    let back = |n| !blocking(n) && !erased(n);
    let reposts = |n| back(n) && !(private(n) && blocked(n));
    assert_actors(&server, [&|n| back(n) && !undone(n), &reposts, &|n| back(n) && !blocked(n)]).await;
}

#[tokio::test]
async fn each_count_stops_at_100_by_itself() {
    let server = start().await;
    for_each(0..130, async |n| mention(&server, "bo", &format!("m{n}")).await).await;
    let count = async |query: &str| server.get(&format!("{ADAS}/count{query}")).await.is(200);
    assert_eq!(count("").await, json!({"unseen": 100, "unread": 100}));
    let all = page(&server, "limit=200").await;
    mark(&server, "seen", json!({"head": all["head"]})).await;
    server.follow("bo", "ada").await;
    assert_eq!(count("").await, json!({"unseen": 1, "unread": 100}));

    // The unread ones now lie below more than 100 that are read.
    mark(&server, "read", json!({"ids": ids(&all)[..110]})).await;
    assert_eq!(count("").await, json!({"unseen": 1, "unread": 21}));
    assert_eq!(count("?kinds=mention").await, json!({"unseen": 0, "unread": 20}));
    assert_eq!(badge(&server).await, [1, 21]);
}

#[tokio::test(flavor = "multi_thread")]
async fn thousands_of_hidden_notifications_hide_no_other_from_the_list_or_the_badge() {
    let server = start().await;
    server.follow("bo", "ada").await;
    let bury = async |n: usize| {
        let audience = json!({"to": if n.is_multiple_of(2) { "public" } else { "friends" }});
        let post = json!({"mentions": ["ada"], "audience": audience});
        server.publish_with(["troll", "stranger"][n % 2], &format!("m{n}"), post).await;
    };
    for_each(0..2_200, bury).await;
    server.comment("p", "bo", "c").await;
    server.relate("ada", "blocks", "troll").await;
    assert_eq!(told(&server, "ada").await, ["comment p c: bo", "follow: bo"]);
    server.unrelate("ada", "blocks", "troll").await;
    assert_eq!(list(&server, "ada").await.len(), 1_102);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_list_and_the_badge_cover_the_newest_10000_notifications() {
    let server = start().await;
    // Straight into the queue, since so many requests would take long.
    let send = |n: usize| {
        let body =
            json!({"to": ["ada"], "kind": if n < 2 { "early" } else { "noise" }, "target": n.to_string()});
        let notice: fanline_model::NewNotice = serde_json::from_str(&body.to_string()).unwrap();
        server.engine().store.write(move |transaction| transaction.send_notice(&notice))
    };
    for some in Vec::from_iter(0..10_001).chunks(500) {
        assert!(join_all(some.iter().copied().map(send)).await.iter().all(Result::is_ok));
    }
    let path = format!("{ADAS}?kinds=early");
    assert_eq!(crate::support::field(&server.walk(&path).await, "target"), ["1"]);
    assert_eq!(server.get(&path.replace('?', "/count?")).await.is(200), json!({"unseen": 1, "unread": 1}));
}
