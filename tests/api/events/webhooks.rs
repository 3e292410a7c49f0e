//! Webhooks from one node. tests/faults has those from several.

use std::time::{Duration, Instant};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::posts;
use crate::support::{
    Process, Setup, Storage, eventually, field,
    receiver::{Answer, OTHER_SECRET, Received, Receiver, SECRET},
    seeds,
};

const POSTS: &str = "types = ['post.created']";

/// A receiver of new posts, and the setup of a server with the webhook `hook` for it.
async fn hooked(more: &str) -> (Receiver, Setup) {
    let receiver = Receiver::start(SECRET).await;
    let setup = Setup::new().config(&receiver.table("hook", &format!("{POSTS}\n{more}"))).await;
    (receiver, setup)
}

async fn stop(mut server: Process) -> String {
    server.signal("TERM");
    assert!(server.exit().await.success());
    server.output()
}

#[tokio::test]
async fn each_webhook_gets_its_own_types_as_the_api_gives_them_signed_with_its_own_secret() {
    let (all, follows) = (Receiver::start(SECRET).await, Receiver::start(OTHER_SECRET).await);
    let config = all.table("all", "") + &follows.table("follows", "types = ['follow.*']");
    let server = Setup::new().config(&config).await.spawn().await;
    server.follow("zoë \"z\".\\", "ada").await;
    server.publish("ada", "last").await;
    all.until_post("last").await;
    follows.until_requests(1).await;
    assert_eq!(all.accepted(), server.events("").await);
    assert_eq!(follows.accepted(), server.events("types=follow.*").await);
    for request in all.received() {
        assert_eq!(request.header("webhook-id"), request.events()[0]["id"]);
        assert!(!request.header("webhook-id").contains('.') && !request.is_signed_with(OTHER_SECRET));
        assert_eq!(request.header("content-type"), "application/json");
    }
    server.until_saved("follows").await;
    assert_eq!(server.webhook_metric("events_total", "follows").await, 1.0);
}

#[tokio::test]
async fn while_a_secret_is_changed_both_verify() {
    let (receiver, setup) = hooked(&format!("old_secret = '{OTHER_SECRET}'")).await;
    let server = setup.spawn().await;
    server.publish("ada", "p").await;
    receiver.until_post("p").await;
    assert!([SECRET, OTHER_SECRET].iter().all(|secret| receiver.received()[0].is_signed_with(secret)));
}

#[tokio::test]
async fn a_batch_takes_up_to_its_size_in_one_request() {
    let (receiver, setup) = hooked("batch = 100").await;
    let server = setup.spawn().await;
    server
        .batch("posts", (0..1_250).map(|number| json!({"id": format!("p{number}"), "author": "ada"})))
        .await;
    receiver.until_post("p1249").await;
    let sizes = Vec::from_iter(receiver.received().iter().map(|request| request.events().len()));
    assert_eq!(sizes, [&[100; 12][..], &[50]].concat());
    assert_eq!(receiver.accepted(), server.events("types=post.created&limit=1000").await);
}

#[tokio::test]
async fn the_place_is_saved_once_a_second_and_not_for_each_event() {
    let (receiver, setup) = hooked("").await;
    let server = setup.spawn().await;
    let (began, commits) = (Instant::now(), server.metric("fanline_commits_total").await);
    server.batch("posts", (0..200).map(|_| json!({"author": "ada"}))).await;
    server.until_saved("hook").await;
    assert_eq!(receiver.accepted().len(), 200);
    let commits = server.metric("fanline_commits_total").await - commits;
    // The others are the batch, the claim and a renewal.
    assert!(commits <= began.elapsed().as_secs_f64() + 3.0, "{commits} commits");
}

#[tokio::test]
async fn a_new_webhook_starts_now_or_at_the_oldest_event_and_a_restart_neither_repeats_nor_skips() {
    let (now, oldest) = (Receiver::start(SECRET).await, Receiver::start(SECRET).await);
    let plain = Setup::new().on(&Storage::fresh().await);
    let config = now.table("now", POSTS) + &oldest.table("oldest", &format!("{POSTS}\nstart = 'oldest'"));
    let hooked = plain.clone().config(&config).await;
    for (post, has_webhooks) in [("before", false), ("first", true), ("between", false), ("last", true)] {
        let server = if has_webhooks { hooked.spawn().await } else { plain.spawn().await };
        server.publish("ada", post).await;
        for (name, receiver) in [("now", &now), ("oldest", &oldest)].into_iter().filter(|_| has_webhooks) {
            receiver.until_post(post).await;
            server.until_saved(name).await;
        }
        stop(server).await;
    }
    assert_eq!(posts(&now.accepted()), ["first", "between", "last"]);
    assert_eq!(posts(&oldest.accepted()), ["before", "first", "between", "last"]);
}

