//! Pages, walks and polling.

use serde_json::json;

use super::{NOTHING, cursor, since};
use crate::support::{DAY, TestServer, ago, ids};

#[tokio::test]
async fn a_page_holds_20_unless_limit_says_1_to_200() {
    let server = TestServer::start().await;
    server.batch("posts", vec![json!({"author": "ada"}); 201]).await;
    for list in ["feed", "posts"] {
        for (query, size) in [("", 20), ("limit=1", 1), ("limit=200", 200)] {
            let reply = server.get(&format!("/v1/users/ada/{list}?{query}")).await;
            assert!(reply.header("content-type").starts_with("application/json"));
            assert_eq!((ids(&reply.body).len(), reply.body["next"].is_string()), (size, true));
        }
    }
}

#[tokio::test]
async fn next_is_null_when_a_full_page_reaches_the_end() {
    let server = TestServer::start().await;
    server.batch("posts", vec![json!({"author": "ada"}); 4]).await;
    for list in ["feed", "posts"] {
        assert_eq!(server.pages(&format!("/v1/users/ada/{list}?limit=2")).await.len(), 2);
    }
}

#[tokio::test]
async fn a_walk_keeps_its_head_and_leaves_later_commits_to_since_in_order_of_commit() {
    let server = TestServer::start().await;
    for list in ["feed", "posts"] {
        let id = |name: &str| format!("{list}-{name}");
        let publish = async |name, days| {
            server.publish_with(list, &id(name), json!({"created_at": ago(days * DAY)})).await
        };
        let get =
            async |query: &str| server.get(&format!("/v1/users/{list}/{list}?limit=2&{query}")).await.is(200);
        for (name, days) in [("c", 6), ("b", 4), ("a", 2)] {
            publish(name, days).await;
        }
        let first = get("").await;
        for (name, days) in [("new", 0), ("oldest", 9), ("between", 5)] {
            publish(name, days).await;
        }
        let second = get(&cursor(&first)).await;
        assert_eq!((ids(&second), &second["head"]), (vec![id("c")], &first["head"]));
        assert!(second["next"].is_null());

        let polled = get(&since(&second)).await;
        assert_eq!(ids(&polled), ["between", "oldest"].map(id));
        publish("last", 3).await;
        // The cursor carries the walk's `since`.
        let rest = get(&cursor(&polled)).await;
        assert_eq!((ids(&rest), rest["next"].is_null()), (vec![id("new")], true));
        assert_eq!(ids(&get(&since(&rest)).await), [id("last")]);
    }
}

#[tokio::test]
async fn since_reports_neither_edits_nor_deletes_nor_the_history_of_a_new_follow() {
    let server = TestServer::start().await;
    for (author, id) in [("r", "edited"), ("r", "deleted"), ("ada", "history")] {
        server.publish(author, id).await;
    }
    let page = server.page("r", "").await;
    server.patch("/v1/posts/edited", json!({"text": "Again"})).await.is(200);
    server.delete_post("deleted").await;
    server.follow("r", "ada").await;
    assert_eq!(server.feed_with("r", &since(&page)).await, NOTHING);
    server.publish("ada", "new").await;
    assert_eq!(server.feed_with("r", &since(&page)).await, ["new"]);
}

#[tokio::test]
async fn a_page_is_short_only_after_2000_filtered_candidates_and_the_walk_goes_on() {
    let server = TestServer::start().await;
    let before = server.page("ada", "").await;
    let filler = |count| vec![json!({"author": "ada", "kind": "filler"}); count];
    server.publish("ada", "far").await;
    server.batch("posts", filler(2500)).await;
    server.publish("ada", "near").await;
    server.batch("posts", filler(1990)).await;
    for walk in ["feed?".to_owned(), "posts?".to_owned(), format!("feed?{}&", since(&before))] {
        let pages = server.pages(&format!("/v1/users/ada/{walk}kinds=post")).await;
        assert_eq!(ids(&pages[0])[0], "near");
        assert_eq!(pages.iter().flat_map(ids).collect::<Vec<_>>(), ["near", "far"]);
        assert!((2..=3).contains(&pages.len()), "{} pages", pages.len());
    }
}
