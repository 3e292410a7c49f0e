//! What recommendations learn from engagements, and what they refuse to.

use serde_json::{Value, json};

use super::{
    configured,
    discover::{PATIENT, reasons},
    like, likes, recommended, sorted,
};
use crate::support::{Client, DAY, HOUR, Setup, ago, eventually, field, ids};

async fn similar(server: &Client, reader: &str) -> Vec<String> {
    recommended(server, reader, "discover?reasons=liked_by_similar").await
}

#[tokio::test]
async fn a_like_changes_the_next_walk_and_taking_it_back_undoes_that() {
    let server = configured(&Setup::new(), PATIENT).await;
    for post in ["jazz", "blues", "soul", "funk", "punk", "metal"] {
        server.publish(post, post).await;
    }
    likes(&server, "ann", ["jazz", "blues"]).await;
    likes(&server, "bob", ["punk", "metal"]).await;
    assert!(similar(&server, "r").await.is_empty());

    server.react("jazz", "like", "r").await;
    let page = server.get("/v1/users/r/discover").await.is(200);
    assert_eq!((&*ids(&page)[0], &*field(&page, "reason")[0]), ("blues", "liked_by_similar"));
    assert_eq!(sorted(ids(&page)), ["blues", "funk", "metal", "punk", "soul"]);

    server.comment("soul", "ann", "c").await;
    server.repost("ann", "repost", "funk").await;
    assert_eq!(sorted(similar(&server, "r").await), ["blues", "funk", "soul"]);
    server.react("blues", "love", "ann").await;
    server.delete("/v1/posts/blues/reactions/like/ann").await.is(204);
    server.delete("/v1/comments/c").await.is(204);
    server.delete_post("repost").await;
    assert_eq!(similar(&server, "r").await, ["blues"]);

    server.delete("/v1/posts/jazz/reactions/like/r").await.is(204);
    server.comment("punk", "r", "mine").await;
    assert_eq!(similar(&server, "r").await, ["metal"]);
}

#[tokio::test]
async fn of_two_users_who_match_equally_the_followed_one_counts_for_more() {
    let server = configured(&Setup::new(), PATIENT).await;
    for post in ["a", "b", "of-pal", "of-stranger"] {
        server.publish(post, post).await;
    }
    for user in ["pal", "stranger"] {
        likes(&server, user, ["a", "b", &format!("of-{user}")]).await;
    }
    likes(&server, "r", ["a", "b"]).await;
    assert_eq!(similar(&server, "r").await, ["of-stranger", "of-pal"]);
    server.follow("r", "pal").await;
    assert_eq!(similar(&server, "r").await, ["of-pal", "of-stranger"]);
}

/// Four circles of 60 users. Each user likes two thirds of their circle's 30 posts, and ten hits that all like.
async fn circles(server: &Client, age: i64) {
    let post = |id: String| json!({"author": format!("by-{id}"), "id": id, "created_at": ago(age + DAY)});
    let hits = (0..10).map(|n| format!("hit{n}"));
    let of_circle = |circle: usize| (0..30).map(move |n| format!("c{circle}-{n}"));
    server.batch("posts", (0..4).flat_map(of_circle).chain(hits.clone()).map(post)).await;
    let liked = (0..240).flat_map(|user| {
        let own = of_circle(user % 4).enumerate().filter(move |(n, _)| (n + user / 4) % 3 > 0);
        own.map(|(_, post)| post).chain(hits.clone()).map(move |post| (user, post))
    });
    let like = |(user, post)| json!({"user": format!("u{user}"), "post": post, "kind": "like", "created_at": ago(age)});
    server.batch("reactions", liked.map(like)).await;
}

async fn assert_first_pages_are_personal(server: &Client) {
    for (user, feed) in [(0, "discover"), (1, "for-you"), (238, "for-you"), (239, "discover")] {
        let missed = (0..30).filter(|n| (n + user / 4) % 3 == 0).map(|n| format!("c{}-{n}", user % 4));
        let page = server.get(&format!("/v1/users/u{user}/{feed}?limit=10")).await.is(200);
        assert_eq!((sorted(ids(&page)), &page["degraded"]), (sorted(missed.collect()), &json!(false)));
    }
}

