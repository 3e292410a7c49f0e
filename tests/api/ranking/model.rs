//! Ranked walks over random histories, compared with the naive model as sets.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{after, configured, discover::PATIENT};
use crate::support::{
    History, Mix, Setup, encode, ids,
    model::{Model, Query},
    seeds, under_each_strategy,
};

/// Windows so small that authors are held and let go all the time.
const RANKINGS: &str = "
    rankings.top.candidates = 8
    rankings.odd = {formula = 'age_hours / (reactions - 1) - is_friend', candidates = 16, author_share = 10}
";

under_each_strategy!(a_ranked_walk_gives_each_post_of_the_models_feed_once);

async fn a_ranked_walk_gives_each_post_of_the_models_feed_once(setup: Setup) {
    for seed in seeds(2) {
        let (setup, toml) = (setup.clone().flag("inbox-size", 5), format!("{RANKINGS}{PATIENT}"));
        let mut nodes = vec![configured(&setup, &toml).await];
        let storage = nodes[0].storage.clone();
        if storage.database_url().is_some() {
            nodes.push(configured(&setup.on(&storage), &toml).await);
        }
        let mix = if seed % 2 == 0 { Mix::Social } else { Mix::Erasure };
        let mut history = History::new(seed, mix, nodes.iter().map(|node| node.client.clone()));
        let (mut longest, mut discovered) = (0, 0);
        for _ in 0..4 {
            for _ in 0..40 {
                history.write().await;
            }
            for reader in history.users.clone() {
                let (head, shown) = check_walk(&mut history, &reader, None).await;
                longest = longest.max(shown);
                for _ in 0..3 {
                    history.write().await;
                }
                check_walk(&mut history, &reader, Some(head)).await;
                discovered += check_discover(&mut history, &reader).await;
            }
        }
        assert!(longest > 24 && discovered > 0, "seed {seed} had only {longest} and {discovered} posts");
    }
}

/// What the server gave, and the number of posts that the model had then.
type Head = (String, usize);

async fn get(history: &mut History, path: &str) -> Value {
    history.note(format!("GET {path}"));
    let node = usize::from(history.chance(50)) % history.nodes.len();
    history.nodes[node].get(path).await.is(200)
}

/// Half of the walks have writes between their pages.
async fn check_walk(history: &mut History, reader: &str, since: Option<Head>) -> (Head, usize) {
    let (mut query, limit) = (Query::home(reader), history.one_of(&[1, 3, 8, 20]));
    let mut path =
        format!("/v1/users/{}/feed?limit={limit}&rank={}", encode(reader), history.one_of(&["top", "odd"]));
    match history.one_of(&["kinds=post,poll", "exclude_kinds=photo", "unseen=true", "", "", ""]) {
        "" => {}
        filter => {
            path = format!("{path}&{filter}");
            query.unseen = filter == "unseen=true";
            query.exclude_kinds.extend((!query.unseen).then_some("photo"));
        }
    }
    let (commits, is_busy) = (history.model.posts.len(), history.chance(50));
    let feed = |model: &Model| -> BTreeSet<String> {
        let posts = model.walk(&query, since.as_ref().map(|since| since.1), commits, None);
        posts.iter().filter(|_| !model.is_erased(reader)).map(|post| post.id.clone()).collect()
    };
    // The posts not yet shown that have been in the feed all along.
    let mut owed = feed(&history.model);
    let (mut shown, mut head) = (Vec::<String>::new(), None);
    let mut next = since.as_ref().map_or(path.clone(), |since| format!("{path}&since={}", encode(&since.0)));
    loop {
        if history.chance(20) {
            get(history, &next).await;
        }
        let (page, model) = (get(history, &next).await, &history.model);
        let allowed = feed(model);
        owed.retain(|id| allowed.contains(id));
        assert_eq!(*head.get_or_insert(page["head"].clone()), page["head"]);
        for id in ids(&page) {
            assert!(allowed.contains(&id) && !shown.contains(&id), "{id} after {shown:?}");
            let is_same_author = |other: &String| model.post(other).author == model.post(&id).author;
            if shown.len() >= 2 && shown[shown.len() - 2..].iter().all(is_same_author) {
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
            return ((page["head"].as_str().unwrap().to_owned(), commits), shown.len());
        }
        assert_eq!(ids(&page).len(), limit, "a short page");
        assert!(is_busy || !owed.is_empty(), "`next` at the end");
        next = after(&path, &page);
        if is_busy {
            history.write().await;
        }
    }
}

/// On a network this small, the sources reach every post that may be shown.
async fn check_discover(history: &mut History, reader: &str) -> usize {
    let model = &history.model;
    let listed = |pairs: &[(String, String)], other: &str| pairs.contains(&(reader.into(), other.into()));
    let expected = model.posts.iter().filter(|post| {
        model.may_see(reader, post)
            && post.audience["to"] == "public"
            && !post.is_repost()
            && post.author != reader
            && !model.follows(reader, &post.author)
            && !model.shows_muted(reader, post)
            && !listed(&model.seen, &post.id)
    });
    if model.is_erased(reader) {
        return 0;
    }
    let expected = super::sorted(expected.map(|post| post.id.clone()).collect());
    let walk = history.nodes[0].walk(&format!("/v1/users/{}/discover?limit=9", encode(reader))).await;
    super::assert_diverse(&walk);
    assert_eq!(super::sorted(ids(&walk)), expected, "discover of {reader}");
    expected.len()
}
