//! What a sync reports.

use std::time::Duration;

use super::*;
use crate::support::{DAY, SECOND, ago, now, time};

#[tokio::test]
async fn a_sync_gives_what_is_new_or_changed_down_to_oldest_and_nothing_of_others() {
    let server = start(Setup::new()).await;
    server.publish("bo", "d").await;
    let since = since(&server).await;
    server.publish("stranger", "far").await;
    server.react("far", "like", "bo").await;
    assert_eq!(sync(&server, &since).await, [NOTHING, NOTHING]);

    server.publish("bo", "e").await;
    server.publish_with("bo", "back-dated", json!({"created_at": ago(DAY)})).await;
    server.react("b", "like", "cy").await;
    server.delete_post("c").await;
    edit(&server, "a", json!({"text": "Edited"})).await;
    assert_eq!(sync(&server, &format!("{since}&oldest=b&limit=1")).await, [vec!["e", "b"], vec!["c"]]);
    assert_eq!(sync(&server, &since).await, [vec!["e", "b", "a", "back-dated"], vec!["c"]]);

    let last = server.get(&path(&since)).await.is(200);
    assert_eq!(last["items"][1], server.get("/v1/posts/b?viewer=ada").await.is(200));
    assert_eq!(sync(&server.restart().await.client, &since_page(&last)).await, [NOTHING, NOTHING]);
}

#[tokio::test]
async fn an_oldest_that_is_deleted_or_erased_still_marks_its_place() {
    let server = start(Setup::new().stepped()).await;
    let since = since(&server).await;
    edit(&server, "a", json!({"text": "Edited"})).await;
    server.delete_post("b").await;
    server.erase().await;
    assert_eq!(sync(&server, &format!("{since}&oldest=b")).await, [vec![], vec!["b"]]);
    server.delete("/v1/users/bo").await.is(204);
    for _during_and_after in 0..2 {
        assert_eq!(sync(&server, &format!("{since}&oldest=c")).await, [vec![], vec!["c"]]);
        server.erase().await;
    }
}

#[tokio::test]
async fn a_post_that_time_alone_takes_past_its_authors_history_limit_is_removed_with_its_reposts() {
    let server = start(Setup::new()).await;
    server.put_json("/v1/users/shy", json!({"history_days": 1})).await.is(200);
    server.follow("ada", "shy").await;
    // On a busy machine the limit can pass before the head is taken.
    for seconds in [1, 4, 16, 64] {
        let (passes_at, id) = (now() + seconds * SECOND, format!("fading-{seconds}"));
        let (repost, quote) = (format!("{id}-repost"), format!("{id}-quote"));
        let posts = [
            json!({"id": id, "author": "shy", "created_at": time(passes_at - DAY)}),
            json!({"id": repost, "author": "bo", "repost_of": id, "created_at": ago(0)}),
            json!({"id": quote, "author": "bo", "repost_of": id, "text": "Look"}),
        ];
        server.batch("posts", posts).await;
        let page = server.page("ada", "").await;
        let Ok(left) = u64::try_from(passes_at - now()) else { continue };
        assert!(ids(&page).contains(&id));
        tokio::time::sleep(Duration::from_micros(left) + Duration::from_millis(20)).await;
        let [items, removed] = sync(&server, &since_page(&page)).await;
        assert!(items == [quote] && removed.contains(&id), "{items:?} and {removed:?}");
        assert!(removed.contains(&repost) || !ids(&page).contains(&repost));
        return;
    }
    panic!("no head was taken in time");
}

#[tokio::test]
async fn a_repeat_comes_into_the_feed_when_the_post_that_it_repeats_leaves_below_oldest() {
    let server = start(Setup::new()).await;
    server.follow("ada", "cy").await;
    server.publish("far", "original").await;
    server.repost("bo", "first", "original").await;
    server.publish("bo", "d").await;
    server.repost("cy", "second", "original").await;
    let since = since(&server).await;
    server.delete_post("first").await;
    assert_eq!(sync(&server, &format!("{since}&oldest=d")).await[0], ["second"]);
}

#[tokio::test]
async fn a_part_of_thousands_of_posts_takes_several_requests_and_misses_nothing() {
    let server = start(Setup::new()).await;
    publish_many(&server, "bo", 4_500).await;
    let since = since(&server).await;
    for post in ["bo4400", "bo2000", "a"] {
        server.react(post, "like", "cy").await;
    }
    server.delete_post("b").await;
    assert_eq!(sync(&server, &since).await, [vec!["bo4400", "bo2000", "a"], vec!["b"]]);
    assert!(server.pages(&path(&since)).await.len() >= 3);
}

#[tokio::test]
async fn a_group_that_is_deleted_just_after_it_became_public_leaves_the_feeds_of_its_topics_followers() {
    let server = start(Setup::new().stepped()).await;
    server.put("/v1/users/ada/topics/run").await.is(204);
    let post = json!({"id": "in-club", "author": "cy", "group": "club", "topics": ["run"]});
    server.post("/v1/batch", json!({"groups": [{"id": "club"}], "posts": [post]})).await.is(200);
    server.put_json("/v1/groups/club", json!({"visibility": "public"})).await.is(200);
    let since = since(&server).await;
    server.delete("/v1/groups/club").await.is(204);
    for _before_and_after_its_posts_go in 0..2 {
        assert_eq!(sync(&server, &since).await, [vec![], vec!["in-club"]]);
        server.erase().await;
    }
}

#[tokio::test]
async fn edits_of_a_post_for_thousands_store_its_audience_at_most_once_and_sync_only_to_that_audience() {
    let server = start(Setup::new()).await;
    server.follow("eve", "bo").await;
    let only: Vec<_> = (0..4_000).map(|n| format!("member-{n}")).chain(["ada".to_owned()]).collect();
    server.publish_with("bo", "few", json!({"audience": {"to": "only", "only": only}})).await;
    let (since, eves) = (since(&server).await, since_page(&server.page("eve", "").await));
    for n in 0..40 {
        edit(&server, "few", json!({"text": n.to_string()})).await;
    }
    assert_eq!(sync(&server, &since).await, [vec!["few"], vec![]]);
    edit(&server, "few", json!({"topics": ["run"]})).await;
    edit(&server, "few", json!({"kind": "photo"})).await;
    assert_eq!(sync(&server, &format!("{since}&kinds=post")).await, [vec![], vec!["few"]]);
    let told = server.get(&format!("/v1/users/eve/feed/changes?{eves}&kinds=post")).await.is(200);
    assert_eq!([&told["items"], &told["removed"], &told["reset"]], [&json!([]), &json!([]), &json!(false)]);

    let sql = "SELECT CAST(sum(length(was)) AS BIGINT) FROM revisions";
    let stored = server.engine().store.read(move |db| db.one(sql, &[], |row| row.int(0))).await.unwrap();
    assert!(stored.unwrap() < 60_000, "{stored:?}");
}

#[tokio::test]
async fn a_hidden_post_that_is_deleted_between_two_pages_of_a_sync_is_removed() {
    let server = start(Setup::new()).await;
    let since = since(&server).await;
    edit(&server, "a", json!({"audience": {"to": "friends"}})).await;
    server.publish("bo", "d").await;
    let first = server.get(&path(&format!("{since}&limit=1"))).await.is(200);
    server.delete_post("a").await;
    let next = format!("{since}&cursor={}", encode(first["next"].as_str().unwrap()));
    assert_eq!(sync(&server, &next).await, [vec![], vec!["a"]]);
}
