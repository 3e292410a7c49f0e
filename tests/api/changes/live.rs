//! `/feed/live?changes=true`.

use super::{subscriber::Subscriber, *};
use crate::{
    live::listener::{Block, Listener},
    support::{History, Mix, seeds},
};

/// The next event that has data. A new post is named `post`.
async fn event(stream: &mut Listener) -> (String, Value) {
    loop {
        match stream.block().await.expect("the stream stays open") {
            Block::Item(item) => return ("post".to_owned(), item),
            Block::Named(name, data) => return (name, data),
            Block::Cursor | Block::Comment => {}
        }
    }
}

/// Like `update a`, for the next event about the feed.
async fn change(stream: &mut Listener) -> String {
    loop {
        let (name, data) = event(stream).await;
        if name != "notifications" {
            return format!("{name} {}", data["id"].as_str().unwrap_or_default());
        }
    }
}

#[tokio::test]
async fn clients_that_apply_only_events_match_the_model_through_reconnections_and_restarts() {
    for seed in seeds(2) {
        let memory = if seed.is_multiple_of(2) { "64MiB" } else { "96KiB" };
        let mut server = Setup::new().tiny().flag("memory", memory).start().await;
        let mut history = History::new(seed, Mix::Notifications, [server.client.clone()]);
        history.run(100).await;
        let mut clients = vec![];
        for _ in 0..4 {
            clients.push(Subscriber::new(&mut history, &server).await);
        }
        for round in 0..10 {
            for _ in 0..history.one_of(&[3, 15, 30]) {
                history.write().await;
                // The last stays away for the whole round.
                for client in &mut clients[..3] {
                    let events = history.one_of(&[0, 0, 1, 3]);
                    client.read_some(&mut history, &server, events).await;
                    if history.chance(8) {
                        client.hang_up();
                    }
                }
            }
            if round % 4 == 3 {
                clients.iter_mut().for_each(Subscriber::hang_up);
                server = server.restart().await;
                history.nodes = vec![server.client.clone()];
            }
            for client in &mut clients {
                client.catch_up(&mut history, &server).await;
            }
            clients[3].hang_up();
        }
        assert!(clients.iter().map(|client| client.changes).sum::<usize>() > 20);
    }
}

#[tokio::test]
async fn the_counts_come_at_the_start_and_whenever_a_write_or_a_mark_changes_them() {
    let server = start(Setup::new()).await;
    let mut stream = Listener::open_with(&server, "bo", "changes=true").await;
    let counts = |unseen, unread| ("notifications".to_owned(), json!({"unseen": unseen, "unread": unread}));
    assert_eq!(event(&mut stream).await, counts(1, 1));
    server.publish_with("cy", "m", json!({"mentions": ["bo"]})).await;
    assert_eq!(event(&mut stream).await, counts(2, 2));
    let head = json!({"head": server.get("/v1/users/bo/notifications").await.is(200)["head"]});
    server.post("/v1/users/bo/notifications/seen", head).await.is(204);
    assert_eq!(event(&mut stream).await, counts(0, 2));
    // Neither the post nor its author is among the reader's sources.
    server.put_json("/v1/users/cy", json!({"private": true})).await.is(200);
    assert_eq!(event(&mut stream).await, counts(0, 1));
}

#[tokio::test]
async fn a_stream_that_asks_hears_of_changes_to_notifications_that_leave_the_counts_as_they_were() {
    let server = start(Setup::new()).await;
    // The post is not in its author's feed, so the stream watches it only for the notifications.
    server.put_json("/v1/groups/g", json!({"visibility": "public"})).await.is(200);
    server.put_json("/v1/groups/g/members/di", json!({"home": false})).await.is(204);
    server.publish_with("di", "p", json!({"group": "g"})).await;
    let like = |user: &str| format!("/v1/posts/p/reactions/like/{user}");
    server.put(&like("ada")).await.is(204);
    let mut stream = Listener::open_with(&server, "di", "changes=true&notifications=true").await;
    let mut next_counts = async || loop {
        let (name, data) = event(&mut stream).await;
        if name == "notifications" {
            return data;
        }
    };
    assert_eq!(next_counts().await, json!({"unseen": 1, "unread": 1}));
    server.put(&like("bo")).await.is(204);
    assert_eq!(next_counts().await, json!({"unseen": 1, "unread": 1}));

    let head = json!({"head": server.get("/v1/users/di/notifications").await.is(200)["head"]});
    server.post("/v1/users/di/notifications/seen", head.clone()).await.is(204);
    server.post("/v1/users/di/notifications/read", head).await.is(204);
    while next_counts().await != json!({"unseen": 0, "unread": 0}) {}
    // The counts no longer depend on this notification.
    server.delete(&like("ada")).await.is(204);
    assert_eq!(next_counts().await, json!({"unseen": 0, "unread": 0}));
    server.delete("/v1/users/bo").await.is(204);
    assert_eq!(next_counts().await, json!({"unseen": 0, "unread": 0}));

    server.get("/v1/users/di/feed/live?notifications=true").await.is(400);
}

#[tokio::test]
async fn a_stream_without_changes_has_no_named_events() {
    let server = start(Setup::new()).await;
    let mut plain = Listener::open(&server, "ada").await;
    let mut changing = Listener::open_with(&server, "ada", "changes=true").await;
    server.follow("bo", "ada").await;
    server.delete_post("a").await;
    assert_eq!(change(&mut changing).await, "remove a");
    server.publish("bo", "d").await;
    let (name, item) = event(&mut plain).await;
    assert_eq!((&*name, &item["id"]), ("post", &json!("d")));
}

#[tokio::test]
async fn changes_cover_the_newest_200_posts_or_all_down_to_oldest() {
    let server = start(Setup::new()).await;
    publish_many(&server, "bo", 199).await;
    let mut newest = Listener::open_with(&server, "ada", "changes=true").await;
    let mut deeper = Listener::open_with(&server, "ada", "changes=true&oldest=b").await;
    for post in ["a", "b"] {
        edit(&server, post, json!({"text": "Edited"})).await;
    }
    assert_eq!(change(&mut deeper).await, "update b");
    edit(&server, "c", json!({"text": "Edited"})).await;
    assert_eq!(change(&mut deeper).await, "update c");
    // It may cover a few more.
    while change(&mut newest).await != "update c" {}
}

#[tokio::test]
async fn a_stream_whose_part_grows_past_1000_posts_is_reset_and_carries_on() {
    let server = start(Setup::new()).await;
    publish_many(&server, "cy", 1_000).await;
    let mut stream = Listener::open_with(&server, "ada", "changes=true&oldest=a").await;
    server.follow("ada", "cy").await;
    while change(&mut stream).await != "reset " {}
    server.delete_post("cy999").await;
    assert_eq!(change(&mut stream).await, "remove cy999");
}

#[tokio::test]
async fn the_id_of_an_event_is_a_head_for_a_sync() {
    let server = start(Setup::new()).await;
    let mut stream = Listener::open_with(&server, "ada", "changes=true").await;
    server.react("a", "like", "cy").await;
    server.publish("bo", "d").await;
    let mut has_update = false;
    loop {
        match change(&mut stream).await.as_str() {
            "post d" => break,
            other => has_update |= other == "update a",
        }
    }
    server.delete_post("b").await;
    let [items, removed] = sync(&server, &format!("since={}", encode(&stream.close()))).await;
    assert!(removed == ["b"] && (has_update || items.contains(&"a".to_owned())), "{items:?} and {removed:?}");
}
