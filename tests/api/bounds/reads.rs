//! Long posts, much reposted ones, and long lists of names.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{Setup, TestServer, field, ids};

const MIB: usize = 1 << 20;

fn long_text(number: usize) -> String {
    format!("{number:05}").repeat(12_000)
}

#[tokio::test]
async fn a_page_of_long_posts_or_comments_ends_at_a_mebibyte_and_the_walk_has_them_all() {
    let server = TestServer::start().await;
    server.follow("r", "ada").await;
    server
        .batch("posts", (0..110).map(|n| json!({"id": n.to_string(), "author": "ada", "text": long_text(n)})))
        .await;
    server
        .batch("comments", (0..40).map(|n| json!({"post": "0", "author": "bo", "text": long_text(n)})))
        .await;
    for (path, count) in [
        ("/v1/users/r/feed?limit=200", 110),
        ("/v1/users/r/feed?limit=200&rank=top", 110),
        ("/v1/users/ada/posts?limit=200", 110),
        ("/v1/posts/0/comments?limit=200", 40),
    ] {
        let pages = server.pages(path).await;
        let sizes: Vec<_> = pages.iter().map(|page| page.to_string().len()).collect();
        assert!(
            sizes[..sizes.len() - 1].iter().all(|size| (MIB..MIB + 70_000).contains(size)),
            "{path}: {sizes:?}"
        );
        let mut texts: Vec<_> = pages.iter().flat_map(|page| field(page, "text")).collect();
        texts.sort();
        assert!(texts.into_iter().eq((0..count).map(long_text)), "{path}");
    }
    let named: Vec<_> = (0..110).map(|n| format!("id={n}")).collect();
    assert_eq!(ids(&server.get(&format!("/v1/posts?{}", named.join("&"))).await.is(200)).len(), 110);
}

#[tokio::test]
async fn a_muted_author_of_more_posts_than_a_scan_takes_does_not_shorten_a_page() {
    let server = TestServer::start().await;
    for author in ["quiet", "loud"] {
        server.follow("r", author).await;
    }
    server.publish("quiet", "old").await;
    server.batch("posts", (0..2_500).map(|_| json!({"author": "loud"}))).await;
    server.relate("r", "mutes", "loud").await;
    let page = server.page("r", "").await;
    assert_eq!(ids(&page), ["old"]);
    assert!(page["next"].is_null());
    server.publish("quiet", "new").await;
    let previous = server.page("r", "at=old").await["previous"].take();
    assert_eq!(ids(&server.page("r", &format!("cursor={}", previous.as_str().unwrap())).await), ["new"]);
    assert_eq!(ids(&server.get("/v1/users/loud/posts?viewer=r").await.is(200)).len(), 20);
}

#[tokio::test]
async fn ranking_many_long_posts_loads_the_text_of_only_those_that_are_shown() {
    let server = TestServer::start().await;
    server.follow("r", "ada").await;
    server.batch("posts", (0..150).map(|n| json!({"author": "ada", "text": long_text(n)}))).await;
    assert_eq!(field(&server.page("r", "rank=top&limit=1").await, "text"), [long_text(149)]);
    assert!(server.metric("fanline_cache_bytes").await < (MIB / 2) as f64);
}

#[tokio::test]
async fn more_readers_than_may_load_at_once_all_get_their_long_posts_from_a_tiny_cache() {
    let server = Setup::new().flag("memory", "64KiB").start().await;
    server.batch("posts", (0..3).map(|n| json!({"author": "ada", "text": long_text(n)}))).await;
    let pages = join_all((0..60).map(|_| server.page("ada", "limit=2"))).await;
    assert!(pages.iter().all(|page| field(page, "text") == [long_text(2), long_text(1)]));
}

#[tokio::test]
async fn the_first_page_has_a_post_once_that_thousands_of_the_followed_have_reposted() {
    const REPOSTERS: usize = 3_000;
    let server = TestServer::start().await;
    server.publish("ada", "viral").await;
    server
        .batch("follows", (0..REPOSTERS).map(|n| json!({"follower": "r", "followee": format!("u{n}")})))
        .await;
    let repost = |n| json!({"id": format!("r{n}"), "author": format!("u{n}"), "repost_of": "viral"});
    server.batch("posts", (0..REPOSTERS).map(repost)).await;
    let first_page = async || {
        let page = server.page("r", "").await;
        assert!(page["next"].is_null());
        ids(&page)
    };
    assert_eq!(first_page().await, ["r0"]);
    server.delete_post("r0").await;
    assert_eq!(first_page().await, ["r1"]);
    server.relate("r", "mutes", "u1").await;
    assert_eq!(first_page().await, ["r2"]);
}

#[tokio::test]
async fn names_in_an_audience_make_no_users_and_hold_for_those_who_come_to_exist() {
    let server = TestServer::start().await;
    let ada = server.as_user("ada");
    ada.publish_with("ada", "ada:1", json!({"audience": {"to": "public", "except": ["eve"]}})).await;
    ada.publish_with("ada", "ada:2", json!({"audience": {"to": "only", "only": ["eve"]}})).await;
    assert_eq!(server.get("/v1/stats").await.is(200)["users"], 1);
    assert_eq!(ids(&server.as_reader("eve").walk("/v1/users/ada/posts").await), ["ada:2"]);
    assert_eq!(ids(&server.as_reader("bo").walk("/v1/users/ada/posts").await), ["ada:1"]);
    server.follow("eve", "ada").await;
    assert_eq!(server.feed("eve").await, ["ada:2"]);
}

#[tokio::test]
async fn a_long_audience_is_shown_whole_to_its_author_after_a_restart() {
    let server = TestServer::start().await;
    let audience = json!({"to": "only", "only": (0..2_000).map(|n| format!("user-{n}")).collect::<Vec<_>>()});
    server.publish_with("ada", "p", json!({"audience": audience})).await;
    let server = server.restart().await;
    assert_eq!(server.get("/v1/posts/p?viewer=user-1999").await.is(200)["audience"], json!({"to": "only"}));
    assert_eq!(server.page("ada", "").await["items"][0]["audience"], audience);
}