#[tokio::test]
async fn a_receiver_that_hangs_holds_up_no_other_and_no_write_and_its_lag_shows() {
    let (hung, well) = (Receiver::start(SECRET).await, Receiver::start(SECRET).await);
    hung.answer(Answer::Never);
    let config = hung.table("hung", &format!("{POSTS}\ntimeout = '60s'")) + &well.table("well", POSTS);
    let server = Setup::new().config(&config).await.spawn().await;
    server.publish("ada", "first").await;
    hung.until_requests(1).await;
    server.publish("ada", "second").await;
    well.until_post("second").await;
    server.until_saved("well").await;
    eventually("the lag grows", async || server.webhook_metric("lag_seconds", "hung").await > 1.0).await;
    stop(server).await;
    assert_eq!(hung.received().len(), 1);
}

#[tokio::test]
async fn a_timeout_an_error_and_a_redirect_are_each_tried_again_after_a_longer_pause() {
    let (receiver, setup) = hooked("timeout = '2s'").await;
    let elsewhere = Receiver::start(SECRET).await;
    let redirect = |status| Answer::WithHeader(status, "location", elsewhere.url.clone());
    let mut answers = [Answer::Never, Answer::Status(500), redirect(302), redirect(307)].into_iter();
    receiver.answer_with(move || answers.next().unwrap_or(Answer::Status(202)));
    let server = setup.spawn().await;
    server.publish("ada", "first").await;
    server.publish("ada", "second").await;
    receiver.until_post("second").await;

    let received = receiver.received();
    let sent = Vec::from_iter(received.iter().flat_map(|request| request.events()));
    assert_eq!(posts(&sent), ["first", "first", "first", "first", "first", "second"]);
    for (retry, least) in [(2, 150), (3, 300), (4, 600)] {
        assert!(received[retry].at - received[retry - 1].at >= Duration::from_millis(least));
        assert_eq!(received[retry].header("webhook-id"), received[0].header("webhook-id"));
    }
    assert_ne!(received[4].header("webhook-timestamp"), received[0].header("webhook-timestamp"));
    assert!(elsewhere.received().is_empty());
    assert_eq!(server.webhook_metric("failures_total", "hook").await, 4.0);
}

#[tokio::test]
async fn a_pause_that_the_receiver_asked_for_and_the_count_of_failures_outlast_a_restart() {
    let (receiver, setup) = hooked("").await;
    receiver.answer(Answer::WithHeader(429, "retry-after", "4".into()));
    let server = setup.spawn().await;
    server.publish("ada", "p").await;
    eventually("it has failed", async || server.output().contains("1 in a row")).await;
    stop(server).await;
    let server = setup.spawn().await;
    eventually("it has failed again", async || server.output().contains("2 in a row")).await;
    let received = receiver.received();
    assert!(received[1].at - received[0].at >= Duration::from_secs(4));
}

#[tokio::test]
async fn a_notification_that_its_recipient_may_no_longer_see_is_not_sent() {
    let receiver = Receiver::start(SECRET).await;
    receiver.answer(Answer::Status(503));
    let server =
        Setup::new().config(&receiver.table("push", "types = ['notification.created']")).await.spawn().await;
    server.publish("ada", "p").await;
    server.react("p", "like", "troll").await;
    receiver.until_requests(1).await;
    server.relate("ada", "blocks", "troll").await;
    server.react("p", "like", "bo").await;
    let is_from_bo = |request: &Received| request.events()[0]["actor"] == "bo";
    eventually("it moves on", async || receiver.received().iter().any(is_from_bo)).await;
    receiver.answer(Answer::Status(200));
    receiver.until_post("p").await;
    assert_eq!(Vec::from_iter(receiver.accepted().iter().map(|event| event["actor"].clone())), ["bo"]);
}