#[tokio::test]
async fn old_imported_likes_give_personal_pages_at_once_after_a_restart_and_from_a_dump() {
    let mut server = configured(&Setup::new(), PATIENT).await;
    circles(&server, 400 * DAY).await;
    server.comment("c3-0", "talker", "c").await;
    server.repost("talker", "repost", "c2-0").await;
    server.publish_with("talker", "quote", json!({"repost_of": "c1-0", "text": "Look"})).await;
    assert_first_pages_are_personal(&server).await;
    let before = similar(&server, "talker").await;
    assert!(before.contains(&"c3-1".into()) && before.contains(&"c2-1".into()), "{before:?}");

    let (dump, other) = (server.get("/v1/dump").await.text, configured(&Setup::new(), PATIENT).await);
    other.call_raw("POST", "/v1/dump", dump).await.is(200);
    server.kill().await;
    for server in [other, configured(&Setup::new().on(&server.storage), PATIENT).await] {
        assert_first_pages_are_personal(&server).await;
        assert_eq!(sorted(similar(&server, "talker").await), sorted(before.clone()));
    }
}

#[tokio::test]
async fn engagements_keep_to_their_share_of_memory_and_the_latest_stay() {
    let setup = Setup::new().flag("memory", "1MiB");
    let mut server = configured(&setup, PATIENT).await;
    server.batch("posts", (0..1_000).map(|n| json!({"id": format!("p{n}"), "author": "old"}))).await;
    let like = |n| json!({"user": format!("u{}", n / 3), "post": format!("p{}", n / 6), "kind": "like"});
    server.batch("reactions", (0..6_000).map(like)).await;
    for post in ["shared", "found"] {
        server.publish(post, post).await;
    }
    likes(&server, "ann", ["shared", "found"]).await;
    likes(&server, "r", ["shared"]).await;
    for _ in 0..2 {
        assert_eq!(similar(&server, "r").await, ["found"]);
        let (bytes, share) = (server.metric("fanline_engagement_bytes").await, 0.06 * f64::from(1 << 20));
        assert!((0.9 * share..1.01 * share).contains(&bytes), "{bytes} bytes");
        server.kill().await;
        server = configured(&setup.clone().on(&server.storage), PATIENT).await;
    }
}

#[tokio::test]
async fn a_famous_post_does_not_take_the_room_of_older_ones_after_a_restart() {
    let setup = Setup::new().flag("memory", "32MiB");
    let mut server = configured(&setup, PATIENT).await;
    for post in ["shared", "found", "famous"] {
        server.publish(post, post).await;
    }
    like(&server, "famous", 7_000).await;
    likes(&server, "ann", ["shared", "found"]).await;
    likes(&server, "r", ["shared"]).await;
    server.kill().await;
    let server = configured(&setup.on(&server.storage), PATIENT).await;
    assert_eq!(similar(&server, "r").await, ["found"]);
}

#[tokio::test]
async fn a_reader_is_given_posts_on_the_topics_that_they_engage_with_the_strongest_first() {
    let server = configured(&Setup::new(), PATIENT).await;
    let topics = ["rust", "rust", "rust", "rust", "tea", "tea", "golf"];
    for (n, topic) in topics.into_iter().enumerate() {
        server.publish_with(&format!("a{n}"), &format!("{topic}{n}"), json!({"topics": [topic]})).await;
    }
    likes(&server, "r", ["rust1", "rust2", "rust3", "tea4"]).await;
    let page = server.get("/v1/users/r/discover?explain=true").await.is(200);
    assert_eq!(ids(&page), ["rust0", "tea5", "golf6"]);
    assert_eq!(field(&page, "reason"), ["interest", "interest", "recent"]);
    assert_eq!(page["items"][0]["ranking"]["features"]["interest"], 3.0 / 8.0);

    server.patch("/v1/posts/tea4", json!({"topics": ["golf"]})).await.is(200);
    assert_eq!(recommended(&server, "r", "discover?reasons=interest").await, ["rust0", "golf6"]);
}

