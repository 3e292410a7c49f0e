//! Ranked walks over random histories, compared with the naive model as sets.

use std::collections::BTreeSet;

use super::{after, configured, discover::PATIENT};
use crate::support::{
    History, Mix, Process, Reply, Setup, encode,
    history::assert_matches,
    ids,
    model::{Model, Op, Query, Source},
    seeds, under_each_strategy,
};

/// Windows so small that authors are held and let go all the time.
const RANKINGS: &str = "
    [rankings]
    top.candidates = 8
    odd = {formula = 'age_hours / (reactions - 1) - is_friend', candidates = 16, author_share = 10}
";

under_each_strategy!(
    a_ranked_walk_gives_each_post_of_the_models_feed_once,
    a_ranked_walk_of_a_group_a_list_or_a_home_with_both_gives_each_post_once
);

/// Two if they can share a database.
pub async fn start(setup: &Setup, toml: &str) -> Vec<Process> {
    let (setup, toml) = (setup.clone().flag("inbox-size", 5), format!("{PATIENT}{toml}"));
    let mut nodes = vec![configured(&setup, &toml).await];
    let storage = nodes[0].storage.clone();
    if storage.database_url().is_some() {
        nodes.push(configured(&setup.on(&storage), &toml).await);
    }
    nodes
}

async fn a_ranked_walk_gives_each_post_of_the_models_feed_once(setup: Setup) {
    for seed in seeds(2) {
        let nodes = start(&setup, RANKINGS).await;
        let mix = if seed % 2 == 0 { Mix::Social } else { Mix::Erasure };
        let mut history = History::new(seed, mix, nodes.iter().map(|node| node.client.clone()));
        let mut longest = 0;
        for _ in 0..4 {
            for _ in 0..40 {
                history.write().await;
            }
            for reader in history.users.clone() {
                longest = longest.max(walk_and_poll(&mut history, Query::home(&reader)).await);
            }
        }
        assert!(longest > 24, "seed {seed} had only {longest} posts");
    }
}

async fn a_ranked_walk_of_a_group_a_list_or_a_home_with_both_gives_each_post_once(setup: Setup) {
    for seed in seeds(1) {
        let nodes = start(&setup, RANKINGS).await;
        let mut history = History::new(seed, Mix::Communities, nodes.iter().map(|node| node.client.clone()));
        let (mut from_groups, mut from_lists) = (0, 0);
        for round in 0..6 {
            // A history may take longer than that to fill its lists.
            if round >= 2 && from_groups > 16 && from_lists > 16 {
                break;
            }
            for _ in 0..130 {
                history.write().await;
            }
            for reader in history.users.clone() {
                walk_and_poll(&mut history, Query::home(&reader)).await;
                for source in history.community_sources(&reader) {
                    let shown = match source {
                        Source::Group(_) => &mut from_groups,
                        Source::List(_) => &mut from_lists,
                        _ => continue,
                    };
                    *shown += walk_and_poll(&mut history, Query::of(&reader, source)).await;
                }
            }
        }
        assert!(from_groups > 16 && from_lists > 16, "seed {seed} had {from_groups} and {from_lists} posts");
    }
}

/// Gives the number of posts in the first walk.
async fn walk_and_poll(history: &mut History, query: Query) -> usize {
    let Some((head, shown)) = check_walk(history, query.clone(), None).await else { return 0 };
    for _ in 0..3 {
        history.write().await;
        if !history.model.has_source(&query) {
            return shown;
        }
    }
    check_walk(history, query, Some(head)).await;
    shown
}

/// What the server gave, and the number of posts that the model had then.
type Head = (String, usize);

pub async fn get(history: &mut History, path: &str) -> Reply {
    history.note(format!("GET {path}"));
    let node = usize::from(history.chance(50)) % history.nodes.len();
    history.nodes[node].get(path).await
}

/// Half of the walks have writes between their pages. `None` if the reader has lost the group or list.
async fn check_walk(history: &mut History, mut query: Query, since: Option<Head>) -> Option<(Head, usize)> {
    match history.one_of(&["kinds", "exclude_kinds", "unseen", "expand", "", ""]) {
        "kinds" => query.kinds = vec!["post", "poll"],
        "exclude_kinds" => query.exclude_kinds = vec!["photo"],
        "unseen" => query.unseen = true,
        "expand" => query.expand = vec!["author", "comments", "reactions"],
        _ => {}
    }
    let (reader, limit) = (query.viewer.as_str(), history.one_of(&[1, 3, 8, 20]));
    let path = format!("{}&rank={}", query.path(limit), history.one_of(&["top", "odd"]));
    let (commits, is_busy) = (history.model.posts.len(), history.chance(50));
    let feed = |model: &Model| -> BTreeSet<String> {
        let posts = model.walk(&query, since.as_ref().map(|since| since.1), commits, None);
        posts.iter().filter(|_| !model.is_erased(reader)).map(|entry| entry.post.id.clone()).collect()
    };
    // The posts not yet shown that have been in the feed all along.
    let mut owed = feed(&history.model);
    let (mut shown, mut head) = (Vec::<String>::new(), None);
    // A post that is given another time meanwhile has a new place, which the walk may have passed or not.
    let mut moved = BTreeSet::new();
    let mut next = since.as_ref().map_or(path.clone(), |since| format!("{path}&since={}", encode(&since.0)));
    loop {
        if history.chance(20) {
            get(history, &next).await;
        }
        let (reply, model) = (get(history, &next).await, &history.model);
        if !model.may_read(&query) {
            reply.problem(404);
            return None;
        }
        if model.is_erased(reader) && !matches!(query.source, Source::Home) {
            return None;
        }
        let (page, allowed) = (reply.is(200), feed(model));
        owed.retain(|id| allowed.contains(id) && !moved.contains(id));
        assert_eq!(*head.get_or_insert(page["head"].clone()), page["head"]);
        for (id, item) in ids(&page).into_iter().zip(page["items"].as_array().unwrap()) {
            assert!(
                allowed.contains(&id) && (!shown.contains(&id) || moved.contains(&id)),
                "{id} after {shown:?}"
            );
            assert_matches(item, &model.item(reader, model.post(&id), &query.expand));
            let is_same_author = |other: &String| model.post(other).author == model.post(&id).author;
            // For a post in a group, the rule looks no further than the window.
            let is_in_group = model.post(&id).group.is_some();
            if !is_in_group && shown.len() >= 2 && shown[shown.len() - 2..].iter().all(is_same_author) {
                assert!(
                    owed.iter().all(is_same_author),
                    "{id} is a third in a row after {shown:?}, before {owed:?}"
                );
            }
            owed.remove(&id);
            shown.push(id);
        }
        if page["next"].is_null() {
            assert!(owed.is_empty(), "the walk skipped {owed:?}");
            return Some(((page["head"].as_str().unwrap().to_owned(), commits), shown.len()));
        }
        assert_eq!(ids(&page).len(), limit, "a short page");
        assert!(is_busy || !owed.is_empty(), "`next` at the end");
        next = after(&path, &page);
        if is_busy {
            let op = history.random_op();
            if let Op::Redate(id, _) = &op {
                moved.insert(id.clone());
            }
            history.perform(vec![op]).await;
        }
    }
}
