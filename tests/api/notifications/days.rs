//! Gathering by UTC day, and the 90 days for which a notification is kept.

use super::{erasure::tables_with, *};
use crate::{
    cli::behind_its_back,
    support::{eventually, micros},
};

async fn act_in_each_gathered_way(server: &Client, user: &str) {
    server.react("p", "like", user).await;
    server.repost(user, user, "p").await;
    server.follow(user, "ada").await;
    server.post("/v1/notifications", json!({"to": ["ada"], "kind": "poke", "actor": user})).await.is(201);
}

#[tokio::test]
async fn acts_are_gathered_until_midnight_utc_and_no_longer() {
    let server = start().await;
    act_in_each_gathered_way(&server, "bo").await;
    let server = hours_later(server, 11).await;
    act_in_each_gathered_way(&server, "cy").await;
    mark_all(&server).await;
    let server = hours_later(server, 2).await;
    act_in_each_gathered_way(&server, "di").await;
    let day = |actors| ["poke", "follow", "repost p", "reaction p"].map(|about| format!("{about}: {actors}"));
    assert_eq!(told(&server, "ada").await, [day("di"), day("cy bo")].concat());
    assert_eq!(badge(&server).await, [4, 4]);
}

#[tokio::test]
async fn an_act_that_is_done_again_on_a_later_day_returns_to_its_first() {
    let server = start().await;
    act_in_each_gathered_way(&server, "bo").await;
    mark_all(&server).await;
    let before = list(&server, "ada").await;
    unlike(&server, "p", "bo").await;
    server.unfollow("bo", "ada").await;
    server.delete_post("bo").await;

    let server = hours_later(server, 30 * 24).await;
    server.react("p", "love", "bo").await;
    server.follow("bo", "ada").await;
    server.repost("bo", "again", "p").await;
    assert_eq!(list(&server, "ada").await, before);
}

#[tokio::test]
async fn a_back_dated_post_notifies_when_it_is_stored() {
    let server = start().await;
    server.follow("bo", "ada").await;
    server.publish_with("bo", "m", json!({"mentions": ["ada"], "created_at": "2001-01-01T00:00:00Z"})).await;
    let items = list(&server, "ada").await;
    assert!(items[0]["post"] == "m" && items[0]["at"].as_str() > items[1]["at"].as_str(), "{items:?}");
}

/// Reads go by the true clock, so it is the stored acts that must move back.
async fn aged(server: TestServer, by: i64) -> TestServer {
    let sql = format!(
        "UPDATE notifications SET number = number - {by}, latest = latest - {by}, place = place - {by};
         UPDATE acts SET number = number - {by}, position = position - {by}, created_at = created_at - {by};
         UPDATE acts SET notice = notice - {by} WHERE notice > 0;
         UPDATE notices SET number = number - {by}"
    );
    behind_its_back(&server, sql.leak()).await;
    // Trimming then comes round at once.
    server.stop().await.tune(|tuning| tuning.log_retention = Duration::from_millis(100)).start().await
}

#[tokio::test]
async fn a_notification_is_kept_whole_for_90_days_after_its_latest_act_and_its_rows_then_go() {
    let server = start().await;
    act_in_each_gathered_way(&server, "bo").await;
    let first = page(&server, "").await["items"][0].clone();
    let server = hours_later(server, 10).await;
    server.react("p", "like", "cy").await;

    let server = aged(server, micros(&first["at"]) - now() + 90 * DAY - HOUR).await;
    assert_eq!(badge(&server).await, [4, 4]);
    let server = aged(server, 6 * HOUR).await;
    assert_eq!(told(&server, "ada").await, ["reaction p: cy bo"]);
    let server = aged(server, 6 * HOUR).await;
    assert_eq!(told(&server, "ada").await, NOTHING);
    assert_eq!(tables_with(&server, "bo").await, ["acts", "follows", "notices"]);

    let server = aged(server, DAY).await;
    eventually("the rows go", async || tables_with(&server, "bo").await == ["follows"]).await;
    assert_eq!(tables_with(&server, "ada").await, NOTHING);
}
