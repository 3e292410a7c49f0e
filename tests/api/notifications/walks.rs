//! Walks while acts arrive, are undone and are hidden.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use super::*;

/// `old` liked the posts `a` to `d`, and then `new` liked `b` and `d`.
async fn four_liked_posts() -> TestServer {
    let server = start().await;
    for post in ["a", "b", "c", "d"] {
        server.publish("ada", post).await;
        server.react(post, "like", "old").await;
    }
    for post in ["b", "d"] {
        server.react(post, "like", "new").await;
    }
    server
}

async fn rest_after(server: &Client, first: &Value) -> Vec<String> {
    let (mut rest, mut last) = (vec![], first.clone());
    while last["next"].is_string() {
        last = page(server, &format!("limit=1&cursor={}", token(&last, "next"))).await;
        rest.extend(lines(&last));
    }
    rest
}

#[tokio::test]
async fn a_notification_that_gains_an_actor_keeps_its_place_in_a_walk_and_comes_in_the_next_poll() {
    let server = four_liked_posts().await;
    let first = page(&server, "limit=1").await;
    for post in ["d", "a", "p"] {
        server.react(post, "like", "late").await;
    }
    assert_eq!(
        rest_after(&server, &first).await,
        ["reaction b: new old", "reaction c: old", "reaction a: late old"]
    );
    let poll = page(&server, &format!("since={}", token(&first, "head"))).await;
    assert_eq!(lines(&poll), ["reaction p: late", "reaction a: late old", "reaction d: late new old"]);
    assert_eq!(lines(&page(&server, &format!("since={}", token(&poll, "head"))).await), NOTHING);
}

#[tokio::test]
async fn a_notification_that_loses_its_latest_actor_is_in_a_walk_once() {
    for loss in ["unlike", "block", "mute", "erasure"] {
        let server = four_liked_posts().await;
        let first = page(&server, "limit=1").await;
        match loss {
            "unlike" => drop(join_all(["b", "d"].map(|post| unlike(&server, post, "new"))).await),
            "block" => server.relate("new", "blocks", "ada").await,
            "mute" => server.relate("ada", "mutes", "new").await,
            _ => {
                server.delete("/v1/users/new").await.is(204);
                server.erase().await;
            }
        }
        let rest = ["reaction b: old", "reaction c: old", "reaction a: old"];
        assert_eq!(rest_after(&server, &first).await, rest, "after the {loss}");
        assert_eq!(
            told(&server, "ada").await,
            ["d", "c", "b", "a"].map(|post| format!("reaction {post}: old"))
        );
    }
}

#[tokio::test]
async fn a_notification_whose_latest_actor_was_hidden_when_a_walk_began_keeps_its_lower_place() {
    let undoings = [
        ("DELETE", "PUT", "/v1/posts/b/reactions/like/new"),
        ("PUT", "DELETE", "/v1/users/ada/mutes/new"),
        ("PUT", "DELETE", "/v1/users/new/blocks/ada"),
    ];
    for (hide, show, path) in undoings {
        for changes in 1..=3 {
            let server = four_liked_posts().await;
            server.call(hide, path, Value::Null).await.is(204);
            let first = page(&server, "limit=2").await;
            for method in [show, hide, show].into_iter().take(changes) {
                server.call(method, path, Value::Null).await.is(204);
            }
            let b = if changes == 2 { "reaction b: old" } else { "reaction b: new old" };
            assert_eq!(rest_after(&server, &first).await, [b, "reaction a: old"], "{changes} times {path}");
        }
    }
}

#[tokio::test]
async fn a_poll_takes_no_notice_of_a_later_act_that_is_hidden() {
    let server = four_liked_posts().await;
    server.relate("ada", "mutes", "bore").await;
    let since = format!("since={}", token(&page(&server, "").await, "head"));
    server.react("a", "like", "bore").await;
    assert_eq!(lines(&page(&server, &since).await), NOTHING);
}

#[tokio::test(flavor = "multi_thread")]
async fn walks_amid_likes_unlikes_and_blocks_have_no_repeat_and_no_hole() {
    let server = start().await;
    let post = |n: usize| format!("p{}", n % 12);
    for n in 0..12 {
        server.publish("ada", &post(n)).await;
        server.react(&post(n), "like", "steady").await;
    }
    let is_writing = AtomicBool::new(true);
    let write = async {
        for n in 0..120 {
            server.react(&post(n * 5), "like", &format!("u{n}")).await;
            match n % 4 {
                1 => unlike(&server, &post((n - 1) * 5), &format!("u{}", n - 1)).await,
                2 => server.relate("ada", "blocks", &format!("u{}", n - 1)).await,
                3 => server.unrelate("ada", "blocks", &format!("u{}", n - 2)).await,
                _ => {}
            }
        }
        is_writing.store(false, SeqCst);
    };
    let read = async {
        while is_writing.load(SeqCst) {
            let walk = ids(&server.walk(&format!("{ADAS}?limit=2")).await);
            assert_eq!((walk.len(), HashSet::<&String>::from_iter(&walk).len()), (12, 12), "{walk:?}");
        }
    };
    tokio::join!(write, read);
}
