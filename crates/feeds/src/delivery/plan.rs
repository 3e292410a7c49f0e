//! Works out a round's steps from one SQL snapshot, which must be taken after the watermarks were read.

use std::{collections::BTreeMap, ops::RangeInclusive};

use fanline_model::{Mark, Position, Ref, Result, UserId, limits::PUSH_CEILING};
use fanline_store::{
    inbox::{Epoch, PARTITIONS, Step, Watermark, partition_of},
    log,
    read::{edges, users},
    sql::Connection,
};
use foldhash::HashMap;

const MOST_POSTS_IN_A_ROUND: usize = 8192;

pub fn steps(
    db: &mut dyn Connection,
    watermarks: &[(usize, Option<Watermark>)],
    budget: usize,
) -> Result<Vec<Step>> {
    let (end, start) = (log::end(db)?, log::start(db)?);
    let mut sound: HashMap<Mark, bool> = [(end, true)].into_iter().collect();
    let mut steps = Vec::new();
    // Partitions at one position need the same posts, and nearly always they are all at one.
    let mut behind: BTreeMap<Position, Vec<(usize, Watermark)>> = BTreeMap::new();
    for &(partition, watermark) in watermarks {
        if let Some(Watermark { seen, .. }) = watermark.filter(|it| !sound.contains_key(&it.seen)) {
            sound.insert(seen, log::holds(db, seen)?);
        }
        match watermark {
            Some(it) if sound[&it.seen] && it.position >= end.position => {}
            Some(it) if sound[&it.seen] && it.position >= start => {
                behind.entry(it.position).or_default().push((partition, it))
            }
            _ => steps.push(new_epoch(partition, watermark, end)),
        }
    }
    for (position, partitions) in behind {
        steps.extend(advance(db, position, &partitions, end, budget)?);
    }
    Ok(steps)
}

/// Voids the partition's inboxes, and takes up delivery from the log's end.
fn new_epoch(partition: usize, from: Option<Watermark>, end: Mark) -> Step {
    let to = Watermark { epoch: Epoch(rand::random()), position: end.position, seen: end };
    Step { partition, from, to, pushes: Vec::new() }
}

fn advance(
    db: &mut dyn Connection,
    from: Position,
    partitions: &[(usize, Watermark)],
    end: Mark,
    budget: usize,
) -> Result<Vec<Step>> {
    let mut posts = log::pushed_after(db, from, MOST_POSTS_IN_A_ROUND + 1)?;
    let followers = follower_counts(db, &posts)?;
    let mut spent = 0;
    let fits = |post: &&Ref| {
        let was_within = spent < budget as u64;
        spent += followers[&post.author] + 1;
        was_within
    };
    let taken = posts.iter().take(MOST_POSTS_IN_A_ROUND).take_while(fits).count();
    let position = if taken < posts.len() { posts[taken - 1].key.position } else { end.position };
    posts.truncate(taken);
    // An import can multiply an author's followers between a post and its delivery. Starting afresh is bounded.
    if posts.iter().any(|post| followers[&post.author] > 2 * PUSH_CEILING) {
        return Ok(partitions
            .iter()
            .map(|(partition, from)| new_epoch(*partition, Some(*from), end))
            .collect());
    }

    // They are in order.
    let mut pushes = fan_out(db, &posts, partitions[0].0..=partitions[partitions.len() - 1].0)?;
    let step = |&(partition, from): &(usize, Watermark)| Step {
        partition,
        from: Some(from),
        to: Watermark { epoch: from.epoch, position, seen: end },
        pushes: std::mem::take(&mut pushes[partition]),
    };
    Ok(partitions.iter().map(step).collect())
}

fn follower_counts(db: &mut dyn Connection, posts: &[Ref]) -> Result<HashMap<UserId, u64>> {
    let rows = if posts.is_empty() { Vec::new() } else { users::numbered(db, &authors(posts))? };
    Ok(rows.into_iter().map(|row| (row.id, row.followers)).collect())
}

/// For each partition, each reader's new references. A reader counts as following themself.
fn fan_out(
    db: &mut dyn Connection,
    posts: &[Ref],
    partitions: RangeInclusive<usize>,
) -> Result<Vec<Vec<(UserId, Ref)>>> {
    let authors = authors(posts);
    let followers: HashMap<_, _> =
        authors.iter().zip(edges::followers_in(db, &authors, partitions)?).collect();
    let mut pushes = vec![Vec::new(); PARTITIONS];
    for post in posts {
        for reader in followers[&post.author].iter().chain([&post.author]) {
            pushes[partition_of(*reader)].push((*reader, *post));
        }
    }
    pushes.iter_mut().for_each(|pushes| pushes.sort_by_key(|(reader, _)| *reader));
    Ok(pushes)
}

fn authors(posts: &[Ref]) -> Vec<UserId> {
    let mut authors: Vec<_> = posts.iter().map(|post| post.author).collect();
    authors.sort_unstable();
    authors.dedup();
    authors
}
