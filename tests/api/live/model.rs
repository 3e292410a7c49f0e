//! Streams and explanations in random histories, compared with the naive model.

use serde_json::{Value, json};

use super::listener::Listener;
use crate::support::{
    History, Mix, Setup, TestServer, encode,
    history::assert_matches,
    model::{Op, Query},
    seeds,
};

const READER: &str = "ada";

async fn start(seed: u64) -> (TestServer, History) {
    let mix = if seed.is_multiple_of(3) { Mix::Erasure } else { Mix::Communities };
    let memory = if seed.is_multiple_of(2) { "64MiB" } else { "24KiB" };
    let server = Setup::new().tiny().flag("pull-above", 2).flag("memory", memory).start().await;
    let history = History::new(seed, mix, [server.client.clone()]);
    (server, history)
}

/// The stream must bring just what a walk since the model had `since` posts would, in the opposite order.
async fn compare(stream: &mut Listener, history: &History, since: usize) {
    let model = &history.model;
    for entry in model.walk(&Query::home(READER), Some(since), model.posts.len(), None).into_iter().rev() {
        assert_matches(&stream.item().await, &model.item(READER, entry.post, &[]));
    }
}

#[tokio::test]
async fn a_steady_stream_and_one_that_comes_and_goes_both_match_the_model() {
    for seed in seeds(4) {
        let (server, mut history) = start(seed).await;
        let mut steady = Listener::open(&server, READER).await;
        let (mut last_id, mut left_at) = (steady.last_id.clone(), 0);
        for step in 0..180 {
            let before = history.model.posts.len();
            let op = history.random_op();
            if !matches!(&op, Op::Erase(user) if user == READER) {
                history.perform(vec![op]).await;
            }
            // The reader's own post shows that the stream has judged all that came before it.
            let mark = json!({"id": format!("mark-{step}"), "author": READER});
            history.perform(vec![Op::Post(mark)]).await;
            compare(&mut steady, &history, before).await;
            if history.chance(8) {
                let mut fitful = Listener::resume(&server, READER, &last_id).await;
                compare(&mut fitful, &history, left_at).await;
                (last_id, left_at) = (fitful.close(), history.model.posts.len());
            }
        }
    }
}

#[tokio::test]
async fn explanations_say_that_just_the_models_posts_are_in_each_feed() {
    for seed in seeds(4) {
        let (server, mut history) = start(seed).await;
        history.run(350).await;
        let model = &history.model;
        for reader in &history.users {
            let feed = model.feed(reader);
            for posts in model.posts.chunks(200) {
                let query: Vec<_> = posts.iter().map(|post| format!("post={}", encode(&post.id))).collect();
                let path = format!("/v1/users/{}/feed/explanations?{}", encode(reader), query.join("&"));
                let answer = server.get(&path).await.is(200);
                for (at, post) in posts.iter().enumerate() {
                    let (said, is_there): (&Value, _) = (&answer["items"][at], feed.contains(&post.id));
                    assert_eq!(
                        (&said["post"], &said["in_feed"]),
                        (&json!(post.id), &json!(is_there)),
                        "{said}"
                    );
                    assert_eq!(said["delivery"].is_object(), is_there, "{said}");
                }
            }
        }
    }
}
