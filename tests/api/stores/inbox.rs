use std::time::Duration;

use bytes::Bytes;
use fanline_model::{Key, Mark, Position, Ref, Time, UserId};
use fanline_store::inbox::{
    Epoch, InboxLimits, InboxStore, MemoryInboxes, PARTITIONS, Share, Step, Watermark, partition_of,
    redis::RedisInboxes,
};
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::naive_inboxes::NaiveInboxes;
use crate::support::{eventually, seeds};

const READER: UserId = UserId(7);
const AN_HOUR: Duration = Duration::from_secs(3600);

async fn store(entries: usize, active_for: Duration) -> Box<dyn InboxStore> {
    let limits = InboxLimits { entries, active_for };
    match std::env::var("FANLINE_TEST_REDIS").ok().filter(|url| !url.is_empty()) {
        Some(url) => {
            let namespace = format!("{:x}", rand::random::<u64>());
            Box::new(RedisInboxes::connect(&url, &namespace, limits).await.unwrap())
        }
        None => Box::new(MemoryInboxes::new(limits, 1 << 30, 1 << 24)),
    }
}

fn post(position: i64) -> Ref {
    Ref { key: Position(position).key(), author: UserId(1) }
}

fn at(position: i64) -> Watermark {
    let position = Position(position);
    Watermark { epoch: Epoch(u64::MAX), position, seen: Mark { position, tag: -1 } }
}

fn step(from: Option<Watermark>, to: Watermark, posts: &[Ref]) -> Step {
    let pushes = posts.iter().map(|post| (READER, *post)).collect();
    Step { partition: partition_of(READER), from, to, pushes }
}

/// Leaves the watermark at 1.
async fn build(store: &dyn InboxStore, history: &[Ref]) {
    assert_eq!(store.advance(&step(None, at(1), &[])).await.unwrap(), Some(0));
    let ticket = store.begin_build(READER).await.unwrap().unwrap();
    assert!(store.finish_build(&ticket, history, true).await.unwrap());
}

async fn entries(store: &dyn InboxStore) -> Option<Vec<Ref>> {
    store.read(READER, usize::MAX).await.unwrap().map(|slice| slice.entries)
}

#[tokio::test]
async fn random_steps_builds_and_reads_match_plain_lists() {
    let (mut served, mut finished, mut overtaken) = (0, 0, 0);
    for seed in seeds(20) {
        let rng = &mut StdRng::seed_from_u64(seed);
        // From 32 up, Redis lets a list run a little over its cap.
        let cap = [1, 2, 5, 40, 70][seed as usize % 5];
        let (store, mut naive) = (store(cap, AN_HOUR).await, NaiveInboxes::new(cap));
        let readers = [0, 1, PARTITIONS as u32, 9 * PARTITIONS as u32, 5_000_031].map(UserId);
        let posts = |rng: &mut StdRng, least: usize, most: usize| -> Vec<Ref> {
            let count = rng.random_range(least..=most);
            let mut key = || Key { created_at: Time(rng.random()), position: Position(rng.random()) };
            (0..count).map(|_| key()).map(|key| Ref { key, author: UserId(key.position.0 as u32) }).collect()
        };
        let mut tickets = vec![];
        for turn in 0..300 {
            let reader = *readers.choose(rng).unwrap();
            let (partition, place) = (partition_of(reader), format!("seed {seed}, turn {turn}"));
            match rng.random_range(0..20) {
                0..7 => {
                    let from = naive.watermarks.get(&partition).copied();
                    assert_eq!(store.watermark(partition).await.unwrap(), from, "{place}");
                    let from = [from, from, from, from, None, Some(at(0))].choose(rng).copied().unwrap();
                    let same_partition = readers.iter().filter(|other| partition_of(**other) == partition);
                    let to_each = |reader: &UserId| {
                        Vec::from_iter(posts(rng, 1, cap / 4 + 1).into_iter().map(|post| (*reader, post)))
                    };
                    let pushes = same_partition.flat_map(to_each).collect();
                    let to = Watermark { epoch: Epoch(rng.random()), ..at(rng.random()) };
                    let step = Step { partition, from, to, pushes };
                    assert_eq!(store.advance(&step).await.unwrap(), naive.advance(&step), "{place}");
                }
                7..9 => {
                    let ticket = store.begin_build(reader).await.unwrap();
                    let expected = naive.begin_build(reader, ticket.map_or(0, |ticket| ticket.nonce));
                    assert_eq!(ticket.map(|ticket| ticket.watermark), expected, "{place}");
                    tickets.extend(ticket);
                }
                9..13 if !tickets.is_empty() => {
                    let ticket = tickets[tickets.len().saturating_sub(3)..].choose(rng).unwrap();
                    let (history, whole) = (posts(rng, 0, cap + 1), rng.random());
                    let whole = whole || history.is_empty();
                    let done = store.finish_build(ticket, &history, whole).await.unwrap();
                    assert_eq!(done, naive.finish_build(ticket, &history, whole), "{place}");
                    *(if done { &mut finished } else { &mut overtaken }) += 1;
                }
                _ => {
                    let count = rng.random_range(1..cap + 4);
                    let slice = store.read(reader, count).await.unwrap();
                    assert_eq!(slice, naive.read(reader, count), "{place}");
                    served += usize::from(slice.is_some());
                }
            }
        }
    }
    assert!(served > 0 && finished > 0 && overtaken > 0);
}

