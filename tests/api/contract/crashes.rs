//! SIGKILL in the middle of concurrent writes.

use std::{collections::HashSet, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::{Client, Setup, Storage, ids};

const KILLS: usize = 15;
const WRITERS: usize = 6;

#[derive(Default)]
struct Acknowledged {
    writes: usize,
    posts: HashSet<String>,
    deleted: HashSet<String>,
    followers: HashSet<String>,
}

/// Writes until the server is gone.
async fn write(server: &Client, name: String, ledger: &Mutex<Acknowledged>) -> Option<()> {
    let call = async |method, path: &str, body: Value| {
        server.try_call(method, path, &body).await.ok()?.ok();
        ledger.lock().writes += 1;
        Some(ledger.lock())
    };
    for n in 0.. {
        let id = format!("{name}-{n}");
        let post = |suffix| json!({"author": "ada", "id": format!("{id}-{suffix}"), "text": id});
        call("POST", "/v1/posts", post("kept")).await?.posts.insert(format!("{id}-kept"));
        let follow = format!("/v1/users/{id}/following/ada");
        call("PUT", &follow, Value::Null).await?.followers.insert(id.clone());
        let batch = json!({"posts": [post("first"), post("doomed"), post("last")]});
        call("POST", "/v1/batch", batch).await?.posts.insert(format!("{id}-first"));
        let doomed = format!("{id}-doomed");
        call("DELETE", &format!("/v1/posts/{doomed}"), Value::Null).await?.deleted.insert(doomed);
    }
    None
}

#[tokio::test]
async fn every_acknowledged_write_survives_many_kills_and_no_batch_is_torn() {
    let setup = Setup::new().on(&Storage::fresh().await);
    let (ledger, mut rng) = (Mutex::new(Acknowledged::default()), StdRng::seed_from_u64(0));
    for kill in 0..KILLS {
        let mut server = setup.spawn().await;
        let client = server.client.clone();
        client.follow("r", "ada").await;
        client.page("r", "").await;
        let writers =
            join_all((0..WRITERS).map(|writer| write(&client, format!("{kill}-{writer}"), &ledger)));
        let enough = ledger.lock().writes + rng.random_range(1..80);
        let killer = async {
            while ledger.lock().writes < enough {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            server.kill().await;
        };
        tokio::join!(writers, killer);
    }

    let (server, ledger) = (setup.spawn().await, ledger.into_inner());
    let feed = server.feed_with("r", "limit=200").await;
    let posts: HashSet<String> = feed.iter().cloned().collect();
    assert!(ledger.posts.is_subset(&posts), "lost: {:?}", ledger.posts.difference(&posts));
    assert!(!ledger.deleted.is_empty() && ledger.deleted.is_disjoint(&posts));
    let batches = |end| posts.iter().filter_map(|id| id.strip_suffix(end)).collect::<HashSet<_>>();
    assert_eq!(batches("first"), batches("last"));
    let followers: HashSet<_> =
        ids(&server.walk("/v1/users/ada/followers?limit=200").await).into_iter().collect();
    assert!(ledger.followers.is_subset(&followers), "lost: {:?}", ledger.followers.difference(&followers));
    super::assert_has(&server.user("ada").await, json!({"posts": posts.len(), "followers": followers.len()}));
    assert_eq!(feed.len(), posts.len());
}