#[tokio::test]
async fn a_webhook_whose_events_were_trimmed_says_so_and_goes_on_from_the_oldest() {
    let (receiver, setup) = hooked("").await;
    receiver.answer(Answer::Status(503));
    let server = setup.flag("keep-changes", "3s").spawn().await;
    server.publish("ada", "missed").await;
    eventually("it skips", async || {
        server.put_json("/v1/users/ada", json!({"name": "Ada"})).await.ok();
        server.webhook_metric("gaps_total", "hook").await > 0.0
    })
    .await;
    receiver.answer(Answer::Status(200));
    server.until_saved("hook").await;
    server.publish("ada", "next").await;
    receiver.until_post("next").await;
    assert!(server.output().contains("has missed events"));
}

#[tokio::test]
async fn a_dump_that_is_loaded_is_one_event_and_no_gap() {
    let source = Setup::new().start().await;
    source.publish("ada", "old").await;
    let receiver = Receiver::start(SECRET).await;
    let server = Setup::new().config(&receiver.table("hook", "")).await.spawn().await;
    server.call_raw("POST", "/v1/dump", source.get("/v1/dump").await.text).await.is(200);
    receiver.until_requests(1).await;
    server.publish("ada", "new").await;
    receiver.until_post("new").await;
    assert_eq!(field(&receiver.accepted().into(), "type"), ["dump.loaded", "post.created"]);
    assert_eq!(server.webhook_metric("gaps_total", "hook").await, 0.0);
}

#[tokio::test]
async fn no_secret_and_no_part_of_a_url_that_could_be_one_is_in_the_log_the_metrics_or_a_dump() {
    let (refusing, hung) = (Receiver::start(SECRET).await, Receiver::start(SECRET).await);
    refusing.answer(Answer::WithHeader(301, "location", "/hunter2".into()));
    hung.answer(Answer::Never);
    // A handshake with a plain HTTP server fails before any request is sent.
    let broken = refusing.table("broken", "").replace("http:", "https:");
    let config = refusing.table("refusing", "") + &hung.table("hung", "timeout = '100ms'") + &broken;
    let config = config.replace("://", "://ada:hunter2@").replace("/hook", "/hunter2?token=hunter2");
    let (mut command, storage) = Setup::new().config(&config).await.command().await;
    let server = Process::launch(command.env("FANLINE_LOG", "trace"), &storage).await.unwrap();
    server.publish("ada", "p").await;
    for name in ["refusing", "hung", "broken"] {
        eventually("it has failed", async || server.output().contains(&format!("the webhook {name} failed")))
            .await;
    }
    refusing.until_requests(1).await;
    let password = BASE64_STANDARD.encode("ada:hunter2");
    assert_eq!(refusing.received()[0].header("authorization"), format!("Basic {password}"));
    let shown = server.get("/metrics").await.text + &server.get("/v1/dump").await.text;
    let shown = shown + &stop(server).await;
    for secret in ["hunter2", &password, &SECRET["whsec_".len()..]] {
        assert!(!shown.contains(secret), "{secret} is in:\n{shown}");
    }
}

#[tokio::test]
async fn a_receiver_that_fails_at_random_gets_every_event_in_order_through_kills() {
    let (single, batched) = (Receiver::start(SECRET).await, Receiver::start(OTHER_SECRET).await);
    single.fail_at_random(seeds(1).start);
    batched.fail_at_random(seeds(1).start + 1);
    let config = single.table("single", "timeout = '500ms'")
        + &batched.table("batched", "timeout = '500ms'\nbatch = 3");
    let setup = Setup::new().config(&config).await;
    for life in 0..3 {
        let mut server = setup.spawn().await;
        for number in 0..15 {
            let post = format!("p{life}-{number}");
            server.publish("ada", &post).await;
            server.react(&post, "like", &format!("fan{number}")).await;
        }
        single.until_post(&format!("p{life}-7")).await;
        server.kill().await;
    }
    let server = setup.spawn().await;
    server.publish("ada", "last").await;
    for receiver in [&single, &batched] {
        receiver.until_post("last").await;
        receiver.assert_got_in_order(&server.events("").await);
        assert!(receiver.received().iter().any(|request| !request.was_accepted));
    }
}
