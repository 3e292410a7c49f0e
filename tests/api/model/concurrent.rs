//! Histories on a server whose background work runs by itself, on several threads.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use futures_util::future::{join, join_all};
use parking_lot::Mutex;
use serde_json::Value;

use crate::support::{Client, History, Mix, STRATEGIES, Setup, TestServer, encode, eventually, ids, seeds};

const AUTHORS: [&str; 3] = ["ada", "bo", "cy"];
const POSTS_EACH: usize = 30;

fn small(strategy: &str) -> Setup {
    Setup::new().tiny().flag("strategy", strategy).flag("pull-above", 2).flag("pull-rate", 100_000)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn feeds_match_the_model_while_delivery_builds_and_erasure_run_by_themselves() {
    for seed in seeds(3) {
        let server = small(STRATEGIES[seed as usize % 3]).flag("tier-stay", "0").start().await;
        let mut history = History::new(seed, Mix::Communities, [server.client.clone()]);
        history.run(300).await;
        history.check_all().await;
        eventually("an inbox serves a page", async || {
            history.read().await;
            !server.reads_inboxes() || server.inbox_reads().await > 0
        })
        .await;
        server.stop().await;
    }
}

/// What readers may conclude from the answers that writers have had.
#[derive(Default)]
struct Ledger {
    /// Acknowledged, and no delete has been sent.
    present: Mutex<HashSet<String>>,
    /// The delete is acknowledged.
    deleted: Mutex<HashSet<String>>,
    writers_done: AtomicUsize,
}

impl Ledger {
    fn is_closed(&self) -> bool {
        self.writers_done.load(SeqCst) == AUTHORS.len()
    }
}

async fn write(server: &Client, ledger: &Ledger, author: &str, deletes: bool) {
    for n in 0..POSTS_EACH {
        let id = format!("{author}-{n}");
        server.publish(author, &id).await;
        ledger.present.lock().insert(id);
        if deletes && n % 3 == 2 {
            let id = format!("{author}-{}", n - 1);
            ledger.present.lock().remove(&id);
            server.delete_post(&id).await;
            ledger.deleted.lock().insert(id);
        }
    }
    ledger.writers_done.fetch_add(1, SeqCst);
}

/// `bo` has more followers than `--pull-above`, and the others do not.
async fn network(strategy: &str) -> TestServer {
    let server = small(strategy).start().await;
    for author in AUTHORS {
        server.follow("r1", author).await;
        server.follow("r2", author).await;
    }
    server.follow("fan", "bo").await;
    server
}

async fn read_until_closed(server: &Client, ledger: &Ledger, reader: &str, churns: bool) {
    let mut last = false;
    while !last {
        last = ledger.is_closed();
        if churns {
            server.unfollow(reader, "cy").await;
            let page = ids(&server.page(reader, "").await);
            assert!(!page.iter().any(|id| id.starts_with("cy")), "an unfollow is not in {page:?}");
            server.follow(reader, "cy").await;
        }
        let (present, deleted) = (ledger.present.lock().clone(), ledger.deleted.lock().clone());
        let walk = server.feed_with(reader, "limit=25").await;
        let found: HashSet<String> = walk.iter().cloned().collect();
        assert_eq!(found.len(), walk.len(), "a repeat in {walk:?}");
        assert!(found.is_disjoint(&deleted), "{:?} were deleted", found.intersection(&deleted));
        let throughout: HashSet<_> = present.intersection(&ledger.present.lock()).cloned().collect();
        assert!(throughout.is_subset(&found), "{:?} are missing", throughout.difference(&found));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn a_read_sees_every_write_that_was_acknowledged_before_it_began() {
    for strategy in STRATEGIES {
        let (server, ledger) = (network(strategy).await, Ledger::default());
        let writers = join_all(AUTHORS.map(|author| write(&server, &ledger, author, true)));
        let readers = [("r1", false), ("r1", false), ("r2", true)];
        let readers = readers.map(|(reader, churns)| read_until_closed(&server, &ledger, reader, churns));
        join(writers, join_all(readers)).await;
        assert_eq!(server.feed("r1").await.len(), AUTHORS.len() * POSTS_EACH * 2 / 3);
        server.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn polling_with_since_amid_concurrent_writers_gives_each_post_once() {
    for strategy in STRATEGIES {
        let (server, ledger) = (network(strategy).await, Ledger::default());
        let mut head: Value = server.page("r1", "").await["head"].clone();
        let mut polled: Vec<String> = vec![];
        let poller = async {
            let mut last = false;
            while !last {
                last = ledger.is_closed();
                let since = encode(head.as_str().unwrap());
                let pages = server.pages(&format!("/v1/users/r1/feed?limit=2&since={since}")).await;
                head = pages[0]["head"].clone();
                polled.splice(0..0, pages.iter().flat_map(ids));
            }
        };
        join(join_all(AUTHORS.map(|author| write(&server, &ledger, author, false))), poller).await;
        assert_eq!(polled.len(), AUTHORS.len() * POSTS_EACH);
        assert_eq!(polled, server.feed("r1").await);
        server.stop().await;
    }
}