#[tokio::test]
async fn less_like_this_drops_the_post_and_lowers_its_author_and_topics_until_it_is_taken_back() {
    let server = configured(&Setup::new(), PATIENT).await;
    server.follow("r", "pal").await;
    let posts = [("other", "other", "tea"), ("same-topic", "x", "golf"), ("same-author", "bore", "tea")];
    for (id, author, topic) in posts.into_iter().chain([("dull", "bore", "golf"), ("of-pal", "pal", "own")]) {
        server.publish_with(author, id, json!({"topics": [topic]})).await;
    }
    let before = recommended(&server, "r", "for-you").await;
    assert_eq!(before, ["of-pal", "dull", "same-author", "same-topic", "other"]);

    let reader = server.as_user("r");
    for _retry in 0..2 {
        reader.put("/v1/users/r/less/dull").await.is(204);
    }
    assert_eq!(recommended(&server, "r", "discover").await, ["other", "same-author", "same-topic"]);
    let less = json!({"less": [{"user": "r", "post": "of-pal"}, {"user": "r", "post": "dull"}]});
    assert_eq!(server.post("/v1/batch", less).await.is(200)["less"], json!({"added": 1, "skipped": 1}));
    server.repost("pal", "repost", "dull").await;
    assert_eq!(recommended(&server, "r", "for-you").await, ["other", "same-author", "same-topic"]);
    assert_eq!(server.feed("r").await, ["repost", "of-pal"]);
    assert_eq!(recommended(&server, "new", "discover").await.len(), 5);

    let loaded = configured(&Setup::new(), PATIENT).await;
    loaded.call_raw("POST", "/v1/dump", server.get("/v1/dump").await.text).await.is(200);
    assert_eq!(recommended(&loaded, "r", "for-you").await, ["other", "same-author", "same-topic"]);

    server.delete_post("repost").await;
    for post in ["dull", "dull", "of-pal", "no-such-post"] {
        reader.delete(&format!("/v1/users/r/less/{post}")).await.is(204);
    }
    assert_eq!(recommended(&server, "r", "for-you").await, before);
    reader.put("/v1/users/r/less/no-such-post").await.problem(404);
    for kind in ["less.added", "less.removed"] {
        let events = server.get(&format!("/v1/events?types={kind}")).await.is(200);
        assert_eq!([field(&events, "user"), field(&events, "post")], [["r", "r"], ["dull", "of-pal"]]);
    }
}

#[tokio::test]
async fn a_mark_of_less_goes_with_its_post_and_with_its_user() {
    let server = configured(&Setup::new(), PATIENT).await;
    for (user, post) in [("ann", "p"), ("bob", "q")] {
        server.publish("author", post).await;
        server.put(&format!("/v1/users/{user}/less/{post}")).await.is(204);
    }
    let marks = async || {
        let dump = server.get("/v1/dump").await.text;
        let table = dump.lines().skip_while(|line| !line.contains(r#""less_marks""#)).skip(1);
        table.take_while(|line| line.starts_with('[')).count()
    };
    assert_eq!(marks().await, 2);
    server.delete_post("p").await;
    server.delete("/v1/users/bob").await.ok();
    eventually("both marks are gone", async || marks().await == 0).await;
}

/// The first pages of two readers with likes and of one without, in both feeds.
async fn first_pages(server: &Client) -> Vec<Value> {
    let mut pages = vec![];
    for path in ["u0/discover", "u1/for-you", "nobody/discover", "nobody/for-you"] {
        pages.push(server.get(&format!("/v1/users/{path}")).await.is(200));
    }
    pages
}

#[tokio::test]
async fn a_hundred_new_accounts_do_not_put_a_post_on_first_pages() {
    // With a history of their own, it is their age that gives them away.
    for (age, history) in [(HOUR, 0), (30 * DAY, 0), (2 * DAY, 2)] {
        let server = configured(&Setup::new(), PATIENT).await;
        server.publish_with("spammer", "spam", json!({"created_at": ago(age + 2 * DAY)})).await;
        circles(&server, age).await;
        let posts = (0..history).map(|n| format!("hit{n}")).chain(["spam".into()]);
        let like = |n| {
            posts.clone().map(move |post| json!({"user": format!("bot{n}"), "post": post, "kind": "like"}))
        };
        server.batch("reactions", (0..100).flat_map(like)).await;
        for page in first_pages(&server).await {
            assert!(
                ids(&page).len() == 20 && !ids(&page).contains(&"spam".into()),
                "{age}: {:?}",
                ids(&page)
            );
        }
        assert_eq!(
            recommended(&server, "nobody", "discover?reasons=trending&limit=200").await.pop().unwrap(),
            "spam"
        );
    }
}

#[tokio::test]
async fn a_new_reader_is_given_what_established_users_engage_with() {
    let server = configured(&Setup::new(), PATIENT).await;
    circles(&server, HOUR).await;
    server.publish("fresh", "fresh").await;
    let page = server.get("/v1/users/nobody/for-you?limit=10").await.is(200);
    assert_eq!(sorted(ids(&page)), (0..10).map(|n| format!("hit{n}")).collect::<Vec<_>>());
    assert_eq!(field(&page, "reason"), ["trending"; 10]);
    assert_eq!(reasons(&server, "nobody").await["fresh"], "recent");
}