#[tokio::test]
async fn of_many_copies_of_a_step_one_is_applied() {
    let store = store(5, AN_HOUR).await;
    build(&*store, &[post(1)]).await;
    let step = step(Some(at(1)), at(2), &[post(2)]);
    let outcomes = join_all((0..8).map(|_| store.advance(&step))).await;
    assert_eq!(outcomes.into_iter().filter_map(Result::unwrap).collect::<Vec<_>>(), [1]);
    assert_eq!(entries(&*store).await, Some(vec![post(1), post(2)]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_whose_build_begins_during_a_step_gets_every_post_after_its_ticket() {
    let store = store(1_000, AN_HOUR).await;
    let readers = Vec::from_iter((0..200).map(|n| UserId(n * PARTITIONS as u32)));
    let step = |from, position| {
        let pushes = readers.iter().map(|reader| (*reader, post(position))).collect();
        Step { partition: 0, from, to: at(position), pushes }
    };
    store.advance(&step(None, 0)).await.unwrap();
    let mut tickets = vec![];
    for (reader, position) in readers.iter().zip(1..) {
        let step = step(Some(at(position - 1)), position);
        let (appended, ticket) = tokio::join!(store.advance(&step), store.begin_build(*reader));
        assert!(appended.unwrap().is_some());
        tickets.push(ticket.unwrap().unwrap());
    }
    for ticket in tickets {
        assert!(store.finish_build(&ticket, &[], true).await.unwrap());
        let expected = Vec::from_iter((ticket.watermark.position.0 + 1..=200).map(post));
        assert_eq!(store.read(ticket.reader, 1_000).await.unwrap().unwrap().entries, expected);
    }
}

#[tokio::test]
async fn a_step_needs_every_field_of_the_watermark_to_the_last_bit() {
    let store = store(5, AN_HOUR).await;
    // As doubles, these numbers equal their neighbours.
    let (large, next) = (at(i64::MAX), at(i64::MAX - 1));
    store.advance(&step(None, large, &[])).await.unwrap();
    for near in [
        Watermark { epoch: Epoch(u64::MAX - 1), ..large },
        Watermark { position: next.position, ..large },
        Watermark { seen: next.seen, ..large },
        Watermark { seen: Mark { tag: -2, ..large.seen }, ..large },
    ] {
        assert_eq!(store.advance(&step(Some(near), at(1), &[])).await.unwrap(), None, "{near:?}");
    }
    assert_eq!(store.watermark(partition_of(READER)).await.unwrap(), Some(large));
}

#[tokio::test]
async fn the_largest_inbox_can_be_built_pushed_and_read_in_one_step_each() {
    let store = store(10_000, AN_HOUR).await;
    let posts: Vec<_> = (0..19_000).map(post).collect();
    build(&*store, &posts[..10_000]).await;
    assert_eq!(store.advance(&step(Some(at(1)), at(2), &posts[10_000..])).await.unwrap(), Some(9_000));
    assert_eq!(entries(&*store).await.unwrap(), posts[9_000..]);
}

#[tokio::test]
async fn reading_keeps_an_inbox_and_pushing_does_not() {
    let store = store(5, Duration::from_secs(2)).await;
    build(&*store, &[]).await;
    for _ in 0..12 {
        assert_eq!(entries(&*store).await, Some(vec![]));
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    let mut position = 0;
    eventually("pushes find no inbox", async || {
        position += 1;
        store.sweep();
        let push = step(Some(at(position)), at(position + 1), &[post(position)]);
        store.advance(&push).await.unwrap() == Some(0)
    })
    .await;
    assert_eq!(entries(&*store).await, None);
}

#[tokio::test]
async fn a_snapshot_comes_back_whole_until_it_expires() {
    let store = store(5, AN_HOUR).await;
    let bytes: Bytes = (0..=255).cycle().take(50_000).collect();
    store.put_snapshot(u128::MAX, bytes.clone(), AN_HOUR).await.unwrap();
    store.put_snapshot(1, Bytes::new(), AN_HOUR).await.unwrap();
    store.put_snapshot(2, bytes.clone(), Duration::from_millis(100)).await.unwrap();
    eventually("it expires", async || store.snapshot(2).await.unwrap().is_none()).await;
    assert_eq!(store.snapshot(u128::MAX).await.unwrap(), Some(bytes));
    assert_eq!(store.snapshot(1).await.unwrap(), Some(Bytes::new()));
    assert_eq!(store.snapshot(u64::MAX.into()).await.unwrap(), None);
}

#[tokio::test]
async fn a_node_that_is_alone_has_every_partition() {
    assert_eq!(store(5, AN_HOUR).await.share(u64::MAX).await.unwrap(), Share { index: 0, nodes: 1 });
}
